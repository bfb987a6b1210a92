//! A regex over a file's text. It is compiled on first use, because the prefilter excludes most patterns.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::meta::{self, Regex};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};
use thiserror::Error;

use super::any_encoding;
use super::literals::extract_required_literals;
use crate::i18n::tr;

/// A regex up to this length without a counted repetition cannot exceed the size limit, so validation skips compiling it.
const MAX_UNCHECKED_SOURCE_BYTES: usize = 200;

pub struct TextPattern {
    pub source: String,
    /// Whether a match may span lines.
    pub multiline: bool,
    required_literals: OnceLock<Vec<Vec<u8>>>,
    /// `None` for a built-in, whose classes are ASCII and which is parsed on first use.
    hir: Option<Hir>,
    regex: OnceLock<Regex>,
    any_encoding_regex: OnceLock<Option<Result<Regex, Box<meta::BuildError>>>>,
}

#[derive(Debug, Error)]
pub enum PatternError {
    #[error("{}", describe_syntax_error(.0))]
    Syntax(Box<regex_syntax::Error>),
    #[error("{}", tr!("the regex requires a newline, but is matched against one line at a time"))]
    RequiresNewline,
    #[error("{}", tr!("the compiled regex exceeds the size limit"))]
    TooLarge,
}

impl PatternError {
    /// Returns the byte range of the error in the regex source, if it has one.
    pub fn get_span(&self) -> Option<Range<usize>> {
        let Self::Syntax(error) = self else { return None };
        let span = match &**error {
            regex_syntax::Error::Parse(error) => error.span(),
            regex_syntax::Error::Translate(error) => error.span(),
            _ => return None,
        };
        Some(span.start.offset..span.end.offset)
    }

    pub fn get_help(&self) -> &'static str {
        match self {
            Self::Syntax(_) => {
                tr!(
                    "This is Rust's regex syntax, without look-around. Write a literal ( as \\(, inside 'single quotes'."
                )
            }
            Self::RequiresNewline => tr!("Add `multiline = true` to the rule."),
            Self::TooLarge => tr!("Use smaller counts in {n,m}, or ASCII classes such as [A-Za-z0-9_]."),
        }
    }
}

impl TextPattern {
    pub fn new(source: &str, multiline: bool) -> Result<Self, PatternError> {
        let mut hir = ParserBuilder::new()
            .multi_line(true)
            .build()
            .parse(source)
            .map_err(|error| PatternError::Syntax(Box::new(error)))?;
        if !multiline {
            hir = restrict_to_line(hir).ok_or(PatternError::RequiresNewline)?;
        }
        let regex = OnceLock::new();
        if source.len() > MAX_UNCHECKED_SOURCE_BYTES || source.contains('{') {
            let _ = regex.set(compile_regex(&hir).map_err(|_| PatternError::TooLarge)?);
        }
        Ok(Self {
            source: source.to_owned(),
            multiline,
            required_literals: OnceLock::new(),
            hir: Some(hir),
            regex,
            any_encoding_regex: OnceLock::new(),
        })
    }

    pub(crate) fn new_built_in(source: String, keywords: Vec<String>, multiline: bool) -> Self {
        let keywords: Vec<_> = keywords.into_iter().map(|word| word.to_ascii_lowercase().into_bytes()).collect();
        let required_literals = if keywords.is_empty() { OnceLock::new() } else { keywords.into() };
        Self {
            source,
            multiline,
            required_literals,
            hir: None,
            regex: OnceLock::new(),
            any_encoding_regex: OnceLock::new(),
        }
    }

    #[expect(clippy::expect_used, reason = "`new` compiles any regex that could fail, and tests run each built-in")]
    pub fn get_regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let compiled = match &self.hir {
                Some(hir) => compile_regex(hir).ok(),
                None => self.parse_built_in().and_then(|hir| compile_regex(&hir).ok()),
            };
            compiled.expect("the regex was checked when it was loaded")
        })
    }

    /// A regex that matches wherever this one could, in text whose encoding is unknown.
    /// `None` if the encoding does not affect this one.
    pub fn get_any_encoding_regex(&self) -> Option<&Result<Regex, Box<meta::BuildError>>> {
        let build_regex = || Some(compile_regex(&any_encoding::generalize_regex(self.hir.as_ref()?)?));
        self.any_encoding_regex.get_or_init(build_regex).as_ref()
    }

    fn parse_built_in(&self) -> Option<Hir> {
        let parsed = ParserBuilder::new()
            .unicode(false)
            .utf8(false)
            .multi_line(!self.multiline)
            .build()
            .parse(&self.source)
            .ok();
        if self.multiline { parsed } else { parsed.and_then(restrict_to_line) }
    }

    /// Returns literals of which every match contains at least one, ignoring ASCII case. Empty if none is known.
    pub fn get_required_literals(&self) -> &[Vec<u8>] {
        let extract_literals = |hir: &Hir| extract_required_literals(hir, true);
        self.required_literals.get_or_init(|| {
            self.hir
                .as_ref()
                .map(extract_literals)
                .or_else(|| self.parse_built_in().as_ref().map(extract_literals))
                .unwrap_or_default()
        })
    }

    /// Whether the regex has a Unicode `\b`, which makes the engine use its slow path after the first non-ASCII byte.
    pub fn is_slow_on_non_ascii(&self) -> bool {
        self.hir.as_ref().is_some_and(|hir| hir.properties().look_set().contains_word_unicode())
    }
}

fn compile_regex(hir: &Hir) -> Result<Regex, Box<meta::BuildError>> {
    // The one-pass and full DFAs cost more to build than they save on the few lines that reach them.
    let config = meta::Config::new().nfa_size_limit(Some(32 << 20)).onepass(false).dfa(false);
    Ok(meta::Builder::new().configure(config).build_from_hir(hir)?)
}

/// Returns the cause of `error`, without the excerpt of the regex that its `Display` includes.
fn describe_syntax_error(error: &regex_syntax::Error) -> String {
    match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    }
}

/// Rewrites `hir` so that no match spans lines, which allows searching a file in one call.
/// Returns `None` if every match requires a newline.
fn restrict_to_line(hir: Hir) -> Option<Hir> {
    let restrict_parts = |parts: Vec<Hir>| parts.into_iter().map(restrict_to_line);
    Some(match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => return None,
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(Class::Unicode(mut class)) => {
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End) => Hir::look(Look::EndLF),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(repeat) => match restrict_to_line(*repeat.sub) {
            None if repeat.min == 0 => Hir::empty(),
            sub => Hir::repetition(Repetition { sub: Box::new(sub?), ..repeat }),
        },
        HirKind::Capture(group) => Hir::capture(Capture { sub: Box::new(restrict_to_line(*group.sub)?), ..group }),
        HirKind::Concat(parts) => Hir::concat(restrict_parts(parts).collect::<Option<_>>()?),
        HirKind::Alternation(parts) => {
            let alternatives: Vec<Hir> = restrict_parts(parts).flatten().collect();
            (!alternatives.is_empty()).then(|| Hir::alternation(alternatives))?
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::util::search::find_all;

    #[test]
    fn single_line_pattern_does_not_match_across_lines() {
        assert_eq!(find_all(&TextPattern::new(r"a\s+b", false).unwrap(), "a\nb a b a b"), [4..7, 8..11]);
        assert!(TextPattern::new(r"a\nb", false).is_err());
        assert!(TextPattern::new(r"a\nb", true).is_ok());
    }
}
