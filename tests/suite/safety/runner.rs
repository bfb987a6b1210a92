//! `harness run` with a mock of Claude Code: what it checks, merges, deletes and passes to the agent's code.

use serde_json::Value;

use crate::mcp::client::McpClient;
use crate::test_repo::{TestRepo, assert_contains_all};

/// Logs each prompt. Runs `~/implement.sh` in the first edit turn and `~/fix.sh` in later ones, and approves reviews.
const MOCK_CLAUDE: &str = r#"#!/bin/bash
set -e
case "$*" in
  --version) echo "9.0.0 (Claude Code)"; exit ;;
  *--json-schema*)
    cat >> ~/review_prompts
    echo '{"type":"result","structured_output":{"verdict":"approve","summary":"Fine.","findings":[]}}'
    exit ;;
esac
while [ "$1" != --settings ]; do shift; done
cp "$2" ~/claude_settings
script=~/implement.sh
[ ! -e ~/edit_prompts ] || script=~/fix.sh
cat >> ~/edit_prompts
[ ! -e $script ] || bash -e $script >&2
sed -i 's/\[ \]/[x]/' harness/contracts/count.md
echo '{"type":"result","result":"Done."}'
"#;

const CONFIG: &str = "[verify.test]\nrun = \"sh check.sh\"\n";
const WORKTREE: &str = ".harness-state/worktrees/count";
const LEFTOVERS: &str = ".harness-state/jobs/count/leftovers";

/// A project on `main` whose test sources `app.sh`. `files` replace or add to its files.
fn create_project(files: &[(&str, &str)], implement_script: &str) -> TestRepo {
    let defaults = [
        ("harness.toml", CONFIG),
        ("harness/contracts/count.md", "---\ntitle: Count\n---\n- [ ] Add a count\n"),
        (".gitignore", "lib/\nnode_modules/\n.venv/\nvendor/\n"),
        ("check.sh", "set -e\n. ./app.sh\n"),
        ("app.sh", "total=1\n"),
    ];
    let repo = TestRepo::new(&[&defaults[..], files].concat());
    repo.write_file("../bin/claude", MOCK_CLAUDE).write_file("../home/implement.sh", implement_script);
    repo.run_successfully("chmod +x ../bin/claude; git switch -q main");
    repo
}

/// Runs the contract with `--merge` after the shell statements in `prefix`, and returns the summary.
#[track_caller]
fn run_contract(repo: &TestRepo, prefix: &str) -> Value {
    let run = repo.run_script(&format!("export PATH=$PWD/../bin:$PATH; {prefix} harness run count --merge"));
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("no summary:\n{}", run.stderr))
}

#[track_caller]
fn assert_status(summary: &Value, expected: &str) {
    assert_eq!(summary["status"], expected, "{summary:#}");
}

const WRITE_IGNORED_SOURCE: &str = "mkdir lib; echo count=2 > lib/count.sh; echo '. ./lib/count.sh' >> app.sh";

#[test]
fn ignored_source_file_fails_the_gate_and_is_named_to_the_fixer() {
    let repo = create_project(&[], WRITE_IGNORED_SOURCE);
    assert_status(&run_contract(&repo, ""), "waiting");
    assert_contains_all(&repo.read_file("../home/edit_prompts"), &["missing from the commit: lib/count.sh"]);
    assert_eq!(repo.read_file("app.sh"), "total=1\n");
    assert_eq!(repo.read_file(&format!("{WORKTREE}/lib/count.sh")), "count=2\n");

    repo.write_file("../home/fix.sh", "mv lib source; sed -i s/lib/source/ app.sh");
    assert_status(&run_contract(&repo, ""), "done");
    assert_eq!(repo.run_successfully("sh check.sh; git worktree list | wc -l"), "1");
}

#[test]
fn ignored_source_file_fails_the_end_to_end_check() {
    let config = "[verify.test]\nrun = \"true\"\n[runner]\ne2e.run = \"sh check.sh\"\n";
    let repo = create_project(&[("harness.toml", config)], WRITE_IGNORED_SOURCE);
    assert_status(&run_contract(&repo, ""), "waiting");
    assert_contains_all(&repo.read_file("../home/edit_prompts"), &["end-to-end check failed", "lib/count.sh"]);
}

#[test]
fn vendor_directory_without_a_manifest_is_not_a_dependency() {
    let repo = create_project(&[], &WRITE_IGNORED_SOURCE.replace("lib", "vendor"));
    assert_status(&run_contract(&repo, ""), "waiting");
}

