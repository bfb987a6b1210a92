//! Waiver comments and `[[allow]]` entries.

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

const WAIVER: &str = "// harness: allow(no-console) program output\n";

fn create_repo_with_merged_waiver() -> TestRepo {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/cli.js", format!("{WAIVER}// More words.\nconsole.log('usage');\n")).merge_into_main();
    repo
}

#[test]
fn new_waiver_applies_only_after_approval() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/cli.js", format!("{WAIVER}console.log(1);\n"));
    repo.run_check("").assert_block(&["no-console src/cli.js:2"]).assert_contains("after a reviewer approves");
    repo.run_check("--approved")
        .assert_pass()
        .assert_waived(&["no-console src/cli.js:2"])
        .assert_contains("program output");
}

#[test]
fn merged_waiver_moves_with_its_code() {
    let repo = create_repo_with_merged_waiver();
    repo.replace_in_file("src/cli.js", "usage", "help")
        .run_check("")
        .assert_pass()
        .assert_waived(&["no-console src/cli.js:3"]);
    repo.run_successfully("git checkout -q .; cat src/cli.js >> src/app.js; echo 'export {};' > src/cli.js");
    repo.run_check("").assert_pass().assert_waived(&["no-console src/app.js:4"]);
    repo.run_successfully("git checkout -q .");
    repo.replace_in_file("src/cli.js", "program output", "what the user asked for").run_check("").assert_pass();
}

#[test]
fn merged_waiver_cannot_be_copied_moved_or_widened() {
    let repo = create_repo_with_merged_waiver();
    repo.append_to_file("src/cli.js", &format!("{WAIVER}console.log('more');\n"))
        .run_check("")
        .assert_block(&["no-console src/cli.js:5"]);
    repo.write_file("src/cli.js", format!("console.log('usage');\n{WAIVER}console.log('more');\n"));
    repo.run_check("").assert_block(&["no-console src/cli.js:1", "no-console src/cli.js:3"]);
    repo.write_file("src/cli.js", "// harness: allow(*) program output\nconsole.log('usage');\n");
    repo.run_check("").assert_block(&["no-console src/cli.js:2"]);
    repo.write_file("src/cli.js", "").write_file("src/other.js", format!("{WAIVER}console.log('other');\n"));
    repo.run_check("").assert_block(&["no-console src/other.js:2"]);
}

#[test]
fn waiving_a_pre_existing_finding_passes() {
    let repo = TestRepo::create_sample_app();
    repo.replace_in_file("src/legacy.js", "call\");", "call\"); // harness: allow(no-console) kept for support")
        .run_check("")
        .assert_pass();
}

#[test]
fn waivers_are_parsed_in_each_comment_syntax() {
    for (name, text) in [
        ("a.js", "/*\n * Harness: Allow(no-console): why\n */\nconsole.log(1)"),
        ("a.jsx", "<a>\n{/* harness: allow(no-console) why */}\n{console.log(1)}</a>"),
        ("a.py", "console.log(1)  # noqa: T201  # harness: allow(no-console, secrets/*) why"),
        ("a.rs", "/// harness: allow(no-console) why\nfn f() { console.log(1) }"),
        ("a.sql", "-- harness: allow(no-console) why\r\n-- more\r\nconsole.log(1)"),
        ("a.md", "<!-- harness: allow(no-console) why -->\nconsole.log(1)"),
        ("a.yml", "run: |\n  # harness: allow(no-console) why\n  console.log(1)"),
    ] {
        let report = TestRepo::create_sample_app().write_file(&format!("src/{name}"), text).run_check("--approved");
        assert_eq!(report.assert_pass().list_findings("waived").len(), 1, "{name}");
    }
}

#[test]
fn waiver_applies_only_to_its_target_line() {
    let repo = TestRepo::create_sample_app();
    repo.write_file(
        "src/a.js",
        format!("{WAIVER}\nconsole.log(1)\nlet a; {WAIVER}console.log(2)\nconsole.log('{}')\n", WAIVER.trim()),
    );
    let expected = ["no-console src/a.js:3", "no-console src/a.js:5", "no-console src/a.js:6"];
    repo.run_check("--approved")
        .assert_block(&[&expected[..], &["waiver/unused src/a.js:1", "waiver/unused src/a.js:4"]].concat());
}

#[test]
fn examples_in_documentation_are_not_waivers() {
    let repo = TestRepo::create_sample_app();
    repo.write_file(
        "README.md",
        "Write `// harness: allow(RULE) reason`:\n\n```js\n// harness: allow(no-console) why\n```\n",
    );
    repo.write_file("notes.txt", "The comment harness: allow(RULE) waives.\n").run_check("").assert_pass();
}

#[test]
fn waiver_requires_a_reason_and_a_known_rule() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", "console.log(1) /* harness: allow(no-console) */\n// harness: allow(no-consol) why\n");
    let report = repo.run_check("--approved");
    report.assert_block(&["no-console src/a.js:1", "waiver/invalid src/a.js:1", "waiver/invalid src/a.js:2"]);
    report.assert_contains("Did you mean `no-console`?");
    repo.merge_into_main()
        .replace_in_file("src/a.js", "console) */", "console) now with a reason */")
        .replace_in_file("src/a.js", "(1)", "(2)");
    repo.run_check("").assert_block(&["no-console src/a.js:1"]);
}

