//! A separate process that terminates this process's children when it exits, even by SIGKILL.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::POLL_INTERVAL;
use super::environment::remove_withheld_variables;
use super::markers::{detach_process_group, format_marker, list_marked_processes};
use crate::i18n::tr;
use crate::util::sync::lock_mutex;

/// The time between the watchdog's SIGTERM and SIGKILL.
const CLEANUP_GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The watchdog's stdin. The operating system closes it when this process exits for any reason.
static WATCHDOG_PIPE: Mutex<Option<ChildStdin>> = Mutex::new(None);

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// Declares that the current executable has the `keep` subcommand. That of a unit test or a benchmark does not.
pub fn enable_watchdog() {
    IS_ENABLED.store(true, Ordering::SeqCst);
}

/// Starts `harness keep`, which calls [`run_watchdog`], unless it is running or [`enable_watchdog`] was not called.
pub fn start_watchdog() -> io::Result<()> {
    let mut pipe = lock_mutex(&WATCHDOG_PIPE);
    if pipe.is_none() && IS_ENABLED.load(Ordering::SeqCst) {
        let add_context =
            |error: io::Error| io::Error::new(error.kind(), tr!("cannot start the watchdog process: {error}", error));
        *pipe = spawn_watchdog().map_err(add_context)?.stdin.take();
    }
    Ok(())
}

fn spawn_watchdog() -> io::Result<std::process::Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["keep", &std::process::id().to_string()]);
    remove_withheld_variables(&mut command);
    detach_process_group(&mut command).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

pub(super) fn register_group(group: u32) {
    notify_watchdog('+', group);
}

pub(super) fn unregister_group(group: u32) {
    notify_watchdog('-', group);
}

/// Sends the process `group` id as a signed number: positive when the group starts, negative when it has exited.
fn notify_watchdog(sign: char, group: u32) {
    if let Some(pipe) = lock_mutex(&WATCHDOG_PIPE).as_mut() {
        let _ = pipe.write_all(format!("{sign}{group}\n").as_bytes());
    }
}

/// Reads process group ids from stdin until the process `owner_pid` exits, then terminates its remaining descendants.
pub fn run_watchdog(owner_pid: u32) {
    let mut groups = HashSet::new();
    for signed_id in io::stdin().lines().map_while(Result::ok).filter_map(|line| line.parse::<i32>().ok()) {
        if signed_id > 0 {
            groups.insert(signed_id.unsigned_abs());
        } else {
            groups.remove(&signed_id.unsigned_abs());
        }
    }
    // Signal only the direct children and their groups first, so that a child does not report the termination of its
    // detached descendants as their failure.
    let marker = format_marker(owner_pid);
    let start_time = Instant::now();
    let mut signalled_groups = Vec::new();
    for group in groups {
        if terminate_group(group, false) {
            signalled_groups.push(group);
        }
    }
    for pid in list_marked_processes(&format!("{marker}=")) {
        terminate_process(pid, false);
    }
    let has_running_processes =
        || signalled_groups.iter().any(|&group| has_group_members(group)) || !list_marked_processes(&marker).is_empty();
    while has_running_processes() && start_time.elapsed() < CLEANUP_GRACE_PERIOD {
        std::thread::sleep(POLL_INTERVAL);
    }
    for group in signalled_groups {
        terminate_group(group, true);
    }
    kill_marked_processes(&marker);
}

/// Sends SIGKILL to the processes that have `marker`. Repeats, because one of them may fork during the listing.
pub(super) fn kill_marked_processes(marker: &str) {
    const MAX_ROUND_COUNT: usize = 10;
    for _ in 0..MAX_ROUND_COUNT {
        let pids = list_marked_processes(marker);
        if pids.is_empty() {
            return;
        }
        for pid in pids {
            terminate_process(pid, true);
        }
    }
}

#[cfg(unix)]
fn to_pid(id: u32) -> Option<rustix::process::Pid> {
    i32::try_from(id).ok().filter(|id| *id > 1).and_then(rustix::process::Pid::from_raw)
}

#[cfg(unix)]
fn send_signal(
    id: u32,
    is_forced: bool,
    send: fn(rustix::process::Pid, rustix::process::Signal) -> rustix::io::Result<()>,
) -> bool {
    use rustix::process::Signal;
    to_pid(id).is_some_and(|process| send(process, if is_forced { Signal::KILL } else { Signal::TERM }).is_ok())
}

/// Sends SIGTERM to the group of `leader`, and to the processes outside it that have `marker`.
/// Returns whether any process received it.
#[cfg(unix)]
pub(super) fn send_sigterm(leader: u32, marker: &str) -> bool {
    let get_group = |id| rustix::process::getpgid(Some(to_pid(id)?)).ok();
    // Listed first, so that a process that a signal handler starts is not terminated.
    let detached: Vec<u32> =
        list_marked_processes(marker).into_iter().filter(|&id| get_group(id) != to_pid(leader)).collect();
    let group_was_signalled = terminate_group(leader, false);
    for &id in &detached {
        terminate_process(id, false);
    }
    group_was_signalled || !detached.is_empty()
}

#[cfg(windows)]
pub(super) fn send_sigterm(_leader: u32, _mark: &str) -> bool {
    false
}

#[cfg(unix)]
pub(super) fn has_group_members(leader: u32) -> bool {
    to_pid(leader).is_some_and(|group| rustix::process::test_kill_process_group(group).is_ok())
}

#[cfg(windows)]
pub(super) fn has_group_members(_leader: u32) -> bool {
    false
}

/// Sends SIGTERM, or SIGKILL if `is_forced`, to the group of `leader`. Returns whether any process received it.
#[cfg(unix)]
fn terminate_group(leader: u32, is_forced: bool) -> bool {
    send_signal(leader, is_forced, rustix::process::kill_process_group)
}

#[cfg(unix)]
fn terminate_process(id: u32, is_forced: bool) {
    send_signal(id, is_forced, rustix::process::kill_process);
}

#[cfg(windows)]
fn terminate_group(leader: u32, _force: bool) -> bool {
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    false
}

#[cfg(windows)]
fn terminate_process(id: u32, is_forced: bool) {
    terminate_group(id, is_forced);
}