#[test]
fn nested_repository_is_never_committed_as_a_gitlink() {
    let create = "git init -q count; echo count=2 > count/count.sh; echo '# count' >> app.sh";
    let commit = "git -C count add -A; git -C count commit -qm scaffold";
    for script in [create.to_owned(), format!("{create}; {commit}"), format!("{create}; {commit}; git add -A")] {
        let repo = create_project(&[], &script);
        assert_status(&run_contract(&repo, ""), "waiting");
        assert_contains_all(&repo.read_file("../home/edit_prompts"), &["nested git repositories", "commit: count."]);
        assert_eq!(repo.run_successfully("git ls-tree task/count count"), "");

        repo.write_file("../home/fix.sh", "rm -rf count/.git");
        assert_status(&run_contract(&repo, ""), "done");
        assert_eq!(repo.read_file("count/count.sh"), "count=2\n");
    }
}

#[test]
fn dependencies_from_setup_pass_and_only_unmodified_ones_are_deleted() {
    let setup = "mkdir -p node_modules/a node_modules/b; echo a=1 | tee node_modules/a/a.sh > node_modules/b/b.sh";
    let config = format!("{CONFIG}[runner]\nsetup = \"{setup}\"\n");
    let script = "echo '. ./node_modules/a/a.sh' >> app.sh; echo false >> node_modules/a/a.sh";
    let repo = create_project(&[("harness.toml", &config), ("package.json", "{}\n")], script);
    assert_status(&run_contract(&repo, ""), "done");
    assert_eq!(repo.run_successfully(&format!("cd {LEFTOVERS}; find node_modules -type f")), "node_modules/a/a.sh");
}

#[test]
fn dependencies_installed_in_the_worktree_pass() {
    let script = "mkdir -p node_modules/a; echo a=1 > node_modules/a/a.sh; echo '. ./node_modules/a/a.sh' >> app.sh";
    let repo = create_project(&[("package.json", "{}\n")], script);
    assert_status(&run_contract(&repo, ""), "done");
}

#[test]
fn editable_install_imports_from_the_checkout() {
    for (directory, expected_status) in [("source", "done"), ("lib", "waiting")] {
        let script = format!(
            r#"python3 -m venv --without-pip .venv
            echo "$PWD/{directory}" > "$(echo .venv/lib/*/site-packages)/project.pth"
            mkdir {directory}; echo 'COUNT = 2' > {directory}/counting.py
            echo '.venv/bin/python -c "import counting"' >> app.sh"#
        );
        assert_status(&run_contract(&create_project(&[], &script), ""), expected_status);
    }
}

#[test]
fn close_keeps_every_uncommitted_file() {
    let script = "echo count=2 >> app.sh; mkdir -p lib .harness-state; echo draft > lib/notes.txt
        echo plan > .harness-state/plan.txt; git init -q docs; git -C docs commit -qm history --allow-empty";
    let repo = create_project(&[("docs/index.md", "Index\n")], script);
    assert_status(&run_contract(&repo, ""), "done");
    assert!(!repo.root.join(WORKTREE).exists());
    let kept = repo.run_successfully(&format!(
        "cd {LEFTOVERS}; cat lib/notes.txt .harness-state/plan.txt; git -C docs log --format=%s"
    ));
    assert_eq!(kept, "draft\nplan\nhistory");
}

#[test]
fn close_keeps_a_worktree_whose_submodule_has_local_work() {
    let update = "git -c protocol.file.allow=always submodule update --init; echo count=2 >> app.sh";
    for (edit, is_kept) in [("true", false), ("echo draft > library/notes.txt", true)] {
        let repo = create_project(&[], &format!("{update}; {edit}"));
        repo.run_successfully(
            "git init -q ../library; git -C ../library commit -qm first --allow-empty
            git -c protocol.file.allow=always submodule add -q \"$PWD/../library\"; git commit -qm submodule",
        );
        assert_status(&run_contract(&repo, ""), "done");
        assert_eq!(repo.root.join(WORKTREE).exists(), is_kept);
    }
}

#[test]
fn merging_the_base_does_not_overwrite_an_ignored_file() {
    let script = "echo count=2 >> app.sh; mkdir lib; echo agent > lib/notes.txt
        cd ../../..; mkdir lib; echo base > lib/notes.txt; git add -f lib; git commit -qm notes";
    let repo = create_project(&[], script);
    assert_status(&run_contract(&repo, ""), "done");
    assert_eq!(repo.read_file(&format!("{LEFTOVERS}/lib/notes.txt")), "agent\n");
}

#[test]
fn commit_made_while_the_gate_runs_is_checked() {
    let add_commit = "[ -e ~/committed ] || (touch ~/committed; cd ../../worktrees/count; echo false >> app.sh; git commit -qam late)";
    let repo =
        create_project(&[("check.sh", &format!("set -e\n{add_commit}\n. ./app.sh\n"))], "echo count=2 >> app.sh");
    assert_status(&run_contract(&repo, ""), "waiting");
    assert_eq!(repo.read_file("app.sh"), "total=1\n");
}

