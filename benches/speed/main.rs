//! Times `harness` against reference tools in one run, and prints ratios. See docs/internals/benchmarks.md.
//!
//!     cargo bench -- [--agents] [CORPUS [STRUCTURAL_RULES REGEX_RULES]]
//!     cargo bench -- --records | --planning | --sweep
//!     cargo bench -- --dependencies PROJECT

#![expect(
    clippy::print_stdout,
    clippy::unwrap_used,
    reason = "a benchmark prints its results and panics on the first error"
)]

mod agents;
mod corpus;
mod project;
mod records;
mod sweep;
mod temp_tree;
mod timing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use corpus::Corpus;
use serde_json::Value;
use timing::{compare_commands, measure_peak_megabytes, print_comparison_row, print_table_header, time_command};

const BINARY_PATH: &str = env!("CARGO_BIN_EXE_harness");
const AST_GREP_COMMAND: &[&str] = &[
    "ast-grep",
    "scan",
    "--off=unused-suppression",
    "--no-ignore",
    "hidden",
    "--globs",
    "!.git",
    "--json=stream",
    ".",
];

fn main() {
    if std::env::args().any(|arg| arg == "--sweep") {
        return sweep::benchmark_all_operations();
    }
    if std::env::args().any(|arg| arg == "--records") {
        return records::benchmark_evals_and_search();
    }
    if std::env::args().any(|arg| arg == "--planning") {
        return records::benchmark_planning();
    }
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).map(PathBuf::from);
    if std::env::args().any(|arg| arg == "--dependencies") {
        return temp_tree::compare_with_copy(&args.next().unwrap());
    }
    let default_rules_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/rules");
    let corpus = Corpus::from_directory(args.next().as_deref());
    let structural_rules_directory = args.next().unwrap_or_else(|| default_rules_directory.join("structural"));
    let regexes =
        std::fs::read_to_string(args.next().unwrap_or_else(|| default_rules_directory.join("regexes.toml"))).unwrap();
    let rules: String =
        regexes.lines().filter(|line| !line.starts_with("packs")).flat_map(|line| [line, "\n"]).collect();
    println!("{}\n", corpus.format_summary());
    print_table_header();

    if std::env::args().any(|arg| arg == "--agents") {
        corpus.copy_directory(&structural_rules_directory, "harness/rules");
        corpus.commit_files(&[("harness.toml", &rules)]);
        corpus.change_ten_files();
        return agents::benchmark_hooks_and_mcp(&corpus);
    }
    corpus.commit_files(&[("harness.toml", &format!("packs = []\n{rules}"))]);
    let table: toml::Table = rules.parse().unwrap();
    let regex_arguments =
        table["rule"].as_array().unwrap().iter().flat_map(|rule| ["-e", rule["grep"].as_str().unwrap()]);
    let ripgrep_command: Vec<&str> =
        ["rg", "--hidden", "-g", "!.git", "--no-unicode", "-n", "."].into_iter().chain(regex_arguments).collect();
    compare_commands(
        &corpus,
        "`check --all`, regex rules",
        &[BINARY_PATH, "check", "--all"],
        "rg --no-unicode",
        &ripgrep_command,
    );

    corpus.copy_directory(&structural_rules_directory, "harness/rules");
    corpus.commit_files(&[("harness.toml", &rules), ("sgconfig.yml", "ruleDirs: [harness/rules]\n")]);
    compare_commands(
        &corpus,
        "`check --all`, every rule and pack",
        &[BINARY_PATH, "check", "--all"],
        "ast-grep scan",
        AST_GREP_COMMAND,
    );
    let finding_count = assert_findings_match_ast_grep(&corpus);
    let peak_megabytes = measure_peak_megabytes(&corpus, &[BINARY_PATH, "check", "--all"]);

    corpus.change_ten_files();
    let git_status_command = ["git", "status"];
    compare_commands(&corpus, "`check`, ten files changed", &[BINARY_PATH, "check"], "git status", &git_status_command);
    agents::benchmark_hooks_and_mcp(&corpus);
    corpus.run_command(&["git", "add", "-A"]);
    compare_commands(
        &corpus,
        "`check --staged`, ten files staged",
        &[BINARY_PATH, "check", "--staged"],
        "git status",
        &git_status_command,
    );
    corpus.commit_files(&[]);
    compare_commands(
        &corpus,
        "`check`, ten files committed",
        &[BINARY_PATH, "check"],
        "git status",
        &git_status_command,
    );
    benchmark_import_rule(&corpus, &rules);
    benchmark_evidence(&corpus, &rules);
    benchmark_backtest(&corpus);

    println!(
        "\nPeak memory of `check --all`: {peak_megabytes} MB. All {finding_count} structural findings are the same as ast-grep's."
    );
}

