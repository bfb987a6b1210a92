//! Shows progress bars and command output on standard error, if it is a terminal.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output::print_stderr_line;
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::process;
use crate::redact::Redacted;
use crate::util::sync::lock_mutex;
use crate::util::text::escape_hidden_chars;
use crate::verify::ProgressListener;

/// A scan that finishes within this time shows no progress bar.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(250);

pub(super) struct TerminalProgress {
    /// `None` if standard error is not a terminal.
    start_time: Option<Instant>,
    display: Mutex<ProgressDisplay>,
}

#[derive(Default)]
struct ProgressDisplay {
    progress_bar: Option<ProgressBar>,
    /// False during a proof: some of its runs are expected to fail, so their output would be misleading.
    streams_output: bool,
}

fn apply_template(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}

impl TerminalProgress {
    /// If `runs_commands` is true, SIGINT and SIGTERM terminate the commands and clean up before this process exits.
    pub fn new(runs_commands: bool) -> Self {
        if runs_commands {
            let _ = ctrlc::set_handler(process::request_interrupt);
        }
        Self { start_time: io::stderr().is_terminal().then(Instant::now), display: Mutex::default() }
    }

    fn lock_display(&self) -> MutexGuard<'_, ProgressDisplay> {
        lock_mutex(&self.display)
    }
}

impl ProgressListener for TerminalProgress {
    fn report_scan_progress(&self, completed_count: usize, total_count: usize) {
        if self.start_time.is_some_and(|start_time| start_time.elapsed() > PROGRESS_BAR_DELAY) {
            let create_bar = || {
                apply_template(
                    ProgressBar::new(total_count as u64),
                    &format!("{} {{bar:30}} {{pos}}/{{len}}", tr!("Checking")),
                )
            };
            self.lock_display().progress_bar.get_or_insert_with(create_bar).set_position(completed_count as u64);
        }
    }

    fn report_command_start(&self, command: &VerifyCommand, purpose: Option<&str>) {
        if self.start_time.is_none() {
            return;
        }
        self.report_command_end();
        let command_line = escape_hidden_chars(&Redacted::new(&command.run).truncate(100)).into_owned();
        print_stderr_line(
            &purpose.map_or_else(|| format!("$ {command_line}"), |purpose| tr!("Running {purpose}", purpose)),
        );
        let bar = apply_template(ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}")
            .with_message(command.format_check_id());
        bar.enable_steady_tick(Duration::from_millis(100));
        *self.lock_display() = ProgressDisplay { progress_bar: Some(bar), streams_output: purpose.is_none() };
    }

    fn report_output_line(&self, line: &str) {
        if let ProgressDisplay { progress_bar: Some(bar), streams_output: true } = &*self.lock_display() {
            bar.suspend(|| print_stderr_line(&format!("  {}", line.trim_end())));
        }
    }

    fn report_mutation_progress(&self, completed_count: usize, total_count: usize) {
        if self.start_time.is_some() {
            let template = format!("{} {{bar:30}} {{pos}}/{{len}} {{elapsed}}", tr!("Running mutants"));
            let mut display = self.lock_display();
            let bar = display.progress_bar.get_or_insert_with(|| apply_template(ProgressBar::new(0), &template));
            bar.set_length(total_count as u64);
            bar.set_position(completed_count as u64);
        }
    }

    fn report_command_end(&self) {
        if let Some(bar) = self.lock_display().progress_bar.take() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for TerminalProgress {
    fn drop(&mut self) {
        self.report_command_end();
    }
}
