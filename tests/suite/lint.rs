//! Commands with `diagnostics`: only the diagnostics that a change introduces are findings.

use crate::test_repo::{TestRepo, assert_contains_all, generate_fake_secret};

const UNVERIFIED: &str = "evidence/unverified harness.toml:3";
const FAILED: &[&str] = &["evidence/failed harness.toml:3"];
/// Reports calls of undefined functions as errors, and `print` as a warning. ruff.toml can enable a rule for `pass`.
const LINTER_SOURCE: &str = r#"import glob, os, re, sys
with open(os.environ["HOME"] + "/runs", "a") as log:
    log.write("run\n")
paths = sorted(glob.glob("app/*.py"))
defined = {name for path in paths for name in re.findall(r"^def (\w+)", open(path).read(), re.M)}
has_error = False
for path in paths:
    for number, line in enumerate(open(path), 1):
        location = f"{os.path.abspath(path)}:{number}:5"
        for name in re.findall(r"return (\w+)\(", line):
            if name not in defined:
                has_error = True
                print(f"{location}: F821 Undefined name `{name}` on line {number}")
        if "print(" in line:
            print(f"{location}: warning: T201 Found {line.strip()}")
        if "pass" in line and os.path.exists("ruff.toml"):
            has_error = True
            print(f"{location}: PIE790 Unnecessary statement")
sys.exit(has_error)
"#;

fn create_project(run: &str, diagnostics: &str) -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", &format!("packs = []\n[verify.lint]\nrun = '''{run}'''\ndiagnostics = '{diagnostics}'\n")),
        (".gitignore", "*.log\n"),
        ("lint.py", LINTER_SOURCE),
        ("app/legacy.py", "def load():\n    return missing()\n\n\ndef close():\n    pass\n"),
        ("app/rows.py", "def format_row():\n    return ''\n"),
        ("app/view.py", "def render():\n    return format_row()\n"),
    ])
}

fn create_default_project() -> TestRepo {
    create_project("python3 lint.py", "-")
}

fn count_runs(repo: &TestRepo) -> usize {
    repo.run_successfully("cat ~/runs").lines().count()
}

#[test]
fn preexisting_diagnostic_survives_a_shift_and_a_rename() {
    let repo = create_default_project();
    repo.run_successfully("git mv app/legacy.py app/loader.py");
    repo.replace_in_file("app/loader.py", "def load", "# Loader.\ndef load");
    let report = repo.run_check("--run");
    report.assert_pass().assert_contains("diagnostics: 0 new, 1 pre-existing");
    assert_eq!(report.get_check_status("verify/lint"), Some("passed"));
    assert!(!repo.root.join(".harness-state").exists());
    repo.run_check("--run --all").assert_block(&["lint/lint/F821 app/loader.py:3"]);
}

#[test]
fn new_diagnostic_on_an_unchanged_line_blocks_in_every_output() {
    let repo = create_project("python3 lint.py > lint.log", "lint.log");
    repo.replace_in_file("app/rows.py", "format_row", "format_table_row");
    let expected = &["lint/lint/F821 app/view.py:2"];
    repo.run_gate_command("harness verify").assert_block(expected);
    let report = repo.run_check("");
    report.assert_block(expected).assert_contains("diagnostics: 1 new, 1 pre-existing");
    assert_eq!(report.get_check_status("verify/lint"), Some("failed"));
    assert_contains_all(&repo.run_script("harness check").stdout, &["return format_row()"]);
    assert_contains_all(
        &repo.run_script("harness check --format sarif").stdout,
        &["new `F821` diagnostic", "ruleIndex"],
    );
    assert_contains_all(&repo.run_successfully("harness explain lint/lint/F821"), &["new `F821` diagnostic"]);

    repo.replace_in_file("app/view.py", "def render", "# View.\ndef render");
    assert_eq!(repo.run_check("--run").0["findings"][0]["fingerprint"], report.0["findings"][0]["fingerprint"]);
}

#[test]
fn second_identical_diagnostic_is_reported_on_the_changed_line() {
    let repo = create_default_project();
    repo.replace_in_file("app/legacy.py", "def load", "def open_file():\n    return missing()\n\n\ndef load");
    repo.run_check("--run").assert_block(&["lint/lint/F821 app/legacy.py:2"]);
}

