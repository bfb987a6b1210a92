//! Validation that the bridge and the runner perform before they start an agent. tests/agents covers agent sessions.

use serde_json::json;

use crate::mcp::client::McpClient;
use crate::test_repo::{TestRepo, assert_contains_all};

const PLANNED_CONTRACT: &str = "---\ntitle: Tax\n---\n- [ ] It works\n";
/// Defines `isolate_path VERSION`, which restricts PATH to git, harness and, if VERSION is not empty, a mock `claude`.
const ISOLATE_PATH_FUNCTION: &str = r#"isolate_path() { mkdir -p ../bin; ln -sf "$(command -v git)" "$(command -v harness)" ../bin
  [ -z "$1" ] || { printf '#!/bin/sh\necho "%s (Claude Code)"' "$1" > ../bin/claude; chmod +x ../bin/claude; }
  PATH=$PWD/../bin; }"#;

#[track_caller]
fn run_expecting_error(repo: &TestRepo, version: &str, command_line: &str) -> String {
    let output = repo.run_script(&format!("{ISOLATE_PATH_FUNCTION}; isolate_path '{version}'; {command_line}"));
    assert_eq!(output.exit_code, 2, "{}{}", output.stdout, output.stderr);
    output.stderr
}

#[test]
fn missing_or_outdated_program_is_reported_with_its_fix() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/contracts/tax.md", PLANNED_CONTRACT)]);
    for command_line in ["harness run tax", "harness plan Sell", "harness daemon start"] {
        assert_contains_all(
            &run_expecting_error(&repo, "", command_line),
            &["Claude Code is not on PATH", "npm install --global @anthropic-ai/claude-code"],
        );
    }
    assert_contains_all(&run_expecting_error(&repo, "2.0.999", "harness run tax"), &["2.0.999 is too old", "@latest"]);
    assert_contains_all(
        &run_expecting_error(&repo, "2.10.0", "harness run tax --reviewer codex"),
        &["Codex is not on PATH"],
    );
    assert_contains_all(
        &run_expecting_error(&repo, "2.10.0", "harness run tax --provider codex --max-cost-usd 1"),
        &["reports no cost"],
    );
    assert_contains_all(
        &run_expecting_error(&repo, "2.10.0", "git remote add origin .; harness run tax --push"),
        &["cli.github.com"],
    );
    assert_eq!(repo.run_successfully("git branch --list 'task/*'"), "");
}

#[test]
fn run_requires_a_contract_that_is_ready_on_the_base() {
    let dependent_contract = PLANNED_CONTRACT.replace("Tax", "Tip\ndepends_on: [tax]");
    let repo = TestRepo::new(&[
        ("harness.toml", ""),
        ("harness/contracts/tax.md", PLANNED_CONTRACT),
        ("harness/contracts/tip.md", &dependent_contract),
    ]);
    repo.write_file("harness/contracts/new.md", PLANNED_CONTRACT)
        .replace_in_file("harness/contracts/tax.md", "Tax", "Tax\nstatus: done")
        .commit_all();
    assert_contains_all(&run_expecting_error(&repo, "9.0.0", "harness run new"), &["is not on main", "Commit it"]);
    assert_contains_all(
        &run_expecting_error(&repo, "9.0.0", "harness run tip"),
        &["depends on `tax`, which is not done on main"],
    );
    assert_contains_all(&run_expecting_error(&repo, "9.0.0", "harness run ../tax"), &["there is no contract"]);
    repo.write_file(".harness-state/jobs/tax/job.record", "{}").run_successfully("git add -f .harness-state");
    assert_contains_all(&run_expecting_error(&repo, "9.0.0", "harness run tax"), &["its records are not trusted"]);
}

#[test]
fn invalid_runner_settings_are_reported_with_their_location() {
    for (table, expected_message) in [
        ("provider = \"gemini\"", "Use one of"),
        ("timeout = \"soon\"", "`soon` is not a duration"),
        ("e2e = { run = \"x\", artifacts = [\"../up\"] }", "outside the repository"),
        ("push = true", "unknown key `push`"),
    ] {
        let repo = TestRepo::new(&[("harness.toml", &format!("[runner]\n{table}\n"))]);
        assert_contains_all(&repo.run_script("harness check").stderr, &[expected_message, "harness.toml:2"]);
    }
    let repo = TestRepo::new(&[("harness.toml", "[runner]\ne2e.run = \"make e2e\"\n")]);
    repo.write_file("harness.toml", "").run_check("").assert_contains("`[runner]` changed");
    assert_contains_all(
        &run_expecting_error(&repo, "", "HARNESS_BRIDGE_CODEX_BACKEND=fast harness bridge serve codex"),
        &["`app-server` or `exec`"],
    );
    assert_contains_all(
        &run_expecting_error(&repo, "", "HARNESS_BRIDGE_TIMEOUT_MS=0 harness bridge serve claude"),
        &["a positive integer"],
    );
}

#[test]
fn bridge_reports_invalid_tool_calls() {
    let repo = TestRepo::new(&[("a.txt", "")]);
    let mut client = McpClient::from_command(
        repo.build_command(&format!("{ISOLATE_PATH_FUNCTION}; isolate_path ''; exec harness bridge serve codex")),
        true,
        json!(null),
    );
    for (tool, arguments, expected_message) in [
        ("codex_query", json!({ "prompt": " " }), "`prompt` is required"),
        ("codex_query", json!({ "prompt": "x", "threadID": "y" }), "Did you mean `threadId`?"),
        ("codex_query", json!({ "prompt": "x", "workingDirectory": "gone" }), "is not a directory"),
        ("codex_implement", json!({ "task": "x", "workingDirectory": "../home" }), "is not in a project"),
        ("codex_plan_perf", json!({ "target": "x", "metrics": ["memory"] }), "npm install --global @openai/codex"),
    ] {
        let result = client.send_request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_contains_all(&result.to_string(), &["\"isError\":true", expected_message]);
    }
}

#[test]
fn bridge_setup_configures_both_directions_and_uninstall_reverts_it() {
    let repo = TestRepo::new(&[(".mcp.json", "{\n  \"mcpServers\": {\n    \"own\": {}\n  }\n}\n")]);
    repo.run_successfully("harness bridge setup codex");
    assert_eq!(
        repo.run_successfully("git status --porcelain -uall"),
        " M .mcp.json\n?? .claude/agents/codex-teammate.md\n?? .claude/skills/codex/SKILL.md"
    );
    assert_eq!(repo.run_json("harness bridge setup")["files"].as_array().unwrap().len(), 2);
    assert_contains_all(
        &repo.read_file(".codex/config.toml"),
        &["[mcp_servers.claude]", "tool_timeout_sec", "HARNESS_BRIDGE_DEPTH"],
    );
    assert_eq!(repo.run_json("harness bridge setup")["files"], json!([]));
    assert_eq!(repo.run_successfully("harness install --uninstall >/dev/null; git status --porcelain"), "");

    repo.write_file(".mcp.json", r#"{"mcpServers": {"codex": {"command": "codex", "args": ["mcp-server"]}}}"#);
    assert_contains_all(
        &repo.run_script("harness bridge setup").stderr,
        &["the existing server `codex` starts another program"],
    );
}
