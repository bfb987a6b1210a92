//! Tests of the reader, on recorded output and on the examples in `rules/diagnostics.toml`.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::reader::can_skip_later_steps;
use super::rules::LINTER_RULES;
use super::{DiagnosticsError, DiagnosticsReader};
use crate::config::{DiagnosticsSource, VerifyCommand};
use crate::process::Termination;
use crate::state::{DiagnosticKind, LintDiagnostic};

const PROJECT_FILES: &[&str] = &[
    "a.py",
    "a.js",
    "cart.py",
    "cart.js",
    "cart.ts",
    "src/lib.rs",
    "cart/src/lib.rs",
    "shop/src/lib.rs",
    "my app/a.go",
    "packages/web/a.js",
    "web/view.ts",
];

fn read_output(output: &str, cwd: &str, exit_code: i32) -> Result<Vec<LintDiagnostic>, DiagnosticsError> {
    let defaults = VerifyCommand::with_defaults("lint".into(), "lint", "harness.toml", 0);
    let command = VerifyCommand { cwd: cwd.into(), diagnostics: Some(DiagnosticsSource::Output), ..defaults };
    let mut reader = DiagnosticsReader::from_command(&command, Path::new("/project")).unwrap();
    for line in output.split_inclusive('\n') {
        reader.read_line(&crate::redact::render_terminal_line(line));
    }
    reader.collect_diagnostics(Termination::Exit(exit_code), PROJECT_FILES.iter().copied())
}

fn load_recording(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/diagnostics").join(name)).unwrap()
}

fn format_diagnostic(diagnostic: &LintDiagnostic) -> String {
    let LintDiagnostic { kind, path, line, code, .. } = diagnostic;
    format!("{}:{} {kind:?} {}", path.as_deref().unwrap_or("-"), line.unwrap_or(0), code.as_deref().unwrap_or("-"))
}

fn list_diagnostics(output: &str, cwd: &str) -> Vec<String> {
    read_output(output, cwd, 1).unwrap().iter().map(format_diagnostic).collect()
}

#[test]
fn examples_match_their_patterns() {
    for class in [&LINTER_RULES.crash, &LINTER_RULES.incomplete] {
        assert!(class.examples.iter().all(|example| class.is_match(example)), "{:?}", class.examples);
    }
    for (output, expected) in LINTER_RULES.formats.iter().flat_map(|format| &format.examples) {
        let format_example = |diagnostic: &LintDiagnostic| {
            let summary = format_diagnostic(diagnostic);
            let (location, description) = summary.split_at(summary.find(&format!(" {:?}", diagnostic.kind)).unwrap());
            format!("{location}:{}{description} {}", diagnostic.column.unwrap_or(0), diagnostic.message)
        };
        let actual: Vec<String> = read_output(output, "", 0).unwrap().iter().map(format_example).collect();
        assert_eq!(actual.join("\n"), *expected);
    }
    assert!(LINTER_RULES.config_files.is_match("eslint.config.mjs"));
}

#[test]
fn every_format_of_a_linter_gives_the_same_diagnostics() {
    let cases: [(&[&str], &[&str]); 6] = [
        (
            &["ruff-full.txt", "ruff-concise.txt", "ruff.sarif"],
            &["cart.py:1 Error F401", "cart.py:5 Error F821", "cart.py:6 Error F821"],
        ),
        (&["mypy.txt", "mypy-columns.txt"], &["cart.py:6 Error name-defined"]),
        (
            &["eslint-stylish.txt", "eslint-npm.txt"],
            &["cart.js:2 Warning no-unused-vars", "cart.js:3 Error no-debugger", "cart.js:4 Error no-undef"],
        ),
        (&["tsc.txt", "tsc-pretty.txt"], &["cart.ts:1 Error TS2322", "cart.ts:2 Error TS2322"]),
        (
            &["biome-lint.txt", "biome.sarif", "biome-github.txt", "biome-concise.txt"],
            &[
                "cart.js:2 Warning lint/correctness/noUnusedVariables",
                "cart.js:3 Error lint/suspicious/noDebugger",
                "cart.js:4 Error lint/suspicious/noDoubleEquals",
            ],
        ),
        (&["go-vet.txt"], &["shop/shop.go:5 Error -", "cart/cart.go:6 Error -"]),
    ];
    for (names, expected) in cases {
        for name in names {
            let mut diagnostics = list_diagnostics(&load_recording(name), "");
            // Two of Biome's recordings are of `biome check`, which also reports formatting.
            diagnostics.retain(|diagnostic| !diagnostic.ends_with(" format"));
            assert_eq!(diagnostics, expected, "{name}");
        }
    }
}

#[test]
fn cargo_paths_are_relative_to_the_workspace_and_duplicates_are_merged() {
    let expected = [
        "cart/src/lib.rs:2 Warning unused_variables",
        "cart/src/lib.rs:3 Warning clippy::needless_return",
        "cart/src/lib.rs:1 Warning clippy::ptr_arg",
        "shop/src/lib.rs:2 Warning clippy::needless_return",
    ];
    let recording = load_recording("clippy.jsonl");
    assert_eq!(list_diagnostics(&recording, "cart")[..4], expected);
    assert_eq!(list_diagnostics(&recording.repeat(2), "cart").iter().filter(|item| **item == expected[0]).count(), 1);
    assert_eq!(list_diagnostics(&load_recording("clippy.txt"), "cart")[3], "shop/src/lib.rs:2 Warning -");
}

