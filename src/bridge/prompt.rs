//! Builds the prompt for a bridge request.

use std::path::Path;

use super::requests::BridgeRequest;
use super::{BridgeError, Result};
use crate::gate::GateError;
use crate::prompts::{build_bridge_prompt, quote_diff, quote_untrusted_text};
use crate::repo::Repo;
use crate::util::text::{format_list, outln};

const MAX_LISTED_PATH_COUNT: usize = 200;

pub(super) fn build_prompt(request: &BridgeRequest, working_directory: &Path) -> Result<String> {
    let mut prompt = build_bridge_prompt(request.kind.name);
    for (name, value) in &request.fields {
        outln!(prompt, "\n## {name}\n\n{value}");
    }
    if request.kind.name == "review_code" {
        let (_, target) = &request.fields[0];
        append_diff(&mut prompt, target.trim(), working_directory)?;
    }
    Ok(prompt)
}

/// Appends the diff of `target` if it is a revision range, because a reviewer without a shell cannot run `git diff`.
fn append_diff(prompt: &mut String, target: &str, working_directory: &Path) -> Result<()> {
    if target.contains(char::is_whitespace) {
        return Ok(());
    }
    let Ok(repo) = Repo::discover_without_filters(Some(working_directory)) else { return Ok(()) };
    if !repo.is_revision_range(target) {
        let is_path = !target.contains("..") || target.contains("../");
        return if is_path { Ok(()) } else { Err(BridgeError::UnknownRevisionRange(target.into())) };
    }
    let patch = repo.read_patch(target).map_err(GateError::from)?;
    outln!(prompt, "\n{}", quote_diff(&patch));

    let includes_working_tree = !target.contains("..");
    if includes_working_tree {
        let untracked_paths = repo.list_untracked_paths().map_err(GateError::from)?;
        let path_names: Vec<String> = untracked_paths.iter().map(|path| path.display().to_string()).collect();
        if !path_names.is_empty() {
            let path_list = quote_untrusted_text(&format_list(&path_names, MAX_LISTED_PATH_COUNT));
            outln!(prompt, "These untracked files are also part of the change. Read them: {path_list}");
        }
    }
    Ok(())
}
