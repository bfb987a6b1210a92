//! Tests which files a change contains, including in repositories with unusual git state.

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

const VIOLATION: &str = "console.log(1)\n";

#[test]
fn change_includes_committed_staged_unstaged_and_untracked_files() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", VIOLATION)
        .commit_all()
        .write_file("src/b.js", VIOLATION)
        .run_successfully("git add -A");
    repo.append_to_file("src/app.js", VIOLATION).write_file("src/c.js", VIOLATION);
    let all_findings =
        ["no-console src/a.js:1", "no-console src/app.js:2", "no-console src/b.js:1", "no-console src/c.js:1"];
    repo.run_check("").assert_block(&all_findings);
    repo.run_gate_command("cd src && harness check").assert_block(&all_findings);
    repo.run_gate_command("cd / && harness -C \"$OLDPWD/src\" check").assert_block(&all_findings);
    repo.run_check("--staged").assert_block(&["no-console src/b.js:1"]);
    repo.run_check("--head HEAD").assert_block(&["no-console src/a.js:1"]);
    repo.run_check("--all --head main").assert_block(&["no-console src/legacy.js:3"]);
}

#[test]
fn reverted_file_is_not_in_change() {
    let repo = TestRepo::create_sample_app();
    repo.append_to_file("src/app.js", VIOLATION)
        .commit_all()
        .run_successfully("git show main:src/app.js > src/app.js; git rm -q --cached src/legacy.js");
    repo.run_check("").assert_pass().assert_contains("the change is empty");
}

#[test]
fn index_flags_and_git_config_do_not_hide_edits() {
    for setup_command in [
        "git update-index --assume-unchanged src/app.js",
        "git update-index --skip-worktree src/app.js",
        "git config core.fsmonitor 'touch ../ran #'; git config status.showUntrackedFiles no",
        "echo '* -diff' > .git/info/attributes; git config diff.ignoreSubmodules all",
    ] {
        let repo = TestRepo::create_sample_app();
        repo.run_successfully(setup_command);
        repo.run_check("").assert_pass().assert_contains("the change is empty");
        repo.append_to_file("src/app.js", VIOLATION).run_check("").assert_block(&["no-console src/app.js:2"]);
        assert!(!repo.root.join("../ran").exists());
    }
}

#[test]
fn replace_ref_does_not_hide_change() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", VIOLATION)
        .commit_all()
        .run_successfully("git replace main $(git commit-tree -m same 'HEAD^{tree}')");
    repo.run_check("").assert_block(&["no-console src/a.js:1"]);
}

