//! Tests unusual encodings, hand-typed syntax and pathological input.

use crate::test_repo::TestRepo;

const CONTRACT_FRONT_MATTER: &str = "---\ntitle: Export\nstatus: active\nverify: ['true']\n---\n";
const EXTERNAL_RULE: &str = "[[rule]]\nid = 'audit'\nmessage = 'm'\nexternal = 'A scan.'\n";

#[test]
fn non_utf8_config_is_rejected() {
    let repo = TestRepo::new(&[("a.txt", "a")]);
    repo.write_file("harness.toml", b"[policy]\nprotected = ['donn\xe9es/']\n");
    repo.assert_error("harness check", &["harness.toml:2", "not valid UTF-8"]);
    repo.write_file("harness.toml", "# \u{fffd} is a character like any other.\n")
        .merge_into_main()
        .append_to_file("a.txt", "b");
    repo.run_check("").assert_pass();
}

#[test]
fn nonstandard_task_markers_are_recognized() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("a.txt", "a")]);
    repo.append_to_file("a.txt", "b");
    let count_open_tasks = |body: &str| {
        let report =
            repo.write_file("harness/contracts/c.md", format!("{CONTRACT_FRONT_MATTER}{body}\n")).run_check("--run");
        report.list_findings("findings").iter().filter(|finding| finding.starts_with("contract/task-open")).count()
    };
    for marker in ["-[ ]", "-\u{a0}[ ]", "• [ ]", "[ ]", "- [\u{a0}]", "1.[ ]"] {
        assert_eq!(count_open_tasks(&format!("{marker} One")), 1, "{marker}");
        assert_eq!(count_open_tasks(&format!("Goal.\r{marker} One\r{marker} Two")), 2, "{marker}");
        assert_eq!(count_open_tasks(&format!("- [x] One\n\n- [ ] Two\n{marker} Three")), 2, "{marker}");
    }
    assert_eq!(count_open_tasks("[1] A source.\n[ ](link)\n\n```\n-[ ] Code\n```\n-[x] Done"), 0);
}

#[test]
fn spec_entries_with_no_break_spaces_are_parsed() {
    let repo = TestRepo::new(&[
        ("harness.toml", ""),
        ("harness/STRUCTURE.md", "-\u{a0}**Billing**\n"),
        ("harness/SPEC.md", "##\u{a0}REQ-2\u{a0}Tax\n"),
    ]);
    crate::test_repo::assert_contains_all(
        &repo.run_successfully("harness spec show --keys"),
        &["structure/billing", "requirement/REQ-2"],
    );
}

#[test]
fn proposal_parses_after_whitespace_and_line_ending_changes() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    repo.run_successfully("harness spec propose requirement --title Tax --why Law");
    let path = repo.run_successfully("ls harness/proposals/*").trim().to_owned();
    let original_listing = repo.run_successfully("harness spec pending");
    repo.write_file(&path, repo.read_file(&path).replace("````diff", "````diff ").replace('\n', "\r"));
    assert_eq!(repo.run_successfully("harness spec pending"), original_listing);
}

#[test]
fn spec_file_exceeding_nesting_limit_is_rejected() {
    for marker in ["- ", ">"] {
        let text = format!("{} **Node**\n", marker.repeat(100_000));
        let repo = TestRepo::create_without_git(&[("harness.toml", ""), ("harness/STRUCTURE.md", &text)]);
        repo.assert_error("harness check", &["STRUCTURE.md", "128"]);
    }
}

#[test]
fn code_exceeding_nesting_limit_is_flagged() {
    let reachability_rule = "[[rule]]\nid = 'r'\nmessage = 'm'\nfunctions = 'f'\nmust_reach = 'g'\n";
    for (config, path, code) in [
        ("packs = ['security']", "a.js", format!("exec({}a)", "a+".repeat(20_000))),
        (reachability_rule, "a.js", format!("{}x(){}", "function f(){".repeat(2000), "}".repeat(2000))),
        ("", "tests/test_a.py", format!("def test_a():\n  assert {}a\n", "not ".repeat(50_000))),
    ] {
        let report = TestRepo::new(&[("harness.toml", config)]).write_file(path, code).run_check("");
        let findings = report.assert_contains("too deeply nested").list_findings("findings");
        assert!(findings.len() == 1 && findings[0].starts_with("harness/unscanned"), "{findings:?}");
    }
}