/// Measures the cost of an import rule: two branches have the same ten-file change, and only one base has the rule.
fn benchmark_import_rule(corpus: &Corpus, rules: &str) {
    let rule = "[[rule]]\nid = 'imports'\nmessage = 'No.'\nforbid_imports = ['internal/', 'private/']\n";
    for (branch, rule) in [("with-rule", rule), ("plain", "")] {
        corpus.run_command(&["git", "switch", "-qc", &format!("{branch}-base"), "main"]);
        corpus.commit_files(&[("harness.toml", &format!("{rules}\n{rule}"))]);
        corpus.change_ten_files();
        corpus.commit_files(&[]);
        corpus.run_command(&["git", "branch", branch]);
    }
    let time_check_on_branch = |branch: &str| {
        corpus.run_command(&["git", "switch", "-q", branch]);
        time_command(corpus, &[BINARY_PATH, "check", "--base", "HEAD^"])
    };
    print_comparison_row("`check`, ten files, with an import rule", "check without it", || {
        (time_check_on_branch("with-rule"), time_check_on_branch("plain"))
    });
}

fn benchmark_evidence(corpus: &Corpus, rules: &str) {
    corpus.run_command(&["git", "switch", "-q", "main"]);
    corpus.commit_files(&[("harness.toml", &format!("{rules}\n[verify.test]\nrun = 'true'\n"))]);
    corpus.change_ten_files();
    corpus.run_command(&[BINARY_PATH, "verify"]);
    assert!(
        corpus.run_command(&[BINARY_PATH, "check"]).contains("passed  verify/test"),
        "`check` did not accept the receipt of `verify/test`"
    );
    let partial_check_command = [BINARY_PATH, "check", "--partial"];
    compare_commands(
        corpus,
        "`check`, with a current receipt",
        &[BINARY_PATH, "check"],
        "check --partial",
        &partial_check_command,
    );
    temp_tree::compare_with_worktree(corpus);
}

fn benchmark_backtest(corpus: &Corpus) {
    for _ in 0..20 {
        corpus.commit_files(&[]);
        corpus.change_ten_files();
    }
    let check_each_commit_script =
        "for n in $(seq 0 19); do \"$0\" check --partial --head HEAD~$n --base HEAD~$((n + 1)); done";
    compare_commands(
        corpus,
        "`backtest`, 20 commits",
        &[BINARY_PATH, "backtest", "-n", "20"],
        "check on each commit",
        &["sh", "-c", check_each_commit_script, BINARY_PATH],
    );
}

/// Asserts that harness and ast-grep report the same structural findings, and returns their count.
/// The timings are comparable only if both tools do the same work.
fn assert_findings_match_ast_grep(corpus: &Corpus) -> usize {
    let expected: BTreeSet<_> = corpus.run_command(AST_GREP_COMMAND).lines().map(parse_ast_grep_match).collect();
    let rule_list = run_harness_json(corpus, &["rules", "list"]);
    let report = run_harness_json(corpus, &["check", "--all"]);
    let is_structural = |finding: &&Value| {
        rule_list["rules"]
            .as_array()
            .unwrap()
            .iter()
            .any(|rule| rule["id"] == finding["rule"] && rule["kind"] == "pattern")
    };
    let actual: BTreeSet<_> =
        report["findings"].as_array().unwrap().iter().filter(is_structural).map(get_finding_key).collect();
    assert!(
        actual == expected,
        "harness and ast-grep report different findings: {:#?}",
        actual.symmetric_difference(&expected).take(10).collect::<Vec<_>>()
    );
    actual.len()
}

fn run_harness_json(corpus: &Corpus, args: &[&str]) -> Value {
    serde_json::from_str(&corpus.run_command(&[&[BINARY_PATH], args, &["--format", "json"]].concat())).unwrap()
}

/// A rule id, a path, and a 1-based line and column.
type FindingKey = (String, String, u64, u64);

fn parse_ast_grep_match(json_line: &str) -> FindingKey {
    let matched: Value = serde_json::from_str(json_line).unwrap();
    let get_start = |key: &str| matched["range"]["start"][key].as_u64().unwrap() + 1;
    let path = matched["file"].as_str().unwrap().trim_start_matches("./").to_owned();
    (matched["ruleId"].as_str().unwrap().to_owned(), path, get_start("line"), get_start("column"))
}

fn get_finding_key(finding: &Value) -> FindingKey {
    let get_string = |key: &str| finding[key].as_str().unwrap().to_owned();
    let get_number = |key: &str| finding[key].as_u64().unwrap();
    (get_string("rule"), get_string("path"), get_number("line"), get_number("column"))
}
