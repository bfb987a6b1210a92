//! Files that harness writes: `--output`, staging directories, task completion and ids.

use serde_json::json;

use crate::mcp::client::McpClient;
use crate::test_repo::{TestRepo, assert_contains_all};

const CONFIGURATION: &str = "[verify.test]\nrun = \"true\"\n";
const DUPLICATE_TASKS: &str = "---\ntitle: Export\n---\n- [ ] Add tests\n- [ ] Add tests\n- [ ] Add tests\n";
const CONTRACT_PATH: &str = "harness/contracts/export.md";
/// Command prefixes that take an output path as their last argument.
const OUTPUT_COMMANDS: [&str; 7] = [
    "harness check --output json=",
    "harness verify --output sarif=",
    "harness contract done export --output markdown=",
    "harness contract submit export 1 --summary Done --output gitlab=",
    "harness eval compare ../results.jsonl ../results.jsonl --output human=",
    "harness view --output ",
    "harness status --output ",
];

fn create_repository() -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", CONFIGURATION),
        (CONTRACT_PATH, DUPLICATE_TASKS),
        (".gitignore", "*.local\n"),
        ("src/app.py", "LIMIT = 1\n"),
        ("src/__init__.py", ""),
        ("src/data.json", "[]\n"),
    ])
}

fn get_task_states(repo: &TestRepo) -> Vec<bool> {
    repo.read_file(CONTRACT_PATH)
        .lines()
        .filter(|line| line.starts_with("- ["))
        .map(|line| line.starts_with("- [x]"))
        .collect()
}

#[test]
fn output_does_not_follow_a_symlink_in_the_repository() {
    let repo = create_repository();
    repo.write_file("../outside/file", "original");
    repo.run_successfully("ln -s ../outside/file file && ln -s ../outside directory && ln -s ../outside/new dangling");
    repo.run_successfully("ln -s repo ../alias && ln -s repo/file ../indirect");
    for command in OUTPUT_COMMANDS {
        repo.assert_error(&format!("{command}file"), &["is a symlink in the repository"]);
    }
    for path in ["directory/file", "directory/a/b", "dangling", "new/../file", "../alias/file", "../indirect"] {
        repo.assert_error(&format!("harness check --output json={path}"), &["is a symlink in the repository"]);
    }
    repo.assert_error("harness -C src check --output json=../file", &["is a symlink in the repository"]);
    assert_eq!(repo.run_successfully("ls ../outside; cat ../outside/file"), "file\noriginal");
}

#[test]
fn output_does_not_follow_a_symlink_that_a_command_creates() {
    let repo = TestRepo::new(&[("harness.toml", "[verify.test]\nrun = \"ln -s ../outside report.json\"\n")]);
    repo.write_file("../outside", "original");
    repo.assert_error("harness verify --output json=report.json", &["is a symlink in the repository"]);
    assert_eq!(repo.read_file("../outside"), "original");
}

#[test]
fn output_does_not_replace_another_file_in_a_repository() {
    let repo = create_repository();
    repo.write_file("notes.md", "Untracked.\n")
        .write_file("settings.local", "{\"verdict\": 1}")
        .write_file("../alias", "");
    repo.run_successfully("ln -sf repo/src/app.py ../alias; git init -q ../other; echo Text. > ../other/notes.md");
    let checksum_script = "cat src/* notes.md settings.local .git/config ../other/notes.md | cksum";
    let checksum = repo.run_successfully(checksum_script);
    for command in OUTPUT_COMMANDS {
        repo.assert_error(&format!("{command}src/app.py"), &["is not a report from harness"]);
    }
    let paths = [
        "src/__init__.py",
        "src/data.json",
        "notes.md",
        "settings.local",
        ".git/config",
        "../alias",
        "../other/notes.md",
    ];
    for path in paths {
        repo.assert_error(&format!("harness check --output json={path}"), &["is not a report from harness"]);
    }
    repo.write_file("../notes.md", "Text.\n").assert_error("harness status --output ../notes.md", &["is not a report"]);
    assert_eq!(repo.run_successfully(checksum_script), checksum);
}

#[test]
fn earlier_report_of_each_format_is_replaced_and_exit_code_2_removes_it() {
    let repo = create_repository();
    let formats = ["human", "json", "sarif", "github", "markdown", "gitlab"];
    let mut commands = formats.map(|format| format!("harness check --output {format}=")).to_vec();
    commands.extend(["harness view --output ".into(), "harness --lang zh-CN status --output ".into()]);
    for (index, command) in commands.iter().enumerate() {
        // Without findings, and then with one.
        repo.run_successfully(&format!("git checkout -q src; {command}{index}.local; chmod 640 {index}.local"));
        let run = repo.append_to_file("src/app.py", "COUNT = 2\n").run_script(&format!("{command}{index}.local"));
        assert!(run.exit_code < 2, "{command}: {}", run.stderr);
        assert_eq!(repo.run_successfully(&format!("stat -c %a {index}.local")), "640");
    }
    repo.write_file("harness.toml", "not toml");
    for (index, command) in commands.iter().enumerate() {
        repo.assert_error(&format!("{command}{index}.local"), &["harness.toml"]);
        assert!(!repo.root.join(format!("{index}.local")).exists(), "{command}");
    }
}

