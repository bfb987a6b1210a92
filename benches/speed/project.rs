//! Generates a project whose history and records are proportional to its source file count.

use std::fmt::Write as _;
use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::BINARY_PATH;
use crate::corpus::Corpus;
use crate::records::{generate_contracts_and_roadmap, generate_notes, sample_index};

const CONFIG: &str = r#"
[verify.test]
run = "true"

[verify.answers]
run = "cp evals/answers.jsonl out.jsonl"
inputs = ["prompts/"]
results = "out.jsonl"
baseline = "evals/answers.jsonl"

[[rule]]
id = "no-eval"
message = "No eval."
language = "python"
pattern = "eval($X)"
bad = ["eval(x)"]

[[rule]]
id = "layers"
message = "Not from there."
forbid_imports = ["src/private/"]

[[rule]]
id = "audit"
message = "Audit it."
external = "A scan."
"#;

fn format_source_path(index: usize) -> String {
    format!("src/part{}/file{index}.py", index / 50)
}

fn generate_source(index: usize) -> String {
    let imported_index = sample_index(index, index + 1);
    let format_function = |function_index| {
        format!(
            "\n\ndef step_{index}_{function_index}(items):\n    return [file{imported_index}.rate(item) for item in items if item > {function_index}]\n"
        )
    };
    format!(
        "from src.part{} import file{imported_index}\n{}",
        imported_index / 50,
        (0..10).map(format_function).collect::<String>()
    )
}

/// Generates `file_count` source files. Per 10 files, it adds one commit, note, trace and eval case.
/// Per 20 files, it adds one contract. Per 100 files, it adds one requirement and one receipt.
pub fn generate_project(file_count: usize) -> Corpus {
    let generate_lines = |files_per_line: usize, format_line: &dyn Fn(usize) -> String| {
        (1..=file_count / files_per_line).map(format_line).collect::<String>()
    };
    let root_files = [
        ("harness.toml", CONFIG.into()),
        (".gitignore", "out.jsonl\n".into()),
        ("harness/SPEC.md", generate_lines(100, &|index| format!("## REQ-{index} — Part {index}\n\nIt works.\n\n"))),
        ("evals/answers.jsonl", generate_lines(10, &|index| format!("{{\"case\":\"c{index}\",\"passed\":true}}\n"))),
    ];
    let source_files = (0..file_count).map(|index| (format_source_path(index), generate_source(index)));
    let records = generate_contracts_and_roadmap(file_count / 20).chain(generate_notes(file_count / 10));
    let corpus =
        Corpus::from_files(source_files.chain(records).chain(root_files.map(|(path, text)| (path.into(), text))));
    add_history(&corpus, file_count);
    let edited_paths: Vec<String> = (0..10).map(|index| format_source_path(file_count * index / 10)).collect();
    fs::write(corpus.path().join(".git/ten"), edited_paths.join("\n")).unwrap();

    corpus.run_command(&[BINARY_PATH, "verify", "test"]);
    let state_directory = corpus.path().join(".harness-state");
    let trace = fs::read_to_string(state_directory.join("traces.jsonl")).unwrap();
    fs::write(
        state_directory.join("traces.jsonl"),
        generate_lines(10, &|index| trace.replace("\"id\":1,", &format!("\"id\":{index},"))),
    )
    .unwrap();
    let receipt = fs::read_dir(state_directory.join("receipts")).unwrap().next().unwrap().unwrap().path();
    for index in 0..file_count / 100 {
        fs::copy(&receipt, receipt.with_file_name(format!("{index:032}-{index:032}.json"))).unwrap();
    }
    corpus
}

fn add_history(corpus: &Corpus, file_count: usize) {
    let mut script = String::new();
    for index in 0..file_count / 10 {
        let file_index = sample_index(("commit", index), file_count);
        let parent_line = if index == 0 { "from main^0\n" } else { "" };
        let text = format!("{}\nVERSION = {index}\n", generate_source(file_index));
        let committer = format!("bench <bench@example.com> {} +0000", 1_700_000_000 + index);
        let edit = format!("M 100644 inline {}\ndata {}\n{text}", format_source_path(file_index), text.len());
        writeln!(script, "commit refs/heads/history\ncommitter {committer}\ndata 4\nEdit\n{parent_line}{edit}")
            .unwrap();
    }
    let mut import_process =
        corpus.build_command(&["git", "fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    import_process.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    assert!(import_process.wait().unwrap().success());
    corpus.run_command(&["git", "merge", "-q", "--ff-only", "history"]);
    corpus.commit_files(&[("README.md", "A project.\n")]);
}
