//! Runs ast-grep rules. A file is parsed only if it contains a rule's required literals, and only the nodes that span
//! those literals are visited.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use ast_grep_config::RuleConfig;
use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::{Matcher, NodeMatch};
use serde_json::{Map, Value};

use super::prefilter::{Prefilter, PrefilterBuilder, RequiredLiteral};
use super::{SourceFile, SupportLang, SyntaxTree};
use crate::util::text::hash_ignoring_whitespace;

const MAX_OUTLINE_NODE_COUNT: usize = 400;

type AstGrepRule = RuleConfig<SupportLang>;

pub struct TreeMatch {
    /// The index that the caller passed to `TreeSearch::new` with the rule.
    pub rule_index: usize,
    pub span: Range<usize>,
    /// A hash of the match that is unaffected by edits to a comment or a body inside it.
    pub outline_hash: Option<u64>,
    pub message: String,
    /// Whether `message` contains the text of a metavariable.
    pub has_substitutions: bool,
}

pub struct TreeSearch<'a> {
    languages: HashMap<SupportLang, LanguageRuleSet<'a>>,
    shared_utils: &'a Map<String, Value>,
}

#[derive(Default)]
struct LanguageRuleSet<'a> {
    rules: Vec<(usize, &'a AstGrepRule)>,
    plan: OnceLock<SearchPlan>,
}

struct SearchPlan {
    literals: Vec<RequiredLiteral>,
    /// For each rule, the prefilter for the matched node and the prefilter for the rest of the file.
    prefilters: Vec<(Prefilter, Prefilter)>,
    /// For each node kind id, the indices of the rules that can match it.
    rules_by_kind: HashMap<usize, Vec<usize>>,
}

/// The byte offsets at which a rule can match.
enum CandidateOffsets {
    Empty,
    /// A matching node must span one of these sorted offsets.
    Offsets(Vec<usize>),
    Unrestricted,
}

impl CandidateOffsets {
    fn intersects_span(&self, span: &Range<usize>) -> bool {
        match self {
            Self::Empty => false,
            Self::Offsets(offsets) => offsets
                .get(offsets.partition_point(|&offset| offset < span.start))
                .is_some_and(|&offset| offset < span.end),
            Self::Unrestricted => true,
        }
    }

    fn from_union<'a>(candidate_sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut offsets = Vec::new();
        for candidates in candidate_sets {
            match candidates {
                Self::Empty => {}
                Self::Offsets(rule_offsets) => offsets.extend(rule_offsets),
                Self::Unrestricted => return Self::Unrestricted,
            }
        }
        offsets.sort_unstable();
        if offsets.is_empty() { Self::Empty } else { Self::Offsets(offsets) }
    }
}