#[test]
fn filters_and_line_endings_do_not_create_change() {
    let repo = TestRepo::new(&[("harness.toml", NO_CONSOLE_RULE), ("src/a.js", "pointer\n"), ("src/b.js", VIOLATION)]);
    repo.run_successfully(
        "git config core.autocrlf true; echo 'a.js filter=large' > .git/info/attributes
        git config filter.large.smudge 'echo \"console.log(1)\"'; git config filter.large.clean 'echo pointer'
        rm src/*; git checkout -q .; touch src/*; grep -q console src/a.js",
    );
    repo.run_check("").assert_pass().assert_contains("the change is empty");
}

#[test]
fn sparse_checkout_reports_no_deletions_and_checks_all_files() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("docs/a.md", "a\n")
        .merge_into_main()
        .run_successfully("git sparse-checkout set --sparse-index docs; test ! -e src");
    repo.run_check("").assert_pass().assert_contains("the change is empty");
    repo.run_check("--all").assert_block(&["no-console src/legacy.js:3"]);
}

#[test]
fn partial_clone_fetches_only_when_lazy_fetch_is_enabled() {
    let repo = TestRepo::create_sample_app();
    repo.append_to_file("src/legacy.js", VIOLATION).commit_all();
    repo.run_successfully(
        "git config uploadpack.allowFilter true; git clone -q --filter=blob:none \"file://$PWD\" ../partial",
    );
    // Older versions of git cannot disable lazy fetching.
    if repo.run_script("git --no-lazy-fetch version").exit_code == 0 {
        repo.assert_error("harness -C ../partial check --base origin/main", &["GIT_NO_LAZY_FETCH=0"]);
    }
    repo.run_gate_command("GIT_NO_LAZY_FETCH=0 harness -C ../partial check --base origin/main")
        .assert_block(&["no-console src/legacy.js:6"]);
}

#[test]
fn symlinks_submodules_and_binaries_are_counted_but_not_read() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("../outside/x.js", VIOLATION)
        .write_file("src/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0 console.log(1)");
    repo.run_successfully("ln -s ../../outside src/dir; ln -s ../../outside/x.js src/x.js; git init -q src/sub; cp ../outside/x.js src/sub");
    let report = repo.run_check("");
    report.assert_flag(&["harness/unscanned src/sub"]);
    assert_eq!((&report.0["files"]["links"], &report.0["files"]["binary"]), (&3.into(), &1.into()));
}

#[test]
fn directory_replaced_by_symlink_is_not_followed() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("mv src ../moved; ln -s ../moved src; echo 'console.log(2)' >> ../moved/app.js");
    repo.run_check("").assert_flag(&["harness/dead-rule harness.toml:3"]);
}

#[test]
fn special_file_names_and_encodings_are_read() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully(
        r#"for name in 'a b' 'q"x' $'new\nline' '注文'; do echo 'console.log(1)' > "src/$name.js"; done"#,
    );
    let utf16_bytes: Vec<u8> = "\u{feff}//\r\nconsole.log(1)".encode_utf16().flat_map(u16::to_be_bytes).collect();
    repo.write_file("src/wide.js", utf16_bytes).write_file("src/nul.js", "//\0\0\0\0\nconsole.log(1)\n");
    let locations = ["a b.js:1", "new\nline.js:1", "nul.js:2", "q\"x.js:1", "wide.js:2", "注文.js:1"];
    let expected = locations.map(|location| format!("no-console src/{location}"));
    repo.run_check("").assert_block(&expected.each_ref().map(String::as_str));
    repo.commit_all().run_check("--head HEAD").assert_block(&expected.each_ref().map(String::as_str));
}

#[test]
#[cfg(target_os = "linux")]
fn file_with_non_utf8_name_is_read() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully(r"echo 'console.log(1)' > $'src/caf\xe9.js'");
    repo.run_check("").assert_block(&[r"no-console src/caf\xE9.js:1"]);
}

#[test]
fn unreadable_files_are_reported_as_unscanned() {
    let repo = TestRepo::create_sample_app();
    let utf16_without_bom: Vec<u8> = VIOLATION.encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write_file("src/big.js", "let a;\n".repeat(2_400_000))
        .write_file("src/wide.js", utf16_without_bom)
        .write_file("video.mp4", vec![0; 17 << 20]);
    repo.write_file("lib/harness.toml", "").run_successfully("rm src/app.js; mkfifo src/app.js");
    let unscanned =
        ["lib/harness.toml", "src/app.js", "src/big.js", "src/wide.js"].map(|path| format!("harness/unscanned {path}"));
    repo.run_check("").assert_flag(&unscanned.each_ref().map(String::as_str));
}

#[test]
fn check_modifies_no_file() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", VIOLATION)
        .run_successfully("touch -t 200101010000 src/app.js; mv src/legacy.js src/moved.js");
    let compute_checksums = || repo.run_successfully("find .. -type f -exec cksum {} + | sort");
    let original_checksums = compute_checksums();
    for args in ["", "--staged", "--all", "--head HEAD"] {
        repo.run_check(args);
    }
    assert_eq!(original_checksums, compute_checksums());
}

#[test]
fn commit_hook_checks_staged_content() {
    let repo = TestRepo::create_sample_app();
    repo.write_file(".git/hooks/pre-commit", "#!/bin/sh\ncd src && exec harness check --staged\n");
    repo.run_successfully("chmod +x .git/hooks/pre-commit; git worktree add -q ../linked -b other");
    for worktree in [".", "../linked"] {
        repo.append_to_file(&format!("{worktree}/src/app.js"), "export const ok = 1;\n")
            .run_successfully(&format!("git -C {worktree} commit -qam good"));
        repo.append_to_file(&format!("{worktree}/src/app.js"), VIOLATION);
        for commit_args in ["-am bad", "-m bad src/app.js"] {
            let commit_output = repo.run_script(&format!("git -C {worktree} commit {commit_args}"));
            assert!(
                commit_output.exit_code != 0 && commit_output.stderr.contains("src/app.js:3"),
                "{}",
                commit_output.stderr
            );
        }
    }
}

#[test]
fn git_hook_variables_do_not_affect_another_repository() {
    let repo = TestRepo::create_sample_app();
    let other_repo = TestRepo::new(&[]);
    repo.write_file("src/a.js", VIOLATION).run_successfully("git add -A");
    let command =
        format!("GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index harness -C {} check --staged", repo.root.display());
    other_repo.run_gate_command(&command).assert_block(&["no-console src/a.js:1"]);
}

#[test]
fn manual_pre_commit_run_checks_range_or_all_files() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", VIOLATION).commit_all();
    repo.run_gate_command("PRE_COMMIT_FROM_REF=main PRE_COMMIT_TO_REF=HEAD harness check --staged")
        .assert_block(&["no-console src/a.js:1"]);
    repo.run_gate_command("PRE_COMMIT=1 harness check --staged")
        .assert_block(&["no-console src/a.js:1", "no-console src/legacy.js:3"]);
    repo.run_gate_command("PRE_COMMIT=1 GIT_INDEX_FILE=.git/index harness check --staged").assert_pass();
}

#[test]
fn merge_reports_only_findings_absent_from_every_parent() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/mine.js", "export {};\n").commit_all().run_successfully("git switch -q main");
    repo.write_file("src/theirs.js", VIOLATION)
        .append_to_file("harness.toml", "help = \"See the wiki.\"\n")
        .commit_all();
    repo.run_successfully("git switch -q work; git merge -q --no-commit main");
    repo.run_check("--staged").assert_pass();
    repo.run_check("").assert_pass();
    repo.append_to_file("src/theirs.js", "console.log(2)\n").run_successfully("git add -A");
    repo.run_check("--staged").assert_block(&["no-console src/theirs.js:2"]);
}

#[test]
fn all_files_are_checked_without_git_or_commits() {
    let repo = TestRepo::create_without_git(&[
        ("harness.toml", NO_CONSOLE_RULE),
        (".gitignore", "out.js\n"),
        ("src/.a.js", VIOLATION),
        ("src/out.js", VIOLATION),
    ]);
    repo.run_gate_command("cd src && harness check").assert_block(&["no-console src/.a.js:1"]);
    repo.assert_error("harness check --staged", &["not in a git repository"]);
    repo.run_successfully("git init -q; git add src");
    repo.run_check("").assert_block(&["no-console src/.a.js:1", "harness/changed harness.toml"]);
}

#[test]
fn git_failure_is_reported_as_error() {
    for (corrupt_command, expected_error) in [
        ("echo junk > .git/index", "index"),
        ("echo junk > .git/HEAD", "not a git repository"),
        ("echo 1111111111111111111111111111111111111111 > .git/refs/heads/work", "HEAD"),
        ("rm -f .git/objects/$(git rev-parse HEAD:src/legacy.js | sed 's|..|&/|')", "missing"),
    ] {
        let repo = TestRepo::create_sample_app();
        repo.append_to_file("src/legacy.js", "// more\n").run_successfully(corrupt_command);
        repo.assert_error("harness check", &[expected_error]);
    }
    TestRepo::create_sample_app()
        .assert_error("harness=$(command -v harness); PATH=/nowhere $harness check", &["cannot run git"]);
}

#[test]
fn checkout_conversion_does_not_hide_findings() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/rules/a.toml", NO_CONSOLE_RULE)]);
    repo.write_file("src/a.js", "console.log(1) // $Id: console.log(2) $\n").commit_all();
    for attribute in ["ident", "working-tree-encoding=UTF-16LE"] {
        repo.write_file(".gitattributes", format!("*.js {attribute}\na.toml {attribute}\n"))
            .run_successfully("git add .gitattributes; git commit -qm attributes");
        repo.run_successfully("rm -rf ../clone; git clone -q . ../clone; sleep 1; git -C ../clone status");
        let findings = repo.run_gate_command("harness -C ../clone check --base origin/main").list_findings("findings");
        assert!(findings.contains(&"no-console src/a.js:1".to_owned()), "{attribute}: {findings:?}");
    }
}
