//! Tests changed-line coverage, with reports that the real tools wrote and with minimal ones.

use std::fs;
use std::path::Path;

use crate::test_repo::{GateReport, TestRepo, generate_fake_secret};

const PRICE: &str = "def compute_total(total):\n    if total < 0:\n        raise ValueError(\n            'negative'\n        )\n    return total\n";
const PRICE_LINES: &str = "DA:1,1\nDA:2,1\nDA:3,0\nDA:6,1\n";

/// Creates a repository whose command copies the directory `../reports` into it. `settings` follows the command.
fn create_repo(settings: &str, files: &[(&str, &str)]) -> TestRepo {
    let config = format!(
        "packs = []\n[verify.test]\nrun = 'cd \"$(git rev-parse --show-toplevel)\" && cp -R ../reports/. .'\n{settings}\n"
    );
    TestRepo::new(
        &[&[("harness.toml", config.as_str()), (".gitignore", "out/\n"), ("old.py", "a = 1\n")], files].concat(),
    )
}

fn create_default_repo(files: &[(&str, &str)]) -> TestRepo {
    create_repo("coverage = 'out/report'", files)
}

fn check_report(repo: &TestRepo, content: impl AsRef<[u8]>) -> GateReport {
    repo.write_file("../reports/out/report", content).run_check("--run")
}

fn format_lcov(path: &str, lines: &str) -> String {
    format!("SF:{path}\n{lines}end_of_record\n")
}

/// Adds the file `source_path` of a recorded sample, and asserts the locations that each of `reports` leads to.
#[track_caller]
fn assert_recorded_reports(sample: &str, source_path: &str, reports: &[(&str, &str)]) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/coverage").join(sample);
    let repo = create_default_repo(&[("go.mod", include_str!("../data/coverage/go/go.mod"))]);
    repo.write_file(source_path, fs::read(directory.join(source_path)).unwrap());
    let root = repo.run_successfully("pwd -P");
    for (name, expected_locations) in reports {
        let text = fs::read_to_string(directory.join("reports").join(name)).unwrap().replace("@ROOT@", root.trim());
        let report = check_report(&repo, &text);
        let message = report.0["findings"][0]["message"].as_str().unwrap_or_default();
        assert!(message.ends_with(&format!(": {expected_locations}.")), "{name}: {:#}", report.0);

        let utf16: Vec<u8> =
            format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(check_report(&repo, utf16).0["findings"], report.0["findings"], "{name}");
    }
}

#[test]
fn python_reports_show_the_same_lines() {
    let expected = "`compute_total` (lines 7-8), `compute_refund` (line 18), `compute_fee` (line 23)";
    let reports = ["pytest-cov.lcov", "pytest-cov.xml", "pytest-cov.json"].map(|name| (name, expected));
    assert_recorded_reports("python", "shop/price.py", &reports);
}

#[test]
fn javascript_reports_show_the_lines_that_their_format_allows() {
    let by_line =
        "`computeTotal` (lines 3-4), `computeRefund` (line 16), `computeFee` (line 22), `computeTax` (line 27)";
    let by_statement = by_line.replace("3-4", "3-4, 7");
    let reports = [
        ("jest.lcov", by_line),
        ("jest.xml", by_line),
        ("vitest.lcov", by_line),
        ("node.lcov", by_line),
        ("jest.json", &by_statement),
        ("vitest.json", &by_statement),
        (
            "c8.lcov",
            "`computeTotal` (lines 3-4), `computeRefund` (line 16), `computeFee` (line 21), `computeFee` (line 22), `computeTax` (line 27)",
        ),
        (
            "c8.json",
            "`computeTotal` (lines 3-4), `computeRefund` (line 16), `computeFee` (line 21), `computeFee` (line 22)",
        ),
    ];
    assert_recorded_reports("javascript", "src/price.js", &reports);
}

#[test]
fn reports_of_compiled_languages_show_unexecuted_statements() {
    let go_locations = "`ComputeTotal` (lines 9-10, 13, 17), `ComputeRefund` (line 26)";
    assert_recorded_reports("go", "shop/price.go", &[("go.out", go_locations)]);
    let java_locations = "`computeTotal` (lines 8-9), `computeRefund` (line 19)";
    assert_recorded_reports("java", "src/main/java/shop/Price.java", &[("jacoco.xml", java_locations)]);
    let rust_locations = "`compute_total` (lines 5-6, 10), `compute_refund` (line 18)";
    assert_recorded_reports("rust", "src/lib.rs", &[("llvm-cov.lcov", rust_locations)]);
}

#[test]
fn continuation_line_counts_and_plain_check_reads_the_receipt() {
    let repo = create_default_repo(&[("price.py", PRICE)]);
    repo.replace_in_file("price.py", "'negative'", "total");
    repo.write_file("../reports/out/report", format_lcov("price.py", PRICE_LINES)).run_script("harness verify");
    let report = repo.run_check("");
    report.assert_flag(&["evidence/uncovered price.py:4"]).assert_contains("0 of 1 changed line executed");
}

#[test]
fn moved_code_comments_and_declarations_need_no_coverage() {
    let repo = create_default_repo(&[("price.py", PRICE)]);
    repo.write_file("price.py", "from total import compute_total\n");
    repo.write_file("total.py", format!("# Totals.\n{PRICE}\n\nclass TotalError(Exception):\n    pass\n"));
    let report = check_report(&repo, format_lcov("old.py", "DA:1,1\n"));
    assert_eq!(report.assert_pass().get_check_status("coverage/test"), Some("passed"));
}

