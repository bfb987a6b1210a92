//! Starts the daemon as a background process, and stops it.

use std::io::{Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::settings::{DAEMON_LOCK_NAME, DaemonSettings, SHUTDOWN_GRACE_PERIOD, TOKEN_PATH};
use super::status::{DaemonStatus, read_daemon_status};
use super::supervisor::acquire_daemon_lock;
use crate::repo::Repo;
use crate::runner::error::{DaemonError, Result, map_write_error};
use crate::runner::target_repo::open_main_worktree;
use crate::state::names::DAEMON_LOG;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The timeout for the daemon to release its lock after it responds to `/stop`.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// Spawns the daemon, and waits until its API is listening.
pub fn start_daemon(repo: &Repo, settings: &DaemonSettings) -> Result<DaemonStatus> {
    // The lock is released immediately, so that the new process can acquire it.
    let (target, _) = acquire_daemon_lock(repo, settings)?;
    let mut log_file = target.state.open_log(DAEMON_LOG)?;
    let log_path = target.state.prepare_path(DAEMON_LOG)?;
    let log_offset = map_write_error(&log_path, log_file.seek(SeekFrom::End(0)))? as usize;
    let mut command = Command::new(env::current_exe().map_err(DaemonError::Spawn)?);
    command
        .current_dir(target.repo.get_root())
        .args(["daemon", "start", "--foreground", "--detached"])
        .args(settings.options.to_arguments())
        .arg(format!("--jobs={}", settings.jobs))
        .arg(format!("--port={}", settings.port))
        .arg(format!("--interval={}ms", settings.interval.0.as_millis()))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log_file);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        /* CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP */ 0x0800_0200,
    );
    let mut daemon_process = command.spawn().map_err(DaemonError::Spawn)?;
    while target.state.load_daemon_record()?.pid != daemon_process.id() {
        if !matches!(daemon_process.try_wait(), Ok(None)) {
            let log_bytes = fs::read(&log_path).unwrap_or_default();
            let output = String::from_utf8_lossy(log_bytes.get(log_offset..).unwrap_or_default()).trim_end().to_owned();
            return Err(DaemonError::ExitedDuringStartup { output, log_path }.into());
        }
        thread::sleep(POLL_INTERVAL);
    }
    read_daemon_status(&target.state)
}

/// Requests a shutdown, and waits until the daemon exits.
pub fn stop_daemon(repo: &Repo) -> Result<DaemonStatus> {
    let (_, state) = open_main_worktree(repo)?;
    let DaemonStatus { url: Some(url), pid: Some(pid), .. } = read_daemon_status(&state)? else {
        return read_daemon_status(&state);
    };
    let token = fs::read_to_string(state.prepare_path(TOKEN_PATH)?).unwrap_or_default();
    let http_client =
        ureq::Agent::config_builder().proxy(None).timeout_global(Some(6 * SHUTDOWN_GRACE_PERIOD)).build().new_agent();
    let _ = http_client.post(format!("{url}/stop")).header("Authorization", format!("Bearer {token}")).send_empty();
    let response_time = Instant::now();
    while state.is_locked(DAEMON_LOCK_NAME) {
        if response_time.elapsed() > EXIT_TIMEOUT {
            return Err(DaemonError::StopTimedOut { pid }.into());
        }
        thread::sleep(POLL_INTERVAL);
    }
    read_daemon_status(&state)
}
