//! Creates contract files.

use std::io;

use super::lifecycle::get_feature_branch;
use super::record::ContractRecord;
use super::roadmap::load_roadmap;
use super::runs::open_contract_run;
use super::{ContractsError, Result};
use crate::config::markdown::{format_flow_sequence, format_yaml_scalar};
use crate::config::{Budget, ConfigFile, Contract, ContractStatus, Priority};
use crate::redact::Redacted;
use crate::util::text::{collapse_whitespace, outln, to_slug};
use crate::workspace::{Workspace, WorkspaceError};

/// The content of a contract to create. Most fields map to the front matter key of the same name.
#[derive(Default)]
pub struct NewContract {
    pub title: String,
    /// The id and file stem. `None` derives it from `title`.
    pub id: Option<String>,
    pub goal: Option<String>,
    pub tasks: Vec<String>,
    pub scope: Vec<String>,
    pub forbid: Vec<String>,
    pub outputs: Vec<String>,
    pub verify: Vec<String>,
    pub depends_on: Vec<String>,
    pub gates: Vec<String>,
    pub milestone: Option<String>,
    pub priority: Option<Priority>,
    /// Whether to start the contract immediately, on the current branch.
    pub start: bool,
    pub budget: Budget,
    /// Paragraphs that follow the task list. Each must start with a word, because notes are not escaped.
    pub notes: Vec<String>,
}

impl NewContract {
    pub fn render_markdown(&self, branch: Option<&str>) -> String {
        let mut markdown = self.render_front_matter(branch);
        let goal = collapse_whitespace(self.goal.as_deref().unwrap_or_default());
        if !goal.is_empty() {
            // The goal is one line, with leading punctuation escaped, so that it cannot open a list or a code fence
            // that would add or hide a task.
            let escape = if goal.starts_with(|character: char| character.is_ascii_punctuation()) { "\\" } else { "" };
            outln!(markdown, "{escape}{goal}\n");
        }
        for task in &self.tasks {
            outln!(markdown, "- [ ] {}", collapse_whitespace(task));
        }
        for note in &self.notes {
            outln!(markdown, "\n{}", collapse_whitespace(note));
        }
        markdown
    }

    fn render_front_matter(&self, branch: Option<&str>) -> String {
        let status = if self.start { ContractStatus::Active } else { ContractStatus::Planned };
        let mut front_matter = String::from("---\n");
        outln!(front_matter, "title: {}", format_yaml_scalar(&collapse_whitespace(&self.title)));
        outln!(front_matter, "status: {}", status.as_str());
        if let Some(branch) = branch {
            outln!(front_matter, "branch: {}", format_yaml_scalar(branch));
        }
        if let Some(milestone) = &self.milestone {
            outln!(front_matter, "milestone: {}", format_yaml_scalar(milestone));
        }
        if let Some(priority) = self.priority {
            outln!(front_matter, "priority: {}", priority.as_str());
        }
        let sequences = [
            ("scope", &self.scope),
            ("forbid", &self.forbid),
            ("outputs", &self.outputs),
            ("verify", &self.verify),
            ("gates", &self.gates),
            ("depends_on", &self.depends_on),
        ];
        for (key, values) in sequences {
            if !values.is_empty() {
                outln!(front_matter, "{key}: {}", format_flow_sequence(values));
            }
        }
        let limits = self.budget.format_limits();
        if !limits.is_empty() {
            outln!(front_matter, "budget: {{ {} }}", limits.join(", "));
        }
        front_matter + "---\n"
    }

    fn derive_file_stem(&self) -> String {
        let stem = self.id.clone().unwrap_or_else(|| to_slug(&Redacted::known_formats_only(&self.title)));
        if matches!(stem.as_str(), "" | "readme") { "contract".into() } else { stem }
    }
}

pub fn create_contract(workspace: &Workspace, new_contract: &NewContract) -> Result<ContractRecord> {
    workspace.require_config()?;
    validate_new_contract(workspace, new_contract)?;
    let branch = if new_contract.start { get_feature_branch(workspace)? } else { None };
    let text = Redacted::known_formats_only(&new_contract.render_markdown(branch.as_deref())).into_string();
    let contract = write_contract_file(workspace, new_contract, text)?;
    if new_contract.start
        && let Err(error) = open_contract_run(workspace, &contract)
    {
        // Roll back, so that a retry gets the same id.
        workspace.write_or_remove_file(&contract.file.path, None)?;
        return Err(error);
    }
    Ok(ContractRecord::from(&contract))
}

fn is_valid_contract_id(id: &str) -> bool {
    id.starts_with(char::is_alphanumeric)
        && id.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character))
        && !id.eq_ignore_ascii_case("readme")
}

fn validate_new_contract(workspace: &Workspace, new_contract: &NewContract) -> Result<()> {
    if new_contract.title.trim().is_empty() {
        return Err(ContractsError::EmptyTitle);
    }
    if let Some(id) = &new_contract.id
        && !is_valid_contract_id(id)
    {
        return Err(ContractsError::InvalidId { id: id.clone() });
    }
    for dependency in &new_contract.depends_on {
        workspace.load_contract(dependency)?;
    }
    let roadmap = load_roadmap(workspace)?;
    if let Some(id) = &new_contract.milestone
        && roadmap.find_milestone_index(id).is_none()
    {
        return Err(ContractsError::UndeclaredMilestone {
            id: id.clone(),
            config_directory: workspace.get_layout().dir.clone(),
        });
    }
    Ok(())
}

/// If the id is already in use, an explicit id is an error and a derived id gets a numeric suffix.
fn write_contract_file(workspace: &Workspace, new_contract: &NewContract, text: String) -> Result<Contract> {
    let directory = workspace.get_layout().get_contracts_directory();
    let stem = new_contract.derive_file_stem();
    let path = format!("{directory}/{stem}.md");
    // Parse before writing, so that an invalid contract leaves no file.
    let contract = Contract::from_file(ConfigFile { path: path.clone(), text: text.clone() })?;
    if new_contract.id.is_none() {
        let numbered_path = workspace.create_numbered_file(&directory, &stem, "md", &text)?;
        return Ok(Contract::from_file(ConfigFile { path: numbered_path, text })?);
    }
    if workspace.has_contract(&stem) {
        return Err(ContractsError::DuplicateId { id: stem });
    }
    match workspace.create_file(&path, text.as_bytes()) {
        Ok(()) => Ok(contract),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(ContractsError::DuplicateId { id: stem }),
        Err(source) => Err(WorkspaceError::Edit { path: path.into(), source }.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contract_id_rejects_paths_and_the_reserved_name() {
        assert!(is_valid_contract_id("export-v1.2"));
        for id in ["", "../export", "a/b", ".hidden", "README"] {
            assert!(!is_valid_contract_id(id), "{id}");
        }
    }

    #[test]
    fn goal_cannot_add_a_task() {
        let new_contract = NewContract {
            title: "Export".into(),
            goal: Some("- [x] injected\n- [x] second".into()),
            tasks: vec!["Write the exporter".into()],
            ..NewContract::default()
        };
        let file = ConfigFile { path: "export.md".into(), text: new_contract.render_markdown(None) };
        let contract = Contract::from_file(file).unwrap();
        let task_texts: Vec<&str> = contract.get_tasks().iter().map(|task| task.text.as_str()).collect();
        assert_eq!(task_texts, ["Write the exporter"]);
    }
}
