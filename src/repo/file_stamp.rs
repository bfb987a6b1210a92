//! File metadata that changes with every write.

use std::fs::{self, Metadata};
use std::path::Path;

/// Two stamps of one path are equal only if nothing wrote, replaced or renamed the file in between.
///
/// On Unix the stamp includes the inode and its change time, which a program cannot set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileStamp {
    size: u64,
    pub modification_time: Option<std::time::SystemTime>,
    #[cfg(unix)]
    inode: u64,
    #[cfg(unix)]
    change_time: (i64, i64),
}

impl FileStamp {
    /// Reads the stamp of `path` without following a symlink. Returns `None` if the path cannot be read.
    pub fn from_path(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().map(|metadata| Self::from(&metadata))
    }
}

impl From<&Metadata> for FileStamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        Self {
            size: metadata.len(),
            modification_time: metadata.modified().ok(),
            #[cfg(unix)]
            inode: metadata.ino(),
            #[cfg(unix)]
            change_time: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}
