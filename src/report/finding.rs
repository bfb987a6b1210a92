//! A finding, with its level, location and fingerprint.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{CodeDiff, FindingId};
use crate::i18n::tr;
use crate::util::text::{compute_digest, replace_escapes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[schemars(!try_from)]
pub enum Level {
    Off,
    Flag,
    Block,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Flag => "flag",
            Self::Block => "block",
        }
    }
}

impl TryFrom<String> for Level {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let level = [Self::Block, Self::Flag, Self::Off]
            .into_iter()
            .find(|level| name.trim().eq_ignore_ascii_case(level.as_str()));
        level.ok_or_else(|| tr!("unknown level `{name}`, expected one of `block`, `flag`, `off`", name))
    }
}

/// A range of 1-based lines and character columns. The end column is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

/// A line of code for display, with secrets masked and long text truncated.
#[derive(Clone, Debug)]
pub struct SnippetLine {
    pub number: usize,
    pub text: String,
    /// The byte range of `text` that the finding refers to.
    pub highlight: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: FindingId,
    pub level: Level,
    /// The highest level that `[levels]` can assign. It is `Flag` for a less severe case of a blocking finding.
    pub max_level: Level,
    pub path: Option<String>,
    pub region: Option<Region>,
    pub message: String,
    /// Additional information, one line per item.
    pub details: Vec<String>,
    /// The edits that the finding is about, such as surviving mutants.
    pub diffs: Vec<CodeDiff>,
    /// All the lines of `path` that the finding is about, if `region` is only the first of them.
    pub marked_lines: Vec<RangeInclusive<usize>>,
    pub help: String,
    pub snippet: Vec<SnippetLine>,
    /// The corresponding code on the base.
    pub base_snippet: Vec<SnippetLine>,
    /// The last lines of the output of a command.
    pub output: Vec<String>,
    /// Identifies the finding across runs, independently of its line number.
    pub fingerprint: String,
    /// The reason of the waiver or approval, if the finding is waived.
    pub waiver_reason: Option<String>,
}

impl Finding {
    pub fn new(rule: FindingId, level: Level, path: Option<&str>, message: impl Into<String>, help: &str) -> Self {
        Self {
            fingerprint: compute_digest([rule.as_str(), path.unwrap_or_default()]),
            rule,
            level,
            max_level: Level::Block,
            path: path.map(str::to_owned),
            region: None,
            message: message.into(),
            details: Vec::new(),
            diffs: Vec::new(),
            marked_lines: Vec::new(),
            help: help.to_owned(),
            snippet: Vec::new(),
            base_snippet: Vec::new(),
            output: Vec::new(),
            waiver_reason: None,
        }
    }

    /// Computes the fingerprint from the rule, the path and `identity`, which must not contain translated text.
    /// Undecoded bytes count as U+FFFD, as in the fingerprints that are already stored.
    #[must_use]
    pub fn with_identity(self, identity: &[&[u8]]) -> Self {
        let lossy_parts: Vec<Cow<'_, [u8]>> = identity
            .iter()
            .map(|&part| match str::from_utf8(part).map(replace_escapes) {
                Ok(Cow::Owned(lossy_text)) => Cow::Owned(lossy_text.into_bytes()),
                _ => Cow::Borrowed(part),
            })
            .collect();
        self.with_exact_byte_identity(&lossy_parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    /// Like `with_identity`, but hashes undecoded bytes exactly, so that the approval of an edit does not cover
    /// another edit that differs only in those bytes.
    #[must_use]
    pub fn with_exact_byte_identity(mut self, identity: &[&[u8]]) -> Self {
        let rule_and_path = [self.rule.as_bytes(), self.path.as_deref().unwrap_or_default().as_bytes()];
        self.fingerprint = compute_digest(rule_and_path.iter().chain(identity));
        self
    }

    #[must_use]
    pub fn with_details(mut self, details: Vec<String>) -> Self {
        self.details = details;
        self
    }

    pub fn get_line_number(&self) -> Option<usize> {
        self.region.map(|region| region.line)
    }

    /// Returns `path:line:column`, only the path if there is no region, or `None` if there is no path.
    pub fn format_location(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.region.map_or_else(|| path.clone(), |region| format!("{path}:{}:{}", region.line, region.column)))
    }

    /// Joins the message, the details, the diffs and the help, for formats that have one text field per finding.
    pub fn format_full_text(&self) -> String {
        let mut lines = vec![self.message.clone()];
        lines.extend(self.details.iter().map(|detail| format!("- {detail}")));
        lines.extend(self.diffs.iter().flat_map(CodeDiff::format_with_heading));
        lines.push(self.help.clone());
        lines.join("\n")
    }

    pub fn compare_by_severity(&self, other: &Self) -> Ordering {
        fn get_sort_key(finding: &Finding) -> impl Ord {
            (Reverse(finding.level), &finding.path, finding.region, &finding.rule, &finding.fingerprint)
        }
        get_sort_key(self).cmp(&get_sort_key(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_finding(level: Level, path: &str, message: &str) -> Finding {
        Finding::new(FindingId::new("no-print"), level, Some(path), message, "")
    }

    #[test]
    fn fingerprint_depends_on_path_and_identity_but_not_on_message() {
        let compute_fingerprint = |path, message, identity: &str| {
            create_finding(Level::Flag, path, message).with_identity(&[identity.as_bytes()]).fingerprint
        };
        let fingerprint = compute_fingerprint("a.py", "first", "x");
        assert_eq!(fingerprint, compute_fingerprint("a.py", "second", "x"));
        assert_ne!(fingerprint, compute_fingerprint("b.py", "first", "x"));
        assert_ne!(fingerprint, compute_fingerprint("a.py", "first", "y"));
    }

    #[test]
    fn findings_sort_by_level_before_path() {
        let blocking_finding = create_finding(Level::Block, "b.py", "");
        assert!(blocking_finding.compare_by_severity(&create_finding(Level::Flag, "a.py", "")).is_lt());
        assert!(blocking_finding.compare_by_severity(&create_finding(Level::Block, "a.py", "")).is_gt());
    }

    #[test]
    fn level_parsing_ignores_case_and_whitespace() {
        assert_eq!(Level::try_from(" BLOCK ".to_owned()), Ok(Level::Block));
        assert!(Level::try_from("warn".to_owned()).is_err());
    }
}
