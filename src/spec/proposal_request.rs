//! The options that describe a requested change to the spec.

use crate::config::screen::LayoutBlock;
use crate::config::spec::SpecSection;

#[derive(Clone, Debug, Default)]
pub struct ProposalRequest {
    /// `SECTION`, `SECTION/KEY`, `rule/ID` or `policy/KEY`. `SECTION` is the name of a [`SpecSection`].
    pub target: String,
    /// The reason for the proposal, which is shown to the reviewer.
    pub why: String,
    /// The title of the entry, or the text of a design rule.
    pub title: Option<String>,
    /// The Markdown below the title. It replaces the current body.
    pub body: Option<String>,
    /// Marks the entry as an assumption, which the answer to this question would resolve.
    pub question: Option<String>,
    /// Removes the entry's assumption marker and question.
    pub settled: bool,
    /// Removes the target.
    pub delete: bool,
    /// The repository path of a structure node.
    pub path: Option<String>,
    /// The key of a structure node's parent.
    pub parent: Option<String>,
    /// The kind of a new structure node, such as `module` or `screen`.
    pub kind: Option<String>,
    pub layout: Option<LayoutBlock>,
    /// The phase number of a new step.
    pub phase: Option<u32>,
    /// The rationale of a requirement. Unlike `why`, it is written to the spec.
    pub reason: Option<String>,
    /// The command that verifies a step.
    pub verify: Option<String>,
    /// For a design rule: a regex that no line may match.
    pub forbid: Option<String>,
    /// For a design rule: a regex that each file must match.
    pub require: Option<String>,
    /// The path patterns that the rule applies to.
    pub paths: Vec<String>,
    /// For `rule/ID`: `input-validation` or `object-authorization`.
    pub template: Option<String>,
    /// For `rule/ID`, the TOML keys of the rule. For `policy/KEY`, the TOML value.
    pub toml: Option<String>,
}

impl ProposalRequest {
    pub fn from_design_rule(rule: &str, scope: Option<&str>, reason: &str) -> Self {
        let title = match scope {
            None | Some("global") => rule.to_owned(),
            Some(scope) => format!("{rule} ({scope})"),
        };
        Self {
            target: SpecSection::DesignRule.as_str().into(),
            title: Some(title),
            why: reason.to_owned(),
            ..Self::default()
        }
    }
}
