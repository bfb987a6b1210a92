//! Derives the literals that a file must contain for an ast-grep rule to match in it.
//!
//! The analysis is conservative: requiring a literal that a match does not need would cause a false negative.

use std::collections::HashMap;

use ast_grep_config::RuleConfig;
use ast_grep_core::matcher::PatternNode;
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_core::{MatchStrictness, Pattern};
use memchr::memmem::Finder;
use serde_json::{Map, Value};

use super::{SupportLang, keywords};
use crate::config::literals;

/// Limits the expansion of `matches` references, whose number can double at each level of utility rules.
const MAX_REFERENCE_COUNT: usize = 256;

pub(super) struct RequiredLiteral {
    finder: Finder<'static>,
    /// True for an identifier or keyword, which does not match inside a longer word.
    is_whole_word: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl RequiredLiteral {
    fn new(text: &[u8], is_whole_word: bool) -> Self {
        Self { finder: Finder::new(text).into_owned(), is_whole_word }
    }

    pub(super) fn find_offsets<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let mut search_start = 0;
        // Advance by one byte, because occurrences may overlap.
        let offsets = std::iter::from_fn(move || {
            let offset = search_start + self.finder.find(text.get(search_start..)?)?;
            search_start = offset + 1;
            Some(offset)
        });
        offsets.filter(|&offset| !self.is_whole_word || self.is_at_word_boundary(text, offset))
    }

    fn is_at_word_boundary(&self, text: &[u8], offset: usize) -> bool {
        if text.get(offset + self.finder.needle().len()).copied().is_some_and(is_word_byte) {
            return false;
        }
        // A token may directly follow the letters that end a number or an escape: `0xfor x`, `1.e5if`, `\nname`.
        let start = text[..offset]
            .iter()
            .rposition(|&byte| !is_word_byte(byte))
            .map_or(0, |previous_offset| previous_offset + 1);
        start == offset
            || text[start].is_ascii_digit()
            || matches!(text[..start], [.., b'\\'] | [.., b'0'..=b'9', b'.'])
    }
}

#[derive(Clone)]
pub(super) enum Prefilter {
    Literal(usize),
    /// An empty list matches every file.
    All(Vec<Prefilter>),
    Any(Vec<Prefilter>),
}

#[derive(Default)]
pub(super) struct RulePrefilters {
    /// Filters that the text of the matched node must satisfy.
    pub node_filters: Vec<Prefilter>,
    /// Filters that the text of the file must satisfy.
    pub file_filters: Vec<Prefilter>,
}

impl RulePrefilters {
    fn merge_filters(&mut self, other: Self) {
        self.node_filters.extend(other.node_filters);
        self.file_filters.extend(other.file_filters);
    }

    fn into_file_filter(self) -> Prefilter {
        Prefilter::All([self.node_filters, self.file_filters].concat())
    }
}

/// Builds the prefilters for the rules of one language, and assigns an index to each distinct literal.
pub(super) struct PrefilterBuilder<'a> {
    language: SupportLang,
    shared_utils: &'a Map<String, Value>,
    literal_indices: HashMap<(Vec<u8>, bool), usize>,
    pub literals: Vec<RequiredLiteral>,
    remaining_reference_count: usize,
    /// The ids of the utility rules that are being expanded. A recursive reference adds no filter.
    expansion_stack: Vec<String>,
}

impl<'a> PrefilterBuilder<'a> {
    pub(super) fn new(language: SupportLang, shared_utils: &'a Map<String, Value>) -> Self {
        Self {
            language,
            shared_utils,
            literal_indices: HashMap::new(),
            literals: Vec::new(),
            remaining_reference_count: 0,
            expansion_stack: Vec::new(),
        }
    }

    pub(super) fn build_prefilters(&mut self, config: &RuleConfig<SupportLang>) -> RulePrefilters {
        // ast-grep keeps the parts of a compiled rule private, so its serialised form is read.
        let rule_core = serde_json::json!(config.core);
        self.remaining_reference_count = MAX_REFERENCE_COUNT;
        let mut prefilters = self.analyze_rule(&rule_core["rule"], &rule_core["utils"]);
        if let (Some(constraints), Some(pattern)) =
            (rule_core["constraints"].as_object(), self.compile_pattern(&rule_core["rule"]["pattern"]))
        {
            // A constraint is enforced only if its metavariable is always captured.
            for (_, constraint) in constraints.iter().filter(|(name, _)| has_capture(&pattern.node, name)) {
                prefilters.merge_filters(self.analyze_rule(constraint, &rule_core["utils"]));
            }
        }
        prefilters
    }

