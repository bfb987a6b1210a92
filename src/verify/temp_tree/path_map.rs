//! Rewrites absolute paths of the working tree to those of its temporary copy.

use std::env;
use std::path::{Path, PathBuf};

/// Pairs of a source directory and its copy.
#[derive(Clone, Default)]
pub struct PathMap {
    /// Ordered by decreasing source length, so that the most specific source matches first.
    pairs: Vec<(String, String)>,
}

impl PathMap {
    /// Maps `repo_root`, and the other spellings of it that a shell accepts, to `tree_root`.
    pub(super) fn from_repository(repo_root: &Path, tree_root: &Path) -> Self {
        let mut path_map = Self::default();
        path_map.insert(repo_root, tree_root);
        // The shell's working directory keeps the symlinks that led to it.
        let shell_directory = env::var_os("PWD").map(PathBuf::from).unwrap_or_default();
        let is_alias =
            |path: &&Path| path.is_absolute() && dunce::canonicalize(path).is_ok_and(|real| real == repo_root);
        if let Some(alias) = shell_directory.ancestors().find(is_alias) {
            path_map.insert(alias, tree_root);
        }
        if let Some(relative_root) =
            env::home_dir().and_then(|home| Some(repo_root.strip_prefix(home).ok()?.to_owned()))
            && relative_root.file_name().is_some()
        {
            for home in ["~", "$HOME", "${HOME}"] {
                path_map.insert(&Path::new(home).join(&relative_root), tree_root);
            }
        }
        // The copy is inside the repository if TMPDIR is.
        path_map.insert(tree_root, tree_root);
        path_map
    }

    pub fn insert(&mut self, source: &Path, copy: &Path) {
        let pair = (source.to_string_lossy().into_owned(), copy.to_string_lossy().into_owned());
        if !self.pairs.contains(&pair) {
            self.pairs.push(pair);
            self.pairs.sort_by_key(|(source, _)| std::cmp::Reverse(source.len()));
        }
    }

    /// Replaces each source directory in `text` where it is a whole path or the leading directories of one.
    pub fn rewrite_text(&self, text: &str) -> String {
        let mut rewritten = String::with_capacity(text.len());
        let mut offset = 0;
        while let Some(character) = text[offset..].chars().next() {
            let matches_here = |(source, _): &&(String, String)| {
                text[offset..].strip_prefix(source.as_str()).is_some_and(is_component_end)
                    && is_path_start(&text[..offset])
            };
            match self.pairs.iter().find(matches_here) {
                Some((source, copy)) => {
                    rewritten.push_str(copy);
                    offset += source.len();
                }
                None => {
                    rewritten.push(character);
                    offset += character.len_utf8();
                }
            }
        }
        rewritten
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "=:;,([{<>|&!`".contains(character)
}

fn is_quote(character: char) -> bool {
    character == '"' || character == '\''
}

/// Whether a path that follows `prefix` starts there, instead of continuing another path.
fn is_path_start(prefix: &str) -> bool {
    // An opening quote is skipped. A closing one, as in `"$HOME"/app`, is preceded by the start of the path.
    let prefix = prefix.strip_suffix(is_quote).unwrap_or(prefix);
    let last_word = prefix.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_short_option = matches!(last_word.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic());
    prefix.is_empty()
        || prefix.ends_with(is_separator)
        || prefix.ends_with("://")
        || prefix.ends_with(":///")
        || is_short_option
}

/// Whether the path component that precedes `suffix` ends there.
fn is_component_end(suffix: &str) -> bool {
    suffix.chars().next().is_none_or(|next| is_separator(next) || is_quote(next) || "/\\)]}".contains(next))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::PathMap;

    fn rewrite(text: &str) -> String {
        let mut path_map = PathMap::default();
        path_map.insert(Path::new("/app"), Path::new("/copy"));
        path_map.rewrite_text(text)
    }

    #[test]
    fn whole_paths_are_rewritten() {
        for text in [
            "/app",
            "cd /app && test",
            "#!/app/.venv/bin/python",
            "PATH=/bin:/app/bin:/app",
            "run --root='/app' \"/app/x\"",
            "{\"url\": \"file:///app\"}",
            "sqlite:////app/db",
            "cc -I/app/include",
        ] {
            assert_eq!(rewrite(text), text.replace("/app", "/copy"));
        }
    }

    #[test]
    fn other_paths_that_contain_the_source_are_kept() {
        for text in [
            "/app-venv/python",
            "/apple",
            "/app.old",
            "/srv/app",
            "./app",
            "\"$HOME\"/app",
            "$(pwd)/app",
            "http://app/x",
        ] {
            assert_eq!(rewrite(text), text);
        }
    }
}
