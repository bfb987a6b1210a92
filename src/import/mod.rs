//! `harness import`: converts the records of other tools. No file is replaced, so the originals are preserved and a
//! second run changes nothing.

mod agent_harness;
mod codex_harness_mcp;
mod contract;
mod error;
mod fork_and_go;
mod harness_mcp;
mod importer;
mod json;
mod report;

pub use error::Result;
use importer::Importer;
pub use report::{ImportReport, ImportedRecord};

use crate::repo::Repo;
use crate::workspace::Workspace;

/// Imports the records of one tool, and returns whether the repository contains that tool's data.
type ToolImporter = fn(&mut Importer<'_>) -> Result<bool>;

const TOOL_IMPORTERS: [(&str, ToolImporter); 4] = [
    ("codex-harness-mcp", codex_harness_mcp::import_records),
    ("harness-mcp", harness_mcp::import_records),
    ("agent-harness", agent_harness::import_records),
    ("fork-and-go", fork_and_go::import_records),
];

pub fn run_import(repo: &Repo, dry_run: bool) -> Result<ImportReport> {
    let workspace = Workspace::from_repo(repo)?;
    let mut importer = Importer::new(&workspace)?;
    for (tool_name, import_records) in TOOL_IMPORTERS {
        if import_records(&mut importer)? {
            importer.report.tools.push(tool_name);
        }
    }
    if dry_run || importer.report.tools.is_empty() { Ok(importer.report) } else { importer.write_changes() }
}
