//! Enums whose variants users select by name, in files, options and tool arguments.

use strum::{EnumMessage, VariantArray};

/// Implemented by every enum that derives `VariantArray` and `EnumMessage`.
///
/// The first `#[strum(serialize)]` value of a variant is its name, and any other is an alias.
pub trait Choice: VariantArray + EnumMessage + Copy + 'static {
    fn get_choice_name(self) -> &'static str {
        self.get_serializations().first().copied().unwrap_or_default()
    }

    /// Finds the variant with this name or alias, ignoring ASCII case.
    fn from_choice_name(name: &str) -> Option<Self> {
        let has_name =
            |variant: &Self| variant.get_serializations().iter().any(|known| known.eq_ignore_ascii_case(name));
        Self::VARIANTS.iter().copied().find(has_name)
    }
}

impl<T: VariantArray + EnumMessage + Copy + 'static> Choice for T {}

/// Declares enums whose variants have snake_case names in serde, in JSON Schema and as a [`Choice`].
macro_rules! choices {
    ($($name:ident { $($(#[$attribute:meta])* $variant:ident),+ })+) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::VariantArray, strum::EnumMessage)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($(#[$attribute])* $variant),+ }
    )+};
}
pub(crate) use choices;

/// Returns the name of `value` in files and on the command line.
pub fn format_enum_value(value: &impl Choice) -> String {
    value.get_choice_name().to_owned()
}

#[cfg(test)]
mod tests {
    use super::Choice;

    #[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray, strum::EnumMessage)]
    #[strum(serialize_all = "kebab-case")]
    enum Editor {
        PlainText,
        #[strum(serialize = "code", serialize = "vs-code")]
        Code,
    }

    #[test]
    fn first_serialization_is_the_name_and_aliases_ignore_case() {
        assert_eq!([Editor::PlainText, Editor::Code].map(Choice::get_choice_name), ["plain-text", "code"]);
        assert_eq!(Editor::from_choice_name("VS-Code"), Some(Editor::Code));
        assert_eq!(Editor::from_choice_name("other"), None);
    }
}
