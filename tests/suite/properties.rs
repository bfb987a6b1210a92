//! Seeded property tests: each fast path returns the same result as its reference implementation.

use std::sync::Arc;

use ast_grep_config::{GlobalRules, RuleConfig, from_yaml_string};
use harness::config::TextPattern;
use harness::config::secrets::get_formats;
use harness::redact;
use harness::syntax::{SourceFile, SupportLang, TextSearch, TreeSearch};
use harness::util::text::LineIndex;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::test_repo::generate_fake_secret;

pub fn build_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn generate_text(fragments: &'static [&'static str], max_count: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(fragments), 0..max_count).prop_map(|parts| parts.concat())
}

fn generate_regex() -> impl Strategy<Value = String> {
    let atom = select(
        &["abc", "ask", "ab", "é", "k", " ", r"\s", r"\w", r"\b", "^", "$", "[ab]", "[^a]", ".", "(?i:ask)", "(?i:É)"]
            [..],
    );
    atom.prop_map(String::from).prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..5).prop_map(|parts| parts.concat()),
            1 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
            1 => (inner, select(&["?", "*", "+", "{2}", "{0}"][..])).prop_map(|(part, count)| format!("({part}){count}")),
        ]
    })
}

struct LanguageFixture {
    name: SupportLang,
    /// Rules that match some of the statements.
    atoms: &'static [&'static str],
    statements: &'static [&'static str],
}

const LANGUAGES: &[LanguageFixture] = &[
    LanguageFixture {
        name: SupportLang::Python,
        atoms: &[
            "pattern: 'eval($$$A)'",
            "pattern: 'print($A)'",
            "pattern: '$A if $B else $C'",
            "pattern: '$A not in $B'",
            "pattern: {context: 'f(shell=True)', selector: keyword_argument}",
            "pattern: {context: 'other(1)', strictness: signature}",
            "pattern: {context: 'async def f(): pass', strictness: relaxed}",
            "kind: except_clause",
            "kind: boolean_operator",
            "kind: function_definition",
            "kind: comment",
            "kind: 'call > identifier'",
            "kind: string, regex: '(?i)secret|key'",
        ],
        statements: &[
            "eval(x)\n",
            "print(eval(1if y else 0xfor z))\n",
            "def f(): pass\n",
            "def g():\n    try:\n        print('SECRET')\n    except:\n        run(shell=True)\n",
            "y = a not  in b and evaluate(2)\n",
            "# eval(x)\n",
            "s = f'\\n{eval(k)}key'\n",
        ],
    },
    LanguageFixture {
        name: SupportLang::TypeScript,
        atoms: &[
            "pattern: '$A as any'",
            "pattern: 'new Error($$$A)'",
            "pattern: 'await $A'",
            "pattern: 'function $F($$$A) { $$$B }'",
            "pattern: {context: 'let $A = 1', strictness: ast}",
            "pattern: '\"text\"'",
            "kind: catch_clause",
            "kind: for_in_statement",
            "kind: lexical_declaration",
            "kind: identifier, regex: '^item'",
        ],
        statements: &[
            "const a = 1;\n",
            "f(b as any, \"text\", \"a\\ntext\");\n",
            "async function g(items) { for (const item of items) { await item; } }\n",
            "try { throw new Error; } catch { new Error(1 as any) }\n",
            "/* await x */\n",
        ],
    },
    LanguageFixture {
        name: SupportLang::Php,
        atoms: &["pattern: 'echo $A;'", "pattern: 'new Thing()'", "kind: if_statement", "kind: echo_statement"],
        statements: &["ECHO 1;\n", "If ($a) { echo NEW Thing(); }\n"],
    },
];

/// Generates an ast-grep rule in YAML flow style from `language.atoms`.
fn generate_rule(language: &'static LanguageFixture) -> impl Strategy<Value = String> {
    let atom = || select(language.atoms).prop_map(String::from);
    atom().prop_recursive(2, 6, 2, move |inner| {
        let relation = select(&["has", "inside", "follows", "precedes"][..]);
        prop_oneof![
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("any: [{{{a}}}, {{{b}}}]")),
            (atom(), inner.clone()).prop_map(|(a, b)| format!("{a}, not: {{has: {{stopBy: end, {b}}}}}")),
            (atom(), relation, inner).prop_map(|(a, relation, b)| format!("{a}, {relation}: {{stopBy: end, {b}}}")),
        ]
    })
}

/// Generates complete statements, then deletes up to two ranges to introduce syntax errors.
fn generate_source(language: &'static LanguageFixture) -> impl Strategy<Value = String> {
    (generate_text(language.statements, 6), prop::collection::vec((any::<Index>(), 1..6usize), 0..3)).prop_map(
        |(mut text, deletions)| {
            for (index, length) in deletions {
                let start = index.index(text.len() + 1);
                let end = (start + length).min(text.len());
                // Insert a space where the deletion would merge two words into one token.
                let merges_words =
                    text[..start].ends_with(char::is_alphanumeric) && text[end..].starts_with(char::is_alphanumeric);
                text.replace_range(start..end, if merges_words { " " } else { "" });
            }
            text
        },
    )
}

fn list_tree_nodes(source: &SourceFile) -> Vec<(u16, std::ops::Range<usize>)> {
    source.get_tree().unwrap().root().dfs().map(|node| (node.kind_id(), node.range())).collect()
}

