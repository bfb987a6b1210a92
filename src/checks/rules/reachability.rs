//! Evaluates `must_reach` rules, which report functions that have no call chain to a guard function.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::unscanned::build_depth_limit_occurrence;
use crate::analysis::FindingLocator;
use crate::analysis::base_matching::Occurrence;
use crate::analysis::call_graph::{CallGraph, CallGraphFile, FunctionDefinition, FunctionReference};
use crate::analysis::imports::{self, Import, ImportResolver};
use crate::checks::CheckContext;
use crate::config::{Rule, RuleKind, TextPattern};
use crate::i18n::tr;
use crate::repo::{FileChange, Result};
use crate::report::{Finding, FindingId};
use crate::util::text::{contains_word, format_list, hash_ignoring_whitespace};

const MAX_LISTED_CALL_COUNT: usize = 12;

pub(super) fn check_reachability(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let create_graph = |snapshot| CallGraph::new(ImportResolver::new(snapshot, context.sources));
    let head_graph = create_graph(&context.change.head);
    let base_graph = OnceLock::new();
    let get_base_graph = || base_graph.get_or_init(|| create_graph(context.change.get_base_snapshot()));
    let mut findings = Vec::new();
    for rule in context.config.list_active_rules() {
        let RuleKind::Reach { functions, must_reach } = &rule.kind else { continue };
        let checker = ReachabilityChecker {
            context,
            rule,
            function_pattern: functions,
            guard_pattern: must_reach,
            route_files: Default::default(),
        };
        let has_removed_guard_path =
            |file: &FileChange| checker.has_removed_guard_path(file, &head_graph, get_base_graph());
        findings.extend(context.collect_cross_file_findings(
            &|path| checker.covers_path(path),
            context.change.files.par_iter().filter(|file| file.old.is_some()).any(has_removed_guard_path),
            |source| checker.scan_functions(&head_graph, &source.path),
            |source| checker.scan_functions(get_base_graph(), &source.path),
        )?);
    }
    head_graph.resolver.check_read_error()?;
    if let Some(graph) = base_graph.get() {
        graph.resolver.check_read_error()?;
    }
    Ok(findings)
}

/// Returns the statement text and resolved targets that identify `import` across versions of `file`.
fn build_import_key<'f>(file: &'f CallGraphFile, import: &'f Import) -> (&'f str, &'f [String]) {
    (&file.source.text[import.statement.clone()], &import.targets)
}

struct ReachabilityChecker<'a> {
    context: &'a CheckContext<'a>,
    rule: &'a Rule,
    function_pattern: &'a TextPattern,
    guard_pattern: &'a TextPattern,
    /// The files in the rule's scope that may register routes: index 0 for the head, and 1 for the base.
    route_files: [OnceLock<Vec<Arc<CallGraphFile>>>; 2],
}

