//! The definitions in `rules/changed_code.toml`.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::config::conventions::LazyPathPatterns;
use crate::config::languages::BuiltInRegex;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChangedCodeRules {
    pub ignored_files: LazyPathPatterns,
    pub platform_files: LazyPathPatterns,
    pub generated_comment: BuiltInRegex,
    pub conditional_file: BuiltInRegex,
    pub conditional_attribute: BuiltInRegex,
    pub conditional_header: BuiltInRegex,
    pub kinds: NodeKinds,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeKinds {
    pub blocks: HashSet<String>,
    pub branches: HashSet<String>,
    pub conditional_expressions: HashSet<String>,
    pub functions: HashSet<String>,
    pub statements: HashSet<String>,
    pub declarations: HashSet<String>,
    pub redundant_parentheses: HashSet<String>,
    pub bindings: Vec<String>,
}

pub(super) static RULES: LazyLock<ChangedCodeRules> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../rules/changed_code.toml")));
