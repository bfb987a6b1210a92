//! Tests that a change cannot loosen the configuration that checks it.

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

const RULE_FINDING: &str = "no-console src/new.js:1";
const CONFIG_CHANGED_FINDING: &str = "harness/changed harness.toml";

#[test]
fn each_loosening_is_reported_and_requires_approval() {
    for (config, expected_detail) in [
        (String::new(), "Rule `no-console` was removed"),
        (format!("{NO_CONSOLE_RULE}level = 'off'"), "from block to off"),
        (format!("[levels]\n'*' = 'off'\n{NO_CONSOLE_RULE}"), "`harness/changed`"),
        (format!("exclude = ['src/new.js']\n{NO_CONSOLE_RULE}"), "now skips `src/new.js`"),
        (format!("{NO_CONSOLE_RULE}exclude = ['*new*']"), "now skips `*new*`"),
        (NO_CONSOLE_RULE.replace("src/", "src/app.js"), "no longer lists `src/`"),
        (NO_CONSOLE_RULE.replace("log", "nothing"), "The definition of rule"),
        (format!("{NO_CONSOLE_RULE}[[allow]]\nrule = 'no-console'\nreason = 'Mine.'"), "now allowed in every file"),
    ] {
        let repo = TestRepo::create_sample_app();
        repo.write_file("src/new.js", "console.log(1)\n").write_file("harness.toml", config);
        repo.run_check("").assert_block(&[RULE_FINDING, CONFIG_CHANGED_FINDING]).assert_contains(expected_detail);
        repo.run_check("--approved").assert_pass().assert_contains("(approved)");
        repo.merge_into_main().write_file("src/new.js", "console.log(2)\n").run_check("").assert_pass();
    }
}

#[test]
fn deleting_ignoring_or_moving_config_does_not_disable_base_rules() {
    for edit_command in [
        "rm harness.toml",
        "git rm -q --cached harness.toml; echo harness.toml > .gitignore",
        "echo 'dir = \"x\"' > harness.toml",
    ] {
        let repo = TestRepo::new(&[("harness.toml", ""), ("harness/rules/a.toml", NO_CONSOLE_RULE), ("src/a.js", "")]);
        repo.write_file("src/new.js", "console.log(1)\n").run_successfully(edit_command);
        repo.run_check("").assert_block(&[RULE_FINDING, CONFIG_CHANGED_FINDING]).assert_contains("was removed");
    }
}

#[test]
fn approval_does_not_waive_active_rule() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/new.js", "console.log(1)\n").append_to_file("harness.toml", "# A note.\n");
    repo.run_check("--approved").assert_block(&[RULE_FINDING]).assert_waived(&[CONFIG_CHANGED_FINDING]);
}

#[test]
fn tightening_applies_immediately_to_new_code() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("harness/rules/const.toml", "[[rule]]\nid = 'no-const'\nmessage = 'm'\ngrep = 'const '\n");
    repo.append_to_file("src/app.js", "const added = 1;\n");
    repo.run_check("")
        .assert_block(&["no-const src/app.js:2", "harness/changed harness/rules/const.toml"])
        .assert_contains("No check was loosened");
}

#[test]
fn initial_config_cannot_disable_default_packs() {
    let repo = TestRepo::new(&[]);
    repo.write_file("harness.toml", "packs = []\n")
        .write_file("a.env", crate::test_repo::generate_fake_secret("ghp_<alnum:36>"));
    repo.run_check("")
        .assert_block(&["secrets/github-token a.env:1", CONFIG_CHANGED_FINDING])
        .assert_contains("The `secrets` pack was disabled");
}

#[test]
fn invalid_base_config_falls_back_to_head_config_with_flag() {
    let repo = TestRepo::new(&[("harness.toml", "[[rule]"), ("src/a.js", "")]);
    repo.write_file("harness.toml", NO_CONSOLE_RULE)
        .run_check("")
        .assert_flag(&[CONFIG_CHANGED_FINDING])
        .assert_contains("failed to load");
    repo.write_file("harness.toml", "[levels]\n'harness/changed' = 'off'\n")
        .run_check("")
        .assert_flag(&[CONFIG_CHANGED_FINDING]);
}

#[test]
fn bom_and_crlf_do_not_change_config() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("harness.toml", format!("\u{feff}{}", NO_CONSOLE_RULE.replace('\n', "\r\n")))
        .run_check("")
        .assert_pass();
    repo.run_check("--all").assert_block(&["no-console src/legacy.js:3"]);
}

#[test]
fn dead_rule_is_reported_when_introduced_and_with_all_flag() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("git mv src lib");
    repo.run_check("").assert_flag(&["harness/dead-rule harness.toml:3"]);
    repo.merge_into_main().write_file("lib/a.js", "").run_check("").assert_pass();
    repo.run_check("--all").assert_flag(&["harness/dead-rule harness.toml:3"]);
    repo.replace_in_file("harness.toml", "src/", "lib/").run_check("").assert_flag(&[CONFIG_CHANGED_FINDING]);
}

#[test]
fn committed_state_blocks_even_when_approved() {
    let repo = TestRepo::create_sample_app();
    repo.write_file(".harness-state/a.json", "{}").run_check("").assert_pass();
    repo.commit_all().run_check("--approved").assert_block(&["harness/state-committed .harness-state/a.json"]);
}

#[test]
fn rule_with_all_files_excluded_is_dead() {
    let repo = TestRepo::new(&[("harness.toml", &format!("exclude = ['src/']\n{NO_CONSOLE_RULE}")), ("src/a.js", "")]);
    repo.run_check("--all").assert_flag(&["harness/dead-rule harness.toml:4"]);
}