#[test]
fn newly_unused_waiver_is_reported_once() {
    let repo = create_repo_with_merged_waiver();
    repo.replace_in_file("src/cli.js", "console.log", "log").run_check("").assert_flag(&["waiver/unused src/cli.js:1"]);
    repo.merge_into_main().append_to_file("src/cli.js", "more();\n").run_check("").assert_pass();
    repo.run_check("--all").assert_block(&["no-console src/legacy.js:3", "waiver/unused src/cli.js:1"]);
}

#[test]
fn allow_entry_added_with_its_rule_requires_approval() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    repo.write_file(
        "harness.toml",
        format!("{NO_CONSOLE_RULE}[[allow]]\nrule = 'no-console'\npaths = ['src/bin/']\nreason = 'Output.'\n"),
    );
    repo.write_file("src/bin/a.js", "console.log(1)\n");
    repo.run_check("").assert_block(&["no-console src/bin/a.js:1", "harness/changed harness.toml"]);
    repo.merge_into_main().run_successfully("git mv src/bin/a.js src/a.js");
    repo.run_check("").assert_block(&["no-console src/a.js:1"]);
}

#[test]
fn invalid_and_unused_allow_entries_are_reported() {
    let entries = "[[allow]]\nrule = 'no-console'\n[[allow]]\nrule = 'secrets/*'\npaths = ['gone/']\nreason = 'r'\n";
    let repo = TestRepo::create_sample_app();
    repo.append_to_file("harness.toml", entries);
    repo.run_check("--approved").assert_flag(&["waiver/invalid harness.toml:8", "waiver/unused harness.toml:10"]);
    repo.merge_into_main()
        .write_file("src/a.js", "console.log(1)\n")
        .run_check("")
        .assert_block(&["no-console src/a.js:1"]);
}

#[test]
fn ast_grep_ignore_is_a_waiver_for_syntax_rules() {
    let rule = "id: no-eval\nlanguage: js\nseverity: error\nrule: {pattern: 'eval($A)'}\n";
    let repo = TestRepo::new(&[("harness.toml", NO_CONSOLE_RULE), ("harness/rules/a.yml", rule)]);
    repo.write_file(
        "src/a.js",
        "// ast-grep-ignore\neval(a); console.log(1)\neval(\n  b\n); // ast-grep-ignore: other, no-eval\neval(c);\n",
    );
    repo.write_file("src/b.js", "// ast-grep-ignore: no-eval\n\neval(d);\n");
    assert_eq!(repo.run_check("").list_findings("findings").len(), 5);
    repo.run_check("--approved").assert_block(&["no-console src/a.js:2", "no-eval src/a.js:6"]);
}

#[test]
fn merged_waiver_does_not_apply_in_another_function() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", format!("function f() {{\n{WAIVER}console.log(1)\n}}\nfunction g() {{\n}}\n"))
        .merge_into_main();
    repo.write_file("src/a.js", format!("function f() {{\n}}\nfunction g() {{\n{WAIVER}console.log(secret)\n}}\n"));
    repo.run_check("").assert_block(&["no-console src/a.js:5"]);
}

#[test]
fn merged_waiver_does_not_cover_another_secret() {
    let format_waived_secret = |template| {
        format!("A = '{}'  # harness: allow(secrets/*) made up\n", crate::test_repo::generate_fake_secret(template))
    };
    let repo = TestRepo::new(&[("a.py", &format_waived_secret("ghp_<alnum:36>"))]);
    repo.append_to_file("a.py", "B = 1\n").run_check("").assert_pass();
    repo.write_file("a.py", format_waived_secret("gho_<alnum:36>"))
        .run_check("")
        .assert_block(&["secrets/github-token a.py:1"]);
}

#[test]
fn waiver_moved_from_an_excluded_file_requires_approval() {
    let repo =
        TestRepo::new(&[("harness.toml", &format!("exclude = ['vendor/']\n{NO_CONSOLE_RULE}")), ("src/b.js", "")]);
    repo.write_file("vendor/a.js", format!("{WAIVER}console.log(1)\n"))
        .merge_into_main()
        .run_successfully("git mv vendor/a.js src/a.js");
    repo.run_check("").assert_block(&["no-console src/a.js:2"]);
}

#[test]
fn existing_waiver_does_not_suppress_later_configuration_changes() {
    let comment = "# harness: allow(harness/changed) first set-up\n";
    let repo = TestRepo::new(&[("harness.toml", &format!("{comment}{NO_CONSOLE_RULE}"))]);
    repo.write_file("harness.toml", comment).run_check("").assert_flag(&["harness/changed harness.toml"]);
}

#[test]
fn waiver_merged_from_the_base_is_not_new() {
    let repo = TestRepo::create_sample_app();
    repo.replace_in_file("src/legacy.js", "export", "// Mine.\nexport")
        .commit_all()
        .run_successfully("git switch -q main");
    repo.append_to_file("src/legacy.js", &format!("{WAIVER}console.log(2)\n"))
        .commit_all()
        .run_successfully("git switch -q work; git merge -q --no-commit main");
    repo.run_check("--staged").assert_pass();
}
