//! A contract: one unit of work, as Markdown with YAML front matter.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::markdown::{self, MarkdownTask, StringList};
use super::problem::{FileProblem, ValueError};
use super::{ConfigFile, LoadError, PathPatterns, PatternAnchor, VerifyCommand, get_file_name};
use crate::util::choice::Choice;

/// The variants are ordered by progress towards `done`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum ContractStatus {
    Dropped,
    #[default]
    Planned,
    Blocked,
    Active,
    Done,
}

impl ContractStatus {
    const ALL: [Self; 5] = [Self::Planned, Self::Active, Self::Blocked, Self::Done, Self::Dropped];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dropped => "dropped",
            Self::Planned => "planned",
            Self::Blocked => "blocked",
            Self::Active => "active",
            Self::Done => "done",
        }
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}

impl TryFrom<String> for ContractStatus {
    type Error = ValueError;

    fn try_from(name: String) -> Result<Self, ValueError> {
        let status = Self::ALL.into_iter().find(|status| name.trim().eq_ignore_ascii_case(status.as_str()));
        status.ok_or_else(|| ValueError::UnknownStatus { name, expected: Self::ALL.map(Self::as_str).join(", ") })
    }
}

/// The variants are ordered from most to least urgent.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[serde(try_from = "String")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Priority {
    P0,
    P1,
    #[default]
    P2,
    P3,
}

impl Priority {
    pub fn as_str(self) -> &'static str {
        ["P0", "P1", "P2", "P3"][self as usize]
    }
}

impl TryFrom<String> for Priority {
    type Error = ValueError;

    fn try_from(name: String) -> Result<Self, ValueError> {
        Self::from_choice_name(&format!("P{}", name.trim().trim_start_matches(['P', 'p'])))
            .ok_or(ValueError::UnknownPriority { name })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub files: Option<u64>,
    pub lines: Option<u64>,
    pub steps: Option<u64>,
    pub minutes: Option<u64>,
    pub tool_calls: Option<u64>,
    pub tokens: Option<u64>,
}

impl Budget {
    /// Formats each configured limit as `name: number`.
    pub fn format_limits(&self) -> Vec<String> {
        self.list_limits().into_iter().filter_map(|(name, limit)| Some(format!("{name}: {}", limit?))).collect()
    }

