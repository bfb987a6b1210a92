//! Reports the events of a run to a callback, and appends them to the job's log file.

use std::fs::File;
use std::io::Write;

use jiff::Timestamp;
use serde::Serialize;

use crate::agent::{AgentEvent, AgentListener};
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::process::check_interrupt;
use crate::redact::Redacted;
use crate::state::JobPhase;
use crate::verify::ProgressListener;

const MAX_TEXT_LENGTH: usize = 20_000;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LogEntryKind {
    /// A progress message from the runner.
    Note,
    #[serde(rename = "said")]
    AgentMessage,
    /// A shell command, or a tool call by an agent.
    #[serde(rename = "did")]
    Command,
    /// The feedback of a failed phase.
    Output,
}

#[derive(Serialize)]
pub struct EventLogEntry {
    version: u32,
    pub at: Timestamp,
    pub phase: Option<JobPhase>,
    pub kind: LogEntryKind,
    pub text: String,
}

pub type EventLogCallback<'a> = &'a (dyn Fn(&EventLogEntry) + Sync);

#[derive(Clone, Copy)]
pub struct EventLog<'a> {
    pub on_entry: EventLogCallback<'a>,
    pub log_file: Option<&'a File>,
    pub phase: Option<JobPhase>,
}

impl<'a> EventLog<'a> {
    pub fn from_callback(on_entry: EventLogCallback<'a>) -> Self {
        Self { on_entry, log_file: None, phase: None }
    }

    pub fn append_entry(&self, kind: LogEntryKind, text: &str) {
        let text = Redacted::new(text.trim_end()).truncate(MAX_TEXT_LENGTH).into();
        let entry = EventLogEntry { version: 1, at: Timestamp::now(), phase: self.phase, kind, text };
        if let Some(mut log_file) = self.log_file {
            // A failure to write the log must not abort the job.
            let _ = log_file.write_all(format!("{}\n", serde_json::json!(entry)).as_bytes());
        }
        (self.on_entry)(&entry);
    }

    pub fn log_note(&self, text: impl AsRef<str>) {
        self.append_entry(LogEntryKind::Note, text.as_ref());
    }

    pub fn log_agent_event(&self, event: &AgentEvent) {
        match event {
            AgentEvent::Message(text) => self.append_entry(LogEntryKind::AgentMessage, text),
            AgentEvent::ToolCall(description) => self.append_entry(LogEntryKind::Command, description),
            AgentEvent::Retrying(reason) => self.log_note(reason),
            AgentEvent::Usage(_) => {}
        }
    }
}

impl AgentListener for EventLog<'_> {
    fn handle_event(&self, event: AgentEvent) {
        self.log_agent_event(&event);
    }

    fn should_cancel(&self) -> bool {
        check_interrupt().is_err()
    }
}

impl ProgressListener for EventLog<'_> {
    fn report_command_start(&self, command: &VerifyCommand, purpose: Option<&str>) {
        match purpose {
            Some(purpose) => self.append_entry(LogEntryKind::Command, &tr!("Proof: {purpose}", purpose)),
            None => self.append_entry(LogEntryKind::Command, &command.run),
        }
    }
}
