//! Handles an agent's hook events. A hook runs no project command, and never denies a stop indefinitely.

mod event;
mod messages;
mod paths;
mod reply;
mod session;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use event::{EventKind, HookEvent};
use paths::{find_working_tree_root, resolve_write_target, to_relative_path};
pub use reply::HookReply;
use reply::{HookDecision, encode_reply};
use serde_json::json;

use crate::analysis::contract_selection::ContractError;
use crate::config::LoadError;
use crate::contracts::Result;
use crate::gate::{self, CheckOptions, GateError};
use crate::i18n::tr;
use crate::repo::{ROOT_FILE, Repo};
use crate::state::State;
use crate::util::json::parse_lossy;

/// Builds a reply that tells the user that nothing was checked because of `cause`.
pub fn build_failure_reply(cause: &dyn Display) -> HookReply {
    HookReply::Json(json!({ "systemMessage": messages::format_unchecked_message(cause) }))
}

/// Handles the JSON event in `input`. `directory` overrides the working directory that the event names.
pub fn handle_hook_input(input: &str, directory: Option<&Path>) -> HookReply {
    let event = match parse_lossy(input.as_bytes()) {
        Ok(json) => HookEvent::from_json(&json),
        Err(error) => return build_failure_reply(&tr!("the event is not JSON ({error})", error)),
    };
    encode_reply(event.protocol, event.kind, handle_event(&event, directory))
}

/// Handles `event` in each working tree that it affects, and returns the first decision that is not `NoAction`.
fn handle_event(event: &HookEvent, directory_override: Option<&Path>) -> HookDecision {
    let working_directory = directory_override.or(event.working_directory.as_deref()).unwrap_or(Path::new("."));
    let working_directory = std::path::absolute(working_directory).unwrap_or_default();
    let edited_files: Vec<PathBuf> =
        event.paths.iter().map(|path| resolve_write_target(&working_directory.join(path))).collect();
    // The agent may have changed to a directory outside its project, or may edit a file in another working tree.
    let project_directory = std::env::var_os("CLAUDE_PROJECT_DIR")
        .filter(|_| directory_override.is_none() && event.kind == Some(EventKind::Stop));
    let directories = std::iter::once(working_directory)
        .chain(project_directory.map(PathBuf::from))
        .chain(edited_files.iter().filter_map(|file| find_working_tree_root(file)));
    let mut visited_roots = Vec::new();
    for directory in directories {
        let root = find_working_tree_root(&resolve_write_target(&directory));
        if visited_roots.contains(&root) {
            continue;
        }
        visited_roots.push(root);
        match handle_event_in_directory(event, &directory, &edited_files) {
            Ok(HookDecision::NoAction) => {}
            Ok(decision) => return decision,
            Err(error) => return HookDecision::NotifyUser(messages::format_unchecked_message(&error)),
        }
    }
    HookDecision::NoAction
}

fn handle_event_in_directory(event: &HookEvent, directory: &Path, edited_files: &[PathBuf]) -> Result<HookDecision> {
    let Some(event_kind) = event.kind else { return Ok(HookDecision::NoAction) };
    if matches!(event_kind, EventKind::BeforeEdit | EventKind::AfterEdit) && edited_files.is_empty() {
        return Ok(HookDecision::NoAction);
    }
    let repo = Repo::discover_without_filters(Some(directory))?;
    if !repo.is_in_git() && !repo.get_root().join(ROOT_FILE).exists() {
        return Ok(HookDecision::NoAction);
    }
    // The session record affects only this session's hooks. It cannot turn a BLOCK into a PASS for another caller.
    let state = State::from_repo(&repo);
    let stored_session = state.load_session(&event.session_id)?;
    let options = CheckOptions {
        session_start: stored_session.as_ref().and_then(|session| session.session_start.clone()),
        ..CheckOptions::default()
    };
    let paths: Vec<String> = edited_files.iter().filter_map(|file| to_relative_path(repo.get_root(), file)).collect();
    match event_kind {
        EventKind::SessionStart => session::handle_session_start(&repo, &state, event, stored_session.as_ref()),
        EventKind::Stop => session::handle_stop(&repo, &state, event, &options, &stored_session.unwrap_or_default()),
        EventKind::BeforeEdit | EventKind::AfterEdit if paths.is_empty() => Ok(HookDecision::NoAction),
        EventKind::BeforeEdit => handle_before_edit(&repo, &options, &paths),
        EventKind::AfterEdit => handle_after_edit(&repo, event, &options, &paths),
    }
}

fn handle_before_edit(repo: &Repo, options: &CheckOptions, paths: &[String]) -> Result<HookDecision> {
    let restrictions = gate::list_edit_restrictions(repo, options, paths)?;
    if restrictions.is_empty() {
        return Ok(HookDecision::NoAction);
    }
    let approval_prompt = messages::format_approval_prompt(&restrictions);
    let denial_reason = messages::format_edit_denial(&approval_prompt);
    Ok(HookDecision::RestrictEdit { approval_prompt, denial_reason })
}

fn handle_after_edit(repo: &Repo, event: &HookEvent, options: &CheckOptions, paths: &[String]) -> Result<HookDecision> {
    match gate::check_edited_files(repo, options, paths, event.writes_whole_files) {
        Ok(findings) if findings.is_empty() => Ok(HookDecision::NoAction),
        Ok(findings) => Ok(HookDecision::AddAgentContext(messages::format_edit_feedback(&findings))),
        Err(error) if is_config_file_error(&error) => Ok(HookDecision::AddAgentContext(tr!(
            "harness cannot check the work: {}",
            messages::sanitize_line(&error.to_string())
        ))),
        Err(error) => Err(error.into()),
    }
}

/// Whether `error` is caused by an invalid configuration file or contract, which the agent may have edited and can fix.
fn is_config_file_error(error: &GateError) -> bool {
    matches!(
        error,
        GateError::Config(LoadError::File(_)) | GateError::Contract(ContractError::Load(LoadError::File(_)))
    )
}
