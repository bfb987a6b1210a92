//! `harness explain`.

use std::path::Path;

use miette::Diagnostic;
use thiserror::Error;

use crate::cli::CliExitCode;
use crate::cli::output::RecordFormatArgs;
use crate::config::Config;
use crate::gate;
use crate::i18n::tr;
use crate::render::rules::render_explanation;
use crate::report::CheckResult;
use crate::util::text::find_closest_match;

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// The id of a rule or of a built-in finding, such as harness/changed
    id: String,
    #[command(flatten)]
    format: RecordFormatArgs,
}

#[derive(Debug, Error, Diagnostic)]
pub(super) enum FindingIdError {
    #[error("{}", tr!("no finding has the id `{id}`", id))]
    #[diagnostic(help("{}", tr!("Did you mean `{similar_id}`?", similar_id)))]
    Misspelled { id: String, similar_id: String },
    #[error("{}", tr!("no finding has the id `{id}`", id))]
    #[diagnostic(help("{}", tr!("Run `harness rules list` to list the finding ids. A prefix or a check id is not a finding id.")))]
    Unknown { id: String },
}

/// Returns the error for an `id` that `config` does not define, with the most similar finding id if there is one.
pub(super) fn build_unknown_id_error(config: &Config, id: &str) -> FindingIdError {
    let is_prefix_or_check_id = id.ends_with('*')
        || id == CheckResult::SECRETS_HISTORY_ID
        || ["verify/", "proof/", "coverage/", "mutation/"].iter().any(|prefix| id.starts_with(prefix));
    if is_prefix_or_check_id {
        return FindingIdError::Unknown { id: id.to_owned() };
    }
    let prefixed_id = config.list_finding_ids().find(|known_id| known_id.rsplit('/').next() == Some(id));
    match find_closest_match(prefixed_id.unwrap_or(id), config.list_finding_ids()) {
        Some(similar_id) => FindingIdError::Misspelled { id: id.to_owned(), similar_id: similar_id.to_owned() },
        None => FindingIdError::Unknown { id: id.to_owned() },
    }
}

pub(super) fn run_explain_command(directory: Option<&Path>, args: &ExplainArgs) -> miette::Result<CliExitCode> {
    let config = gate::load_current_config(directory)?;
    let rule_info = config.get_rule_info(&args.id).ok_or_else(|| build_unknown_id_error(&config, &args.id))?;
    args.format.print_records(&rule_info, |styler| render_explanation(&rule_info, styler))?;
    Ok(CliExitCode::Success)
}
