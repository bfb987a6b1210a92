//! Manages pull requests through the `gh` program.

use std::cmp::Reverse;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use miette::Diagnostic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use thiserror::Error;

use crate::i18n::tr;
use crate::process::{register_with_watchdog, retry_network_operation};
use crate::redact::Redacted;

#[derive(Debug, Error, Diagnostic)]
pub enum GhError {
    #[error("{}", tr!("cannot run `gh`, which is required for pull requests"))]
    #[diagnostic(help("{}", tr!("Install it from https://cli.github.com, and run `gh auth login`.")))]
    NotInstalled(#[from] std::io::Error),
    #[error("{}", tr!("`gh {command}` failed: {output}", command, output))]
    #[diagnostic(help("{}", tr!("Fix the reported error and retry. Run `gh auth status` to check authentication.")))]
    Failed { command: String, output: String },
}

type Result<T> = std::result::Result<T, GhError>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum PullRequestState {
    Open,
    Closed,
    Merged,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequestStatus {
    pub state: PullRequestState,
    pub head_ref_oid: String,
    pub is_draft: bool,
    /// GitHub's merge state, such as CLEAN, or BLOCKED if a required review is missing.
    pub merge_state_status: String,
    pub review_decision: Option<String>,
    status_check_rollup: Option<Vec<CiCheck>>,
}

impl PullRequestStatus {
    /// Returns the latest run of each check. GitHub also lists cancelled and superseded runs.
    pub fn list_latest_checks(&self) -> Vec<&CiCheck> {
        let mut checks: Vec<&CiCheck> = self.status_check_rollup.iter().flatten().collect();
        checks.sort_by_key(|check| {
            (&check.workflow_name, &check.name, check.has_passed().is_some(), Reverse(&check.started_at))
        });
        checks.dedup_by_key(|check| (&check.workflow_name, &check.name));
        checks
    }
}

/// A check run or a commit status. The aliases are the field names of a commit status.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CiCheck {
    #[serde(alias = "context")]
    pub name: String,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    #[serde(alias = "targetUrl")]
    pub details_url: Option<String>,
    workflow_name: Option<String>,
    started_at: Option<String>,
}

impl CiCheck {
    /// Returns `None` while the check is pending.
    pub fn has_passed(&self) -> Option<bool> {
        match self.conclusion.as_deref()? {
            "" | "PENDING" | "EXPECTED" => None,
            conclusion => Some(matches!(conclusion, "SUCCESS" | "NEUTRAL" | "SKIPPED")),
        }
    }

    /// Returns the workflow run id, if this is a GitHub Actions check.
    pub fn get_run_id(&self) -> Option<u64> {
        self.details_url.as_ref()?.split_once("/actions/runs/")?.1.split('/').next()?.parse().ok()
    }
}

pub struct GhClient {
    pub root: PathBuf,
    /// The push URL, set if there are several remotes. Otherwise `gh` would select a fork's upstream.
    pub remote_url: Option<String>,
}

impl GhClient {
    pub fn check_program() -> Result<()> {
        Ok(Command::new("gh").arg("--version").output().map(drop)?)
    }