proptest! {
    #![proptest_config(build_seeded_config(400))]

    #[test]
    fn text_search_matches_per_line_regex_search(
        sources in prop::collection::vec(generate_regex(), 1..4),
        text in generate_text(&["abc", "ASK", "aſK", "ask", "ab", "é", "É", "k", " ", "\n", "x"], 40),
    ) {
        let patterns: Vec<_> = sources.iter().map(|source| TextPattern::new(source, false).unwrap()).collect();
        let mut expected = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let reference_regex = regex_automata::meta::Regex::new(source).unwrap(); let mut start = 0;
            for line in text.split_terminator('\n') {
                expected.extend(reference_regex.find_iter(line).map(|matched| (index, start + matched.start()..start + matched.end())));
                start += line.len() + 1;
            }
        }
        prop_assert_eq!(TextSearch::new(patterns.iter().collect()).find_matches(&text, |_| true), expected);
    }

    #[test]
    fn tree_search_matches_ast_grep(
        (language, rule, uses_utility_rule, texts) in (0..LANGUAGES.len()).prop_flat_map(|index| {
            let language = &LANGUAGES[index];
            (Just(language.name), generate_rule(language), any::<bool>(), prop::collection::vec(generate_source(language), 4))
        })
    ) {
        let body = if uses_utility_rule { format!("utils: {{u: {{{rule}}}}}\nrule: {{matches: u}}") } else { format!("rule: {{{rule}}}") };
        let configs: Vec<RuleConfig<SupportLang>> = from_yaml_string(&format!("language: {language}\n{body}"), &GlobalRules::default()).unwrap();
        let no_utils = serde_json::Map::new();
        let search = TreeSearch::new([(0, &configs[0])], &no_utils);
        for text in texts {
            let source = SourceFile::from_snippet(&text, Some(language));
            let actual: Vec<_> = search.find_matches(&source, |_| true).into_iter().map(|matched| matched.span).collect();
            let root = source.get_tree().unwrap().root();
            if root.dfs().any(|node| node.is_missing() && node.kind().contains(char::is_alphabetic) && !node.is_named()) {
                // The parser inserted a missing keyword during error recovery. No match should depend on that node.
                continue;
            }
            let expected: Vec<_> = root.find_all(&configs[0].matcher).map(|matched| matched.range()).collect();
            prop_assert_eq!(actual, expected, "in {:?}", text);
        }
    }

    #[test]
    fn incremental_parse_equals_full_parse(
        (language, first, second) in (0..LANGUAGES.len()).prop_flat_map(|index| (Just(LANGUAGES[index].name), generate_source(&LANGUAGES[index]), generate_source(&LANGUAGES[index])))
    ) {
        let edited = format!("{first}{second}{first}");
        let base_source = Arc::new(SourceFile::from_snippet(&format!("{first}{first}"), Some(language)));
        base_source.get_tree();
        let reparsed = SourceFile::from_snippet(&edited, Some(language)).with_reparse_base(Some(base_source));
        prop_assert_eq!(list_tree_nodes(&reparsed), list_tree_nodes(&SourceFile::from_snippet(&edited, Some(language))));
    }

    #[test]
    fn masking_preserves_offsets_at_any_position(format in 0..get_formats().len(), example: Index, prefix in generate_text(&["é", " ", "\n", "x"], 30)) {
        let format = &get_formats()[format];
        let text = format!("{prefix}\n{}\né", generate_fake_secret(&format.bad[example.index(format.bad.len())]));
        let regions = vec![(&**format, 0..text.len())];
        let unfiltered: Vec<_> = redact::find_secrets_in_regions(&text, regions).into_iter().map(|secret| secret.span).collect();
        let masked = redact::Redacted::known_formats_only(&text);
        prop_assert!(!unfiltered.is_empty() && masked.len() == text.len() && masked.lines().count() == text.lines().count());
        for span in unfiltered {
            prop_assert!(masked[span].chars().skip(4).all(|c| c == '*' || c == '\n'));
        }
    }

    #[test]
    fn column_numbers_count_characters(text in generate_text(&["a", "é", "😀", "\n", "0123456789012345678901234567890123456789"], 200), index: Index) {
        let offset = text.floor_char_boundary(index.index(text.len() + 1));
        let prefix: Vec<&str> = text[..offset].split('\n').collect();
        prop_assert_eq!(LineIndex::new(&text).get_position(offset), (prefix.len(), prefix[prefix.len() - 1].chars().count() + 1));
    }
}

const YAML_FRAGMENTS: &[&str] = &[
    "a", "e", "No", "nan", "Inf", "é", "中", "0", "12", "-", "-", " ", ", ", ".", "/", "_", "#", ": ", "x", "\t", "~",
    "'",
];

proptest! {
    #![proptest_config(build_seeded_config(3000))]

    #[test]
    fn simple_yaml_parser_agrees_with_the_full_parser(title in generate_text(YAML_FRAGMENTS, 5), items in generate_text(YAML_FRAGMENTS, 5)) {
        for yaml in [format!("title: {title}\n"), format!("title: a\nscope: [{items}]\n")] {
            if let Some(actual) = harness::config::markdown::parse_simple_yaml::<serde_json::Value>(&yaml) {
                prop_assert_eq!(actual, serde_saphyr::from_str::<serde_json::Value>(&yaml).unwrap());
            }
        }
    }
}