#[test]
fn no_failure_leaves_an_earlier_report() {
    let repo = create_repository();
    repo.run_successfully("harness check --output json=../earlier.json");
    let mut scripts = vec![
        "harness check --unknown --output json=report.local".to_owned(),
        "harness -C src check --format unknown --output=json=../report.local".to_owned(),
        "harness view -o report.local --port 1".to_owned(),
        "harness check --output json=src/app.py --output json=report.local".to_owned(),
        "harness check --output json=report.local > /dev/full".to_owned(),
        "echo corrupt > .git/index; harness check --output json=report.local".to_owned(),
    ];
    scripts.extend(OUTPUT_COMMANDS.map(|command| format!("{command}report.local")));
    for script in scripts {
        repo.assert_error(&format!("cp ../earlier.json report.local; {script}"), &[]);
        assert!(!repo.root.join("report.local").exists(), "{script}");
    }
}

#[test]
fn kill_does_not_leave_an_earlier_report() {
    let repo = TestRepo::new(&[("harness.toml", "[verify.test]\nrun = \"kill -9 $(cat ../harness.pid)\"\n")]);
    repo.run_successfully("harness check --output json=../report.json");
    let run = repo.run_script("echo $$ > ../harness.pid; exec harness verify --output json=../report.json");
    assert_eq!(run.exit_code, -1, "expected termination by a signal: {}", run.stderr);
    assert!(!repo.root.join("../report.json").exists());
}

#[test]
fn tracked_report_is_part_of_the_change_and_can_be_replaced() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully("harness check --output markdown=report.md");
    repo.merge_into_main();
    assert_eq!(
        repo.run_json("harness check")["files"],
        repo.run_json("harness check --output json=report.md")["files"]
    );
    assert!(repo.read_file("report.md").starts_with('{'));
    repo.assert_error("harness check --base missing --output json=report.md", &["missing"]);
    assert!(!repo.root.join("report.md").exists());
}

#[test]
fn output_writes_to_streams_and_to_paths_outside_the_repository() {
    let repo = create_repository();
    let scripts = [
        "harness check --output json=/dev/stdout --output sarif=/dev/null | cat",
        "harness check --output json=/dev/stdout > log.local; grep -q PASS log.local; cat log.local",
        "harness check --output json=>(cat) | cat",
        "mkfifo fifo.local; cat fifo.local & harness check --output json=fifo.local; wait",
        "echo old > ../file; harness check --output json=../file; cat ../file",
        "mkdir ../real; ln -s real ../link; harness check --output json=../link/a/b; cat ../real/a/b",
        "touch empty.local; harness check --output json=empty.local; cat empty.local",
    ];
    for script in scripts {
        assert_contains_all(&repo.run_successfully(script), &["\"verdict\": \"pass\""]);
    }
    repo.write_file("../summary", "Earlier text.\n");
    repo.run_successfully(
        "export GITHUB_STEP_SUMMARY=$PWD/../summary; harness check --output markdown=$GITHUB_STEP_SUMMARY",
    );
    assert_contains_all(&repo.read_file("../summary"), &["Earlier text.\n## ✅ PASS"]);
}

#[test]
fn init_does_not_write_through_a_symlinked_directory() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully("mkdir ../outside && ln -s ../outside .github");
    repo.assert_error("harness init --workflow", &["symlink"]);
    assert_eq!(repo.run_successfully("ls -A ../outside"), "");
}

#[test]
fn killed_write_is_private_cannot_be_staged_and_is_removed_by_the_next_run() {
    let list_staging_modes = "find . -name '.harness-unfinished-write-*' -printf '%m\\n'";
    let body = "x".repeat(5000);
    // SIGXFSZ terminates the process at the first byte, or in the middle of the file.
    for block_limit in [0, 2] {
        let repo = create_repository();
        let command = format!("harness contract new Large --goal {body}");
        assert_ne!(repo.run_script(&format!("umask 022; ulimit -c 0 -f {block_limit}; {command}")).exit_code, 0);
        assert_eq!(repo.run_successfully(list_staging_modes), "700");
        assert_eq!(repo.run_successfully("git add -Af && git status --porcelain"), "");
        repo.run_check("").assert_pass();
        assert_eq!(repo.run_successfully(list_staging_modes), "700", "check must not write");
        repo.run_successfully(&command);
        assert_eq!(repo.run_successfully(list_staging_modes), "");
    }
}