#[test]
fn capped_output_and_compile_errors_are_incomplete() {
    for name in [
        "biome-capped.txt",
        "mypy-syntax.txt",
        "tsc-syntax.txt",
        "clippy-deny.jsonl",
        "rustc-error.txt",
        "go-vet-type.txt",
    ] {
        let diagnostics = read_output(&load_recording(name), "", 1).unwrap();
        for kind in [DiagnosticKind::Error, DiagnosticKind::IncompleteRun] {
            assert!(diagnostics.iter().any(|diagnostic| diagnostic.kind == kind), "{name} has no {kind:?}");
        }
    }
    assert_eq!(read_output(r#"[{"code": "F401"}]"#, "", 0).unwrap()[0].kind, DiagnosticKind::IncompleteRun);
    assert_eq!(list_diagnostics("> eslint . && tsc\na.js:1:1: Bad\n", ""), ["-:0 IncompleteRun -", "a.js:1 Error -"]);
}

#[test]
fn crash_and_truncated_report_are_errors() {
    let crash = read_output("a.py:1:1: E1 Bad\nTraceback (most recent call last):\n", "", 1);
    assert!(matches!(crash, Err(DiagnosticsError::Crashed { .. })));
    assert!(matches!(read_output(&load_recording("tsc-global.txt"), "", 2), Err(DiagnosticsError::Crashed { .. })));
    assert!(matches!(read_output("a.py:1:1: E1 Bad\n", "", 137), Err(DiagnosticsError::NotFinished { .. })));
    assert!(matches!(
        read_output(&load_recording("ruff.sarif")[..900], "", 0),
        Err(DiagnosticsError::InvalidJson { .. })
    ));
    let failed_run = json!({ "runs": [{ "results": [], "invocations": [{ "executionSuccessful": false }] }] });
    assert!(matches!(read_output(&failed_run.to_string(), "", 0), Err(DiagnosticsError::Crashed { .. })));
}

#[test]
fn log_lines_are_not_diagnostics() {
    let output = "12:30:45: started\n/usr/lib/site.py:12: DeprecationWarning: x\n[1/2] linting\n{ errno: 2 }\n[]\n";
    assert!(read_output(output, "", 0).unwrap().is_empty());
    assert!(matches!(read_output(output, "", 1), Err(DiagnosticsError::NoDiagnostics { .. })));
}

#[test]
fn sarif_levels_suppressions_and_uri_bases_apply() {
    let build_result = |rule_index: usize| {
        let location =
            json!({ "artifactLocation": { "uri": "a.go", "uriBaseId": "APP" }, "region": { "startLine": 3 } });
        json!({ "ruleIndex": rule_index, "message": { "text": "Bad" }, "locations": [{ "physicalLocation": location }] })
    };
    let mut suppressed = build_result(0);
    suppressed["suppressions"] = json!([{ "kind": "inSource" }]);
    let log = json!({ "runs": [{
        "tool": { "driver": { "rules": [{ "id": "S(1)", "defaultConfiguration": { "level": "error" } }, { "id": "S2" }] } },
        "originalUriBaseIds": { "APP": { "uri": "my%20app/", "uriBaseId": "ROOT" }, "ROOT": { "uri": "file:///project/" } },
        "results": [build_result(0), build_result(1), suppressed],
    }] });
    assert_eq!(list_diagnostics(&log.to_string(), "web"), ["my app/a.go:3 Error S-1-", "my app/a.go:3 Warning S2"]);
}

#[test]
fn paths_resolve_to_repository_files() {
    for (path, cwd, expected) in [
        ("./a.js", "packages/web", "packages/web/a.js"),
        ("../../a.js", "packages/web", "a.js"),
        ("view.ts", "", "web/view.ts"),
        ("web\\view.ts", "", "web/view.ts"),
        ("/project/web/../a.py", "web", "a.py"),
        ("dist/types.ts", "web", "web/dist/types.ts"),
        ("/elsewhere/a.py", "", "-"),
    ] {
        let diagnostics = read_output(&format!("{path}:1:1: Bad"), cwd, 1).unwrap();
        assert_eq!(diagnostics[0].path.as_deref().unwrap_or("-"), expected);
    }
}

#[test]
fn only_a_chain_of_linters_can_skip_a_step() {
    for script in ["ruff check && mypy .", "cd web && eslint . && tsc", "set -e\nruff check\nmypy ."] {
        assert!(can_skip_later_steps(script), "{script}");
    }
    for script in
        ["ruff check", "mkdir -p out && cd web && tsc", "tsc && echo done", "ruff check; mypy .", "set -eu\ntsc"]
    {
        assert!(!can_skip_later_steps(script), "{script}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn diagnostic_survives_surrounding_output(noise in r#"[\[\]{}:0-9 é×>\n-]{0,40}"#, line in 1_usize..10_000) {
        let diagnostics = list_diagnostics(&format!("{noise}\na.py:{line}:1: E1 Bad\n{noise}"), "");
        let expected = format!("a.py:{line} Error E1");
        prop_assert!(diagnostics.contains(&expected));
    }

    #[test]
    fn truncated_sarif_is_never_a_complete_result(length in 20_usize..3000) {
        prop_assert!(read_output(&load_recording("ruff.sarif")[..length], "", 0).is_err());
    }
}
