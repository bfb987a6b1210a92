//! A child process whose descendants are terminated with it.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::markers::{format_marker, list_marked_processes};
use super::{POLL_INTERVAL, watchdog};

pub struct ChildProcess {
    pub(super) inner: Box<dyn ChildWrapper>,
    marker: String,
}

impl ChildProcess {
    pub fn spawn_command(mut command: Command) -> io::Result<Self> {
        static SPAWN_COUNT: AtomicU64 = AtomicU64::new(0);
        watchdog::start_watchdog()?;
        let name = format!("{}{}", format_marker(std::process::id()), SPAWN_COUNT.fetch_add(1, Ordering::Relaxed));
        command.env(&name, "1");
        for name in super::GIT_LOCATION_VARIABLES {
            command.env_remove(name);
        }
        let mut wrapped = CommandWrap::from(command);
        #[cfg(unix)]
        wrapped.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        wrapped.wrap(process_wrap::std::JobObject);
        let inner = wrapped.spawn()?;
        watchdog::register_group(inner.id());
        Ok(Self { inner, marker: name + "=" })
    }

    /// Returns the exit status of the child itself, even if its descendants are still running.
    pub fn poll_exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.inner.inner_mut().try_wait()
    }

    /// Sends SIGTERM to the child, and waits up to `timeout` for it to exit.
    pub fn request_termination(&mut self, timeout: Duration) {
        #[cfg(unix)]
        if matches!(self.poll_exit_status(), Ok(None))
            && self.inner.signal(rustix::process::Signal::TERM.as_raw()).is_ok()
        {
            self.wait_with_timeout(timeout);
        }
        #[cfg(not(unix))]
        let _ = timeout;
    }

    /// Sends SIGTERM once to its process group and to each descendant that left the group.
    /// Returns false if no process received it, which is always so on Windows.
    pub(super) fn send_sigterm(&mut self) -> bool {
        watchdog::send_sigterm(self.inner.id(), &self.marker)
    }

    /// Whether the child or a descendant is running. A shell usually exits before the commands that it started.
    pub(super) fn has_running_processes(&mut self) -> bool {
        matches!(self.poll_exit_status(), Ok(None))
            || watchdog::has_group_members(self.inner.id())
            || !list_marked_processes(&self.marker).is_empty()
    }

    /// Sends SIGTERM to the child and its descendants, and SIGKILL to those that outlast `grace_period`.
    pub fn terminate_process_tree(mut self, grace_period: Duration) {
        let deadline = Instant::now() + grace_period;
        if self.send_sigterm() {
            while self.has_running_processes() && Instant::now() < deadline {
                std::thread::sleep(POLL_INTERVAL);
            }
        }
    }

    pub fn wait_with_timeout(&mut self, timeout: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + timeout;
        loop {
            match self.poll_exit_status() {
                Ok(None) if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL / 10),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        let _ = self.inner.start_kill();
        let _ = self.inner.inner_mut().wait();
        watchdog::kill_marked_processes(&self.marker);
        watchdog::unregister_group(self.inner.id());
    }
}
