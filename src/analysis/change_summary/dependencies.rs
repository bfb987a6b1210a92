//! Compares the direct dependencies in the base and head versions of a manifest.

use std::collections::BTreeSet;

use crate::analysis::SourceCache;
use crate::analysis::manifests::{Dependencies, mask_dependency_name, select_manifest_parser};
use crate::redact::Redacted;
use crate::repo::{FileChange, FileEntry};
use crate::report::{ChangeKind, ChangedDependency};

/// Returns `None` if a version of the manifest `file` cannot be read or parsed. Names and versions are masked.
pub(super) fn compare_dependencies(sources: &SourceCache, file: &FileChange) -> Option<Vec<ChangedDependency>> {
    let parse_manifest = select_manifest_parser(file.get_path())?;
    let load_dependencies = |entry: Option<&FileEntry>| match entry {
        Some(_) => parse_manifest(&sources.get_source(entry).ok()??.text),
        None => Some(Dependencies::new()),
    };
    let base_dependencies = load_dependencies(file.old.as_ref())?;
    let head_dependencies = load_dependencies(file.new.as_ref())?;

    let names: BTreeSet<&String> = base_dependencies.keys().chain(head_dependencies.keys()).collect();
    let mut changed_dependencies = Vec::new();
    for name in names {
        let base_versions = base_dependencies.get(name);
        let head_versions = head_dependencies.get(name);
        let (change, versions) = match (base_versions, head_versions) {
            (None, Some(versions)) => (ChangeKind::Added, versions),
            (Some(versions), None) => (ChangeKind::Removed, versions),
            (_, Some(versions)) if base_versions != head_versions => (ChangeKind::Edited, versions),
            _ => continue,
        };
        changed_dependencies.push(ChangedDependency {
            change,
            path: file.get_path().to_owned(),
            name: mask_dependency_name(name, versions),
            version: head_versions.and_then(format_versions),
            base_version: base_versions.and_then(format_versions),
        });
    }
    Some(changed_dependencies)
}

fn format_versions(versions: &BTreeSet<String>) -> Option<String> {
    let versions: Vec<&str> = versions.iter().map(String::as_str).collect();
    (!versions.is_empty()).then(|| Redacted::new(&versions.join(" | ")).into_string())
}
