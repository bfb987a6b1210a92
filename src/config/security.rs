//! The `security` pack: ast-grep rules from `rules/security/`, compiled only if the pack is enabled.

use std::sync::LazyLock;

use ast_grep_config::{GlobalRules, RuleConfig};
use ast_grep_language::SupportLang;
use serde_json::Value;

use super::{PathPatterns, Rule, RuleKind, catalog};
use crate::report::{ExampleExpectation, FindingId};

const RULE_FILES: [(FindingId, &str); 5] = [
    (catalog::SECURITY_INTERNAL_ERROR, include_str!("../../rules/security/internal-error.yml")),
    (catalog::SECURITY_SHELL_CONCAT, include_str!("../../rules/security/shell-concat.yml")),
    (catalog::SECURITY_SQL_CONCAT, include_str!("../../rules/security/sql-concat.yml")),
    (catalog::SECURITY_TLS_OFF, include_str!("../../rules/security/tls-off.yml")),
    (catalog::SECURITY_UNSAFE_DESERIALIZE, include_str!("../../rules/security/unsafe-deserialize.yml")),
];

/// Parses the documents in `text`, with one copy for each grammar. JavaScript rules also apply to TypeScript and TSX.
#[expect(clippy::expect_used, reason = "the tests load every file under rules/")]
fn parse_documents(text: &str) -> Vec<(SupportLang, Value)> {
    let documents: Vec<Value> = ast_grep_config::from_multiple(text).expect("a built-in rule file is valid");
    let copy_for_each_grammar = |document: Value| {
        let declared_language =
            serde_json::from_value(document["language"].clone()).expect("a built-in rule has a language");
        let related_languages: &[_] = if declared_language == SupportLang::JavaScript {
            &[SupportLang::TypeScript, SupportLang::Tsx]
        } else {
            &[]
        };
        std::iter::once(declared_language)
            .chain(related_languages.iter().copied())
            .map(move |language| (language, document.clone()))
    };
    documents.into_iter().flat_map(copy_for_each_grammar).collect()
}

#[expect(clippy::expect_used, reason = "the tests load every file under rules/")]
fn compile_rule((id, text): (FindingId, &str)) -> Rule {
    let compile_matcher = |(language, mut document): (SupportLang, Value)| {
        document["language"] = serde_json::json!(language);
        let rule_config = serde_json::from_value(document).expect("a built-in rule is valid");
        RuleConfig::try_from(rule_config, &GlobalRules::default()).expect("a built-in rule compiles")
    };
    let definition = catalog::find_definition(&id).expect("a built-in rule is in rules/findings.toml");
    Rule {
        id: id.to_string(),
        message: crate::i18n::translate_message(&definition.summary).to_owned(),
        help: Some(crate::i18n::translate_message(&definition.help).to_owned()),
        url: None,
        level: definition.level,
        paths: None,
        exclude: PathPatterns::default(),
        kind: RuleKind::Syntax(parse_documents(text).into_iter().map(compile_matcher).collect()),
        bad_examples: Vec::new(),
        good_examples: Vec::new(),
        file: String::new(),
        offset: 0,
    }
}

pub fn get_rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| RULE_FILES.map(compile_rule).into());
    &RULES
}

/// Lists the examples of the rule `id`, each with its language.
pub fn list_examples(id: &str) -> Vec<(SupportLang, ExampleExpectation, String)> {
    let mut examples = Vec::new();
    for (language, document) in
        RULE_FILES.iter().filter(|(rule_id, _)| rule_id.as_str() == id).flat_map(|(_, text)| parse_documents(text))
    {
        for (key, expected) in [("bad", ExampleExpectation::Bad), ("good", ExampleExpectation::Good)] {
            let sources = document["metadata"][key].as_array().into_iter().flatten().filter_map(Value::as_str);
            examples.extend(sources.map(|example| (language, expected, example.to_owned())));
        }
    }
    examples
}
