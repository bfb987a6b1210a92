//! Renders the initial harness.toml of a project.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::ecosystem::Ecosystem;
use super::project::{DetectedProject, Subproject};
use super::proposed_command::{CommandKind, DisabledReason, ProposedCommand};
use super::tools::TOOLS;

/// A longer `inputs` array is written with one pattern per line.
const MAX_INLINE_ARRAY_LENGTH: usize = 110;

/// A rule that the initial configuration shows as a comment.
struct SampleRule {
    id: &'static str,
    message: &'static str,
    /// The TOML lines that define what the rule matches.
    matcher: &'static str,
}

pub(super) fn render_initial_config(project: &DetectedProject) -> String {
    let mut output = String::from(
        "# The configuration of `harness check`. The built-in rule packs are enabled by default.\n\
         # `harness rules list` lists all finding ids, and `harness explain ID` describes one.\n",
    );
    if let Some(directory) = &project.config_directory {
        let comment = "harness/ contains unrelated files, so configuration files are stored in this directory.";
        append_setting(&mut output, "dir", directory.as_str().into(), comment);
    }
    for (key, paths, comment) in [
        ("exclude", &project.vendored_directories, "Third-party code, which is excluded from all rules."),
        (
            "rule_dirs",
            &project.ast_grep.rule_dirs,
            "Existing ast-grep rules. Severity `error` blocks, and other severities flag.",
        ),
        ("util_dirs", &project.ast_grep.util_dirs, "Utility rules that the ast-grep rules share."),
    ] {
        if !paths.is_empty() {
            append_setting(&mut output, key, paths.clone().into(), comment);
        }
    }
    append_verify_tables(&mut output, &project.subprojects);

    let ecosystem = project.subprojects.first().map(|subproject| subproject.ecosystem);
    let SampleRule { id, message, matcher } = get_sample_rule(ecosystem);
    let _ = write!(
        output,
        "\n# Rules apply only to new code, so pre-existing findings do not block a change. For example:\n\
         # [[rule]]\n# id = \"{id}\"\n# message = \"{message}\"\n# {}\n",
        matcher.replace('\n', "\n# ")
    );
    output
}

fn append_setting(output: &mut String, key: &str, value: toml::Value, comment: &str) {
    let _ = write!(output, "\n# {comment}\n{key} = {value}\n");
}

/// Appends a `[verify.ID]` table for each test command, and then for each lint command.
fn append_verify_tables(output: &mut String, subprojects: &[Subproject]) {
    let test_commands: Vec<_> = subprojects.iter().flat_map(|subproject| &subproject.test_commands).collect();
    let lint_commands: Vec<_> = subprojects.iter().flat_map(|subproject| &subproject.lint_commands).collect();
    let mut used_ids = BTreeSet::new();
    if test_commands.is_empty() {
        output.push_str(
            "\n# No test command was detected. Add one, for example:\n\
             # [verify.test]\n# run = \"make test\"\n# prove = true\n",
        );
    } else {
        output.push_str(
            "\n# `harness verify` runs each command below. `harness check` requires a passing run on the current content.\n\
             # With `prove`, the base versions of edited tests also run, in a temporary tree.\n\
             # With `mutate`, faulty edits to the changed code are flagged if the tests still pass.",
        );
    }
    if test_commands.iter().any(|command| command.coverage.is_some()) {
        output.push_str("\n# With `coverage`, changed statements that no test executes are flagged.");
    }
    if test_commands.iter().any(|command| !command.inputs.is_empty()) {
        output.push_str("\n# A change requires a command if it touches its `inputs`. Extend them when a package gains a dependency.");
    }
    for command in test_commands {
        append_command(output, command, &mut used_ids);
    }
    if !lint_commands.is_empty() {
        output.push_str("\n# With `diagnostics`, only the diagnostics that the base does not have are findings.");
    }
    for command in lint_commands {
        append_command(output, command, &mut used_ids);
    }
}

