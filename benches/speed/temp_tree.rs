//! Times the preparation of a proof's temporary tree.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use harness::repo::Repo;
use harness::verify::{FileOverlay, TempTree};

use crate::corpus::Corpus;
use crate::timing::{print_comparison_row, time_command};

/// Excludes the listing of the working tree, which a proof already has, and the removal of the temporary tree.
fn time_preparation(project: &Path) -> Duration {
    let repo = Repo::discover_repository(Some(project)).unwrap();
    let snapshot = repo.load_working_tree().unwrap();
    let start_time = Instant::now();
    let mut temp_tree = TempTree::new(&repo).unwrap();
    temp_tree.populate_tree(&snapshot, &FileOverlay::new()).unwrap();
    start_time.elapsed()
}

pub fn compare_with_worktree(corpus: &Corpus) {
    print_comparison_row("A proof's temporary tree", "git worktree add", || {
        let directory = tempfile::tempdir().unwrap();
        let add_worktree = ["git", "worktree", "add", "-qfd", directory.path().to_str().unwrap()];
        (time_preparation(corpus.path()), time_command(corpus, &add_worktree))
    });
}

/// `project` is a git repository with an installed node_modules. The discarded first run fills the cache.
pub fn compare_with_copy(project: &Path) {
    print_comparison_row("A proof's temporary tree, with cached dependencies", "cp -r", || {
        let preparation_time = time_preparation(project);
        let directory = tempfile::tempdir().unwrap();
        let start_time = Instant::now();
        let status = Command::new("cp").arg("-r").arg(project.join("node_modules")).arg(directory.path()).status();
        assert!(status.unwrap().success());
        (preparation_time, start_time.elapsed())
    });
}
