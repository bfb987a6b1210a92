//! Design tokens: the CSS values that style a mockup, extracted from a design system's JSON.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::catalog::parse_embedded_toml;
use super::problem::FileProblem;
use super::{ConfigFile, ConfigLayout, LoadError};
use crate::repo::Snapshot;

pub const FILE_NAME: &str = super::layout::DESIGN_TOKENS_FILE;
const VERSION: u64 = 1;
const MAX_ALIAS_DEPTH: usize = 16;
const MAX_LIST_ITEM_COUNT: usize = 8;

#[derive(Deserialize)]
struct TokenGroup {
    /// A token belongs to the group if its path or its type has one of these words.
    words: Vec<String>,
    slots: BTreeMap<String, TokenDefinition>,
}

#[derive(Deserialize)]
struct TokenDefinition {
    default: String,
    /// Suffixes of a matching token's path, in order of preference.
    names: Vec<String>,
}

static TOKEN_GROUPS: LazyLock<BTreeMap<String, TokenGroup>> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../rules/design-tokens.toml")));

#[derive(Clone, Debug, Serialize)]
pub struct DesignTokens {
    version: u64,
    pub source: String,
    /// The CSS values, by group and name.
    #[serde(flatten)]
    pub values: BTreeMap<String, BTreeMap<String, String>>,
    /// The names of the tokens that the source did not define.
    #[serde(skip)]
    pub defaulted: Vec<String>,
}

/// A token in the design system's JSON. `token_type` and `path` are normalized with `normalize_token_path`.
struct SourceToken<'a> {
    token_type: String,
    path: String,
    value: &'a Value,
}

/// Converts `colors.cardMd` to ` colors card md`, so that paths compare equal regardless of case and separators.
fn normalize_token_path(path: &str) -> String {
    let mut normalized = String::new();
    let mut previous = ' ';
    for character in path.chars() {
        let is_word_boundary = !previous.is_alphanumeric() || character.is_uppercase() && previous.is_lowercase();
        if character.is_alphanumeric() && is_word_boundary {
            normalized.push(' ');
        }
        normalized.extend(character.to_lowercase().filter(|lowercase| lowercase.is_alphanumeric()));
        previous = character;
    }
    normalized
}

/// Appends every token at or below `node` to `tokens`.
fn flatten_tokens<'a>(node: &'a Value, path: &str, inherited_type: &str, tokens: &mut Vec<SourceToken<'a>>) {
    let token_type = node["$type"].as_str().unwrap_or(inherited_type);
    let explicit_value = node.get("$value").or(node.get("value").filter(|_| node.get("unit").is_none()));
    let (None, Some(members)) = (explicit_value, node.as_object()) else {
        let value = explicit_value.unwrap_or(node);
        tokens.push(SourceToken { token_type: normalize_token_path(token_type), path: path.to_owned(), value });
        return;
    };
    for (key, member) in members {
        if key == "$root" {
            flatten_tokens(member, path, token_type, tokens);
        } else if !key.starts_with('$') {
            flatten_tokens(member, &format!("{path}{}", normalize_token_path(key)), token_type, tokens);
        }
    }
}

/// Converts `value` to CSS, following at most `remaining_alias_depth` aliases into `tokens`.
fn to_css_value(value: &Value, tokens: &[SourceToken], remaining_alias_depth: usize) -> Option<String> {
    let convert_member = |member: &Value| to_css_value(member, tokens, remaining_alias_depth);
    let resolve_alias = |alias: &str| {
        let suffix = normalize_token_path(alias);
        let target = tokens.iter().find(|token| token.path.ends_with(&suffix))?;
        to_css_value(target.value, tokens, remaining_alias_depth.checked_sub(1)?)
    };
    Some(match value {
        Value::String(text) => match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(alias) => resolve_alias(alias)?,
            None => text.trim().to_owned(),
        },
        Value::Number(number) => format!("{number}px"),
        Value::Array(items) => {
            items.iter().take(MAX_LIST_ITEM_COUNT).map(convert_member).collect::<Option<Vec<_>>>()?.join(", ")
        }
        _ if value["$ref"].is_string() => resolve_alias(value["$ref"].as_str()?.trim_end_matches("/$value"))?,
        _ if value["unit"].is_string() => format!("{}{}", value["value"].as_f64()?, value["unit"].as_str()?),
        _ if value["hex"].is_string() && value["alpha"].as_f64().is_none_or(|alpha| alpha >= 1.0) => {
            convert_member(&value["hex"])?
        }
        _ if value["colorSpace"].is_string() => format_css_color(value)?,
        // Any other object is a shadow.
        _ => {
            let lengths = ["offsetX", "offsetY", "blur", "spread"]
                .map(|key| convert_member(&value[key]).unwrap_or_else(|| "0".into()));
            format!("{} {}", lengths.join(" "), convert_member(&value["color"])?)
        }
    })
}

