//! Converts another tool's goal, plan or task to a contract.

use super::importer::Importer;
use crate::analysis::contract_selection;
use crate::config::{ConfigFile, Contract, ContractStatus};
use crate::contracts::{NewContract, mark_tasks_complete};
use crate::i18n::tr;

const IMPORT_MARKER: &str = "Imported by `harness import`.";

#[derive(Default)]
pub(super) struct ImportedContract {
    pub id: String,
    pub status: ContractStatus,
    pub definition: NewContract,
    /// Indexes into `definition.tasks`.
    pub completed_task_indexes: Vec<usize>,
}

impl ImportedContract {
    /// Adds the note `label: values`, unless `values` is empty.
    pub(super) fn add_note(&mut self, label: &str, values: &[String]) {
        if !values.is_empty() {
            self.definition.notes.push(format!("{label}: {}", values.join(" | ")));
        }
    }

    /// The gate did not verify a contract that the source tool completed. Its commands and outputs therefore become
    /// notes, and the gate flags the contract for a reviewer.
    fn render_markdown(mut self) -> String {
        let is_done = self.status == ContractStatus::Done;
        if is_done {
            let commands = std::mem::take(&mut self.definition.verify);
            let outputs = std::mem::take(&mut self.definition.outputs);
            self.definition
                .notes
                .push("Closed: in another tool. The result is unverified, because no command was run.".into());
            self.add_note("Claimed to pass", &commands);
            self.add_note("Claimed outputs", &outputs);
        }
        self.definition.notes.push(IMPORT_MARKER.into());
        let mut text = self.definition.render_markdown(None).replacen(
            "\nstatus: planned\n",
            &format!("\nstatus: {}\n", self.status.as_str()),
            1,
        );
        let completed_indexes =
            if is_done { (0..self.definition.tasks.len()).collect() } else { self.completed_task_indexes };
        mark_tasks_complete(&mut text, &completed_indexes);
        text
    }
}

impl Importer<'_> {
    pub(super) fn import_contract(&mut self, kind: &'static str, contract: ImportedContract) {
        let id = contract.id.clone();
        let name = contract.definition.title.clone();
        match contract_selection::load_contract(self.workspace.get_files(), &self.workspace.get_config().layout, &id) {
            Ok(None) => {}
            Ok(Some(existing)) if existing.file.text.contains(IMPORT_MARKER) => {
                return self.record_imported(kind, &name, &existing.file.path, false);
            }
            _ => {
                return self.record_skipped(
                    name,
                    tr!("another contract has the id `{id}`; rename that contract, and import again", id),
                );
            }
        }
        let path = format!("contracts/{id}.md");
        let text = contract.render_markdown();
        match Contract::from_file(ConfigFile { path: path.clone(), text }) {
            Ok(parsed) => self.import_file(kind, &name, &path, &parsed.file.text),
            Err(error) => self.record_skipped(name, error.to_string()),
        }
    }
}