#[test]
fn no_project_command_receives_a_withheld_variable() {
    let log = |name: &str| format!("echo {name}:$GH_TOKEN$GITHUB_TOKEN$GH_ENTERPRISE_TOKEN:$REGION >> ~/seen");
    let config = format!(
        "[verify.test]\nrun = '{}; sh tests/test_app.sh'\nprove = true\n[runner]\nsetup = '{}'\ne2e.run = '{}'\n",
        log("test"),
        log("setup"),
        log("e2e")
    );
    let repo = create_project(
        &[("harness.toml", &config), ("tests/test_app.sh", ". ./app.sh\n")],
        "echo count=2 >> app.sh; echo 'test $count = 2' >> tests/test_app.sh",
    );
    repo.write_file("../home/.claude/settings.json", r#"{"env": {"GH_TOKEN": "fourth", "REGION": "east"}}"#);
    assert_status(
        &run_contract(&repo, "GH_TOKEN=first GITHUB_TOKEN=second GH_ENTERPRISE_TOKEN=third REGION=west"),
        "done",
    );
    assert_eq!(repo.run_successfully("sort -u ~/seen"), "e2e::west\nsetup::west\ntest::west");
    assert!(repo.read_file("../home/seen").matches("test:").count() > 1, "the proof did not run");
    let settings: Value = serde_json::from_str(&repo.read_file("../home/claude_settings")).unwrap();
    assert_eq!(settings["env"], serde_json::json!({ "REGION": "east" }));

    repo.append_to_file("app.sh", "total=3\n").run_successfully("rm ~/seen; GH_TOKEN=first harness verify");
    assert_contains_all(&repo.read_file("../home/seen"), &["test:first:"]);
}

#[test]
fn failed_diff_stops_the_run_before_the_review() {
    let repo = create_project(&[], "echo count=2 >> app.sh");
    let git = repo.run_successfully("command -v git");
    repo.write_file(
        "../bin/git",
        format!("#!/bin/sh\ncase \"$*\" in *' diff '*--patch*) exit 128 ;; esac\nexec {git} \"$@\"\n"),
    );
    let summary = run_contract(&repo, "chmod +x ../bin/git;");
    assert_status(&summary, "failed");
    assert_contains_all(&summary.to_string(), &["`git diff` failed"]);
    assert!(!repo.root.join("../home/review_prompts").exists());
}

#[test]
fn failed_diff_is_an_error_of_the_bridge() {
    let repo = create_project(&[], "");
    repo.append_to_file("app.sh", "count=2\n").run_successfully("git config diff.orderFile missing-file");
    let server = repo.build_command("PATH=$PWD/../bin:$PATH exec harness bridge serve claude");
    let request = serde_json::json!({ "name": "claude_review_code", "arguments": { "target": "HEAD" } });
    let reply = McpClient::from_command(server, true, Value::Null).send_request("tools/call", request);
    assert_contains_all(&reply.to_string(), &["\"isError\":true", "`git diff` failed"]);
}

#[test]
fn traces_of_the_worktree_count_against_the_budget() {
    let contract = "---\ntitle: Count\nbudget: { steps: 1 }\n---\n- [ ] Add a count\n";
    let script = "echo count=2 >> app.sh; harness trace add attempt first; harness trace add attempt second";
    let repo = create_project(&[("harness/contracts/count.md", contract)], script);
    assert_status(&run_contract(&repo, ""), "waiting");
    assert_contains_all(&repo.read_file("../home/edit_prompts"), &["scope/budget"]);
}

#[test]
fn dev_server_log_and_review_patch_are_masked() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    drop(listener);
    let server = format!("{{ run = 'echo using $DEPLOY_PASSWORD; exit 1', url = 'http://127.0.0.1:{port}' }}");
    let config = format!("{CONFIG}[runner]\ne2e.run = 'true'\ndev_server = {server}\n");
    let password = "q7Zx".repeat(4);
    let app = format!("total=1\n# {password}\n");
    let repo = create_project(&[("harness.toml", &config), ("app.sh", &app)], "echo total=2 > app.sh");
    assert_status(&run_contract(&repo, &format!("DEPLOY_PASSWORD={password}")), "waiting");
    let stored = repo
        .run_successfully("cat .harness-state/jobs/count/artifacts/*/dev-server.log ~/review_prompts ~/edit_prompts");
    assert_contains_all(&stored, &["using *", "+total=2"]);
    assert!(!stored.contains(&password), "{stored}");
}

#[test]
fn settings_file_of_a_killed_run_is_removed() {
    let repo = create_project(&[], "echo count=2 >> app.sh");
    repo.write_file("../tmp/harness-claude-settings-stale.json", "{}");
    assert_status(&run_contract(&repo, "TMPDIR=$PWD/../tmp"), "done");
    assert_eq!(repo.run_successfully("find ../tmp -name 'harness-claude-*'"), "");
}
