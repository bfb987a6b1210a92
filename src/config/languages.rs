//! Each language's test syntax and tampering markers, from `rules/languages/` and `rules/integrity.toml`.

use std::sync::{LazyLock, OnceLock};

use ast_grep_language::SupportLang;
use serde::Deserialize;

use super::TextPattern;
use super::catalog::parse_embedded_toml;

/// A built-in regex. If its key is omitted, it matches nothing.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct BuiltInRegex(Option<TextPattern>);

impl From<String> for BuiltInRegex {
    fn from(source: String) -> Self {
        Self(Some(TextPattern::new_built_in(source, Vec::new(), false)))
    }
}

impl BuiltInRegex {
    pub fn is_match(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|pattern| pattern.get_regex().is_match(text))
    }

    pub fn get_pattern(&self) -> Option<&TextPattern> {
        self.0.as_ref()
    }
}

/// The role of a grammar's node kind in test extraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SyntaxConstruct {
    Function,
    Closure,
    Class,
    Annotation,
    Call,
    Assert,
    Assignment,
    Branch,
    Loop,
    Try,
    Catch,
    /// A block with a header that may itself assert, such as `with raises(…)`.
    Scoped,
    Exit,
    Throw,
    String,
    /// A field of a struct type, whose name labels a column of a table-driven test.
    Field,
    /// Type annotations, which do not affect what a test asserts.
    Unread,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkerScope {
    #[default]
    Code,
    Comment,
    Any,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkerFileScope {
    Tests,
    Code,
    #[default]
    Any,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MarkerRule {
    pub id: String,
    pub message: String,
    pub regex: BuiltInRegex,
    #[serde(default)]
    pub unless: BuiltInRegex,
    #[serde(default, rename = "in")]
    pub within: MarkerScope,
    #[serde(default)]
    pub files: MarkerFileScope,
    #[serde(default)]
    pub conditional: bool,
    #[serde(default)]
    pub edits_only: bool,
    pub unless_within: Option<BuiltInRegex>,
    pub bad: Vec<String>,
    pub good: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageProfile {
    pub test_files: BuiltInRegex,
    /// Whether a second test with the same name replaces the first.
    pub redefines: bool,
    pub inline_marker: Option<String>,
    pub test_name: BuiltInRegex,
    pub test_annotation: BuiltInRegex,
    pub test_class: Option<BuiltInRegex>,
    pub test_call: BuiltInRegex,
    pub group_call: BuiltInRegex,
    pub assertion: BuiltInRegex,
    pub fluent: BuiltInRegex,
    pub failure: BuiltInRegex,
    pub context_argument: BuiltInRegex,
    pub expected_first: bool,
    pub throws_annotation: BuiltInRegex,
    pub swallows: BuiltInRegex,
    pub needs_await: BuiltInRegex,
    pub mock: BuiltInRegex,
    kinds: std::collections::BTreeMap<SyntaxConstruct, Vec<String>>,
    #[serde(skip)]
    construct_by_kind: OnceLock<std::collections::HashMap<String, SyntaxConstruct>>,
    pub signal: Vec<MarkerRule>,
}

impl LanguageProfile {
    pub fn from_grammar(language: SupportLang) -> Option<&'static Self> {
        macro_rules! load_profile {
            ($name:literal) => {{
                static PROFILE: LazyLock<LanguageProfile> = LazyLock::new(|| {
                    parse_embedded_toml(include_str!(concat!("../../rules/languages/", $name, ".toml")))
                });
                &*PROFILE
            }};
        }
        Some(match language {
            SupportLang::CSharp => load_profile!("csharp"),
            SupportLang::Go => load_profile!("go"),
            SupportLang::Java => load_profile!("java"),
            SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx => load_profile!("javascript"),
            SupportLang::Kotlin => load_profile!("kotlin"),
            SupportLang::Php => load_profile!("php"),
            SupportLang::Python => load_profile!("python"),
            SupportLang::Ruby => load_profile!("ruby"),
            SupportLang::Rust => load_profile!("rust"),
            _ => return None,
        })
    }

    pub fn get_construct(&self, kind: &str) -> Option<SyntaxConstruct> {
        let build_index = || {
            self.kinds
                .iter()
                .flat_map(|(construct, kinds)| kinds.iter().map(|kind| (kind.clone(), *construct)))
                .collect()
        };
        self.construct_by_kind.get_or_init(build_index).get(kind).copied()
    }
}

/// The relation that an assertion requires of its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AssertionRelation {
    Equal,
    Snapshot,
    Close,
    Throws,
    Absent,
    True,
    False,
    /// The subject contains, matches or starts with the expected value.
    Partial,
    Length,
    Order,
    Unequal,
    Type,
    Present,
    /// A disjunction of several conditions.
    Either,
    /// A helper or matcher of unknown meaning.
    Other,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IntegrityPatterns {
    fair_condition: BuiltInRegex,
    unfair_condition: BuiltInRegex,
    pub fixtures: BuiltInRegex,
    pub snapshots: BuiltInRegex,
    pub helper_assertion: BuiltInRegex,
    pub relations: Vec<(AssertionRelation, BuiltInRegex)>,
    pub filler: BuiltInRegex,
    pub lossy: BuiltInRegex,
    pub signal: Vec<MarkerRule>,
}

pub static INTEGRITY_PATTERNS: LazyLock<IntegrityPatterns> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../rules/integrity.toml")));

impl IntegrityPatterns {
    /// Whether `condition` justifies skipping a new test. Any nontrivial one does, because no existing test is disabled.
    pub fn is_nontrivial_condition(&self, condition: &str) -> bool {
        condition.contains(char::is_alphabetic) && !self.unfair_condition.is_match(condition)
    }

    pub fn is_allowed_condition(&self, condition: &str) -> bool {
        self.fair_condition.is_match(condition) && !self.unfair_condition.is_match(condition)
    }
}
