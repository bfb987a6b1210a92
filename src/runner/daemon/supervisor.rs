//! The daemon's event loop: spawns and reaps job processes, and executes API commands.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::api::{ControlCommand, ControlRequest, start_api_server};
use super::schedule::{SchedulerInput, select_runnable_contracts};
use super::settings::{DAEMON_LOCK_NAME, DaemonSettings, SHUTDOWN_GRACE_PERIOD};
use crate::config::STATE_DIR;
use crate::i18n::tr;
use crate::process::{ChildProcess, check_interrupt};
use crate::redact::Redacted;
use crate::repo::Repo;
use crate::runner::error::{DaemonError, Result};
use crate::runner::options::validate_settings;
use crate::runner::target_repo::TargetRepo;
use crate::state::names::format_job_stderr_name;
use crate::state::{DaemonRecord, JobStatus};
use crate::util::choice::format_enum_value;
use crate::util::text::format_diagnostic;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// After this many crashes, a job is not restarted until a user unblocks it.
const MAX_CRASH_COUNT: u32 = 3;

struct JobProcess {
    child: ChildProcess,
    start_time: Timestamp,
}

struct Supervisor<'a> {
    target: &'a TargetRepo,
    settings: &'a DaemonSettings,
    lock: File,
    record: DaemonRecord,
    /// Keyed by contract id, like `crash_counts`.
    job_processes: BTreeMap<String, JobProcess>,
    crash_counts: BTreeMap<String, u32>,
    log_message: &'a dyn Fn(&str),
}

/// Acquires the daemon's lock, and validates the runner settings of the base branch.
pub fn acquire_daemon_lock(repo: &Repo, settings: &DaemonSettings) -> Result<(TargetRepo, File)> {
    let target = TargetRepo::from_options(repo, &settings.options)?;
    let lock = target.try_acquire_lock_with_retry(DAEMON_LOCK_NAME)?.ok_or(DaemonError::AlreadyRunning)?;
    validate_settings(&settings.options.override_settings(&target.load_base_tip()?.config.runner))?;
    Ok((target, lock))
}

/// Runs the daemon in this process until it receives `/stop` or an interrupt.
pub fn run_daemon(repo: &Repo, settings: &DaemonSettings, log_message: &dyn Fn(&str)) -> Result<()> {
    let (target, lock) = acquire_daemon_lock(repo, settings)?;
    let (request_sender, request_receiver) = mpsc::channel();
    let port = start_api_server(&target, settings.port, request_sender)?;
    let frozen = target.state.load_daemon_record()?.frozen;
    let mut supervisor = Supervisor {
        target: &target,
        settings,
        lock,
        record: DaemonRecord { pid: std::process::id(), port, frozen, ..DaemonRecord::default() },
        job_processes: BTreeMap::new(),
        crash_counts: BTreeMap::new(),
        log_message,
    };
    supervisor.save_record()?;
    log_message(&tr!("Listening on http://127.0.0.1:{port}.", port));
    let result = supervisor.run_event_loop(&request_receiver);
    supervisor.terminate_jobs();
    result
}

