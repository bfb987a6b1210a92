//! Path patterns and repository-relative paths in configuration files.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::i18n::tr;

/// The depth at which a pattern without an inner slash matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatternAnchor {
    /// At any depth, as in .gitignore. Used for keys that make the gate stricter.
    Anywhere,
    /// At the root, unless it starts with `*`. Used for keys that permit or skip paths.
    Root,
}

#[derive(Clone)]
pub struct PathPatterns {
    pub sources: Vec<String>,
    matcher: PathMatcher,
}

#[derive(Clone)]
enum PathMatcher {
    /// The .gitignore lines and their matcher. It is compiled lazily, because the scope of most contracts is never used.
    Gitignore(Vec<String>, OnceLock<Gitignore>),
    AstGrep(GlobSet),
}

/// The index of an invalid pattern, and the cause.
#[derive(Debug)]
pub struct PathPatternError {
    pub index: usize,
    pub message: String,
}

impl Default for PathPatterns {
    fn default() -> Self {
        Self { sources: Vec::new(), matcher: PathMatcher::Gitignore(Vec::new(), OnceLock::new()) }
    }
}

impl PartialEq for PathPatterns {
    fn eq(&self, other: &Self) -> bool {
        self.sources == other.sources
    }
}

/// Compilation cannot fail if the pattern count and every length are below this limit, with no brackets or escapes.
const LAZY_COMPILE_LIMIT: usize = 100;

fn compile_gitignore(lines: &[String]) -> Result<Gitignore, PathPatternError> {
    let mut builder = GitignoreBuilder::new(".");
    for (index, line) in lines.iter().enumerate() {
        builder.add_line(None, line).map_err(|error| PathPatternError { index, message: error.to_string() })?;
    }
    builder.build().map_err(|error| PathPatternError { index: 0, message: error.to_string() })
}

#[expect(clippy::expect_used, reason = "only plain patterns are compiled lazily")]
fn get_or_compile_matcher<'m>(lines: &[String], matcher: &'m OnceLock<Gitignore>) -> &'m Gitignore {
    matcher.get_or_init(|| compile_gitignore(lines).expect("plain patterns compile"))
}

impl PathPatterns {
    pub fn new(sources: Vec<String>, anchor: PatternAnchor) -> Result<Self, PathPatternError> {
        let convert_pattern = |(index, pattern): (usize, &String)| {
            to_gitignore_line(pattern.trim(), anchor)
                .map_err(|message| PathPatternError { index, message: message.into() })
        };
        let lines = sources.iter().enumerate().map(convert_pattern).collect::<Result<Vec<_>, _>>()?;
        let is_plain = lines.len() < LAZY_COMPILE_LIMIT
            && lines.iter().all(|line| line.len() < LAZY_COMPILE_LIMIT && !line.contains(['[', ']', '{', '}', '\\']));
        let matcher = if is_plain { OnceLock::new() } else { compile_gitignore(&lines)?.into() };
        Ok(Self { sources, matcher: PathMatcher::Gitignore(lines, matcher) })
    }

    /// Compiles ast-grep's `files` or `ignores`, in which `*` also matches `/`. Each glob has an `ignore_case` flag.
    pub(super) fn from_ast_grep_globs(globs: Vec<(String, bool)>) -> Result<Self, globset::Error> {
        let mut builder = GlobSet::builder();
        for (glob, ignore_case) in &globs {
            builder
                .add(GlobBuilder::new(glob.strip_prefix("./").unwrap_or(glob)).case_insensitive(*ignore_case).build()?);
        }
        Ok(Self {
            sources: globs.into_iter().map(|(glob, _)| glob).collect(),
            matcher: PathMatcher::AstGrep(builder.build()?),
        })
    }

    pub fn is_match(&self, path: &str) -> bool {
        match &self.matcher {
            PathMatcher::Gitignore(lines, matcher) => {
                get_or_compile_matcher(lines, matcher).matched_path_or_any_parents(path, false).is_ignore()
            }
            PathMatcher::AstGrep(globs) => globs.is_match(path),
        }
    }

    /// Builds an `is_match` predicate for sorted paths, which caches the result for the current directory.
    pub fn build_filter(&self) -> impl FnMut(&str) -> bool + '_ {
        let mut cached_directory = String::new();
        let mut is_directory_match = false;
        move |path| {
            let PathMatcher::Gitignore(lines, matcher) = &self.matcher else { return self.is_match(path) };
            let patterns = get_or_compile_matcher(lines, matcher);
            let directory = get_parent_directory(path);
            if cached_directory != directory {
                directory.clone_into(&mut cached_directory);
                is_directory_match =
                    !directory.is_empty() && patterns.matched_path_or_any_parents(directory, true).is_ignore();
            }
            if is_directory_match && patterns.num_whitelists() == 0 {
                return true;
            }
            let file_match = patterns.matched(path, false);
            file_match.is_ignore() || file_match.is_none() && is_directory_match
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// Lists the patterns that `other` does not contain.
    pub fn list_patterns_not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.sources.iter().filter(|pattern| !other.sources.contains(pattern)).map(String::as_str)
    }
}

