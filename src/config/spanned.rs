//! A value from a TOML file, with its span in that file.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::problem::FileProblem;
use super::{ConfigFile, LoadError, PathPatterns, PatternAnchor};

pub(super) type SpannedStrings = Vec<Spanned<String>>;

/// Wraps `toml::Spanned`, which does not implement `JsonSchema`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub(super) struct Spanned<T>(toml::Spanned<T>);

impl<T> Spanned<T> {
    pub(super) fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T> std::ops::Deref for Spanned<T> {
    type Target = toml::Spanned<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: JsonSchema> JsonSchema for Spanned<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// Compiles `patterns`. The error points at the first invalid pattern in `file`.
pub(super) fn compile_path_patterns(
    file: &ConfigFile,
    patterns: &SpannedStrings,
    anchor: PatternAnchor,
) -> Result<PathPatterns, LoadError> {
    let sources = patterns.iter().map(|pattern| pattern.get_ref().clone()).collect();
    PathPatterns::new(sources, anchor).map_err(|error| {
        let pattern = &patterns[error.index];
        let problem = FileProblem::InvalidPathPattern { pattern: pattern.get_ref(), cause: &error.message };
        file.locate_problem(pattern.span(), problem)
    })
}
