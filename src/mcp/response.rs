//! Prepares a response for a model: quotes stored text as untrusted data, and paginates long responses.

use miette::{Report, Result};
use serde_json::{Map, Value, json};

use super::error::ToolError;
use super::tool::ToolEffect;
use crate::prompts::{UNTRUSTED_DATA_TAG, escape_untrusted_text, quote_untrusted_text};
use crate::redact::Redacted;
use crate::util::text::format_diagnostic;

const MAX_RESPONSE_BYTES: usize = 20_000;
/// A top-level member below this size is never paginated.
const MIN_PAGINATED_MEMBER_BYTES: usize = 1000;
/// The length to which an array is truncated inside an oversize value.
const MAX_NESTED_ITEM_COUNT: usize = 20;
const MAX_IDENTIFIER_BYTES: usize = 200;

/// The member for the server's instructions to the caller. It is not quoted, so it must never contain stored text.
pub(super) const ADVICE_KEY: &str = "advice";

/// Members whose values are enum values, or identifiers that a caller passes to other tools.
const IDENTIFIER_KEYS: &str = "id path file raw kind status state verdict level rule rule_key severity branch at date commit key part ref \
    target split decision interpretation suggestion memory mode output case eval_case_id proposal_id harness_profile_id request_id";

#[derive(Clone, Copy, PartialEq, Eq)]
enum SanitizeMode {
    /// Quotes each string in untrusted-data tags, and removes null members.
    Quote,
    /// Only escapes untrusted-data tags, so that a gate report equals the output of the CLI.
    EscapeOnly,
}

/// The position at which a paginated member continues. Its text form is `MEMBER:START`.
struct PageCursor<'a> {
    key: &'a str,
    /// An item index for an array, or a byte offset for a string.
    start: usize,
}

impl<'a> PageCursor<'a> {
    fn from_text(text: &'a str) -> Option<Self> {
        let (key, start) = text.rsplit_once(':')?;
        Some(Self { key, start: start.parse::<u32>().ok()? as usize })
    }
}

/// The sanitized part of a member that fits in one response.
struct MemberPage {
    value: Value,
    /// The start of the next page, or `None` if this is the last page.
    next_start: Option<usize>,
}

fn is_identifier(key: &str, text: &str) -> bool {
    IDENTIFIER_KEYS.split(' ').any(|identifier_key| identifier_key == key)
        && text.len() < MAX_IDENTIFIER_BYTES
        && text.chars().all(|character| character.is_alphanumeric() || "-_./:".contains(character))
}

fn remove_null_members(members: &mut Map<String, Value>, mode: SanitizeMode) {
    if mode == SanitizeMode::Quote {
        members.retain(|_, member| !member.is_null());
    }
}

fn sanitize_value(key: &str, value: &mut Value, mode: SanitizeMode) {
    match value {
        Value::String(text) => match mode {
            // An identifier is not quoted. The transport still redacts secrets in it.
            SanitizeMode::Quote if !text.is_empty() && !is_identifier(key, text) => *text = quote_untrusted_text(text),
            SanitizeMode::EscapeOnly if text.to_ascii_lowercase().contains(UNTRUSTED_DATA_TAG) => {
                *text = escape_untrusted_text(text);
            }
            _ => {}
        },
        Value::Array(items) => {
            for item in items {
                sanitize_value(key, item, mode);
            }
        }
        Value::Object(members) => {
            remove_null_members(members, mode);
            for (member_key, member) in members {
                sanitize_value(member_key, member, mode);
            }
        }
        _ => {}
    }
}

fn measure_json_bytes(value: &Value) -> usize {
    value.to_string().len()
}

/// Truncates the strings and arrays in `value`, which exceeds `MAX_RESPONSE_BYTES` and cannot be paginated.
fn truncate_value(value: &mut Value) {
    match value {
        Value::String(text) => *text = Redacted::new(text).truncate(MAX_RESPONSE_BYTES / 3).into_string(),
        Value::Array(items) => {
            let omitted_count = items.len().saturating_sub(MAX_NESTED_ITEM_COUNT);
            items.truncate(MAX_NESTED_ITEM_COUNT);
            items.iter_mut().for_each(truncate_value);
            if omitted_count > 0 {
                items.push(format!("…and {omitted_count} more. Use the CLI for the full list.").into());
            }
        }
        Value::Object(members) => members.values_mut().for_each(truncate_value),
        _ => {}
    }
}

fn truncate_and_sanitize(key: &str, mut value: Value, mode: SanitizeMode) -> Value {
    if measure_json_bytes(&value) > MAX_RESPONSE_BYTES {
        truncate_value(&mut value);
    }
    sanitize_value(key, &mut value, mode);
    value
}

/// Returns the items from index `start` that fit in `max_bytes`, and always at least one if any remain.
fn paginate_array(key: &str, items: Vec<Value>, start: usize, max_bytes: usize, mode: SanitizeMode) -> MemberPage {
    let item_count = items.len();
    let mut used_bytes = 0;
    let mut page_items = Vec::new();
    for item in items.into_iter().skip(start) {
        let item = truncate_and_sanitize(key, item, mode);
        used_bytes += measure_json_bytes(&item) + 1;
        if used_bytes > max_bytes && !page_items.is_empty() {
            break;
        }
        page_items.push(item);
    }
    let end = start + page_items.len();
    MemberPage { value: page_items.into(), next_start: (end < item_count).then_some(end) }
}