    pub fn list_limits(&self) -> [(&'static str, Option<u64>); 6] {
        let Self { files, lines, steps, minutes, tool_calls, tokens } = *self;
        [
            ("files", files),
            ("lines", lines),
            ("steps", steps),
            ("minutes", minutes),
            ("tool_calls", tool_calls),
            ("tokens", tokens),
        ]
    }
}

pub struct Contract {
    pub id: String,
    pub file: ConfigFile,
    pub title: String,
    pub status: ContractStatus,
    pub branch: Option<String>,
    /// `None` allows every path.
    pub scope: Option<PathPatterns>,
    pub forbid: PathPatterns,
    pub outputs: Vec<String>,
    pub commands: Vec<VerifyCommand>,
    pub budget: Budget,
    pub milestone: Option<String>,
    pub depends_on: Vec<String>,
    pub requirements: Vec<String>,
    pub priority: Priority,
    /// Ids of commands and `external` rules that must pass, regardless of which files changed.
    pub gates: Vec<String>,
    /// Parsed lazily, because most contracts are read only for their front matter.
    tasks: OnceLock<Vec<MarkdownTask>>,
    /// The byte offset of the text after the front matter.
    pub body_offset: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ContractFrontMatter {
    version: Option<u64>,
    title: String,
    status: Option<ContractStatus>,
    branch: Option<String>,
    scope: Option<StringList>,
    forbid: Option<StringList>,
    outputs: Option<StringList>,
    verify: Option<StringList>,
    budget: Option<Budget>,
    milestone: Option<String>,
    depends_on: Option<StringList>,
    requirements: Option<StringList>,
    priority: Option<Priority>,
    gates: Option<StringList>,
}

/// Returns the id of the contract at `path`, which is the file stem.
pub fn get_contract_id(path: &str) -> &str {
    get_file_name(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn parse_front_matter(file: &ConfigFile, yaml_span: Range<usize>) -> Result<ContractFrontMatter, LoadError> {
    let yaml = &file.text[yaml_span.clone()];
    if let Some(front_matter) = markdown::parse_simple_yaml(yaml) {
        return Ok(front_matter);
    }
    // Pad the YAML with blank lines, so that the parser's line numbers match the file.
    let preceding_line_count = file.text[..yaml_span.start].matches('\n').count();
    serde_saphyr::from_str(&("\n".repeat(preceding_line_count) + yaml)).map_err(|error| file.convert_yaml_error(&error))
}

fn compile_patterns(file: &ConfigFile, sources: &[String], anchor: PatternAnchor) -> Result<PathPatterns, LoadError> {
    PathPatterns::new(sources.to_vec(), anchor).map_err(|error| {
        let pattern = &sources[error.index];
        file.locate_problem(
            file.find_span(0, pattern),
            FileProblem::InvalidPathPattern { pattern, cause: &error.message },
        )
    })
}

/// Builds a command for each non-blank entry of `verify`, with the ids `CONTRACT:1`, `CONTRACT:2` and so on.
fn build_commands(file: &ConfigFile, verify: &[String]) -> Vec<VerifyCommand> {
    let mut commands = Vec::new();
    for run in verify.iter().filter(|run| !run.trim().is_empty()) {
        let id = format!("{}:{}", get_contract_id(&file.path), commands.len() + 1);
        let offset = file.find_span(0, "\nverify").map_or(0, |key_span| key_span.start + 1);
        commands.push(VerifyCommand::with_defaults(id, run, &file.path, offset));
    }
    commands
}

fn into_strings(list: Option<StringList>) -> Vec<String> {
    list.map(|list| list.0).unwrap_or_default()
}

impl Contract {
    pub fn from_file(file: ConfigFile) -> Result<Self, LoadError> {
        let Some((yaml_span, body_offset)) = markdown::find_front_matter(&file.text) else {
            return Err(file.locate_problem(None, FileProblem::MissingFrontMatter));
        };
        let front_matter = parse_front_matter(&file, yaml_span)?;
        if let Some(version) = front_matter.version.filter(|version| *version != 1) {
            return Err(file.build_version_error(file.find_span(0, "version"), version));
        }
        let outputs = into_strings(front_matter.outputs);
        // `outputs` is stored as text, and is compiled here only to validate it.
        compile_patterns(&file, &outputs, PatternAnchor::Root)?;
        Ok(Self {
            id: get_contract_id(&file.path).to_owned(),
            title: front_matter.title.trim().to_owned(),
            status: front_matter.status.unwrap_or_default(),
            branch: front_matter.branch,
            scope: front_matter
                .scope
                .map(|scope| compile_patterns(&file, &scope.0, PatternAnchor::Root))
                .transpose()?,
            forbid: compile_patterns(&file, &into_strings(front_matter.forbid), PatternAnchor::Anywhere)?,
            outputs,
            commands: build_commands(&file, &into_strings(front_matter.verify)),
            budget: front_matter.budget.unwrap_or_default(),
            milestone: front_matter.milestone,
            depends_on: into_strings(front_matter.depends_on),
            requirements: into_strings(front_matter.requirements),
            priority: front_matter.priority.unwrap_or_default(),
            gates: into_strings(front_matter.gates),
            tasks: OnceLock::new(),
            body_offset,
            file,
        })
    }

    /// Returns the span of the front matter line that sets `key`, or of the `title` line if `key` is absent.
    pub fn find_key_span(&self, key: &str) -> Range<usize> {
        let find_key =
            |key: &str| self.file.find_span(0, &format!("\n{key}:")).filter(|span| span.start < self.body_offset);
        crate::util::text::find_line_span(
            &self.file.text,
            find_key(key).or_else(|| find_key("title")).map_or(0, |span| span.start + 1),
        )
    }

    pub fn get_tasks(&self) -> &[MarkdownTask] {
        self.tasks.get_or_init(|| markdown::parse_tasks(&self.file.text, self.body_offset))
    }

    /// Lists the keys and values of the terms, followed by the text of each task.
    pub fn list_terms_and_tasks(&self) -> impl Iterator<Item = String> {
        let terms = self.list_terms().into_iter().flat_map(|(key, items)| std::iter::once(key.to_owned()).chain(items));
        terms.chain(self.get_tasks().iter().map(|task| task.text.clone()))
    }

    /// Lists the front matter keys that constrain the work, each with its values.
    pub fn list_terms(&self) -> Vec<(&'static str, Vec<String>)> {
        vec![
            ("scope", self.scope.as_ref().map_or(vec!["**".to_owned()], |scope| scope.sources.clone())),
            ("forbid", self.forbid.sources.clone()),
            ("outputs", self.outputs.clone()),
            ("verify", self.commands.iter().map(|command| command.run.clone()).collect()),
            ("gates", self.gates.clone()),
            ("budget", self.budget.format_limits()),
            ("depends_on", self.depends_on.clone()),
            ("requirements", self.requirements.clone()),
            ("milestone", Vec::from_iter(self.milestone.clone())),
        ]
    }

    /// Returns the most recent reason for which the contract was blocked.
    pub fn find_block_reason(&self) -> Option<&str> {
        self.file.text.lines().rev().find_map(|line| line.strip_prefix("Blocked: "))
    }

    pub fn list_open_tasks(&self) -> impl Iterator<Item = &MarkdownTask> {
        self.get_tasks().iter().filter(|task| !task.done)
    }

    /// Returns the first paragraph before the tasks, unless it is a status note.
    pub fn extract_goal(&self) -> String {
        let end = self.get_tasks().first().map_or(self.file.text.len(), |task| task.item_span.start);
        let mut paragraphs = self.file.text[self.body_offset..end].split("\n\n").map(str::trim);
        let goal = paragraphs.find(|text| !text.is_empty() && !text.starts_with('#'));
        let is_note = |text: &&str| {
            ["Blocked: ", "Dropped: ", "Closed: ", "Imported "].iter().any(|label| text.starts_with(label))
        };
        let goal = goal.filter(|text| !is_note(text)).unwrap_or_default();
        crate::util::text::collapse_whitespace(goal)
    }
}

/// Returns the multiset difference of `tasks` and `others`, comparing tasks by their text.
pub fn subtract_tasks<'a>(
    tasks: impl IntoIterator<Item = &'a MarkdownTask>,
    others: impl IntoIterator<Item = &'a MarkdownTask>,
) -> Vec<&'a MarkdownTask> {
    let mut unmatched_counts: HashMap<&str, usize> = HashMap::new();
    for task in others {
        *unmatched_counts.entry(&task.text).or_default() += 1;
    }
    let mut difference = Vec::new();
    for task in tasks {
        match unmatched_counts.get_mut(task.text.as_str()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => difference.push(task),
        }
    }
    difference
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contract_has_numbered_commands_and_goal() -> Result<(), LoadError> {
        let text =
            "---\ntitle: Tax\npriority: p1\nverify: [pytest, ' ', mypy]\n---\n# Tax\n\nAdd\ntax.\n\n- [ ] Code\n";
        let contract = Contract::from_file(ConfigFile { path: "contracts/tax.md".into(), text: text.into() })?;
        let commands: Vec<_> = contract.commands.iter().map(|command| (&*command.id, &*command.run)).collect();
        assert_eq!(commands, [("tax:1", "pytest"), ("tax:2", "mypy")]);
        assert_eq!(contract.priority, Priority::P1);
        assert_eq!(contract.extract_goal(), "Add tax.");
        Ok(())
    }

    #[test]
    fn subtraction_matches_each_duplicate_once() {
        let tasks = markdown::parse_tasks("- [ ] A\n- [ ] A\n- [ ] B\n", 0);
        let others = markdown::parse_tasks("- [x] A\n", 0);
        assert_eq!(subtract_tasks(&tasks, &others), [&tasks[1], &tasks[2]]);
    }
}
