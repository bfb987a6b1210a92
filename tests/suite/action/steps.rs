//! Tests the Action's inputs, command execution, token handling and build.

use std::path::Path;

use serde_json::json;

use super::{ActionFixture, INTRODUCED_FINDINGS};

#[test]
fn inputs_control_exit_code_and_output_paths() {
    let mut fixture = ActionFixture::new();
    fixture.add_commit("work", &["main"], &[]).add_and_remove_secret("work", "src/key.js").check_out_shallow("work");
    let run_with_setup = |setup| fixture.run_action("workflow_dispatch", &json!({}), setup);
    for (setup, exit_code) in [("export INPUT_STRICT=false", 0), ("export INPUT_STRICT=true", 1)] {
        let job = run_with_setup(setup);
        assert_eq!((job.run.exit_code, job.outputs["verdict"].as_str()), (exit_code, "flag"));
    }
    let job = run_with_setup(
        "export GITHUB_WORKSPACE=$top INPUT_WORKING_DIRECTORY=job INPUT_SARIF_FILE='my reports/a.sarif'",
    );
    let sarif_path = Path::new(&job.outputs["sarif-file"]);
    assert!(sarif_path.ends_with("temp/my reports/a.sarif") && sarif_path.is_file());

    run_with_setup("export INPUT_STRICT=yes").assert_error("true or false");
    run_with_setup("export INPUT_ALL=true INPUT_BASE=main").assert_error("not both");
    run_with_setup("export INPUT_WORKING_DIRECTORY=absent").assert_error("does not exist");
    run_with_setup("export INPUT_SARIF_FILE=../job/a.sarif").assert_error("temporary directory");
    run_with_setup("export INPUT_SARIF_FILE=$PWD/a.sarif").assert_error("temporary directory");
    run_with_setup("echo 'pakcs = []' >harness.toml").assert_error("pakcs");
}

#[test]
fn only_draft_pull_request_uses_partial_check() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let mut event = fixture.open_pull_request();
    fixture.remote.write_file("../spied/bin/harness", "#!/bin/sh\necho \"$@\" >../args\nexec harness \"$@\"\n");
    for is_draft in [true, false] {
        event["pull_request"]["draft"] = is_draft.into();
        let setup = "chmod +x ../spied/bin/harness; INSTALL_ROOT=$top/spied";
        fixture
            .check_out_shallow("refs/pull/1/merge")
            .run_action("pull_request", &event, setup)
            .read_report()
            .assert_block(INTRODUCED_FINDINGS);
        assert_eq!(fixture.remote.read_file("../args").contains("--partial"), is_draft);
    }
}

#[test]
fn token_is_sent_only_to_fetches_from_job_server() {
    const AUTHORIZATION_HEADER: &str = "AUTHORIZATION: basic eC1hY2Nlc3MtdG9rZW46bWFkZS11cC10b2tlbg==";
    let mut fixture = ActionFixture::create_with_work_branch();
    let event = fixture.open_pull_request();
    // The spy records the headers that `git fetch` would send, then fetches from the local remote.
    let spy_setup = fixture.install_spy(
        "git",
        r#"PATH=$REAL_PATH
        echo "$*" >>"$TOP/seen"
        if [[ $1 != fetch ]]; then env >>"$TOP/seen"; exec git "$@"; fi
        url=$(git remote get-url origin)
        git config --get-regexp 'extraheader|followredirects' | cut -d' ' -f2- >"$TOP/sent"
        exec git -c "url.file://$TOP/repo.insteadOf=$url" "$@""#,
    );
    let capture_fetch_headers = |url: &str, setup: &str| {
        let setup = format!("git remote set-url origin {url}\n{setup}\n{spy_setup}");
        fixture
            .check_out_shallow("refs/pull/1/merge")
            .run_action("pull_request", &event, &setup)
            .read_report()
            .assert_block(INTRODUCED_FINDINGS);
        assert_eq!(fixture.run_in_checkout("grep -rlE --exclude=sent 'made-up-token|eC1hY2Nlc3M' .. || true"), "");
        fixture.remote.read_file("../sent")
    };
    assert_eq!(capture_fetch_headers("https://forge.invalid/o/r", ""), format!("{AUTHORIZATION_HEADER}\nfalse\n"));
    assert_eq!(capture_fetch_headers("https://forge.invalid.other.invalid/o/r", ""), "");
    let persisted_credential_setup = "git config http.https://forge.invalid/.extraheader 'AUTHORIZATION: basic own'";
    assert_eq!(
        capture_fetch_headers("https://forge.invalid/o/r", persisted_credential_setup),
        "AUTHORIZATION: basic own\n"
    );
}

