//! Typed identifiers of findings. `config::catalog` declares the built-in ones.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::Serialize;

/// The id of a built-in finding, such as `scope/outside`, or of a user-defined rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct FindingId(Cow<'static, str>);

impl FindingId {
    /// Creates the id of a rule or secret format that is loaded at run time.
    pub fn new(id: impl Into<String>) -> Self {
        Self(Cow::Owned(id.into()))
    }

    pub const fn from_static(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    pub const fn as_str(&self) -> &str {
        match &self.0 {
            Cow::Borrowed(id) => id,
            Cow::Owned(id) => id.as_str(),
        }
    }

    pub fn is_in_group(&self, group: FindingGroup) -> bool {
        group.contains_id(self)
    }
}

impl Deref for FindingId {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self)
    }
}

/// The built-in findings whose ids share the part before the `/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FindingGroup {
    pattern: &'static str,
}

impl FindingGroup {
    /// `pattern` is the id pattern that matches the entire group, such as `scope/*`.
    pub const fn from_pattern(pattern: &'static str) -> Self {
        Self { pattern }
    }

    pub const fn as_pattern(self) -> &'static str {
        self.pattern
    }

    fn get_prefix(self) -> &'static str {
        self.pattern.trim_end_matches('*')
    }

    pub fn contains_id(self, id: &str) -> bool {
        id.starts_with(self.get_prefix())
    }

    /// Returns the part of `id` after the `/`, or `None` if `id` is not in this group.
    pub fn strip_prefix(self, id: &str) -> Option<&str> {
        id.strip_prefix(self.get_prefix())
    }

    pub fn create_id(self, name: &str) -> FindingId {
        FindingId::new([self.get_prefix(), name].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUP: FindingGroup = FindingGroup::from_pattern("style/*");

    #[test]
    fn static_and_run_time_ids_are_equal() {
        assert_eq!(GROUP.create_id("tabs"), FindingId::from_static("style/tabs"));
    }

    #[test]
    fn group_matches_only_a_complete_prefix() {
        assert_eq!(GROUP.strip_prefix("style/tabs"), Some("tabs"));
        assert!(!FindingId::new("styles/tabs").is_in_group(GROUP));
        assert!(!FindingId::new("style").is_in_group(GROUP));
    }

    #[test]
    fn id_serializes_as_a_string() {
        assert_eq!(serde_json::json!(FindingId::new("no-print")), "no-print");
    }
}
