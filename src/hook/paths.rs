//! Resolves the paths that a hook event names.

use std::path::{Component, Path, PathBuf};

/// Returns the root of the working tree that contains `path`.
pub(super) fn find_working_tree_root(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|directory| directory.join(".git").exists()).map(Path::to_owned)
}

/// Returns the file that a write to `path` would modify, with symlinks resolved. The file need not exist.
pub(super) fn resolve_write_target(path: &Path) -> PathBuf {
    let mut resolved_path = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved_path.pop();
        } else {
            resolved_path.push(component);
        }
        if resolved_path.is_symlink() {
            resolved_path = dunce::canonicalize(&resolved_path).unwrap_or(resolved_path);
        }
    }
    dunce::canonicalize(&resolved_path).unwrap_or(resolved_path)
}

/// Returns the path of `file` relative to `root`, with `/` as the separator. Returns `None` unless it is inside `root`.
pub(super) fn to_relative_path(root: &Path, file: &Path) -> Option<String> {
    let components: Vec<_> = file.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy()).collect();
    (!components.is_empty()).then(|| components.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_inside_the_root_have_a_relative_path() {
        let root = Path::new("/repo");
        assert_eq!(to_relative_path(root, Path::new("/repo/src/a.rs")).as_deref(), Some("src/a.rs"));
        assert_eq!(to_relative_path(root, Path::new("/repository/a.rs")), None);
        assert_eq!(to_relative_path(root, root), None);
    }
}
