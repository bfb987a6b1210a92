//! Loads contracts, and selects those that a change is checked against.

use std::collections::BTreeSet;

use miette::Diagnostic;
use rayon::prelude::*;
use thiserror::Error;

use crate::config::{
    ConfigFile, ConfigLayout, Contract, ContractStatus, FileRole, LoadError, get_contract_id, subtract_tasks,
};
use crate::i18n::tr;
use crate::repo::{Change, FileEntry, Snapshot};
use crate::util::text;

#[derive(Debug, Error, Diagnostic)]
pub enum ContractError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Load(#[from] LoadError),
    #[error("{}", tr!("there is no contract `{id}`", id))]
    #[diagnostic(help("{}", format_unknown_contract_help(closest_id.as_deref(), *has_root_file)))]
    Unknown {
        id: String,
        /// The existing id that is most similar to `id`, if `id` looks like a typo.
        closest_id: Option<String>,
        /// Whether the repository has a harness.toml.
        has_root_file: bool,
    },
}

fn format_unknown_contract_help(closest_id: Option<&str>, has_root_file: bool) -> String {
    match closest_id {
        Some(name) => tr!("Did you mean `{name}`?", name),
        None if has_root_file => tr!("Run `harness contract list` to see the contract ids.").to_owned(),
        None => tr!("Contracts require a harness.toml. Run `harness init` to create it.").to_owned(),
    }
}
/// The base (`old`) and head (`new`) versions of one contract.
pub struct ContractVersions {
    pub id: String,
    pub old: Option<Contract>,
    pub new: Option<Contract>,
    pub is_selected: bool,
}

impl ContractVersions {
    pub fn is_edited(&self) -> bool {
        self.old.as_ref().map(|old| &old.file.text) != self.new.as_ref().map(|new| &new.file.text)
    }

    fn is_newly_done(&self) -> bool {
        let is_done = |contract: &Option<Contract>| {
            contract.as_ref().is_some_and(|contract| contract.status == ContractStatus::Done)
        };
        is_done(&self.new) && !is_done(&self.old)
    }

    /// Whether the change works on this contract: by its `branch`, by completing a task, or by editing it while it is
    /// active or done.
    fn is_claimed(&self, branch: Option<&str>) -> bool {
        let old_status = self.old.as_ref().map(|old| old.status);
        // A dropped contract was never checked, so reopening it can select it like any open contract.
        let is_reopened = old_status == Some(ContractStatus::Dropped)
            && self.new.as_ref().is_some_and(|new| new.status != ContractStatus::Dropped);
        if old_status.is_some_and(ContractStatus::is_closed) && !is_reopened {
            return false;
        }
        if old_status == Some(ContractStatus::Active) && self.is_edited() {
            return true;
        }
        let Some(new) = &self.new else { return false };
        let list_completed_tasks =
            |contract: &Contract| contract.get_tasks().iter().filter(|task| task.done).cloned().collect::<Vec<_>>();
        new.status != ContractStatus::Dropped && branch.is_some() && new.branch.as_deref() == branch
            || !subtract_tasks(
                &list_completed_tasks(new),
                &self.old.as_ref().map(list_completed_tasks).unwrap_or_default(),
            )
            .is_empty()
            || self.is_edited() && matches!(new.status, ContractStatus::Active | ContractStatus::Done)
    }
}

fn list_contract_files<'a>(files: &'a Snapshot, layout: &'a ConfigLayout) -> impl Iterator<Item = &'a FileEntry> {
    files
        .list_entries_under(&layout.get_contracts_directory())
        .iter()
        .filter(|entry| layout.get_role(&entry.path) == Some(FileRole::Contract))
}

/// Finds the file of the contract `id`. An unarchived contract takes precedence over an archived one with the same id.
pub fn find_contract_file<'a>(files: &'a Snapshot, layout: &'a ConfigLayout, id: &str) -> Option<&'a FileEntry> {
    let find_in_directory = |directory: String| {
        files.get(&format!("{directory}/{id}.md")).filter(|entry| {
            layout.get_role(&entry.path) == Some(FileRole::Contract) && get_contract_id(&entry.path) == id
        })
    };
    let search_all_files = || list_contract_files(files, layout).find(|entry| get_contract_id(&entry.path) == id);
    find_in_directory(layout.get_contracts_directory())
        .or_else(|| find_in_directory(layout.get_archive_directory()))
        .or_else(search_all_files)
}

pub fn load_contract(files: &Snapshot, layout: &ConfigLayout, id: &str) -> Result<Option<Contract>, LoadError> {
    find_contract_file(files, layout, id)
        .map(|entry| Contract::from_file(ConfigFile::from_entry(files, entry)?))
        .transpose()
}

pub fn load_each_contract(files: &Snapshot, layout: &ConfigLayout) -> Vec<Result<Contract, LoadError>> {
    let is_effective = |entry: &&FileEntry| {
        !layout.is_archived(&entry.path)
            || find_contract_file(files, layout, get_contract_id(&entry.path))
                .is_some_and(|effective_entry| effective_entry.path == entry.path)
    };
    let entries: Vec<&FileEntry> = list_contract_files(files, layout).filter(is_effective).collect();
    entries.into_par_iter().map(|entry| Contract::from_file(ConfigFile::from_entry(files, entry)?)).collect()
}

pub fn load_all_contracts(files: &Snapshot, layout: &ConfigLayout) -> Result<Vec<Contract>, LoadError> {
    load_each_contract(files, layout).into_iter().collect()
}

