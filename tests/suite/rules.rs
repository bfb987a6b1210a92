//! Each kind of rule, and the commands that list, explain and test them.

use harness::syntax::SupportLang;

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

fn create_repo_with_rule(keys: &str) -> TestRepo {
    TestRepo::new(&[("harness.toml", &format!("[[rule]]\nid = \"r\"\nmessage = \"m\"\n{keys}\n"))])
}

fn create_repo_with_yaml_rule(rule: &str) -> TestRepo {
    TestRepo::new(&[("harness.toml", "rule_dirs = [\"./lint/\"]\n"), ("lint/deep/rule.YAML", rule)])
}

#[test]
fn grep_matches_per_line_unless_multiline() {
    let text = "a\r\nb a  \r\nb\n";
    create_repo_with_rule(r"grep = 'a\s*b'").write_file("x", text).run_check("").assert_pass();
    create_repo_with_rule(r"grep = '\Ab|a\s*$'")
        .write_file("x", text)
        .run_check("")
        .assert_block(&["r x:1", "r x:2", "r x:2", "r x:3"]);
    create_repo_with_rule("grep = 'a\\s*b'\nmultiline = true")
        .write_file("x", text)
        .run_check("")
        .assert_block(&["r x:1", "r x:2"]);
    create_repo_with_rule("grep = '^$'").write_file("x", "a\n\nb\n").run_check("").assert_block(&["r x:2"]);
}

#[test]
fn grep_supports_unicode_and_columns_count_characters() {
    let report = create_repo_with_rule(r"grep = '(?i)\bétÉ\b'").write_file("x", "variété 日本 ÉTÉ\n").run_check("");
    let finding = &report.assert_block(&["r x:1"]).0["findings"][0];
    assert_eq!((&finding["column"], &finding["end_column"]), (&12.into(), &15.into()));
}

#[test]
fn exclude_patterns_are_anchored_and_paths_are_not() {
    let repo = create_repo_with_rule(
        "grep = 'bad'\npaths = ['src/', '*.{md,txt}']\nexclude = ['gen/', '*.min.*', '!keep.min.md']",
    );
    for path in ["a/src/x", "gen/src/x", "src/gen/x", "b/x.min.md", "b/x.txt", "keep.min.md", "lib/x"] {
        repo.write_file(path, "bad\n");
    }
    repo.run_check("").assert_block(&["r a/src/x:1", "r b/x.txt:1", "r keep.min.md:1", "r src/gen/x:1"]);
}

#[test]
fn rules_skip_configuration_files_but_not_adjacent_source() {
    let repo = create_repo_with_rule("grep = 'bad'");
    repo.write_file("harness/rules/more.toml", "# bad\n").write_file("harness/server.py", "bad = 1\n");
    repo.run_check("--all").assert_block(&["r harness/server.py:1"]);
}

#[test]
fn typescript_includes_tsx_and_extensions_are_case_insensitive() {
    let repo = create_repo_with_rule("language = 'TypeScript'\npattern = '$A as any'");
    repo.write_file("a.tsx", "const a = <b>{c as any}</b>;\n")
        .write_file("b.TS", "// x as any\nx as any;\n")
        .write_file("c.js", "x as any");
    repo.run_check("").assert_block(&["r a.tsx:1", "r b.TS:2"]);
}

