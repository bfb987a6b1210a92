//! The JSON format in which a model submits a complete spec, and its validation.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::normalize_relative_path;
use crate::config::screen::LayoutBlock;
use crate::i18n::tr;
use crate::util::choice::choices;
use crate::util::text::to_slug;

/// A structure with more nodes than this must have a hierarchy.
const MAX_FLAT_NODE_COUNT: usize = 6;
const MAX_TITLE_CHARS: usize = 200;

choices! {
    EntryConfidence { #[default] Certain, Assumption }
    NodeKind { #[default] Module, Entity, Screen, Flow, Component }
}

/// Defines structs that have `key`, `title`, `confidence` and `question` in addition to the listed fields.
macro_rules! define_draft_entries {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $field_type:ty),* })*) => {$(
        #[derive(Clone, Default, Deserialize, JsonSchema)]
        pub(super) struct $name {
            pub key: String,
            pub title: String,
            $($(#[$attribute])* #[serde(default)] pub $field: $field_type,)*
            #[serde(default)]
            pub confidence: EntryConfidence,
            /// For an assumption: the question to ask the user
            pub question: Option<String>,
        }

        impl HasEntryHeader for $name {
            fn get_header(&self) -> DraftEntryHeader<'_> {
                DraftEntryHeader {
                    key: self.key.trim(),
                    title: &self.title,
                    is_assumption: self.confidence == EntryConfidence::Assumption,
                    question: trim_non_empty(self.question.as_ref()),
                }
            }
        }
    )*};
}

/// The fields that all draft entries share.
pub(super) struct DraftEntryHeader<'a> {
    pub key: &'a str,
    pub title: &'a str,
    pub is_assumption: bool,
    pub question: Option<&'a str>,
}

pub(super) trait HasEntryHeader {
    fn get_header(&self) -> DraftEntryHeader<'_>;
}

define_draft_entries! {
    DraftStatement { body: Option<String> }
    DraftNode {
        kind: NodeKind,
        /// The key of the parent node
        parent: Option<String>,
        /// A file or directory, relative to the repository root
        path: Option<String>,
        description: Option<String>,
        layout: Option<LayoutBlock>
    }
    DraftPattern { body: Option<String>, layout: Option<LayoutBlock> }
    DraftRequirement {
        /// One sentence: When TRIGGER, the system shall RESPONSE
        #[serde(rename = "ears")]
        ears_statement: Option<String>,
        #[serde(rename = "why")]
        reason: Option<String>
    }
    DraftStep {
        phase: Option<u32>,
        body: Option<String>,
        /// A shell command that passes when the step is complete
        verify: Option<String>
    }
}

impl DraftNode {
    pub fn get_parent_key(&self) -> Option<&str> {
        trim_non_empty(self.parent.as_ref())
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct DraftDesignRule {
    pub rule: String,
    pub scope: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["constitution", "structure", "requirements", "steps"]))]
pub(super) struct SpecDraft {
    pub constitution: Vec<DraftStatement>,
    pub structure: Vec<DraftNode>,
    pub requirements: Vec<DraftRequirement>,
    pub steps: Vec<DraftStep>,
    pub design: Vec<DraftPattern>,
    pub design_rules: Vec<DraftDesignRule>,
    pub decisions: Vec<DraftStatement>,
}

pub(super) fn trim_non_empty(text: Option<&String>) -> Option<&str> {
    text.map(|text| text.trim()).filter(|text| !text.is_empty())
}

/// Validates the shared fields of `entries`, which are the value of the draft's field `section`.
fn list_header_errors<T: HasEntryHeader>(section: &str, entries: &[T]) -> Vec<String> {
    let is_keyed_by_title = !matches!(section, "requirements" | "steps");
    let mut seen_keys = HashSet::new();
    let mut seen_slugs = HashSet::new();
    let mut errors = Vec::new();
    for entry in entries {
        let DraftEntryHeader { key, title, is_assumption, question } = entry.get_header();
        let mut add_error = |problem: &str| errors.push(tr!("In {section}, `{key}` {problem}.", section, key, problem));
        let slug = to_slug(title);
        if slug.is_empty() {
            add_error(tr!("has no letter or digit in its title"));
        }
        if title.chars().count() > MAX_TITLE_CHARS {
            add_error(tr!("has a title of over 200 characters"));
        }
        if !seen_keys.insert(key.to_lowercase()) {
            add_error(tr!("has the same key as another entry"));
        }
        if is_keyed_by_title && !seen_slugs.insert(slug) {
            add_error(tr!("has the same title as another entry, ignoring case and punctuation"));
        }
        if is_assumption && question.is_none() {
            add_error(tr!("is an assumption with no question"));
        }
    }
    errors
}

impl SpecDraft {
    /// Appends the parent's title to each node title that is not unique, because a node's key in the spec is derived
    /// from its title.
    pub fn disambiguate_node_titles(&mut self) {
        let title_by_key: HashMap<String, String> =
            self.structure.iter().map(|node| (node.key.trim().to_owned(), node.title.clone())).collect();
        let mut count_by_slug = HashMap::<String, usize>::new();
        for title in title_by_key.values() {
            *count_by_slug.entry(to_slug(title)).or_default() += 1;
        }
        for node in &mut self.structure {
            let is_duplicate = count_by_slug.get(&to_slug(&node.title)).is_some_and(|count| *count > 1);
            if is_duplicate && let Some(parent_title) = node.get_parent_key().and_then(|key| title_by_key.get(key)) {
                node.title = format!("{} ({parent_title})", node.title.trim());
            }
        }
    }