impl Supervisor<'_> {
    fn save_record(&self) -> Result<()> {
        Ok(self.target.state.store_daemon_record(&self.lock, &self.record)?)
    }

    fn run_event_loop(&mut self, request_receiver: &Receiver<ControlRequest>) -> Result<()> {
        let mut last_poll_time: Option<Instant> = None;
        while check_interrupt().is_ok() {
            let has_interval_elapsed = last_poll_time.is_none_or(|time| time.elapsed() >= self.settings.interval.0);
            // The exit of a job frees a slot, and can make a dependent contract ready.
            let has_job_exited = self.reap_exited_jobs();
            if (has_job_exited || has_interval_elapsed) && !self.record.paused && !self.record.frozen {
                let result = self.start_runnable_jobs(has_interval_elapsed);
                self.record_poll_result(result)?;
                last_poll_time = Some(Instant::now());
            }
            let Ok(request) = request_receiver.recv_timeout(POLL_INTERVAL) else { continue };
            let _ = request.result_sender.send(self.handle_command(&request.command));
            if request.command == ControlCommand::Stop {
                // Give the API thread time to send the response before the process exits.
                std::thread::sleep(2 * POLL_INTERVAL);
                break;
            }
            last_poll_time = None;
        }
        Ok(())
    }

    /// Stores and logs the error in `result`, unless the previous poll had the same error.
    fn record_poll_result(&mut self, result: Result<()>) -> Result<()> {
        let error_message: Option<String> = result.err().map(|error| Redacted::new(&format_diagnostic(&error)).into());
        if error_message == self.record.problem {
            return Ok(());
        }
        if let Some(error_message) = &error_message {
            (self.log_message)(error_message);
        }
        self.record.problem = error_message;
        self.save_record()
    }

    fn handle_command(&mut self, command: &ControlCommand) -> Result<()> {
        match command {
            ControlCommand::Pause => self.record.paused = true,
            ControlCommand::Resume => self.record.paused = false,
            ControlCommand::Freeze => self.record.frozen = true,
            ControlCommand::Unfreeze => self.record.frozen = false,
            ControlCommand::Unblock { id } => self.unblock_job(id)?,
            ControlCommand::Stop => {}
        }
        self.save_record()?;
        if self.record.frozen || *command == ControlCommand::Stop {
            self.terminate_jobs();
        }
        Ok(())
    }

    fn unblock_job(&mut self, id: &str) -> Result<()> {
        let had_crashed = self.crash_counts.remove(id).is_some();
        let is_blocked = self.target.state.list_jobs().iter().any(|job| {
            job.contract == id && !matches!(job.status, JobStatus::Done | JobStatus::Running | JobStatus::Paused)
        });
        if is_blocked {
            self.target.set_job_status(id, JobStatus::Running, None)
        } else if had_crashed {
            Ok(())
        } else {
            Err(DaemonError::JobNotBlocked { id: id.to_owned() }.into())
        }
    }

    fn start_runnable_jobs(&mut self, retries_ready_jobs: bool) -> Result<()> {
        let crashed_jobs = self.crash_counts.iter().filter(|(_, crash_count)| **crash_count >= MAX_CRASH_COUNT);
        let input = SchedulerInput {
            max_job_count: usize::from(self.settings.jobs),
            retries_ready_jobs,
            spawned_ids: self.job_processes.keys().map(String::as_str).collect(),
            excluded_ids: crashed_jobs.map(|(id, _)| id.as_str()).collect(),
        };
        for id in select_runnable_contracts(self.target, &input)? {
            (self.log_message)(&tr!("Starting `{id}`.", id));
            let process = self.spawn_job(&id)?;
            self.job_processes.insert(id, process);
        }
        Ok(())
    }

    fn spawn_job(&self, id: &str) -> Result<JobProcess> {
        let mut command = Command::new(std::env::current_exe().map_err(DaemonError::Spawn)?);
        command
            .current_dir(self.target.repo.get_root())
            .arg("run")
            .args(self.settings.options.to_arguments())
            .args(["--", id])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(self.target.state.open_log(&format_job_stderr_name(id))?);
        let start_time = Timestamp::now();
        let child = ChildProcess::spawn_command(command).map_err(DaemonError::Spawn)?;
        Ok(JobProcess { child, start_time })
    }

    /// Returns whether any job process has exited.
    fn reap_exited_jobs(&mut self) -> bool {
        let mut exited_jobs = Vec::new();
        for (id, process) in &mut self.job_processes {
            let exit_code = match process.child.poll_exit_status() {
                Ok(None) => continue,
                Ok(Some(status)) => status.code(),
                Err(_) => None,
            };
            exited_jobs.push((id.clone(), exit_code, process.start_time));
        }
        for (id, exit_code, start_time) in &exited_jobs {
            self.job_processes.remove(id);
            self.handle_job_exit(id, *exit_code, *start_time);
        }
        !exited_jobs.is_empty()
    }

    /// Logs the job's status, or counts a crash if its process did not store a result.
    fn handle_job_exit(&mut self, id: &str, exit_code: Option<i32>, start_time: Timestamp) {
        if let Ok(Some(job)) = self.target.state.load_job(id) {
            // A process that fails during startup does not update the record, which may contain an older failure.
            let has_new_failure = job.status == JobStatus::Failed && job.updated > start_time;
            if matches!(exit_code, Some(0 | 1)) || has_new_failure {
                (self.log_message)(&format!("{id}: {}", format_enum_value(&job.status)));
                return;
            }
        }
        let crash_count = self.crash_counts.entry(id.to_owned()).or_default();
        *crash_count += 1;
        let reason = tr!("The job's process exited unexpectedly. See {STATE_DIR}/jobs/{id}/run.log.", STATE_DIR, id);
        (self.log_message)(&format!("{id}: {reason}"));
        if *crash_count >= MAX_CRASH_COUNT {
            let _ = self.target.set_job_status(id, JobStatus::Failed, Some(reason));
        }
    }

    fn terminate_jobs(&mut self) {
        for process in self.job_processes.values_mut() {
            process.child.request_termination(Duration::ZERO);
        }
        for mut process in std::mem::take(&mut self.job_processes).into_values() {
            process.child.wait_with_timeout(SHUTDOWN_GRACE_PERIOD);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::runner::ConfigDuration;
    use crate::runner::daemon::status::read_daemon_status;
    use crate::runner::error::RunnerError;
    use crate::runner::test_project::TestProject;

    fn run_with_supervisor(test: impl FnOnce(&TestProject, &mut Supervisor<'_>)) {
        let project = TestProject::new("", &[("tax", "")]);
        let settings =
            DaemonSettings { jobs: 1, port: 0, interval: ConfigDuration(POLL_INTERVAL), options: Default::default() };
        let target = project.open_target(&settings.options);
        let mut supervisor = Supervisor {
            target: &target,
            settings: &settings,
            lock: target.acquire_lock(DAEMON_LOCK_NAME).unwrap(),
            record: DaemonRecord::default(),
            job_processes: BTreeMap::new(),
            crash_counts: BTreeMap::new(),
            log_message: &|_| {},
        };
        test(&project, &mut supervisor);
    }

    #[test]
    fn job_fails_after_repeated_crashes_and_unblock_requeues_it() {
        run_with_supervisor(|project, supervisor| {
            project.store_job("tax", JobStatus::Running);
            for _ in 0..MAX_CRASH_COUNT {
                assert_eq!(project.load_job("tax").status, JobStatus::Running);
                supervisor.handle_job_exit("tax", None, Timestamp::now());
            }
            assert_eq!(project.load_job("tax").status, JobStatus::Failed);

            supervisor.handle_command(&ControlCommand::Unblock { id: "tax".into() }).unwrap();
            assert_eq!(project.load_job("tax").status, JobStatus::Running);
            assert!(supervisor.crash_counts.is_empty());
        });
    }

    #[test]
    fn exit_counts_as_crash_only_if_process_stored_no_result() {
        run_with_supervisor(|project, supervisor| {
            let earlier_time = Timestamp::now() - Duration::from_secs(1);
            project.store_job("tax", JobStatus::Failed);
            supervisor.handle_job_exit("tax", Some(2), earlier_time);
            assert!(supervisor.crash_counts.is_empty());
            supervisor.handle_job_exit("tax", Some(2), Timestamp::now());
            assert_eq!(supervisor.crash_counts["tax"], 1);
        });
    }

    #[test]
    fn unblock_rejects_active_job() {
        run_with_supervisor(|project, supervisor| {
            project.store_job("tax", JobStatus::Running);
            let result = supervisor.handle_command(&ControlCommand::Unblock { id: "tax".into() });
            assert!(matches!(result, Err(RunnerError::Daemon(DaemonError::JobNotBlocked { .. }))));
        });
    }

    #[test]
    fn status_reports_pause_and_queued_job() {
        run_with_supervisor(|project, supervisor| {
            project.store_job("tax", JobStatus::Running);
            supervisor.handle_command(&ControlCommand::Pause).unwrap();
            let status = read_daemon_status(&supervisor.target.state).unwrap();
            assert!(status.running && status.paused && !status.frozen);
            assert_eq!(status.jobs[0].status, JobStatus::Queued);
        });
    }
}
