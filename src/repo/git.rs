//! Builds, runs and logs every git process.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::cat_file::{CatFilePool, GitObject};
use super::os_path::to_os_path;
use super::{RepoError, Result, pipe_stdio, run_concurrently, start_debug_timer};
use crate::process::GIT_LOCATION_VARIABLES;
use crate::redact::Redacted;

const GLOBAL_OPTIONS: [&str; 2] = ["--no-optional-locks", "--no-replace-objects"];

/// Overrides for user settings that could hide a changed file, start a program or write to the repository.
const CONFIG_OVERRIDES: &[&str] = &[
    "core.fsmonitor=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "advice.sparseIndexExpanded=false",
    "log.showSignature=false",
];

/// Variables that change how git interprets the pathspecs that this module builds.
const PATHSPEC_VARIABLES: &[&str] =
    &["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

pub(super) struct Git {
    root: PathBuf,
    git_directory: PathBuf,
    shallow_file: PathBuf,
    /// The inherited `GIT_INDEX_FILE`: `git commit -a` passes a temporary index to its hook.
    index_file: Option<PathBuf>,
    /// Keys and values that override the user's git configuration.
    pub(super) config_overrides: Vec<(String, &'static str)>,
    /// Whether `config_overrides` disables the filter programs of the local configuration. Submodules inherit this.
    pub(super) ignores_local_filters: bool,
    pub(super) objects: CatFilePool,
    /// Whether attributes make checked-out content differ from the stored blob in more than line endings.
    pub(super) has_checkout_conversion: AtomicBool,
}

impl Git {
    /// Returns `None` outside git. A repository that git cannot open is an error, so that it is never checked as a
    /// plain directory.
    pub(super) fn discover_repository(start: &Path, is_explicit_directory: bool) -> Result<Option<Self>> {
        let read_path_variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let has_git_ancestor = start.ancestors().any(|ancestor| ancestor.join(".git").exists());
        let uses_inherited_location = !is_explicit_directory
            && read_path_variable("GIT_DIR").is_some()
            && (!has_git_ancestor || read_path_variable("GIT_WORK_TREE").is_some());
        if !has_git_ancestor && !uses_inherited_location {
            return Ok(None);
        }
        let mut command = build_base_command(start);
        if uses_inherited_location {
            command.envs(GIT_LOCATION_VARIABLES.iter().filter_map(|name| Some((name, read_path_variable(name)?))));
        }
        let args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-path", "shallow"];
        let output = check_exit_status(&args, capture_output(command.args(args))?)?.stdout;
        let mut lines = output.split(|&byte| byte == b'\n').map(to_os_path);
        let mut next_path = || lines.next().unwrap_or_default();
        let root = next_path();
        let git_directory = next_path();
        let shallow_file = next_path();

        // Git resolves a relative index path against the root of the working tree.
        let is_other_repository = is_explicit_directory
            || read_path_variable("GIT_DIR").is_some_and(|other| !uses_inherited_location && other != git_directory);
        let index = read_path_variable("GIT_INDEX_FILE").map(|index| root.join(index));
        let index = index.filter(|index| !is_other_repository || index.parent() == Some(&git_directory));
        Ok(Some(Self {
            root,
            git_directory,
            shallow_file,
            index_file: index,
            config_overrides: Vec::new(),
            ignores_local_filters: false,
            objects: CatFilePool::default(),
            has_checkout_conversion: AtomicBool::new(false),
        }))
    }

    pub(super) fn get_root(&self) -> &Path {
        &self.root
    }

    pub(super) fn get_git_directory(&self) -> &Path {
        &self.git_directory
    }

    /// Returns the boundary commits of a shallow clone.
    pub(super) fn read_shallow_commits(&self) -> Vec<String> {
        read_commit_ids(&self.shallow_file)
    }

    /// Returns the commits in `MERGE_HEAD`, if a merge is in progress.
    pub(super) fn read_merge_heads(&self) -> Vec<String> {
        read_commit_ids(&self.git_directory.join("MERGE_HEAD"))
    }

    pub(super) fn build_command(&self, args: &[&str]) -> Command {
        let mut command = build_base_command(&self.root);
        command.env("GIT_DIR", &self.git_directory).env("GIT_WORK_TREE", &self.root);
        if let Some(index) = &self.index_file {
            command.env("GIT_INDEX_FILE", index);
        }
        if !self.config_overrides.is_empty() {
            // Unlike `-c`, these variables accept a key that contains `=`.
            let inherited_count: usize =
                env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
            command.env("GIT_CONFIG_COUNT", (inherited_count + self.config_overrides.len()).to_string());
            for (index, (key, value)) in (inherited_count..).zip(&self.config_overrides) {
                command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
            }
        }
        command.args(args);
        command
    }

    /// Builds a command that may fetch, and that sets no repository location variable for the user's hooks to inherit.
    pub(super) fn build_user_command(&self, args: &[&str]) -> Command {
        let mut command = build_base_command(&self.root);
        for name in ["GIT_NO_LAZY_FETCH", "GIT_ALLOW_PROTOCOL"] {
            match env::var_os(name) {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.args(args);
        command
    }

    pub(super) fn run_command(&self, args: &[&str]) -> Result<Output> {
        check_exit_status(args, capture_output(&mut self.build_command(args))?)
    }

    /// Returns the trimmed stdout, or `None` if git exits with code 1 and an empty stderr, which means "not found".
    pub(super) fn run_query(&self, args: &[&str]) -> Result<Option<String>> {
        let output = capture_output(&mut self.build_command(args))?;
        if output.status.code() == Some(1) && output.stderr.is_empty() {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&check_exit_status(args, output)?.stdout).trim_end().to_owned()))
    }

    pub(super) fn run_with_stdin(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Ok(check_exit_status(args, self.spawn_with_stdin(args, input)?)?.stdout)
    }

    /// Writes `input` to git's stdin, and returns the output regardless of the exit status.
    pub(super) fn spawn_with_stdin(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = self.build_command(args);
        let start_time = start_debug_timer();
        let mut child = pipe_stdio(&mut command).spawn().map_err(RepoError::Spawn)?;
        let stdin = child.stdin.take();
        // A failed write means that git has exited, and its exit status reports the cause.
        let (_, output) = run_concurrently(|| stdin.map(|mut pipe| pipe.write_all(input)), || child.wait_with_output());
        let output = output.map_err(RepoError::Spawn)?;
        log_process(&command, output.status, start_time);
        Ok(output)
    }

    /// Returns `None` if `name` is missing or ambiguous.
    pub(super) fn read_object(&self, name: &str) -> Result<Option<GitObject>> {
        self.objects.read_object(name, || self.build_command(&["cat-file", "--batch"]))
    }

    /// Returns `None` if the revision `name` does not resolve to a commit.
    pub(super) fn read_commit(&self, name: &str) -> Result<Option<CommitHeader>> {
        if name.contains(['\n', '\r']) {
            return Ok(None);
        }
        let Some(object) = self.read_object(&format!("{name}^{{commit}}"))? else { return Ok(None) };
        let text = String::from_utf8_lossy(&object.bytes);
        let parents = text.lines().skip(1).map_while(|line| line.strip_prefix("parent "));
        Ok(Some(CommitHeader { id: object.id, parents: parents.map(str::to_owned).collect() }))
    }
}

/// A commit's id and recorded parents. A shallow clone may not contain the parents.
#[derive(Clone)]
pub(super) struct CommitHeader {
    pub id: String,
    pub parents: Vec<String>,
}

/// Returns overrides that disable each filter program in the local configuration of the repository at `directory`.
pub(super) fn build_filter_overrides(directory: &Path) -> Result<Vec<(String, &'static str)>> {
    let args = ["config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\..*\.(clean|smudge|process)$"];
    let output = capture_output(build_base_command(directory).args(args))?;
    if output.status.code() == Some(1) {
        return Ok(Vec::new());
    }
    let stdout =
        String::from_utf8(check_exit_status(&args, output)?.stdout).map_err(|_| RepoError::InvalidFilterName)?;
    let fields: Vec<&str> = stdout.split('\0').collect();
    let mut overrides = Vec::new();
    for &[scope, key] in fields.as_chunks::<2>().0 {
        if matches!(scope, "local" | "worktree")
            && let Some((filter, _)) = key.rsplit_once('.')
        {
            overrides.push((key.to_owned(), ""));
            overrides.push((format!("{filter}.required"), "false"));
        }
    }
    Ok(overrides)
}

/// Runs the git `command` to completion, and returns its output regardless of the exit status.
pub(super) fn capture_output(command: &mut Command) -> Result<Output> {
    let start_time = start_debug_timer();
    let output = command.output().map_err(RepoError::Spawn)?;
    log_process(command, output.status, start_time);
    Ok(output)
}

/// Logs a finished git process, without the options that `build_base_command` adds to all of them.
fn log_process(command: &Command, status: ExitStatus, start_time: Option<Instant>) {
    let Some(start_time) = start_time else { return };
    let duration = start_time.elapsed();
    let common_argument_count = GLOBAL_OPTIONS.len() + 2 * CONFIG_OVERRIDES.len();
    let arguments: Vec<_> = command.get_args().skip(common_argument_count).map(|arg| arg.to_string_lossy()).collect();
    // A commit message or a URL among the arguments may contain a secret.
    let arguments = Redacted::new(&arguments.join(" "));
    tracing::debug!(arguments = &*arguments, %status, ?duration, "git exited");
}

fn build_base_command(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).stdin(Stdio::null());
    command.args(GLOBAL_OPTIONS).env("LC_ALL", "C");
    command.args(CONFIG_OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
    if env::var_os("GIT_NO_LAZY_FETCH").is_none() {
        // Older versions of git support only `GIT_ALLOW_PROTOCOL`.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    }
    // Like a replace ref, a graft could make the change an ancestor of its base. Git cannot open an empty path.
    command.env("GIT_GRAFT_FILE", "");
    for name in GIT_LOCATION_VARIABLES.iter().chain(PATHSPEC_VARIABLES) {
        command.env_remove(name);
    }
    command
}

pub(super) fn check_exit_status(args: &[&str], output: Output) -> Result<Output> {
    if output.status.success() {
        return Ok(output);
    }
    let stderr = match String::from_utf8_lossy(&output.stderr).trim() {
        "" => output.status.to_string(),
        message => message.to_owned(),
    };
    Err(RepoError::Git { command: args[0].to_owned(), stderr })
}

fn read_commit_ids(file: &Path) -> Vec<String> {
    std::fs::read_to_string(file).unwrap_or_default().lines().map(str::to_owned).collect()
}