pub fn build_unknown_contract_error(files: &Snapshot, layout: &ConfigLayout, id: &str) -> ContractError {
    let ids = list_contract_files(files, layout).map(|entry| get_contract_id(&entry.path));
    let closest_id = text::find_closest_match(id, ids).map(str::to_owned);
    ContractError::Unknown { id: id.to_owned(), closest_id, has_root_file: layout.has_root_file }
}
/// Loads every contract that `change` edits or may be checked against; no other contract is parsed. `requested_id`
/// overrides the automatic selection. `branches` lists each contract id with its branch, if the caller already has that
/// list.
pub fn select_contracts(
    change: &Change,
    (old_layout, new_layout): (&ConfigLayout, &ConfigLayout),
    branch: Option<&str>,
    requested_id: Option<&str>,
    branches: Option<&[(String, String)]>,
) -> Result<Vec<ContractVersions>, ContractError> {
    if change.base.is_none() {
        return Ok(Vec::new());
    }
    let is_contract =
        |path: &&str| [old_layout, new_layout].iter().any(|layout| layout.get_role(path) == Some(FileRole::Contract));
    let mut ids: BTreeSet<&str> = change
        .files
        .iter()
        .flat_map(|file| file.list_paths())
        .filter(is_contract)
        .map(get_contract_id)
        .chain(requested_id)
        .collect();
    if (old_layout.has_root_file, &old_layout.dir) != (new_layout.has_root_file, &new_layout.dir) {
        let entries = list_contract_files(change.get_base_snapshot(), old_layout)
            .chain(list_contract_files(&change.head, new_layout));
        ids.extend(entries.map(|entry| get_contract_id(&entry.path)));
    }
    let branch_filter = branch.filter(|_| requested_id.is_none());
    if let Some(contract_branches) = branches {
        ids.extend(
            contract_branches
                .iter()
                .filter(|(_, contract_branch)| Some(contract_branch.as_str()) == branch_filter)
                .map(|(id, _)| id.as_str()),
        );
    } else if let Some(branch) = branch_filter {
        ids.extend(find_branch_candidates(change, new_layout, branch)?);
    }

    let is_config_path =
        |path: &str| new_layout.is_config_path(path) && (old_layout.is_config_path(path) || !old_layout.has_root_file);
    let changes_only_config = change.files.iter().all(|file| match &file.new {
        Some(_) => file.list_paths().all(is_config_path),
        None => old_layout.is_config_path(file.get_path()),
    });
    let load_versions = |id: &str| -> Result<ContractVersions, ContractError> {
        let old = match load_contract(change.get_base_snapshot(), old_layout, id) {
            // A change may fix an invalid contract, whose terms at the base are then unknown.
            Err(LoadError::File(_)) => None,
            loaded => loaded?,
        };
        let mut versions = ContractVersions {
            id: id.to_owned(),
            old,
            new: load_contract(&change.head, new_layout, id)?,
            is_selected: false,
        };
        versions.is_selected = match requested_id {
            Some(requested_id) if requested_id == id && versions.old.is_none() && versions.new.is_none() => {
                return Err(build_unknown_contract_error(&change.head, new_layout, id));
            }
            Some(requested_id) => requested_id == id,
            None => versions.is_claimed(branch) && (!changes_only_config || versions.is_newly_done()),
        };
        Ok(versions)
    };
    let results: Vec<_> = ids.into_par_iter().map(load_versions).collect();
    results.into_iter().collect()
}

/// The ids of the head's contracts whose text may name `branch`. This is a text search, so no contract is parsed.
fn find_branch_candidates<'a>(
    change: &'a Change,
    layout: &'a ConfigLayout,
    branch: &str,
) -> Result<Vec<&'a str>, LoadError> {
    let entries: Vec<&FileEntry> = list_contract_files(&change.head, layout).collect();
    let may_name_branch =
        |line: &str| line.split_once("branch").is_some_and(|(_, value)| value.contains(branch) || value.trim() == ":");
    let get_candidate_id = |entry: &'a FileEntry| {
        let is_candidate = change.get_repo().read_text(entry)?.is_none_or(|text| text.lines().any(may_name_branch));
        Ok(is_candidate.then(|| get_contract_id(&entry.path)))
    };
    entries.into_par_iter().map(get_candidate_id).filter_map(Result::transpose).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds the versions of a contract on the branch `feature`, each from its status and its body.
    fn build_versions(old: (&str, &str), new: (&str, &str)) -> ContractVersions {
        let parse_contract = |(status, body)| {
            let text = format!("---\ntitle: T\nstatus: {status}\nbranch: feature\n---\n{body}");
            Some(Contract::from_file(ConfigFile { path: "a.md".into(), text }).unwrap())
        };
        ContractVersions { id: "a".into(), old: parse_contract(old), new: parse_contract(new), is_selected: false }
    }

    #[test]
    fn unedited_contract_is_claimed_only_on_its_branch() {
        let versions = build_versions(("active", ""), ("active", ""));
        assert!(versions.is_claimed(Some("feature")));
        assert!(!versions.is_claimed(Some("main")));
    }

    #[test]
    fn closed_contract_is_claimed_only_when_reopened_from_dropped() {
        assert!(!build_versions(("done", ""), ("done", "Edited.")).is_claimed(Some("feature")));
        assert!(build_versions(("dropped", ""), ("active", "")).is_claimed(None));
    }
}