#[test]
fn omitted_file_counts_only_in_a_language_of_the_report() {
    let repo = create_default_repo(&[]);
    repo.write_file("page.js", "show();\n");
    let report = check_report(&repo, format_lcov("old.py", "DA:1,1\n"));
    assert_eq!(
        report.assert_pass().assert_contains("page.js: not checked").get_check_status("coverage/test"),
        Some("skipped")
    );
    repo.write_file("price.py", PRICE).run_check("--run").assert_flag(&["evidence/uncovered price.py:2"]);
}

#[test]
fn unusable_report_is_unverified_with_its_cause() {
    let repo = create_default_repo(&[]);
    repo.write_file("price.py", PRICE);
    let secret = generate_fake_secret("ghp_<alnum:36>");
    let cases = [
        (String::new(), "the file is empty"),
        (format!("SF:price.py\n{PRICE_LINES}"), "the file is truncated"),
        ("All tests passed".into(), "the file is not LCOV"),
        (format_lcov(&format!("{secret}.py"), ""), "identifies a file in the repository"),
    ];
    for (content, cause) in cases {
        let report = check_report(&repo, content);
        report
            .assert_flag(&["evidence/unverified harness.toml:3"])
            .assert_contains("out/report")
            .assert_contains(cause);
        assert!(!report.0.to_string().contains(&secret));
    }
    check_report(&repo, format_lcov("price.py", "DA:40,1\n")).assert_flag(&["evidence/unverified price.py"]);

    repo.write_file("out/report", format_lcov("price.py", PRICE_LINES)).run_successfully("rm ../reports/out/report");
    repo.run_check("--run").assert_contains("this run did not write the file");
}

#[test]
fn only_an_exclusion_of_the_base_hides_code() {
    let report = format_lcov("price.py", "DA:1,1\nDA:6,1\n");
    let excluded_price = PRICE.replace("0:", "0:  # pragma: no cover");
    let repo = create_default_repo(&[("price.py", &excluded_price)]);
    repo.replace_in_file("price.py", "'negative'", "total");
    check_report(&repo, &report).assert_pass().assert_contains("the report has no data for line 4");

    let repo = create_default_repo(&[("price.py", PRICE)]);
    repo.write_file("price.py", excluded_price.replace("'negative'", "total"));
    check_report(&repo, &report).assert_flag(&["evidence/uncovered price.py:4"]).assert_contains("excludes line 4");

    repo.write_file("price.py", PRICE.replace("'negative'", "total"));
    repo.write_file(".coveragerc", "[report]\nexclude_also =\n    if total\n");
    repo.run_check("--run").assert_flag(&["evidence/uncovered price.py:4"]);
}

#[test]
fn paths_are_resolved_in_a_workspace() {
    let executed_lines = PRICE_LINES.replace(",0", ",1");
    let write_sources = |repo: &TestRepo| {
        repo.write_file("a/src/price.py", PRICE).write_file("b/src/price.py", PRICE);
    };

    let repo = create_repo("coverage = 'a/out'", &[]);
    write_sources(&repo);
    repo.write_file("../reports/a/out/lcov.info", format_lcov("src/price.py", &executed_lines));
    repo.write_file("../reports/a/out/summary.json", r#"{"total": {}}"#);
    repo.run_check("--run").assert_flag(&["evidence/uncovered b/src/price.py:2"]);

    let repo = create_repo("coverage = 'out/report'\ncwd = 'b'\ninputs = ['b/']", &[("b/README.md", "")]);
    write_sources(&repo);
    for path in ["src/price.py", r"src\price.py", "/app/src/price.py", "/env/site-packages/price.py"] {
        check_report(&repo, format_lcov(path, PRICE_LINES)).assert_flag(&["evidence/uncovered b/src/price.py:3"]);
    }

    let repo = create_default_repo(&[]);
    write_sources(&repo);
    check_report(&repo, format_lcov("old.py", "") + &format_lcov("src/price.py", &executed_lines))
        .assert_flag(&["evidence/unverified a/src/price.py", "evidence/unverified b/src/price.py"]);
}

#[test]
fn line_that_any_command_executes_is_covered() {
    let settings = "coverage = 'out/report'\n[verify.other]\nrun = 'mkdir -p out && cp ../other out/other'\ncoverage = 'out/other'";
    let repo = create_repo(settings, &[]);
    repo.write_file("price.py", PRICE).write_file("../other", format_lcov("price.py", "DA:2,1\nDA:3,1\nDA:6,0\n"));
    check_report(&repo, format_lcov("price.py", PRICE_LINES)).assert_pass();
    check_report(&repo, format_lcov("old.py", "")).assert_flag(&["evidence/uncovered price.py:6"]);
    check_report(&repo, format_lcov("price.py", "DA:2,0\nDA:3,0\nDA:6,0\n"))
        .assert_flag(&["evidence/uncovered price.py:6"]);
}

#[test]
fn conditionally_declared_rust_module_needs_no_coverage() {
    let repo = create_default_repo(&[("src/lib.rs", "")]);
    repo.write_file("src/lib.rs", "#[cfg(windows)]\nmod console;\nmod price;\n");
    repo.write_file("src/console/mod.rs", "mod color;\n").write_file("src/console/color.rs", "fn f() { g(); }\n");
    repo.write_file("src/price.rs", "fn h() { i(); }\n");
    check_report(&repo, format_lcov("src/lib.rs", "")).assert_flag(&["evidence/uncovered src/price.rs:1"]);
}
