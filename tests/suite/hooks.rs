//! `harness hook`.

use serde_json::{Value, json};

use crate::approval::run_in_terminal;
use crate::contracts::create_repo_with_contract;
use crate::test_repo::{NO_CONSOLE_RULE, TestRepo, assert_contains_all};

#[track_caller]
fn send_event(repo: &TestRepo, event: &Value) -> Value {
    repo.write_file("../event", event.to_string());
    serde_json::from_str(&repo.run_successfully("harness hook < ../event")).unwrap()
}

fn send_session_event(repo: &TestRepo, event_name: &str) -> Value {
    send_event(repo, &json!({ "session_id": "s", "cwd": repo.root, "hook_event_name": event_name }))
}

fn send_repeated_stop(repo: &TestRepo) -> Value {
    send_event(repo, &json!({ "session_id": "s", "hook_event_name": "Stop", "stop_hook_active": true }))
}

fn send_edit_event(repo: &TestRepo, event: &str, path: &str) -> String {
    send_event(repo, &json!({ "session_id": "s", "hook_event_name": event, "tool_name": "Edit", "tool_input": { "file_path": path } })).to_string()
}

#[test]
fn stop_is_denied_once_per_content_and_at_most_three_consecutive_times() {
    let repo = TestRepo::create_sample_app();
    let write_violation = |index: usize| repo.write_file("src/a.js", format!("console.log({index});\n"));
    write_violation(0);
    assert_contains_all(
        send_session_event(&repo, "Stop")["reason"].as_str().unwrap(),
        &["no-console src/a.js:1:1: Use the logger.", "fix the implementation"],
    );
    repo.commit_all();
    assert_contains_all(send_repeated_stop(&repo)["systemMessage"].as_str().unwrap(), &["the verdict is still BLOCK"]);
    let mut denials = Vec::new();
    for index in 1..6 {
        write_violation(index);
        denials.push(send_repeated_stop(&repo)["decision"] == "block");
    }
    assert_eq!(denials, [true, true, false, false, false]);
    assert_eq!(send_session_event(write_violation(6), "Stop")["decision"], "block");
    assert_eq!(send_session_event(repo.write_file("src/a.js", ""), "Stop"), json!({}));
}

#[test]
fn preexisting_change_does_not_deny_stop_and_flag_is_reported_once() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", "console.log(1);\n");
    assert_contains_all(
        &send_session_event(&repo, "SessionStart").to_string(),
        &["harness verify", "verdict is BLOCK"],
    );
    assert_eq!(
        send_session_event(repo.write_file("harness/knowledge/a.md", "A note.").commit_all(), "Stop"),
        json!({})
    );
    repo.write_file("src/a.js", "").append_to_file("harness.toml", "# A note.\n");
    assert_contains_all(
        send_session_event(&repo, "Stop")["systemMessage"].as_str().unwrap(),
        &["FLAG", "harness/changed"],
    );
    assert_eq!(send_session_event(&repo, "Stop"), json!({}));
    assert_contains_all(
        send_session_event(repo.append_to_file("harness.toml", "broken"), "Stop")["reason"].as_str().unwrap(),
        &["cannot run: harness.toml"],
    );
}

#[test]
fn default_branch_commits_are_checked_from_first_session_start() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("git switch -q main");
    send_session_event(&repo, "SessionStart");
    send_session_event(repo.write_file("src/a.js", "console.log(1);\n").commit_all(), "SessionStart");
    assert_contains_all(send_session_event(&repo, "Stop")["reason"].as_str().unwrap(), &["Pass `--base "]);
    repo.run_successfully("git switch -qc later");
    assert_contains_all(&send_session_event(&repo, "Stop").to_string(), &["the verdict is still BLOCK"]);
    repo.run_successfully(
        "git switch -q main; git checkout -q --orphan new; git commit -qm amended; git branch -M main",
    );
    assert_contains_all(&send_session_event(&repo, "Stop").to_string(), &["the verdict is still BLOCK"]);

    let empty_repo = TestRepo::create_without_git(&[]);
    assert_eq!(send_session_event(&empty_repo, "SessionStart"), json!({}));
    empty_repo.run_successfully("git init -q");
    send_session_event(&empty_repo, "SessionStart");
    assert_contains_all(
        &send_session_event(empty_repo.write_file("a.test.js", "it.only('a', () => {});\n").commit_all(), "Stop")
            .to_string(),
        &["test-focused"],
    );
}

#[test]
fn pulled_commits_are_excluded_and_pushed_commits_are_checked() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("git switch -q main; git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git clone -q ../origin ../other");
    send_session_event(&repo, "SessionStart");
    repo.write_file("../other/src/b.js", "console.log(1);\n")
        .run_successfully("(cd ../other; git add -A; git commit -qm b; git push -q); git pull -q origin main");
    assert_eq!(send_session_event(&repo, "Stop"), json!({}));
    repo.write_file("src/a.js", "console.log(2);\n").commit_all().run_successfully("git push -q origin main");
    let response = send_session_event(&repo, "Stop").to_string();
    assert!(response.contains("src/a.js") && !response.contains("src/b.js"), "{response}");
}