    fn analyze_rule(&mut self, rule: &Value, utils: &Value) -> RulePrefilters {
        let mut prefilters = RulePrefilters::default();
        for (key, value) in rule.as_object().into_iter().flatten() {
            let subrules = value.as_array().into_iter().flatten();
            match (key.as_str(), value.as_str()) {
                ("pattern", _) => {
                    if let Some(pattern) = self.compile_pattern(value) {
                        self.collect_terminals(&pattern.node, &pattern.strictness, &mut prefilters.node_filters);
                    }
                }
                ("kind", Some(kind)) => {
                    for group in keywords::list_required_keywords(self.language, kind.trim()) {
                        prefilters.node_filters.push(Prefilter::Any(
                            group.iter().map(|keyword| self.intern_literal(keyword.as_bytes(), true)).collect(),
                        ));
                    }
                }
                ("regex", Some(regex)) => {
                    let alternatives = regex_syntax::parse(regex)
                        .map(|hir| literals::extract_required_literals(&hir, false))
                        .unwrap_or_default();
                    if !alternatives.is_empty() {
                        prefilters.node_filters.push(Prefilter::Any(
                            alternatives.iter().map(|text| self.intern_literal(text, false)).collect(),
                        ));
                    }
                }
                ("has", _) => prefilters.merge_filters(self.analyze_rule(value, utils)),
                ("inside" | "precedes" | "follows", _) => {
                    prefilters.file_filters.push(self.analyze_rule(value, utils).into_file_filter())
                }
                ("all", _) => {
                    for subrule in subrules {
                        prefilters.merge_filters(self.analyze_rule(subrule, utils));
                    }
                }
                ("any", _) => {
                    let alternatives: Vec<RulePrefilters> =
                        subrules.map(|subrule| self.analyze_rule(subrule, utils)).collect();
                    prefilters.node_filters.push(Prefilter::Any(
                        alternatives
                            .iter()
                            .map(|alternative| Prefilter::All(alternative.node_filters.clone()))
                            .collect(),
                    ));
                    prefilters
                        .file_filters
                        .push(Prefilter::Any(alternatives.into_iter().map(RulePrefilters::into_file_filter).collect()));
                }
                ("matches", Some(id))
                    if self.remaining_reference_count > 0
                        && self.expansion_stack.iter().all(|expanding_id| expanding_id != id) =>
                {
                    prefilters.merge_filters(self.analyze_utility_rule(id, utils));
                }
                _ => {}
            }
        }
        prefilters
    }

    /// Analyzes the utility rule `id`. A rule in `utils` takes precedence over a shared rule with the same id.
    fn analyze_utility_rule(&mut self, id: &str, utils: &Value) -> RulePrefilters {
        self.expansion_stack.push(id.to_owned());
        self.remaining_reference_count -= 1;
        let shared_util = self.shared_utils.get(id).filter(|util| util["language"] == serde_json::json!(self.language));
        let prefilters = match (utils.get(id), shared_util) {
            (Some(local_util), _) => self.analyze_rule(local_util, utils),
            (None, Some(shared_util)) => self.analyze_rule(&shared_util["rule"], &shared_util["utils"]),
            (None, None) => RulePrefilters::default(),
        };
        self.expansion_stack.pop();
        prefilters
    }

    fn compile_pattern(&self, pattern_definition: &Value) -> Option<Pattern> {
        let context = pattern_definition.as_str().or(pattern_definition["context"].as_str())?;
        let pattern = match pattern_definition["selector"].as_str() {
            Some(selector) => Pattern::contextual(context, selector, self.language),
            None => Pattern::try_new(context, self.language),
        };
        let strictness = pattern_definition["strictness"].as_str().map_or(Ok(MatchStrictness::Smart), str::parse);
        Some(pattern.ok()?.with_strictness(strictness.ok()?))
    }

    fn collect_terminals(&mut self, node: &PatternNode, strictness: &MatchStrictness, filters: &mut Vec<Prefilter>) {
        use MatchStrictness::{Cst, Signature, Smart, Template};
        match node {
            _ if matches!(strictness, Signature | Template) => {}
            PatternNode::MetaVar { .. } => {}
            PatternNode::Terminal { text, is_named, kind_id } => {
                let grammar = self.language.get_ts_language();
                let kind = grammar.node_kind_for_id(*kind_id).unwrap_or_default();
                let is_word = text.bytes().all(is_word_byte);
                // ast-grep compares an unnamed token by its kind alone.
                let is_keyword = !is_named && is_word && kind == text && matches!(strictness, Cst | Smart);
                if !text.is_empty() && (*is_named || is_keyword && keywords::has_fixed_spelling(self.language, text)) {
                    filters.push(
                        self.intern_literal(text.as_bytes(), is_word && (is_keyword || kind.ends_with("identifier"))),
                    );
                }
            }
            PatternNode::Internal { children, .. } => {
                // ast-grep skips the unnamed tokens that follow `$$$`.
                let mut follows_ellipsis = false;
                for child in children {
                    if !(follows_ellipsis && child.is_trivial()) {
                        self.collect_terminals(child, strictness, filters);
                        follows_ellipsis = matches!(
                            child,
                            PatternNode::MetaVar { meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_) }
                        );
                    }
                }
            }
        }
    }

    fn intern_literal(&mut self, text: &[u8], is_token: bool) -> Prefilter {
        let is_whole_word = is_token && keywords::has_word_boundaries(self.language);
        Prefilter::Literal(*self.literal_indices.entry((text.to_vec(), is_whole_word)).or_insert_with(|| {
            self.literals.push(RequiredLiteral::new(text, is_whole_word));
            self.literals.len() - 1
        }))
    }
}

fn has_capture(node: &PatternNode, name: &str) -> bool {
    match node {
        PatternNode::MetaVar { meta_var } => {
            matches!(meta_var, MetaVariable::Capture(capture_name, true) if capture_name == name)
        }
        PatternNode::Terminal { .. } => false,
        PatternNode::Internal { children, .. } => children.iter().any(|child| has_capture(child, name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_literal_offsets(literal: &str, is_whole_word: bool, text: &str) -> Vec<usize> {
        RequiredLiteral::new(literal.as_bytes(), is_whole_word).find_offsets(text.as_bytes()).collect()
    }

    #[test]
    fn overlapping_occurrences_are_found() {
        assert_eq!(find_literal_offsets("aa", false, "aaab"), [0, 1]);
    }

    #[test]
    fn whole_word_literal_does_not_match_inside_identifier() {
        assert_eq!(find_literal_offsets("eval", true, "my_eval evaluate eval("), [17]);
    }

    #[test]
    fn whole_word_literal_matches_directly_after_number() {
        assert_eq!(find_literal_offsets("if", true, "1.e5if x"), [4]);
    }
}
