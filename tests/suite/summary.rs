//! The change summary, and the lists of what was not checked and not required.

use serde_json::{Value, json};

use crate::test_repo::{TestRepo, assert_contains_all, generate_fake_secret};

const MISSING_TESTS_SENTENCE: &str = "Source code changed, and no test was added or edited.";
const PRICE_SOURCE: &str = "def calculate_total(prices):\n    return sum(prices)\n";
const TOTAL_TEST: &str = "def test_total():\n    prices = [20, 30]\n    assert calculate_total(prices) == 50\n\n";
const LOGIN_TEST: &str = "def test_login():\n    assert log_in('ann')\n\n";
const EXPORT_TEST: &str = "def test_export():\n    assert export_rows(table).startswith('id')\n\n";
const RUST_SOURCE: &str = "pub fn double(n: u8) -> u8 {\n    n * 2\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() {\n        assert_eq!(super::double(2), 4);\n    }\n}\n";

fn create_python_repo(config: &str) -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", config),
        ("price.py", PRICE_SOURCE),
        ("tests/test_price.py", &[TOTAL_TEST, LOGIN_TEST, EXPORT_TEST].concat()),
    ])
}

fn read_summary(repo: &TestRepo) -> Value {
    repo.run_check("").0["change_summary"].take()
}

fn render_report(repo: &TestRepo, arguments: &str) -> String {
    repo.run_script(&format!("harness check {arguments}")).stdout
}

fn is_reported_as_untested(repo: &TestRepo) -> bool {
    read_summary(repo)["source_changed_without_tests"].as_bool().unwrap()
}

#[test]
fn source_change_without_tests_is_stated_and_still_passes() {
    let repo = create_python_repo("");
    repo.replace_in_file("price.py", "sum(", "max(");
    repo.run_check("").assert_pass();
    assert!(is_reported_as_untested(&repo));
    assert_contains_all(&render_report(&repo, ""), &["  Source files: price.py\n", MISSING_TESTS_SENTENCE]);
    let markdown = render_report(&repo, "--format markdown");
    assert_contains_all(&markdown, &["- Source files: `price.py`\n", MISSING_TESTS_SENTENCE]);
}

#[test]
fn documentation_comments_configuration_and_renames_need_no_test() {
    let repo = create_python_repo("");
    repo.write_file("README.md", "# Prices\n").write_file("docs/conf.py", "project = 'prices'\n");
    repo.write_file("eslint.config.js", "export default [];\n").write_file("settings.yml", "debug: true\n");
    repo.write_file(".devcontainer/create.sh", "uv sync\n");
    assert_eq!(read_summary(&repo)["source_files"], json!([]));
    repo.run_successfully("git mv price.py cost.py");
    assert!(!is_reported_as_untested(&repo));
    repo.replace_in_file("cost.py", "    return", "    # Sum.\n    return");
    assert!(!is_reported_as_untested(&repo));
    assert_eq!(read_summary(&repo)["source_files"][0]["base_path"], "price.py");
}

#[test]
fn only_a_change_to_test_cases_counts_as_an_edited_test() {
    let repo = create_python_repo("");
    repo.replace_in_file("price.py", "sum(", "max(");
    repo.replace_in_file("tests/test_price.py", "    prices =", "    # Two prices.\n    prices =");
    assert!(is_reported_as_untested(&repo));
    repo.replace_in_file("tests/test_price.py", "test_total", "test_sum");
    repo.replace_in_file("tests/test_price.py", LOGIN_TEST, "");
    assert!(is_reported_as_untested(&repo));
    repo.write_file("tests/fixtures/prices.csv", "20,30,50\n");
    assert!(!is_reported_as_untested(&repo));
}

