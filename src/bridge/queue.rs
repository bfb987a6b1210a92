//! Limits concurrent turns, and runs the turns of one conversation sequentially.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedMutexGuard, Semaphore, SemaphorePermit};

use crate::util::sync::lock_mutex;

/// Granted in first-in, first-out order.
type ConversationLock = tokio::sync::Mutex<()>;

pub struct TurnQueue {
    concurrency_permits: Semaphore,
    conversation_locks: Mutex<HashMap<String, Weak<ConversationLock>>>,
}

/// The permission to run one turn. Dropping it admits the next turn.
pub struct TurnPermit<'a> {
    _conversation_guard: OwnedMutexGuard<()>,
    _concurrency_permit: Option<SemaphorePermit<'a>>,
}

impl TurnQueue {
    /// With `max_concurrency` of `None`, the number of concurrent turns is unlimited.
    pub(super) fn new(max_concurrency: Option<usize>) -> Self {
        Self {
            concurrency_permits: Semaphore::new(max_concurrency.unwrap_or(Semaphore::MAX_PERMITS)),
            conversation_locks: Mutex::default(),
        }
    }

    /// Waits for the earlier turns of `conversation_id`, and then for a free concurrency permit.
    pub async fn acquire_permit(&self, conversation_id: Option<&str>) -> TurnPermit<'_> {
        let conversation_lock = conversation_id.map(|id| self.get_conversation_lock(id)).unwrap_or_default();
        let conversation_guard = conversation_lock.lock_owned().await;
        // `acquire` fails only on a closed semaphore, and this one is never closed.
        let concurrency_permit = self.concurrency_permits.acquire().await.ok();
        TurnPermit { _conversation_guard: conversation_guard, _concurrency_permit: concurrency_permit }
    }

    fn get_conversation_lock(&self, conversation_id: &str) -> Arc<ConversationLock> {
        let mut locks = lock_mutex(&self.conversation_locks);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(conversation_id).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(conversation_id.to_owned(), Arc::downgrade(&lock));
        lock
    }
}