#[test]
fn submit_completes_only_the_task_at_its_index() {
    let repo = create_repository();
    repo.write_file(CONTRACT_PATH, format!("{DUPLICATE_TASKS}\n  A second paragraph.\n").replace('\n', "\r\n"))
        .merge_into_main();
    repo.run_successfully("harness contract start export && harness contract claim export 2 --worker a");
    repo.append_to_file("src/app.py", "COUNT = 2\n")
        .run_successfully("harness contract submit export 2 --summary Done --run");
    assert_eq!(get_task_states(&repo), [false, true, false]);
}

#[test]
fn submit_completes_nothing_if_the_task_list_changes_during_the_run() {
    let repo = create_repository();
    let configuration = format!("[verify.test]\nrun = \"sed -i 's/tests/docs/' {CONTRACT_PATH}\"\n");
    repo.write_file("harness.toml", configuration).merge_into_main();
    repo.run_successfully("harness contract start export && harness contract claim export 1 --worker a");
    repo.append_to_file("src/app.py", "COUNT = 2\n");
    repo.assert_error("harness contract submit export 1 --summary Done --run", &["changed while this command ran"]);
    assert!(!get_task_states(&repo).contains(&true));
}

#[test]
fn numeric_label_does_not_share_an_id_with_another_task() {
    let repo = create_repository();
    repo.write_file(CONTRACT_PATH, "---\ntitle: Export\n---\n- [ ] 2: First\n- [ ] Second\n")
        .run_successfully("harness contract start export");
    let run = repo.run_json("harness contract run export");
    assert_eq!([&run["tasks"][0]["id"], &run["tasks"][1]["id"]], ["1", "2"]);
}

#[test]
fn checked_condition_completes_one_task_for_each_occurrence() {
    let repo = create_repository();
    let mut client = McpClient::new(&repo);
    for _ in 0..2 {
        let conditions = ["Add tests", "Add tests"];
        client.call_tool(
            "eval_gate",
            json!({ "contract_id": "export", "verdict": "fail", "checked_conditions": conditions }),
        );
        assert_eq!(get_task_states(&repo), [true, true, false]);
    }
}

#[test]
fn import_keeps_an_open_task_that_has_the_text_of_a_complete_one() {
    let repo = TestRepo::new(&[
        ("harness.config.json", "{}"),
        ("docs/exec-plans/active/0001-export.md", "# Export\n\n- [ ] Add tests\n- [x] Add tests\n"),
    ]);
    repo.run_successfully("harness import");
    assert_contains_all(&repo.run_successfully("cat harness/contracts/*.md"), &["- [ ] Add tests\n- [x] Add tests"]);
}

#[test]
fn contract_is_rolled_back_if_its_run_cannot_be_stored() {
    let repo = create_repository();
    repo.write_file(".harness-state/runs", "A file in place of the directory.");
    repo.assert_error("harness contract new Refunds --start", &["cannot write"]);
    assert_eq!(repo.run_successfully("ls harness/contracts"), "export.md");
}

#[test]
fn checkpoint_restore_saves_an_ignored_file_that_it_replaces() {
    let repo = create_repository();
    repo.write_file("harness/SPEC.md", "# First\n").run_successfully("harness spec checkpoint create");
    repo.write_file("harness/SPEC.md", "# Second\n").append_to_file(".gitignore", "SPEC.md\n");
    let mut client = McpClient::start_server(
        &repo,
        "--toolsets all",
        false,
        json!({ "action": "accept", "content": { "decision": "approve" } }),
    );
    client.call_tool("checkpoint", json!({ "action": "restore", "checkpoint_id": 1 }));
    assert_eq!(repo.read_file("harness/SPEC.md"), "# First\n");
    assert_contains_all(&repo.read_file(".harness-state/checkpoints/2.record"), &["# Second"]);
}

#[test]
fn concurrent_commands_allocate_distinct_ids() {
    let repo = create_repository();
    repo.write_file("harness/SPEC.md", "# Spec\n\n## REQ-001 — Totals\n\nText.\n");
    let cases = [
        ("spec propose requirement --title T$index --why Reason", "grep -h '^@@' harness/proposals/*"),
        ("contract new Same --goal G$index", "grep -h '^G' harness/contracts/same*"),
        ("knowledge add Same --problem P$index --solution S", "ls harness/knowledge"),
        ("intake \"$(printf 'word %.0s' {1..40}) $index\"", "ls harness/intake"),
        ("spec checkpoint create L$index", "ls .harness-state/checkpoints"),
    ];
    for (command, list_ids) in cases {
        repo.run_successfully(&format!("seq 6 | while read index; do harness {command} & done | cat"));
        assert_eq!(repo.run_successfully(&format!("{list_ids} | sort -u | wc -l")), "6", "{command}");
    }
}
