//! Parses an option's value into an enum of the library, which does not depend on clap.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::util::choice::Choice;

/// Accepts the names and aliases of `T`.
pub(super) fn build_choice_parser<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS.iter().map(describe_variant))
        .try_map(|name| T::from_choice_name(&name).ok_or("unknown value"))
}

/// Returns the name and aliases of `variant`, with its documentation for `--help`.
pub(super) fn describe_variant(variant: &impl Choice) -> PossibleValue {
    let aliases = variant.get_serializations().iter().skip(1).copied();
    let value = PossibleValue::new(variant.get_choice_name()).aliases(aliases);
    match variant.get_documentation() {
        Some(documentation) => value.help(documentation.trim_end().trim_end_matches('.').replace('\n', " ")),
        None => value,
    }
}
