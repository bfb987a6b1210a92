//! Matching findings against the base: pre-existing findings are not reported, and new findings never match them.

use crate::test_repo::{LEGACY_SOURCE, TestRepo};

#[test]
fn moved_renamed_or_reindented_finding_remains_pre_existing() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("mv src/legacy.js src/moved.js");
    repo.run_check("").assert_pass();
    repo.write_file("src/moved.js", format!("// header\n{}", LEGACY_SOURCE.replace("  ", "\t").replace('\n', "\r\n")));
    repo.run_check("").assert_pass();
    repo.write_file("src/moved.js", "export {};\n")
        .append_to_file("src/app.js", LEGACY_SOURCE)
        .run_check("")
        .assert_pass();
}

#[test]
fn copied_finding_is_new_and_reported_at_the_copy() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/legacy.js", format!("console.log(\"legacy call\");\n{LEGACY_SOURCE}"));
    repo.run_check("").assert_block(&["no-console src/legacy.js:1"]);
    repo.write_file("src/legacy.js", LEGACY_SOURCE)
        .write_file("src/copy.js", LEGACY_SOURCE)
        .run_check("")
        .assert_block(&["no-console src/copy.js:3"]);
}

#[test]
fn removed_finding_does_not_offset_new_finding() {
    let repo = TestRepo::create_sample_app();
    repo.replace_in_file("src/legacy.js", "legacy call", "something else")
        .run_check("")
        .assert_block(&["no-console src/legacy.js:3"]);
}

#[test]
fn finding_moved_from_an_unchecked_path_is_new() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("scripts/tool.js", "console.log(2)\n")
        .merge_into_main()
        .run_successfully("git mv scripts/tool.js src/tool.js");
    repo.run_check("").assert_block(&["no-console src/tool.js:1"]);
}

#[test]
fn editing_the_body_of_a_pre_existing_match_passes() {
    let rule = "id: no-class\nlanguage: python\nseverity: error\nmessage: m\nrule: {kind: class_definition}\n";
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/rules/a.yml", rule), ("a.py", "class A:\n    x = 1\n")]);
    repo.replace_in_file("a.py", "1", "2").run_check("").assert_pass();
    repo.append_to_file("a.py", "class B:\n    x = 1\n").run_check("").assert_block(&["no-class a.py:3"]);
}

#[test]
fn deletion_can_create_a_finding() {
    let rule = "id: guard\nlanguage: js\nseverity: error\nmessage: m\nrule:\n  pattern: JSON.parse($A)\n  not: {inside: {kind: try_statement, stopBy: end}}\n";
    let repo = TestRepo::new(&[
        ("harness.toml", ""),
        ("harness/rules/a.yml", rule),
        ("a.js", "try {\nJSON.parse(a);\n} finally {}\n"),
    ]);
    repo.write_file("a.js", "JSON.parse(a);\n").run_check("").assert_block(&["guard a.js:1"]);
}

#[test]
fn missing_required_text_is_pre_existing_only_for_the_renamed_file() {
    let rule = "[[rule]]\nid = \"licence\"\nmessage = \"m\"\npaths = [\"*.js\"]\nrequire = '^// SPDX'\n";
    let repo = TestRepo::new(&[("harness.toml", rule), ("old.js", LEGACY_SOURCE), ("good.js", "\n// SPDX\n")]);
    repo.run_successfully("mv old.js moved.js; echo '// more' >> moved.js");
    repo.run_check("").assert_pass();
    repo.write_file("moved.js", "unrelated();\n")
        .write_file("good.js", "")
        .run_check("")
        .assert_block(&["licence good.js", "licence moved.js"]);
}

#[test]
fn fingerprint_is_stable_across_moves_and_distinguishes_duplicates() {
    let repo = TestRepo::create_sample_app();
    let get_fingerprints = |text: &str| -> Vec<_> {
        let report = repo.write_file("src/a.js", text).run_check("");
        report.0["findings"].as_array().unwrap().iter().map(|finding| finding["fingerprint"].clone()).collect()
    };
    let original_fingerprints = get_fingerprints("console.log(1); console.log(1);\n");
    assert!(original_fingerprints.len() == 2 && original_fingerprints[0] != original_fingerprints[1]);
    assert_eq!(original_fingerprints, get_fingerprints("\n// moved\n    console.log(1); console.log(1);\n"));
}

fn create_repo_with_pattern_rule(language: &str, pattern: &str, file: (&str, &str)) -> TestRepo {
    let rule = format!("[[rule]]\nid = 'r'\nmessage = 'm'\nlanguage = '{language}'\npattern = '''{pattern}'''\n");
    TestRepo::new(&[("harness.toml", &rule), file])
}

#[test]
fn editing_a_callback_inside_a_pre_existing_match_passes() {
    let repo =
        create_repo_with_pattern_rule("js", "setTimeout($$$A)", ("a.js", "setTimeout(() => {\n  a();\n}, 10);\n"));
    repo.replace_in_file("a.js", "a();", "// Note.\n  b();").run_check("").assert_pass();
    repo.replace_in_file("a.js", "10", "20").run_check("").assert_block(&["r a.js:1"]);
}

#[test]
fn match_in_another_function_is_new() {
    let format_bare_except = |call: &str| format!("    try:\n        {call}()\n    except:\n        pass\n");
    let repo = create_repo_with_pattern_rule(
        "python",
        "try:\n    $$$A\nexcept:\n    pass",
        ("a.py", &format!("def f():\n{}def g():\n    pay()\n", format_bare_except("log"))),
    );
    repo.write_file("a.py", format!("def f():\n    log()\ndef g():\n{}", format_bare_except("pay")))
        .run_check("")
        .assert_block(&["r a.py:4"]);
}

#[test]
fn reindenting_a_long_line_passes() {
    let line = format!("console.log('{}');\n", "x".repeat(220));
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", &line)
        .merge_into_main()
        .write_file("src/a.js", format!("        {line}"))
        .run_check("")
        .assert_pass();
}
