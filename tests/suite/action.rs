//! Runs the GitHub Action's scripts against simulated events.

mod api;
mod approval;
mod bases;
mod merged;
mod steps;

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use self::api::MockGithubApi;
use crate::test_repo::{
    BINARY_PATH, GateReport, NO_CONSOLE_RULE, PROJECT_ROOT, ScriptOutput, TestRepo, generate_fake_secret,
};

const VIOLATION: &str = "console.log(1);\n";
const INTRODUCED_RULE_FINDING: &str = "no-console src/new.js:1";
const INTRODUCED_FINDINGS: &[&str] = &[INTRODUCED_RULE_FINDING, "secrets/github-token src/key.js"];

/// Creates the environment variables and files that a GitHub runner provides.
const RUNNER_SETUP_SCRIPT: &str = r#"
top=$(cd .. && pwd -P)
export CI=true RUNNER_OS=Linux RUNNER_ARCH=X64 RUNNER_TEMP=$top/temp INSTALL_ROOT=$top/install
export GITHUB_WORKSPACE=$top/job GITHUB_EVENT_PATH=$top/event.json GITHUB_SERVER_URL=https://forge.invalid
export GITHUB_OUTPUT=$top/output GITHUB_STEP_SUMMARY=$top/summary GITHUB_REPOSITORY=o/r
mkdir -p "$RUNNER_TEMP" "$GITHUB_WORKSPACE"; : >"$GITHUB_OUTPUT"; : >"$GITHUB_STEP_SUMMARY"
cd "$GITHUB_WORKSPACE"
"#;
/// Runs the Action's steps. As in action.yml, the last step receives no token.
const ACTION_STEPS_SCRIPT: &str = r#"
GITHUB_SHA=$(git rev-parse HEAD); export GITHUB_SHA
INPUT_TOKEN=made-up-token bash "$SCRIPTS/fetch.sh"
got() { sed -n "s/^$1=//p" "$GITHUB_OUTPUT"; }
INPUT_TOKEN=made-up-token BASE_COMMIT=$(got base-commit) bash "$SCRIPTS/approval.sh"
APPROVED=$(got approved) BASE=$(got base) bash "$SCRIPTS/check.sh"
"#;

/// A bare repository, and the job's checkout of it in `../job`.
struct ActionFixture {
    remote: TestRepo,
    api: MockGithubApi,
    commit_timestamp: u64,
}

struct JobResult {
    run: ScriptOutput,
    outputs: HashMap<String, String>,
    summary: String,
}

fn build_source_with_secret() -> String {
    format!("const key = \"{}\";\n", generate_fake_secret("ghp_<alnum:36>"))
}

impl ActionFixture {
    /// Creates `main` with 80 commits. Two add and remove a secret, which must not be attributed to a later change.
    fn new() -> Self {
        let remote = TestRepo::create_without_git(&[]);
        remote.run_successfully(&format!(
            "git init -q --bare && git config uploadpack.allowFilter true
             mkdir -p ../install/bin && ln -s '{BINARY_PATH}' ../install/bin/harness"
        ));
        let mut fixture = Self { remote, api: MockGithubApi::start_server(), commit_timestamp: 1_700_000_000 };
        fixture.add_commit("main", &[], &[("harness.toml", NO_CONSOLE_RULE), ("src/old.js", VIOLATION)]);
        fixture.advance_main(77).add_and_remove_secret("main", "src/old-key.js");
        fixture
    }

    /// Like `new`, with `db/` as a protected path: a change to it blocks until it is approved.
    fn create_with_protected_path() -> Self {
        let mut fixture = Self::new();
        fixture.add_commit("main", &["main"], &[("harness.toml", "[policy]\nprotected = [\"db/\"]\n")]);
        fixture
    }

    /// Like `new`, with a branch `work` whose change has `INTRODUCED_FINDINGS`.
    fn create_with_work_branch() -> Self {
        let mut fixture = Self::new();
        fixture.add_commit("work", &["main"], &[("src/new.js", VIOLATION), ("src/old.js", &format!("\n{VIOLATION}"))]);
        fixture.add_and_remove_secret("work", "src/key.js");
        fixture
    }

    fn import_commits(
        &mut self,
        branch: &str,
        parents: &[&str],
        files: &[(&str, &str)],
        commit_count: usize,
    ) -> &mut Self {
        let name = if branch.starts_with("refs/") { branch.to_owned() } else { format!("refs/heads/{branch}") };
        let mut stream = String::new();
        for commit_index in 0..commit_count {
            self.commit_timestamp += 60;
            write!(stream, "commit {name}\ncommitter T <t@example.com> {} +0000\ndata 0\n", self.commit_timestamp)
                .unwrap();
            if commit_index == 0 {
                for (keyword, parent) in ["from", "merge"].iter().zip(parents) {
                    writeln!(stream, "{keyword} {parent}^0").unwrap();
                }
            }
            for (path, text) in files {
                write!(stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len()).unwrap();
            }
        }
        self.remote.write_file("../stream", stream).run_successfully("git fast-import --quiet --force <../stream");
        self
    }

    /// Adds a commit to `branch` that contains the first parent's files and `files`.
    fn add_commit(&mut self, branch: &str, parents: &[&str], files: &[(&str, &str)]) -> &mut Self {
        self.import_commits(branch, parents, files, 1)
    }

    fn advance_main(&mut self, commit_count: usize) -> &mut Self {
        self.import_commits("main", &["main"], &[], commit_count)
    }

