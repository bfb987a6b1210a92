//! Tests that an invalid configuration file is rejected with its path, the error location and the cause.

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

#[test]
fn config_errors_report_location_and_cause() {
    let build_rule = |keys: &str| format!("[[rule]]\nid = 'r'\nmessage = 'm'\n{keys}\n");
    for (text, expected_fragments) in [
        (build_rule("grepp = 'a'"), &["unknown key `grepp`", "Did you mean `grep`?", "harness.toml:4:1"][..]),
        ("Exclude = []".into(), &["Did you mean `exclude`?"]),
        ("[[rules]]".into(), &["Did you mean `rule`?"]),
        ("packs = ['secret']".into(), &["unknown pack `secret`", "Did you mean `secrets`?"]),
        ("version = 2\nfuture = true".into(), &["version 2", "Upgrade"]),
        ("[levels]\n'secret/*' = 'off'".into(), &["no finding has the id `secret/*`"]),
        ("exclude = ['src\\lib']".into(), &["separator must be /"]),
        ("exclude = ['{a']".into(), &["invalid path pattern `{a`"]),
        ("rule_dirs = ['../rules']".into(), &["outside the repository"]),
        ("rule_dirs = ['lnit']".into(), &["invalid directory `lnit`", "no file"]),
        (build_rule("grep = 'a'\nlevel = 'error'"), &["unknown level `error`", "block, flag, off"]),
        (build_rule("grep = 'ab(c'"), &["invalid regex `ab(c`", "unclosed group", "harness.toml:4:11"]),
        (build_rule(r#"grep = "a\(""#), &["'single quotes'"]),
        (build_rule(r"grep = 'a\nb'"), &["multiline = true"]),
        (build_rule(r"grep = '(\w{100}){100}'"), &["exceeds the size limit"]),
        (build_rule(""), &["exactly one matcher key"]),
        (build_rule("grep = 'a'\nrequire = 'b'"), &["exactly one matcher key"]),
        (build_rule("grep = 'a'\npaths = []"), &["check nothing"]),
        (build_rule("grep = 'a'\nlanguage = 'go'"), &["`language` has no effect"]),
        (build_rule("pattern = 'f()'"), &["requires `language`"]),
        (build_rule("pattern = 'f()'\nlanguage = 'pyton'"), &["Did you mean `python`?"]),
        (build_rule("pattern = 'a; b'\nlanguage = 'js'"), &["invalid pattern `a; b`"]),
        (format!("{NO_CONSOLE_RULE}{NO_CONSOLE_RULE}"), &["already used", "harness.toml:9"]),
        (NO_CONSOLE_RULE.replace("no-console", "secrets/mine"), &["built-in"]),
        (format!("a = {}", "[".repeat(100_000)), &[]),
        (format!("#{}", "x".repeat(4 << 20)), &["4 MiB"]),
    ] {
        let error =
            TestRepo::create_without_git(&[("harness.toml", &text)]).assert_error("harness check", expected_fragments);
        assert!(error.contains("harness.toml") && error.len() < 2000, "{error}");
    }
}

#[test]
fn rule_file_errors_report_location_and_cause() {
    let alias_expansion_yaml = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, index| {
        format!("{text}a{index}: &a{index} [*a{0}, *a{0}]\n", index - 1)
    });
    for (text, expected_fragments) in [
        (
            "id: a\nlanguage: js\nmesage: m\nrule: {kind: class}\n",
            &["unknown key `mesage`", "Did you mean `message`?", "a.yml:3:1"][..],
        ),
        ("id: a\nlanguage: js\nrule:\n  patern: f()\n", &["Did you mean `pattern`?", "a.yml:4:3"]),
        ("id: a\nlanguage: js\nrule: {kind: nope}\n", &["rule `a`", "nope"]),
        ("id: a\nlanguage: cobol\nrule: {kind: class}\n", &["cobol"]),
        ("id: a\n  language: [\n", &[]),
        (&alias_expansion_yaml, &[]),
    ] {
        let repo = TestRepo::create_without_git(&[("harness.toml", ""), ("harness/rules/a.yml", text)]);
        assert!(repo.assert_error("harness check", expected_fragments).contains("harness/rules/a.yml"));
    }
}

#[test]
fn miscased_or_symlinked_config_is_rejected() {
    TestRepo::create_without_git(&[("Harness.toml", NO_CONSOLE_RULE)]).assert_error("harness check", &["lower case"]);
    let repo = TestRepo::new(&[]);
    repo.write_file("../outside/rules/a.toml", NO_CONSOLE_RULE)
        .run_successfully("ln -s ../outside/rules/a.toml harness.toml");
    repo.assert_error("harness check", &["harness.toml", "link"]);
    repo.run_successfully("rm harness.toml; touch harness.toml; ln -s ../outside harness");
    repo.assert_error("harness check", &["`harness` is a symlink"]);
}

#[test]
fn deeply_nested_source_is_checked() {
    let rule = "[[rule]]\nid = 'r'\nmessage = 'm'\nlanguage = 'js'\npattern = 'eval($A)'\n";
    let repo = TestRepo::new(&[("harness.toml", rule)]);
    repo.write_file("a.js", format!("{}eval(x){}", "[".repeat(50_000), "]".repeat(50_000)))
        .run_check("")
        .assert_block(&["r a.js:1"]);
}

#[test]
fn comparing_deep_syntax_trees_does_not_overflow_stack() {
    let rule = "[[rule]]\nid = 'r'\nmessage = 'm'\nlanguage = 'js'\npattern = '$A == $A'\n";
    let nested_expression = format!("{}1{}", "(".repeat(10_000), ")".repeat(10_000));
    TestRepo::new(&[("harness.toml", rule)])
        .write_file("a.js", format!("{nested_expression} == {nested_expression}"))
        .run_check("")
        .assert_block(&["r a.js:1"]);
}

#[test]
fn symlinked_rule_directory_is_rejected() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("shared/a.toml", NO_CONSOLE_RULE)]);
    repo.run_successfully("mkdir -p harness/rules; ln -s ../../shared harness/rules/shared");
    repo.assert_error("harness check", &["`harness/rules/shared` is a symlink"]);
}
