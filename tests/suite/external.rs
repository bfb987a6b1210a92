//! `external` rules and attestations.

use crate::test_repo::TestRepo;

const EXTERNAL_RULE: &str =
    "[[rule]]\nid = 'own/records'\nmessage = 'No peeking.'\npaths = ['api/']\nexternal = 'Swap ids.'\n";
const ATTESTATION_PATH: &str = "harness/attestations/own%2Frecords.json";

fn create_repo_with_external_rule(extra_config: &str) -> TestRepo {
    TestRepo::new(&[("harness.toml", &format!("{EXTERNAL_RULE}{extra_config}")), ("api/a.py", "a = 1\n")])
}

#[test]
fn attestation_flags_and_is_valid_only_for_attested_content() {
    let repo = create_repo_with_external_rule("");
    assert_eq!(
        repo.write_file("b.py", "").run_check("").assert_pass().get_check_status("own/records"),
        Some("skipped")
    );
    repo.write_file("api/a.py", "a = 2\n").run_check("--partial").assert_pass();
    repo.run_check("").assert_flag(&["evidence/unverified harness.toml"]).assert_contains("Swap ids.");
    repo.run_successfully("harness attest own/records --pass --source 'a browser'");
    assert_eq!(
        repo.commit_all()
            .run_check("")
            .assert_flag(&[&format!("evidence/attested {ATTESTATION_PATH}")])
            .get_check_status("own/records"),
        Some("attested")
    );
    repo.merge_into_main().write_file("b.py", "b = 1\n").run_check("").assert_pass();
    for format in ["human", "markdown"] {
        assert!(repo.run_successfully(&format!("harness check --format {format}")).contains("attested by a browser"));
    }
    assert_eq!(
        repo.write_file("api/a.py", "a = 3\n").run_check("").get_check_status("own/records"),
        Some("unverified")
    );
}

#[test]
fn sarif_error_blocks_even_when_approved() {
    let repo = create_repo_with_external_rule("");
    let build_sarif_log = |level: &str| {
        let tool = format!(
            r#""tool": {{"driver": {{"name": "scan", "rules": [{{"id": "r", "defaultConfiguration": {{"level": "{level}"}}}}]}}}}"#
        );
        format!(r#"{{"runs": [{{{tool}, "results": [{{"ruleId": "r", "message": {{"text": "Leaks."}}}}]}}]}}"#)
    };
    repo.write_file("../log", build_sarif_log("warning")).run_successfully("harness attest own/records --sarif ../log");
    assert_eq!(
        repo.write_file("../log", build_sarif_log("error"))
            .run_script("harness attest own/records --sarif ../log")
            .exit_code,
        1
    );
    repo.run_check("--approved").assert_block(&[&format!("own/records {ATTESTATION_PATH}")]).assert_contains("Leaks.");
    repo.write_file("../log", "{}").assert_error("harness attest own/records --sarif ../log", &["../log", "SARIF"]);
    repo.assert_error("harness attest own/record --pass --source me", &["own/records"]);
    repo.write_file(ATTESTATION_PATH, "{").assert_error("harness check", &["corrupt"]);
}

#[test]
fn verify_command_resolves_external_rule_and_tracks_its_paths() {
    let repo = create_repo_with_external_rule(
        "verify = 'swap'\n[verify.swap]\nrun = 'grep -q 2 api/a.py'\ninputs = ['e2e/']\n",
    );
    assert_eq!(
        repo.write_file("api/a.py", "a = 2\n").run_check("--run").assert_pass().get_check_status("own/records"),
        Some("passed")
    );
    repo.run_successfully("harness verify");
    assert_eq!(
        repo.write_file("api/a.py", "a = 3\n").run_check("").get_check_status("own/records"),
        Some("unverified")
    );
    assert!(repo.run_check("--run").list_findings("findings").contains(&"own/records harness.toml".into()));
    repo.replace_in_file("harness.toml", "= 'swap'", "= 'swop'")
        .assert_error("harness check", &["unknown verification command `swop`"]);
}