    /// Returns one sentence for each error that prevents the draft from being written.
    pub fn list_validation_errors(&self) -> Vec<String> {
        let mut errors = Vec::new();
        if self.structure.is_empty() {
            errors.push(tr!("The draft is empty: its structure has no node.").into());
        }
        errors.extend(list_header_errors("constitution", &self.constitution));
        errors.extend(list_header_errors("structure", &self.structure));
        errors.extend(list_header_errors("design", &self.design));
        errors.extend(list_header_errors("requirements", &self.requirements));
        errors.extend(list_header_errors("steps", &self.steps));
        errors.extend(list_header_errors("decisions", &self.decisions));

        let node_layouts = self.structure.iter().map(|node| (&node.key, &node.layout));
        let pattern_layouts = self.design.iter().map(|pattern| (&pattern.key, &pattern.layout));
        for (key, layout) in node_layouts.chain(pattern_layouts) {
            if let Some(cause) = layout.as_ref().and_then(LayoutBlock::find_validation_error) {
                errors.push(tr!("The layout of `{key}` is invalid: {cause}.", key, cause));
            }
        }
        for step in &self.steps {
            if trim_non_empty(step.verify.as_ref()).is_some_and(|command| command.contains('\n')) {
                errors.push(tr!("The command of `{}` has several lines. Join them with &&.", step.key));
            }
        }
        errors.extend(self.list_tree_errors());
        errors
    }

    fn list_tree_errors(&self) -> Vec<String> {
        let parent_by_key: HashMap<&str, Option<&str>> =
            self.structure.iter().map(|node| (node.key.trim(), node.get_parent_key())).collect();
        let mut errors = Vec::new();
        if self.structure.len() > MAX_FLAT_NODE_COUNT && parent_by_key.values().all(Option::is_none) {
            errors.push(tr!("The structure is flat: none of its {} nodes has a parent.", self.structure.len()));
        }
        for node in &self.structure {
            let key = node.key.trim();
            let mut ancestors =
                std::iter::successors(parent_by_key[key], |ancestor| parent_by_key.get(ancestor).copied().flatten())
                    .take(parent_by_key.len());
            if let Some(parent) = parent_by_key[key]
                && !parent_by_key.contains_key(parent)
            {
                errors.push(tr!("The node `{key}` has the unknown parent `{parent}`.", key, parent));
            } else if ancestors.any(|ancestor| ancestor == key) {
                errors.push(tr!("The node `{key}` is in a cycle of parents.", key));
            }
            if let Some(path) = trim_non_empty(node.path.as_ref())
                && let Err(cause) = normalize_relative_path(path.trim_start_matches('/'))
            {
                errors.push(tr!("The path of `{key}` is invalid: {cause}.", key, cause));
            }
        }
        errors
    }

    /// Returns the omissions that the user should review. They do not cause a retry.
    pub fn list_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for node in &self.structure {
            match node.kind {
                NodeKind::Screen if node.layout.is_none() => {
                    warnings.push(tr!("The screen `{}` has no layout.", node.title));
                }
                NodeKind::Module | NodeKind::Component if trim_non_empty(node.path.as_ref()).is_none() => {
                    warnings.push(tr!("`{}` has no path.", node.title));
                }
                _ => {}
            }
        }
        for requirement in &self.requirements {
            if trim_non_empty(requirement.ears_statement.as_ref()).is_none() {
                warnings.push(tr!("The requirement `{}` has only a title.", requirement.title));
            }
        }
        for step in &self.steps {
            if trim_non_empty(step.verify.as_ref()).is_none() {
                warnings.push(tr!("The step `{}` has no command.", step.title));
            }
        }
        let root_count = self.structure.iter().filter(|node| node.get_parent_key().is_none()).count();
        if root_count > MAX_FLAT_NODE_COUNT {
            warnings.push(tr!("{root_count} nodes have no parent.", root_count));
        }
        if self.steps.is_empty() && !self.requirements.is_empty() {
            warnings.push(tr!("The spec has requirements but no steps.").into());
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `nodes` is a key, a title and a parent key.
    fn build_draft(nodes: &[(&str, &str, &str)]) -> SpecDraft {
        let structure = nodes.iter().map(|&(key, title, parent)| DraftNode {
            key: key.into(),
            title: title.into(),
            parent: Some(parent.into()),
            ..DraftNode::default()
        });
        SpecDraft { structure: structure.collect(), ..SpecDraft::default() }
    }

    #[test]
    fn duplicate_node_title_receives_the_parent_title() {
        let mut draft = build_draft(&[("a", "API", ""), ("b", "Models", "a"), ("c", "models", "")]);
        assert_eq!(draft.list_validation_errors().len(), 1);
        draft.disambiguate_node_titles();
        assert_eq!(draft.structure[1].title, "Models (API)");
        assert!(draft.list_validation_errors().is_empty());
    }

    #[test]
    fn parent_cycle_and_unknown_parent_are_errors() {
        let draft = build_draft(&[("a", "A", "a"), ("b", "B", "a"), ("c", "C", "missing")]);
        assert_eq!(
            draft.list_validation_errors(),
            ["The node `a` is in a cycle of parents.", "The node `c` has the unknown parent `missing`."]
        );
    }
}
