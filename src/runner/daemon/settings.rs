//! The daemon's options, and the constants that the daemon and its clients share.

use std::time::Duration;

use crate::config::runner::ConfigDuration;
use crate::runner::options::RunnerOptions;

pub const DAEMON_LOCK_NAME: &str = "daemon";
/// The path of the API token, relative to the state directory.
pub const TOKEN_PATH: &str = "daemon/token";
/// The time that a job has to commit its agent's edits after a termination request.
pub const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct DaemonSettings {
    /// The maximum number of concurrent jobs.
    pub jobs: u16,
    /// The API port on 127.0.0.1. 0 selects a free port.
    pub port: u16,
    /// The interval between polls for new contracts and merged branches.
    pub interval: ConfigDuration,
    pub options: RunnerOptions,
}