#[test]
fn warning_is_a_flag_with_a_masked_message() {
    let repo = create_default_project();
    let secret = generate_fake_secret("ghp_<alnum:36>");
    repo.append_to_file("app/view.py", &format!("print('{secret}')\n"));
    let report = repo.run_gate_command("harness verify");
    report.assert_flag(&["lint/lint/T201 app/view.py:3"]);
    assert!(!report.0.to_string().contains(&secret));
    assert_eq!(repo.run_script(&format!("grep -r {secret} .harness-state")).exit_code, 1);
}

#[test]
fn levels_and_allow_entries_apply() {
    let repo = create_default_project();
    let settings = "[levels]\n'lint/lint/*' = 'flag'\n[[allow]]\nrule = 'lint/lint/F821'\npaths = ['app/rows.py']\nreason = 'Generated.'\n";
    repo.append_to_file("harness.toml", settings).merge_into_main();
    repo.write_file("app/rows.py", "def format_cell():\n    return absent()\n");
    repo.run_check("--run")
        .assert_flag(&["lint/lint/F821 app/view.py:2"])
        .assert_waived(&["lint/lint/F821 app/rows.py:2"]);
    repo.replace_in_file("harness.toml", "lint/lint/*", "lint/other/*")
        .assert_error("harness check", &["lint/other/*"]);
}

#[test]
fn inline_waiver_applies_in_changed_and_unchanged_files() {
    let repo = create_default_project();
    let waiver = concat!("  # harness", ": allow(lint/lint/F821): injected at run time");
    repo.replace_in_file("app/view.py", "format_row()", &format!("injected(){waiver}"));
    let expected = &["lint/lint/F821 app/view.py:2"];
    repo.run_check("").assert_block(&["evidence/missing harness.toml:3"]);
    repo.run_gate_command("harness verify").assert_block(expected);
    repo.run_check("--approved").assert_pass().assert_waived(expected);

    repo.replace_in_file("app/view.py", "injected()", "format_row()");
    assert_eq!(repo.run_check("--run").list_findings("findings"), ["waiver/unused app/view.py:2"]);
    repo.merge_into_main().replace_in_file("app/rows.py", "format_row", "format_table_row");
    repo.run_gate_command("harness verify").assert_pass().assert_waived(expected);
    assert_eq!(repo.run_check("").assert_pass().get_check_status("verify/lint"), Some("passed"));
}

#[test]
fn user_rule_with_the_lint_prefix_still_loads() {
    let repo = create_default_project();
    repo.append_to_file("harness.toml", "[[rule]]\nid = 'lint/no-exit'\nmessage = 'No exit.'\ngrep = 'quit\\('\n");
    repo.merge_into_main().append_to_file("app/view.py", "quit()\n");
    repo.run_check("--run").assert_block(&["lint/no-exit app/view.py:3"]);
}

#[test]
fn base_run_is_cached_and_is_skipped_without_diagnostics() {
    let repo = create_default_project();
    repo.append_to_file("app/view.py", "# First.\n").run_successfully("harness verify");
    assert_eq!(count_runs(&repo), 2);
    repo.append_to_file("app/view.py", "# Second.\n").run_successfully("harness verify");
    assert_eq!(count_runs(&repo), 3);
    repo.merge_into_main().replace_in_file("app/legacy.py", "missing()", "None").run_successfully("harness verify");
    assert_eq!(count_runs(&repo), 4);
}

#[test]
fn receipt_for_another_base_is_stale() {
    let repo = create_default_project();
    repo.replace_in_file("app/rows.py", "format_row", "format_table_row").commit_all();
    repo.append_to_file("app/rows.py", "# Renamed.\n").run_successfully("harness verify --base HEAD");
    repo.run_check("--base HEAD").assert_pass();
    repo.run_check("--base main").assert_block(&["evidence/stale harness.toml:3"]);
}

#[test]
fn receipt_does_not_grow_with_preexisting_diagnostics() {
    let repo = create_project("python3 lint.py > lint.log", "lint.log");
    repo.append_to_file("app/legacy.py", &"    return missing()\n".repeat(10_000)).merge_into_main();
    repo.replace_in_file("app/legacy.py", "def load", "# Loader.\ndef load").run_successfully("harness verify");
    repo.run_check("").assert_pass().assert_contains("0 new, 10001 pre-existing");
    let size: usize = repo.run_successfully("cat .harness-state/receipts/* | wc -c").trim().parse().unwrap();
    assert!(size < 100_000, "{size}");
}