impl<'a> TreeSearch<'a> {
    pub fn new(
        rules: impl IntoIterator<Item = (usize, &'a AstGrepRule)>,
        shared_utils: &'a Map<String, Value>,
    ) -> Self {
        let mut languages: HashMap<SupportLang, LanguageRuleSet<'a>> = HashMap::new();
        for (rule_index, rule) in rules {
            languages.entry(rule.language).or_default().rules.push((rule_index, rule));
        }
        Self { languages, shared_utils }
    }

    /// Finds every match of the rules whose index `is_selected` accepts, including matches in the scripts and styles
    /// that an HTML file embeds.
    pub fn find_matches(&self, source: &SourceFile, is_selected: impl Fn(usize) -> bool) -> Vec<TreeMatch> {
        let mut matches = Vec::new();
        if self.languages.is_empty() {
            return matches;
        }
        let Some(file_language) = source.get_language() else { return matches };
        let embedded_trees = OnceCell::new();
        for (&language, rule_set) in &self.languages {
            if language != file_language && file_language != SupportLang::Html {
                continue;
            }
            let plan = rule_set.plan.get_or_init(|| self.build_plan(language, rule_set));
            let candidates = find_rule_candidates(rule_set, plan, &source.text, &is_selected);
            if candidates.iter().all(|offsets| matches!(offsets, CandidateOffsets::Empty)) {
                continue;
            }
            let Some(tree) = source.get_tree() else { continue };
            let trees = if language == file_language {
                std::slice::from_ref(tree)
            } else {
                embedded_trees.get_or_init(|| tree.get_injections(|name| name.parse().ok())).as_slice()
            };
            for tree in trees.iter().filter(|tree| *tree.lang() == language) {
                search_tree(tree, rule_set, plan, &candidates, &mut matches);
            }
        }
        matches.sort_by_key(|tree_match| (tree_match.rule_index, tree_match.span.start));
        matches
    }

    fn build_plan(&self, language: SupportLang, rule_set: &LanguageRuleSet<'_>) -> SearchPlan {
        let mut builder = PrefilterBuilder::new(language, self.shared_utils);
        let mut rules_by_kind: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut prefilters = Vec::new();
        for (index, (_, config)) in rule_set.rules.iter().enumerate() {
            let rule_prefilters = builder.build_prefilters(config);
            prefilters
                .push((Prefilter::All(rule_prefilters.node_filters), Prefilter::All(rule_prefilters.file_filters)));
            for kind in config.matcher.potential_kinds().iter().flatten() {
                rules_by_kind.entry(kind).or_default().push(index);
            }
        }
        SearchPlan { literals: builder.literals, prefilters, rules_by_kind }
    }
}

/// The candidate offsets in `text` for each rule of `rule_set`, in order.
fn find_rule_candidates(
    rule_set: &LanguageRuleSet<'_>,
    plan: &SearchPlan,
    text: &str,
    is_selected: impl Fn(usize) -> bool,
) -> Vec<CandidateOffsets> {
    let literals = LiteralCache::new(plan, text);
    let rules = rule_set.rules.iter().zip(&plan.prefilters);
    rules
        .map(|(&(rule_index, _), (node_filter, file_filter))| {
            let can_match = literals.matches_prefilter(node_filter)
                && literals.matches_prefilter(file_filter)
                && is_selected(rule_index);
            if can_match { literals.find_candidate_offsets(node_filter) } else { CandidateOffsets::Empty }
        })
        .collect()
}

fn search_tree(
    tree: &SyntaxTree,
    rule_set: &LanguageRuleSet<'_>,
    plan: &SearchPlan,
    candidates: &[CandidateOffsets],
    matches: &mut Vec<TreeMatch>,
) {
    let all_candidates = CandidateOffsets::from_union(candidates);
    let mut cursor = tree.root().get_inner_node().walk();
    // The end offset and the name of each function or class that encloses the cursor.
    let mut scope: Vec<(usize, &str)> = Vec::new();
    loop {
        let node = cursor.node();
        let span = node.byte_range();
        if all_candidates.intersects_span(&span) {
            scope.truncate(scope.partition_point(|(end, _)| *end > span.start));
            let rule_indices = plan.rules_by_kind.get(&node.kind_id().into()).into_iter().flatten();
            for &index in rule_indices.filter(|&&index| candidates[index].intersects_span(&span)) {
                let (rule_index, config) = rule_set.rules[index];
                if let Some(node_match) = config.matcher.match_node(tree.adopt(node)) {
                    matches.push(build_match(rule_index, config, &node_match, &scope));
                }
            }
            if let Some(name) = node.child_by_field_name("body").and_then(|_| node.child_by_field_name("name")) {
                scope.push((span.end, &tree.source()[name.byte_range()]));
            }
            if cursor.goto_first_child() {
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

fn build_match(
    rule_index: usize,
    config: &AstGrepRule,
    node_match: &NodeMatch<'_, super::StrDoc<SupportLang>>,
    scope: &[(usize, &str)],
) -> TreeMatch {
    let span = node_match.range();
    let has_substitutions = config.message.contains('$');
    let message = if has_substitutions { config.get_message(node_match) } else { config.message.clone() };
    TreeMatch {
        rule_index,
        outline_hash: hash_outline(node_match.get_inner_node(), &node_match.get_doc().src, scope),
        span,
        message,
        has_substitutions,
    }
}

/// Hashes the names in `scope` and the tokens of `node`, excluding comments and bodies. Returns `None` if that takes
/// more than `MAX_OUTLINE_NODE_COUNT` nodes.
fn hash_outline(node: tree_sitter::Node<'_>, text: &str, scope: &[(usize, &str)]) -> Option<u64> {
    let mut parts: Vec<&str> = scope.iter().map(|(_, name)| *name).collect();
    let mut cursor = node.walk();
    for _ in 0..MAX_OUTLINE_NODE_COUNT {
        let node = cursor.node();
        let is_body = matches!(cursor.field_name(), Some("body" | "consequence")) || node.kind() == "block";
        let is_excluded = cursor.depth() > 0
            && (node.is_extra()
                || is_body && node.start_position().row < node.end_position().row
                || node.kind() == "block");
        if !is_excluded {
            if cursor.goto_first_child() {
                continue;
            }
            parts.push(&text[node.byte_range()]);
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(hash_ignoring_whitespace(&parts));
            }
        }
    }
    None
}

/// Records which literals of a `SearchPlan` occur in one file. Each literal is searched for on first use.
struct LiteralCache<'a> {
    literals: &'a [RequiredLiteral],
    text: &'a [u8],
    presence_flags: Vec<OnceCell<bool>>,
}

impl<'a> LiteralCache<'a> {
    fn new(plan: &'a SearchPlan, text: &'a str) -> Self {
        Self {
            literals: &plan.literals,
            text: text.as_bytes(),
            presence_flags: vec![OnceCell::new(); plan.literals.len()],
        }
    }

    fn matches_prefilter(&self, prefilter: &Prefilter) -> bool {
        match prefilter {
            Prefilter::Literal(literal_index) => *self.presence_flags[*literal_index]
                .get_or_init(|| self.literals[*literal_index].find_offsets(self.text).next().is_some()),
            Prefilter::All(parts) => parts.iter().all(|part| self.matches_prefilter(part)),
            Prefilter::Any(parts) => parts.iter().any(|part| self.matches_prefilter(part)),
        }
    }

    fn find_candidate_offsets(&self, prefilter: &Prefilter) -> CandidateOffsets {
        match prefilter {
            _ if !self.matches_prefilter(prefilter) => CandidateOffsets::Empty,
            Prefilter::Literal(literal_index) => {
                CandidateOffsets::Offsets(self.literals[*literal_index].find_offsets(self.text).collect())
            }
            Prefilter::Any(parts) => CandidateOffsets::from_union(
                &parts.iter().map(|part| self.find_candidate_offsets(part)).collect::<Vec<_>>(),
            ),
            Prefilter::All(parts) => {
                let smallest_set = parts.iter().map(|part| self.find_candidate_offsets(part)).min_by_key(
                    |candidates| match candidates {
                        CandidateOffsets::Empty => 0,
                        CandidateOffsets::Offsets(offsets) => offsets.len(),
                        CandidateOffsets::Unrestricted => usize::MAX,
                    },
                );
                smallest_set.unwrap_or(CandidateOffsets::Unrestricted)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn span_intersection_includes_start_and_excludes_end() {
        let candidates = CandidateOffsets::Offsets(vec![3, 10]);
        assert!(candidates.intersects_span(&(3..4)));
        assert!(!candidates.intersects_span(&(4..10)));
    }

    #[test]
    fn union_sorts_offsets_unless_one_set_is_unrestricted() {
        use CandidateOffsets::{Empty, Offsets, Unrestricted};
        let union = CandidateOffsets::from_union(&[Offsets(vec![9]), Empty, Offsets(vec![2])]);
        assert!(matches!(union, Offsets(offsets) if offsets == [2, 9]));
        assert!(matches!(CandidateOffsets::from_union(&[Offsets(vec![9]), Unrestricted]), Unrestricted));
    }
}
