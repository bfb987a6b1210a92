//! A temporary repository that the benchmarks run on.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// For each file extension, a line that violates a rule in most rule sets.
const VIOLATING_LINES: &[(&str, &str)] =
    &[(".py", "eval(x)\n"), (".js", "eval(x);\n"), (".ts", "Date.now();\n"), (".rs", "fn added() { dbg!(1); }\n")];

pub struct Corpus(TempDir);

impl Corpus {
    /// Copies `directory` into a new repository. The default is the source of this project's dependencies.
    pub fn from_directory(directory: Option<&Path>) -> Self {
        let corpus = Self(TempDir::new().unwrap());
        match directory {
            Some(directory) => corpus.copy_directory(directory, ""),
            None => corpus.add_dependencies(),
        }
        corpus.run_command(&["git", "init", "-qb", "main"]);
        corpus.commit_files(&[]);
        corpus
    }

    /// Creates a repository from `files`, given as pairs of path and content.
    pub fn from_files(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let corpus = Self(TempDir::new().unwrap());
        for (path, text) in files {
            fs::create_dir_all(corpus.path().join(&path).parent().unwrap()).unwrap();
            fs::write(corpus.path().join(path), text).unwrap();
        }
        corpus.run_command(&["git", "init", "-qb", "main"]);
        corpus.commit_files(&[]);
        corpus
    }

    fn add_dependencies(&self) {
        let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        let metadata =
            self.run_command(&[env!("CARGO"), "metadata", "--format-version=1", "--manifest-path", manifest]);
        for package in serde_json::from_str::<Value>(&metadata).unwrap()["packages"].as_array().unwrap() {
            let name = format!("{}-{}", package["name"].as_str().unwrap(), package["version"].as_str().unwrap());
            // Skip grammars and Windows bindings: generated tables are not representative of hand-written code.
            if !package["source"].is_null() && !name.starts_with("tree-sitter-") && !name.starts_with("win") {
                self.copy_directory(
                    &Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src"),
                    &name,
                );
            }
        }
    }

    pub fn copy_directory(&self, source_directory: &Path, destination: &str) {
        for entry in ignore::WalkBuilder::new(source_directory)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build()
            .flatten()
        {
            if entry.file_type().unwrap().is_file() {
                let target = self.0.path().join(destination).join(entry.path().strip_prefix(source_directory).unwrap());
                fs::create_dir_all(target.parent().unwrap()).unwrap();
                fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(arguments[0]);
        command.args(&arguments[1..]).current_dir(self.0.path()).env_remove("CI").env("GIT_CONFIG_GLOBAL", "/dev/null");
        command
    }

    pub fn run_command(&self, arguments: &[&str]) -> String {
        let output = self
            .build_command(arguments)
            .output()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", arguments[0]));
        assert!(
            matches!(output.status.code(), Some(0 | 1)),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn commit_files(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::write(self.0.path().join(path), text).unwrap();
        }
        // Git rehashes any file that is not older than its index, so wait for the next timestamp second.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        self.run_command(&["git", "add", "-A"]);
        self.run_command(&[
            "git",
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.com",
            "-c",
            "gc.auto=0",
            "commit",
            "-qm",
            "bench",
        ]);
    }

    fn list_tracked_files(&self) -> Vec<String> {
        self.run_command(&["git", "ls-files", "-z"]).split_terminator('\0').map(str::to_owned).collect()
    }

    pub fn format_summary(&self) -> String {
        let files = self.list_tracked_files();
        let total_bytes: u64 = files.iter().map(|path| fs::metadata(self.0.path().join(path)).unwrap().len()).sum();
        format!(
            "{} files, {:.1} MB, {} cores",
            files.len(),
            total_bytes as f64 / 1e6,
            std::thread::available_parallelism().unwrap()
        )
    }

    /// Creates the branch `change`, and appends a rule violation to ten evenly spaced source files.
    pub fn change_ten_files(&self) {
        self.run_command(&["git", "switch", "-qC", "change"]);
        let pair_with_violation =
            |path: String| Some((VIOLATING_LINES.iter().find(|(extension, _)| path.ends_with(extension))?.1, path));
        let sources: Vec<_> = self.list_tracked_files().into_iter().filter_map(pair_with_violation).collect();
        for index in 0..10 {
            let (line, path) = &sources[sources.len() * (2 * index + 1) / 20];
            let path = self.0.path().join(path);
            fs::write(&path, [fs::read(&path).unwrap(), line.as_bytes().to_vec()].concat()).unwrap();
        }
    }
}
