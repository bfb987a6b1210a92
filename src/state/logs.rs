//! The complete output of failed runs.

use std::fs;

use super::{Result, State};
use crate::config::STATE_DIR;

const LOGS_DIRECTORY: &str = "logs";
const MAX_LOG_COUNT: usize = 20;

impl State {
    /// Stores `output` under `name` and deletes the oldest logs. Returns the log's path relative to the repository root.
    pub fn store_log(&self, name: &str, output: &[u8]) -> Result<String> {
        let _lock = self.acquire_lock()?;
        let path = format!("{LOGS_DIRECTORY}/{name}.log");
        self.write_bytes(&path, output)?;
        for old_name in self.list_newest_first(LOGS_DIRECTORY).into_iter().skip(MAX_LOG_COUNT) {
            let _ = fs::remove_file(self.directory.join(LOGS_DIRECTORY).join(old_name));
        }
        Ok(format!("{STATE_DIR}/{path}"))
    }
}
