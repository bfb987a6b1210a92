//! Selects the base of a change. Committed files cannot influence the selection.

use std::env;

use super::base::{DEFAULT_BRANCH_CANDIDATES, create_empty_base, format_fetch_command, resolve_commit};
use super::git::{CommitHeader, Git};
use super::{Base, BaseRequest, BaseSource, ChangeSelection, RepoError, Result, SessionStart};
use crate::i18n::tr;

pub(super) struct BaseResolver<'a> {
    pub git: &'a Git,
    pub head: Option<CommitHeader>,
    /// The commits of a merge in progress. Their changes are excluded from the change.
    pub merge_heads: Vec<String>,
}

impl BaseResolver<'_> {
    pub(super) fn select_base(&self, selection: &ChangeSelection, branch: Option<&str>) -> Result<Base> {
        let (base, reason) = self.resolve_first_source(selection, branch)?;
        match &base {
            Ok(base) => {
                tracing::debug!(name = base.name, commit = base.commit, source = ?base.source, reason, "selected the base")
            }
            Err(_) => tracing::debug!(reason, "cannot resolve the base"),
        }
        base
    }

    /// Resolves the source with the highest precedence that applies, and returns the reason that it applies.
    fn resolve_first_source(
        &self,
        selection: &ChangeSelection,
        branch: Option<&str>,
    ) -> Result<(Result<Base>, &'static str)> {
        if let Some(name) = &selection.base {
            return Ok((self.resolve_named_base(name, BaseSource::Option), "the caller specified a base"));
        }
        if let Some(name) = env::var("HARNESS_BASE").ok().filter(|name| !name.trim().is_empty()) {
            return Ok((self.resolve_named_base(name.trim(), BaseSource::Environment), "HARNESS_BASE is set"));
        }
        if let Some(branch) = branch
            && let Some(name) = self.git.run_query(&["config", "--get", &format!("branch.{branch}.harnessBase")])?
        {
            return Ok((self.resolve_named_base(&name, BaseSource::BranchSetting), "the branch sets harnessBase"));
        }
        Ok(match (&selection.ci_base, &selection.session_start) {
            (Some(request), _) => (self.resolve_ci_base(request), "the CI event specifies a base"),
            (None, Some(session)) if branch == Some(&session.default_branch) => {
                (self.resolve_session_base(session), "an agent session is on the default branch")
            }
            (None, Some(SessionStart { commit: Some(commit), was_on_default: true, .. })) => {
                (self.infer_base_before(commit), "an agent session started on the default branch")
            }
            (None, _) => (self.infer_base(), "no base is specified, so the default branch is used"),
        })
    }

    /// Returns the commit at which `session` started, or the last upstream commit that was pulled since then.
    fn resolve_session_base(&self, session: &SessionStart) -> Result<Base> {
        let Some(commit) = &session.commit else { return Ok(create_empty_base(BaseSource::Session)) };
        let build_base = |commit: &str| Base {
            commit: Some(commit.to_owned()),
            name: commit.to_owned(),
            source: BaseSource::Session,
        };
        let Some(head) = self.head.as_ref().filter(|head| head.id != *commit) else { return Ok(build_base(commit)) };
        // An amended first commit shares no history with the old one.
        let start = self.git.run_query(&["merge-base", commit, &head.id])?.unwrap_or_else(|| commit.clone());
        let remote_ref = format!("refs/remotes/origin/{}", session.default_branch);
        let reflog = self
            .git
            .run_command(&["reflog", "--format=%H %gs", &remote_ref, "--"])
            .map(|log| log.stdout)
            .unwrap_or_default();
        let reflog = String::from_utf8_lossy(&reflog);
        let last_fetch =
            reflog.lines().filter_map(|line| line.split_once(' ')).find(|(_, subject)| !subject.contains("by push"));
        let pulled_commit =
            last_fetch.map(|(tip, _)| self.git.run_query(&["merge-base", tip, &head.id])).transpose()?.flatten();
        Ok(match pulled_commit {
            Some(pulled_commit)
                if self.git.run_query(&["merge-base", "--is-ancestor", &start, &pulled_commit])?.is_some() =>
            {
                build_base(&pulled_commit)
            }
            _ => build_base(&start),
        })
    }

    /// Infers a base no later than `session_commit`. Without a remote, commits that the session made on the default
    /// branch before it created a branch would otherwise be part of the base.
    fn infer_base_before(&self, session_commit: &str) -> Result<Base> {
        let inferred_base = self.infer_base()?;
        Ok(
            match inferred_base
                .commit
                .as_deref()
                .filter(|commit| *commit != session_commit && !inferred_base.name.starts_with("origin/"))
            {
                Some(commit) => match self.git.run_query(&["merge-base", session_commit, commit])? {
                    Some(start) => Base { commit: Some(start.clone()), name: start, source: BaseSource::Session },
                    None => inferred_base,
                },
                None => inferred_base,
            },
        )
    }

    fn resolve_named_base(&self, name: &str, source: BaseSource) -> Result<Base> {
        self.find_fork_point(&self.resolve_commit_id(name, name, source)?, name, source)
    }

    fn infer_base(&self) -> Result<Base> {
        if self.head.is_none() {
            return Ok(create_empty_base(BaseSource::Parent));
        }
        for (reference, name) in DEFAULT_BRANCH_CANDIDATES {
            if let Some(tip) = self.git.read_commit(reference)? {
                return self.find_fork_point(&tip.id, name, BaseSource::Guess);
            }
        }
        Err(RepoError::NoBase { fetch: format_fetch_command(self.git, "origin/main") })
    }

    fn resolve_ci_base(&self, request: &BaseRequest) -> Result<Base> {
        let source = BaseSource::CiEvent;
        let resolve_exact_commit = |commit: &str, name: &str| {
            Ok(Base { commit: Some(self.resolve_commit_id(commit, commit, source)?), name: name.to_owned(), source })
        };
        let is_head = |id: &Option<String>| self.head.as_ref().map(|head| &head.id) == id.as_ref();
        match request {
            BaseRequest::EmptyRepository => Ok(create_empty_base(source)),
            BaseRequest::Ancestor { commit, head } if is_head(head) => resolve_exact_commit(commit, commit),
            BaseRequest::Ancestor { commit, .. } => self.resolve_named_base(commit, source),
            BaseRequest::Branch(branch) => {
                let name = format!("origin/{branch}");
                let tip = match self.git.read_commit(&format!("refs/remotes/{name}"))? {
                    Some(tip) => tip.id,
                    None => self.resolve_commit_id(&format!("refs/heads/{branch}"), &name, source)?,
                };
                self.find_fork_point(&tip, &name, source)
            }
            BaseRequest::PullRequest { branch, target, head, merge } => {
                if let Some([first_parent, second_parent]) = self.head.as_ref().map(|head| &head.parents[..])
                    && !is_head(head)
                    && (is_head(merge) || Some(second_parent) == head.as_ref())
                {
                    return resolve_exact_commit(first_parent, branch);
                }
                // The target commit in the event can be stale, so the fetched branch takes precedence.
                let base = match (self.resolve_ci_base(&BaseRequest::Branch(branch.clone())), target) {
                    (Err(RepoError::UnknownRevision { .. }), Some(target))
                        if self.git.read_commit(target)?.is_some() =>
                    {
                        self.find_fork_point(target, branch, source)
                    }
                    (result, _) => result,
                }?;
                // `pull_request_target` checks out the target, so the event does not describe HEAD.
                Ok(if head.is_none() || is_head(head) { base } else { Base { source: BaseSource::Guess, ..base } })
            }
        }
    }

    fn resolve_commit_id(&self, revision: &str, name: &str, source: BaseSource) -> Result<String> {
        let role = source.describe_origin().map_or(tr!("base").into(), |origin| tr!("base (from {origin})", origin));
        resolve_commit(self.git, revision, name, &role).map(|commit| commit.id)
    }

    fn find_fork_point(&self, tip: &str, name: &str, source: BaseSource) -> Result<Base> {
        let commit = match &self.head {
            Some(head) if head.id != tip => {
                let mut args = vec!["merge-base", tip, &head.id];
                args.extend(self.merge_heads.iter().map(String::as_str));
                match self.git.run_query(&args)? {
                    Some(merge_base) => merge_base,
                    None if self.git.read_shallow_commits().is_empty() => {
                        return Err(RepoError::UnrelatedHistory { name: name.to_owned() });
                    }
                    None => return Err(RepoError::Shallow { name: name.to_owned() }),
                }
            }
            _ => tip.to_owned(),
        };
        Ok(Base { commit: Some(commit), name: name.to_owned(), source })
    }
}
