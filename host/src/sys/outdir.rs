//! The output folder: who owns it, its lock, and replacing its files without ever damaging them.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::error::bad_input;
use super::json;
use crate::model::suite::{self, Suite};

const README_NAME: &str = "README.txt";
const README: &str = include_str!("outdir_readme.txt");
const UNFINISHED: &str = ".covhound-unfinished-";

/// What a folder is for. It serves one purpose, since commands share file names such as a recording's.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Suite,
    Bench,
    Reduction,
    Blackbox,
}

/// Each purpose, its command, and the names that only it writes.
const SIGNS: [(Purpose, &str, &[&str]); 4] = [
    (Purpose::Suite, "gen", &[suite::FILE_NAME]),
    (Purpose::Bench, "bench", &["results.csv", "runs"]),
    (Purpose::Reduction, "reduce", &["reduction.json"]),
    (Purpose::Blackbox, "blackbox", &["blackbox.json", "problems"]),
];

pub struct OutDir {
    path: PathBuf,
    /// Open for its lock, which the system releases however this process ends.
    handle: File,
    /// Folders that did not exist before, innermost first. Those still empty at the end are removed.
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
}

/// Writing one of the user's files failed, and not a temporary one.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {0}, so the earlier results stand. Free some space or choose another --out")]
pub struct NotWritten(String);

fn could_not_write(name: &str) -> NotWritten {
    NotWritten(name.into())
}

fn unfinished_file(folder: &Path) -> Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(UNFINISHED).permissions(PermissionsExt::from_mode(0o666));
    builder.tempfile_in(folder).map_err(|error| {
        bad_input!("cannot write in {}: {error}. Choose another place with --out", folder.display())
    })
}

/// Writes one file anywhere, by a rename.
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
    /// Takes a folder that is new, empty, or holds an earlier run's results for the same purpose.
    pub fn claim(path: &Path, purpose: Purpose) -> Result<Self> {
        let shown = path.display();
        let missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let created = path.ancestors().take_while(missing).map(Path::to_owned).collect();
        let handle = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(|error| {
            bad_input!(
                "cannot use {shown} as the output folder: {error}. Choose another with --out"
            )
        })?;
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(bad_input!(
                    "another covhound run is using {shown}. Wait for it, or choose another --out"
                ));
            }
            result => {
                result.with_context(|| format!("cannot lock {shown}; choose another --out"))?
            }
        }
        let out = Self { path: path.to_owned(), handle, created };

        let names: std::io::Result<Vec<_>> =
            fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect();
        let (unfinished, others): (Vec<_>, Vec<_>) =
            names?.into_iter().partition(|name| name.to_string_lossy().starts_with(UNFINISHED));
        let suite_path = path.join(suite::FILE_NAME);
        json::refuse_newer(&suite_path, &fs::read(&suite_path).unwrap_or_default(), suite::FORMAT)?;
        if let Some(name) = others.iter().min().filter(|_| !out.holds_our_results()) {
            return Err(bad_input!(
                "{shown} holds files that covhound did not write, such as {}. Choose a new or empty folder with --out",
                name.display()
            ));
        }
        let used_for: Vec<_> = (SIGNS.iter())
            .filter(|(_, _, signs)| signs.iter().any(|sign| others.iter().any(|name| name == sign)))
            .collect();
        if let Some((_, command, _)) =
            used_for.first().filter(|_| used_for.iter().all(|(used, ..)| *used != purpose))
        {
            return Err(bad_input!(
                "{shown} holds the results of `covhound {command}`. Choose another --out"
            ));
        }
        unfinished.iter().try_for_each(|name| fs::remove_file(path.join(name)))?;
        Ok(out)
    }

    fn holds_our_results(&self) -> bool {
        let readme = fs::read_to_string(self.path.join(README_NAME));
        match readme {
            Ok(readme) => readme.lines().next() == README.lines().next(),
            // A project may have committed the suite alone.
            Err(_) => Suite::load(&self.path.join(suite::FILE_NAME))
                .is_ok_and(|suite| !suite.subject.sources.is_empty()),
        }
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
        let real = path.canonicalize().ok().zip(self.path.canonicalize().ok());
        real.is_some_and(|(path, folder)| path.starts_with(folder))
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
        let mut complete = Vec::new();
        for Staged { name, file } in
            [self.stage(README_NAME, README.as_bytes())?].into_iter().chain(files)
        {
            let file = file.into_inner().map_err(|error| error.into_error());
            let synced = file.and_then(|file| file.as_file().sync_all().map(|()| file));
            complete.push((synced.with_context(|| could_not_write(&name))?, self.path.join(name)));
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
        // The name comes from a stored file, so it must be shown to lie in here.
        let (Ok(root), Ok(file)) = (self.path.canonicalize(), self.path.join(name).canonicalize())
        else {
            return;
        };
        let subfolders: Vec<_> = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&root) && *folder != root)
            .collect();
        if !subfolders.is_empty() && fs::remove_file(&file).is_ok() {
            let _ = subfolders.into_iter().try_for_each(fs::remove_dir);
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
