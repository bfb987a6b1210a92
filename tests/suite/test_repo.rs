//! A temporary repository with its own home directory, and assertions on the output of `harness`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY_PATH: &str = env!("CARGO_BIN_EXE_harness");
pub const PROJECT_ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub const NO_CONSOLE_RULE: &str = r#"
[[rule]]
id = "no-console"
message = "Use the logger."
paths = ["src/"]
grep = 'console\.log\('
"#;

pub const LEGACY_SOURCE: &str = "export function legacy(order) {
  const lines = order.lines.filter(Boolean);
  console.log(\"legacy call\");
  return lines.length;
}
";

/// Expands `template` to a fake credential at run time, so that no source file contains one.
pub fn generate_fake_secret(template: &str) -> String {
    harness::checks::rules::expand_example(template)
}

pub struct TestRepo {
    temp_directory: TempDir,
    pub root: PathBuf,
}

pub struct ScriptOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl TestRepo {
    /// Creates a directory that contains `files` and is not a git repository.
    pub fn create_without_git(files: &[(&str, &str)]) -> Self {
        let temp_directory = TempDir::new().unwrap();
        let repo = Self { root: temp_directory.path().canonicalize().unwrap().join("repo"), temp_directory };
        fs::create_dir(&repo.root).unwrap();
        repo.write_file(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        for (path, text) in files {
            repo.write_file(path, text);
        }
        repo
    }

    /// Creates a repository with `files` committed on `main` and the branch `work` checked out.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repo = Self::create_without_git(files);
        repo.run_successfully("git init -q && git add -Af && git commit -qm base --allow-empty && git switch -qc work");
        repo
    }

    /// Creates a repository with one rule, one clean file and one file with a pre-existing finding.
    pub fn create_sample_app() -> Self {
        Self::new(&[
            ("harness.toml", NO_CONSOLE_RULE),
            ("src/app.js", "export const app = 1;\n"),
            ("src/legacy.js", LEGACY_SOURCE),
        ])
    }

