//! Evaluates `forbid_imports` rules, which report imports that resolve to a forbidden path.

use std::sync::OnceLock;

use crate::analysis::FindingLocator;
use crate::analysis::base_matching::Occurrence;
use crate::analysis::imports::{self, ImportResolver};
use crate::checks::CheckContext;
use crate::config::{PathPatterns, Rule, RuleKind};
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::{Finding, FindingId};
use crate::syntax::SourceFile;
use crate::util::text::hash_ignoring_whitespace;

pub(super) fn check_forbidden_imports(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let mut rules: Vec<(&Rule, &PathPatterns)> = Vec::new();
    for rule in context.config.list_active_rules() {
        if let RuleKind::ForbidImports(forbidden_paths) = &rule.kind {
            rules.push((rule, forbidden_paths));
        }
    }
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let head_resolver = ImportResolver::new(&context.change.head, context.sources);
    let base_resolver = OnceLock::new();
    let get_base_resolver =
        || base_resolver.get_or_init(|| ImportResolver::new(context.change.get_base_snapshot(), context.sources));
    let is_covered = |path: &str| {
        imports::is_supported(path) && rules.iter().any(|(rule, _)| context.config.is_in_rule_scope(rule, path))
    };
    let findings = context.collect_cross_file_findings(
        &is_covered,
        context.change.files.iter().any(|file| imports::can_affect_import_resolution(file.get_path())),
        |source| scan_imports(context, &rules, &head_resolver, source),
        |source| scan_imports(context, &rules, get_base_resolver(), source),
    )?;
    head_resolver.check_read_error()?;
    if let Some(resolver) = base_resolver.get() {
        resolver.check_read_error()?;
    }
    Ok(findings)
}

fn scan_imports(
    context: &CheckContext<'_>,
    rules: &[(&Rule, &PathPatterns)],
    resolver: &ImportResolver<'_>,
    source: &SourceFile,
) -> Vec<Occurrence<Finding>> {
    let imports = resolver.list_imports(source);
    let mut locator = None;
    let mut occurrences = Vec::new();
    for (rule, forbidden_paths) in rules.iter().filter(|(rule, _)| context.config.is_in_rule_scope(rule, &source.path))
    {
        for import in &imports {
            let target =
                import.targets.iter().find(|target| **target != source.path && forbidden_paths.is_match(target));
            let Some(target) = target.filter(|_| import.is_in_code(source)) else { continue };
            let finding = Finding::new(
                FindingId::new(&rule.id),
                rule.level,
                Some(&source.path),
                &rule.message,
                &rule.format_help(),
            )
            .with_details(vec![tr!("The import resolves to {target}.", target)]);
            let locator = locator.get_or_insert_with(|| FindingLocator::new(&source.text));
            let mut occurrence = locator.build_occurrence(finding, import.span.clone(), import.span.clone());
            // The key uses the resolved `target`, so that a pre-existing import still matches if its syntax changes.
            let match_key = hash_ignoring_whitespace(&[&rule.id, target]);
            occurrence.keys.exact = match_key;
            occurrence.keys.cross_file = Some(match_key);
            occurrences.push(occurrence);
        }
    }
    occurrences
}
