//! Stores, finds and prunes receipts.

use std::collections::BTreeMap;
use std::fs;

use serde::{Deserialize, Serialize};

use super::names::{CREATED_FILES_RECORD, RECEIPTS_DIRECTORY, RECORD_EXTENSION, format_receipt_name};
use super::{Receipt, ReceiptLookup, Result, State, StoredRecord};
use crate::i18n::tr;

const MAX_RECEIPTS_PER_COMMAND: usize = 10;
const MAX_RECEIPT_COUNT: usize = 200;

#[derive(Default, Serialize, Deserialize)]
struct CreatedFiles {
    files: BTreeMap<String, String>,
}

impl State {
    pub fn find_receipt(&self, key: &str, inputs: &str) -> Result<ReceiptLookup> {
        let name = format_receipt_name(key, inputs);
        Ok(match self.read_record::<Receipt>(&name)? {
            StoredRecord::Found(receipt) if receipt.key == key && receipt.inputs == inputs => {
                ReceiptLookup::Current(receipt)
            }
            StoredRecord::Found(_) => {
                let (name, _) = self.read_current_or_legacy(&name);
                ReceiptLookup::Corrupt(tr!("{}/{name} is a copy of another receipt", super::STATE_DIR, name))
            }
            StoredRecord::Corrupt(corruption) => ReceiptLookup::Corrupt(corruption.to_string()),
            StoredRecord::Absent => self.find_stale_receipt(key)?,
        })
    }

    fn find_stale_receipt(&self, key: &str) -> Result<ReceiptLookup> {
        let names = self.list_newest_first(RECEIPTS_DIRECTORY);
        let Some(name) = names.iter().find(|name| name.starts_with(key)) else { return Ok(ReceiptLookup::Missing) };
        Ok(match self.read_record(&format!("{RECEIPTS_DIRECTORY}/{name}"))? {
            StoredRecord::Found(receipt) => ReceiptLookup::Stale(receipt),
            StoredRecord::Corrupt(corruption) => ReceiptLookup::Corrupt(corruption.to_string()),
            StoredRecord::Absent => ReceiptLookup::Missing,
        })
    }

    /// Loads the untracked files that commands created, each with its content id after the run.
    pub fn load_created_files(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.read_record::<CreatedFiles>(CREATED_FILES_RECORD)?.into_option().unwrap_or_default().files)
    }

    /// Stores `receipt`, replacing any receipt for the same command and inputs, and prunes old receipts.
    pub fn store_receipt(
        &self,
        receipt: &Receipt,
        update_created: impl FnOnce(&mut BTreeMap<String, String>),
    ) -> Result<()> {
        let lock = self.acquire_lock()?;
        let previous_files = self.load_created_files()?;
        let mut files = previous_files.clone();
        update_created(&mut files);
        if files != previous_files {
            self.write_record(&lock, CREATED_FILES_RECORD, &CreatedFiles { files })?;
        }
        self.write_record(&lock, &format_receipt_name(&receipt.key, &receipt.inputs), receipt)?;
        self.prune_receipts(&receipt.key);
        Ok(())
    }

    /// Deletes the oldest receipts beyond the total limit and the limit for the command `key`. Requires the lock.
    fn prune_receipts(&self, key: &str) {
        let mut command_receipt_count = 0;
        for (index, name) in self.list_newest_first(RECEIPTS_DIRECTORY).into_iter().enumerate() {
            let mut exceeds_limit = index >= MAX_RECEIPT_COUNT;
            if name.starts_with(key) {
                command_receipt_count += 1;
                exceeds_limit |= command_receipt_count > MAX_RECEIPTS_PER_COMMAND;
            }
            // While the lock is held, a temporary file can only come from a writer that was killed.
            if exceeds_limit || !name.ends_with(RECORD_EXTENSION) {
                let _ = fs::remove_file(self.directory.join(RECEIPTS_DIRECTORY).join(name));
            }
        }
    }
}