#[test]
fn tests_are_listed_individually_with_or_without_the_integrity_pack() {
    for config in ["", "packs = []"] {
        let repo = create_python_repo(config);
        let new_test = "def test_empty():\n    with raises(ValueError):\n        average([])\n";
        repo.write_file("tests/test_price.py", TOTAL_TEST.replace("30]", "30, 0]") + new_test);
        repo.write_file("tests/test_account.py", LOGIN_TEST.replace("test_login", "test_sign_in"));
        repo.write_file("tests/__snapshots__/price.ambr", "50\n");
        let summary = read_summary(&repo);
        let path = "tests/test_price.py";
        let expected_tests = json!([
            {"change": "moved", "path": "tests/test_account.py", "name": "test_sign_in", "base_path": path, "base_name": "test_login"},
            {"change": "edited", "path": path, "name": "test_total"},
            {"change": "added", "path": path, "name": "test_empty"},
            {"change": "removed", "path": path, "name": "test_export"},
        ]);
        assert_eq!(summary["tests"], expected_tests, "{config}");
        assert_eq!(summary["snapshots"], json!([{"change": "added", "path": "tests/__snapshots__/price.ambr"}]));
        assert_eq!(summary["other_test_files"], json!([]));
    }
}

#[test]
fn renamed_test_file_removes_no_test() {
    let repo = create_python_repo("");
    repo.run_successfully("git mv tests/test_price.py tests/test_cost.py");
    let summary = read_summary(&repo);
    assert_eq!(summary["tests"], json!([]));
    assert_eq!(summary["other_test_files"][0]["change"], "moved");
}

#[test]
fn rust_inline_tests_are_separate_from_their_source_file() {
    let repo = TestRepo::new(&[("src/lib.rs", RUST_SOURCE)]);
    repo.replace_in_file("src/lib.rs", "(2), 4", "(3), 6");
    let summary = read_summary(&repo);
    assert_eq!(summary["tests"], json!([{"change": "edited", "path": "src/lib.rs", "name": "tests > doubles"}]));
    assert_eq!(summary["source_files"], json!([]));
    repo.write_file("src/lib.rs", RUST_SOURCE.replace("n * 2", "n + n"));
    assert!(is_reported_as_untested(&repo));
}

