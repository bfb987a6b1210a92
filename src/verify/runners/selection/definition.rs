//! The runner and wrapper definitions in `rules/runners/selection/`. Its README describes each key.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::util::search::TextPattern;

macro_rules! embed_runner_files {
    ($($name:literal),*) => { [$(include_str!(concat!("../../../../rules/runners/selection/", $name, ".toml"))),*] };
}

/// The first matching definition applies, so nextest precedes cargo.
pub(super) const RUNNER_FILES: [&str; 17] = embed_runner_files!(
    "pytest",
    "unittest",
    "jest",
    "vitest",
    "mocha",
    "node",
    "bun",
    "deno",
    "playwright",
    "nextest",
    "cargo",
    "go",
    "maven",
    "gradle",
    "dotnet",
    "rspec",
    "phpunit"
);
pub(super) const WRAPPER_FILE: &str = include_str!("../../../../rules/runners/selection/wrappers.toml");

pub(super) static RUNNERS: LazyLock<Vec<RunnerDefinition>> =
    LazyLock::new(|| RUNNER_FILES.into_iter().map(parse_embedded_toml).collect());

pub(super) static WRAPPERS: LazyLock<Vec<WrapperDefinition>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct WrapperFile {
        wrapper: Vec<WrapperDefinition>,
    }
    parse_embedded_toml::<WrapperFile>(WRAPPER_FILE).wrapper
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunnerDefinition {
    pub name: String,
    pub strategy: Strategy,
    pub extensions: Vec<String>,
    pub commands: Vec<String>,
    /// Maps an entry of `commands` to the command that runs instead.
    #[serde(default)]
    pub replace_commands: BTreeMap<String, String>,
    /// Maps an entry of `commands` to the operand that it implies if it has no arguments for the runner.
    #[serde(default)]
    pub default_operands: BTreeMap<String, String>,
    #[serde(default)]
    pub required_arguments: NameList,
    pub options: OptionSyntax,
    pub add: AddedArguments,
    #[serde(default)]
    pub files: FileSyntax,
    pub names: NameSyntax,
    #[serde(default)]
    pub config: ConfigSyntax,
    /// Only the tests read the examples.
    #[serde(rename = "example")]
    _examples: serde::de::IgnoredAny,
}

/// How a runner addresses tests.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Strategy {
    Files,
    Unittest,
    Cargo,
    Go,
    Classes,
}

/// A regex that may match across lines, and is compiled on first use. If its key is omitted, it matches nothing.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub(super) struct MultilineRegex(Option<TextPattern>);

impl From<String> for MultilineRegex {
    fn from(source: String) -> Self {
        Self(Some(TextPattern::new_built_in(source, Vec::new(), true)))
    }
}

impl MultilineRegex {
    pub fn get_regex(&self) -> Option<&regex_automata::meta::Regex> {
        self.0.as_ref().map(TextPattern::get_regex)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.get_regex().is_some_and(|regex| regex.is_match(text))
    }
}

/// Names separated by whitespace. `*` at the start or end of a name matches any text.
#[derive(Default, Deserialize)]
pub(super) struct NameList(String);

impl NameList {
    pub fn contains(&self, name: &str) -> bool {
        self.0.split_whitespace().any(|pattern| {
            pattern == name
                || pattern.strip_suffix('*').is_some_and(|prefix| name.starts_with(prefix))
                || pattern.strip_prefix('*').is_some_and(|suffix| name.ends_with(suffix))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OptionSyntax {
    pub style: OptionStyle,
    pub flags: NameList,
    pub values: NameList,
    pub optional_values: NameList,
    pub lists: NameList,
    pub remove: NameList,
    pub remove_with_targets: NameList,
    pub reject: NameList,
    pub name_filters: NameList,
    pub exclude_paths: NameList,
    pub last_operand: NameList,
    pub replace_operands: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum OptionStyle {
    /// `-xv` is `-x -v`, and `-n4` is `-n 4`.
    #[default]
    Clustered,
    /// A name with one dash may have several letters.
    Whole,
    /// `--name` is `-name`.
    SingleDash,
}

/// Shell text that a selected command receives.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AddedArguments {
    pub setup: Vec<String>,
    pub always: String,
    pub stop: String,
    pub no_stop: String,
    pub with_targets: String,
    pub overrides: Vec<OptionOverride>,
}

/// Counteracts options that a configuration file sets.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OptionOverride {
    pub configured: NameList,
    pub add: String,
    #[serde(default)]
    pub only_with_targets: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FileSyntax {
    pub operands: OperandKind,
    pub escape: Escape,
    pub discovered: MultilineRegex,
    pub default_paths: Vec<String>,
    pub default_excluded_directories: Vec<String>,
    pub recursive_option: Option<String>,
    pub unsupported: MultilineRegex,
    pub discovery_overrides: BTreeMap<String, MultilineRegex>,
}

/// How a runner matches its operands against test files.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum OperandKind {
    #[default]
    Path,
    Substring,
    Regex,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Escape {
    #[default]
    None,
    Regex,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct NameSyntax {
    pub kind: NameKind,
    pub argument: String,
    pub separator: Option<String>,
    pub escape: Escape,
    pub reported_part: ReportedPart,
    pub top_level_only: bool,
    pub unsupported: MultilineRegex,
    pub class: String,
    pub method: String,
    pub nested_class_separator: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum NameKind {
    /// A test is a function, and its name is an identifier.
    #[default]
    Identifier,
    /// A test's name is a string.
    Title,
}

/// The element of a result's `name_parts` that the name filter matches.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ReportedPart {
    First,
    #[default]
    Last,
    None,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ConfigSyntax {
    pub files: Vec<ConfigFileSyntax>,
    pub option: NameList,
    pub pin_argument: Option<String>,
    pub options_variable: Option<String>,
    pub options: MultilineRegex,
    pub paths: MultilineRegex,
    pub file_names: MultilineRegex,
    pub excluded_directories: MultilineRegex,
    pub recursive: MultilineRegex,
    pub name_filter: MultilineRegex,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ConfigFileSyntax {
    pub name: String,
    /// The text that starts the runner's section, in a file that other tools share.
    #[serde(default)]
    pub section: String,
}

/// A program that runs the command in its arguments.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrapperDefinition {
    pub commands: Vec<String>,
    #[serde(default)]
    pub action: WrapperAction,
    #[serde(default)]
    pub values: NameList,
    #[serde(default)]
    pub reject: NameList,
    #[serde(default)]
    pub operand_count: usize,
    #[serde(default)]
    pub add: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum WrapperAction {
    #[default]
    Keep,
    /// Kept, except before `node`, which it would download as a package.
    RunPackage,
    /// Only sets the variables in its arguments.
    SetVariables,
    Remove,
    ReplaceWithPython,
}