#[test]
fn run_that_is_not_evidence_has_failed() {
    for (run, diagnostics) in [
        ("echo invalid configuration; exit 2", "-"),
        ("python3 lint.py; python3 -c 'raise KeyError'", "-"),
        ("python3 lint.py; kill -9 $$", "-"),
        ("true", "lint.log"),
        ("echo 'app/rows.py:1: warning: Old'; test ! -f app/new.py", "-"),
    ] {
        let repo = create_project(run, diagnostics);
        repo.write_file("lint.log", "").write_file("app/new.py", "LIMIT = 1\n");
        repo.run_check("--run").assert_block(FAILED);
    }
}

#[test]
fn step_that_may_not_have_run_is_unverified() {
    for run in ["python3 lint.py && false", "python3 lint.py; if test -f app/new.py; then exit 2; fi; exit 1"] {
        let repo = create_project(run, "-");
        let report = repo.write_file("app/new.py", "LIMIT = 1\n").run_check("--run");
        assert_eq!(report.assert_flag(&[UNVERIFIED]).get_check_status("verify/lint"), Some("unverified"));
    }
}

#[test]
fn base_run_that_fails_or_lints_nothing_blocks_only_added_lines() {
    for run in ["if test -d .git; then python3 lint.py; else exit 2; fi", "if test -d .git; then python3 lint.py; fi"] {
        let repo = create_project(run, "-");
        repo.append_to_file("app/view.py", "# View.\n");
        repo.run_check("--run").assert_flag(&[UNVERIFIED]).assert_contains("app/legacy.py:2: F821");
        repo.append_to_file("app/view.py", "    return absent()\n");
        repo.replace_in_file("app/legacy.py", "missing()", "missing(1)");
        repo.run_check("--run").assert_block(&["lint/lint/F821 app/view.py:4", "lint/lint/F821 app/legacy.py:2"]);
    }
}

#[test]
fn enabling_a_rule_flags_existing_code_and_blocks_new_code() {
    let repo = create_default_project();
    repo.write_file("ruff.toml", "");
    repo.run_check("--run").assert_flag(&[UNVERIFIED]).assert_contains("app/legacy.py:6: PIE790");
    repo.append_to_file("app/view.py", "    pass\n");
    repo.run_check("--run").assert_block(&["lint/lint/PIE790 app/view.py:3", UNVERIFIED]);
}

#[test]
fn package_update_is_unverified_only_for_a_linter_that_reads_packages() {
    let repo = create_default_project();
    repo.write_file("uv.lock", "version = 1\n").run_check("--run").assert_pass();
    let repo = create_project("python3 lint.py | sed s/F821/TS2304/", "-");
    repo.write_file("uv.lock", "version = 1\n").run_check("--run").assert_flag(&[UNVERIFIED]);
}

#[test]
fn diagnostics_file_can_have_another_encoding_and_line_ending() {
    for options in [r#"encoding="utf-16", newline="\r\n""#, r#"encoding="utf-8-sig", newline="\r""#] {
        let convert = format!(r#"import sys; open("lint.log", "w", {options}).write(sys.stdin.read() + "Done.")"#);
        let repo = create_project(&format!("python3 lint.py | python3 -c '{convert}' -"), "lint.log");
        repo.append_to_file("app/view.py", "    return absent()\n");
        repo.run_check("--run").assert_block(&["lint/lint/F821 app/view.py:3"]);
    }
}

#[test]
fn diagnostic_that_depends_on_changed_build_output_is_unverified() {
    let run = "if test -f core/dist/index.js; then python3 lint.py; else echo 'app/view.py:1: No module'; exit 1; fi";
    let repo = create_project(run, "-");
    repo.append_to_file(".gitignore", "dist/\n")
        .write_file("core/package.json", r#"{"main": "dist/index.js"}"#)
        .merge_into_main();
    repo.write_file("core/dist/index.js", "export {};\n").write_file("core/index.js", "export {};\n");
    repo.run_check("--run").assert_flag(&[UNVERIFIED]).assert_contains("build output");
}
