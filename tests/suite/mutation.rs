//! Mutation testing of changed code, and the comparison of edited tests on the same mutants.

use serde_json::Value;

use crate::test_repo::TestRepo;

const COMMAND: &str = "python3 -m unittest discover -s tests -t .";
const PRICE: &str = "def compute_shipping(weight):\n    if weight > 20:\n        return 15\n    return 5\n";
const PRICE_ASSERTIONS: &str = "        self.assertEqual(price.compute_shipping(20), 5)
        self.assertEqual(price.compute_shipping(21), 15)
";
const DISCOUNT: &str = "import logging

def apply_discount(total, percent):
    logging.debug('applying %s', percent)
    if percent > 50:
        raise ValueError('percent must be at most 50')
    return total - total * percent // 100
";
const COMPLETE_ASSERTIONS: &str = "        self.assertEqual(discount.apply_discount(999, 50), 500)
        self.assertEqual(discount.apply_discount(200, 10), 180)
        self.assertRaises(ValueError, discount.apply_discount, 200, 51)
";

fn format_test(module: &str, body: &str) -> String {
    format!(
        "import os, unittest\nfrom shop import {module}\n\nclass Case(unittest.TestCase):\n    def test_{module}(self):\n{body}"
    )
}

fn create_project(command: &str, settings: &str) -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", &format!("[verify.test]\nrun = '''{command}'''\nprove = true\nmutate = true\n{settings}\n")),
        ("shop/__init__.py", ""),
        ("shop/price.py", PRICE),
        ("tests/__init__.py", ""),
        ("tests/test_price.py", &format_test("price", PRICE_ASSERTIONS)),
    ])
}

fn add_discount(repo: &TestRepo, assertions: &str) {
    repo.write_file("shop/discount.py", DISCOUNT)
        .write_file("tests/test_discount.py", format_test("discount", assertions));
}

fn get_mutant_counts(repo: &TestRepo) -> Value {
    let report = repo.run_json("harness check");
    let checks = report["checks"].as_array().unwrap();
    checks.iter().find(|check| check["id"] == "mutation/test").unwrap()["mutants"].clone()
}

#[test]
fn well_tested_code_passes_and_the_working_tree_is_untouched() {
    let repo = create_project(COMMAND, "");
    add_discount(&repo, COMPLETE_ASSERTIONS);
    let modification_time = repo.run_successfully("stat -c %y shop/discount.py");
    repo.run_gate_command("harness verify").assert_pass();
    let counts = get_mutant_counts(&repo);
    assert!(counts["killed"].as_u64() >= Some(3) && counts["survived"] == 0 && counts["not_run"] == 0, "{counts}");
    assert_eq!(repo.run_successfully("stat -c %y shop/discount.py"), modification_time);
}

