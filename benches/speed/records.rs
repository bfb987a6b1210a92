//! Benchmarks of the commands whose cost depends on the number of records, not on the amount of code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::BINARY_PATH;
use crate::corpus::Corpus;
use crate::timing::{compare_commands, print_table_header};

pub fn benchmark_evals_and_search() {
    print_table_header();
    for case_count in [100_000, 1_000_000] {
        benchmark_eval_compare(case_count);
    }
    for note_count in [10_000, 100_000] {
        benchmark_knowledge_search(note_count);
    }
}

pub fn benchmark_planning() {
    print_table_header();
    for contract_count in [5_000, 50_000] {
        benchmark_contracts(contract_count);
    }
}

/// Returns a pseudo-random index below `bound` that depends only on `seed`.
pub fn sample_index(seed: impl Hash, bound: usize) -> usize {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish() as usize % bound
}

fn benchmark_eval_compare(case_count: usize) {
    let format_trial = |name: &str, index: usize| {
        let split = ["optimization", "holdout"][index % 2];
        let passed = sample_index((name, index), 10) < 7;
        format!(
            "{{\"case\":\"case-{index}\",\"split\":\"{split}\",\"passed\":{passed},\"cost_usd\":0.01,\"seconds\":1.5}}\n"
        )
    };
    let corpus = Corpus::from_files(
        ["a", "b"].map(|name| (name.into(), (0..case_count).map(|index| format_trial(name, index)).collect())),
    );
    let harness_command = [BINARY_PATH, "eval", "compare", "a", "b"];
    compare_commands(
        &corpus,
        &format!("`eval compare`, {case_count} cases"),
        &harness_command,
        "jq empty",
        &["jq", "empty", "a", "b"],
    );
}

/// Generates `count` contracts and a roadmap. 80% are done, and each but the first depends on an earlier one.
pub fn generate_contracts_and_roadmap(count: usize) -> impl Iterator<Item = (String, String)> {
    let generate_contract = move |index: usize| {
        let (status, checkbox) = if index < count * 4 / 5 { ("done", 'x') } else { ("planned", ' ') };
        let front_matter = format!(
            "status: {status}\nmilestone: m{}\nscope: [src/part{index}/, tests/]\nverify: [make test]",
            index / 100
        );
        let dependency_line =
            if index == 0 { String::new() } else { format!("depends_on: [c{}]\n", sample_index(index, index)) };
        let tasks = format!("- [{checkbox}] Write the code of this part, and test it\n").repeat(4);
        (
            format!("harness/contracts/c{index}.md"),
            format!("---\ntitle: Part {index}\n{front_matter}\n{dependency_line}---\nThe goal.\n\n{tasks}"),
        )
    };
    let roadmap = (0..count.div_ceil(100)).map(|index| format!("- [ ] m{index}: Stage {index}\n")).collect();
    (0..count).map(generate_contract).chain([("harness/ROADMAP.md".into(), roadmap)])
}

/// The two `check` rows differ only in whether the repository has contracts.
fn benchmark_contracts(count: usize) {
    let config_files = [("harness.toml".into(), String::new())];
    let corpus = Corpus::from_files(generate_contracts_and_roadmap(count).chain(config_files.clone()));
    let ripgrep_command = ["rg", "-c", "status:", "harness/contracts"];
    compare_commands(&corpus, &format!("`next`, {count} contracts"), &[BINARY_PATH, "next"], "rg -c", &ripgrep_command);
    compare_commands(
        &corpus,
        &format!("`check`, {count} contracts"),
        &[BINARY_PATH, "check"],
        "rg -c",
        &ripgrep_command,
    );
    compare_commands(
        &Corpus::from_files(config_files),
        "`check`, no contracts",
        &[BINARY_PATH, "check"],
        "git status",
        &["git", "status"],
    );
}

/// Concatenates the Markdown files under docs/, sorted by path so that the result is the same on every file system.
fn read_manual() -> String {
    let docs_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    ignore::WalkBuilder::new(docs_directory)
        .standard_filters(false)
        .sort_by_file_path(Path::cmp)
        .build()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

/// Generates `count` notes, each with a body of 200 words sampled from this project's manual.
pub fn generate_notes(count: usize) -> Vec<(String, String)> {
    let manual = read_manual();
    let words: Vec<&str> = manual.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let sample_words = |seed: usize, length| {
        (0..length).map(|index| words[sample_index((seed, length, index), words.len())]).collect::<Vec<_>>()
    };
    let generate_note = |index| {
        let title = sample_words(index, 5).join(" ");
        let tags = sample_words(index, 2).join(", ");
        let body = sample_words(index, 200).join(" ");
        (format!("harness/knowledge/note-{index}.md"), format!("---\ntitle: {title}\ntags: [{tags}]\n---\n{body}\n"))
    };
    (0..count).map(generate_note).collect()
}

fn benchmark_knowledge_search(count: usize) {
    let corpus = Corpus::from_files(generate_notes(count).into_iter().chain([("harness.toml".into(), String::new())]));
    for query in ["stale receipts", "which rules block a change to test files"] {
        let ripgrep_command: Vec<&str> = ["rg", "-ci", "harness/knowledge"]
            .into_iter()
            .chain(query.split(' ').flat_map(|word| ["-e", word]))
            .collect();
        let operation = format!("`knowledge search {query}`, {count} notes");
        compare_commands(&corpus, &operation, &[BINARY_PATH, "knowledge", "search", query], "rg -ci", &ripgrep_command);
    }
}
