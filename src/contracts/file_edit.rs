//! Edits a contract file in place, preserving its other lines and its line endings.

use std::fs;

use super::Result;
use super::record::ContractRecord;
use crate::config::markdown::{find_front_matter, format_yaml_scalar};
use crate::config::{ConfigFile, Contract, ContractStatus};
use crate::state::write_atomically;
use crate::util::text::decode_text;
use crate::workspace::{Workspace, WorkspaceError};

/// Sets `status` and, if provided, `branch` in the front matter. Appends `note` as a new paragraph.
pub(super) fn set_contract_status(
    workspace: &Workspace,
    contract: &Contract,
    status: ContractStatus,
    branch: Option<&str>,
    note: Option<&str>,
) -> Result<ContractRecord> {
    rewrite_contract(workspace, contract, |text, line_ending| {
        set_front_matter_key(text, "status", status.as_str(), line_ending);
        if let Some(branch) = branch {
            set_front_matter_key(text, "branch", &format_yaml_scalar(branch), line_ending);
        }
        if let Some(note) = note {
            append_paragraph(text, note, line_ending);
        }
        Ok(())
    })
}

/// Calls `edit_text` with the file's current content and line ending, under the state lock. Writes the result only if
/// it is a valid contract.
pub(super) fn rewrite_contract(
    workspace: &Workspace,
    contract: &Contract,
    edit_text: impl FnOnce(&mut String, &str) -> Result<()>,
) -> Result<ContractRecord> {
    let path = &contract.file.path;
    let build_edit_error = |source| WorkspaceError::Edit { path: path.into(), source };
    let _lock = workspace.get_state().acquire_lock()?;
    let absolute_path = workspace.resolve_repo_path(path).map_err(build_edit_error)?;
    let mut text = fs::read_to_string(&absolute_path).map_err(build_edit_error)?;
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    edit_text(&mut text, line_ending)?;
    let edited_contract = Contract::from_file(ConfigFile { path: path.clone(), text: decode_text(text.as_bytes()) })?;
    write_atomically(&absolute_path, text.as_bytes())?;
    Ok(ContractRecord::from(&edited_contract))
}

fn append_paragraph(text: &mut String, paragraph: &str, line_ending: &str) {
    if !text.ends_with('\n') {
        text.push_str(line_ending);
    }
    text.push_str(line_ending);
    text.push_str(&paragraph.replace('\n', line_ending));
    text.push_str(line_ending);
}

/// Replaces the value of the top-level `key`, preserving a trailing comment. Appends `key` if it is missing.
fn set_front_matter_key(text: &mut String, key: &str, value: &str, line_ending: &str) {
    let Some((yaml_span, _)) = find_front_matter(text) else { return };
    let mut line_offset = yaml_span.start;
    for line in text[yaml_span.clone()].split_inclusive('\n') {
        if let Some((line_key, remainder)) = line.split_once(':')
            && line_key.trim_end().trim_matches(['"', '\'']) == key
        {
            let old_value = remainder.split(" #").next().unwrap_or(remainder).trim_end();
            let value_offset = line_offset + line_key.len() + 1;
            text.replace_range(value_offset..value_offset + old_value.len(), &format!(" {value}"));
            return;
        }
        line_offset += line.len();
    }
    text.insert_str(yaml_span.end, &format!("{key}: {value}{line_ending}"));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacing_a_value_preserves_its_comment() {
        let mut text = String::from("---\n\"status\": planned # reviewed\n---\nstatus: body\n");
        set_front_matter_key(&mut text, "status", "active", "\n");
        assert_eq!(text, "---\n\"status\": active # reviewed\n---\nstatus: body\n");
    }

    #[test]
    fn missing_key_is_appended_without_matching_a_nested_key() {
        let mut text = String::from("---\r\nextra:\r\n  branch: nested\r\n---\r\n");
        set_front_matter_key(&mut text, "branch", "feature", "\r\n");
        assert_eq!(text, "---\r\nextra:\r\n  branch: nested\r\nbranch: feature\r\n---\r\n");
    }

    #[test]
    fn appended_paragraph_uses_the_line_ending_of_the_file() {
        let mut text = String::from("Goal");
        append_paragraph(&mut text, "first\nsecond", "\r\n");
        assert_eq!(text, "Goal\r\n\r\nfirst\r\nsecond\r\n");
    }
}
