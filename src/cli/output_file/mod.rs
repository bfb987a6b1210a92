//! The file that an `--output` option names. Every command writes one through this module.
//!
//! The change under review controls the repository's files. So no symlink in the repository is followed, and no file
//! in it is replaced except an earlier report.

mod resolution;
mod signature;

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use miette::Diagnostic;
use resolution::{Destination, resolve_destination};
pub use signature::STATUS_MARKER;
use signature::{OutputContent, classify_file};
use thiserror::Error;

use super::output::set_working_directory;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::render::ReportFormat;
use crate::repo::Repo;
use crate::util::choice::Choice;
use crate::util::files::replace_file;

#[derive(Debug, Error, Diagnostic)]
pub enum OutputFileError {
    #[error("{}", tr!("cannot write {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check that the path is a file in a writable directory, and that the disk is not full.")))]
    Write { path: PathBuf, source: io::Error },
    #[error("{}", tr!("cannot write {}: {} is a symlink in the repository", path.display(), symlink.display()))]
    #[diagnostic(help("{}", tr!("Delete the symlink, or pass a path without one to --output.")))]
    Symlink { path: PathBuf, symlink: PathBuf },
    #[error("{}", tr!("cannot write {}: too many levels of symlinks", _0.display()))]
    #[diagnostic(help("{}", tr!("Delete the symlink, or pass a path without one to --output.")))]
    SymlinkLoop(PathBuf),
    #[error("{}", tr!("cannot write {}: it exists and is not a report from harness", _0.display()))]
    #[diagnostic(help("{}", tr!("Pass another path to --output, or delete that file.")))]
    NotReport(PathBuf),
}

/// A validated output path. If it is dropped before `write` succeeds, no report remains at the path.
pub struct OutputFile {
    argument: PathBuf,
    /// The permissions of the earlier report that was removed.
    permissions: Option<Permissions>,
    is_written: bool,
}

impl OutputFile {
    /// Validates `argument` and removes an earlier report. Call it before any other work, so that neither an error nor
    /// a kill leaves that report.
    ///
    /// A report that git tracks is removed only on failure, since removing it now would alter the change under review.
    pub fn prepare(argument: &Path) -> Result<Self, OutputFileError> {
        let mut permissions = None;
        if let Destination::Write { path, is_in_repository } = resolve_destination(argument)?
            && contains_report(argument, &path, is_in_repository)?
            && !(is_in_repository && is_tracked(&path))
        {
            permissions = fs::metadata(&path).ok().map(|metadata| metadata.permissions());
            remove_report(&path).map_err(|source| OutputFileError::Write { path: argument.into(), source })?;
        }
        Ok(Self { argument: argument.into(), permissions, is_written: false })
    }

    /// Like `prepare`, but protects a file outside any repository too.
    pub fn prepare_strictly(argument: &Path) -> Result<Self, OutputFileError> {
        if let Destination::Write { path, .. } = resolve_destination(argument)? {
            contains_report(argument, &path, true)?;
        }
        Self::prepare(argument)
    }

    /// Validates the path again, since a project command may have replaced it.
    pub fn write(mut self, text: &Redacted) -> Result<(), OutputFileError> {
        let result = match resolve_destination(&self.argument)? {
            Destination::Stream(path) => {
                File::options().append(true).open(path).and_then(|mut stream| stream.write_all(text.as_bytes()))
            }
            Destination::Write { path, is_in_repository } => {
                contains_report(&self.argument, &path, is_in_repository)?;
                self.write_regular_file(&path, text)
            }
        };
        self.is_written = result.is_ok();
        result.map_err(|source| OutputFileError::Write { path: self.argument.clone(), source })
    }

    fn write_regular_file(&self, path: &Path, text: &str) -> io::Result<()> {
        if path.exists() {
            // The caller may have it open or mounted, so it is not renamed over. A partial report is discarded.
            let mut file = File::create(path)?;
            let result = file.write_all(text.as_bytes());
            if result.is_err() {
                let _ = file.set_len(0);
            }
            return result;
        }
        match &self.permissions {
            Some(permissions) => {
                replace_file(path, text.as_bytes(), 0o600)?;
                fs::set_permissions(path, permissions.clone())
            }
            None => replace_file(path, text.as_bytes(), 0o666),
        }
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if !self.is_written
            && let Ok(Destination::Write { path, is_in_repository }) = resolve_destination(&self.argument)
            && let Ok(true) = contains_report(&self.argument, &path, is_in_repository)
        {
            let _ = remove_report(&path);
        }
    }
}

/// Removes the earlier report at each `--output` path of a command line that does not parse.
pub fn remove_reports_after_usage_error(arguments: &[OsString]) {
    // `contract new --output` names a file that the work must produce.
    if arguments.windows(2).any(|pair| pair[0] == "contract" && pair[1] == "new") {
        return;
    }
    if let Some(directory) = find_option_values(arguments, "-C").pop() {
        set_working_directory(directory.into());
    }
    for value in [find_option_values(arguments, "--output"), find_option_values(arguments, "-o")].concat() {
        let path = match value.split_once('=') {
            Some((format, path)) if ReportFormat::from_choice_name(format).is_some() => path,
            _ => value,
        };
        let _ = OutputFile::prepare(Path::new(path));
    }
}

/// The values of `OPTION VALUE` and `OPTION=VALUE`, and of `-xVALUE` for a short option.
fn find_option_values<'a>(arguments: &'a [OsString], option: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        match argument.to_str().and_then(|argument| argument.strip_prefix(option)) {
            Some("") => values.extend(arguments.get(index + 1).and_then(|value| value.to_str())),
            Some(suffix) if suffix.starts_with('=') => values.push(&suffix[1..]),
            Some(suffix) if !option.starts_with("--") => values.push(suffix),
            _ => {}
        }
    }
    values
}

/// Whether `path` contains an earlier report. Returns an error if it is a file that must not be replaced.
fn contains_report(argument: &Path, path: &Path, is_in_repository: bool) -> Result<bool, OutputFileError> {
    let content = match classify_file(path) {
        Ok(content) => content,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(source) => return Err(OutputFileError::Write { path: argument.into(), source }),
    };
    let is_protected = match content {
        OutputContent::Report => false,
        OutputContent::Empty | OutputContent::EmptyArray => is_in_repository && is_tracked(path),
        OutputContent::Other => is_in_repository,
    };
    if is_protected {
        return Err(OutputFileError::NotReport(argument.into()));
    }
    Ok(matches!(content, OutputContent::Report | OutputContent::EmptyArray))
}

/// Queries the repository that contains `path`, which may be a submodule.
/// False if git fails: the command reports that, and must not leave the earlier report.
fn is_tracked(path: &Path) -> bool {
    Repo::discover_repository(path.parent()).and_then(|repo| repo.is_tracked(path)).unwrap_or(false)
}

/// A mount point, or a file in a read-only directory, can only be truncated.
fn remove_report(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => File::create(path).map(drop),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn option_values_are_found_in_every_form() {
        let arguments = ["--output", "a", "--output=b", "--outputs", "-oc", "-o"].map(OsString::from);
        assert_eq!(find_option_values(&arguments, "--output"), ["a", "b"]);
        assert_eq!(find_option_values(&arguments, "-o"), ["c"]);
    }
}