#[test]
fn recursive_or_exponential_utility_rules_are_rejected() {
    let build_rule =
        |utils: &str| format!("id: y\nlanguage: js\nrule: {{kind: identifier, matches: u0}}\nutils:\n{utils}");
    let exponential_utils: String = (0..40)
        .map(|index| format!("  u{index}: {{all: [{{matches: u{0}}}, {{matches: u{0}}}]}}\n", index + 1))
        .collect();
    let repo = TestRepo::create_without_git(&[("harness.toml", ""), ("a.js", "a;\n")]);
    for (utils, cause) in [
        ("  u0: {any: [{inside: {matches: u0}}, {has: {matches: u0}}]}\n".to_owned(), "recurses infinitely"),
        (exponential_utils + "  u40: {kind: identifier}\n", "too large"),
    ] {
        repo.write_file("harness/rules/y.yml", build_rule(&utils)).assert_error("harness check", &["y.yml", cause]);
    }
    repo.write_file("harness/rules/y.yml", build_rule("  u0: {any: [{kind: program}, {inside: {matches: u0}}]}\n"));
    repo.run_check("").assert_flag(&["y a.js:1"]);
}

#[test]
fn symlink_outside_repository_is_not_read() {
    let config = r#"[verify.t]
run = """echo '{"case": "a", "passed": true}' > out/r.jsonl"""
results = "out/r.jsonl"
"#;
    let repo = TestRepo::new(&[("harness.toml", config), (".gitignore", "out\n")]);
    repo.run_successfully("mkdir ../outside && ln -s ../outside out");
    let output = repo.run_script("harness verify t 2>&1");
    assert!(output.exit_code == 1 && output.stdout.contains("outside the repository"), "{}", output.stdout);

    repo.run_successfully("harness trace add note Private && mv .harness-state/traces.records ../outside");
    repo.run_successfully("ln -s ../../outside/traces.records .harness-state/traces.records");
    assert!(!repo.run_script("harness trace list 2>&1").stdout.contains("Private"));
}

#[test]
fn sarif_levels_follow_specification() {
    let repo = TestRepo::new(&[("harness.toml", EXTERNAL_RULE)]);
    let rules = r#""tool": {"driver": {"rules": [{"id": "a", "defaultConfiguration": {"level": "error"}}]}}"#;
    let level_overrides = r#"[{"descriptor": {"id": "a"}, "configuration": {"level": "note"}}]"#;
    for (sarif_run, exit_code) in [
        (r#""results": [{"rule": {"index": 0}}]"#.to_owned(), 1),
        (r#""results": [{"ruleId": "a/one"}]"#.to_owned(), 1),
        (r#""results": [{"ruleId": "a", "baselineState": "absent"}]"#.to_owned(), 0),
        (
            format!(
                r#""results": [{{"ruleId": "a"}}], "invocations": [{{"ruleConfigurationOverrides": {level_overrides}}}]"#
            ),
            0,
        ),
        (r#""results": [], "invocations": [{"toolExecutionNotifications": [{"level": "error"}]}]"#.to_owned(), 1),
        (r#""results": [{"level": "Error"}]"#.to_owned(), 2),
    ] {
        repo.write_file("../log", format!(r#"{{"runs": [{{{rules}, {sarif_run}}}]}}"#));
        assert_eq!(repo.run_script("harness attest audit --sarif ../log").exit_code, exit_code, "{sarif_run}");
    }
}

#[test]
fn file_arguments_are_relative_to_directory_option() {
    let repo = TestRepo::new(&[("harness.toml", EXTERNAL_RULE), ("sub/log", r#"{"runs": [{"results": []}]}"#)]);
    repo.run_successfully("harness -C sub attest audit --sarif log && harness -C sub check --output json=out.json");
    assert!(repo.read_file("sub/out.json").contains("verdict"));
}
