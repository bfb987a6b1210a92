//! The credential formats of `rules/secrets.toml`, as rules.

use std::ops::Deref;
use std::sync::LazyLock;

use crate::i18n::{tr, translate_message};
use crate::redact::{self, CredentialFormat};
use crate::report::{Level, RuleInfo};

pub struct SecretFormat {
    pub level: Level,
    format: &'static CredentialFormat,
}

impl Deref for SecretFormat {
    type Target = CredentialFormat;

    fn deref(&self) -> &CredentialFormat {
        self.format
    }
}

impl From<&'static CredentialFormat> for SecretFormat {
    fn from(format: &'static CredentialFormat) -> Self {
        Self { level: if format.is_heuristic { Level::Flag } else { Level::Block }, format }
    }
}

pub fn get_formats() -> &'static [SecretFormat] {
    static SECRET_FORMATS: LazyLock<Vec<SecretFormat>> =
        LazyLock::new(|| redact::get_formats().iter().map(SecretFormat::from).collect());
    &SECRET_FORMATS
}

impl SecretFormat {
    pub fn format_message(&self) -> String {
        tr!("{} in the source.", translate_message(&self.name))
    }

    pub fn format_help(&self) -> String {
        tr!(
            "Read it from the environment or a secret store, and treat this value as leaked. {}",
            translate_message(&self.revoke)
        )
    }

    pub fn to_rule_info(&self) -> RuleInfo {
        RuleInfo {
            id: self.id.clone(),
            level: self.level,
            kind: "secret",
            summary: self.format_message(),
            description: tr!(
                "Text in this format: {}. Placeholders and documented examples are skipped. A secret that exists only \
                 in an earlier commit of the change is flagged, because pushing that commit publishes it.",
                translate_message(&self.name)
            ),
            help: self.format_help(),
            file: None,
            url: None,
            bad: self.bad.clone(),
            good: self.good.clone(),
        }
    }
}
