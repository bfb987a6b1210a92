//! Plans the edit that adds the gate to git's pre-commit hook.

use std::path::Path;

use super::edits;
use super::installer::Installer;
use super::plan::FileMode;
use crate::i18n::tr;
use crate::install::error::InstallError;
use crate::install::pre_commit::has_pre_commit_entry;
use crate::util::text::decode_text;

const PRE_COMMIT_COMMAND: &str = "harness check --staged || exit 1";

impl Installer<'_> {
    pub(super) fn configure_commit_hook(&mut self) -> Result<(), InstallError> {
        let (hooks_directory, common_directory) = self.repo.get_git_directories()?;
        // Husky regenerates .husky/_, and runs the user's scripts from the parent directory.
        let is_husky = hooks_directory.ends_with(".husky/_");
        let path =
            if is_husky { hooks_directory.with_file_name("pre-commit") } else { hooks_directory.join("pre-commit") };
        let script = std::fs::read(&path).ok().map(|bytes| decode_text(&bytes));

        if script.as_ref().is_some_and(|script| script.contains("pre-commit.com")) {
            if !has_pre_commit_entry(self.repo) {
                self.add_next_step(tr!(
                    "pre-commit manages the commit hook. Run `harness init --pre-commit` to add the gate to it."
                ));
            }
            return Ok(());
        }
        if script.as_deref().is_some_and(has_manual_gate_call) {
            return Ok(());
        }
        let skip_reason = if path.starts_with(self.repo.get_root()) || path.starts_with(&common_directory) {
            script.and_then(|script| find_skip_reason(&path, &script, is_husky))
        } else {
            Some(tr!("The git hooks directory is shared with other repositories."))
        };
        if let Some(reason) = skip_reason {
            self.add_next_step(tr!(
                "{reason} To check commits, run `{PRE_COMMIT_COMMAND}` from the pre-commit hook.",
                reason,
                PRE_COMMIT_COMMAND
            ));
            return Ok(());
        }
        self.plan.edit_file(&path, FileMode::Executable, |text| {
            edits::edit_shell_script(text, PRE_COMMIT_COMMAND, self.mode)
        })
    }
}

/// Returns whether `script` runs `harness check` and has no block from `harness install`.
fn has_manual_gate_call(script: &str) -> bool {
    let mut code_lines = script.lines().filter_map(|line| line.split('#').next());
    code_lines.any(|code| code.contains("harness check")) && !script.contains("harness:start")
}

/// Returns the reason why the existing hook at `path`, whose text is `script`, cannot be edited.
fn find_skip_reason(path: &Path, script: &str, is_husky: bool) -> Option<&'static str> {
    if path.is_symlink() {
        Some(tr!("The pre-commit hook is a symlink."))
    } else if !edits::is_shell_script(script) || script.contains('\0') {
        Some(tr!("The pre-commit hook is not a shell script."))
    } else if !is_husky && !is_executable(path) {
        Some(tr!("The pre-commit hook is not executable."))
    } else {
        None
    }
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0);
    #[cfg(not(unix))]
    path.exists()
}
