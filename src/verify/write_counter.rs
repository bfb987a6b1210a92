//! Counts the writes to files while a command runs, through inotify.
//!
//! Timestamps cannot distinguish a file that was rewritten with identical content, as by a code generator, from one
//! that was edited and then restored. The first takes one write, and the second at least two.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

/// What happened to one path.
#[derive(Clone, Copy, Default)]
pub(super) struct FileActivity {
    pub write_count: usize,
    pub removal_count: usize,
}

pub(super) type ActivityByPath = HashMap<PathBuf, FileActivity>;

#[cfg(target_os = "linux")]
pub(super) use linux::WriteCounter;

#[cfg(not(target_os = "linux"))]
pub(super) struct WriteCounter;

#[cfg(not(target_os = "linux"))]
impl WriteCounter {
    pub(super) fn start_counting(_directories: BTreeSet<PathBuf>) -> Option<Self> {
        None
    }

    pub(super) fn read_activity(&self) -> Option<ActivityByPath> {
        None
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::sync::{Arc, Mutex, Weak};
    use std::time::Duration;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    use super::{ActivityByPath, BTreeSet, HashMap, PathBuf};
    use crate::util::sync::lock_mutex;

    /// The kernel queues a limited number of events, 16,384 by default.
    const DRAIN_INTERVAL: Duration = Duration::from_millis(50);

    pub(in crate::verify) struct WriteCounter(Arc<Mutex<EventQueue>>);

    struct EventQueue {
        descriptor: OwnedFd,
        directories: HashMap<i32, PathBuf>,
        /// `None` once an event is lost.
        activity: Option<ActivityByPath>,
    }

    impl WriteCounter {
        /// Returns `None` if the kernel's limits do not allow a watch on each of `directories`.
        pub(in crate::verify) fn start_counting(directories: BTreeSet<PathBuf>) -> Option<Self> {
            let descriptor = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
            // The kernel merges identical consecutive events. With `MODIFY`, two writes are never consecutive.
            let flags = WatchFlags::MODIFY
                | WatchFlags::ATTRIB
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::MOVED_TO
                | WatchFlags::MOVED_FROM
                | WatchFlags::DELETE;
            let mut watched = HashMap::new();
            for directory in directories {
                watched.insert(inotify::add_watch(&descriptor, &directory, flags).ok()?, directory);
            }
            let queue = EventQueue { descriptor, directories: watched, activity: Some(ActivityByPath::new()) };
            let queue = Arc::new(Mutex::new(queue));
            let weak_queue = Arc::downgrade(&queue);
            std::thread::Builder::new().spawn(move || drain_until_dropped(&weak_queue)).ok()?;
            Some(Self(queue))
        }

        /// Returns `None` if events were lost.
        pub(in crate::verify) fn read_activity(&self) -> Option<ActivityByPath> {
            let mut queue = lock_mutex(&self.0);
            queue.drain_events();
            queue.activity.clone()
        }
    }

    fn drain_until_dropped(queue: &Weak<Mutex<EventQueue>>) {
        loop {
            std::thread::sleep(DRAIN_INTERVAL);
            let Some(queue) = queue.upgrade() else { return };
            lock_mutex(&queue).drain_events();
        }
    }

    impl EventQueue {
        fn drain_events(&mut self) {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut reader = inotify::Reader::new(&self.descriptor, &mut buffer);
            while let Ok(event) = reader.next() {
                if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                    self.activity = None;
                }
                let (Some(activity), Some(directory), Some(name)) =
                    (&mut self.activity, self.directories.get(&event.wd()), event.file_name())
                else {
                    continue;
                };
                let file = activity.entry(directory.join(OsStr::from_bytes(name.to_bytes()))).or_default();
                if event.events().intersects(ReadFlags::CLOSE_WRITE | ReadFlags::MOVED_TO) {
                    file.write_count += 1;
                }
                if event.events().intersects(ReadFlags::DELETE | ReadFlags::MOVED_FROM) {
                    file.removal_count += 1;
                }
            }
        }
    }
}
