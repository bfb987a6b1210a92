//! Message translation. The English text in the source is the key of each translation.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from)]
#[schemars(rename = "Language")]
pub enum Locale {
    #[default]
    #[schemars(rename = "en")]
    English,
    #[schemars(rename = "zh-CN")]
    Chinese,
}

impl Locale {
    pub fn to_language_tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-CN",
        }
    }
}

/// Accepts language tags and POSIX locales: `zh-CN`, `zh_CN.UTF-8`, `zh-Hans`, `en-GB`.
impl FromStr for Locale {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let lower = name.trim().to_lowercase();
        let mut parts = lower.split(['.', '@']).next().unwrap_or_default().split(['-', '_']);
        match (parts.next(), parts.next()) {
            (Some("en"), _) => Ok(Self::English),
            (Some("zh"), None | Some("cn" | "sg" | "hans")) => Ok(Self::Chinese),
            _ => Err(format!("unknown language `{name}`, expected one of `en`, `zh-CN`")),
        }
    }
}

impl TryFrom<String> for Locale {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

static CURRENT_LOCALE: OnceLock<Locale> = OnceLock::new();

/// Sets the locale of this process. Only the first call has an effect.
pub fn set_locale(locale: Locale) {
    let _ = CURRENT_LOCALE.set(locale);
}

pub fn get_locale() -> Locale {
    CURRENT_LOCALE.get().copied().unwrap_or_default()
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct MessageText(#[serde(borrow = "'static")] Cow<'static, str>);

impl std::borrow::Borrow<str> for MessageText {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Translates `english` to the current locale. Must not be called with user-supplied text.
pub fn translate_message(english: &str) -> &str {
    static CHINESE_MESSAGES: LazyLock<HashMap<MessageText, MessageText>> =
        LazyLock::new(|| serde_json::from_str(include_str!("zh-CN.json")).unwrap_or_default());
    match get_locale() {
        Locale::English => english,
        Locale::Chinese => CHINESE_MESSAGES.get(english).map_or(english, |text| &text.0),
    }
}

/// Translates and formats a message. `{name}` is replaced by the argument `name`, and each `{}` by the next
/// positional argument.
/// A translation may reorder positional arguments as `{0}`, `{1}`.
macro_rules! tr {
    ($english:literal $(,)?) => {
        $crate::i18n::translate_message($english)
    };
    ($english:literal, $($value:expr),+ $(,)?) => {
        $crate::i18n::format_message($english, &[$((stringify!($value), &$value)),+])
    };
}
pub(crate) use tr;

/// Appends the result of `tr!` and a newline to `out`.
macro_rules! trln {
    ($out:expr, $($message:tt)+) => {
        {
            use std::fmt::Write as _;
            let _ = writeln!($out, "{}", $crate::i18n::tr!($($message)+));
        }
    };
}
pub(crate) use trln;

/// Splits `template` into literal segments, each with the name of the placeholder that follows it.
fn split_template(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.split_inclusive('}').map(|piece| {
        let split = piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{'));
        split.map_or((piece, None), |(text, name)| (text, Some(name)))
    })
}

pub fn format_message(english: &str, values: &[(&str, &dyn Display)]) -> String {
    let is_named = |name: &str| split_template(english).any(|(_, placeholder)| placeholder == Some(name));
    let list_positional = || values.iter().filter(|(name, _)| !is_named(name));
    let mut message = String::with_capacity(english.len() * 2);
    let mut indexes = 0..;
    for (text, placeholder) in split_template(translate_message(english)) {
        message += text;
        let value = placeholder.and_then(|name| match name.parse().ok() {
            Some(index) => list_positional().nth(index),
            None if name.is_empty() => list_positional().nth(indexes.next()?),
            None => values.iter().find(|(argument_name, _)| *argument_name == name),
        });
        if let Some((_, value)) = value {
            let _ = write!(message, "{value}");
        }
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_arguments_are_not_positional() {
        let values: [(&str, &dyn Display); 3] = [("path", &"a.py"), ("1 + 1", &2), ("count", &"{}")];
        assert_eq!(format_message("{} in {path}: {}", &values), "2 in a.py: {}");
        assert_eq!(format_message("{1} {0} {path}", &values), "{} 2 a.py");
    }

    #[test]
    fn locale_parses_from_tags_and_posix_names() {
        assert_eq!("zh_CN.UTF-8".parse::<Locale>().unwrap(), Locale::Chinese);
        assert_eq!("en-GB".parse::<Locale>().unwrap(), Locale::English);
        assert!("zh-TW".parse::<Locale>().is_err());
    }
}
