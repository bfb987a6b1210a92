//! A mutant together with its file, and the text that results from applying it.

use std::sync::Arc;

use super::generation::Mutant;
use crate::config::{get_parent_directory, has_extension};
use crate::redact::RedactedDocument;
use crate::state::SurvivingMutant;
use crate::syntax::SourceFile;
use crate::util::text::find_line_span;

const MAX_DIFF_LINE_COUNT: usize = 6;
const MAX_DIFF_LINE_LENGTH: usize = 200;

/// The languages that have mutation operators. A test in one language is assumed to run only code in that language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
    Java,
}

impl Language {
    pub(super) fn from_path(path: &str) -> Option<Self> {
        let extensions_by_language: [(&[&str], Self); 5] = [
            (&["py"], Self::Python),
            (&["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"], Self::JavaScript),
            (&["rs"], Self::Rust),
            (&["go"], Self::Go),
            (&["java"], Self::Java),
        ];
        let mut languages = extensions_by_language.into_iter();
        languages.find(|(extensions, _)| has_extension(path, extensions)).map(|(_, language)| language)
    }

    pub(super) fn is_compiled(self) -> bool {
        matches!(self, Self::Rust | Self::Go | Self::Java)
    }
}

#[derive(Clone)]
pub(super) struct FileMutant {
    pub source: Arc<SourceFile>,
    pub language: Language,
    pub mutant: Mutant,
}

impl FileMutant {
    pub(super) fn get_path(&self) -> &str {
        &self.source.path
    }

    /// Identifies the mutants that run against the same tests. A compiler builds each package's tests separately.
    pub(super) fn get_group(&self) -> (Language, &str) {
        (self.language, if self.language.is_compiled() { get_parent_directory(self.get_path()) } else { "" })
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.get_path() == other.get_path()
            && self.mutant.span.start < other.mutant.span.end
            && other.mutant.span.start < self.mutant.span.end
    }

    pub(super) fn is_in_same_function(&self, other: &Self) -> bool {
        self.get_path() == other.get_path() && self.mutant.function == other.mutant.function
    }

    pub(super) fn to_survivor(&self) -> SurvivingMutant {
        let text = &self.source.text;
        let span = self.mutant.span.clone();
        let start = find_line_span(text, span.start).start;
        let end = find_line_span(text, span.end).end.max(span.end);
        let mutated_text = [&text[..span.start], &self.mutant.display_replacement, &text[span.end..]].concat();
        let mutated_end = end + self.mutant.display_replacement.len() - span.len();
        // A secret can start above the displayed lines, so each version is masked as an entire file.
        let original = RedactedDocument::new(text).get_redacted(start..end);
        let mutated = RedactedDocument::new(&mutated_text).get_redacted(start..mutated_end);
        let indentation_length = original.len() - original.trim_start().len();
        SurvivingMutant {
            path: self.get_path().to_owned(),
            line: self.mutant.line,
            function: self.mutant.function.clone(),
            kind: self.mutant.kind,
            original_lines: list_diff_lines(&original, indentation_length),
            mutated_lines: list_diff_lines(&mutated, indentation_length),
        }
    }
}

/// Returns the first non-blank lines of `text`, with up to `indentation_length` bytes of indentation removed.
fn list_diff_lines(text: &str, indentation_length: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if lines.len() == MAX_DIFF_LINE_COUNT {
            lines.push("…".to_owned());
            break;
        }
        let start = indentation_length.min(line.len() - line.trim_start_matches([' ', '\t']).len());
        lines.push(line[start..].trim_end().chars().take(MAX_DIFF_LINE_LENGTH).collect());
    }
    lines
}

/// Returns the path and the mutated text of each file in `mutants`, which must not overlap.
pub(super) fn apply_mutants<'a>(mutants: &[&'a FileMutant]) -> Vec<(&'a str, String)> {
    let mut sorted_mutants = mutants.to_vec();
    sorted_mutants.sort_by_key(|mutant| (mutant.get_path(), std::cmp::Reverse(mutant.mutant.span.start)));
    let apply_to_file = |file_mutants: &[&'a FileMutant]| {
        let mut text = file_mutants[0].source.text.clone();
        for FileMutant { mutant, .. } in file_mutants {
            text.replace_range(mutant.span.clone(), &mutant.replacement);
        }
        (file_mutants[0].get_path(), text)
    };
    sorted_mutants.chunk_by(|left, right| left.get_path() == right.get_path()).map(apply_to_file).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::state::MutationKind;

    const TEXT: &str = "def f(a):\n    if a > 1:\n        return 2\n    return 3\n";

    /// Builds a mutant of `TEXT` that replaces `original`.
    pub(in crate::verify::mutation) fn build_mutant(original: &str, replacement: &str, rank: usize) -> FileMutant {
        let start = TEXT.find(original).unwrap();
        let mutant = Mutant {
            span: start..start + original.len(),
            replacement: replacement.into(),
            display_replacement: replacement.into(),
            line: TEXT[..start].matches('\n').count() + 1,
            function: "f".into(),
            function_span: 0..TEXT.len(),
            kind: MutationKind::DeleteStatement,
            rank,
        };
        FileMutant { source: Arc::new(SourceFile::new("a.py", TEXT.into())), language: Language::Python, mutant }
    }

    #[test]
    fn several_mutants_apply_to_one_file_in_any_order() {
        let mutants = [build_mutant("a > 1", "True", 0), build_mutant("return 3", "pass", 0)];
        let expected = [("a.py", "def f(a):\n    if True:\n        return 2\n    pass\n".to_owned())];
        assert_eq!(apply_mutants(&[&mutants[0], &mutants[1]]), expected);
        assert_eq!(apply_mutants(&[&mutants[1], &mutants[0]]), expected);
    }

    #[test]
    fn survivor_has_complete_lines_without_their_indentation() {
        let survivor = build_mutant("a > 1", "False", 0).to_survivor();
        assert_eq!(survivor.original_lines, ["if a > 1:"]);
        assert_eq!(survivor.mutated_lines, ["if False:"]);
    }
}
