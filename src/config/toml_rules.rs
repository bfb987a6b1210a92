//! `[[rule]]` tables.

use ast_grep_config::{GlobalRules, RuleConfig};
use ast_grep_language::SupportLang;
use serde::Deserialize;

use super::problem::RuleProblem;
use super::spanned::{Spanned, SpannedStrings, compile_path_patterns};
use super::yaml_rules::format_root_cause;
use super::{ConfigFile, LoadError, PatternAnchor, Rule, RuleKind, TextPattern, strip_verify_prefix};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::Level;
use crate::util::text;

/// An error message shows at most this much of an invalid regex.
const MAX_DISPLAYED_REGEX_LENGTH: usize = 200;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StoredRule")]
pub(super) struct RawRule {
    id: Spanned<String>,
    message: String,
    help: Option<String>,
    level: Option<Level>,
    paths: Option<Spanned<SpannedStrings>>,
    #[serde(default)]
    exclude: SpannedStrings,
    /// A regex that no line may match.
    grep: Option<Spanned<String>>,
    /// A regex that each file must match.
    require: Option<Spanned<String>>,
    multiline: Option<Spanned<bool>>,
    /// An ast-grep pattern, in `language`.
    pattern: Option<Spanned<String>>,
    language: Option<Spanned<String>>,
    /// Paths that these files may not import.
    forbid_imports: Option<Spanned<SpannedStrings>>,
    functions: Option<Spanned<String>>,
    /// A regex for the guard that each of `functions` must call, directly or indirectly.
    must_reach: Option<Spanned<String>>,
    /// A description of the external check that verifies the rule.
    external: Option<String>,
    verify: Option<Spanned<String>>,
    #[serde(default)]
    bad: Vec<String>,
    #[serde(default)]
    good: Vec<String>,
}

pub fn load_file(file: &ConfigFile) -> Result<Vec<Rule>, LoadError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct RuleFile {
        #[serde(rename = "version")]
        _version: Option<i64>,
        #[serde(default)]
        rule: Vec<RawRule>,
    }
    file.parse_toml::<RuleFile>()?.rule.into_iter().map(|raw_rule| raw_rule.compile_rule(file)).collect()
}

impl RawRule {
    pub(super) fn compile_rule(self, file: &ConfigFile) -> Result<Rule, LoadError> {
        if let Some(paths) = &self.paths
            && paths.get_ref().is_empty()
        {
            return Err(file.locate_problem(paths.span(), RuleProblem::EmptyPaths));
        }
        self.check_key_requirements(file)?;
        let kind = self.compile_kind(file)?;
        let has_examples = !self.bad.is_empty() || !self.good.is_empty();
        if has_examples && !kind.can_have_examples() {
            return Err(file.locate_problem(self.id.span(), RuleProblem::UnsupportedExamples { kind: kind.as_str() }));
        }
        let default_level = if matches!(kind, RuleKind::Reach { .. }) { Level::Flag } else { Level::Block };
        Ok(Rule {
            kind,
            paths: self
                .paths
                .map(|paths| compile_path_patterns(file, paths.get_ref(), PatternAnchor::Anywhere))
                .transpose()?,
            exclude: compile_path_patterns(file, &self.exclude, PatternAnchor::Root)?,
            offset: self.id.span().start,
            id: self.id.into_inner(),
            message: self.message,
            help: self.help,
            url: None,
            level: self.level.unwrap_or(default_level),
            bad_examples: self.bad,
            good_examples: self.good,
            file: file.path.clone(),
        })
    }

    /// Rejects a key that has no effect because the key or value that it requires is missing.
    fn check_key_requirements(&self, file: &ConfigFile) -> Result<(), LoadError> {
        let (span, key, requirement) = if let (Some(language), None) = (&self.language, &self.pattern) {
            (language.span(), "language", tr!("`pattern`; restrict other rules with `paths`"))
        } else if let (Some(multiline), None, None) = (&self.multiline, &self.grep, &self.require) {
            (multiline.span(), "multiline", tr!("`grep` or `require`"))
        } else if let (Some(verify), None) = (&self.verify, &self.external) {
            (verify.span(), "verify", "`external`")
        } else if let (Some(functions), None) = (&self.functions, &self.must_reach) {
            (functions.span(), "functions", "`must_reach`")
        } else if let (Some(must_reach), None) = (&self.must_reach, &self.functions) {
            (must_reach.span(), "must_reach", "`functions`")
        } else if let Some(paths) = self.forbid_imports.as_ref().filter(|paths| paths.get_ref().is_empty()) {
            (paths.span(), "forbid_imports", tr!("at least one path pattern"))
        } else {
            return Ok(());
        };
        Err(file.locate_problem(span, RuleProblem::IneffectiveKey { id: self.id.get_ref(), key, requirement }))
    }

