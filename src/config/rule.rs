//! A rule that a project defines, in TOML or in ast-grep's YAML format.

use ast_grep_config::RuleConfig;
use ast_grep_core::Language;
use ast_grep_language::SupportLang;

use super::{PathPatterns, TextPattern};
use crate::i18n::tr;
use crate::report::{Level, RuleInfo};

pub struct Rule {
    pub id: String,
    pub message: String,
    pub help: Option<String>,
    pub url: Option<String>,
    pub level: Level,
    /// `None` selects every file except for the configuration.
    pub paths: Option<PathPatterns>,
    pub exclude: PathPatterns,
    pub kind: RuleKind,
    pub bad_examples: Vec<String>,
    pub good_examples: Vec<String>,
    /// The file that defines the rule. `offset` is the byte offset of the definition.
    pub file: String,
    pub offset: usize,
}

pub enum RuleKind {
    Grep(TextPattern),
    Require(TextPattern),
    /// One matcher for each grammar: `typescript` in TOML also covers `.tsx`.
    Syntax(Vec<RuleConfig<SupportLang>>),
    ForbidImports(PathPatterns),
    Reach {
        functions: TextPattern,
        must_reach: TextPattern,
    },
    /// The description of an external check, and the id of a command that performs it.
    External {
        question: String,
        verify: Option<String>,
    },
}

impl RuleKind {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Grep(_) => "grep",
            Self::Require(_) => "require",
            Self::Syntax(_) => "pattern",
            Self::ForbidImports(_) => "forbid_imports",
            Self::Reach { .. } => "must_reach",
            Self::External { .. } => "external",
        }
    }

    /// An example is a single snippet, so it cannot test a rule that reads several files.
    pub fn can_have_examples(&self) -> bool {
        matches!(self, Self::Grep(_) | Self::Require(_) | Self::Syntax(_))
    }

    /// Serializes the matcher. Two rules have equal results if and only if their matchers are the same.
    pub fn serialize_definition(&self) -> serde_json::Value {
        match self {
            Self::Grep(pattern) | Self::Require(pattern) => {
                serde_json::json!([self.as_str(), pattern.source, pattern.multiline])
            }
            Self::ForbidImports(paths) => serde_json::json!([self.as_str(), paths.sources]),
            Self::Reach { functions, must_reach } => {
                serde_json::json!([self.as_str(), functions.source, must_reach.source])
            }
            Self::External { question, verify } => serde_json::json!([self.as_str(), question, verify]),
            Self::Syntax(matchers) => {
                matchers.iter().map(|config| serde_json::json!([config.language, config.core])).collect()
            }
        }
    }
}

impl Rule {
    pub fn is_built_in(&self) -> bool {
        self.file.is_empty()
    }

    pub fn format_help(&self) -> String {
        self.help.clone().unwrap_or_else(|| match &self.kind {
            RuleKind::Require(pattern) => tr!("Add text that matches `{}`.", pattern.source),
            RuleKind::ForbidImports(_) => {
                tr!("Remove the import, or move the shared code to a module that both sides may import.").into()
            }
            RuleKind::Reach { .. } => tr!("Call the guard in this function, or add it to the route.").into(),
            RuleKind::External { question, .. } => tr!("Fix the code, and repeat the check. {question}", question),
            _ => tr!("Change the code; `harness explain {}` shows the rule.", self.id),
        })
    }

    fn describe_matcher(&self) -> String {
        match &self.kind {
            RuleKind::Grep(pattern) => tr!("Finds each match of the regex `{}`", pattern.source),
            RuleKind::Require(pattern) => tr!("Finds each file with no match of the regex `{}`", pattern.source),
            RuleKind::ForbidImports(paths) => tr!("Finds each import that resolves to {}", paths.sources.join(", ")),
            RuleKind::Reach { functions, must_reach } => tr!(
                "Finds each function or route matching `{}` that reaches no call matching `{}`",
                functions.source,
                must_reach.source
            ),
            RuleKind::External { question, verify } => {
                let evidence = verify.as_ref().map_or(tr!("an attestation").into(), |id| format!("verify/{id}"));
                tr!("Requires {evidence} for an external check ({})", evidence, question.trim_end_matches('.'))
            }
            RuleKind::Syntax(matchers) => {
                let languages: Vec<_> = matchers.iter().map(|config| config.language.to_string()).collect();
                let rule = matchers.first().map(|config| serde_json::json!(config.rule)).unwrap_or_default();
                let matcher = match (rule["pattern"].as_str(), rule.as_object().map(serde_json::Map::len)) {
                    (Some(pattern), Some(1)) => tr!("the pattern `{pattern}`", pattern),
                    _ => tr!("the ast-grep rule `{rule}`", rule),
                };
                tr!("Finds {} code that matches {matcher}", languages.join(tr!(" and ")), matcher)
            }
        }
    }

    pub fn to_rule_info(&self) -> RuleInfo {
        let mut description = self.describe_matcher();
        for (label, patterns) in [(tr!("in"), self.paths.as_ref()), (tr!("excluding"), Some(&self.exclude))] {
            if let Some(patterns) = patterns
                && !patterns.is_empty()
            {
                description += &format!(", {label} {}", patterns.sources.join(", "));
            }
        }
        description.push('.');
        RuleInfo {
            id: self.id.clone(),
            level: self.level,
            kind: self.kind.as_str(),
            summary: self.message.clone(),
            description,
            help: self.help.clone().unwrap_or_else(|| self.message.clone()),
            file: Some(self.file.clone()),
            url: self.url.clone(),
            bad: self.bad_examples.clone(),
            good: self.good_examples.clone(),
        }
    }
}

/// Detects the grammar for `path` from its extension, ignoring case.
pub fn detect_language(path: &str) -> Option<SupportLang> {
    SupportLang::from_path(super::get_file_name(path).to_ascii_lowercase())
}
