//! Reports content of the working tree that a clone would lack because it is inside another repository.

use crate::config::catalog;
use crate::config::conventions::CONVENTIONS;
use crate::i18n::tr;
use crate::repo::{Change, FileEntry, FileKind, Result};
use crate::report::Finding;
use crate::util::text::format_list;

const MAX_LISTED_PATH_COUNT: usize = 5;

pub(super) fn check_submodules(change: &Change) -> Result<Vec<Finding>> {
    let mut findings = find_undeclared_gitlinks(change)?;
    let edits = change.head.list_submodule_edits()?;
    if edits.is_empty() {
        return Ok(findings);
    }
    for submodule in change.head.get_entries().iter().filter(|entry| entry.kind == FileKind::Submodule) {
        if findings.iter().all(|finding| finding.path.as_ref() != Some(&submodule.path))
            && let Some(finding) = describe_uncommitted_edits(submodule, edits)
        {
            findings.push(finding);
        }
    }
    Ok(findings)
}

/// Finds gitlinks that the change adds, or whose `.gitmodules` entry it removes.
fn find_undeclared_gitlinks(change: &Change) -> Result<Vec<Finding>> {
    let is_gitlink =
        |entry: &&FileEntry| entry.kind == FileKind::Submodule && !change.get_repo().is_linked_worktree(entry);
    let mut gitlinks = Vec::new();
    for file in &change.files {
        let was_gitlink = file.get_removed_path().is_none()
            && file.old.as_ref().is_some_and(|entry| entry.kind == FileKind::Submodule);
        if !was_gitlink && let Some(gitlink) = file.new.as_ref().filter(is_gitlink) {
            gitlinks.push(gitlink);
        }
        if file.old.as_ref().is_some_and(|entry| entry.path == ".gitmodules") {
            let declared_on_base = change.get_base_snapshot().read_declared_submodules()?;
            gitlinks.extend(declared_on_base.iter().filter_map(|path| change.head.get(path)).filter(is_gitlink));
        }
    }
    if gitlinks.is_empty() {
        return Ok(Vec::new());
    }
    let declared_paths = change.head.read_declared_submodules()?;
    let build_finding = |gitlink: &FileEntry| {
        let path = &gitlink.path;
        let message = tr!(
            "{path} is a nested git repository with no .gitmodules entry. A clone will not contain its files.",
            path
        );
        let help = tr!(
            "Delete its .git directory and add the files, register it with `git submodule add`, or add it to .gitignore."
        );
        Finding { help: help.into(), ..catalog::create_finding(catalog::HARNESS_UNSCANNED, Some(path), message) }
            .with_identity(&[b"undeclared gitlink"])
    };
    Ok(gitlinks.into_iter().filter(|gitlink| !declared_paths.contains(&gitlink.path)).map(build_finding).collect())
}

/// Untracked files count only if they are source code, because builds leave other output in submodules.
fn describe_uncommitted_edits(submodule: &FileEntry, edits: &[FileEntry]) -> Option<Finding> {
    let prefix = format!("{}/", submodule.path);
    let is_relevant =
        |edit: &&FileEntry| edit.path.starts_with(&prefix) && (edit.tracked || CONVENTIONS.is_source_file(&edit.path));
    let edits: Vec<&FileEntry> = edits.iter().filter(is_relevant).collect();
    if edits.is_empty() {
        return None;
    }
    let paths: Vec<String> = edits.iter().map(|edit| edit.path.clone()).collect();
    let message = tr!(
        "The submodule {} has uncommitted changes, which are not checked and which a clone will not contain: {}",
        submodule.path,
        format_list(&paths, MAX_LISTED_PATH_COUNT)
    );
    let help = tr!("Commit and push the changes in the submodule, then commit its new revision. Or revert them.");
    let identity: Vec<&[u8]> = edits
        .iter()
        .flat_map(|edit| [edit.path.as_bytes(), edit.blob.as_deref().unwrap_or_default().as_bytes()])
        .collect();
    let finding = catalog::create_finding(catalog::HARNESS_UNSCANNED, Some(&submodule.path), message);
    Some(Finding { help: help.into(), ..finding }.with_identity(&identity))
}
