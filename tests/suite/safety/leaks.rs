//! Secrets are detected in every encoding, and masked in every output.

use serde_json::json;

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo, assert_contains_all, generate_fake_secret};

const FAILING_COMMAND: &str = "[verify.test]\nrun = 'cat ../output.txt; exit 1'\n";

fn create_private_key() -> String {
    let label = "PRIVATE KEY";
    generate_fake_secret(&format!(
        "-----BEGIN {label}-----\n<base64:64>\n<base64:64>\n<base64:24>\n-----END {label}-----\n"
    ))
}

/// Runs the commands, then concatenates every report, the hook reply, the page and the state directory.
fn collect_outputs(repo: &TestRepo, variables: &str) -> String {
    repo.write_file(
        "../event.json",
        json!({"hook_event_name": "Stop", "session_id": "s", "cwd": repo.root}).to_string(),
    );
    repo.run_successfully(&format!(
        "export {variables}; mkdir -p ../reports
        harness verify || true
        for format in human json sarif github markdown gitlab; do
            harness check --format $format --output $format=../reports/$format || true
        done
        harness hook < ../event.json
        harness handoff
        harness view --output ../reports/page.html
        find ../reports .harness-state -type f -exec cat {{}} +"
    ))
}

#[track_caller]
fn assert_excludes(text: &str, secret: &str) {
    let line = text.lines().find(|line| line.contains(secret));
    assert!(line.is_none(), "{secret:?} is in: {:.500}", line.unwrap_or_default());
}

#[test]
fn credential_variables_and_url_passwords_are_masked_in_every_output() {
    let [start, end, url_password, other_password] =
        ["A<alnum:9>", "B<alnum:9>", "C<alnum:11>", "D<alnum:11>"].map(generate_fake_secret);
    let repo = TestRepo::new(&[("harness.toml", FAILING_COMMAND)]);
    repo.write_file("a.py", "LIMIT = 1\n").write_file(
        "../output.txt",
        format!(
            "plain {start}\"/{end}\njson {start}\\\"\\/{end}\npercent {start}%22%2F{end}\n\
             rejected {url_password}\nredis://app:{other_password}@localhost:6379\nparallelism sequential\n"
        ),
    );
    let outputs = collect_outputs(
        &repo,
        &format!(
            "DEPLOY_PASSWORD='{start}\"/{end}' DATABASE_URL=postgres://app:{url_password}@db/shop \
             TOKENIZERS_PARALLELISM=sequential"
        ),
    );
    assert_contains_all(&outputs, &["plain ****", "redis://app:****", "parallelism sequential"]);
    for secret in [start, end, url_password, other_password] {
        assert_excludes(&outputs, &secret);
    }
}

#[test]
fn credential_variable_changes_neither_findings_nor_fingerprints() {
    let password = generate_fake_secret("<alnum:16>");
    let repo = TestRepo::new(&[("harness.toml", NO_CONSOLE_RULE)]);
    repo.write_file("src/a.js", format!("console.log('{password}');\n"));
    let plain = repo.run_check("");
    let masked = repo.run_gate_command(&format!("API_TOKEN={password} harness check"));
    masked.assert_block(&["no-console src/a.js:1"]);
    assert_eq!(masked.0["findings"][0]["fingerprint"], plain.0["findings"][0]["fingerprint"]);
    let output = repo.run_script(&format!("API_TOKEN={password} harness check")).stdout;
    assert_contains_all(&output, &["console.log('****"]);
}

#[test]
fn test_output_is_parsed_before_it_is_masked() {
    let repo = TestRepo::new(&[("harness.toml", "[verify.test]\nrun = 'cat ../output.txt'\n")]);
    repo.write_file("a.py", "LIMIT = 1\n").write_file("../output.txt", "===== 1 failed, 2 passed in 0.10s =====\n");
    repo.run_gate_command("API_TOKEN='1 failed, 2 passed' harness verify")
        .assert_block(&["evidence/failed harness.toml:2"]);
}

#[test]
fn token_across_a_read_boundary_and_every_key_line_are_masked() {
    let suffix = generate_fake_secret("<alnum:36>");
    let key = create_private_key();
    let prefixed_key: String = key.lines().map(|line| format!("web-1 | {line}\n")).collect();
    let repo = TestRepo::new(&[("harness.toml", FAILING_COMMAND)]);
    repo.write_file("a.py", "LIMIT = 1\n");
    repo.write_file("../output.txt", format!("{}ghp_{suffix}\n{prefixed_key}last line", " ".repeat((64 << 10) - 10)));
    let outputs = collect_outputs(&repo, "CI=");
    assert_contains_all(&outputs, &["last line"]);
    assert_excludes(&outputs, &suffix[10..]);
    for line in key.lines().filter(|line| !line.starts_with('-')) {
        assert_excludes(&outputs, line);
    }
}

#[test]
fn token_after_an_escape_or_a_shift_jis_character_blocks() {
    let repo = TestRepo::new(&[]);
    let prefixes: [&[u8]; 7] = [br"\n", br"\t", br"\u001b[32m", br"\x1b[1m", b"\x1b[32m", b"%3D", b"\x83\x41"];
    for prefix in prefixes {
        repo.write_file("a.txt", [b"token", prefix, generate_fake_secret("ghp_<alnum:36>\n").as_bytes()].concat());
        repo.run_check("").assert_block(&["secrets/github-token a.txt:1"]);
    }
}

