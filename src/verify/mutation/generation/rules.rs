//! Loads and compiles `rules/mutation/`. Its README describes the format.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use ast_grep_config::{DeserializeEnv, Rule, RuleSerializeError, SerializableRule};
use serde::Deserialize;

use crate::config::languages::BuiltInRegex;
use crate::state::MutationKind;
use crate::syntax::{SourceFile, SupportLang};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RuleFile {
    name_separator: Option<String>,
    variables: BTreeMap<String, String>,
    compounds: HashMap<String, Vec<String>>,
    utils: HashMap<String, SerializableRule>,
    arid: BTreeMap<String, SerializableRule>,
    operators: Vec<OperatorDefinition>,
    perturbations: Vec<Perturbation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OperatorDefinition {
    #[cfg_attr(not(test), expect(dead_code, reason = "only the examples refer to an operator by its id"))]
    pub id: String,
    pub kind: MutationKind,
    rule: SerializableRule,
    pub edit: Edit,
    pub display: Option<String>,
    /// The kinds of mutants of the same node that this operator makes redundant.
    #[serde(default)]
    pub subsumes: Vec<MutationKind>,
    /// Whether the operator applies only to a function that has no other mutant.
    #[serde(default)]
    pub fallback: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Edit {
    /// A template for the text that replaces the target.
    Template(String),
    /// The replacement for each token that the target may be, or have as a child.
    Tokens(BTreeMap<String, String>),
}

/// Code that changes a value whose declared type matches `type_regex`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Perturbation {
    #[serde(rename = "type")]
    type_regex: BuiltInRegex,
    code: String,
}

pub(super) struct Operator {
    pub definition: OperatorDefinition,
    pub matcher: Rule,
}

pub(super) struct MutationRules {
    pub name_separator: String,
    /// For each node kind that is arid if its parts are, the field names of those parts. Empty for all children.
    pub compounds: HashMap<String, Vec<String>>,
    pub arid: BTreeMap<String, Rule>,
    /// In order of decreasing value.
    pub operators: Vec<Operator>,
    pub function: Rule,
    pub named_function: Rule,
    pub named_scope: Rule,
    pub test_code: Rule,
    variables: BTreeMap<String, String>,
    perturbations: Vec<Perturbation>,
    /// Owns the utility rules, to which the other rules have only weak references.
    _environment: DeserializeEnv<SupportLang>,
}

impl MutationRules {
    pub fn from_source(source: &SourceFile) -> Option<&'static Self> {
        macro_rules! load_rules {
            ($language:ident, $($name:literal),+) => {{
                static RULES: LazyLock<MutationRules> = LazyLock::new(|| {
                    let texts = [$(include_str!(concat!("../../../../rules/mutation/", $name, ".yml"))),+];
                    MutationRules::load(SupportLang::$language, &texts)
                });
                &*RULES
            }};
        }
        Some(match source.get_language()? {
            SupportLang::Go => load_rules!(Go, "common", "go"),
            SupportLang::Java => load_rules!(Java, "common", "java"),
            SupportLang::JavaScript => load_rules!(JavaScript, "common", "javascript"),
            SupportLang::Python => load_rules!(Python, "common", "python"),
            SupportLang::Rust => load_rules!(Rust, "common", "rust"),
            SupportLang::Tsx => load_rules!(Tsx, "common", "javascript", "typescript"),
            SupportLang::TypeScript => load_rules!(TypeScript, "common", "javascript", "typescript"),
            _ => return None,
        })
    }

    /// Merges the rule files in `texts`. An entry of a later file overrides an earlier entry with the same name.
    #[expect(clippy::expect_used, reason = "tests load the built-in rules of each language")]
    fn load(language: SupportLang, texts: &[&str]) -> Self {
        let mut merged = RuleFile::default();
        for text in texts {
            let file: RuleFile = ast_grep_config::from_str(text).expect("a built-in mutation rule file is valid");
            merged.name_separator = file.name_separator.or(merged.name_separator);
            merged.variables.extend(file.variables);
            merged.compounds.extend(file.compounds);
            merged.utils.extend(file.utils);
            merged.arid.extend(file.arid);
            merged.operators.extend(file.operators);
            merged.perturbations.extend(file.perturbations);
        }
        Self::compile(language, merged).expect("the built-in mutation rules compile")
    }

    fn compile(language: SupportLang, file: RuleFile) -> Result<Self, RuleSerializeError> {
        let environment = DeserializeEnv::new(language).with_utils(&file.utils)?;
        let compile_util = |id: &str| environment.deserialize_rule(file.utils.get(id).cloned().unwrap_or_default());
        let mut arid = BTreeMap::new();
        for (id, rule) in file.arid {
            arid.insert(id, environment.deserialize_rule(rule)?);
        }
        let mut operators = Vec::new();
        for definition in file.operators {
            operators.push(Operator { matcher: environment.deserialize_rule(definition.rule.clone())?, definition });
        }
        Ok(Self {
            name_separator: file.name_separator.unwrap_or_default(),
            compounds: file.compounds,
            arid,
            operators,
            function: compile_util("function")?,
            named_function: compile_util("named-function")?,
            named_scope: compile_util("named-scope")?,
            test_code: compile_util("test-code")?,
            variables: file.variables,
            perturbations: file.perturbations,
            _environment: environment,
        })
    }

    /// Substitutes the placeholders in `template`. Returns `None` if it needs a perturbation and `type_text` has none.
    pub fn expand_template(&self, template: &str, target_text: &str, type_text: &str) -> Option<String> {
        let mut text = template.to_owned();
        for (name, value) in &self.variables {
            text = text.replace(&format!("${name}"), value);
        }
        if text.contains("$PERTURBATION") {
            text = text.replace("$PERTURBATION", &self.find_perturbation(type_text)?);
        }
        // The target is substituted last, because source text can contain what looks like a placeholder.
        Some(text.replace("$TYPE", type_text).replace("$TARGET", target_text))
    }

    fn find_perturbation(&self, type_text: &str) -> Option<String> {
        self.perturbations.iter().find_map(|perturbation| {
            let found = perturbation.type_regex.get_pattern()?.get_regex().find(type_text)?;
            if !perturbation.code.contains("$INNER") {
                return Some(perturbation.code.clone());
            }
            Some(perturbation.code.replace("$INNER", &self.find_perturbation(&type_text[found.end()..])?))
        })
    }
}
