//! Files that are not valid UTF-8 are compared byte for byte, and a rule that cannot be evaluated is reported.

use encoding_rs::{Encoding, GBK, SHIFT_JIS, WINDOWS_1252};

use crate::test_repo::{TestRepo, assert_contains_all};

const EVAL_CONFIGURATION: &str =
    "[verify.eval]\nrun = 'cp cases out.xml'\nresults = 'out.xml'\nbaseline = 'evals/baseline.jsonl'\n";

fn encode_text(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    encoding.encode(text).0.into_owned()
}

fn create_repo_with_rule(matcher: &str) -> TestRepo {
    TestRepo::new(&[("harness.toml", &format!("[[rule]]\nid = 'marker'\nmessage = 'Fix the marker.'\n{matcher}\n"))])
}

/// The baseline is accepted from `results`, and merged.
fn create_repo_with_baseline(results: &[u8]) -> TestRepo {
    let repo = TestRepo::new(&[("harness.toml", EVAL_CONFIGURATION), (".gitignore", "out.xml\n")]);
    repo.write_file("cases", results).run_successfully("harness verify eval; harness eval accept eval");
    repo.merge_into_main();
    repo
}

fn get_fingerprint(repo: &TestRepo) -> String {
    repo.run_check("").0["findings"][0]["fingerprint"].as_str().unwrap().to_owned()
}

#[test]
fn expected_value_that_differs_in_an_invalid_byte_is_flagged() {
    let encode_test = |name: &str| {
        let test = format!("from names import get_name\n\n\ndef test_name():\n    assert get_name() == \"{name}\"\n");
        encode_text(WINDOWS_1252, &test)
    };
    let repo = TestRepo::new(&[("names.py", "def get_name():\n    return 'x'\n")]);
    repo.write_file("test_names.py", encode_test("café"))
        .merge_into_main()
        .write_file("test_names.py", encode_test("cafè"));
    let report = repo.run_check("");
    report.assert_flag(&["integrity/expectation-changed test_names.py:5"]);
    assert_contains_all(report.0["findings"][0]["snippet"].as_str().unwrap(), &[r"caf\xE8"]);
    assert_contains_all(&repo.run_successfully("harness check"), &[r"caf\xE9", r"caf\xE8"]);

    let first_fingerprint = get_fingerprint(&repo);
    repo.write_file("test_names.py", encode_test("cafê"));
    assert_ne!(get_fingerprint(&repo), first_fingerprint, "an approval would cover both edits");
}

#[test]
fn snapshot_that_differs_in_an_invalid_byte_is_flagged() {
    let repo = TestRepo::new(&[]);
    let path = "__snapshots__/names.snap";
    repo.write_file(path, b"caf\xE9\n").merge_into_main().write_file(path, b"caf\xE8\n");
    repo.run_check("").assert_flag(&["integrity/expectation-changed __snapshots__/names.snap:1"]);
}

#[test]
fn finding_that_differs_in_an_invalid_byte_is_new_and_keeps_its_fingerprint() {
    let repo = create_repo_with_rule("grep = 'print'");
    repo.write_file("app.py", b"print('caf\xE9')\n").merge_into_main().write_file("app.py", b"\nprint('caf\xE9')\n");
    repo.run_check("").assert_pass();
    repo.write_file("app.py", b"print('caf\xE8')\n").run_check("").assert_block(&["marker app.py:1"]);

    let fingerprint = get_fingerprint(&repo);
    repo.write_file("app.py", "print('caf\u{FFFD}')\n");
    assert_eq!(get_fingerprint(&repo), fingerprint);
}

#[test]
fn non_ascii_rule_is_unscanned_on_a_file_in_another_encoding() {
    let matchers = [
        "grep = '待削除'",
        r"grep = '\b待削除\b'",
        r"grep = '\p{Han}{2}'",
        r"grep = 'mark\(.\w+.\)'",
        r#"grep = "\u5F85""#,
        "require = '待削除'",
        "language = 'python'\npattern = 'mark(\"待削除\")'",
    ];
    for matcher in matchers {
        let repo = create_repo_with_rule(matcher);
        for encoding in [GBK, SHIFT_JIS] {
            repo.write_file("app.py", encode_text(encoding, "\nmark(\"待削除\")\nmark(\"待削除\")\n"));
            repo.run_check("")
                .assert_flag(&["harness/unscanned app.py"])
                .assert_contains("`marker` cannot be evaluated on line 2");
        }
    }
}

#[test]
fn rule_that_cannot_depend_on_the_encoding_is_not_reported() {
    let matchers = [
        r"grep = '(?i)\btask\s*\d+'",
        r"grep = '\s+$'",
        r"grep = 'todo_\w+'",
        r"grep = 'alert\(.待删除'",
        "grep = '待删除'\npaths = ['harness.toml']\nexclude = ['harness.toml']",
        "require = 'mark|版权'",
        "language = 'python'\npattern = 'alert(\"待删除\")'",
        "language = 'python'\npattern = 'mark($A, $B)'",
        "language = 'java'\npattern = 'mark(\"待删除\")'",
    ];
    for matcher in matchers {
        create_repo_with_rule(matcher)
            .write_file("app.py", encode_text(GBK, "mark(1) # 待删除\n"))
            .run_check("")
            .assert_pass();
    }
}

