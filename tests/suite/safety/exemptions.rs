//! No configuration key exempts a source file from the checks as a side effect.

use crate::test_repo::TestRepo;

const NO_EVAL_RULE: &str = "[[rule]]\nid = 'no-eval'\nmessage = 'Do not call eval.'\ngrep = 'eval\\('\n";

fn format_eval_command(baseline: &str) -> String {
    format!("[verify.eval]\nrun = 'true'\ninputs = ['prompts/']\nresults = 'out.json'\nbaseline = '{baseline}'\n")
}

#[test]
fn source_file_named_as_baseline_is_subject_to_rules_scope_and_inputs() {
    for path in ["app.py", "package.json", "beans.xml", "deploy"] {
        let policy = "[policy]\nwrite_roots = ['src/']\n[verify.test]\nrun = 'exit 0'\n";
        let configuration = format!("{policy}{NO_EVAL_RULE}{}", format_eval_command(path));
        let repo = TestRepo::new(&[("harness.toml", &configuration), (path, "1\n")]);
        let findings = repo.write_file(path, "eval(1)\n").run_check("").list_findings("findings");
        for expected in [format!("no-eval {path}:1"), format!("scope/outside {path}")] {
            assert!(findings.contains(&expected), "{expected} is not in {findings:?}");
        }
        assert!(findings.iter().any(|finding| finding.starts_with("evidence/missing")), "{findings:?}");
    }
}

#[test]
fn test_file_named_as_baseline_is_subject_to_integrity_checks() {
    let test = "def test_sum():\n    assert sum([2, 3]) == 5\n";
    let repo = TestRepo::new(&[("harness.toml", &format_eval_command("test_sum.py")), ("test_sum.py", test)]);
    repo.replace_in_file("test_sum.py", "== 5", "> 0").run_check("").assert_contains("integrity/assertion-weakened");
}

#[test]
fn changed_json_lines_baseline_must_contain_results() {
    let repo = TestRepo::new(&[("harness.toml", &format_eval_command("users.jsonl")), ("users.jsonl", "{}\n")]);
    repo.write_file("users.jsonl", "{\"name\": \"a\"}\n")
        .assert_error("harness check", &["users.jsonl", "cannot be used"]);
}

#[test]
fn contract_named_as_baseline_is_still_enforced() {
    let path = "harness/contracts/export.md";
    let contract = "---\ntitle: Export\nstatus: active\nbranch: work\n---\n- [ ] Export invoices\n";
    let repo = TestRepo::new(&[("harness.toml", &format_eval_command(path)), (path, contract)]);
    repo.write_file("app.py", "LIMIT = 1\n").run_check("").assert_contains("contract/task-open");
}

#[test]
fn source_file_under_results_or_baseline_is_an_input() {
    let cases = [
        ("results = 'src'", "src/app.py"),
        ("results = 'src'", "src/schema.sql"),
        ("results = 'src'", "src/settings.json"),
        ("results = 'app.py'", "app.py"),
        ("results = 'pom.xml'", "pom.xml"),
        ("results = 'out.json'\nbaseline = 'src'", "src/app.py"),
    ];
    for (keys, path) in cases {
        let repo = TestRepo::new(&[("harness.toml", &format!("[verify.test]\nrun = 'true'\n{keys}\n")), (path, "1\n")]);
        repo.write_file(path, "2\n").run_check("").assert_block(&["evidence/missing harness.toml:2"]);
    }
}

#[test]
fn json_in_a_directory_of_markdown_records_is_source() {
    let repo = TestRepo::new(&[("harness.toml", &format!("dir = 'src'\n{NO_EVAL_RULE}"))]);
    repo.write_file("src/contracts/token.json", "\"eval(1)\"\n").write_file("src/evals/package.json", "\"eval(2)\"\n");
    repo.run_check("").assert_block(&["no-eval src/contracts/token.json:1", "no-eval src/evals/package.json:1"]);
}

#[cfg(unix)]
#[test]
fn symlink_that_hides_rules_or_contracts_is_rejected() {
    let cases = [("harness", "harness/rules/team.d"), ("harness", "harness/contracts"), ("config/gate", "config")];
    for (directory, symlink_path) in cases {
        let configuration = format!("dir = '{directory}'\n");
        let repo = TestRepo::new(&[("harness.toml", &configuration), ("shared/rules.toml", NO_EVAL_RULE)]);
        repo.run_successfully(&format!("mkdir -p $(dirname {symlink_path}) && ln -sr shared {symlink_path}"));
        repo.assert_error("harness check", &[symlink_path, "is a symlink"]);
    }
}
