//! Lists, moves and formats file paths.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::error::{Result, map_read_error, map_write_error};
use crate::util::text::format_list;

const MAX_LISTED_PATH_COUNT: usize = 50;

pub fn format_paths(paths: &[PathBuf]) -> String {
    let names: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    format_list(&names, MAX_LISTED_PATH_COUNT)
}

/// Formats `path` relative to the current directory if it is inside it, and unchanged otherwise.
pub fn format_relative_path(path: &Path) -> String {
    let current_directory = env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    path.strip_prefix(current_directory).unwrap_or(path).display().to_string()
}

/// The regular files and symlinks at or under `path`, sorted. No symlink is followed.
pub fn list_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !map_read_error(path, path.symlink_metadata())?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for child in list_children(path)? {
        files.extend(list_files(&child)?);
    }
    Ok(files)
}

pub fn list_children(directory: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = map_read_error(directory, paths)?;
    paths.sort();
    Ok(paths)
}

/// `directory/relative_path`, with a numeric suffix on the first component if that name is in use.
fn find_unused_path(directory: &Path, relative_path: &Path) -> PathBuf {
    let mut candidate = directory.join(relative_path);
    let mut suffix = 1;
    while !is_path_unused(directory, &candidate) {
        suffix += 1;
        let mut components = relative_path.iter();
        let mut first_component = components.next().unwrap_or_default().to_owned();
        first_component.push(format!(".{suffix}"));
        candidate = directory.join(first_component);
        candidate.extend(components);
    }
    candidate
}

/// Whether `path` does not exist, and none of its ancestors below `directory` is a file or a symlink.
fn is_path_unused(directory: &Path, path: &Path) -> bool {
    let mut ancestors = path.ancestors().skip(1).take_while(|ancestor| *ancestor != directory);
    path.symlink_metadata().is_err()
        && ancestors.all(|ancestor| ancestor.symlink_metadata().map_or(true, |metadata| metadata.is_dir()))
}

/// Moves `root/relative_path` into `directory` without overwriting anything, and returns the new path.
pub fn move_into(directory: &Path, root: &Path, relative_path: &Path) -> Result<PathBuf> {
    let destination = find_unused_path(directory, relative_path);
    let parent_result = destination.parent().map_or(Ok(()), fs::create_dir_all);
    map_write_error(&destination, parent_result.and_then(|()| fs::rename(root.join(relative_path), &destination)))?;
    Ok(destination)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn move_never_overwrites_an_earlier_file() {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("leftovers");
        for (path, expected) in [("out", "out"), ("out/log", "out.2/log"), ("out/log", "out.3/log")] {
            let source = root.path().join(path);
            fs::create_dir_all(source.parent().unwrap()).unwrap();
            fs::write(source, expected).unwrap();
            assert_eq!(move_into(&directory, root.path(), Path::new(path)).unwrap(), directory.join(expected));
        }
        for path in ["out", "out.2/log", "out.3/log"] {
            assert_eq!(fs::read_to_string(directory.join(path)).unwrap(), path);
        }
    }
}
