//! The state that an agent's hooks persist between the events of a session.

use std::fs;

use serde::{Deserialize, Serialize};

use super::names::{SESSIONS_DIRECTORY, format_session_name};
use super::{Result, State};
use crate::repo::SessionStart;
use crate::util::text::compute_digest;

const MAX_SESSION_COUNT: usize = 200;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HookSession {
    #[serde(rename = "began")]
    pub session_start: Option<SessionStart>,
    /// A digest of the change at the start of the session.
    #[serde(rename = "found")]
    pub initial_change_digest: Option<String>,
    /// Digests of the changes for which the stop hook denied a stop.
    #[serde(rename = "refused")]
    pub denied_change_digests: Vec<String>,
    #[serde(rename = "refusals_in_a_row")]
    pub consecutive_denial_count: u32,
    #[serde(rename = "was_let_go")]
    pub was_released: bool,
    /// A digest of the last message shown to the user.
    #[serde(rename = "told")]
    pub last_message_digest: Option<String>,
}

fn get_session_path(id: &str) -> String {
    format_session_name(&compute_digest([id]))
}

impl State {
    /// Returns `None` if the record is missing or corrupt.
    pub fn load_session(&self, id: &str) -> Result<Option<HookSession>> {
        Ok(self.read_record(&get_session_path(id))?.into_option())
    }

    pub fn store_session(&self, id: &str, session: &HookSession) -> Result<()> {
        let lock = self.acquire_lock()?;
        self.write_record(&lock, &get_session_path(id), session)?;
        for name in self.list_newest_first(SESSIONS_DIRECTORY).into_iter().skip(MAX_SESSION_COUNT) {
            let _ = fs::remove_file(self.directory.join(SESSIONS_DIRECTORY).join(name));
        }
        Ok(())
    }
}
