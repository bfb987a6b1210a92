//! Connections with total deadlines, and a limit on those that have not presented the token.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::util::sync::lock_mutex;

const MAX_UNAUTHENTICATED_COUNT: usize = 64;
/// Not every platform interrupts a blocked read when the socket is shut down.
const READ_POLL_INTERVAL: Duration = Duration::from_millis(100);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Connection {
    stream: TcpStream,
    is_evicted: AtomicBool,
}

fn get_remaining_time(deadline: Instant) -> io::Result<Duration> {
    let remaining = deadline.saturating_duration_since(Instant::now());
    if remaining.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(remaining) }
}

impl Connection {
    pub(super) fn read(&self, buffer: &mut [u8], deadline: Instant) -> io::Result<usize> {
        loop {
            self.stream.set_read_timeout(Some(get_remaining_time(deadline)?.min(READ_POLL_INTERVAL)))?;
            match (&self.stream).read(buffer) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                }
                result => return result,
            }
        }
    }

    pub(super) fn write_all(&self, mut bytes: &[u8], deadline: Instant) -> io::Result<()> {
        while !bytes.is_empty() {
            self.stream.set_write_timeout(Some(get_remaining_time(deadline)?))?;
            match (&self.stream).write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(length) => bytes = &bytes[length..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Discards unread input. Closing with unread input resets the connection, and the client loses the response.
    pub(super) fn drain_input(&self) -> io::Result<()> {
        self.stream.shutdown(Shutdown::Write)?;
        let deadline = Instant::now() + DRAIN_TIMEOUT;
        let mut buffer = [0; 16 << 10];
        while self.read(&mut buffer, deadline)? > 0 {
            if self.is_evicted.load(Ordering::Relaxed) {
                break;
            }
        }
        Ok(())
    }

    /// Ends reading only, so that a request that has already arrived is still answered.
    fn evict_connection(&self) {
        self.is_evicted.store(true, Ordering::Relaxed);
        let _ = self.stream.shutdown(Shutdown::Read);
    }
}

/// The unauthenticated connections, oldest first.
#[derive(Default)]
pub(super) struct ConnectionQueue {
    connections: Mutex<VecDeque<Arc<Connection>>>,
    removal: Condvar,
}

/// A connection's entry in the queue, which is removed on drop.
pub(super) struct Admission<'a> {
    queue: &'a ConnectionQueue,
    pub connection: Arc<Connection>,
}

impl ConnectionQueue {
    /// Never rejects `stream`. If the queue is full, the oldest connection is evicted.
    pub(super) fn admit_connection(&self, stream: TcpStream) -> Admission<'_> {
        let mut connections = lock_mutex(&self.connections);
        while connections.len() >= MAX_UNAUTHENTICATED_COUNT {
            connections[0].evict_connection();
            connections = self.removal.wait(connections).unwrap_or_else(PoisonError::into_inner);
        }
        let connection = Arc::new(Connection { stream, is_evicted: AtomicBool::new(false) });
        connections.push_back(Arc::clone(&connection));
        Admission { queue: self, connection }
    }
}

impl Admission<'_> {
    /// The connection no longer counts towards the limit, and cannot be evicted.
    pub(super) fn leave_queue(&self) {
        lock_mutex(&self.queue.connections).retain(|queued| !Arc::ptr_eq(queued, &self.connection));
        self.queue.removal.notify_one();
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        self.leave_queue();
    }
}
