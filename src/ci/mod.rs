//! Reads the job description that GitHub Actions and GitLab CI provide.

mod pull_requests;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use miette::Diagnostic;
pub use pull_requests::{CiCheck, GhClient, GhError, PullRequest, PullRequestState, PullRequestStatus};
use serde_json::Value;
use thiserror::Error;

use crate::i18n::tr;
use crate::repo::BaseRequest;
use crate::util::text;

#[derive(Debug, Error, Diagnostic)]
#[error("{}", tr!("cannot read the GitHub event in {}", path.display()))]
#[diagnostic(help("{}", tr!("Set GITHUB_EVENT_PATH to the event's JSON file, or specify the base with --base.")))]
pub struct CiEventError {
    path: PathBuf,
    source: io::Error,
}

/// The CI job that this process runs in.
#[derive(Debug, Default)]
pub struct CiJob {
    pub in_ci: bool,
    pub base: Option<BaseRequest>,
}

/// Returns the source branch of the CI job, for use when HEAD is detached.
pub fn get_source_branch() -> Option<String> {
    ["GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"].into_iter().find_map(read_env_var)
}

fn read_env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// GitHub and GitLab both represent "no commit" as an id of zeros.
fn filter_null_commit(id: Option<String>) -> Option<String> {
    id.filter(|id| id.bytes().any(|digit| digit != b'0'))
}

impl CiJob {
    /// Reads the CI variables. The event is ignored if `root` is outside the job's workspace.
    pub fn from_environment(root: &Path) -> Result<Self, CiEventError> {
        let contains_root = |name| {
            read_env_var(name)
                .and_then(|directory| dunce::canonicalize(directory).ok())
                .is_none_or(|workspace| root.starts_with(workspace))
        };
        let base = match (read_env_var("GITHUB_EVENT_NAME"), read_env_var("GITHUB_EVENT_PATH")) {
            (Some(name), Some(path)) if contains_root("GITHUB_WORKSPACE") => {
                parse_github_base(&name, &read_event(path.into())?)
            }
            _ if read_env_var("GITLAB_CI").is_some() && contains_root("CI_PROJECT_DIR") => read_gitlab_base(),
            _ => None,
        };
        Ok(Self {
            in_ci: read_env_var("CI").is_some_and(|value| value.eq_ignore_ascii_case("true") || value == "1"),
            base,
        })
    }
}

fn read_event(path: PathBuf) -> Result<Value, CiEventError> {
    let parsed = fs::read(&path).and_then(|bytes| Ok(serde_json::from_str(&text::decode_text(&bytes))?));
    parsed.map_err(|source| CiEventError { path, source })
}

fn parse_github_base(name: &str, event: &Value) -> Option<BaseRequest> {
    let get_field = |pointer: &str| event.pointer(pointer)?.as_str().map(str::to_owned);
    if event.get("pull_request").is_some() {
        return Some(BaseRequest::PullRequest {
            branch: get_field("/pull_request/base/ref").or_else(|| read_env_var("GITHUB_BASE_REF"))?,
            target: get_field("/pull_request/base/sha"),
            head: get_field("/pull_request/head/sha"),
            merge: read_env_var("GITHUB_SHA")
                .filter(|_| read_env_var("GITHUB_REF").is_some_and(|name| name.starts_with("refs/pull/"))),
        });
    }
    match name {
        "merge_group" => Some(BaseRequest::Ancestor {
            commit: get_field("/merge_group/base_sha")?,
            head: get_field("/merge_group/head_sha"),
        }),
        "push" => {
            let default_branch = get_field("/repository/default_branch")?;
            if get_field("/ref").or_else(|| read_env_var("GITHUB_REF"))? != format!("refs/heads/{default_branch}") {
                return Some(BaseRequest::Branch(default_branch));
            }
            // After a force push, `before` is not an ancestor, so git has to find the merge base.
            let head = get_field("/after").or_else(|| read_env_var("GITHUB_SHA")).filter(|_| event["forced"] != true);
            Some(
                filter_null_commit(Some(get_field("/before")?))
                    .map_or(BaseRequest::EmptyRepository, |commit| BaseRequest::Ancestor { commit, head }),
            )
        }
        _ => None,
    }
}

fn read_gitlab_base() -> Option<BaseRequest> {
    let head = read_env_var("CI_COMMIT_SHA");
    if let Some(branch) = read_env_var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") {
        let is_merge_result =
            matches!(read_env_var("CI_MERGE_REQUEST_EVENT_TYPE").as_deref(), Some("merged_result" | "merge_train"));
        return Some(match read_env_var("CI_MERGE_REQUEST_DIFF_BASE_SHA") {
            Some(commit) if !is_merge_result => BaseRequest::Ancestor { commit, head },
            target => BaseRequest::PullRequest {
                branch,
                target: read_env_var("CI_MERGE_REQUEST_TARGET_BRANCH_SHA").or(target),
                head: read_env_var("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"),
                merge: head.filter(|_| is_merge_result),
            },
        });
    }
    let default_branch = read_env_var("CI_DEFAULT_BRANCH")?;
    if read_env_var("CI_COMMIT_BRANCH").as_ref() != Some(&default_branch) {
        return Some(BaseRequest::Branch(default_branch));
    }
    // GitLab does not report force pushes, and also uses the zero id for scheduled and manual pipelines.
    match filter_null_commit(read_env_var("CI_COMMIT_BEFORE_SHA")) {
        Some(commit) => Some(BaseRequest::Ancestor { commit, head: None }),
        None => (read_env_var("CI_PIPELINE_SOURCE").as_deref() == Some("push")).then_some(BaseRequest::EmptyRepository),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_push(reference: &str, before: &str, is_forced: bool) -> Option<BaseRequest> {
        let event = serde_json::json!({ "repository": { "default_branch": "main" }, "ref": reference, "before": before, "after": "b2", "forced": is_forced });
        parse_github_base("push", &event)
    }

    #[test]
    fn push_to_default_branch_uses_previous_tip() {
        let build_request = |head| Some(BaseRequest::Ancestor { commit: "a1".into(), head });
        assert_eq!(parse_push("refs/heads/main", "a1", false), build_request(Some("b2".into())));
        assert_eq!(parse_push("refs/heads/main", "a1", true), build_request(None));
        assert_eq!(parse_push("refs/heads/main", "0000", false), Some(BaseRequest::EmptyRepository));
    }

    #[test]
    fn push_to_other_branch_uses_default_branch() {
        assert_eq!(parse_push("refs/heads/topic", "a1", false), Some(BaseRequest::Branch("main".into())));
    }
}