    pub fn write_file(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn append_to_file(&self, path: &str, text: &str) -> &Self {
        self.write_file(path, self.read_file(path) + text)
    }

    #[track_caller]
    pub fn replace_in_file(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read_file(path);
        assert!(text.contains(old), "{path} does not contain {old:?}");
        self.write_file(path, text.replacen(old, new, 1))
    }

    pub fn commit_all(&self) -> &Self {
        self.run_successfully("git add -A && git commit -qm work --allow-empty");
        self
    }

    /// Commits all changes and moves `main` to the new commit.
    pub fn merge_into_main(&self) -> &Self {
        self.commit_all().run_successfully("git branch -qf main");
        self
    }

    /// Builds a command that runs `script` in bash, in a cleared environment with `harness` on PATH.
    pub fn build_command(&self, script: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY_PATH).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-eo", "pipefail", "-c", script]).current_dir(&self.root).stdin(Stdio::null());
        command.env_clear().env("PATH", path).env("HOME", self.temp_directory.path().join("home"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("LANG", "C.UTF-8").env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    pub fn run_script(&self, script: &str) -> ScriptOutput {
        Self::capture_output(&mut self.build_command(script))
    }

    fn capture_output(command: &mut Command) -> ScriptOutput {
        let output = command.output().unwrap();
        let decode_output = |bytes| String::from_utf8_lossy(bytes).into_owned();
        ScriptOutput {
            exit_code: output.status.code().unwrap_or(-1),
            stdout: decode_output(&output.stdout),
            stderr: decode_output(&output.stderr),
        }
    }

    /// Runs `script`, asserts exit code 0, and returns its stdout without trailing whitespace.
    #[track_caller]
    pub fn run_successfully(&self, script: &str) -> String {
        let output = self.run_script(script);
        assert_eq!(output.exit_code, 0, "`{script}` failed:\n{}{}", output.stdout, output.stderr);
        output.stdout.trim_end().to_owned()
    }

    /// Runs `command` with `--format json`, asserts exit code 0, and parses its stdout.
    #[track_caller]
    pub fn run_json(&self, command: &str) -> Value {
        serde_json::from_str(&self.run_successfully(&format!("{command} --format json"))).unwrap()
    }

    #[track_caller]
    pub fn run_check(&self, args: &str) -> GateReport {
        self.run_gate_command(&format!("harness check {args}"))
    }

    /// Runs `command`, parses its JSON report, and asserts that the exit code matches the verdict.
    #[track_caller]
    pub fn run_gate_command(&self, command: &str) -> GateReport {
        let output = self.run_script(&format!("{command} --format json"));
        let Ok(report) = serde_json::from_str::<Value>(&output.stdout) else {
            panic!("`{command}` printed no report, and exited {}:\n{}", output.exit_code, output.stderr);
        };
        assert_eq!(output.exit_code, i32::from(report["verdict"] == "block"), "{report:#}");
        if is_repeatable_check(command) {
            self.assert_same_result_in_chinese(command, &report);
        }
        GateReport(report)
    }

    #[track_caller]
    fn assert_same_result_in_chinese(&self, command: &str, expected: &Value) {
        let output =
            Self::capture_output(self.build_command(&format!("{command} --format json")).env("HARNESS_LANG", "zh-CN"));
        let Ok(actual) = serde_json::from_str::<Value>(&output.stdout) else {
            panic!("`{command}` printed no report in Chinese, and exited {}:\n{}", output.exit_code, output.stderr);
        };
        assert_eq!(remove_messages(actual), remove_messages(expected.clone()), "`{command}` depends on the language");
    }

    /// Asserts that `command` exits with code 2 and prints each of `expected_texts` to stderr. Returns stderr.
    #[track_caller]
    pub fn assert_error(&self, command: &str, expected_texts: &[&str]) -> String {
        let output = self.run_script(command);
        assert_eq!(output.exit_code, 2, "`{command}`:\n{}{}", output.stdout, output.stderr);
        for expected_text in expected_texts {
            assert!(
                output.stderr.contains(expected_text),
                "the error does not contain {expected_text:?}:\n{}",
                output.stderr
            );
        }
        output.stderr
    }
}

/// Whether `command` is a single `harness check`, after any variable assignments, that has no side effect.
fn is_repeatable_check(command: &str) -> bool {
    let arguments: Vec<&str> = command.split_whitespace().skip_while(|argument| argument.contains('=')).collect();
    arguments.starts_with(&["harness", "check"])
        && !arguments.iter().any(|argument| argument.starts_with("--run") || argument.starts_with("--output"))
        && !command.contains([';', '&', '|', '<', '>', '\n'])
}

/// A JSON report without its translated fields.
fn remove_messages(mut report: Value) -> Value {
    report["headline"].take();
    report["base_name"].take();
    for list_name in ["findings", "waived", "checks"] {
        for item in report[list_name].as_array_mut().unwrap() {
            for field_name in ["message", "details", "help", "reason"] {
                item.as_object_mut().unwrap().remove(field_name);
            }
            for diff in item.get_mut("diffs").and_then(Value::as_array_mut).into_iter().flatten() {
                diff["caption"].take();
            }
        }
    }
    report
}

/// Asserts that `text` contains each of `expected_texts`.
#[track_caller]
pub fn assert_contains_all(text: &str, expected_texts: &[&str]) {
    for expected_text in expected_texts {
        assert!(text.contains(expected_text), "{expected_text:?} is not in:\n{text}");
    }
}

pub struct GateReport(pub Value);

impl GateReport {
    /// The findings under `key`, each as "RULE PATH:LINE" without the parts that it lacks.
    pub fn list_findings(&self, key: &str) -> Vec<String> {
        let format_finding = |finding: &Value| {
            let path = finding["path"].as_str().map(|path| format!(" {path}")).unwrap_or_default();
            let line = finding["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{path}{line}", finding["rule"].as_str().unwrap())
        };
        self.0[key].as_array().unwrap().iter().map(format_finding).collect()
    }

    #[track_caller]
    fn assert_verdict(&self, verdict: &str, findings: &[&str]) -> &Self {
        assert_eq!(self.list_findings("findings"), findings, "{:#}", self.0);
        assert_eq!(self.0["verdict"], verdict);
        self
    }

    #[track_caller]
    pub fn assert_pass(&self) -> &Self {
        self.assert_verdict("pass", &[])
    }

    /// Asserts a FLAG verdict with exactly `findings`, in order.
    #[track_caller]
    pub fn assert_flag(&self, findings: &[&str]) -> &Self {
        self.assert_verdict("flag", findings)
    }

    #[track_caller]
    pub fn assert_block(&self, findings: &[&str]) -> &Self {
        self.assert_verdict("block", findings)
    }

    #[track_caller]
    pub fn assert_waived(&self, findings: &[&str]) -> &Self {
        assert_eq!(self.list_findings("waived"), findings, "{:#}", self.0);
        self
    }

    /// Asserts that the serialized report contains `text`.
    #[track_caller]
    pub fn assert_contains(&self, text: &str) -> &Self {
        assert!(self.0.to_string().contains(text), "the report does not contain {text:?}: {:#}", self.0);
        self
    }

    /// Returns the status of the check `id`, or `None` if the report does not list it.
    pub fn get_check_status(&self, id: &str) -> Option<&str> {
        self.0["checks"].as_array().unwrap().iter().find(|check| check["id"] == id)?["status"].as_str()
    }
}
