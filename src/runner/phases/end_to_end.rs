//! The `e2e` phase: runs the end-to-end command against a dev server that is started only for it.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::config::runner::{DevServerSettings, EndToEndSettings};
use crate::i18n::tr;
use crate::process::{ChildProcess, GRACE_PERIOD, ProcessError, ShellCommand, sleep_unless_interrupted};
use crate::redact::Redacted;
use crate::runner::checkout::{describe_missing_files, install_dependencies, run_in_checkout};
use crate::runner::error::{Result, map_read_error, map_write_error};
use crate::runner::event_log::LogEntryKind;
use crate::runner::files::format_relative_path;
use crate::runner::halt::{PhaseResult, halt_for_user};
use crate::runner::job_context::JobContext;
use crate::runner::phase_outcome::{mark_phase_passed, mark_tree_passed, request_fix};
use crate::runner::scripts::{clean_worktree, run_script};
use crate::runner::worktree::Worktree;
use crate::util::text::decode_text;

const MAX_SERVER_LOG_LINE_COUNT: usize = 50;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const SERVER_POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn run_end_to_end_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let Some(settings) = &context.settings.e2e else { return mark_phase_passed(context, worktree) };
    run_in_checkout(context, worktree, |context, checkout| {
        run_end_to_end_in_checkout(context, worktree, checkout, settings)
    })
}

fn run_end_to_end_in_checkout(
    context: &mut JobContext<'_>,
    worktree: &Worktree,
    checkout: &Worktree,
    settings: &EndToEndSettings,
) -> PhaseResult {
    let tree_id = checkout.resolve_head_tree()?;
    if let Some(feedback) = install_dependencies(context, worktree, checkout)? {
        return request_fix(context, worktree, feedback);
    }
    let server = context.settings.dev_server.as_ref();
    let artifact_directory =
        context.resolve_job_path(&format!("artifacts/{}", Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")))?;
    // Concurrent jobs would bind the same port.
    let _server_lock = if server.is_some() { Some(context.target.acquire_lock("dev-server")?) } else { None };
    if let Some(DevServerSettings { url, .. }) = server
        && is_url_reachable(url)
    {
        return halt_for_user(tr!(
            "Another server is listening at {url}, and would be tested instead of this change. Stop that server.",
            url
        ));
    }
    map_write_error(&artifact_directory, fs::create_dir_all(&artifact_directory))?;
    let failure = match server {
        Some(server) => run_with_dev_server(context, checkout, settings, server, &artifact_directory)?,
        None => run_end_to_end_script(context, checkout, settings)?,
    };
    for artifact_path in &settings.artifacts {
        copy_artifacts(checkout.get_root(), &artifact_path.0, &artifact_directory)?;
    }
    context.event_log.log_note(tr!("The end-to-end artifacts are in {}.", format_relative_path(&artifact_directory)));
    clean_worktree(context, checkout)?;
    let Some(failure) = failure else { return mark_tree_passed(context, tree_id) };
    let missing_files = describe_missing_files(worktree, checkout)?;
    request_fix(context, worktree, tr!("The end-to-end check failed. {failure}", failure) + &missing_files)
}

/// Returns a description of the failure, or `None` if the command passes.
fn run_end_to_end_script(
    context: &JobContext<'_>,
    checkout: &Worktree,
    settings: &EndToEndSettings,
) -> Result<Option<String>> {
    let failure = run_script(context, checkout, &settings.run, settings.timeout.0)?;
    Ok(failure.map(|failure| failure.to_string()))
}

/// Returns a description of the failure with the end of the server's log, or `None` if the command passes.
fn run_with_dev_server(
    context: &JobContext<'_>,
    checkout: &Worktree,
    settings: &EndToEndSettings,
    server: &DevServerSettings,
    artifact_directory: &Path,
) -> Result<Option<String>> {
    context.event_log.append_entry(LogEntryKind::Command, &server.run);
    let log_path = artifact_directory.join("dev-server.log");
    // The raw output goes to an unlinked file, so that only redacted text is stored.
    let mut raw_log = map_write_error(&log_path, tempfile::tempfile())?;
    let stdout = map_write_error(&log_path, raw_log.try_clone())?;
    let stderr = map_write_error(&log_path, raw_log.try_clone())?;
    let command = ShellCommand {
        script: &server.run,
        working_directory: checkout.get_root(),
        env: &[],
        timeout: server.timeout.0,
    };
    let mut server_process = command.spawn_script(stdout.into(), stderr.into()).map_err(ProcessError::Shell)?;
    let failure = if wait_for_server(server, &mut server_process)? {
        run_end_to_end_script(context, checkout, settings)?
    } else {
        Some(tr!("The dev server `{}` did not respond at {}.", server.run, server.url))
    };
    server_process.terminate_process_tree(GRACE_PERIOD);
    let mut bytes = Vec::new();
    map_read_error(&log_path, raw_log.rewind().and_then(|()| raw_log.read_to_end(&mut bytes)))?;
    let output = Redacted::new(&decode_text(&bytes));
    map_write_error(&log_path, fs::write(&log_path, output.as_bytes()))?;
    let output_tail = output.keep_last_lines(MAX_SERVER_LOG_LINE_COUNT);
    Ok(failure.map(|failure| tr!("{failure}\n\nDev server output:\n{output_tail}", failure, output_tail)))
}

/// Returns whether `server.url` responds before the timeout expires or `server_process` fails.
fn wait_for_server(server: &DevServerSettings, server_process: &mut ChildProcess) -> Result<bool> {
    let start_time = Instant::now();
    while start_time.elapsed() < server.timeout.0 && !has_process_failed(server_process) {
        if is_url_reachable(&server.url) {
            return Ok(true);
        }
        sleep_unless_interrupted(SERVER_POLL_INTERVAL)?;
    }
    Ok(false)
}

fn has_process_failed(process: &mut ChildProcess) -> bool {
    match process.poll_exit_status() {
        Ok(None) => false,
        // A launcher that exits with code 0 may have started the server in the background.
        Ok(Some(status)) => !status.success(),
        Err(_) => true,
    }
}

fn is_url_reachable(url: &str) -> bool {
    // A dev server's certificate is typically self-signed, and the response body is not read.
    let tls_config = ureq::tls::TlsConfig::builder().disable_verification(true).build();
    let http_client = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .max_redirects(0)
        .tls_config(tls_config)
        .timeout_global(Some(REQUEST_TIMEOUT))
        .build()
        .new_agent();
    http_client.get(url).call().is_ok_and(|response| !matches!(response.status().as_u16(), 502..=504))
}

/// Copies the regular files at or under `relative_path`. A symlink is skipped, because it can point outside `root`.
fn copy_artifacts(root: &Path, relative_path: &str, artifact_directory: &Path) -> Result<()> {
    let source = root.join(relative_path);
    if !dunce::canonicalize(&source).is_ok_and(|canonical_path| canonical_path.starts_with(root)) {
        return Ok(());
    }
    for entry in ignore::WalkBuilder::new(source).standard_filters(false).build().flatten() {
        if !entry.file_type().is_some_and(|file_type| file_type.is_file()) {
            continue;
        }
        let destination = artifact_directory.join(entry.path().strip_prefix(root).unwrap_or(entry.path()));
        if let Some(parent) = destination.parent() {
            map_write_error(&destination, fs::create_dir_all(parent))?;
        }
        map_write_error(&destination, fs::copy(entry.path(), &destination))?;
    }
    Ok(())
}