/// Returns the text from byte offset `start` that fits in `max_bytes`. The page ends at a line break if possible.
fn paginate_text(key: &str, text: &str, start: usize, max_bytes: usize, mode: SanitizeMode) -> MemberPage {
    // Redact before splitting, because part of a secret would not be detected.
    let text = Redacted::new(text);
    let start = text.floor_char_boundary(start);
    let mut end = text.floor_char_boundary(start + max_bytes * 9 / 10);
    if end < text.len()
        && let Some(newline_offset) = text[start..end].rfind('\n')
    {
        end = start + newline_offset + 1;
    }
    let mut value = Value::from(&text[start..end]);
    sanitize_value(key, &mut value, mode);
    MemberPage { value, next_start: (end < text.len()).then_some(end) }
}

/// Builds the entry of the `cut` member that tells the caller how to get the remainder of the member `key`.
fn build_truncation_notice(key: &str, next_start: usize, item_count: Option<usize>, effect: ToolEffect) -> Value {
    let cursor = format!("{key}:{next_start}");
    let extent = item_count.map(|item_count| format!(" after item {next_start} of {item_count}")).unwrap_or_default();
    let next_step = if effect.is_read_only() {
        format!("Call again with cursor \"{cursor}\". For a resource, append ?cursor={cursor} to its URI.")
    } else {
        "Use the CLI for the full output.".into()
    };
    json!({ "member": key, "cursor": cursor, ADVICE_KEY: format!("`{key}` is truncated{extent}. {next_step}") })
}

/// Sanitizes `value` and limits it to about `MAX_RESPONSE_BYTES`. With a `cursor`, the response continues the member
/// that the cursor names, and omits the other long members.
pub(super) fn build_response(value: Value, effect: ToolEffect, cursor: Option<&str>) -> Result<Value> {
    let Value::Object(mut members) = value else { return build_response(json!({ "result": value }), effect, cursor) };
    let mode = if effect == ToolEffect::GateReport { SanitizeMode::EscapeOnly } else { SanitizeMode::Quote };
    let advice = members.remove(ADVICE_KEY);
    remove_null_members(&mut members, mode);

    let mut page_cursor = None;
    if let Some(cursor_text) = cursor {
        let cursor = PageCursor::from_text(cursor_text)
            .filter(|cursor| members.contains_key(cursor.key))
            .ok_or_else(|| ToolError::InvalidCursor { cursor: cursor_text.into() })?;
        members.retain(|key, member| key == cursor.key || measure_json_bytes(member) < MIN_PAGINATED_MEMBER_BYTES);
        page_cursor = Some(cursor);
    }

    // Process the smallest members first, so that their unused share of the size limit goes to the larger ones.
    let mut members: Vec<(String, Value)> = members.into_iter().collect();
    members.sort_by_cached_key(|(_, member)| measure_json_bytes(member));
    let member_count = members.len();
    let mut remaining_bytes = MAX_RESPONSE_BYTES;
    let mut response = Map::new();
    let mut truncation_notices = Vec::new();
    for (index, (key, member)) in members.into_iter().enumerate() {
        let item_count = member.as_array().map(Vec::len);
        let start = page_cursor.as_ref().filter(|cursor| cursor.key == key).map_or(0, |cursor| cursor.start);
        let max_bytes = (remaining_bytes / (member_count - index)).max(2 * MIN_PAGINATED_MEMBER_BYTES);
        let page = match member {
            Value::Array(items) => paginate_array(&key, items, start, max_bytes, mode),
            Value::String(text) => paginate_text(&key, &text, start, max_bytes, mode),
            value => MemberPage { value: truncate_and_sanitize(&key, value, mode), next_start: None },
        };
        remaining_bytes = remaining_bytes.saturating_sub(measure_json_bytes(&page.value));
        if let Some(next_start) = page.next_start {
            truncation_notices.push(build_truncation_notice(&key, next_start, item_count, effect));
        }
        response.insert(key, page.value);
    }

    if !truncation_notices.is_empty() {
        response.insert("cut".into(), truncation_notices.into());
    }
    if let Some(advice) = advice.filter(|advice| !advice.is_null()) {
        response.insert(ADVICE_KEY.into(), advice);
    }
    Ok(response.into())
}

/// Formats `error` with its causes and its help text, escaped, redacted and truncated.
pub(super) fn format_tool_error(error: &Report) -> String {
    Redacted::new(&escape_untrusted_text(&format_diagnostic(error.as_ref())))
        .truncate(MAX_RESPONSE_BYTES / 4)
        .into_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_text_is_quoted_but_identifiers_and_advice_are_not() {
        let value = json!({ "id": "0001-a", "path": "two words", "title": "Export", "note": null, "advice": "Retry." });
        let expected = json!({
            "id": "0001-a",
            "path": quote_untrusted_text("two words"),
            "title": quote_untrusted_text("Export"),
            "advice": "Retry.",
        });
        assert_eq!(build_response(value, ToolEffect::ReadOnly, None).unwrap(), expected);
    }

    #[test]
    fn gate_report_keeps_its_text_and_null_members() {
        let report = json!({ "message": "Use the logger.", "base": null });
        assert_eq!(build_response(report.clone(), ToolEffect::GateReport, None).unwrap(), report);
    }

    #[test]
    fn text_page_ends_at_a_line_break() {
        let get_page = |start| paginate_text("text", "first\nsecond\n", start, 10, SanitizeMode::EscapeOnly);
        assert_eq!(get_page(0).value, "first\n");
        assert_eq!(get_page(0).next_start, Some(6));
        assert_eq!(get_page(6).value, "second\n");
        assert_eq!(get_page(6).next_start, None);
    }

    #[test]
    fn cursor_requires_an_existing_member_and_a_numeric_start() {
        let get_page = |cursor| build_response(json!({ "items": [1, 2, 3] }), ToolEffect::ReadOnly, Some(cursor));
        assert_eq!(get_page("items:2").unwrap(), json!({ "items": [3] }));
        for cursor in ["items", "items:-1", "other:0"] {
            assert!(get_page(cursor).is_err(), "{cursor}");
        }
    }
}