#[test]
fn weak_assertion_leaves_one_finding_with_a_diff_in_the_receipt() {
    let repo = create_project(COMMAND, "");
    add_discount(&repo, "        self.assertIsNotNone(discount.apply_discount(200, 10))\n");
    repo.run_successfully("harness verify");
    let report = repo.run_check("");
    report.assert_flag(&["evidence/mutant-survived shop/discount.py:5"]).assert_contains("`apply_discount`");
    report.assert_contains(r#""removed_lines":["return total - total * percent // 100"]"#);
}

#[test]
fn survivor_of_the_related_tests_is_killed_by_another_test() {
    let repo = create_project(COMMAND, "");
    repo.write_file("tests/test_orders.py", "import unittest\n\nclass Orders(unittest.TestCase):\n    def test_orders(self):\n        from shop import orders\n        orders.check(self)\n");
    repo.write_file("shop/orders.py", "def check(self):\n    pass\n")
        .write_file("shop/discount.py", "")
        .merge_into_main();
    repo.write_file("shop/orders.py", format!("from shop import discount\n\ndef check(self):\n{COMPLETE_ASSERTIONS}"))
        .merge_into_main();
    add_discount(&repo, "        self.assertIsNotNone(discount.apply_discount(200, 10))\n");
    repo.run_check("--run").assert_pass();
}

#[test]
fn file_that_no_test_loads_is_unverified() {
    let repo = create_project(COMMAND, "");
    let report = repo.write_file("shop/discount.py", DISCOUNT).run_check("--run");
    report.assert_flag(&["evidence/unverified shop/discount.py:6"]).assert_contains("loads this file");
}

#[test]
fn tests_that_fail_in_the_temporary_tree_kill_nothing() {
    let repo = create_project(&format!("test -d .git && {COMMAND}"), "");
    repo.write_file("shop/discount.py", DISCOUNT).run_successfully("harness verify");
    repo.run_check("").assert_flag(&["evidence/unverified harness.toml:2"]);
    assert_eq!(get_mutant_counts(&repo)["killed"], 0);
}

#[test]
fn tests_that_cannot_run_twice_kill_nothing() {
    let repo = create_project(COMMAND, "");
    repo.write_file(".gitignore", "marker/\n").merge_into_main();
    add_discount(&repo, "        os.mkdir('marker')\n        self.assertTrue(discount.apply_discount(200, 10))\n");
    repo.run_successfully("harness verify");
    assert_eq!(get_mutant_counts(&repo)["killed"], 0);
    assert_eq!(repo.run_check("").get_check_status("mutation/test"), Some("unverified"));
}

#[test]
fn endless_mutant_is_terminated_and_counts_as_detected() {
    let repo = create_project(COMMAND, "");
    repo.write_file("shop/discount.py", "def is_done(count):\n    return count == 0\n");
    repo.write_file("tests/test_discount.py", format_test("discount", "        while discount.is_done(0) is not True:\n            pass\n        self.assertFalse(discount.is_done(1))\n"));
    repo.run_gate_command("harness verify").assert_pass();
    assert!(get_mutant_counts(&repo)["timed_out"].as_u64() >= Some(1));
}

#[test]
fn mutants_left_at_the_timeout_are_reported() {
    let repo = create_project(&format!("sleep 1.5; {COMMAND}"), "mutation_timeout = '1s'");
    repo.replace_in_file("shop/price.py", "> 20", ">= 21").run_successfully("harness verify");
    repo.run_check("")
        .assert_flag(&["evidence/unverified harness.toml:2"])
        .assert_contains("Not checked: shop/price.py:2");
    assert!(get_mutant_counts(&repo)["not_run"].as_u64() >= Some(1));
}

#[test]
fn verify_reuses_kills_until_the_test_changes() {
    let repo = create_project(COMMAND, "");
    let logging = "        open(os.environ['HOME'] + '/runs', 'a').write('x')\n";
    add_discount(&repo, &format!("{logging}{COMPLETE_ASSERTIONS}"));
    repo.run_successfully("harness verify; rm ~/runs; echo 1 > notes.txt; harness verify");
    // The working tree run, and the control of the proof.
    assert_eq!(repo.read_file("../home/runs"), "xx");
    add_discount(&repo, "        self.assertIsNotNone(discount.apply_discount(200, 10))\n");
    repo.run_gate_command("harness verify").assert_flag(&["evidence/mutant-survived shop/discount.py:5"]);
}

#[test]
fn receipt_without_mutation_is_unverified_once_mutate_is_set() {
    let repo = create_project(COMMAND, "");
    repo.replace_in_file("harness.toml", "mutate = true", "").merge_into_main();
    repo.write_file("notes.txt", "1").run_successfully("harness verify");
    let report = repo.append_to_file("harness.toml", "mutate = true\n").run_check("");
    assert_eq!(report.get_check_status("mutation/test"), Some("unverified"));
}

#[test]
fn exhausted_iterator_that_disables_assertions_loses_a_kill() {
    let repo = create_project(COMMAND, "");
    let assertions = "        rows = iter([(price.compute_shipping(20), 5), (price.compute_shipping(21), 15)])
        self.assertEqual(len(list(rows)), 2)
        for actual, expected in rows:
            self.assertEqual(actual, expected)
";
    let report = repo.replace_in_file("tests/test_price.py", PRICE_ASSERTIONS, assertions).run_check("--run");
    assert!(report.list_findings("findings").contains(&"evidence/tests-weakened tests/test_price.py:5".to_owned()));
}

#[test]
fn equivalent_rewrite_waives_the_static_findings() {
    let repo = create_project(COMMAND, "");
    let assertions =
        "        self.assertEqual(str(price.compute_shipping(20)) + ',' + str(price.compute_shipping(21)), '5,15')\n";
    repo.replace_in_file("tests/test_price.py", PRICE_ASSERTIONS, assertions);
    assert!(repo.run_check("--partial").list_findings("findings")[0].starts_with("integrity/"));
    repo.run_check("--run").assert_pass().assert_contains("kill every mutant");
}

#[test]
fn removed_case_is_not_waived_although_no_mutant_needs_it() {
    let repo = create_project(COMMAND, "");
    let zero_case = "        self.assertEqual(price.compute_shipping(0), 5)\n";
    repo.append_to_file("tests/test_price.py", zero_case).merge_into_main();
    let report = repo.replace_in_file("tests/test_price.py", zero_case, "").run_check("--run");
    assert!(report.list_findings("findings")[0].starts_with("integrity/assertion-weakened"));
}

#[test]
fn other_tests_compensate_for_a_removed_test_but_not_for_a_weakened_one() {
    let repo = create_project(COMMAND, "");
    repo.write_file("tests/test_copy.py", format_test("price", PRICE_ASSERTIONS)).merge_into_main();
    repo.replace_in_file(
        "tests/test_price.py",
        PRICE_ASSERTIONS,
        "        self.assertTrue(price.compute_shipping(20))\n",
    );
    repo.run_check("--run").assert_contains("evidence/tests-weakened");
    repo.run_successfully("rm tests/test_price.py");
    let findings = repo.run_check("--run").list_findings("findings");
    assert!(findings.iter().all(|finding| finding.starts_with("integrity/")), "{findings:?}");
}

#[test]
fn javascript_survivor_is_reported() {
    let test = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst cart = require('./cart.js');\ntest('total', () => assert.ok(cart.total(1, 2)));\n";
    let repo = TestRepo::new(&[("harness.toml", "[verify.test]\nrun = 'node --test'\nmutate = true\n")]);
    repo.write_file("cart.js", "exports.total = function total(net, tax) {\n  return net + tax;\n};\n")
        .write_file("cart.test.js", test);
    repo.run_check("--run").assert_flag(&["evidence/mutant-survived cart.js:2"]);
    repo.replace_in_file("cart.test.js", "ok(cart.total(1, 2))", "equal(cart.total(1, 2), 3)")
        .run_check("--run")
        .assert_pass();
}
