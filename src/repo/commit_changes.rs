//! Represents earlier commits as changes, with a constant number of git processes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::change::{BaseEntries, Change};
use super::listing::{self, RAW_DIFF_ARGS, RawChange, parse_commit_diffs};
use super::{Base, BaseSource, FileEntry, HeadSource, Repo, RepoError, Result, Snapshot, base, run_concurrently};
use crate::i18n::tr;

pub struct HistoricalCommit {
    pub id: String,
    pub subject: String,
    parent: Option<String>,
    /// False if the parent is missing from a shallow clone.
    is_diffable: bool,
    history: Arc<FirstParentHistory>,
    index: usize,
}

/// The files of the newest commit, and the diff of each commit, newest first.
struct FirstParentHistory {
    head_snapshot: Snapshot,
    diffs: Vec<Vec<RawChange>>,
}

impl HistoricalCommit {
    pub fn compute_change(&self) -> Result<Change> {
        if !self.is_diffable {
            return Err(RepoError::Shallow { name: tr!("its parent").into() });
        }
        // Reverting the later commits in the head snapshot yields this commit's files.
        let mut reverted_entries: BTreeMap<&str, Option<&FileEntry>> = BTreeMap::new();
        reverted_entries.extend(
            self.history.diffs[..self.index].iter().flatten().map(|change| (change.path.as_str(), change.old.first())),
        );
        let unchanged_entries = self
            .history
            .head_snapshot
            .get_entries()
            .iter()
            .filter(|entry| !reverted_entries.contains_key(entry.path.as_str()));
        let files = Snapshot::new(
            &self.history.head_snapshot.repo,
            unchanged_entries.chain(reverted_entries.values().copied().flatten()).cloned().collect(),
        );

        let base_entries: BaseEntries = self.history.diffs[self.index]
            .iter()
            .map(|change| (change.path.clone(), change.old.first().cloned()))
            .collect();
        let base = Base { commit: self.parent.clone(), name: tr!("its parent").into(), source: BaseSource::Parent };
        Change::new(files, &HeadSource::Commit(self.id.clone()), Some(base), base_entries)
    }
}

impl Repo {
    /// Lists the last `count` first-parent commits of `head`, newest first.
    pub fn list_recent_commits(&self, head: &str, count: usize) -> Result<Vec<HistoricalCommit>> {
        let git = self.get_git()?;
        let head = base::resolve_commit(git, head, head, "head")?.id;
        let log_output = git
            .run_command(&[
                "rev-list",
                "--first-parent",
                &format!("--max-count={count}"),
                "--format=%P%x09%s",
                &head,
                "--",
            ])?
            .stdout;
        let log_output = String::from_utf8_lossy(&log_output);
        let lines: Vec<&str> = log_output.lines().collect();
        let commits: Vec<(&str, Option<&str>, &str)> = lines
            .as_chunks::<2>()
            .0
            .iter()
            .map(|pair| {
                let (parents, subject) = pair[1].split_once('\t').unwrap_or((pair[1], ""));
                (pair[0].trim_start_matches("commit "), parents.split_whitespace().next(), subject)
            })
            .collect();

        let input: String = commits
            .iter()
            .map(|(id, parent, _)| format!("{id}{}\n", parent.map(|parent| format!(" {parent}")).unwrap_or_default()))
            .collect();
        let run_diff = || {
            git.run_with_stdin(
                &[&["diff-tree", "--stdin", "--root", "--always"], RAW_DIFF_ARGS].concat(),
                input.as_bytes(),
            )
        };
        let (head_snapshot, output) = run_concurrently(|| listing::list_commit_files(self, &head), run_diff);
        let mut diffs: Vec<_> = parse_commit_diffs(&output?).into_iter().map(|(_, changes)| changes).collect();
        diffs.resize_with(commits.len(), Vec::new);

        let history = Arc::new(FirstParentHistory { head_snapshot: head_snapshot?, diffs });
        let shallow_commits = git.read_shallow_commits();
        let build_commit = |(index, (id, parent, subject)): (usize, (&str, Option<&str>, &str))| HistoricalCommit {
            is_diffable: shallow_commits.iter().all(|boundary| boundary != id),
            id: id.to_owned(),
            subject: subject.to_owned(),
            parent: parent.map(str::to_owned),
            history: Arc::clone(&history),
            index,
        };
        Ok(commits.into_iter().enumerate().map(build_commit).collect())
    }
}
