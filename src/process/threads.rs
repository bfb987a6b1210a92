//! Sizes thread stacks and the worker pool to fit the process's address space limit.

use std::io;
use std::num::NonZero;
use std::thread;

use miette::Diagnostic;
use thiserror::Error;

use crate::i18n::tr;

/// The stack size of a thread that runs the gate. ast-grep's matcher recurses into patterns and utility rules.
const STACK_BYTES: usize = 256 << 20;
const MIN_STACK_BYTES: usize = 8 << 20;
/// glibc reserves a malloc arena of this size for each thread, even though Rust code uses another allocator.
const MALLOC_ARENA_BYTES: usize = 64 << 20;

#[derive(Debug, Error, Diagnostic)]
pub enum ThreadError {
    #[error("{}", tr!("cannot start a thread"))]
    #[diagnostic(help(
        "{}", tr!("Raise the memory limit (`ulimit -v`) or the process limit (`ulimit -u`), or lower RAYON_NUM_THREADS.")))]
    Spawn(#[source] io::Error),
    #[error("{}", tr!("harness crashed: {message}", message))]
    #[diagnostic(help("{}", tr!("This is a bug in harness. Rerun with RUST_BACKTRACE=1 and report the output.")))]
    Panic { message: String },
}

/// The lower of `RLIMIT_AS` and `RLIMIT_DATA` in bytes. A thread's whole stack counts against both.
#[cfg(unix)]
pub fn get_address_space_limit() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    let limits = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current);
    limits.min().and_then(|limit| usize::try_from(limit).ok())
}

#[cfg(not(unix))]
pub fn get_address_space_limit() -> Option<usize> {
    None
}

/// The stack size for a thread that runs the gate: `STACK_BYTES`, or less under an address space limit.
pub fn get_stack_size() -> usize {
    get_address_space_limit().map_or(STACK_BYTES, compute_stack_size)
}

fn compute_stack_size(limit: usize) -> usize {
    (limit / 16).clamp(MIN_STACK_BYTES, STACK_BYTES)
}

/// The workers get a third of `limit`. The rest is for the heap, the executable and the other threads.
fn compute_max_worker_count(limit: usize) -> usize {
    let bytes_per_worker = compute_stack_size(limit) + MALLOC_ARENA_BYTES;
    (limit / 3 / bytes_per_worker).max(1)
}

/// The thread count that rayon would choose.
fn get_requested_worker_count() -> usize {
    let configured = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse::<NonZero<usize>>().ok());
    configured.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// Starts the global worker pool, then runs `work` on a new thread, because the main thread's stack is too small.
pub fn run_with_worker_pool<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, ThreadError> {
    let stack_size = get_stack_size();
    let mut pool = rayon::ThreadPoolBuilder::new().stack_size(stack_size);
    if let Some(limit) = get_address_space_limit() {
        pool = pool.num_threads(get_requested_worker_count().min(compute_max_worker_count(limit)));
    }
    pool.build_global().map_err(|error| ThreadError::Spawn(io::Error::other(error.to_string())))?;
    run_on_thread(stack_size, work)
}

fn run_on_thread<T: Send>(stack_size: usize, work: impl FnOnce() -> T + Send) -> Result<T, ThreadError> {
    thread::scope(|scope| {
        let handle = thread::Builder::new().stack_size(stack_size).spawn_scoped(scope, work);
        handle.map_err(ThreadError::Spawn)?.join().map_err(|payload| {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or_else(|| payload.downcast_ref::<&str>().copied());
            ThreadError::Panic { message: message.unwrap_or("Box<dyn Any>").to_owned() }
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacks_use_at_most_half_of_the_limit() {
        for limit in (8..32).map(|exponent| 1_usize << (20 + exponent)) {
            let thread_count = compute_max_worker_count(limit) + 1;
            assert!(thread_count * compute_stack_size(limit) <= limit / 2, "limit = {limit}");
        }
    }

    #[test]
    fn panic_becomes_an_error_with_its_message() {
        // `resume_unwind` bypasses the panic hook, so only the error can report the message.
        let result = run_on_thread(MIN_STACK_BYTES, || std::panic::resume_unwind(Box::new("index 3")));
        assert!(matches!(result, Err(ThreadError::Panic { message }) if message == "index 3"));
    }

    #[test]
    fn spawn_failure_becomes_an_error() {
        assert!(matches!(run_on_thread(usize::MAX / 4, || ()), Err(ThreadError::Spawn(_))));
    }
}