    fn add_and_remove_secret(&mut self, branch: &str, path: &str) -> &mut Self {
        self.add_commit(branch, &[branch], &[(path, &build_source_with_secret())]).add_commit(
            branch,
            &[branch],
            &[(path, "")],
        )
    }

    fn resolve_revision(&self, revision: &str) -> String {
        self.remote.run_successfully(&format!("git rev-parse '{revision}'"))
    }

    /// Opens `work` as a pull request from a fork, deletes the remote's `work` branch, and returns the event.
    fn open_pull_request(&mut self) -> Value {
        let base = json!({"ref": "main", "sha": self.resolve_revision("main~1")});
        let head = json!({"sha": self.resolve_revision("work")});
        let event = json!({"pull_request": {"number": 1, "base": base, "head": head, "draft": false}});
        self.add_commit("refs/pull/1/merge", &["main", "work"], &[("src/new.js", VIOLATION), ("src/key.js", "")]);
        self.remote.run_successfully("git update-ref refs/pull/1/head work && git update-ref -d refs/heads/work");
        event
    }

    /// Simulates actions/checkout, passing `options` to `git fetch`. `--filter` also enables sparse checkout.
    fn check_out(&self, reference: &str, options: &str) -> &Self {
        let sparse = if options.contains("--filter") { "git sparse-checkout set docs" } else { "" };
        self.remote.write_file("../ref", reference).run_successfully(&format!(
            r#"url=file://$PWD; rm -rf ../job; git init -q ../job; cd ../job; git remote add origin "$url"
               git fetch -q --no-tags {options} origin "$(cat ../ref)"
               {sparse}
               git checkout -q --detach FETCH_HEAD"#
        ));
        self
    }

    fn check_out_shallow(&self, reference: &str) -> &Self {
        self.check_out(reference, "--depth=1")
    }

    fn run_in_checkout(&self, script: &str) -> String {
        self.remote.run_successfully(&format!("cd ../job\n{script}"))
    }

    /// Runs `setup`, which may export inputs, and then the Action's steps.
    fn run_action(&self, event_name: &str, event: &Value, setup: &str) -> JobResult {
        self.remote.write_file("../event.json", event.to_string());
        self.run_job_script(&format!(
            "export GITHUB_EVENT_NAME={event_name} GITHUB_REF=$(cat ../ref)\n{setup}\n{ACTION_STEPS_SCRIPT}"
        ))
    }

    fn run_job_script(&self, script: &str) -> JobResult {
        let environment_setup =
            format!("SCRIPTS='{PROJECT_ROOT}/.github/action'; export GITHUB_API_URL={}", self.api.url);
        let run = self.remote.run_script(&format!("{environment_setup}\n{RUNNER_SETUP_SCRIPT}\n{script}"));
        let parse_output_line =
            |line: &str| line.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).unwrap();
        JobResult {
            run,
            outputs: self.remote.read_file("../output").lines().map(parse_output_line).collect(),
            summary: self.remote.read_file("../summary"),
        }
    }

    /// Writes `script` as a replacement for `program`, and returns shell commands that prepend it to PATH.
    fn install_spy(&self, program: &str, script: &str) -> String {
        self.remote.write_file(&format!("../spy/{program}"), format!("#!/usr/bin/env bash\n{script}\n"));
        format!("chmod +x ../spy/{program}; export REAL_PATH=$PATH PATH=$top/spy:$PATH TOP=$top")
    }
}

impl JobResult {
    #[track_caller]
    fn read_report(&self) -> GateReport {
        assert!(self.outputs.contains_key("json-file"), "{}{}", self.run.stdout, self.run.stderr);
        let report = GateReport(serde_json::from_slice(&fs::read(&self.outputs["json-file"]).unwrap()).unwrap());
        assert_eq!(report.0["verdict"], self.outputs["verdict"]);
        assert_ne!(report.get_check_status("secrets/history"), Some("skipped"));
        report
    }

    #[track_caller]
    fn assert_summary_contains(&self, expected_text: &str) -> &Self {
        assert!(self.summary.contains(expected_text), "{}", self.summary);
        self
    }

    #[track_caller]
    fn assert_outcome(&self, exit_code: i32, approved: bool) -> &Self {
        assert_eq!(
            (self.run.exit_code, self.read_report().0["approved"] == true),
            (exit_code, approved),
            "{}",
            self.summary
        );
        self
    }

    /// Asserts that the job blocks with exactly `INTRODUCED_FINDINGS`, and that its base commit is `base`.
    #[track_caller]
    fn assert_blocks_introduced_findings(&self, base: &str) {
        assert_eq!(self.read_report().assert_block(INTRODUCED_FINDINGS).0["base"], base);
        assert_eq!(self.run.exit_code, 1);
    }

    #[track_caller]
    fn assert_error(&self, expected_text: &str) {
        let ScriptOutput { exit_code, stdout, stderr } = &self.run;
        assert_eq!(*exit_code, 2, "{stdout}{stderr}");
        assert!(stdout.starts_with("::error ") && stdout.lines().count() == 1, "{stdout}");
        assert!(self.summary.contains("could not check") && self.summary.contains(expected_text), "{}", self.summary);
        assert_eq!(self.outputs["verdict"], "error");
        assert!(!self.outputs.contains_key("sarif-file"));
    }
}

fn build_push_event(reference: &str, before: &str, after: &str) -> Value {
    json!({"ref": reference, "before": before, "after": after, "repository": {"default_branch": "main"}})
}
