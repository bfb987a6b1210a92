//! Cargo's target directory for a temporary tree. Sharing the user's would mix the artifacts of two versions.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::directory::{PrivateDirectory, remove_path};
use crate::config::{VerifyCommand, has_extension};

const TARGET_DIRECTORY: &str = "cargo-target";

/// If the user's compiled dependencies are larger, Cargo builds the ones that it needs instead.
const MAX_SEED_BYTES: u64 = 4 << 30;

const LIBRARY_EXTENSIONS: &[&str] = &["rlib", "rmeta", "so", "dylib", "dll"];

/// Returns the cached target directory. A new one starts with copies of the dependencies that the user has built.
pub(super) fn prepare_target_directory(
    repo_root: &Path,
    command: &VerifyCommand,
    directory: &PrivateDirectory,
) -> io::Result<PathBuf> {
    let target_directory = directory.get_cache_path().join(TARGET_DIRECTORY);
    if target_directory.exists() || !command.run.contains("cargo") {
        return Ok(target_directory);
    }
    let configured = env::var_os("CARGO_TARGET_DIR").map(|path| repo_root.join(&command.cwd).join(path));
    let defaults = Path::new(&command.cwd).ancestors().map(|ancestor| repo_root.join(ancestor).join("target"));
    let mut candidates = configured.into_iter().chain(defaults);
    if let Some(source) = candidates.find(|candidate| candidate.join("debug/build").is_dir())
        && copy_compiled_dependencies(&source, &target_directory).is_err()
    {
        // The build is only slower without them.
        remove_path(&target_directory)?;
    }
    Ok(target_directory)
}

/// Whether `path` is a test or program, `PACKAGE/HASH/out/NAME-HASH`. These are large, and are always linked again.
fn is_linked_executable(path: &Path) -> bool {
    let unit_hash = path.ancestors().nth(2).and_then(Path::file_name).unwrap_or_default();
    path.as_os_str().as_encoded_bytes().ends_with(unit_hash.as_encoded_bytes())
}

/// Preserves modification times, which Cargo compares.
fn copy_compiled_dependencies(source_root: &Path, destination_root: &Path) -> io::Result<()> {
    let mut files = Vec::new();
    // Cargo 1.100 keeps everything under `build`. A project that pins an older toolchain also has the other two.
    for subdirectory in ["debug/deps", "debug/.fingerprint", "debug/build"] {
        for entry in ignore::WalkBuilder::new(source_root.join(subdirectory)).standard_filters(false).build().flatten()
        {
            let name = entry.file_name().to_string_lossy();
            let is_needed = match subdirectory {
                "debug/deps" => has_extension(&name, LIBRARY_EXTENSIONS),
                _ => !has_extension(&name, &["o"]) && !is_linked_executable(entry.path()),
            };
            let metadata = entry.path().symlink_metadata()?;
            if is_needed && metadata.is_file() {
                files.push((entry.into_path(), metadata));
            }
        }
    }
    if files.iter().map(|(_, metadata)| metadata.len()).sum::<u64>() > MAX_SEED_BYTES {
        return Ok(());
    }
    for (source, metadata) in files {
        let destination = destination_root.join(source.strip_prefix(source_root).map_err(io::Error::other)?);
        fs::create_dir_all(destination.parent().unwrap_or(destination_root))?;
        reflink_copy::reflink_or_copy(&source, &destination)?;
        fs::File::open(destination)?.set_modified(metadata.modified()?)?;
    }
    Ok(())
}
