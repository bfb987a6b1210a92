//! Selects the ignored paths that a temporary tree needs: installed dependencies and local settings.
//!
//! Other ignored directories are build output, which would bring the working tree's code into every run.

use std::env;
use std::path::{Path, PathBuf};

use super::FileOverlay;
use crate::config::conventions::CONVENTIONS;
use crate::config::languages::LanguageProfile;
use crate::config::{STATE_DIR, detect_language, get_file_name, has_extension};
use crate::repo::Snapshot;

const MAX_IGNORED_FILE_BYTES: u64 = 64 << 20;

/// Variables that can name an ignored directory which contains no dependencies.
const NON_DEPENDENCY_VARIABLES: &[&str] =
    &["CARGO_TARGET_DIR", "INIT_CWD", "NODE_PATH", "OLDPWD", "PATH", "PWD", "PYTHONPATH", "TEMP", "TMP", "TMPDIR"];

/// Paths relative to the repository root.
#[derive(Default)]
pub(super) struct IgnoredPaths {
    pub directories: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
}

pub(super) fn select_ignored_paths(
    snapshot: &Snapshot,
    overlay: &FileOverlay<'_>,
    ignored_paths: &[PathBuf],
) -> IgnoredPaths {
    let repo_root = snapshot.repo.get_root();
    let temp_directory = dunce::canonicalize(env::temp_dir()).ok().filter(|path| path.starts_with(repo_root));
    let changes_gitignore = overlay.keys().any(|path| get_file_name(path) == ".gitignore");
    let mut selected = IgnoredPaths::default();
    for path in ignored_paths.iter().filter(|path| !path.starts_with(STATE_DIR)) {
        let source = repo_root.join(path);
        let Ok(metadata) = source.metadata() else { continue };
        if temp_directory.as_ref().is_some_and(|directory| directory != repo_root && source.starts_with(directory)) {
            continue;
        }
        if metadata.is_dir() {
            if is_dependency_directory(&source) || path.ancestors().any(has_dependency_directory_name) {
                selected.directories.push(path.clone());
            }
        } else if metadata.is_file()
            && metadata.len() <= MAX_IGNORED_FILE_BYTES
            && is_local_file_allowed(&path.to_string_lossy(), changes_gitignore)
        {
            selected.files.push(path.clone());
        }
    }
    let is_ignored = |path: &PathBuf| ignored_paths.iter().any(|ignored| path.starts_with(ignored));
    selected.directories.extend(list_directories_in_variables(repo_root).into_iter().filter(is_ignored));
    selected.directories.sort();
    selected
}

pub(super) fn is_dependency_directory(path: &Path) -> bool {
    has_dependency_directory_name(path)
        || CONVENTIONS.environment_markers.iter().any(|marker| path.join(marker).exists())
}

fn has_dependency_directory_name(path: &Path) -> bool {
    CONVENTIONS.dependency_directories.iter().any(|name| path.ends_with(name))
}

/// An ignored runner configuration could select the tests, and code that the change ignores is never committed.
fn is_local_file_allowed(path: &str, changes_gitignore: bool) -> bool {
    let is_newly_ignored_code =
        changes_gitignore && detect_language(path).and_then(LanguageProfile::from_grammar).is_some();
    !CONVENTIONS.runner_settings.is_match(get_file_name(path))
        && !is_newly_ignored_code
        && !has_extension(path, &["pyc", "tsbuildinfo"])
}

/// Returns the directories in the repository that a variable names, such as a `CARGO_HOME` that CI puts there.
fn list_directories_in_variables(repo_root: &Path) -> Vec<PathBuf> {
    let variables = env::vars_os().filter(|(name, _)| NON_DEPENDENCY_VARIABLES.iter().all(|excluded| name != excluded));
    let paths = variables.map(|(_, value)| PathBuf::from(value)).filter(|path| path.starts_with(repo_root));
    let directories = paths.filter_map(|path| dunce::canonicalize(path).ok()).filter(|path| path.is_dir());
    directories.filter_map(|path| Some(path.strip_prefix(repo_root).ok()?.to_owned())).collect()
}

/// Returns the active virtual environment of a Python project, if it is outside the repository.
pub(super) fn find_external_virtual_environment(snapshot: &Snapshot) -> Option<PathBuf> {
    let repo_root = snapshot.repo.get_root();
    let path = dunce::canonicalize(env::var_os("VIRTUAL_ENV")?).ok()?;
    let is_external = !path.starts_with(repo_root) && !repo_root.starts_with(&path);
    let is_python_project = || snapshot.get_entries().iter().any(|entry| has_extension(&entry.path, &["py"]));
    (is_external && path.join("pyvenv.cfg").exists() && is_python_project()).then_some(path)
}
