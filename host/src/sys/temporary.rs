//! Temporary folders, and the errors that say what is wrong with the place for them.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use rustix::fs::{StatVfsMountFlags, statvfs};
use tempfile::TempDir;

/// The free space that a scratch folder needs, since a subject may fill a few files up to their
/// size limit. With less, a write could fail during the search and succeed in the exported test.
const SCRATCH_ROOM: u64 = 48 << 20;

/// The name of a folder for building starts with this, and ends in so many random letters.
pub const BUILD_PREFIX: &str = "covhound-build-";
pub const RANDOM_LETTERS: usize = 6;

/// The temporary folder is full. This replaces the message of whatever failed for that reason.
#[derive(Debug, thiserror::Error)]
#[error(
    "the temporary folder {} is full. Free some space, or set TMPDIR to another folder",
    std::env::temp_dir().display()
)]
pub struct NoRoom;

impl NoRoom {
    /// Whether a tool complains of a full disk. Tools write only to the temporary folder.
    pub fn matches_stderr(stderr: &[u8]) -> bool {
        let message = String::from_utf8_lossy(stderr);
        message.contains("No space left on device") || message.contains("Disk quota exceeded")
    }

    /// Whether an error comes from a full disk.
    pub fn matches_io_error(error: &std::io::Error) -> bool {
        use std::io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(error.kind(), StorageFull | QuotaExceeded)
    }
}

fn folder_in(parent: &Path, prefix: &str) -> Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).rand_bytes(RANDOM_LETTERS).tempdir_in(parent).map_err(
        |error| {
            if NoRoom::matches_io_error(&error) {
                return NoRoom.into();
            }
            anyhow!(
                "cannot write in the temporary folder {}: {}. Set TMPDIR to a writable folder",
                parent.display(),
                error.kind()
            )
        },
    )
}

/// A folder for programs that are built and then run.
pub fn build_folder() -> Result<TempDir> {
    let parent = std::env::temp_dir();
    let folder = folder_in(&parent, BUILD_PREFIX)?;
    if statvfs(folder.path())?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
        bail!(
            "the temporary folder {} is mounted noexec, so nothing that is built there can run. \
             Set TMPDIR to a folder that allows programs",
            parent.display()
        );
    }
    Ok(folder)
}

/// A folder for one compilation, inside the folder of a build.
pub fn build_subfolder(parent: &Path) -> Result<TempDir> {
    folder_in(parent, BUILD_PREFIX)
}

/// A folder for a subject to run in. It is in memory where possible, since inputs with files run
/// several times faster there.
pub fn scratch_folder() -> Result<TempDir> {
    let memory = Path::new("/dev/shm");
    let has_room = statvfs(memory).is_ok_and(|free| free.f_bavail * free.f_frsize >= SCRATCH_ROOM);
    if has_room && let Ok(folder) = folder_in(memory, "covhound-") {
        return Ok(folder);
    }
    folder_in(&std::env::temp_dir(), "covhound-")
}
