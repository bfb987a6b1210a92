//! Computes the change that a [`ChangeSelection`] describes.

use super::base_resolver::BaseResolver;
use super::change::{BaseEntries, collect_base_entries};
use super::{
    Base, BaseSource, Change, ChangeSelection, HeadSource, PendingChange, Repo, Result, Snapshot, base, listing,
    run_concurrently,
};

impl Repo {
    pub fn compute_change(&self, selection: &ChangeSelection) -> Result<Change> {
        Ok(self.start_change(selection)?.wait_for_change()?.0)
    }

    /// Starts to compute the change, and returns once the tracked files are known.
    pub fn start_change(&self, selection: &ChangeSelection) -> Result<PendingChange> {
        let is_outside_git = self.git.is_none() && selection.base.is_none();
        if selection.all_files || is_outside_git {
            tracing::debug!(is_outside_git, "checking all files without a base");
        }
        let change = match &selection.head_source {
            HeadSource::WorkingTree if selection.all_files && self.git.is_some() => {
                return PendingChange::from_all_files(self);
            }
            side if selection.all_files || is_outside_git => {
                Change::new(self.load_snapshot(side)?, side, None, BaseEntries::new())
            }
            HeadSource::WorkingTree => return PendingChange::from_working_tree(self, selection),
            HeadSource::Index => self.compute_staged_change(),
            HeadSource::Commit(name) => self.compute_committed_change(name, selection),
        };
        change.map(PendingChange::from_change)
    }

    fn load_snapshot(&self, side: &HeadSource) -> Result<Snapshot> {
        match side {
            HeadSource::WorkingTree => self.load_working_tree(),
            HeadSource::Index => listing::list_index_files(self),
            HeadSource::Commit(name) => {
                listing::list_commit_files(self, &base::resolve_commit(self.get_git()?, name, name, "head")?.id)
            }
        }
    }

    fn diff_index_against(&self, base: &Base) -> Result<BaseEntries> {
        let Some(commit) = &base.commit else { return Ok(BaseEntries::new()) };
        listing::run_raw_diff(self.get_git()?, &["diff-index", "--cached", "--ita-invisible-in-index", commit], &[])
            .map(collect_base_entries)
    }

    fn compute_staged_change(&self) -> Result<Change> {
        let git = self.get_git()?;
        let build_parent_base =
            |commit, name: &str| Base { commit: Some(commit), name: name.into(), source: BaseSource::Parent };
        let diff_against_head = || -> Result<_> {
            let base = match base::read_head_commit(git)? {
                Some(head) => build_parent_base(head.id, "HEAD"),
                None => base::create_empty_base(BaseSource::Parent),
            };
            Ok((self.diff_index_against(&base)?, base))
        };
        let (head_diff, (index, branch)) =
            run_concurrently(diff_against_head, || (listing::list_index_files(self), base::get_current_branch(git)));
        let index = index?;
        let branch = branch?;
        let (base_entries, base) = head_diff?;
        tracing::debug!(name = base.name, commit = base.commit, source = ?base.source, reason = "staged changes are compared with HEAD", "selected the base");

        let mut other_parents = Vec::new();
        for commit in git.read_merge_heads() {
            let base = build_parent_base(commit, "MERGE_HEAD");
            let base_entries = self.diff_index_against(&base)?;
            let change = Change::new(index.clone(), &HeadSource::Index, Some(base), base_entries)?;
            other_parents.push(Change { branch: branch.clone(), ..change });
        }
        Ok(Change { branch, other_parents, ..Change::new(index, &HeadSource::Index, Some(base), base_entries)? })
    }

    fn compute_committed_change(&self, name: &str, selection: &ChangeSelection) -> Result<Change> {
        let git = self.get_git()?;
        let head = base::resolve_commit(git, name, name, "head")?;
        let diff_against_base = || -> Result<_> {
            let branch = match name {
                "HEAD" => base::get_current_branch(git)?,
                _ => git.read_commit(&format!("refs/heads/{name}"))?.map(|_| name.to_owned()),
            };
            let resolver = BaseResolver { git, head: Some(head.clone()), merge_heads: Vec::new() };
            let base = resolver.select_base(selection, branch.as_deref())?;
            let diff =
                base.commit.as_ref().map(|commit| listing::run_raw_diff(git, &["diff-tree", commit, &head.id], &[]));
            Ok((branch, base, collect_base_entries(diff.transpose()?.unwrap_or_default())))
        };
        let (base_diff, snapshot) = run_concurrently(diff_against_base, || listing::list_commit_files(self, &head.id));
        let (branch, base, base_entries) = base_diff?;
        Ok(Change {
            head_commit: Some(head.id),
            branch,
            ..Change::new(snapshot?, &selection.head_source, Some(base), base_entries)?
        })
    }
}
