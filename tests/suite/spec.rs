//! Parsing of hand-written spec files, and the `spec/*` findings.

use crate::test_repo::TestRepo;

const STRUCTURE: &str = "# Structure\n\n* _module_ **Core**: `./src/core/`\n  It has `totals()`.\n    1. **Tax** - `src/core/*.py`\n\n```\n- **Sample** `gone`\n```\n";

#[test]
fn drift_is_reported_once_and_the_base_structure_is_enforced() {
    let files =
        [("harness.toml", ""), ("harness/structure.md", STRUCTURE), ("src/core/tax.py", "a = 1\n"), ("old/a.py", "")];
    let repo = TestRepo::new(&files);
    repo.write_file("old/b.py", "")
        .write_file("tests/test_a.py", "")
        .write_file("docs/conf.py", "")
        .write_file("data/a.json", "")
        .run_check("")
        .assert_pass();
    repo.run_check("--all").assert_flag(&["spec/undeclared-area harness/structure.md"]).assert_contains("old/");
    repo.run_successfully("git mv src/core src/domain");
    repo.run_check("")
        .assert_flag(&["spec/missing-path harness/structure.md:3", "spec/missing-path harness/structure.md:5"]);
    repo.write_file("harness/structure.md", STRUCTURE.replace("/core", "/domain"));
    assert_eq!(repo.run_check("").list_findings("findings").len(), 3);
    repo.run_check("--approved").assert_pass();
}

#[test]
fn steps_require_commands_and_contracts_require_known_requirements() {
    let steps = "## S1 — Old\n\n## S2: Checked\n\n- **Verify:** `` echo `date` ``\n\n## Notes: misc\n";
    let contract = "---\ntitle: Tax\nrequirements: [req-001]\n---\n";
    let files = [
        ("harness.toml", ""),
        ("harness/tasks/a.md", steps),
        ("harness/SPEC.md", "## REQ-001: Tax\n"),
        ("harness/contracts/tax.md", contract),
    ];
    let repo = TestRepo::new(&files);
    repo.run_check("--all").assert_flag(&["spec/unverifiable-step harness/tasks/a.md:1"]);
    assert!(repo.run_successfully("harness spec show s2 --format json").contains(r#""verify": "echo `date`""#));
    repo.append_to_file("harness/tasks/a.md", "\n## S3 - New\nverify: `TODO — later`\n").replace_in_file(
        "harness/SPEC.md",
        "001",
        "002",
    );
    let findings = repo.run_check("").list_findings("findings");
    let findings: Vec<_> = findings.iter().filter(|finding| finding.starts_with("spec/")).collect();
    assert_eq!(
        findings,
        ["spec/unknown-requirement harness/contracts/tax.md:3", "spec/unverifiable-step harness/tasks/a.md:9"]
    );
}

#[test]
fn show_prints_the_selected_entries_with_open_questions() {
    let spec = "\u{feff}# Spec\r\n\r\n### REQ-001 — Tax `[assumption]`\r\n\r\nAdd it.\r\n\r\n> ❓ Which rate?\r\n\r\n### REQ-002 — Totals\r\n";
    let repo = TestRepo::new(&[("harness.toml", ""), ("harness/SPEC.md", spec), ("harness/STRUCTURE.md", STRUCTURE)]);
    assert_eq!(
        repo.run_successfully("harness spec show --keys"),
        "structure/core  Core\nstructure/tax  Tax\nrequirement/REQ-001  Tax\nrequirement/REQ-002  Totals"
    );
    assert!(
        repo.run_successfully("harness spec show requirements")
            .ends_with("# Open questions\n\n- requirement/REQ-001: Which rate?")
    );
    assert_eq!(repo.run_successfully("harness spec show req-002"), "### REQ-002 — Totals");
    repo.assert_error("harness spec show REQ-003", &["REQ-003"]);
}
