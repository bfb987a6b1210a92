//! The commits between the base and the head, with the files that each one wrote.

use std::collections::HashMap;

use super::listing::{RAW_DIFF_ARGS, RawChange, parse_commit_diffs};
use super::{Change, FileEntry, Result};

pub struct Commit {
    pub id: String,
    pub message: String,
    /// The entries that the commit added or modified. For a merge, only those that differ from every parent.
    pub new_entries: Vec<FileEntry>,
    /// The entries that the commit replaced or deleted.
    pub old_entries: Vec<FileEntry>,
}

pub enum CommitHistory {
    /// Oldest first.
    Complete(Vec<Commit>),
    /// A shallow clone lacks some of the commits.
    Shallow,
}

impl Change {
    pub fn load_history(&self) -> Result<CommitHistory> {
        let (Some(base), Some(head)) = (&self.base, &self.head_commit) else {
            return Ok(CommitHistory::Complete(Vec::new()));
        };
        if base.commit.as_ref() == Some(head) {
            return Ok(CommitHistory::Complete(Vec::new()));
        }
        let git = self.get_repo().get_git()?;
        let range = base.commit.as_ref().map_or_else(|| head.clone(), |base| format!("{base}..{head}"));
        let arguments = ["rev-list", "--reverse", "--topo-order", "--encoding=UTF-8", "--format=%B%x00", &range, "--"];
        let mut commits = parse_commit_messages(&git.run_command(&arguments)?.stdout);
        for boundary in
            git.read_shallow_commits().iter().filter(|boundary| commits.iter().any(|commit| commit.id == **boundary))
        {
            if git.read_commit(boundary)?.is_some_and(|commit| !commit.parents.is_empty()) {
                return Ok(CommitHistory::Shallow);
            }
        }

        let ids: String = commits.iter().map(|commit| format!("{}\n", commit.id)).collect();
        let output =
            git.run_with_stdin(&[&["diff-tree", "--stdin", "--root", "-c"], RAW_DIFF_ARGS].concat(), ids.as_bytes())?;
        let mut changes_by_commit: HashMap<String, Vec<RawChange>> = parse_commit_diffs(&output).into_iter().collect();
        for commit in &mut commits {
            for change in changes_by_commit.remove(&commit.id).unwrap_or_default() {
                commit.new_entries.extend(change.new);
                commit.old_entries.extend(change.old);
            }
        }
        Ok(CommitHistory::Complete(commits))
    }
}

/// Parses records of the form `commit ID\nMESSAGE\0\n`. Git ends a message at its first NUL.
fn parse_commit_messages(output: &[u8]) -> Vec<Commit> {
    let parse_record = |record: &str| {
        let (id, message) = record.trim_start().strip_prefix("commit ")?.split_once('\n')?;
        Some(Commit {
            id: id.to_owned(),
            message: message.to_owned(),
            new_entries: Vec::new(),
            old_entries: Vec::new(),
        })
    };
    String::from_utf8_lossy(output).split('\0').filter_map(parse_record).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiline_messages_are_split_at_nul() {
        let commits = parse_commit_messages(b"commit a1\nSubject\n\ncommit body\n\0\ncommit b2\nSecond\n\0\n");
        let parsed: Vec<_> = commits.iter().map(|commit| (commit.id.as_str(), commit.message.as_str())).collect();
        assert_eq!(parsed, [("a1", "Subject\n\ncommit body\n"), ("b2", "Second\n")]);
    }
}
