//! Pending requests that await a caller's response. Each request can be answered only once.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::names::REQUESTS_RECORD;
use super::{Result, State};

const MAX_PENDING_REQUEST_COUNT: usize = 20;

#[derive(Default, Serialize, Deserialize)]
struct PendingRequests {
    last_id: u64,
    open: Vec<(u64, Value)>,
}

impl State {
    pub fn open_request(&self, request: &impl Serialize) -> Result<u64> {
        let lock = self.acquire_lock()?;
        let mut requests: PendingRequests = self.read_record(REQUESTS_RECORD)?.into_option().unwrap_or_default();
        requests.last_id += 1;
        requests.open.push((requests.last_id, json!(request)));
        requests.open.drain(..requests.open.len().saturating_sub(MAX_PENDING_REQUEST_COUNT));
        self.write_record(&lock, REQUESTS_RECORD, &requests)?;
        Ok(requests.last_id)
    }

    pub fn take_request<T: DeserializeOwned>(&self, id: u64) -> Result<Option<T>> {
        let lock = self.acquire_lock()?;
        let mut requests: PendingRequests = self.read_record(REQUESTS_RECORD)?.into_option().unwrap_or_default();
        let Some(index) = requests.open.iter().position(|(request_id, _)| *request_id == id) else { return Ok(None) };
        let (_, request) = requests.open.remove(index);
        self.write_record(&lock, REQUESTS_RECORD, &requests)?;
        Ok(serde_json::from_value(request).ok())
    }
}
