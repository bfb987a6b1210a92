//! `harness init`: creates harness.toml and, on request, a CI workflow and a pre-commit entry.

use std::io;

use serde::Serialize;

use super::error::InstallError;
use super::files::{FileActionKind, create_file_if_missing};
use super::gitignore::{GITIGNORE_PATH, add_ignored_paths};
use super::initial_config::render_initial_config;
use super::pre_commit::{PRE_COMMIT_CONFIG_PATH, PRE_COMMIT_ENTRY, add_pre_commit_entry, has_pre_commit_entry};
use super::project::{DetectedProject, list_invalid_manifests};
use crate::i18n::tr;
use crate::repo::{ROOT_FILE, Repo, RepoError, Snapshot};

const WORKFLOW_PATH: &str = ".github/workflows/harness.yml";

/// No commit has this id, so a workflow that still contains the placeholder cannot run third-party code.
pub(super) const PLACEHOLDER_ACTION: &str = "OWNER/harness@0000000000000000000000000000000000000000";

pub struct InitOptions {
    pub workflow: bool,
    pub action: Option<String>,
    pub pre_commit: bool,
}

#[derive(Serialize)]
pub struct InitReport {
    schema: u32,
    /// The names of the detected build systems and ast-grep rule directories.
    #[serde(rename = "found")]
    pub detected: Vec<String>,
    pub files: Vec<FileAction>,
    #[serde(rename = "next")]
    pub next_steps: Vec<String>,
}

#[derive(Serialize)]
pub struct FileAction {
    pub path: String,
    pub action: FileActionKind,
}

/// Generates the text of a harness.toml for the project in `snapshot`.
pub fn generate_config(snapshot: &Snapshot) -> Result<String, RepoError> {
    Ok(render_initial_config(&DetectedProject::detect_project(snapshot)?))
}

pub fn init_repo(repo: &Repo, options: &InitOptions) -> Result<InitReport, InstallError> {
    let action_reference = options.action.as_deref().unwrap_or(PLACEHOLDER_ACTION);
    if !is_valid_action_reference(action_reference) {
        return Err(InstallError::InvalidAction { action: action_reference.to_owned() });
    }
    let snapshot = repo.load_working_tree()?;
    let project = DetectedProject::detect_project(&snapshot)?;
    let mut files = Vec::new();
    let mut next_steps = Vec::new();

    let write_result = create_file_if_missing(repo, ROOT_FILE, &render_initial_config(&project));
    if record_file_action(&mut files, ROOT_FILE, write_result)? == FileActionKind::Created {
        next_steps.push(tr!("Review {ROOT_FILE}, add your rules, and commit it.", ROOT_FILE));
        for (path, cause) in list_invalid_manifests(&snapshot)? {
            next_steps.push(tr!(
                "Cannot parse {path}: {cause}. Add its commands to {ROOT_FILE} yourself.",
                path,
                cause,
                ROOT_FILE
            ));
        }
        let commands = project
            .subprojects
            .iter()
            .flat_map(|subproject| subproject.test_commands.iter().chain(&subproject.lint_commands));
        let disabled_ids: Vec<&str> =
            commands.filter(|command| command.disabled_reason.is_some()).map(|command| command.id.as_str()).collect();
        if !disabled_ids.is_empty() {
            next_steps
                .push(tr!("These commands are commented out, each with the reason: {}.", disabled_ids.join(", ")));
        }
        let output_paths = list_unignored_outputs(repo, &project)?;
        if !output_paths.is_empty()
            && record_file_action(&mut files, GITIGNORE_PATH, add_ignored_paths(repo, &output_paths))?
                == FileActionKind::Kept
        {
            next_steps.push(tr!("Make git ignore the coverage output: {}.", output_paths.join(", ")));
        }
    }
    next_steps.push(
        tr!("Run `harness check --all` to list pre-existing findings, and `harness check` to check a change.").into(),
    );
    if options.workflow {
        let write_result = create_file_if_missing(repo, WORKFLOW_PATH, &render_workflow(repo, action_reference)?);
        let file_action = record_file_action(&mut files, WORKFLOW_PATH, write_result)?;
        if file_action == FileActionKind::Created && options.action.is_none() {
            next_steps.push(tr!(
                "In {WORKFLOW_PATH}, replace OWNER/harness@000… with the repository and commit of the harness Action.",
                WORKFLOW_PATH
            ));
        }
    }
    if options.pre_commit {
        let file_action = record_file_action(&mut files, PRE_COMMIT_CONFIG_PATH, add_pre_commit_entry(repo))?;
        if file_action == FileActionKind::Kept && !has_pre_commit_entry(repo) {
            next_steps.push(tr!(
                "Add this under `repos:` in {PRE_COMMIT_CONFIG_PATH}:\n{PRE_COMMIT_ENTRY}",
                PRE_COMMIT_CONFIG_PATH,
                PRE_COMMIT_ENTRY
            ));
        } else {
            next_steps.push(tr!("Run `pre-commit install` to enable the commit hook.").into());
        }
    }
    Ok(InitReport { schema: 1, detected: project.list_component_names(), files, next_steps })
}

fn list_unignored_outputs<'a>(repo: &Repo, project: &'a DetectedProject) -> Result<Vec<&'a str>, RepoError> {
    let mut paths = Vec::new();
    let commands = project.subprojects.iter().flat_map(|subproject| &subproject.test_commands);
    for path in commands.flat_map(|command| &command.output_paths) {
        if !paths.contains(&path.as_str()) && !repo.is_ignored(path)? {
            paths.push(path.as_str());
        }
    }
    Ok(paths)
}

/// Accepts `OWNER/REPO@COMMIT` and `./DIRECTORY`, with only characters that need no quoting in YAML.
fn is_valid_action_reference(reference: &str) -> bool {
    let has_safe_characters =
        reference.chars().all(|character| character.is_ascii_alphanumeric() || "/@._-".contains(character));
    let is_remote = reference.split_once('@').is_some_and(|(repository, _)| repository.contains('/'));
    has_safe_characters && (reference.starts_with("./") || is_remote)
}

fn render_workflow(repo: &Repo, action_reference: &str) -> Result<String, RepoError> {
    let branch = repo.find_default_branch()?.unwrap_or_else(|| "main".into());
    Ok(include_str!("templates/workflow.yml")
        .replace("@ACTION@", action_reference)
        .replace("@BRANCH@", &serde_json::json!(branch).to_string()))
}

/// Appends the action in `write_result` to `files` and returns it, or converts its error.
fn record_file_action(
    files: &mut Vec<FileAction>,
    path: &str,
    write_result: io::Result<FileActionKind>,
) -> Result<FileActionKind, InstallError> {
    let action = write_result.map_err(|source| InstallError::Write { path: path.to_owned(), source })?;
    files.push(FileAction { path: path.to_owned(), action });
    Ok(action)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn action_reference_must_be_local_or_pinned() {
        for reference in ["team/harness@abc", "./tools/harness", PLACEHOLDER_ACTION] {
            assert!(is_valid_action_reference(reference), "{reference}");
        }
        for reference in ["team/harness", "harness@abc", "a/b@c: d"] {
            assert!(!is_valid_action_reference(reference), "{reference}");
        }
    }
}