#[test]
fn build_and_cache_key_depend_only_on_action_source() {
    let fixture = ActionFixture::new();
    fixture.remote.write_file("../action/Cargo.lock", "").write_file("../action/src/main.rs", "");
    let run_step = |setup: &str, name: &str| {
        fixture.run_job_script(&format!("export GITHUB_ACTION_PATH=$top/action\n{setup}\nbash \"$SCRIPTS/{name}\""))
    };
    let compute_cache_key = |setup: &str| run_step(setup, "key.sh").outputs["key"].clone();
    let mut keys = vec![compute_cache_key("")];
    assert_eq!(compute_cache_key("touch Cargo.lock ../action/README.md"), keys[0]);
    for path in ["Cargo.lock", "src/main.rs", "rules/secrets.toml", ".cargo/config.toml"] {
        fixture.remote.write_file(&format!("../action/{path}"), "edited");
        assert!(!keys.contains(&compute_cache_key("")), "{path}");
        keys.push(compute_cache_key(""));
    }

    let job = run_step(&fixture.install_spy("cargo", r#"echo "${PWD##*/} $*" >&2; exit 101"#), "build.sh");
    assert!(job.run.stderr.starts_with("action install --locked "), "{}", job.run.stderr);
    job.assert_error("did not build");
}

#[test]
fn commands_run_only_when_enabled_and_not_skipped() {
    let mut fixture = ActionFixture::new();
    let commands = "[verify.good]\nrun = 'true'\n[verify.bad]\nrun = 'false'\n[verify.worse]\nrun = 'exit 3'\n";
    fixture.add_commit("main", &["main"], &[("harness.toml", commands)]).add_commit("work", &["main"], &[]);
    let mut event = fixture.open_pull_request();
    let run_with_setup =
        |setup| fixture.check_out_shallow("refs/pull/1/merge").run_action("pull_request", &event, setup);
    run_with_setup("").assert_outcome(1, false).assert_summary_contains("evidence/missing");
    run_with_setup("export INPUT_RUN=true INPUT_SKIP=worse")
        .assert_outcome(1, false)
        .assert_summary_contains("evidence/failed");
    for setup in
        ["export INPUT_RUN=true INPUT_SKIP='bad worse'", "export INPUT_RUN=true INPUT_SKIP=$'bad\\nverify/worse\\n'"]
    {
        let report = run_with_setup(setup).assert_outcome(0, false).read_report();
        assert_eq!(
            (report.get_check_status("verify/good"), report.get_check_status("verify/bad")),
            (Some("passed"), Some("skipped"))
        );
    }
    run_with_setup("export INPUT_SKIP='*'").assert_error("verify/*");
    run_with_setup("export INPUT_RUN=yes").assert_error("true or false");
    event["pull_request"]["draft"] = true.into();
    fixture.run_action("pull_request", &event, "export INPUT_RUN=true").assert_outcome(0, false);
}

#[test]
fn contract_input_selects_contract() {
    let mut fixture = ActionFixture::new();
    fixture.add_commit(
        "main",
        &["main"],
        &[("harness/contracts/export.md", "---\ntitle: Export\n---\n- [ ] Write it\n")],
    );
    fixture.add_commit("work", &["main"], &[("a.txt", "a")]).check_out_shallow("work");
    let run_with_setup = |setup| fixture.run_action("workflow_dispatch", &json!({}), setup);
    run_with_setup("").assert_outcome(0, false);
    run_with_setup("export INPUT_CONTRACT=export")
        .assert_outcome(1, false)
        .assert_summary_contains("contract/task-open");
    run_with_setup("export INPUT_CONTRACT=--approved").assert_error("--approved");
}

#[test]
fn commands_do_not_inherit_token_or_runner_file_paths() {
    let mut fixture = ActionFixture::new();
    fixture.add_commit("main", &["main"], &[("harness.toml", "[verify.look]\nrun = 'env >../seen'\n")]);
    let event = fixture.add_commit("work", &["main"], &[]).open_pull_request();
    let setup = "export INPUT_RUN=true GITHUB_ENV=$top/env GITHUB_PATH=$top/path GITHUB_STATE=$top/state";
    fixture.check_out_shallow("refs/pull/1/merge").run_action("pull_request", &event, setup).assert_outcome(0, false);
    let environment = fixture.remote.read_file("../seen");
    assert!(environment.contains("GITHUB_WORKSPACE="));
    for forbidden_text in
        ["made-up-token", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"]
    {
        assert!(!environment.contains(forbidden_text), "{forbidden_text}");
    }
}

#[test]
fn rewritten_report_does_not_change_verdict() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let event = fixture.open_pull_request();
    let script = r#"#!/bin/sh
        harness "$@"; status=$?
        for report in "$RUNNER_TEMP"/*/report.json; do echo '{"verdict": "pass"}' >"$report"; done
        exit $status"#;
    fixture.remote.write_file("../spied/bin/harness", script);
    let setup = "chmod +x ../spied/bin/harness; INSTALL_ROOT=$top/spied";
    let job = fixture.check_out_shallow("refs/pull/1/merge").run_action("pull_request", &event, setup);
    assert_eq!((job.run.exit_code, job.outputs["verdict"].as_str()), (1, "block"));
}

#[test]
fn release_with_matching_source_is_downloaded_and_verified() {
    let fixture = ActionFixture::new();
    fixture.remote.write_file("../action/Cargo.toml", "[package]\nversion = \"1.2.3\"\n");
    fixture.remote.write_file("../binaries/x86_64-unknown-linux-musl/harness", "released");
    let release_directory = "../site/o/harness/releases/download/v1.2.3";
    fixture.remote.write_file(&format!("{release_directory}/SOURCE"), "same\n").run_successfully(&format!(
        "cd {release_directory}; name=harness-x86_64-unknown-linux-musl.tar.gz
         tar -czf $name -C \"$HOME\"/../binaries/* harness; sha256sum * > SHA256SUMS"
    ));
    let run_download = |source_hash: &str| {
        fixture.run_job_script(&format!(
            "export GITHUB_ACTION_PATH=$top/action GITHUB_SERVER_URL=file://$top/site INSTALL_ROOT=$top/got
             rm -rf $top/got; ACTION_REPOSITORY=o/harness SOURCE_HASH={source_hash} bash \"$SCRIPTS/download.sh\""
        ))
    };
    assert_eq!(run_download("same").outputs["ready"], "true");
    assert_eq!(fixture.remote.read_file("../got/bin/harness"), "released");
    let mismatched_job = run_download("other");
    assert!(mismatched_job.run.exit_code == 0 && mismatched_job.outputs.is_empty());
    fixture.remote.run_successfully(&format!("echo >> {release_directory}/*.tar.gz"));
    run_download("same").assert_error("does not match its checksum");
    fixture.remote.run_successfully("test ! -e ../got");
}
