//! The opt-in security pack.

use crate::test_repo::TestRepo;

#[test]
fn security_pack_is_opt_in_and_skips_test_files() {
    let query = "def load(id):\n    db.execute(f'select * from users where id = {id}')\n";
    let repo = TestRepo::new(&[("harness.toml", "")]);
    repo.write_file("a.py", query).write_file("tests/test_a.py", query).run_check("").assert_pass();
    repo.write_file("harness.toml", "packs = ['security']\n")
        .run_check("--approved")
        .assert_block(&["security/sql-concat a.py:2"]);
    repo.replace_in_file("a.py", "}')", "}')  # harness: allow(security/sql-concat) an integer")
        .run_check("--approved")
        .assert_pass();
}

#[test]
fn every_security_rule_has_passing_examples() {
    let results: serde_json::Value = serde_json::from_str(
        &TestRepo::create_sample_app().run_successfully("harness rules test 'security/*' --format json"),
    )
    .unwrap();
    assert_eq!(results["untested"], serde_json::json!([]));
}

#[test]
fn recursive_utility_rule_matches() {
    let branch = "{ has: { matches: sum } }";
    let rule = format!(
        "id: sums\nlanguage: python\nmessage: No.\nrule: {{ kind: call, has: {{ matches: sum }} }}\nutils:\n  sum:\n    any: [{{ pattern: secret }}, {{ kind: argument_list, any: [{branch}, {branch}] }}]\n"
    );
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/rules/sums.yml", &rule)]);
    repo.write_file("a.py", "f(secret)\nf(other)\n").run_check("").assert_flag(&["sums a.py:1"]);
}