fn append_command(output: &mut String, command: &ProposedCommand, used_ids: &mut BTreeSet<String>) {
    let mut id = command.id.clone();
    let mut suffix = 1;
    while !used_ids.insert(id.clone()) {
        suffix += 1;
        id = format!("{}-{suffix}", command.id);
    }
    output.push('\n');
    match (command.kind, &command.script_name) {
        (CommandKind::RemainingTests, _) => {
            output.push_str("# Covers the files that no other test command covers, including new packages.\n");
        }
        (CommandKind::PackageWithoutTests, _) => output.push_str(
            "# This package has no tests, and a run that reports none would block. When it has tests,\n\
             # remove `>/dev/null` and add `prove = true`.\n",
        ),
        (CommandKind::Lint, Some(script_name)) => {
            let _ = writeln!(output, "# From the script `{script_name}`.");
        }
        _ => {}
    }
    let table = render_table(&id, command);
    let Some(reason) = command.disabled_reason else {
        output.push_str(&table);
        return;
    };
    output.push_str(match reason {
        DisabledReason::UndeclaredTool => {
            "# Disabled: the project does not declare this tool, so it may not be installed.\n"
        }
        DisabledReason::UnsafeScript => {
            "# Disabled: the script watches or rewrites files. Call the tool without that option.\n"
        }
        DisabledReason::RecursiveScript => {
            "# Disabled: the script runs in several packages, so its paths are ambiguous.\n"
        }
    });
    for line in table.lines() {
        let _ = writeln!(output, "# {line}");
    }
}

fn render_table(id: &str, command: &ProposedCommand) -> String {
    let mut table = format!("[verify.{id}]\nrun = {}\n", toml::Value::from(command.run.as_str()));
    if !command.cwd.is_empty() {
        let _ = writeln!(table, "cwd = {}", toml::Value::from(command.cwd.as_str()));
    }
    let inline_inputs = toml::Value::from(command.inputs.clone()).to_string();
    if inline_inputs.len() > MAX_INLINE_ARRAY_LENGTH {
        table.push_str("inputs = [\n");
        for pattern in &command.inputs {
            let _ = writeln!(table, "  {},", toml::Value::from(pattern.as_str()));
        }
        table.push_str("]\n");
    } else if !command.inputs.is_empty() {
        let _ = writeln!(table, "inputs = {inline_inputs}");
    }
    if let Some(path) = &command.coverage {
        let _ = writeln!(table, "coverage = {}", toml::Value::from(path.as_str()));
    }
    match command.kind {
        CommandKind::Test | CommandKind::RemainingTests => {
            let comment_prefix = if TOOLS.enables_mutation { "" } else { "# " };
            let _ = writeln!(table, "prove = true\n{comment_prefix}mutate = true");
        }
        CommandKind::PackageWithoutTests => {}
        CommandKind::Lint => table.push_str("diagnostics = \"-\"\n"),
    }
    table
}

fn get_sample_rule(ecosystem: Option<Ecosystem>) -> SampleRule {
    let (id, message, matcher) = match ecosystem {
        Some(Ecosystem::Cargo) => {
            ("no-dbg", "Remove the debugging macro.", "language = \"rust\"\npattern = \"dbg!($$$ARGS)\"")
        }
        Some(Ecosystem::Node) => {
            ("no-console", "Use the logger.", "paths = [\"*.{js,ts,jsx,tsx}\"]\ngrep = 'console\\.log\\('")
        }
        Some(Ecosystem::Python) => {
            ("no-eval", "Parse the text instead.", "language = \"python\"\npattern = \"eval($$$ARGS)\"")
        }
        Some(Ecosystem::Go) => ("no-println", "Use the logger.", "paths = [\"*.go\"]\ngrep = 'fmt\\.Println\\('"),
        Some(Ecosystem::Maven | Ecosystem::Gradle) => {
            ("no-stack-trace", "Log the exception.", "language = \"java\"\npattern = \"$ERROR.printStackTrace()\"")
        }
        Some(Ecosystem::Make) | None => ("no-fixme", "Fix it, or open a ticket.", "grep = '\\bFIXME\\b'"),
    };
    SampleRule { id, message, matcher }
}
