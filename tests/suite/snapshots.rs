//! Snapshots of the help, the errors and every report format. `INSTA_UPDATE=always cargo test snapshots` rewrites them.

use std::fmt::Write;

use crate::test_repo::TestRepo;

const REPORT_FORMATS: &[&str] = &["human", "json", "sarif", "markdown", "github", "gitlab"];

/// Runs each command, and returns its exit code and output with paths, commit ids and durations replaced.
fn record_commands(repo: &TestRepo, commands: &[impl AsRef<str>]) -> String {
    let mut transcript = String::new();
    for command in commands.iter().map(AsRef::as_ref) {
        let run = repo.run_script(command);
        writeln!(transcript, "$ {command}\n{}{}[exit {}]\n", run.stdout, run.stderr, run.exit_code).unwrap();
    }
    transcript.replace(repo.root.to_str().unwrap(), "[ROOT]")
}

fn assert_transcript(name: &str, transcript: &str) {
    let filters = vec![
        (r"\b[0-9a-f]{40}\b", "[COMMIT]"),
        (r"\(`?[0-9a-f]{7}`?\)", "([COMMIT])"),
        (r"in \d+\.\d s", "in [DURATION] s"),
        (r"/\S*/harness-proof-\w+/", "[CACHE]/"),
        (r"(?m) +$", ""),
    ];
    insta::with_settings!({ filters => filters, omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, transcript);
    });
}

fn collect_help_commands(command: &clap::Command, prefix: &str, help_commands: &mut Vec<String>) {
    help_commands.push(format!("{prefix} --help"));
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        collect_help_commands(subcommand, &format!("{prefix} {}", subcommand.get_name()), help_commands);
    }
}

#[test]
fn help_of_every_command_matches_its_snapshot() {
    let mut help_commands = Vec::new();
    collect_help_commands(&harness::cli::build_cli_definition(), "harness", &mut help_commands);
    assert_transcript("help", &record_commands(&TestRepo::create_without_git(&[]), &help_commands));
}

#[test]
fn errors_match_their_snapshot() {
    let commands = [
        "harness chekc",
        "harness check --format xml",
        "harness check --base missing",
        "harness -C missing check",
        "harness verify missing",
        "harness explain evidence/stal",
        "harness contract show missing",
        "harness contract done",
        "harness spec approve missing",
        "harness eval compare missing.jsonl missing.jsonl",
        "harness attest missing --pass",
        "harness approve",
        "echo 'pack = []' > harness.toml; harness check",
        "echo 'version = 2' > harness.toml; harness check",
        "printf '[verify.test]\\nrun = \"true\"\\ntimeout = \"soon\"\\n' > harness.toml; harness check",
        "printf '[[rule]]\\nid = \"a\"\\nmessage = \"No.\"\\ngrep = \"(\"\\n' > harness.toml; harness check",
        "rm harness.toml; harness contract new Title",
    ];
    assert_transcript("errors", &record_commands(&TestRepo::create_sample_app(), &commands));
}

/// Creates a change with findings from a rule, a contract, the policy, a failing command and the test comparison.
fn create_blocked_change() -> TestRepo {
    let config = format!(
        "[policy]\nprotected = ['db/']\n[verify.test]\nrun = 'echo 1 failed, 2 passed in 0.1s; exit 1'\n{}",
        crate::test_repo::NO_CONSOLE_RULE
    );
    let contract =
        "---\ntitle: Add totals\nstatus: active\nbranch: work\nscope: [src/, tests/, db/]\n---\n- [ ] Sum the prices\n";
    let repo = TestRepo::new(&[
        ("harness.toml", &config),
        ("harness/contracts/totals.md", contract),
        (
            "tests/test_cart.py",
            "def test_total():\n    assert total([2, 3]) == 5\n\n\ndef test_empty():\n    assert total([]) == 0\n",
        ),
    ]);
    repo.write_file("src/cart.js", "console.log(1);\n")
        .write_file("db/schema.sql", "SELECT 1;\n")
        .write_file("notes.txt", "Notes.\n");
    repo.replace_in_file("tests/test_cart.py", "== 5", "is not None").replace_in_file(
        "harness.toml",
        "paths = [\"src/\"]",
        "paths = [\"src/*.js\"]",
    );
    repo
}

#[test]
fn report_formats_match_their_snapshots() {
    let repo = create_blocked_change();
    for format in REPORT_FORMATS {
        let transcript = record_commands(&repo, &[format!("harness check --run --format {format}")]);
        assert_transcript(&format!("report_{format}"), &transcript);
    }
}

#[test]
fn workflow_output_matches_its_snapshot() {
    let commands = [
        "harness status",
        "harness next",
        "harness handoff",
        "harness contract list",
        "harness contract show totals",
        "harness rules list",
        "harness explain evidence/stale",
    ];
    assert_transcript("workflow", &record_commands(&create_blocked_change(), &commands));
}