#[test]
fn base64_encoded_private_key_blocks_and_is_masked() {
    let repo = TestRepo::new(&[]);
    repo.write_file("../key.pem", create_private_key());
    let encoded = repo.run_successfully("base64 < ../key.pem | tr -d '\\n'");
    repo.write_file("kubeconfig.yaml", format!("client-key-data: {encoded}\n"));
    repo.run_check("").assert_block(&["secrets/private-key kubeconfig.yaml:1"]);
    assert_excludes(&repo.run_script("harness check").stdout, &encoded[50..70]);
}

#[test]
fn token_in_a_commit_message_flags() {
    let suffix = generate_fake_secret("<alnum:36>");
    let repo = TestRepo::new(&[]);
    repo.run_successfully(&format!("git commit -q --allow-empty -m Deploy -m 'GH_TOKEN=ghp_{suffix}'"));
    let commit = repo.run_successfully("git rev-parse --short=7 HEAD");
    repo.write_file("a.txt", "text\n").commit_all();
    let report = repo.run_check("");
    report.assert_flag(&["secrets/github-token"]).assert_contains(&format!("message of commit {commit}"));
    assert_eq!(report.get_check_status("secrets/history"), Some("failed"));
    for format in ["human", "json", "sarif", "github", "markdown", "gitlab"] {
        assert_excludes(&repo.run_successfully(&format!("harness check --format {format}")), &suffix);
    }
}

#[test]
fn oversize_file_of_an_intermediate_commit_is_unscanned() {
    let repo = TestRepo::new(&[]);
    repo.write_file("dump.sql", "SELECT 1;\n".repeat(1_700_000)).commit_all();
    let commit = repo.run_successfully("git rev-parse --short=7 HEAD");
    repo.run_successfully("git rm -q dump.sql");
    repo.commit_all().run_check("").assert_flag(&["harness/unscanned dump.sql"]).assert_contains(&commit);
}

#[test]
fn configuration_error_masks_before_it_truncates() {
    let suffix = generate_fake_secret("<alnum:36>");
    let configuration = format!("\"{} ghp_{suffix}\" = 1\n", "k".repeat(560));
    let repo = TestRepo::create_without_git(&[("harness.toml", &configuration)]);
    assert_excludes(&repo.assert_error("harness check", &["ghp_****"]), &suffix[..10]);
}

#[test]
fn failure_name_is_masked_in_state_and_keeps_its_fingerprint() {
    let password = generate_fake_secret("p<lower:15>");
    let create_test = |expected: u32| {
        format!(
            "import unittest\nfrom limits import LIMIT\n\n\nclass LimitTest(unittest.TestCase):\n    \
             def test_{password}(self):\n        self.assertEqual(LIMIT, {expected})\n"
        )
    };
    let repo = TestRepo::new(&[
        ("harness.toml", "[verify.test]\nrun = 'python3 -m unittest'\nprove = true\n"),
        ("limits.py", "LIMIT = 1\n"),
        ("test_limits.py", &create_test(1)),
    ]);
    repo.write_file("limits.py", "LIMIT = 22\n").write_file("test_limits.py", create_test(22));
    let get_fingerprint = |command: &str| {
        let report = repo.run_gate_command(command).0;
        let findings = report["findings"].as_array().unwrap();
        findings.iter().find(|finding| finding["rule"] == "evidence/old-tests-fail").unwrap()["fingerprint"].clone()
    };
    let expected = get_fingerprint("harness verify");
    repo.run_successfully("rm -r .harness-state");
    assert_eq!(get_fingerprint(&format!("API_TOKEN={password} harness verify")), expected);
    assert_eq!(get_fingerprint("harness check"), expected);
    assert_excludes(&repo.run_successfully("find .harness-state -type f -exec cat {} +"), &password);
}

#[test]
fn credential_variable_changes_neither_a_baseline_nor_a_contract() {
    let password = generate_fake_secret("p<lower:15>");
    let configuration =
        "[verify.eval]\nrun = 'cp ../results.jsonl .'\nresults = 'results.jsonl'\nbaseline = 'baseline.jsonl'\n";
    let repo = TestRepo::new(&[("harness.toml", configuration), (".gitignore", "results.jsonl\n")]);
    repo.write_file("../results.jsonl", json!({"case": password, "passed": true}).to_string());
    let output = repo.run_successfully(&format!(
        "export API_TOKEN={password}
        harness verify eval || true
        harness eval accept eval
        harness contract new 'Rename {password}' --id rename
        harness contract show rename"
    ));
    assert_excludes(&output, &password);
    assert_contains_all(&repo.read_file("baseline.jsonl"), &[&password]);
    assert_contains_all(&repo.read_file("harness/contracts/rename.md"), &[&password]);
}

#[test]
fn credential_variable_does_not_change_json_keys_or_rule_ids() {
    let repo = TestRepo::new(&[("harness.toml", NO_CONSOLE_RULE)]);
    repo.write_file("src/a.js", "console.log(1);\n");
    repo.run_gate_command("API_TOKEN=findings DB_PASSWORD=no-console harness check")
        .assert_block(&["no-console src/a.js:1"]);
}

#[test]
fn mcp_replies_are_masked() {
    let password = generate_fake_secret("<alnum:16>");
    let repo = TestRepo::new(&[("harness.toml", "")]);
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": password}}),
    ];
    repo.write_file("../messages.jsonl", messages.map(|message| format!("{message}\n")).concat());
    let replies = repo.run_successfully(&format!("API_TOKEN={password} harness mcp < ../messages.jsonl"));
    assert_contains_all(&replies, &["no tool `****"]);
    assert_excludes(&replies, &password);
}
