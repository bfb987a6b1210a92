//! Lenient accessors for other tools' JSON. A missing or mistyped value is treated as empty.

use serde_json::Value;

use super::error::{ImportError, Result};
use crate::config::ConfigFile;

pub(super) fn get_str_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn get_non_blank_string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

pub(super) fn get_array_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn collect_strings(value: &Value) -> Vec<String> {
    get_array_items(value).iter().filter_map(get_non_blank_string).collect()
}

pub(super) fn parse_json_file(file: &ConfigFile) -> Result<Value> {
    serde_json::from_str(&file.text).map_err(|error| ImportError::InvalidJson { path: file.path.clone(), error })
}
