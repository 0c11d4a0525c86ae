//! Keeps the runtime's object files between runs, since compiling them takes longer than the whole
//! search of a small subject.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::sys::tool::tool_output;

/// Storing an entry removes those that are older than this. One that is still in use is simply
/// compiled again.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// Compiles `source` to `object` with the command that `compiler` makes, unless the cache has the
/// result. A cache that is missing, damaged or not writable costs only time.
pub fn compile(compiler: impl Fn() -> Command, source: &Path, object: &Path) -> Result<()> {
    let entry = entry_path(compiler(), source);
    if let Some(cached) = entry.as_deref().and_then(load) {
        return Ok(std::fs::write(object, cached)?);
    }
    tool_output(compiler().arg("-c").arg(source).arg("-o").arg(object))?;
    if let Some(entry) = entry {
        let _ = store(&entry, &std::fs::read(object)?);
    }
    Ok(())
}

/// `None` if the user has no cache folder, or if the source cannot be preprocessed.
fn entry_path(compiler: Command, source: &Path) -> Option<PathBuf> {
    let caches = match absolute_path_in("XDG_CACHE_HOME") {
        Some(caches) => caches,
        None => absolute_path_in("HOME")?.join(".cache"),
    };
    Some(caches.join("covhound/runtime").join(key(compiler, source).ok()?))
}

fn absolute_path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// A hash of the command and of the preprocessed source. That text includes the system's headers,
/// and macros that give the compiler's version and the CPU's features, so a change in any of those
/// changes the key.
fn key(mut compiler: Command, source: &Path) -> Result<String> {
    let mut hash = Sha256::new();
    for word in std::iter::once(compiler.get_program()).chain(compiler.get_args()) {
        hash.update(word.as_encoded_bytes());
        hash.update([0]);
    }
    hash.update(tool_output(compiler.args(["-E", "-P", "-dD"]).arg(source))?);
    Ok(hex::encode(hash.finalize()))
}

/// An entry is the object's SHA-256, then the object.
fn load(entry: &Path) -> Option<Vec<u8>> {
    let bytes = std::fs::read(entry).ok()?;
    let (sum, object) = bytes.split_at_checked(Sha256::output_size())?;
    (*sum == *Sha256::digest(object)).then(|| object.to_vec())
}

fn store(entry: &Path, object: &[u8]) -> std::io::Result<()> {
    let folder = entry.parent().unwrap_or(entry);
    std::fs::create_dir_all(folder)?;
    remove_expired(folder)?;
    // The file gets its name only when it is whole, since another run may be reading the cache.
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&Sha256::digest(object))?;
    file.write_all(object)?;
    file.persist(entry)?;
    Ok(())
}

fn remove_expired(folder: &Path) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)?.flatten() {
        let written = entry.metadata().and_then(|metadata| metadata.modified());
        let age = written.ok().and_then(|written| written.elapsed().ok());
        if age.is_some_and(|age| age > LIFETIME) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
    Ok(())
}