    fn run_command(&self, args: &[&str], input: &str) -> Result<String> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
        let mut command = Command::new("gh");
        command.current_dir(&self.root).args(args).env("GH_PROMPT_DISABLED", "1");
        if let Some(remote_url) = &self.remote_url
            && std::env::var_os("GH_REPO").is_none()
        {
            command.env("GH_REPO", remote_url);
        }
        let output = register_with_watchdog(&mut command)
            .env("NO_COLOR", "1")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("GH_FORCE_TTY")
            .stdin(stdin)
            .output()?;
        let decode_output = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            Ok(decode_output(&output.stdout))
        } else {
            Err(build_command_error(args, decode_output(&output.stderr)))
        }
    }

    fn query_json<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T> {
        serde_json::from_str(&retry_network_operation(|| self.run_command(args, ""))?)
            .map_err(|error| build_command_error(args, error.to_string()))
    }

    /// Returns the open pull request from `branch` into `base`, or else the latest. Branches of forks are ignored.
    pub fn find_pull_request(&self, branch: &str, base: &str) -> Result<Option<(PullRequest, PullRequestState)>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct PullRequestListItem {
            is_cross_repository: bool,
            state: PullRequestState,
            #[serde(flatten)]
            pull: PullRequest,
        }
        let args = [
            "pr",
            "list",
            "--head",
            branch,
            "--base",
            base,
            "--state",
            "all",
            "--json",
            "number,url,state,isCrossRepository",
        ];
        let candidates =
            self.query_json::<Vec<PullRequestListItem>>(&args)?.into_iter().filter(|item| !item.is_cross_repository);
        Ok(candidates
            .max_by_key(|item| (item.state == PullRequestState::Open, item.pull.number))
            .map(|item| (item.pull, item.state)))
    }

    pub fn create_pull_request(
        &self,
        (branch, base): (&str, &str),
        title: &str,
        body: &str,
        is_draft: bool,
    ) -> Result<PullRequest> {
        let title = &*Redacted::new(title);
        let mut args = vec!["pr", "create", "--head", branch, "--base", base, "--title", title, "--body-file", "-"];
        if is_draft {
            args.push("--draft");
        }
        let stdout = self.run_command(&args, &Redacted::new(body))?;
        let url = stdout.lines().last().unwrap_or_default().to_owned();
        let number = url.rsplit('/').next().and_then(|number| number.parse().ok());
        number.map(|number| PullRequest { number, url }).ok_or_else(|| build_command_error(&args, stdout))
    }

    pub fn update_description(&self, pull: &PullRequest, body: &str) -> Result<()> {
        self.call_api(pull, "PATCH", &format!("pulls/{}", pull.number), &json!({ "body": body }))
    }

    /// Calls the REST API. `gh pr edit` fails before gh 2.82, because it queries the removed classic Projects API.
    fn call_api(&self, pull: &PullRequest, method: &str, path: &str, body: &Value) -> Result<()> {
        let [_, _, host, owner, name, ..] = pull.url.split('/').collect::<Vec<_>>()[..] else {
            return Err(build_command_error(&["pr", "list"], pull.url.clone()));
        };
        let path = format!("repos/{owner}/{name}/{path}");
        self.run_command(
            &["api", &path, "--hostname", host, "--method", method, "--input", "-"],
            &Redacted::from_json(&body.to_string()),
        )
        .map(drop)
    }

    pub fn mark_ready(&self, pull: &PullRequest) -> Result<()> {
        self.run_command(&["pr", "ready", &pull.number.to_string()], "").map(drop)
    }

    pub fn get_status(&self, pull: &PullRequest) -> Result<PullRequestStatus> {
        let fields = "state,headRefOid,isDraft,mergeStateStatus,reviewDecision,statusCheckRollup";
        self.query_json(&["pr", "view", &pull.number.to_string(), "--json", fields])
    }

    pub fn fetch_failure_log(&self, run_id: u64) -> Result<String> {
        self.run_command(&["run", "view", &run_id.to_string(), "--log-failed"], "")
    }

    pub fn add_label(&self, pull: &PullRequest, label: &str) -> Result<()> {
        self.call_api(pull, "POST", &format!("issues/{}/labels", pull.number), &json!({ "labels": [label] }))
    }

    /// Merges `pull` with `method`, provided that its head is still `commit`.
    pub fn merge_pull_request(&self, pull: &PullRequest, method: &str, commit: &str) -> Result<()> {
        self.run_command(
            &["pr", "merge", &pull.number.to_string(), &format!("--{method}"), "--match-head-commit", commit],
            "",
        )
        .map(drop)
    }
}

fn build_command_error(args: &[&str], output: String) -> GhError {
    GhError::Failed { command: args[..2].join(" "), output }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rerun_supersedes_earlier_check_run() {
        let status: PullRequestStatus = serde_json::from_value(json!({
            "state": "OPEN", "headRefOid": "a1", "isDraft": false, "mergeStateStatus": "CLEAN",
            "statusCheckRollup": [
                { "name": "test", "conclusion": "FAILURE", "startedAt": "1" },
                { "name": "test", "conclusion": "SUCCESS", "startedAt": "2" },
                { "context": "lint", "state": "PENDING" },
            ],
        }))
        .unwrap();
        let results: Vec<_> =
            status.list_latest_checks().iter().map(|check| (check.name.as_str(), check.has_passed())).collect();
        assert_eq!(results, [("lint", None), ("test", Some(true))]);
    }
}
