//! The environment variables that keep a command inside the temporary tree.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use super::{TempTree, cargo_target};
use crate::config::{VerifyCommand, has_extension};

/// Variables that are inherited unchanged even if they name a directory in the repository, or that are built separately.
const UNMAPPED_VARIABLES: &[&str] = &["HOME", "PATH", "PYTHONPATH", "TEMP", "TMP", "TMPDIR"];

static INHERITED_VARIABLES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))).collect()
});

impl TempTree {
    /// Returns the variables to set for `command`. `changed_paths` are the source files that differ from the base.
    pub fn build_environment<'a>(
        &self,
        command: &VerifyCommand,
        changed_paths: impl Iterator<Item = &'a str>,
    ) -> io::Result<Vec<(&'static str, OsString)>> {
        let mut variables = Vec::new();
        for (name, value) in INHERITED_VARIABLES.iter().filter(|(name, _)| !UNMAPPED_VARIABLES.contains(&name.as_str()))
        {
            let rewritten = self.path_map.rewrite_text(value);
            if rewritten != *value {
                variables.push((name.as_str(), rewritten.into()));
            }
        }
        if let Some(search_path) = env::var_os("PATH") {
            // A directory of tools that was not copied, such as build output, is still searched in the working tree.
            let select_directory =
                |path: PathBuf| Some(self.map_path(&path)).filter(|copy| copy.exists()).unwrap_or(path);
            variables.push(("PATH", join_paths(env::split_paths(&search_path).map(select_directory))?));
        }
        // Go's build cache depends on the tree's path, and only a directory with a cache keeps its path between runs.
        if self.repo.get_root().join(&command.cwd).ancestors().any(|directory| directory.join("go.mod").exists()) {
            fs::create_dir_all(self.directory.get_cache_path())?;
        }
        let cargo_target_directory =
            cargo_target::prepare_target_directory(self.repo.get_root(), command, &self.directory)?;
        variables.extend([
            ("PYTHONPATH", self.build_python_path(changed_paths)?),
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // The copied environment is complete, and synchronizing it could need the network.
            ("UV_NO_SYNC", "1".into()),
            ("CARGO_TARGET_DIR", cargo_target_directory.into()),
            // If TMPDIR is inside a repository, git must not discover that one.
            ("GIT_CEILING_DIRECTORIES", self.directory.get_path().into()),
            ("PWD", self.get_root().join(&command.cwd).into()),
        ]);
        Ok(variables)
    }

    fn map_path(&self, path: &Path) -> PathBuf {
        path.to_str().map_or_else(|| path.to_owned(), |path| self.path_map.rewrite_text(path).into())
    }

    /// An editable install in an environment that was not copied names the working tree. `PYTHONPATH` precedes it.
    fn build_python_path<'a>(&self, changed_paths: impl Iterator<Item = &'a str>) -> io::Result<OsString> {
        let python_files = changed_paths.filter(|path| has_extension(path, &["py"]));
        let import_roots: BTreeSet<PathBuf> =
            python_files.flat_map(|path| find_import_roots(self.repo.get_root(), path)).collect();
        let mut paths: Vec<PathBuf> = import_roots.into_iter().map(|root| self.get_root().join(root)).collect();
        if let Some(inherited) = env::var_os("PYTHONPATH").filter(|value| !value.is_empty()) {
            paths.extend(env::split_paths(&inherited).map(|path| self.map_path(&path)));
        }
        join_paths(paths)
    }
}

fn join_paths(paths: impl IntoIterator<Item = PathBuf>) -> io::Result<OsString> {
    env::join_paths(paths).map_err(io::Error::other)
}

/// Returns the directories from which the Python file at `path` may be imported.
fn find_import_roots(repo_root: &Path, path: &str) -> Vec<PathBuf> {
    let directories = || Path::new(path).ancestors().skip(1);
    let contains_any =
        |directory: &Path, names: &[&str]| names.iter().any(|name| repo_root.join(directory).join(name).exists());
    let is_package = |directory: &&Path| contains_any(directory, &["__init__.py"]);
    let package_parent = directories().filter(is_package).last().and_then(Path::parent);
    let source_directory = directories()
        .find(|directory| (directory.ends_with("src") || directory.ends_with("lib")) && !is_package(directory));
    let project_directory =
        directories().find(|directory| contains_any(directory, &["pyproject.toml", "setup.py", "setup.cfg"]));
    [package_parent, source_directory, project_directory].into_iter().flatten().map(Path::to_owned).collect()
}
