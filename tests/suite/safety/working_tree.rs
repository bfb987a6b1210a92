//! The listing of the working tree contains every file that a commit would, and no other.

use crate::evidence::create_repo_with_command;
use crate::test_repo::TestRepo;

const CONSOLE_CALL: &str = "console.log(1);\n";

#[test]
fn gitlink_without_a_gitmodules_entry_is_flagged() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("git init -q nested; git -C nested commit -qm empty --allow-empty");
    repo.run_check("").assert_flag(&["harness/unscanned nested"]).assert_contains(".gitmodules");
    repo.commit_all().run_check("--head HEAD").assert_flag(&["harness/unscanned nested"]);
    repo.write_file(".gitmodules", "[submodule \"any name\"]\n\tpath = nested\n\turl = ../nested\n")
        .run_check("")
        .assert_pass();
    repo.merge_into_main().run_successfully("git rm -q .gitmodules");
    repo.run_check("").assert_flag(&["harness/unscanned nested"]);
    repo.merge_into_main().run_check("").assert_pass();
}

#[test]
fn linked_worktree_inside_the_repository_is_not_part_of_the_change() {
    let repo = create_repo_with_command("true", "");
    repo.run_successfully("git worktree add -q --detach other; harness verify; echo edited > other/src/a.txt");
    repo.run_check("").assert_pass();
}

#[cfg(target_os = "linux")]
#[test]
fn device_that_is_mounted_over_an_untracked_path_is_skipped() {
    let repo = create_repo_with_command("true", "");
    if repo.run_script("unshare --map-root-user --mount true").exit_code != 0 {
        return;
    }
    let in_sandbox = "unshare --map-root-user --mount sh -c 'mount --bind /dev/null .bashrc && exec \"$@\"' sh";
    repo.write_file(".bashrc", "").run_gate_command(&format!("{in_sandbox} harness verify")).assert_pass();
    repo.run_gate_command(&format!("{in_sandbox} harness check")).assert_pass();
    repo.run_successfully("rm .bashrc");
    repo.run_check("").assert_pass();
}

#[cfg(target_os = "linux")]
#[test]
fn name_that_looks_like_an_escape_does_not_hide_the_name_with_that_byte() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully(r"echo 'console.log(1);' | tee 'src/caf\xE9.js' > $'src/caf\xe9.js'");
    assert_eq!(repo.run_check("").list_findings("findings").len(), 2);
}

#[test]
fn pathspec_variables_do_not_hide_an_edit_from_the_hook() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/new.js", CONSOLE_CALL);
    let event = r#"{"hook_event_name":"PostToolUse","session_id":"s","tool_name":"Write","tool_input":{"file_path":"src/new.js"}}"#;
    for name in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
        let reply = repo.run_successfully(&format!("echo '{event}' | GIT_{name}_PATHSPECS=1 harness hook"));
        assert!(reply.contains("no-console"), "{name}: {reply}");
    }
}

#[test]
fn graft_does_not_hide_the_change() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/new.js", CONSOLE_CALL).commit_all();
    repo.run_successfully("grafts=$(git rev-parse main HEAD | xargs; git rev-parse HEAD); mkdir -p .git/info; echo \"$grafts\" > .git/info/grafts");
    repo.run_check("").assert_block(&["no-console src/new.js:1"]);
}