#[test]
fn encoding_and_line_endings_are_not_a_change_to_code_or_dependencies() {
    let manifest = "{\"dependencies\": {\"a\": \"1\"}}\n";
    let repo = TestRepo::new(&[("price.py", PRICE_SOURCE), ("package.json", manifest)]);
    for (path, text) in [("price.py", PRICE_SOURCE), ("package.json", manifest)] {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        repo.write_file(path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    }
    let summary = read_summary(&repo);
    assert_eq!(summary["source_changed_without_tests"], false);
    assert_eq!((&summary["dependencies"], &summary["uncompared_manifests"]), (&json!([]), &json!([])));
}

#[test]
fn dependency_changes_have_versions_and_are_merged_across_manifests() {
    let manifest = r#"{"dependencies": {"left-pad": "1.3.0", "react": "^18.2.0"}}"#;
    let repo = TestRepo::new(&[("a/package.json", manifest), ("b/package.json", manifest), ("yarn.lock", "1\n")]);
    repo.write_file("yarn.lock", "2\n");
    assert_contains_all(&render_report(&repo, ""), &["Lockfiles only (no direct dependency changed): yarn.lock"]);
    repo.write_file("a/package.json", r#"{"dependencies": {"react": "^19.0.0", "zod": "4"}}"#);
    repo.replace_in_file("b/package.json", "^18.2.0", "^19.0.0");
    let expected_markdown = "### Change summary

- Dependencies added: `zod` `4` in `a/package.json`
- Dependencies changed: `react` `^18.2.0` → `^19.0.0` in 2 manifests
- Dependencies removed: `left-pad` `1.3.0` in `a/package.json`
- Lockfiles: `yarn.lock`
";
    assert_contains_all(&render_report(&repo, "--format markdown"), &[expected_markdown]);
}

#[test]
fn manifest_that_is_not_compared_is_not_a_lockfile_only_change() {
    let repo = TestRepo::new(&[("package.json", r#"{"dependencies": {"a": "1"}}"#)]);
    repo.write_file("package.json", "{").write_file("Gemfile", "gem 'rails'\n").write_file("Gemfile.lock", "GEM\n");
    let expected_lines = "  Manifests whose dependencies were not compared: Gemfile (new), package.json\n  Lockfiles: Gemfile.lock (new)\n";
    assert_contains_all(&render_report(&repo, ""), &[expected_lines]);
    assert_eq!(read_summary(&repo)["dependencies"], json!([]));
}

#[test]
fn long_lists_state_how_many_items_they_omit() {
    let repo = TestRepo::new(&[]);
    for number in 10..35 {
        repo.write_file(&format!("m{number}.py"), PRICE_SOURCE);
    }
    assert_contains_all(&render_report(&repo, ""), &["m12.py (new) and 22 more\n"]);
    let markdown = render_report(&repo, "--format markdown");
    assert_contains_all(&markdown, &["- Source files (25):\n", "  - `m29.py` (new)\n  - …and 5 more"]);
    assert_eq!(read_summary(&repo)["source_files"].as_array().unwrap().len(), 25);
    let long_path = format!("{}.py", "a".repeat(90));
    repo.write_file(&long_path, PRICE_SOURCE);
    assert_contains_all(&render_report(&repo, ""), &[&format!("  Source files: {long_path} (new) and 25 more\n")]);
}

#[test]
fn names_and_versions_are_escaped_and_masked() {
    let token = generate_fake_secret("ghp_<alnum:36>");
    let repo = TestRepo::new(&[("harness.toml", "packs = []\n[levels]\n'scope/new-dependency' = 'flag'\n")]);
    repo.write_file(
        "a.test.js",
        format!("it('<b>`@all</b>\\n# a', () => {{}});\nit('{} {token}', () => {{}});\n", "a".repeat(60)),
    );
    repo.write_file("requirements.txt", "git+https://ann:tangerine@git.test/a.git@v1\n");
    repo.run_check("").assert_flag(&["scope/new-dependency requirements.txt:1"]);
    for format in ["human", "markdown", "json"] {
        let report = render_report(&repo, &format!("--format {format}"));
        assert!(!report.contains(&token[4..14]) && !report.contains("tangerine"), "{report}");
    }
    assert_contains_all(&render_report(&repo, "--format markdown"), &["  - `` <b>`@all</b>\\n# a `` in `a.test.js`\n"]);
}

#[test]
fn summary_is_omitted_without_a_finished_change() {
    let repo = create_python_repo("");
    repo.replace_in_file("price.py", "sum(", "max(");
    for command in ["harness check --all", "harness check --partial", "harness verify"] {
        assert_eq!(repo.run_json(command).get("change_summary"), None, "{command}");
    }
}

#[test]
fn commands_that_are_not_required_share_one_line_apart_from_unchecked_ones() {
    let config: String =
        (10..50).map(|number| format!("[verify.p{number}]\nrun = 'true'\ninputs = ['p{number}/']\n")).collect();
    let repo = TestRepo::new(&[("harness.toml", &config)]);
    repo.write_file("p10/a.txt", "a\n");
    let unchecked_line = "verify/p10: delegated to another job";
    let unrequired_line = "verify/p11, verify/p12, verify/p13 and 36 more: the change does not modify their inputs";
    let expected_texts = [
        ("human", format!("Not checked\n  {unchecked_line}\n\nNot required\n  {unrequired_line}\n")),
        ("markdown", format!("### Not checked\n\n- {unchecked_line}\n\n### Not required\n\n- {unrequired_line}\n")),
        ("sarif", format!("Not checked: {unchecked_line}")),
        ("sarif", format!("Not required: {unrequired_line}")),
    ];
    for (format, expected_text) in expected_texts {
        assert_contains_all(&render_report(&repo, &format!("--skip p10 --format {format}")), &[&expected_text]);
    }
    let report = repo.run_check("--skip p10");
    for (id, expected_reason) in [("verify/p10", "delegated"), ("verify/p11", "inputs-unchanged")] {
        let check = report.0["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap();
        assert_eq!((&check["status"], &check["skip_reason"]), (&json!("skipped"), &json!(expected_reason)));
    }
}
