//! The form of `TestResult::file` between parsing and `resolve_test_paths`.

/// Cannot occur in a path or a package name.
const PACKAGE_SEPARATOR: char = '\0';

/// A path as a runner printed it.
#[derive(Clone, Copy)]
pub(super) struct PrintedPath<'a> {
    /// The directory or the name of the workspace package that `path` may be relative to.
    pub package: Option<&'a str>,
    pub path: Option<&'a str>,
}

impl<'a> PrintedPath<'a> {
    pub(super) fn encode_path(self) -> Option<String> {
        match self.package {
            Some(package) => Some(format!("{package}{PACKAGE_SEPARATOR}{}", self.path.unwrap_or_default())),
            None => self.path.map(str::to_owned),
        }
    }

    pub(super) fn decode_path(file: Option<&'a str>) -> Self {
        match file.and_then(|file| file.split_once(PACKAGE_SEPARATOR)) {
            Some((package, path)) => Self { package: Some(package), path: Some(path).filter(|path| !path.is_empty()) },
            None => Self { package: None, path: file },
        }
    }
}
