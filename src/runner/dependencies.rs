//! Copies installed dependencies from a job's worktree into a clean checkout.

use std::fs;
use std::path::Path;

use super::error::{Result, map_read_error, map_write_error};
use super::files::list_children;
use crate::config::conventions::CONVENTIONS;
use crate::verify::{PathMap, copy_file, create_symlink};

/// What a package manager installs, and the manifests of which one must be committed next to it.
const INSTALLED_PATHS: &[(&[&str], &[&str])] = &[
    (&["node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs"], &["package.json", "deno.json", "deno.jsonc"]),
    (&["vendor"], &["composer.json", "Gemfile", "go.mod"]),
    (&[".bundle"], &["Gemfile"]),
    (&["deps"], &["mix.exs"]),
    (&["Pods"], &["Podfile"]),
    (&[".dart_tool"], &["pubspec.yaml"]),
];

pub struct DependencyCopier<'a> {
    worktree_root: &'a Path,
    checkout_root: &'a Path,
    path_map: PathMap,
}

impl<'a> DependencyCopier<'a> {
    pub fn new(worktree_root: &'a Path, checkout_root: &'a Path) -> Self {
        let mut path_map = PathMap::default();
        path_map.insert(worktree_root, checkout_root);
        Self { worktree_root, checkout_root, path_map }
    }

    /// Copies `path`, which is relative and uncommitted, if it is an installed dependency that the checkout lacks.
    pub fn copy_if_dependency(&self, path: &Path) -> Result<()> {
        let destination = self.checkout_root.join(path);
        let has_parent = destination.parent().is_some_and(Path::is_dir);
        if self.is_dependency(path) && has_parent && destination.symlink_metadata().is_err() {
            self.copy_recursively(&self.worktree_root.join(path), &destination)?;
        }
        Ok(())
    }

    pub fn is_dependency(&self, path: &Path) -> bool {
        let directory = self.worktree_root.join(path);
        let is_environment = CONVENTIONS.environment_markers.iter().any(|marker| directory.join(marker).exists());
        is_environment || path.ancestors().any(|ancestor| self.has_manifest(ancestor))
    }

    fn has_manifest(&self, path: &Path) -> bool {
        INSTALLED_PATHS.iter().any(|(names, manifests)| {
            names.iter().any(|name| path.ends_with(name))
                && manifests.iter().any(|manifest| self.checkout_root.join(path.with_file_name(manifest)).is_file())
        })
    }

    /// References to the worktree are redirected to the checkout. Otherwise an editable install or a workspace
    /// symlink would import the worktree's uncommitted files.
    fn copy_recursively(&self, source: &Path, destination: &Path) -> Result<()> {
        let metadata = map_read_error(source, source.symlink_metadata())?;
        if metadata.is_dir() {
            map_write_error(destination, fs::create_dir(destination))?;
            for child in list_children(source)? {
                self.copy_recursively(&child, &destination.join(child.file_name().unwrap_or_default()))?;
            }
        } else if metadata.is_symlink() {
            let mut target = map_read_error(source, fs::read_link(source))?;
            if let Ok(relative_target) = target.strip_prefix(self.worktree_root) {
                target = self.checkout_root.join(relative_target);
            }
            map_write_error(destination, create_symlink(&target, destination))?;
        } else if metadata.is_file() {
            map_write_error(destination, copy_file(source, destination, &self.path_map))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copy_rewrites_worktree_path_but_not_sibling_with_same_prefix() {
        let root = tempfile::tempdir().unwrap();
        let worktree_root = root.path().join("tax");
        let checkout_root = root.path().join("checkout");
        fs::create_dir_all(worktree_root.join("env")).unwrap();
        fs::create_dir(&checkout_root).unwrap();
        fs::write(worktree_root.join("env/pyvenv.cfg"), "").unwrap();
        fs::write(worktree_root.join("env/_app_editable.py"), worktree_root.to_str().unwrap()).unwrap();
        fs::write(worktree_root.join("env/app.pth"), format!("{0}/src\n{0}-rates/src\n", worktree_root.display()))
            .unwrap();

        DependencyCopier::new(&worktree_root, &checkout_root).copy_if_dependency(Path::new("env")).unwrap();

        let expected_text = format!("{}/src\n{}-rates/src\n", checkout_root.display(), worktree_root.display());
        assert_eq!(fs::read_to_string(checkout_root.join("env/app.pth")).unwrap(), expected_text);
        let loader_text = fs::read_to_string(checkout_root.join("env/_app_editable.py")).unwrap();
        assert_eq!(Path::new(&loader_text), checkout_root);
    }
}