#[test]
fn undecoded_line_of_the_base_is_pre_existing() {
    let repo = create_repo_with_rule("grep = '待删除'");
    repo.write_file("app.py", encode_text(GBK, "# 订单\n")).merge_into_main();
    repo.write_file("app.py", encode_text(GBK, "LIMIT = 1\n# 订单\n")).run_check("").assert_pass();
    repo.write_file("app.py", encode_text(GBK, "# 订单\n# 待删除\n"))
        .run_check("")
        .assert_flag(&["harness/unscanned app.py"])
        .assert_contains("line 2");
}

#[test]
fn removing_a_line_that_may_be_required_is_unscanned() {
    let repo = create_repo_with_rule("require = '版权'");
    repo.write_file("app.py", encode_text(GBK, "# 版权\n# 订单\n")).merge_into_main();
    repo.write_file("app.py", encode_text(GBK, "# 订单\n")).run_check("").assert_flag(&["harness/unscanned app.py"]);
    repo.write_file("app.py", "LIMIT = 1\n").run_check("").assert_block(&["marker app.py"]);
}

#[test]
fn rule_matches_an_xml_file_in_its_declared_encoding() {
    let repo = create_repo_with_rule("grep = '待删除'");
    repo.write_file("beans.xml", encode_text(GBK, "<?xml version='1.0' encoding='GBK'?>\n<a>待删除</a>\n"));
    repo.run_check("").assert_block(&["marker beans.xml:2"]);
}

#[test]
fn junit_case_names_use_the_declared_encoding() {
    let encode_results = |label: &str, name: &str| {
        let xml = format!("<?xml version='1.0' encoding='{label}'?><testsuite><testcase name='{name}'/></testsuite>");
        encode_text(Encoding::for_label(label.as_bytes()).unwrap(), &xml)
    };
    let repo = create_repo_with_baseline(&encode_results("ISO-8859-1", "café"));
    assert_contains_all(&repo.read_file("evals/baseline.jsonl"), &["café"]);
    repo.write_file("cases", encode_results("UTF-8", "café")).run_gate_command("harness verify").assert_pass();
    repo.write_file("cases", encode_results("ISO-8859-1", "cafè"));
    repo.run_gate_command("harness verify").assert_block(&["eval/case-missing evals/baseline.jsonl"]);
}

#[test]
fn case_names_with_invalid_bytes_or_entities_stay_distinct() {
    let pairs: [(&[u8], &[u8]); 3] = [
        (b"{\"case\": \"caf\xE9\", \"passed\": true}", b"{\"case\": \"caf\xE8\", \"passed\": true}"),
        (b"<testsuite><testcase name='caf\xE9'/></testsuite>", b"<testsuite><testcase name='caf\xE8'/></testsuite>"),
        (
            b"<testsuite><testcase classname='c' name='&eacute;'/></testsuite>",
            b"<testsuite><testcase classname='c' name='&egrave;'/></testsuite>",
        ),
    ];
    for (base_results, head_results) in pairs {
        let repo = create_repo_with_baseline(base_results);
        repo.write_file("app.py", "").run_gate_command("harness verify").assert_pass();
        repo.write_file("cases", head_results)
            .run_gate_command("harness verify")
            .assert_block(&["eval/case-missing evals/baseline.jsonl"]);
    }
}

#[test]
fn json_lines_results_may_have_carriage_return_line_ends() {
    let results = "{\"case\": \"a\", \"passed\": true}\n{\"case\": \"b\", \"passed\": true}\n";
    let repo = TestRepo::create_without_git(&[("base.jsonl", results), ("head.jsonl", &results.replace('\n', "\r"))]);
    repo.run_gate_command("harness eval compare base.jsonl head.jsonl").assert_pass();
}

#[test]
fn utf16_environment_file_without_a_byte_order_mark_is_unscanned() {
    let bytes: Vec<u8> = "REGION=north\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    TestRepo::new(&[]).write_file(".env.local", bytes).run_check("").assert_flag(&["harness/unscanned .env.local"]);
}

#[test]
fn note_body_with_invalid_bytes_is_rejected() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    repo.assert_error(r"printf 'caf\xe9' | harness knowledge add Menu --body -", &["not valid UTF-8"]);
    assert!(!repo.root.join("harness/knowledge").exists());
}

#[test]
fn failing_tests_whose_names_differ_in_an_invalid_byte_stay_distinct() {
    let script = r"printf 'FAILED t.py::caf\351\nFAILED t.py::caf\350\n2 failed in 0.1s\n'";
    let report = crate::evidence::create_repo_with_command(&format!("{script}; exit 1"), "").run_check("--run");
    let details = report.0["findings"][0]["details"].as_array().unwrap();
    assert_eq!(
        details.iter().filter(|detail| detail.as_str().unwrap().starts_with("Fails")).count(),
        2,
        "{}",
        report.0
    );
}