fn format_css_color(color: &Value) -> Option<String> {
    let format_component = |component: &Value| component.as_f64().map_or("none".into(), |number| number.to_string());
    let components = color["components"].as_array()?.iter().map(format_component).collect::<Vec<_>>().join(" ");
    let alpha = color["alpha"].as_f64().unwrap_or(1.0);
    Some(match color["colorSpace"].as_str()? {
        space @ ("hsl" | "hwb" | "lab" | "lch" | "oklab" | "oklch") => format!("{space}({components} / {alpha})"),
        space => format!("color({space} {components} / {alpha})"),
    })
}

/// Whether `value` can neither terminate a CSS declaration nor load a resource.
fn is_safe_css_value(value: &str) -> bool {
    let lowercase_value = value.to_lowercase();
    (1..300).contains(&value.len())
        && value.chars().all(|character| character.is_alphanumeric() || " #%(),./'\"+-_".contains(character))
        && ["url(", "image(", "image-set(", "src("].iter().all(|function| !lowercase_value.contains(function))
}

impl TokenGroup {
    fn contains_token(&self, token: &SourceToken) -> bool {
        let token_words = format!("{}{} ", token.token_type, token.path);
        self.words.iter().any(|word| token_words.contains(&format!(" {word} ")))
    }

    /// Returns the first safe CSS value among this group's `tokens` whose path ends with `name`.
    fn find_css_value(&self, tokens: &[SourceToken], name: &str) -> Option<String> {
        let suffix = normalize_token_path(name);
        tokens
            .iter()
            .filter(|token| token.path.ends_with(&suffix) && self.contains_token(token))
            .filter_map(|token| to_css_value(token.value, tokens, MAX_ALIAS_DEPTH))
            .find(|value| is_safe_css_value(value))
    }
}

impl DesignTokens {
    /// Returns `None` if `input` defines no token that a mockup uses.
    pub fn from_json(input: &Value, source: &str) -> Option<Self> {
        let mut source_tokens = Vec::new();
        flatten_tokens(input, "", "", &mut source_tokens);
        source_tokens.sort_by_key(|token| (token.path.contains(" dark"), token.path.len()));
        let mut tokens =
            Self { version: VERSION, source: source.to_owned(), values: BTreeMap::new(), defaulted: Vec::new() };
        let mut has_source_value = false;
        for (group_name, group) in TOKEN_GROUPS.iter() {
            for (slot, definition) in &group.slots {
                let exact_name = format!("{group_name} {slot}");
                let mut names = std::iter::once(&exact_name).chain(&definition.names);
                let value = if let Some(value) = names.find_map(|name| group.find_css_value(&source_tokens, name)) {
                    has_source_value = true;
                    value
                } else {
                    tokens.defaulted.push(format!("{group_name}.{slot}"));
                    definition.default.clone()
                };
                tokens.values.entry(group_name.clone()).or_default().insert(slot.clone(), value);
            }
        }
        has_source_value.then_some(tokens)
    }

    pub fn get_path(layout: &ConfigLayout) -> String {
        format!("{}/{FILE_NAME}", layout.dir)
    }

    pub fn from_snapshot(snapshot: &Snapshot, layout: &ConfigLayout) -> Result<Option<Self>, LoadError> {
        let Some(entry) = snapshot.get(&Self::get_path(layout)).filter(|_| layout.has_root_file) else {
            return Ok(None);
        };
        let file = ConfigFile::from_entry(snapshot, entry)?;
        let document: Value = serde_json::from_str(&file.text)
            .map_err(|cause| file.locate_problem(None, FileProblem::InvalidDesignTokens { cause }))?;
        match document["version"].as_u64().filter(|version| *version > VERSION) {
            Some(version) => Err(file.build_version_error(None, version)),
            None => Ok(Self::from_json(&document, document["source"].as_str().unwrap_or_default())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extract_accent_color(input: Value) -> Option<String> {
        DesignTokens::from_json(&input, "test").map(|tokens| tokens.values["colors"]["accent"].clone())
    }

    #[test]
    fn alias_is_resolved() {
        let input =
            serde_json::json!({ "color": { "accent": { "$value": "{color.deepBlue}" }, "deep-blue": "#336699" } });
        assert_eq!(extract_accent_color(input).as_deref(), Some("#336699"));
    }

    #[test]
    fn cyclic_alias_and_unsafe_value_are_ignored() {
        for value in ["{color.accent}", "red; display: none", "URL(a.png)"] {
            assert_eq!(extract_accent_color(serde_json::json!({ "color": { "accent": value } })), None, "{value}");
        }
    }
}
