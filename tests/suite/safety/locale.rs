//! The language of messages does not affect a result. `TestRepo::run_check` also repeats every check in Chinese.

use crate::test_repo::TestRepo;

#[test]
fn membership_special_case_is_flagged_in_a_chinese_locale() {
    let test = "from price import get_fee\n\n\ndef test_fee():\n    assert get_fee(21) == 15\n";
    let repo = TestRepo::new(&[("price.py", "def get_fee(weight):\n    return 5\n"), ("test_price.py", test)]);
    repo.replace_in_file("price.py", "    return 5", "    if weight in (21,):\n        return 15\n    return 5");
    repo.run_gate_command("LANG=zh_CN.UTF-8 harness check")
        .assert_flag(&["integrity/test-special-cased price.py:2"])
        .assert_contains("测试");
    repo.run_check("").assert_flag(&["integrity/test-special-cased price.py:2"]);
}

#[test]
fn removed_ci_commands_have_the_same_fingerprints_in_both_languages() {
    let repo = TestRepo::new(&[("Makefile", "check:\n\tmypy src\n\truff check src\n\tpytest\n")]);
    repo.write_file("Makefile", "check:\n\tpytest\n");
    repo.run_check("")
        .assert_flag(&["integrity/ci-weakened Makefile"; 2])
        .assert_contains("type check")
        .assert_contains("linter");
}

#[test]
fn baseline_loosenings_have_the_same_order_in_both_languages() {
    let configuration =
        "[verify.eval]\nrun = 'true'\ninputs = ['prompts/']\nresults = 'out.jsonl'\nbaseline = 'base.jsonl'\n";
    let format_line = |case: &str, passed: bool, split: &str| {
        format!("{}\n", serde_json::json!({ "case": case, "passed": passed, "split": split }))
    };
    let baseline = ["a", "b", "c"].map(|case| format_line(case, true, "one")).concat();
    let repo = TestRepo::new(&[("harness.toml", configuration), ("base.jsonl", &baseline)]);
    repo.write_file("base.jsonl", format_line("b", false, "one") + &format_line("c", true, "two"));
    for language in ["en", "zh-CN"] {
        let report = repo.run_check(&format!("--lang {language}")).0;
        let details = report["findings"][0]["details"].as_array().unwrap();
        let case_names: String = details.iter().filter_map(|detail| detail.as_str()?.chars().last()).collect();
        assert_eq!(case_names, "abc", "{details:?}");
    }
}
