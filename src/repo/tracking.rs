//! Queries the index for a single path.

use std::path::Path;

use super::git::{capture_output, check_exit_status};
use super::{Repo, Result};

impl Repo {
    /// Whether the index contains `path`, which is absolute or relative to the root. False outside git.
    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        let Some(git) = &self.git else { return Ok(false) };
        let arguments = ["ls-files", "-z", "--"];
        let mut command = git.build_command(&arguments);
        let output = capture_output(command.arg(path).env("GIT_LITERAL_PATHSPECS", "1"))?;
        Ok(!check_exit_status(&arguments, output)?.stdout.is_empty())
    }
}
