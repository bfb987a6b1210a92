//! Starts jobs for contracts as they become ready.
//!
//! Each job is a separate `harness run` process that stores its own state, so killing the daemon loses no work.

mod api;
mod control;
mod schedule;
mod settings;
mod status;
mod supervisor;

pub use control::{start_daemon, stop_daemon};
pub use settings::DaemonSettings;
pub use status::{DaemonStatus, get_daemon_status};
pub use supervisor::run_daemon;