fn to_gitignore_line(pattern: &str, anchor: PatternAnchor) -> Result<String, &'static str> {
    let (negation, body) = pattern.strip_prefix('!').map_or(("", pattern), |body| ("!", body));
    check_relative_path(body)?;
    Ok(match body.strip_prefix("./") {
        _ if matches!(body, "." | "./" | "/") => format!("{negation}**"),
        Some(rest) => format!("{negation}/{rest}"),
        None if anchor == PatternAnchor::Root && !body.starts_with(['*', '/']) => format!("{negation}/{body}"),
        None if body.starts_with('#') => format!("{negation}\\{body}"),
        None => pattern.to_owned(),
    })
}

fn check_relative_path(path: &str) -> Result<(), &'static str> {
    let has_windows_separator =
        path.split('\\').skip(1).any(|rest| rest.chars().next().is_none_or(char::is_alphanumeric));
    match path {
        "" => Err(tr!("it is empty")),
        _ if has_windows_separator => Err(tr!("the path separator must be /, including on Windows")),
        _ if path.split('/').any(|component| component == "..") => Err(tr!("`..` could point outside the repository")),
        _ => Ok(()),
    }
}

/// Normalizes a repository-relative `path`: removes `.` components and redundant slashes. The root becomes empty.
pub fn normalize_relative_path(path: &str) -> Result<String, &'static str> {
    check_relative_path(path.trim())?;
    if path.trim().starts_with('/') || path.contains(':') {
        return Err(tr!("it must be relative to the repository's root"));
    }
    Ok(path.trim().split('/').filter(|component| !matches!(*component, "" | ".")).collect::<Vec<_>>().join("/"))
}

/// Resolves `relative_path` against `directory`. Returns `None` if the result is outside the repository.
pub fn resolve_path(directory: &str, relative_path: &str) -> Option<String> {
    let mut components = Vec::new();
    for component in directory.split('/').chain(relative_path.split('/')) {
        match component {
            "" | "." => {}
            ".." => {
                components.pop()?;
            }
            name => components.push(name),
        }
    }
    Some(components.join("/"))
}

/// The directories from the parent of `path` up to the repository root, which is the empty string.
pub fn list_ancestor_directories(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(get_parent_directory(path)), |directory| {
        (!directory.is_empty()).then(|| get_parent_directory(directory))
    })
}

/// Returns the last component of `path`.
pub fn get_file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns the directory of `path`, which is empty for a file in the repository root.
pub fn get_parent_directory(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, actual)| extensions.iter().any(|expected| expected.eq_ignore_ascii_case(actual)))
}

/// Returns `path` relative to `directory`, if it is inside that directory.
pub fn strip_directory_prefix<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    path.strip_prefix(directory)?.strip_prefix('/')
}

pub fn join_path(directory: &str, rest: &str) -> String {
    if directory.is_empty() || rest.is_empty() { [directory, rest].concat() } else { format!("{directory}/{rest}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile_patterns(sources: &[&str], anchor: PatternAnchor) -> Result<PathPatterns, PathPatternError> {
        PathPatterns::new(sources.iter().map(|&source| source.to_owned()).collect(), anchor)
    }

    #[test]
    fn root_anchor_does_not_match_nested_directory() -> Result<(), PathPatternError> {
        assert!(compile_patterns(&["vendor"], PatternAnchor::Anywhere)?.is_match("web/vendor/a.js"));
        let patterns = compile_patterns(&["vendor"], PatternAnchor::Root)?;
        assert!(patterns.is_match("vendor/a.js"));
        assert!(!patterns.is_match("web/vendor/a.js"));
        Ok(())
    }

    #[test]
    fn cached_filter_applies_negated_patterns() -> Result<(), PathPatternError> {
        let patterns = compile_patterns(&["src/", "!*.md"], PatternAnchor::Root)?;
        let paths = ["a.rs", "src/a.md", "src/a.rs", "src/b/c.rs", "tests/a.rs"];
        assert_eq!(paths.map(patterns.build_filter()), [false, false, true, true, false]);
        Ok(())
    }

    #[test]
    fn error_has_index_of_invalid_pattern() {
        let error = compile_patterns(&["src", "../lib"], PatternAnchor::Root).err();
        assert_eq!(error.map(|error| error.index), Some(1));
    }

    #[test]
    fn normalization_rejects_paths_outside_repository() {
        assert_eq!(normalize_relative_path(" ./src//api/ "), Ok("src/api".to_owned()));
        for path in ["", "/etc", "a/../b", "C:/a", r"a\b"] {
            assert!(normalize_relative_path(path).is_err(), "{path}");
        }
    }

    #[test]
    fn resolved_path_stays_in_repository() {
        assert_eq!(resolve_path("packages/ui", "../core/./src/").as_deref(), Some("packages/core/src"));
        assert_eq!(resolve_path("", ".").as_deref(), Some(""));
        assert_eq!(resolve_path("api", "../../shared"), None);
    }
}