    fn compile_kind(&self, file: &ConfigFile) -> Result<RuleKind, LoadError> {
        let multiline = self.multiline.as_ref().map(|multiline| *multiline.get_ref());
        let has_matcher_keys = [
            self.grep.is_some(),
            self.require.is_some(),
            self.pattern.is_some(),
            self.forbid_imports.is_some(),
            self.must_reach.is_some(),
            self.external.is_some(),
        ];
        let matcher_count = has_matcher_keys.into_iter().filter(|&is_set| is_set).count();
        let build_kind_error =
            || file.locate_problem(self.id.span(), RuleProblem::AmbiguousKind { id: self.id.get_ref() });
        if matcher_count > 1 {
            Err(build_kind_error())
        } else if let Some(regex) = &self.grep {
            compile_text_pattern(file, regex, multiline.unwrap_or(false)).map(RuleKind::Grep)
        } else if let Some(regex) = &self.require {
            compile_text_pattern(file, regex, multiline.unwrap_or(true)).map(RuleKind::Require)
        } else if let Some(pattern) = &self.pattern {
            self.compile_syntax_pattern(file, pattern)
        } else if let Some(paths) = &self.forbid_imports {
            compile_path_patterns(file, paths.get_ref(), PatternAnchor::Anywhere).map(RuleKind::ForbidImports)
        } else if let (Some(functions), Some(must_reach)) = (&self.functions, &self.must_reach) {
            Ok(RuleKind::Reach {
                functions: compile_text_pattern(file, functions, false)?,
                must_reach: compile_text_pattern(file, must_reach, false)?,
            })
        } else if let Some(question) = &self.external {
            let verify = self.verify.as_ref().map(|id| strip_verify_prefix(id.get_ref()).to_owned());
            Ok(RuleKind::External { question: question.clone(), verify })
        } else {
            Err(build_kind_error())
        }
    }

    fn compile_syntax_pattern(&self, file: &ConfigFile, pattern: &Spanned<String>) -> Result<RuleKind, LoadError> {
        let Some(language_name) = &self.language else {
            return Err(file.locate_problem(pattern.span(), RuleProblem::MissingLanguage));
        };
        let language = parse_language(file, language_name)?;
        let matcher = self.compile_matcher(pattern.get_ref(), language);
        let mut matchers = vec![matcher.map_err(|problem| file.locate_problem(pattern.span(), problem))?];
        // A pattern such as `<T>x` is invalid in TSX. No .tsx file can contain it, so the error is ignored.
        if language == SupportLang::TypeScript
            && let Ok(tsx_matcher) = self.compile_matcher(pattern.get_ref(), SupportLang::Tsx)
        {
            matchers.push(tsx_matcher);
        }
        Ok(RuleKind::Syntax(matchers))
    }

    fn compile_matcher<'a>(
        &self,
        pattern: &'a str,
        language: SupportLang,
    ) -> Result<RuleConfig<SupportLang>, RuleProblem<'a>> {
        let document = serde_json::json!({
            "id": self.id.get_ref(), "language": language, "message": self.message,
            "rule": { "pattern": pattern },
        });
        let definition = serde_json::from_value(document)
            .map_err(|error| RuleProblem::InvalidSyntaxPattern { pattern, cause: error.to_string() })?;
        RuleConfig::try_from(definition, &GlobalRules::default()).map_err(|error| {
            let cause = match error {
                ast_grep_config::RuleConfigError::MissingPotentialKinds => {
                    tr!("it does not parse as a single {language} syntax node", language)
                }
                _ => format_root_cause(&error),
            };
            RuleProblem::InvalidSyntaxPattern { pattern, cause }
        })
    }
}

fn parse_language(file: &ConfigFile, name: &Spanned<String>) -> Result<SupportLang, LoadError> {
    if let Ok(language) = name.get_ref().trim().parse() {
        return Ok(language);
    }
    let supported_names: Vec<_> =
        SupportLang::all_langs().iter().map(|language| language.to_string().to_lowercase()).collect();
    let fallback_help = tr!("Use one of: {}.", supported_names.join(", "));
    let suggestion =
        text::suggest_correction(name.get_ref(), supported_names.iter().map(String::as_str), &fallback_help);
    Err(file.locate_problem(name.span(), RuleProblem::UnknownLanguage { name: name.get_ref(), suggestion }))
}

fn compile_text_pattern(file: &ConfigFile, regex: &Spanned<String>, multiline: bool) -> Result<TextPattern, LoadError> {
    let source = regex.get_ref();
    if source.is_empty() {
        return Err(file.locate_problem(regex.span(), RuleProblem::EmptyRegex));
    }
    TextPattern::new(source, multiline).map_err(|error| {
        // The error's span maps into the file only if the TOML string has no escape sequences.
        let source_span = file.find_span(regex.span().start, source).filter(|span| span.end <= regex.span().end);
        let span = match (source_span, error.get_span()) {
            (Some(source_span), Some(error_span)) => {
                source_span.start + error_span.start..source_span.start + error_span.end
            }
            _ => regex.span(),
        };
        let problem = RuleProblem::InvalidRegex {
            regex: Redacted::new(source).truncate(MAX_DISPLAYED_REGEX_LENGTH).into(),
            cause: error.to_string(),
            suggestion: error.get_help().to_owned(),
        };
        file.locate_problem(span, problem)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_rule(keys: &str) -> Result<(&'static str, Level), String> {
        let file = ConfigFile { path: "a.toml".into(), text: format!("[[rule]]\nid = 'a'\nmessage = 'm'\n{keys}") };
        load_file(&file).map(|rules| (rules[0].kind.as_str(), rules[0].level)).map_err(|error| error.to_string())
    }

    #[test]
    fn default_level_depends_on_rule_kind() {
        assert_eq!(load_rule("grep = 'x'"), Ok(("grep", Level::Block)));
        assert_eq!(load_rule("functions = 'f'\nmust_reach = 'g'"), Ok(("must_reach", Level::Flag)));
    }

    #[test]
    fn rule_requires_exactly_one_matcher_key() {
        let expected = Err("a.toml: rule `a` must have exactly one matcher key".to_owned());
        assert_eq!(load_rule(""), expected);
        assert_eq!(load_rule("grep = 'x'\nrequire = 'y'"), expected);
    }

    #[test]
    fn ineffective_key_is_rejected() {
        let expected = Err("a.toml: `language` has no effect in rule `a`".to_owned());
        assert_eq!(load_rule("grep = 'x'\nlanguage = 'go'"), expected);
    }
}
