//! A temporary git repository with contracts, for the tests of the runner and the daemon.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jiff::Timestamp;
use tempfile::TempDir;

use super::options::RunnerOptions;
use super::target_repo::TargetRepo;
use crate::repo::Repo;
use crate::state::{JobStatus, RunnerJob};

/// The project's only check passes if tax.txt contains `rate=20`.
const BASE_CONFIG: &str = "[verify.rate]\nrun = \"git grep -q rate=20 -- tax.txt\"\n\n[runner]\n";

pub struct TestProject {
    directory: TempDir,
}

impl TestProject {
    /// `runner_table` is the body of `[runner]`. Each contract is an id and additional front matter.
    pub fn new(runner_table: &str, contracts: &[(&str, &str)]) -> Self {
        let project = Self { directory: tempfile::tempdir().unwrap() };
        project.run_git(&["init", "--quiet", "--initial-branch=main"]);
        for (key, value) in [("user.name", "Test"), ("user.email", "test@example.com"), ("commit.gpgsign", "false")] {
            project.run_git(&["config", key, value]);
        }
        project.write_file("harness.toml", &format!("{BASE_CONFIG}{runner_table}\n"));
        for (id, front_matter) in contracts {
            let text = format!("---\ntitle: Contract {id}\n{front_matter}\n---\n- [x] The rate is correct\n");
            project.write_file(&format!("harness/contracts/{id}.md"), &text);
        }
        project.commit_all_files();
        project
    }

    pub fn resolve_path(&self, relative_path: &str) -> PathBuf {
        self.directory.path().join(relative_path)
    }

    pub fn write_file(&self, relative_path: &str, content: &str) {
        let path = self.resolve_path(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn commit_all_files(&self) {
        self.run_git(&["add", "--all"]);
        self.run_git(&["commit", "--quiet", "--no-verify", "--message", "Update files"]);
    }

    /// Returns the standard output, without trailing whitespace.
    pub fn run_git(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("git");
        // A git hook that runs the tests sets these variables to the enclosing repository.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let output = command.current_dir(&self.directory).args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub fn open_repo(&self) -> Repo {
        Repo::discover_repository(Some(self.directory.path())).unwrap()
    }

    pub fn open_target(&self, options: &RunnerOptions) -> TargetRepo {
        TargetRepo::from_options(&self.open_repo(), options).unwrap()
    }

    pub fn store_job(&self, id: &str, status: JobStatus) {
        let job = RunnerJob { contract: id.to_owned(), status, updated: Timestamp::now(), ..RunnerJob::default() };
        // Not the job's lock, which a process forked by a concurrent test could briefly keep locked.
        let placeholder_lock = tempfile::tempfile().unwrap();
        self.open_target(&RunnerOptions::default()).state.store_job(&placeholder_lock, &job).unwrap();
    }

    pub fn load_job(&self, id: &str) -> RunnerJob {
        self.open_target(&RunnerOptions::default()).state.load_job(id).unwrap().unwrap()
    }
}
