//! The ids `lint/ID/CODE` of the findings of commands with `diagnostics`.

use super::{Config, VerifyCommand, catalog};
use crate::i18n::tr;
use crate::report::{FindingId, Level, RuleInfo};

impl VerifyCommand {
    pub fn create_lint_id(&self, code: &str) -> FindingId {
        catalog::LINT_GROUP.create_id(&format!("{}/{code}", self.id))
    }

    /// Whether `pattern`, an exact id or a prefix followed by `*`, can match a diagnostic of this command.
    pub fn has_matching_lint_id(&self, pattern: &str) -> bool {
        if self.diagnostics.is_none() {
            return false;
        }
        let id_prefix = self.create_lint_id("");
        pattern.strip_prefix(id_prefix.as_str()).is_some_and(|code| !code.is_empty())
            || pattern.strip_suffix('*').is_some_and(|pattern_prefix| id_prefix.starts_with(pattern_prefix))
    }
}

impl Config {
    /// Lists the commands whose diagnostics `pattern` can match.
    pub fn list_matching_linters(&self, pattern: &str) -> impl Iterator<Item = &VerifyCommand> {
        self.commands.iter().filter(move |command| command.has_matching_lint_id(pattern))
    }

    pub(super) fn find_lint_rule_info(&self, id: &str) -> Option<RuleInfo> {
        let command = self.list_matching_linters(id).next().filter(|_| !id.ends_with('*'))?;
        let code = id.strip_prefix(command.create_lint_id("").as_str())?;
        Some(RuleInfo {
            id: id.to_owned(),
            level: Level::Block,
            kind: "built-in",
            summary: tr!("The command `{}` reports a new `{code}` diagnostic.", command.id, code),
            description: tr!(
                "The linter reports this diagnostic for the change, but not for the base. It can be on a line that the change does not edit. Unless `[levels]` sets the level, an error blocks and a warning is a flag."
            )
            .into(),
            help: get_lint_help().into(),
            file: None,
            url: None,
            bad: Vec::new(),
            good: Vec::new(),
        })
    }
}

pub fn get_lint_help() -> &'static str {
    tr!("Fix the code that causes this diagnostic, then run `harness verify`.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::DiagnosticsSource;

    #[test]
    fn pattern_must_name_a_command_with_diagnostics() {
        let command = VerifyCommand::with_defaults("ruff".into(), "ruff check", "harness.toml", 0);
        assert!(!command.has_matching_lint_id("lint/ruff/F401"));
        let linter = VerifyCommand { diagnostics: Some(DiagnosticsSource::Output), ..command };
        for pattern in ["*", "lint/*", "lint/ruff/*", "lint/ruff/F4*", "lint/ruff/F401"] {
            assert!(linter.has_matching_lint_id(pattern), "{pattern}");
        }
        for pattern in ["lint/ruff", "lint/ruff/", "lint/ruff2/*", "lint/mypy/misc"] {
            assert!(!linter.has_matching_lint_id(pattern), "{pattern}");
        }
    }
}
