//! `--verbose` and `HARNESS_LOG`.

use crate::test_repo::{TestRepo, assert_contains_all, generate_fake_secret};

#[test]
fn log_is_off_by_default_and_filtered_by_level() {
    let repo = TestRepo::create_sample_app();
    for command in ["harness check", "HARNESS_LOG= harness check", "HARNESS_LOG=error harness check"] {
        let output = repo.run_script(command);
        assert_eq!(output.exit_code, 0, "{command}");
        assert_eq!(output.stderr, "", "{command}");
    }
}

#[test]
fn log_goes_to_stderr_and_does_not_change_the_report() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/new.js", "console.log(1);\n");
    let expected = repo.run_script("harness check --format gitlab");
    for command in ["harness -v check", "harness check --verbose", "HARNESS_LOG=debug harness check"] {
        let output = repo.run_script(&format!("{command} --format gitlab"));
        assert_eq!(output.exit_code, expected.exit_code, "{command}");
        assert_eq!(output.stdout, expected.stdout, "{command}");
        assert_contains_all(&output.stderr, &["DEBUG", "git exited", "selected the base", "check finished"]);
        assert!(output.stderr.lines().all(|line| line.contains(" harness::")), "{}", output.stderr);
    }
}

#[test]
fn secrets_are_masked_in_the_log() {
    let secret = generate_fake_secret("ghp_<alnum:36>");
    let log = TestRepo::create_sample_app().run_script(&format!("harness -v check --base {secret}")).stderr;
    assert!(log.lines().any(|line| line.contains("DEBUG") && line.contains("ghp_****")), "{log}");
    assert!(!log.contains(&secret), "{log}");
}

#[test]
fn invalid_level_is_an_error_that_leaves_no_earlier_report() {
    let repo = TestRepo::create_sample_app();
    repo.run_successfully("harness check --output json=report.json");
    repo.assert_error(
        "HARNESS_LOG=loud harness check --output json=report.json",
        &["HARNESS_LOG", "`loud`", "error, warn, info, debug or trace"],
    );
    assert!(!repo.root.join("report.json").exists());
}

#[test]
fn hook_checks_the_change_at_any_log_level() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/new.js", "console.log(1);\n");
    for level in ["loud", "trace"] {
        let event = format!(r#"{{"hook_event_name": "Stop", "session_id": "{level}"}}"#);
        let reply = repo.run_successfully(&format!("echo '{event}' | HARNESS_LOG={level} harness hook"));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&reply).unwrap()["decision"], "block", "{level}");
    }
}
