//! Runs the examples in `rules/mutation/examples/`, and tests line selection and function names.

use std::collections::BTreeSet;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

use super::candidates::collect_candidates;
use super::rules::MutationRules;
use super::selection::select_candidates;
use super::{Mutant, generate_mutants, list_functions};
use crate::state::MutationKind;
use crate::syntax::SourceFile;
use crate::util::text::collapse_whitespace;

const EXAMPLE_TEXTS: [&str; 6] = [
    include_str!("../../../../rules/mutation/examples/go.yml"),
    include_str!("../../../../rules/mutation/examples/java.yml"),
    include_str!("../../../../rules/mutation/examples/javascript.yml"),
    include_str!("../../../../rules/mutation/examples/python.yml"),
    include_str!("../../../../rules/mutation/examples/rust.yml"),
    include_str!("../../../../rules/mutation/examples/typescript.yml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExampleFile {
    paths: Vec<String>,
    #[serde(default)]
    wrapper: String,
    examples: Vec<Example>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Example {
    rule: Option<String>,
    case: String,
    code: Option<String>,
    body: String,
    mutants: Vec<String>,
}

fn load_examples() -> Vec<(SourceFile, Example)> {
    let mut examples = Vec::new();
    for text in EXAMPLE_TEXTS {
        let file: ExampleFile = ast_grep_config::from_str(text).unwrap();
        for example in &file.examples {
            let wrap_body = || file.wrapper.replace("$BODY", &example.body.replace('\n', "\n    "));
            let code = example.code.clone().unwrap_or_else(wrap_body) + "\n";
            examples.extend(file.paths.iter().map(|path| (SourceFile::new(path, code.clone()), example.clone())));
        }
    }
    examples
}

fn list_all_lines(source: &SourceFile) -> BTreeSet<usize> {
    (1..=source.text.lines().count()).collect()
}

fn apply_mutant(source: &SourceFile, mutant: &Mutant) -> String {
    let mut text = source.text.clone();
    text.replace_range(mutant.span.clone(), &mutant.replacement);
    text
}

fn format_mutants(source: &SourceFile, lines: &BTreeSet<usize>) -> Vec<String> {
    let mut mutants = generate_mutants(source, lines);
    mutants.sort_by_key(|mutant| (mutant.line, mutant.rank));
    let format_mutant = |mutant: &Mutant| {
        let replacement = mutant
            .display_replacement
            .replace("<a different value of the same type>", "OTHER")
            .replace("/* statement deleted */", "DELETED");
        format!("{} => {replacement}", collapse_whitespace(&source.text[mutant.span.clone()]))
    };
    mutants.iter().map(format_mutant).collect()
}

fn is_rule_applied(source: &SourceFile, id: &str) -> bool {
    let rules = MutationRules::from_source(source).unwrap();
    if let Some(rule) = rules.arid.get(id) {
        return source.get_tree().unwrap().root().dfs().any(|node| node.matches(rule));
    }
    let candidates = select_candidates(collect_candidates(rules, source, &list_all_lines(source)));
    candidates.iter().any(|candidate| candidate.operator.id == id)
}

#[test]
fn examples_give_their_expected_mutants() {
    let mut failures = Vec::new();
    for (source, example) in load_examples() {
        let actual = format_mutants(&source, &list_all_lines(&source));
        if actual != example.mutants || example.rule.as_ref().is_some_and(|id| !is_rule_applied(&source, id)) {
            let name = example.rule.unwrap_or(example.case);
            failures.push(format!("{}, {name}: expected {:?}, got {actual:?}", source.path, example.mutants));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_rule_has_an_example_in_each_language() {
    let examples = load_examples();
    let paths: BTreeSet<&str> = examples.iter().map(|(source, _)| source.path.as_str()).collect();
    for path in paths {
        let rules = MutationRules::from_source(&SourceFile::new(path, String::new())).unwrap();
        let operator_ids = rules.operators.iter().map(|operator| &operator.definition.id);
        // Python and JavaScript have no capacity hints.
        for id in operator_ids.chain(rules.arid.keys()).filter(|id| *id != "capacity-hint") {
            let has_example =
                examples.iter().any(|(source, example)| source.path == path && example.rule.as_ref() == Some(id));
            assert!(has_example, "{id} has no example for {path}");
        }
    }
}

#[test]
fn statement_is_mutated_only_if_a_changed_line_has_its_code() {
    let text = "function f() {\n  save(\n    // Text.\n    a,\n    () => {\n      let b;\n    });\n  g();\n}\n";
    let source = SourceFile::new("a.js", text.into());
    let list_mutant_lines = |line| -> Vec<usize> {
        let mutants = generate_mutants(&source, &BTreeSet::from([line]));
        mutants.iter().map(|mutant| mutant.line).collect()
    };
    assert_eq!(list_mutant_lines(4), [4]);
    assert!(list_mutant_lines(3).is_empty());
    assert!(list_mutant_lines(6).is_empty());
}

#[test]
fn condition_is_forced_if_its_branch_is_unchanged() {
    let source = SourceFile::new("a.py", "def f(a):\n    if a:\n        g()\n".into());
    assert_eq!(format_mutants(&source, &BTreeSet::from([2])), ["a => False", "a => True"]);
}

#[test]
fn body_is_replaced_if_its_changed_code_has_no_other_mutant() {
    let source = SourceFile::new("a.rs", "fn f() -> Cart {\n\n    g()\n}\n".into());
    assert!(generate_mutants(&source, &BTreeSet::from([2])).is_empty());
    assert_eq!(generate_mutants(&source, &BTreeSet::from([3]))[0].kind, MutationKind::ReplaceBody);
}

#[test]
fn mutants_have_qualified_names_and_listed_functions_have_plain_names() {
    for (path, text, expected_name) in [
        ("a.py", "class A:\n    def f(self):\n        g(lambda: 1)\n", "A.f"),
        ("a.js", "class A { f = () => { g(); }; }", "A.f"),
        ("a.ts", "exports.f = function () { g(); };", "f"),
        ("a.go", "package p\nfunc (a *A[T]) f() { g() }\n", "A.f"),
        ("A.java", "class A { void f() { g(); } }", "A.f"),
        ("a.rs", "mod m { impl<T> B for A<T> { fn f() { g(); } } }\n#[test]\nfn t() {}", "m::A::f"),
    ] {
        let source = SourceFile::new(path, text.into());
        let mutant = generate_mutants(&source, &list_all_lines(&source)).remove(0);
        assert_eq!(mutant.function, expected_name);
        let functions: Vec<_> =
            list_functions(&source).into_iter().map(|function| (function.name, function.span)).collect();
        assert_eq!(functions, [("f".to_owned(), mutant.function_span)], "{path}");
    }
}

/// Runs `text` with its first mutant applied, and returns the output.
fn run_first_mutant(path: &str, text: &str, program: &str, flag: &str) -> String {
    let source = SourceFile::new(path, text.into());
    let mutant = generate_mutants(&source, &BTreeSet::from([1])).remove(0);
    let output = Command::new(program).args([flag, &apply_mutant(&source, &mutant)]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    collapse_whitespace(&String::from_utf8_lossy(&output.stdout))
}

#[test]
fn python_perturbation_keeps_the_type_and_raises_until_a_value_changes() {
    let text = "def f(type): return type
try: f(None)
except BaseException as error: print(error)
print([f(value) for value in (1, True, 'bc', b'', (1, None), {'k': [2.5]}, [f], None)])";
    assert_eq!(
        run_first_mutant("a.py", text, "python3", "-c"),
        "mutant reached [2, False, 'cb', b'X', (2, None), {'k': [3.5]}, [None], None]"
    );
}

#[test]
fn javascript_perturbation_keeps_the_type_and_throws_until_a_value_changes() {
    let text = "function f(value) { return value; }
try { f(new Map()); } catch (error) { console.log(error.message); }
console.log(JSON.stringify([1, true, 'bc', { k: [2.5] }, [new Map()], null].map(f)));
f(Promise.resolve('b')).then(console.log);";
    assert_eq!(
        run_first_mutant("a.js", text, "node", "-e"),
        r#"mutant reached [2,false,"cb",{"k":[3.5]},[null],null] c"#
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn mutants_parse_and_keep_the_line_count(
        unchanged_lines in prop::collection::btree_set(1_usize..8, 0..3),
        line_ending in prop::sample::select(vec!["\n", "\r\n"]),
        argument_prefix in prop::sample::select(vec!["(", "(\n", "( \n\n  "]),
    ) {
        for (example_source, _) in load_examples() {
            let text = example_source.text.replace('(', argument_prefix).replace('\n', line_ending);
            let source = SourceFile::new(&example_source.path, text);
            let lines = &list_all_lines(&source) - &unchanged_lines;
            for mutant in generate_mutants(&source, &lines) {
                let mutated = SourceFile::new(&source.path, apply_mutant(&source, &mutant));
                prop_assert!(!mutated.get_tree().unwrap().root().get_inner_node().has_error(), "{}", mutated.text);
                prop_assert_eq!(mutated.text.lines().count(), source.text.lines().count());
                prop_assert_ne!(&mutated.text, &source.text);
                prop_assert!(lines.contains(&mutant.line) && mutant.rank < 3);
            }
        }
    }
}
