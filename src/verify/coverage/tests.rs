use proptest::prelude::*;

use super::error::ReportError;
use super::formats::parse_report;
use super::record::CoverageReport;

const RECORDED_REPORTS: [&str; 6] = [
    include_str!("../../../tests/data/coverage/python/reports/pytest-cov.lcov"),
    include_str!("../../../tests/data/coverage/python/reports/pytest-cov.xml"),
    include_str!("../../../tests/data/coverage/python/reports/pytest-cov.json"),
    include_str!("../../../tests/data/coverage/javascript/reports/vitest.json"),
    include_str!("../../../tests/data/coverage/java/reports/jacoco.xml"),
    include_str!("../../../tests/data/coverage/go/reports/go.out"),
];

fn parse_whole_report(text: &str) -> Result<CoverageReport, ReportError> {
    parse_report(text, &|_| true)
}

#[test]
fn no_prefix_of_a_report_is_accepted_unless_it_ends_at_a_go_block() {
    for text in RECORDED_REPORTS.map(str::trim_end) {
        for length in 0..text.len() {
            let prefix = &text[..length];
            let is_at_go_block_end =
                text.starts_with("mode:") && (prefix.ends_with('\n') || text[length..].starts_with('\n'));
            assert_eq!(parse_whole_report(prefix).is_ok(), is_at_go_block_end, "{prefix}");
        }
    }
}

#[test]
fn repeated_lcov_line_is_executed_if_any_count_is_positive() {
    let report =
        parse_whole_report("TN:\nSF:a.c\nDA:1,0\nDA:1,2,checksum\nDA:2,0\nFNL:0,2,3\nFNA:0,0,f\nend_of_record\n");
    let record = &report.unwrap().files[0].record;
    assert_eq!([1, 2, 3].map(|line| record.lines.get_item(line)), [Some(true), Some(false), None]);
    assert_eq!(record.functions.get_item(2), Some(false));
}

#[test]
fn invalid_record_is_reported_with_its_line() {
    let texts = [
        "SF:a.py\nDA:one,1\nend_of_record\n",
        "mode: set\na.go:1.1,2 1 1\n",
        "<coverage><class filename='a.py'>\n<line number='1'/></class></coverage>",
    ];
    for text in texts {
        assert!(matches!(parse_whole_report(text), Err(ReportError::InvalidLine { line_number: 2 })), "{text}");
    }
}

#[test]
fn other_documents_have_an_unknown_format() {
    for text in ["<coverage><project/></coverage>", "<testsuite/>", r#"{"total": {}}"#, "Name Stmts Miss"] {
        assert!(matches!(parse_whole_report(text), Err(ReportError::UnknownFormat)), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 256,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn corrupt_report_is_rejected_or_has_at_most_one_more_file(
        text in prop::sample::select(&RECORDED_REPORTS[..]),
        position in any::<prop::sample::Index>(),
        insertion in "[<>/&\"{},:.0-9é\n-]{1,6}",
    ) {
        let mut text = text.to_owned();
        text.insert_str(position.index(text.len()), &insertion);
        if let Ok(report) = parse_whole_report(&text) {
            prop_assert!(report.files.len() <= 2);
        }
    }
}
