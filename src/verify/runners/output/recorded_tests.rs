//! Compares the results of each recording in `tests/data/runners/NAME/` with that directory's `expected.txt`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::tests::{create_snapshot, parse_output};
use super::*;
use crate::config::{get_file_name, get_parent_directory};

/// The directories of the workspace samples. A recording uses either these or the other files of its sample.
const WORKSPACE_DIRECTORIES: [&str; 2] = ["crates/", "packages/"];

/// Returns the expected lines of each case. A line `== CASE CASE...` starts the lines of those cases.
fn parse_expectations(text: &str) -> BTreeMap<&str, Vec<&str>> {
    let mut expectations = BTreeMap::new();
    for section in text.split("\n== ").skip(1) {
        let mut lines = section.lines().filter(|line| !line.is_empty());
        for case in lines.next().unwrap().split(' ') {
            expectations.insert(case, lines.clone().collect());
        }
    }
    expectations
}

fn build_manifest(path: &str) -> String {
    let name = get_file_name(get_parent_directory(path));
    match get_file_name(path) {
        "go.mod" => "module example.com/shop\n".to_owned(),
        "Cargo.toml" => format!("[package]\nname = '{name}'\n"),
        "package.json" => format!(r#"{{"name": "@acme/{name}"}}"#),
        _ => String::new(),
    }
}

fn format_result(result: &TestResult) -> String {
    let line = result.line.map(|line| format!(":{line}")).unwrap_or_default();
    let fields = [
        format!("{:?}", result.status),
        result.id.clone(),
        result.file.clone().unwrap_or_default() + &line,
        result.container.clone().unwrap_or_default(),
        result.name_parts.join(", "),
        result.message.iter().flat_map(|message| message.lines()).next().unwrap_or_default().to_owned(),
    ];
    fields.join(" | ").trim_end_matches([' ', '|']).to_owned()
}

fn describe_recording(recording: &str, sample_paths: &str) -> Vec<String> {
    let (_command, output) = recording.split_once('\n').unwrap();
    let Some(mut counts) = parse_output(output) else { return vec!["no counts".to_owned()] };
    let is_workspace = WORKSPACE_DIRECTORIES.iter().any(|directory| output.contains(&format!("{directory}shop")));
    let is_used = |path: &&str| {
        !path.contains('/') || WORKSPACE_DIRECTORIES.iter().any(|directory| path.starts_with(directory)) == is_workspace
    };
    let files: Vec<_> = sample_paths.lines().filter(is_used).map(|path| (path, build_manifest(path))).collect();
    let (_directory, snapshot) = create_snapshot(&files);
    resolve_test_paths(&mut counts, Path::new("/repository"), "", &snapshot);
    let mut lines: Vec<String> = counts.results.iter().map(format_result).collect();
    lines.sort();
    lines.insert(0, format!("{} passed, {} failed, {} skipped", counts.passed, counts.failed, counts.skipped));
    lines
}

#[test]
fn every_recording_has_the_expected_results() {
    let data_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/runners");
    let list_paths = |directory: &Path| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut mismatches = Vec::new();
    for directory in list_paths(&data_directory).filter(|path| path.is_dir()) {
        let sample_paths = fs::read_to_string(directory.join("files.txt")).unwrap();
        let expected_text = fs::read_to_string(directory.join("expected.txt")).unwrap();
        let mut expectations = parse_expectations(&expected_text);
        for path in list_paths(&directory) {
            let case = path.file_stem().unwrap().to_str().unwrap();
            if matches!(case, "files" | "expected") {
                continue;
            }
            let actual = describe_recording(&String::from_utf8_lossy(&fs::read(&path).unwrap()), &sample_paths);
            if actual != expectations.remove(case).unwrap_or_default() {
                mismatches.push(format!("{} has these results:\n{}", path.display(), actual.join("\n")));
            }
        }
        assert!(expectations.is_empty(), "{} lacks the recordings {expectations:?}", directory.display());
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n\n"));
}
