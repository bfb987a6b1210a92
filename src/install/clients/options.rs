//! The options of `harness install` and `harness bridge setup`.

use super::registry::AgentClient;

#[derive(Clone, Copy, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum InstallScope {
    /// Project settings, or user settings for a client that has no project settings
    #[default]
    Auto,
    Project,
    /// User settings, which apply to all projects
    #[strum(serialize = "user", serialize = "global")]
    User,
}

pub struct InstallOptions {
    /// The clients to configure. If empty, they are detected from the repository's files.
    pub clients: Vec<AgentClient>,
    pub edits: InstallEditOptions,
}

pub struct InstallEditOptions {
    /// Selects project or user settings.
    pub scope: InstallScope,
    /// Reports the edits without writing them.
    pub dry_run: bool,
    /// Removes the entries that an installation added.
    pub uninstall: bool,
}

impl InstallEditOptions {
    pub(super) fn get_mode(&self) -> EditMode {
        if self.uninstall { EditMode::Uninstall } else { EditMode::Install }
    }
}

/// Whether an edit adds or removes the harness entries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EditMode {
    Install,
    Uninstall,
}
