//! Masks the string values of a JSON document, so that masking cannot break its syntax or its schema.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Redacted;

/// Programs branch on the values of these keys, so they must not depend on the environment.
const IDENTIFIER_KEYS: &[&str] = &[
    "id",
    "rule",
    "ruleId",
    "check_name",
    "fingerprint",
    "verdict",
    "level",
    "severity",
    "status",
    "state",
    "kind",
    "type",
    "method",
    "decision",
    "permission",
    "permissionDecision",
    "hookEventName",
];

impl Redacted {
    /// Masks the string values of the serialized document `json`, and preserves its formatting.
    pub fn from_json(json: &str) -> Self {
        // Detection decodes escapes, so one search of the document shows whether any string needs masking.
        if *Self::new(json) == *json {
            return Self(json.to_owned());
        }
        let mut output = String::with_capacity(json.len());
        let mut key = String::new();
        let mut rest = json;
        while let Some(start) = rest.find('"') {
            output.push_str(&rest[..start]);
            rest = &rest[start..];
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            let Some(Ok(text)) = strings.next() else { break };
            let (literal, after_literal) = rest.split_at(strings.byte_offset());
            if after_literal.trim_start().starts_with(':') {
                output.push_str(&Self::known_formats_only(literal));
                key = text;
            } else {
                output.push_str(&Value::from(Self::from_field(&key, &text).0).to_string());
                key.clear();
            }
            rest = after_literal;
        }
        output.push_str(&Self::new(rest));
        Self(output)
    }

    /// Replaces `placeholder` in the constant HTML `template` with the masked document `json`.
    pub fn embed_json_in_html(template: &'static str, placeholder: &str, json: &str) -> Self {
        // Without `<`, the data cannot close its element.
        Self(template.replacen(placeholder, &Self::from_json(json).replace('<', "\\u003c"), 1))
    }

    /// Masks `text`, which is the value of the JSON member `key`.
    pub fn from_field(key: &str, text: &str) -> Self {
        if IDENTIFIER_KEYS.contains(&key) { Self::known_formats_only(text) } else { Self::new(text) }
    }
}

/// For `#[serde(serialize_with)]`, on a stored field that contains external text.
pub fn serialize_redacted<S: Serializer>(field: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    let json = serde_json::to_string(field).map_err(serde::ser::Error::custom)?;
    let redacted: Value = serde_json::from_str(&Redacted::from_json(&json)).map_err(serde::ser::Error::custom)?;
    redacted.serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_string_values_change() {
        let create_json = |password: &str| {
            format!(
                "{{\n  \"z\": [1, \"a\\\"\\ndb://app:{password}@db\"],\n  \"a\": {{\"b\": \"x://y:\", \"c\": \"@\"}}\n}}\n"
            )
        };
        assert_eq!(*Redacted::from_json(&create_json("pw")), create_json("**"));
    }
}
