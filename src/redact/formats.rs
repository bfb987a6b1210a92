//! The credential formats of `rules/secrets.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::base64_data::{EncodedKeyword, encode_keyword};
use crate::util::search::TextPattern;

/// Matches the id of every format.
pub const SECRET_ID_PATTERN: &str = "secrets/*";

pub struct CredentialFormat {
    pub id: String,
    pub name: String,
    /// A match is likely, but not certain, to be a credential.
    pub is_heuristic: bool,
    /// The first capture group that participates in a match is the secret.
    pub pattern: TextPattern,
    /// A match that contains this pattern is not a secret.
    pub(super) ignore: Option<TextPattern>,
    /// Base64 data that contains one of these is decoded and searched.
    pub(super) encoded_keywords: Vec<EncodedKeyword>,
    pub revoke: String,
    pub bad: Vec<String>,
    pub good: Vec<String>,
}

#[derive(Deserialize)]
struct CatalogFile {
    secret: Vec<CatalogEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CatalogEntry {
    id: String,
    name: String,
    keywords: Vec<String>,
    #[serde(default)]
    base64: Vec<String>,
    regex: String,
    #[serde(default)]
    heuristic: bool,
    #[serde(default)]
    multiline: bool,
    ignore: Option<String>,
    revoke: String,
    bad: Vec<String>,
    good: Vec<String>,
}

impl From<CatalogEntry> for CredentialFormat {
    fn from(entry: CatalogEntry) -> Self {
        let encoded_keywords: Vec<_> = entry.base64.iter().flat_map(|keyword| encode_keyword(keyword)).collect();
        let mut keywords = entry.keywords;
        keywords.extend(encoded_keywords.iter().map(|keyword| keyword.text.clone()));
        Self {
            id: SECRET_ID_PATTERN.replace('*', &entry.id),
            name: entry.name,
            is_heuristic: entry.heuristic,
            pattern: TextPattern::new_built_in(entry.regex, keywords, entry.multiline),
            ignore: entry.ignore.map(|regex| TextPattern::new_built_in(regex, Vec::new(), true)),
            encoded_keywords,
            revoke: entry.revoke,
            bad: entry.bad,
            good: entry.good,
        }
    }
}

pub fn get_formats() -> &'static [CredentialFormat] {
    #[expect(clippy::expect_used, reason = "the tests load every file under rules/")]
    static FORMATS: LazyLock<Vec<CredentialFormat>> = LazyLock::new(|| {
        let file: CatalogFile = toml::from_str(include_str!("../../rules/secrets.toml")).expect("a valid catalog");
        file.secret.into_iter().map(CredentialFormat::from).collect()
    });
    &FORMATS
}
