//! Selects the ignored build output of workspace packages, such as `dist/`, that other packages import.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::conventions::CONVENTIONS;

const PACKAGE_MANIFEST: &str = "package.json";
const ENTRY_POINT_KEYS: &[&str] = &["main", "module", "exports", "types", "bin"];

/// Returns the directories in `ignored_paths` that contain the entry points of a package below the repository root.
pub(super) fn list_build_output(repo_root: &Path, ignored_paths: &[PathBuf]) -> Vec<PathBuf> {
    ignored_paths.iter().filter(|path| is_build_output(repo_root, path)).cloned().collect()
}

fn is_build_output(repo_root: &Path, path: &Path) -> bool {
    let Some(package) = path.parent().filter(|package| !package.as_os_str().is_empty()) else { return false };
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
    if CONVENTIONS.dependency_directories.iter().any(|directory| directory == name) || !repo_root.join(path).is_dir() {
        return false;
    }
    let Ok(bytes) = fs::read(repo_root.join(package).join(PACKAGE_MANIFEST)) else { return false };
    let Ok(manifest) = crate::util::json::parse_lossy(&bytes) else { return false };
    ENTRY_POINT_KEYS.iter().any(|key| {
        let entry_points = manifest[key].to_string().replace("\"./", "\"");
        entry_points.contains(&format!("\"{name}/")) || entry_points.contains(&format!("\"{name}\""))
    })
}
