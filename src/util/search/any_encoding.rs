//! Generalises a regex to text whose encoding is unknown.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

use crate::util::text::is_escape;

/// The characters that do not make a class depend on the encoding: ASCII, and what `\s`, `\d` and `(?i)` add to it.
#[expect(clippy::expect_used, reason = "the regex is fixed")]
static INCIDENTAL_CHARACTERS: LazyLock<ClassUnicode> =
    LazyLock::new(|| match regex_syntax::parse(r"(?i)[\x00-\x7F\s\d]").expect("a valid regex").into_kind() {
        HirKind::Class(Class::Unicode(class)) => class,
        _ => unreachable!("the regex is a Unicode class"),
    });

/// A regex that matches wherever `hir` could match in some ASCII-compatible encoding.
/// `None` if `hir` names no non-ASCII character, so that the encoding does not affect it.
pub(super) fn generalize_regex(hir: &Hir) -> Option<Hir> {
    let mut has_non_ascii = false;
    let generalized = generalize_node(hir, &mut has_non_ascii);
    has_non_ascii.then_some(generalized)
}

fn generalize_node(hir: &Hir, has_non_ascii: &mut bool) -> Hir {
    match hir.kind() {
        HirKind::Literal(literal) if !literal.0.is_ascii() => {
            *has_non_ascii = true;
            let runs = literal.0.chunk_by(|left, right| left.is_ascii() == right.is_ascii());
            Hir::concat(runs.map(|run| if run.is_ascii() { Hir::literal(run) } else { build_wildcard() }).collect())
        }
        HirKind::Class(Class::Unicode(class)) if depends_on_encoding(class) => {
            *has_non_ascii = true;
            Hir::alternation(vec![hir.clone(), build_wildcard()])
        }
        // An undecoded byte may or may not be a word character.
        HirKind::Look(Look::WordUnicode | Look::WordUnicodeNegate | Look::WordStartUnicode | Look::WordEndUnicode) => {
            Hir::empty()
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(generalize_node(&repetition.sub, has_non_ascii)))
        }
        HirKind::Capture(group) => generalize_node(&group.sub, has_non_ascii),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(|part| generalize_node(part, has_non_ascii)).collect()),
        HirKind::Alternation(parts) => {
            Hir::alternation(parts.iter().map(|part| generalize_node(part, has_non_ascii)).collect())
        }
        _ => hir.clone(),
    }
}

/// A class such as `.` or `[^"]` matches undecoded bytes already.
fn depends_on_encoding(class: &ClassUnicode) -> bool {
    let mut non_ascii_class = class.clone();
    non_ascii_class.difference(&INCIDENTAL_CHARACTERS);
    let matches_escapes = class.iter().any(|range| range.end() == char::MAX && !is_escape(range.start()));
    !non_ascii_class.ranges().is_empty() && !matches_escapes
}

/// One or more non-ASCII characters, each with the ASCII trail byte that GBK, Big5 and Shift-JIS permit.
fn build_wildcard() -> Hir {
    let build_class = |start, end| Hir::class(Class::Unicode(ClassUnicode::new([ClassUnicodeRange::new(start, end)])));
    let repeat = |min, max, sub| Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(sub) });
    let trail_byte = repeat(0, Some(1), build_class('0', '~'));
    repeat(1, None, Hir::concat(vec![build_class('\u{80}', char::MAX), trail_byte]))
}
