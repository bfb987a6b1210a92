//! The result of an import.

use serde::Serialize;

#[derive(Serialize)]
pub struct ImportedRecord {
    /// The record type in the source tool, such as `contract` or `eval run`.
    pub kind: &'static str,
    pub name: String,
    /// The path or store that contains the imported record.
    #[serde(rename = "to")]
    pub destination: String,
    /// False if the record already existed at the destination.
    #[serde(rename = "new")]
    pub is_new: bool,
}

#[derive(Serialize)]
pub struct SkippedRecord {
    pub name: String,
    #[serde(rename = "why")]
    pub reason: String,
}

#[derive(Default, Serialize)]
pub struct ImportReport {
    /// The names of the tools whose data was detected.
    pub tools: Vec<&'static str>,
    #[serde(rename = "carried")]
    pub imported: Vec<ImportedRecord>,
    #[serde(rename = "left")]
    pub skipped: Vec<SkippedRecord>,
}
