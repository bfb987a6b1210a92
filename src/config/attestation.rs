//! The recorded result of an `external` rule's check, valid for one version of the files that the rule covers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::problem::FileProblem;
use super::{Config, ConfigFile, LoadError, Rule};
use crate::i18n::tr;
use crate::repo::{RepoError, Snapshot};
use crate::util::text::compute_digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attestation {
    pub version: u64,
    pub rule: String,
    pub passed: bool,
    pub source: String,
    #[serde(rename = "at")]
    pub created_at: Timestamp,
    /// The result of `compute_content_digest`.
    pub content: String,
    /// One line for each failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
}

impl Attestation {
    pub const VERSION: u64 = 1;

    pub fn get_path(config: &Config, rule: &Rule) -> String {
        const ESCAPED_CHARACTERS: &percent_encoding::AsciiSet =
            &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_');
        format!(
            "{}/attestations/{}.json",
            config.layout.dir,
            percent_encoding::utf8_percent_encode(&rule.id, ESCAPED_CHARACTERS)
        )
    }

    /// Computes a digest of the definition of `rule` and of the files that it covers.
    pub fn compute_content_digest(snapshot: &Snapshot, config: &Config, rule: &Rule) -> Result<String, RepoError> {
        let covered_entries =
            snapshot.list_with_content_ids(|entry| Self::is_covered_path(config, rule, &entry.path))?;
        let content_ids =
            covered_entries.iter().map(|entry| format!("{} {}", entry.path, entry.blob.as_deref().unwrap_or_default()));
        Ok(compute_digest(
            [rule.id.clone(), rule.kind.serialize_definition().to_string()].into_iter().chain(content_ids),
        ))
    }

    pub fn is_covered_path(config: &Config, rule: &Rule, path: &str) -> bool {
        config.is_in_rule_scope(rule, path) && !config.layout.is_config_path(path) && !config.exclude.is_match(path)
    }

    pub fn load_file(snapshot: &Snapshot, path: &str) -> Result<Option<Self>, LoadError> {
        let Some(entry) = snapshot.get(path) else { return Ok(None) };
        let file = ConfigFile::from_entry(snapshot, entry)?;
        let build_corrupt_error = |cause| file.locate_problem(None, FileProblem::CorruptAttestation { cause });
        let document: serde_json::Value = serde_json::from_str(&file.text).map_err(build_corrupt_error)?;
        match document["version"].as_u64().filter(|version| *version != Self::VERSION) {
            Some(version) => Err(file.build_version_error(None, version)),
            None => serde_json::from_value(document).map(Some).map_err(build_corrupt_error),
        }
    }

    /// Describes the source and the age of the attestation.
    pub fn describe_origin(&self) -> String {
        let age = match Timestamp::now().duration_since(self.created_at).as_hours() / 24 {
            ..=0 => tr!("less than a day").into(),
            1 => tr!("1 day").into(),
            days => tr!("{days} days", days),
        };
        tr!("{}, {age} ago", self.source, age)
    }
}
