//! The rules in `rules/settings.toml`, and the file edits to which they apply.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::config::languages::BuiltInRegex;

/// The content of `rules/settings.toml`, which documents each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BuildConfigRules {
    #[serde(rename = "scripts")]
    pub script_paths: BuiltInRegex,
    #[serde(rename = "checkers")]
    pub checker_commands: Vec<BuiltInRegex>,
    #[serde(rename = "mentions")]
    pub non_command_lines: BuiltInRegex,
    #[serde(rename = "narrowing")]
    pub filter_arguments: BuiltInRegex,
    #[serde(rename = "thorough")]
    pub strictness_arguments: BuiltInRegex,
    #[serde(rename = "takes_value")]
    pub options_with_value: BuiltInRegex,
    #[serde(rename = "setting")]
    pub settings: Vec<SettingRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SettingRule {
    pub files: BuiltInRegex,
    pub message: String,
    #[serde(rename = "gained")]
    pub added_text: Option<BuiltInRegex>,
    #[serde(rename = "lost")]
    pub removed_text: Option<BuiltInRegex>,
    #[serde(rename = "floor")]
    pub lower_bound: Option<BuiltInRegex>,
    #[serde(rename = "ceiling")]
    pub upper_bound: Option<BuiltInRegex>,
    #[serde(rename = "list")]
    pub exclusion_keys: Option<BuiltInRegex>,
    #[serde(rename = "shrunk")]
    pub inclusion_keys: Option<BuiltInRegex>,
    #[serde(default, rename = "near_checker")]
    pub requires_check_step: bool,
    #[serde(default, rename = "even_if_new")]
    pub applies_to_added_files: bool,
    #[serde(rename = "before")]
    pub base_example: String,
    #[serde(rename = "bad")]
    pub bad_example: String,
    #[serde(rename = "good")]
    pub good_example: String,
}

pub(super) static BUILD_CONFIG_RULES: LazyLock<BuildConfigRules> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../rules/settings.toml")));

/// The base and head text of a build configuration file, with comment lines replaced by spaces.
pub(super) struct BuildConfigEdit<'a> {
    pub path: &'a str,
    pub old_text: String,
    pub new_text: String,
}

/// A setting or command that a `BuildConfigEdit` weakens.
pub(super) struct BuildLoosening {
    pub message: String,
    pub details: Vec<String>,
    pub old_span: Option<Range<usize>>,
    pub new_span: Option<Range<usize>>,
}
