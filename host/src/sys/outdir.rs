//! The output folder: its lock, and replacing its files without ever damaging them.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::error::bad_input;

const README_NAME: &str = "README.txt";
const README: &str = include_str!("outdir_readme.txt");
const UNFINISHED_PREFIX: &str = ".covhound-unfinished-";

/// An output folder that this process has locked.
pub struct OutDir {
    path: PathBuf,
    /// Open for its lock, which the system releases however this process ends.
    handle: File,
    /// The folders that were made for it, innermost first. Those that stay empty are removed.
    created: Vec<PathBuf>,
}

/// A file that is being written. It replaces nothing until [`OutDir::commit`].
pub struct Staged {
    name: String,
    file: BufWriter<NamedTempFile>,
}

impl Staged {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| could_not_write(&self.name))
    }

    /// Waits until the whole file is on the disk.
    fn sync(self) -> Result<NamedTempFile> {
        let failure = || could_not_write(&self.name);
        let file =
            self.file.into_inner().map_err(|error| error.into_error()).with_context(failure)?;
        file.as_file().sync_all().with_context(failure)?;
        Ok(file)
    }
}

/// Writing a result failed. This tells a full output disk from a full temporary folder.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {0}, so the earlier results stand. Free some space or choose another --out")]
pub struct NotWritten(String);

fn could_not_write(name: &str) -> NotWritten {
    NotWritten(name.into())
}

fn unfinished_file(folder: &Path) -> Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(UNFINISHED_PREFIX).permissions(PermissionsExt::from_mode(0o666));
    builder.tempfile_in(folder).map_err(|error| {
        bad_input!("cannot write in {}: {error}. Choose another place with --out", folder.display())
    })
}

/// Writes one file anywhere. It is renamed into place, so a failure leaves the old one whole.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = unfinished_file(std::path::absolute(path)?.parent().unwrap_or(path))?;
    let written = file.write_all(bytes).and_then(|()| file.as_file().sync_all());
    written.with_context(|| could_not_write(&path.to_string_lossy()))?;
    file.persist(path).map_err(|error| {
        bad_input!("cannot write {}: {}. Choose another --out", path.display(), error.error)
    })?;
    Ok(())
}

impl OutDir {
    /// Creates the folder if need be, and locks it. `may_overwrite` is given the names of what it
    /// holds, and can refuse it before anything in it is changed.
    pub fn open(
        path: &Path,
        may_overwrite: impl FnOnce(&Self, &[OsString]) -> Result<()>,
    ) -> Result<Self> {
        let out = Self::create_and_lock(path)?;
        let mut names = Vec::new();
        let mut leftovers = Vec::new();
        for entry in fs::read_dir(path)? {
            let name = entry?.file_name();
            if name.to_string_lossy().starts_with(UNFINISHED_PREFIX) {
                leftovers.push(path.join(name));
            } else {
                names.push(name);
            }
        }
        may_overwrite(&out, &names)?;
        // A run that was killed left these behind.
        for leftover in leftovers {
            fs::remove_file(leftover)?;
        }
        Ok(out)
    }

    fn create_and_lock(path: &Path) -> Result<Self> {
        let shown = path.display();
        let created = path
            .ancestors()
            .take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists())
            .map(Path::to_owned)
            .collect();
        let handle = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(|error| {
            bad_input!(
                "cannot use {shown} as the output folder: {error}. Choose another with --out"
            )
        })?;
        let locked = handle.try_lock();
        if let Err(TryLockError::WouldBlock) = locked {
            return Err(bad_input!(
                "another covhound run is using {shown}. Wait for it, or choose another --out"
            ));
        }
        locked.with_context(|| format!("cannot lock {shown}; choose another --out"))?;
        Ok(Self { path: path.to_owned(), handle, created })
    }

    /// Whether the folder's README.txt is covhound's, or `None` if it has none.
    pub fn has_our_readme(&self) -> Option<bool> {
        let readme = fs::read_to_string(self.path.join(README_NAME)).ok()?;
        Some(readme.lines().next() == README.lines().next())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes one of covhound's own files, whose figures no longer hold.
    pub fn remove_stale(&self, name: &'static str) {
        let _ = fs::remove_file(self.path.join(name));
    }

    /// Whether `path` is this folder, or lies in it.
    pub fn holds(&self, path: &Path) -> bool {
        let Ok(folder) = self.path.canonicalize() else { return false };
        path.canonicalize().is_ok_and(|path| path.starts_with(folder))
    }

    /// Starts a file. `name` is relative to the folder.
    pub fn stage(&self, name: &str, bytes: &[u8]) -> Result<Staged> {
        let file = unfinished_file(&self.path)?;
        let mut staged = Staged { name: name.to_owned(), file: BufWriter::new(file) };
        staged.write(bytes)?;
        Ok(staged)
    }

    /// Puts all files in place by renames, once every one of them is safely on the disk.
    pub fn commit(&self, files: Vec<Staged>) -> Result<()> {
        let readme = self.stage(README_NAME, README.as_bytes())?;
        let mut complete = Vec::new();
        for staged in std::iter::once(readme).chain(files) {
            let target = self.path.join(&staged.name);
            complete.push((staged.sync()?, target));
        }
        for (_, target) in &complete {
            fs::create_dir_all(target.parent().unwrap_or(&self.path))
                .with_context(|| could_not_write(&target.to_string_lossy()))?;
        }
        for (file, target) in complete {
            file.persist(&target)
                .with_context(|| format!("cannot replace {}", target.display()))?;
        }
        Ok(self.handle.sync_all()?)
    }

    /// Removes a file that an earlier run wrote in a subfolder, and the folders that this empties.
    pub fn remove(&self, name: &str) {
        // The name comes from a stored file, which could point anywhere, so it is resolved first.
        let Ok(root) = self.path.canonicalize() else { return };
        let Ok(file) = self.path.join(name).canonicalize() else { return };
        let subfolders: Vec<_> = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&root) && *folder != root)
            .collect();
        if subfolders.is_empty() || fs::remove_file(&file).is_err() {
            return;
        }
        for folder in subfolders {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
    }
}

impl Drop for OutDir {
    fn drop(&mut self) {
        for folder in &self.created {
            let _ = fs::remove_dir(folder);
        }
    }
}
