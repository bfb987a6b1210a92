//! Reads the history of the files in one directory.

use super::git::Git;
use super::listing::split_records;
use super::{Repo, Result};
use crate::util::text::decode_text;

pub struct Revision {
    pub commit: String,
    /// The commit's date, author and subject.
    pub description: String,
    /// The path and new text of each changed file. The text of a deleted file is empty.
    pub files: Vec<(String, String)>,
}

impl Repo {
    /// Lists the first-parent commits of HEAD that changed `directory`, oldest first.
    /// Only the files whose path satisfies `is_selected` are read.
    pub fn list_revisions(&self, directory: &str, is_selected: &dyn Fn(&str) -> bool) -> Result<Vec<Revision>> {
        let Some(git) = &self.git else { return Ok(Vec::new()) };
        if git.run_query(&["rev-parse", "-q", "--verify", "HEAD"])?.is_none() {
            return Ok(Vec::new());
        }
        let pathspec = format!(":(literal){directory}");
        let args =
            ["log", "--first-parent", "--reverse", "--no-follow", "--format=%H %as %an: %s", "HEAD", "--", &pathspec];
        let mut revisions = Vec::new();
        for line in String::from_utf8_lossy(&git.run_command(&args)?.stdout).lines() {
            let (commit, description) = line.split_once(' ').unwrap_or((line, ""));
            let files = read_changed_files(git, commit, &pathspec, is_selected)?;
            revisions.push(Revision { commit: commit.to_owned(), description: description.to_owned(), files });
        }
        Ok(revisions)
    }

    /// Returns git's `user.name`, falling back to `$USER` and then to "unknown".
    pub fn get_user_name(&self) -> Result<String> {
        let name = self.git.as_deref().map(|git| git.run_query(&["config", "user.name"])).transpose()?.flatten();
        Ok(name.or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "unknown".into()))
    }
}

fn read_changed_files(
    git: &Git,
    commit: &str,
    pathspec: &str,
    is_selected: &dyn Fn(&str) -> bool,
) -> Result<Vec<(String, String)>> {
    let args = [
        "diff-tree",
        "-r",
        "-z",
        "--root",
        "--diff-merges=first-parent",
        "--no-commit-id",
        "--name-status",
        "--no-renames",
        commit,
        "--",
        pathspec,
    ];
    let output = git.run_command(&args)?;
    let fields: Vec<_> = split_records(&output.stdout).map(String::from_utf8_lossy).collect();
    let mut files = Vec::new();
    for [status, path] in fields.as_chunks::<2>().0.iter().filter(|[_, path]| is_selected(path)) {
        let text = if status == "D" {
            String::new()
        } else {
            decode_text(&git.run_command(&["cat-file", "blob", &format!("{commit}:{path}")])?.stdout)
        };
        files.push((path.to_string(), text));
    }
    Ok(files)
}