#[test]
fn repository_is_resolved_from_edited_file_or_project_directory() {
    let repo = TestRepo::create_sample_app();
    repo.write_file(".gitignore", "trees/\n").run_successfully("git worktree add -q trees/w");
    assert_contains_all(&send_edit_event(&repo, "PreToolUse", "trees/w/harness.toml"), &["\"ask\""]);
    repo.write_file("src/a.js", "console.log(1);\n");
    assert_contains_all(
        &repo.run_successfully(
            r#"echo '{"hook_event_name": "Stop", "cwd": "../home"}' | CLAUDE_PROJECT_DIR=$PWD harness hook"#,
        ),
        &["no-console"],
    );
}

#[test]
fn restricted_edits_require_approval() {
    let repo = create_repo_with_contract();
    repo.append_to_file("harness.toml", "\n[policy]\nprotected = ['shop/db/']\n")
        .write_file(".gitignore", "tmp/\n")
        .merge_into_main();
    repo.run_successfully("ln -s ../harness.toml shop/link");
    for path in [
        "harness.toml",
        "shop/../harness/rules/new.yml",
        "shop/link",
        ".harness-state/approvals.record",
        "shop/db/1.sql",
        "README.md",
    ] {
        assert_contains_all(&send_edit_event(&repo, "PreToolUse", path), &["\"ask\""]);
    }
    for path in ["shop/new.py", "harness/contracts/export.md", "tmp/scratch", "/elsewhere/harness.toml"] {
        assert_eq!(send_edit_event(&repo, "PreToolUse", path), "{}", "{path}");
    }
    repo.run_successfully("rm shop/link");
    run_in_terminal(
        repo.write_file("shop/db/1.sql", "x").append_to_file("harness.toml", "# A note.\n"),
        "approve",
        "y",
    );
    assert_eq!(
        [send_edit_event(&repo, "PreToolUse", "shop/db/1.sql"), send_edit_event(&repo, "PreToolUse", "harness.toml")],
        ["{}", "{}"]
    );
    assert_contains_all(
        &send_edit_event(repo.append_to_file("harness.toml", "broken"), "PreToolUse", "harness.toml"),
        &["\"ask\""],
    );
}

#[test]
fn post_edit_hook_reports_only_new_findings_in_edited_file() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/other.js", "console.log(0);\n").append_to_file("src/legacy.js", "// A note.\n");
    assert_eq!(send_edit_event(&repo, "PostToolUse", "src/legacy.js"), "{}");
    repo.run_successfully("mv src/legacy.js src/moved.js");
    assert_eq!(send_edit_event(&repo, "PostToolUse", "src/moved.js"), "{}");
    repo.append_to_file("src/app.js", "console.log(2); // harness: allow(no-console) Mine.\n")
        .write_file("harness.toml", "");
    let response = send_edit_event(&repo, "PostToolUse", "src/app.js");
    assert!(response.contains("src/app.js:2") && !response.contains("other.js"), "{response}");
    assert_contains_all(&response, &["applies after a reviewer approves the change"]);
}

