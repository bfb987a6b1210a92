//! The fingerprints of findings that a user approved locally.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::names::APPROVALS_RECORD;
use super::{Result, State};

const MAX_APPROVAL_COUNT: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct ApprovalLog {
    approvals: Vec<ApprovalRecord>,
}

#[derive(Serialize, Deserialize)]
struct ApprovalRecord {
    #[serde(rename = "at")]
    approved_at: Timestamp,
    branch: Option<String>,
    fingerprints: BTreeSet<String>,
}

impl State {
    /// Loads the fingerprints that were approved on `branch`. A corrupt file approves nothing.
    pub fn load_approved_fingerprints(&self, branch: Option<&str>) -> Result<HashSet<String>> {
        let log = self.read_record::<ApprovalLog>(APPROVALS_RECORD)?.into_option().unwrap_or_default();
        Ok(log
            .approvals
            .into_iter()
            .filter(|approval| approval.branch.as_deref() == branch)
            .flat_map(|approval| approval.fingerprints)
            .collect())
    }

    pub fn store_approval(&self, branch: Option<&str>, fingerprints: BTreeSet<String>) -> Result<()> {
        let lock = self.acquire_lock()?;
        let mut log = self.read_record::<ApprovalLog>(APPROVALS_RECORD)?.into_option().unwrap_or_default();
        log.approvals.push(ApprovalRecord {
            approved_at: Timestamp::now(),
            branch: branch.map(str::to_owned),
            fingerprints,
        });
        log.approvals.drain(..log.approvals.len().saturating_sub(MAX_APPROVAL_COUNT));
        self.write_record(&lock, APPROVALS_RECORD, &log)
    }
}