#[test]
fn every_bundled_language_can_be_searched() {
    let cases = [
        ("bash", "sh", "command", "banned now"),
        ("c", "c", "goto_statement", "void f() { goto a; }"),
        ("cpp", "cpp", "throw_statement", "void f() { throw 1; }"),
        ("csharp", "cs", "lock_statement", "class A { void F() { lock (a) {} } }"),
        ("css", "css", "important", "a { color: red !important; }"),
        ("dart", "dart", "rethrow_statement", "void f() { rethrow; }"),
        ("elixir", "ex", "do_block", "if a do b end"),
        ("go", "go", "defer_statement", "func f() { defer g() }"),
        ("haskell", "hs", "conditional", "f = if a then b else c"),
        ("hcl", "tf", "block", "resource \"a\" \"b\" {}"),
        ("html", "html", "doctype", "<!DocType html>"),
        ("java", "java", "synchronized_statement", "class A { void f() { synchronized (a) {} } }"),
        ("javascript", "js", "debugger_statement", "debugger;"),
        ("json", "json", "null", "[null]"),
        ("kotlin", "kt", "when_expression", "val a = when (b) { else -> 1 }"),
        ("lua", "lua", "goto_statement", "goto a"),
        ("markdown", "md", "atx_heading", "# Title"),
        ("nix", "nix", "with_expression", "with a; b"),
        ("php", "php", "echo_statement", "<?php ECHO 1;"),
        ("python", "py", "global_statement", "global a"),
        ("ruby", "rb", "unless", "unless a then b end"),
        ("rust", "rs", "unsafe_block", "fn f() { unsafe {} }"),
        ("scala", "scala", "var_definition", "var a = 1"),
        ("solidity", "sol", "contract_declaration", "contract A {}"),
        ("swift", "swift", "guard_statement", "guard a else { return }"),
        ("tsx", "tsx", "jsx_element", "<a></a>;"),
        ("typescript", "ts", "enum_declaration", "enum A {}"),
        ("yaml", "yml", "anchor", "a: &b 1"),
        ("zig", "zig", "defer_statement", "fn f() void { defer g(); }"),
    ];
    assert_eq!(cases.len(), SupportLang::all_langs().len());
    let format_rule = |(language, _, kind, _): (&str, _, &str, _)| {
        format!("id: {language}\nlanguage: {language}\nrule: {{kind: '{kind}'}}\n")
    };
    let repo = create_repo_with_yaml_rule(&cases.map(format_rule).join("---\n"));
    let mut expected = Vec::new();
    for (language, extension, _, code) in cases {
        repo.write_file(&format!("{language}.{extension}"), format!("{code}\n"));
        expected.push(format!("{language} {language}.{extension}:1"));
    }
    repo.run_check("").assert_flag(&expected.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn ast_grep_rule_files_load_unmodified() {
    let repo = create_repo_with_yaml_rule(
        "language: js\nseverity: error\nmessage: Do not call $NAME.\nnote: Ask first.\nfiles: ['./src/*.js', '*.html']\n\
         ignores: [{glob: '**/GEN/**', caseInsensitive: true}]\nrule: {pattern: '$NAME($$$)', not: {matches: guarded}}\n\
         constraints: {NAME: {matches: banned}}\nutils: {guarded: {inside: {kind: try_statement, stopBy: end}}}\n",
    );
    repo.write_file(
        "shared/banned.yml",
        "id: banned\nlanguage: js\nrule: {kind: identifier, regex: '^(alert|confirm)$'}\n",
    );
    repo.write_file("page.html", "").append_to_file("harness.toml", "util_dirs = [\"shared\"]\n").merge_into_main();
    for path in ["src/deep/a.js", "src/gen/b.js", "lib/c.js"] {
        repo.write_file(path, "ok();\ntry { alert(1) } finally {}\nconfirm(2);\n");
    }
    repo.write_file("page.html", "<p>alert(0)</p>\n<script>alert(1)</script>\n");
    repo.run_check("")
        .assert_block(&["rule page.html:2", "rule src/deep/a.js:3"])
        .assert_contains("Do not call confirm.")
        .assert_contains("Ask first.");
    repo.replace_in_file("shared/banned.yml", "|confirm", "")
        .run_check("")
        .assert_contains("Utility rule `banned` changed")
        .assert_contains("src/deep/a.js");
}

#[test]
fn levels_resolve_by_id_then_by_longest_prefix() {
    let format_rule = |id: &str| format!("[[rule]]\nid = '{id}'\nmessage = 'm'\ngrep = 'bad'\n");
    let levels = "[levels]\n'*' = 'off'\n'team/*' = 'Flag'\n'team/b' = 'block'\n";
    let repo = TestRepo::new(&[(
        "harness.toml",
        &[levels.into(), format_rule("team/a"), format_rule("team/b"), format_rule("other")].concat(),
    )]);
    repo.write_file("x", "bad\n").run_check("").assert_block(&["team/b x:1", "team/a x:1"]);
}

#[test]
fn rules_test_distinguishes_false_negatives_from_false_positives() {
    let repo =
        create_repo_with_rule("language = 'python'\npattern = 'eval($A)'\nbad = ['eval(x)']\ngood = ['# eval(x)']");
    assert!(repo.run_successfully("harness rules test").contains("2 passed, 0 failed"));
    repo.replace_in_file("harness.toml", "['eval(x)']", "['exec(x)']")
        .replace_in_file("harness.toml", "# eval", "eval")
        .append_to_file("harness.toml", NO_CONSOLE_RULE);
    let output = repo.run_script("harness rules test");
    assert_eq!(output.exit_code, 1);
    for expected in
        ["does not match this `bad` example", "false positive on this `good` example", "examples: no-console"]
    {
        assert!(output.stdout.contains(expected), "{}", output.stdout);
    }
}

#[test]
fn list_and_explain_show_the_effective_level() {
    let repo =
        TestRepo::new(&[("harness.toml", &format!("packs = []\n[levels]\nno-console = 'flag'\n{NO_CONSOLE_RULE}"))]);
    let list = repo.run_successfully("harness rules list");
    assert!(list.starts_with("flag   no-console") && list.contains("off    secrets/github-token"), "{list}");
    assert!(repo.run_successfully("harness explain no-console").contains(r"`console\.log\(`, in src/"));
    assert!(repo.run_successfully("harness explain harness/changed --format json").contains("\"level\": \"flag\""));
    repo.assert_error("harness explain dead-rule", &["Did you mean `harness/dead-rule`?"]);
}