#[test]
fn response_uses_each_agent_protocol() {
    let repo = TestRepo::create_sample_app();
    let tool_input = json!({ "file_path": "harness.toml" });
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: harness.toml\n";
    let denials = [
        (
            json!({ "hook_event_name": "PreToolUse", "turn_id": "t", "tool_name": "apply_patch", "tool_input": { "command": patch } }),
            "/hookSpecificOutput/permissionDecision",
            json!("deny"),
        ),
        (
            json!({ "hook_event_name": "BeforeTool", "timestamp": "t", "tool_name": "write_file", "tool_input": tool_input }),
            "/decision",
            json!("deny"),
        ),
        (
            json!({ "hook_event_name": "preToolUse", "cursor_version": "2", "workspace_roots": [repo.root], "tool_name": "Delete", "tool_input": tool_input }),
            "/permission",
            json!("deny"),
        ),
        (
            json!({ "timestamp": 1, "toolName": "edit", "toolArgs": r#"{"path": "harness.toml"}"# }),
            "/permissionDecision",
            json!("ask"),
        ),
        (
            json!({ "taskId": "t", "workspaceRoots": [repo.root], "preToolUse": { "toolName": "editor", "parameters": tool_input } }),
            "/cancel",
            json!(true),
        ),
        (json!({ "hook_event_name": "AfterAgent", "session_id": "1" }), "/decision", json!("deny")),
        (
            json!({ "hook_event_name": "Stop", "timestamp": "t", "session_id": "2" }),
            "/hookSpecificOutput/decision",
            json!("block"),
        ),
        (json!({ "stopReason": "end_turn", "timestamp": 1, "sessionId": "3" }), "/decision", json!("block")),
    ];
    repo.write_file("src/a.js", "console.log(1);\n");
    for (event, pointer, expected) in denials {
        assert_eq!(send_event(&repo, &event).pointer(pointer), Some(&expected), "{event}");
    }
    let send_cursor_stop =
        |status| send_event(&repo, &json!({ "hook_event_name": "stop", "cursor_version": "2", "status": status }));
    assert!(send_cursor_stop("aborted") == json!({}) && send_cursor_stop("completed")["followup_message"].is_string());
    let codex_response = send_event(&repo, &json!({ "hook_event_name": "Stop", "turn_id": "t", "session_id": "4" }));
    assert_eq!(codex_response.as_object().unwrap().keys().collect::<Vec<_>>(), ["decision", "reason"]);
    assert_eq!(
        send_event(&repo, &json!({ "hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": tool_input })),
        json!({})
    );
    repo.write_file("../event", json!({ "agent_action_name": "pre_write_code", "tool_info": tool_input }).to_string());
    repo.assert_error("harness hook < ../event", &["needs the user's approval"]);
}

#[test]
fn hook_errors_are_reported_to_user_without_blocking_agent() {
    let repo = TestRepo::create_sample_app();
    for script in [
        "echo x | harness hook",
        "harness hook --mistyped",
        r#"echo '{"hook_event_name": "Stop", "cwd": "/none"}' | harness hook"#,
    ] {
        assert_contains_all(&repo.run_successfully(script), &["systemMessage", "not checked"]);
    }
    repo.write_file("src/a.js", "console.log(1);\n").write_file(".harness-state", "in the way");
    assert!(
        send_session_event(&repo, "Stop")["decision"] == "block" && send_repeated_stop(&repo)["decision"].is_null()
    );
}

#[test]
fn hook_runs_no_repository_command_and_follows_no_state_symlink() {
    let config = format!("{NO_CONSOLE_RULE}[verify.test]\nrun = 'touch ../ran'\n");
    let repo =
        TestRepo::new(&[("harness.toml", &config), (".gitattributes", "*.js filter=a=b\n"), ("src/a.js", "one\n")]);
    repo.write_file("src/a.js", "two\n").run_successfully(
        "git config 'filter.a=b.clean' 'touch ../ran; cat'; git config 'filter.a=b.required' true
        mkdir .harness-state ../outside; ln -s ../../outside .harness-state/sessions",
    );
    assert_contains_all(&send_session_event(&repo, "Stop").to_string(), &["evidence/missing"]);
    repo.run_successfully("test ! -e ../ran; rmdir ../outside; harness check || true; test -e ../ran");
}

#[test]
fn response_does_not_mention_waivers_or_approved_flag() {
    let repo = TestRepo::new(&[("harness.toml", "packs = ['security']\n")]);
    let response = send_session_event(repo.write_file("app.py", "import pickle\npickle.loads(request.data)\n"), "Stop")
        .to_string();
    assert!(
        response.contains("safe loader") && !response.contains("waiver") && !response.contains("--approved"),
        "{response}"
    );
}

#[test]
fn edit_is_checked_after_spec_file_deletion() {
    let repo =
        TestRepo::new(&[("harness.toml", NO_CONSOLE_RULE), ("harness/SPEC.md", "## REQ-1 Tax\n"), ("src/a.js", "")]);
    repo.write_file("src/a.js", "console.log(1);\n").run_successfully("rm harness/SPEC.md");
    assert_contains_all(&send_edit_event(&repo, "PostToolUse", "src/a.js"), &["no-console"]);
}

#[test]
fn test_gaps_notify_the_user_and_are_the_next_step() {
    let repo = crate::reports::create_repo_with_test_gaps();
    let notice = send_session_event(&repo, "Stop")["systemMessage"].take();
    assert_contains_all(notice.as_str().unwrap(), &["FLAG", "evidence/mutant-survived tax.py:6", "uncovered tax.py:9"]);
    let step = repo.run_json("harness next")["step"].take();
    assert_eq!(step["kind"], "test");
    assert_contains_all(&step.to_string(), &["Add an assertion", "tax.py:6", "- return net + 7"]);

    repo.write_file(
        "harness.toml",
        repo.read_file("harness.toml") + "[levels]\n'evidence/mutant-survived' = 'block'\n",
    );
    let denial = send_session_event(&repo, "Stop")["reason"].take();
    assert_contains_all(denial.as_str().unwrap(), &["- return net + 7", "tell the user"]);
}

#[test]
fn failure_on_the_base_is_sent_to_a_reviewer() {
    let repo = TestRepo::new(&[
        ("harness.toml", "[verify.test]\nrun = 'python3 -B -m unittest'\nprove = true\n"),
        (
            "test_old.py",
            "import unittest\n\nclass Case(unittest.TestCase):\n    def test_old(self):\n        self.fail()\n",
        ),
    ]);
    assert_eq!(repo.write_file("tax.py", "RATE = 20\n").run_script("harness verify").exit_code, 1);
    let denial = send_session_event(&repo, "Stop")["reason"].as_str().unwrap().to_owned();
    assert_contains_all(&denial, &["needs a reviewer", "evidence/failing-on-base test_old.py:5"]);
    assert!(!denial.contains("fix the implementation") && !denial.contains("harness verify"), "{denial}");
    assert_contains_all(send_repeated_stop(&repo)["systemMessage"].as_str().unwrap(), &["approval needed"]);
    assert_eq!(repo.run_json("harness next")["step"]["kind"], "review");
}
