//! Files and folders that only their owner may read.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Replaces `path` in one step with a file that only its owner can read.
pub fn write_private(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    let draft = path.with_added_extension(format!("{:x}.tmp", fastrand::u64(..)));
    let write = || {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
        file.write_all(contents.as_ref())?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Creates the folder if need be, and returns its absolute path.
pub(super) fn private_dir(dir: &Path) -> Result<PathBuf> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(dir);
    created.and_then(|()| dir.canonicalize()).with_context(|| format!("cannot create the folder {}", dir.display()))
}

/// Leaves an empty folder at `dir`, whatever an interrupted attempt left there.
pub(super) fn empty_dir(dir: &Path) -> Result<()> {
    let removed = match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    };
    removed.and_then(|()| fs::create_dir_all(dir)).with_context(|| format!("cannot empty {}", dir.display()))
}

/// Sole use of a folder. The system releases it however the process ends, so it is never stale.
pub(super) struct FolderLock(File);

impl FolderLock {
    /// `None` if somebody else holds the folder.
    pub(super) fn try_take(dir: &Path) -> Result<Option<Self>> {
        let path = dir.join("lock");
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }
}

impl Drop for FolderLock {
    // Closing is not enough: a child that another thread is spawning shares the descriptor for a moment.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