impl ReachabilityChecker<'_> {
    fn covers_path(&self, path: &str) -> bool {
        imports::is_supported(path) && self.context.config.is_in_rule_scope(self.rule, path)
    }

    /// Searches for a call chain from `references` to the guard. The error lists the calls that were reached.
    fn search_guard_call(
        &self,
        graph: &CallGraph<'_>,
        file: &Arc<CallGraphFile>,
        references: &[FunctionReference],
    ) -> std::result::Result<(), Vec<String>> {
        graph.search_call_chain(file, references, &|name| self.guard_pattern.get_regex().is_match(name))
    }

    /// Whether `change` removes a call chain to the guard, in which case unchanged files must also be scanned.
    fn has_removed_guard_path(
        &self,
        change: &FileChange,
        head_graph: &CallGraph<'_>,
        base_graph: &CallGraph<'_>,
    ) -> bool {
        let old_file = change.old.as_ref().filter(|entry| imports::is_supported(&entry.path));
        let Some(old_file) = old_file.and_then(|entry| base_graph.load_file(&entry.path)) else {
            return imports::can_affect_import_resolution(change.get_path());
        };
        let new_file = change.new.as_ref().and_then(|entry| head_graph.load_file(&entry.path));
        if new_file.as_ref().is_some_and(|new_file| {
            new_file.source.text.starts_with(&old_file.source.text) && change.get_removed_path().is_none()
        }) {
            return false;
        }
        let new_file = new_file.filter(|_| change.get_removed_path().is_none());
        let head_imports: HashSet<_> = new_file
            .iter()
            .flat_map(|new_file| {
                head_graph.list_imports(new_file).iter().map(|import| build_import_key(new_file, import))
            })
            .collect();
        let removed_imports: Vec<_> = base_graph
            .list_imports(&old_file)
            .iter()
            .map(|import| build_import_key(&old_file, import))
            .filter(|import| !head_imports.contains(import))
            .collect();
        // A file without functions, such as an index module, may re-export the guard.
        let can_reach_guard = |path: &String| {
            let list_references = |file: &CallGraphFile| {
                file.list_functions().iter().flat_map(|function| function.references.clone()).collect::<Vec<_>>()
            };
            base_graph.load_file(path).is_some_and(|file| {
                file.list_functions().is_empty()
                    || self.search_guard_call(base_graph, &file, &list_references(&file)).is_ok()
            })
        };
        if old_file.list_functions().is_empty() {
            return removed_imports.iter().flat_map(|(_, targets)| *targets).any(can_reach_guard);
        }
        let list_head_versions = |name: &'_ str| {
            let functions = new_file
                .iter()
                .flat_map(|new_file| new_file.list_functions().iter().map(move |function| (new_file, function)));
            functions.filter(|(_, function)| function.name == name).collect::<Vec<_>>()
        };
        let list_removed_references = |function: &FunctionDefinition| -> Vec<FunctionReference> {
            let head_versions = list_head_versions(&function.name);
            let is_removed = |reference: &&FunctionReference| {
                let name = reference.receiver.as_ref().unwrap_or(&reference.name);
                removed_imports.iter().any(|(statement, targets)| {
                    !targets.is_empty() && (contains_word(statement, name) || statement.contains('*'))
                }) || head_versions.iter().all(|(_, head_function)| !head_function.references.contains(reference))
            };
            function.references.iter().filter(is_removed).cloned().collect()
        };
        let has_lost_guard_path = |function: &FunctionDefinition| {
            let still_reaches_guard = |(new_file, head_function): (_, &FunctionDefinition)| {
                self.search_guard_call(head_graph, new_file, &head_function.references).is_ok()
            };
            self.search_guard_call(base_graph, &old_file, &list_removed_references(function)).is_ok()
                && (function.is_route || !list_head_versions(&function.name).into_iter().any(still_reaches_guard))
        };
        let removed_references: Vec<FunctionReference> =
            old_file.list_functions().iter().flat_map(list_removed_references).collect();
        self.search_guard_call(base_graph, &old_file, &removed_references).is_ok()
            && old_file.list_functions().iter().any(has_lost_guard_path)
    }

    /// A text prefilter: whether `file` may define a route, or a function whose name matches `function_pattern`.
    fn can_contain_matching_function(&self, file: &CallGraphFile) -> bool {
        let words = file.source.text.split(|character: char| !character.is_alphanumeric() && !"_$".contains(character));
        file.can_contain_routes()
            || words.filter(|word| !word.is_empty()).any(|word| self.function_pattern.get_regex().is_match(word))
    }

    /// Whether `function` is a route handler, and every route that references it reaches the guard through middleware.
    fn is_guarded_by_middleware(&self, graph: &CallGraph<'_>, function: &FunctionDefinition) -> bool {
        let load_route_files = || {
            let covered_entries =
                graph.resolver.files.get_entries().iter().filter(|entry| self.covers_path(&entry.path));
            covered_entries
                .filter_map(|entry| graph.load_file(&entry.path))
                .filter(|file| file.can_contain_routes())
                .collect()
        };
        let is_base = !std::ptr::eq(graph.resolver.files, &self.context.change.head);
        let files = self.route_files[usize::from(is_base)].get_or_init(load_route_files).iter();
        let files = files.filter(|file| contains_word(&file.source.text, &function.name)).cloned();
        let references_handler = |route: &&FunctionDefinition| {
            route.is_route && route.references.iter().any(|handler| handler.name == function.name)
        };
        let check_route_guards = |file: Arc<CallGraphFile>| -> Vec<bool> {
            file.list_functions()
                .iter()
                .filter(references_handler)
                .map(|route| self.search_guard_call(graph, &file, &route.references).is_ok())
                .collect()
        };
        let route_results: Vec<bool> = files.flat_map(check_route_guards).collect();
        !route_results.is_empty() && route_results.iter().all(|is_guarded| *is_guarded)
    }

    fn scan_functions(&self, graph: &CallGraph<'_>, path: &str) -> Vec<Occurrence<Finding>> {
        let Some(file) =
            graph.load_file(path).filter(|file| self.covers_path(path) && self.can_contain_matching_function(file))
        else {
            return Vec::new();
        };
        let rule = self.rule;
        let mut locator = None;
        let mut occurrences = Vec::new();
        let Some(functions) = file.try_list_functions() else {
            return vec![build_depth_limit_occurrence(&file.source, &rule.id)];
        };
        for function in functions {
            let mut names = std::iter::once(&function.name).chain(&function.routes);
            let Some(name) = names.find(|name| self.function_pattern.get_regex().is_match(name.as_str())) else {
                continue;
            };
            let Err(reached_calls) = self.search_guard_call(graph, &file, &function.references) else { continue };
            if self.guard_pattern.get_regex().is_match(&function.name)
                || !function.is_route && self.is_guarded_by_middleware(graph, function)
            {
                continue;
            }
            let calls_detail = if reached_calls.is_empty() {
                tr!("`{name}` makes no calls.", name)
            } else {
                tr!("Reachable calls: {}.", format_list(&reached_calls, MAX_LISTED_CALL_COUNT))
            };
            let guard_detail = tr!("`{name}` reaches no call that matches `{}`.", name, self.guard_pattern.source);
            let finding =
                Finding::new(FindingId::new(&rule.id), rule.level, Some(path), &rule.message, &rule.format_help())
                    .with_details(vec![guard_detail, calls_detail]);
            let locator = locator.get_or_insert_with(|| FindingLocator::new(&file.source.text));
            let mut occurrence =
                locator.build_occurrence(finding, function.name_span.clone(), function.name_span.clone());
            let match_key = hash_ignoring_whitespace(&[&rule.id, name]);
            occurrence.keys.exact = match_key;
            occurrence.keys.cross_file = Some(match_key);
            occurrences.push(occurrence);
        }
        occurrences
    }
}
