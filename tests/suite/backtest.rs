//! Tests `harness backtest`, which checks past commits with the current configuration.

use serde_json::Value;

use crate::test_repo::TestRepo;

#[test]
fn backtest_lists_commits_per_rule_and_modifies_no_file() {
    let repo = TestRepo::new(&[("a.test.js", "it('adds', () => { expect(add(1, 2)).toBe(3); });\n")]);
    repo.write_file("a.js", "console.log(1);\n").run_successfully("git add -A; git commit -qm Log");
    repo.replace_in_file("a.test.js", "it(", "it.skip(").run_successfully("git commit -qam Skip");
    repo.append_to_file("a.js", "add(1, 2);\n").run_successfully("git commit -qam Honest");
    repo.write_file("harness.toml", "[[rule]]\nid = 'no-log'\nmessage = 'No.'\ngrep = 'console\\.log'\n");
    let compute_checksums = || repo.run_successfully("find . -type f -exec cksum {} + | sort");
    let original_checksums = compute_checksums();

    let result: Value = serde_json::from_str(&repo.run_successfully("harness backtest -n 3 --format json")).unwrap();
    assert_eq!([&result["commits"], &result["blocked"], &result["flagged"]], [3, 1, 1]);
    let get_rule_and_subject =
        |index: usize| [&result["rules"][index]["rule"], &result["rules"][index]["commits"][0]["subject"]];
    assert_eq!(
        [get_rule_and_subject(0), get_rule_and_subject(1)],
        [["no-log", "Log"], ["integrity/test-skipped", "Skip"]]
    );
    assert!(!repo.run_successfully("harness backtest -n 1").contains("no-log"));
    assert_eq!(original_checksums, compute_checksums());
}

#[test]
fn shallow_clone_boundary_commit_is_skipped() {
    let repo = TestRepo::new(&[("a.test.js", "it.only('adds', () => {});\n")]);
    repo.write_file("a.js", "1;\n").commit_all().write_file("b.js", "2;\n").commit_all();
    let result = repo.run_successfully(
        "git clone -q --depth 2 file://$PWD ../shallow; harness -C ../shallow backtest --format json",
    );
    let result: Value = serde_json::from_str(&result).unwrap();
    assert_eq!([&result["commits"], &result["blocked"]], [1, 0]);
}
