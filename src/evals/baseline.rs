//! Accepts the current results of an eval as its new baseline.

use serde::Serialize;

use super::{EvalsError, Result};
use crate::checks::evals::load_baseline;
use crate::config::{has_extension, strip_verify_prefix};
use crate::gate;
use crate::repo::MAX_SOURCE_BYTES;
use crate::verify::results::{self, TrialResults};
use crate::workspace::Workspace;

/// A summary of the baseline that [`accept_eval_results`] wrote.
#[derive(Serialize)]
pub struct AcceptedBaseline {
    schema: u32,
    pub path: String,
    pub trials: usize,
    /// One message for each way in which the new baseline is weaker than the previous baseline.
    pub loosened: Vec<String>,
}

/// Overwrites the baseline of the command `id` with the results of its run on the current content.
pub fn accept_eval_results(workspace: &Workspace, id: &str) -> Result<AcceptedBaseline> {
    let eval_commands =
        workspace.get_config().commands.iter().filter_map(|command| Some((command, command.baseline.as_ref()?)));
    let Some((command, path)) = eval_commands.clone().find(|(command, _)| command.id == strip_verify_prefix(id)) else {
        let known_ids = eval_commands.map(|(command, _)| command.id.clone()).collect();
        return Err(EvalsError::UnknownEval { id: id.to_owned(), known_ids });
    };
    if has_extension(path, &["xml", "eval"]) {
        return Err(EvalsError::InvalidBaselineExtension { path: path.clone() });
    }
    let run = gate::find_current_result(workspace.get_repo(), command)?.filter(|run| run.is_usable_for(command));
    let Some(mut new_results) = run.and_then(|run| TrialResults::from_text(&run.cases?).ok()) else {
        return Err(EvalsError::NoCurrentResults { command_id: command.id.clone() });
    };
    // Ignore load errors, because overwriting a corrupt baseline is how the user fixes it.
    let old_results = load_baseline(workspace.get_files(), path).ok().flatten().unwrap_or_default();
    new_results.copy_baseline_splits(&old_results);
    let text = new_results.to_json_lines();
    if text.len() as u64 > MAX_SOURCE_BYTES {
        return Err(EvalsError::BaselineTooLarge);
    }
    workspace.write_or_remove_file(path, Some(text.as_bytes()))?;
    Ok(AcceptedBaseline {
        schema: 1,
        path: path.clone(),
        trials: new_results.trials.len(),
        loosened: results::describe_baseline_loosening(&old_results, &new_results),
    })
}
