//! `harness doctor`.

use std::path::Path;

use serde_json::json;

use crate::cli::CliExitCode;
use crate::cli::output::RecordFormatArgs;
use crate::i18n::{tr, trln};
use crate::install;
use crate::repo::Repo;
use crate::report::Level;
use crate::util::text::{escape_hidden_chars, format_count, outln};

pub(super) fn run_doctor_command(directory: Option<&Path>, format: &RecordFormatArgs) -> miette::Result<CliExitCode> {
    let checks = install::run_doctor_checks(&Repo::discover_repository(directory)?);
    let problem_count = checks.iter().filter(|check| !check.ok).count();
    format.print_records(&json!({ "schema": 1, "ok": problem_count == 0, "checks": checks }), |styler| {
        let mut text = String::new();
        for check in &checks {
            let status_label = if check.ok {
                styler.apply_level_color(Level::Off, "ok     ")
            } else {
                styler.apply_level_color(Level::Block, "problem")
            };
            outln!(text, "{status_label}  {}  {}", styler.apply_bold(&check.id), escape_hidden_chars(&check.message));
            if let Some(fix) = &check.fix {
                outln!(text, "         {} {}", styler.apply_dim(tr!("fix:")), escape_hidden_chars(fix));
            }
        }
        if problem_count == 0 {
            trln!(text, "\nNo problem was found.");
        } else {
            outln!(text, "\n{}.", format_count(problem_count, tr!("problem")));
        }
        text
    })?;
    Ok(CliExitCode::from_failure_flag(problem_count > 0))
}
