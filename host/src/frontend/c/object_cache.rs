//! The runtime's objects, kept between runs: compiling them takes longer than a small subject's whole search.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::sys::tool::tool_output;

/// Older entries go when a new one comes. One that is still needed is compiled again.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// Compiles `source` to `object` with the command that `compiler` gives, unless the same was compiled before.
/// A cache that is missing, damaged or not writable costs only time.
pub fn compile(compiler: impl Fn() -> Command, source: &Path, object: &Path) -> Result<()> {
    let entry = folder().and_then(|folder| Some(folder.join(key(compiler(), source).ok()?)));
    if let Some(kept) = entry.as_deref().and_then(load) {
        return Ok(std::fs::write(object, kept)?);
    }
    tool_output(compiler().arg("-c").arg(source).arg("-o").arg(object))?;
    if let Some(entry) = entry {
        let _ = store(&entry, &std::fs::read(object)?);
    }
    Ok(())
}

fn folder() -> Option<PathBuf> {
    let named = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = named("XDG_CACHE_HOME").or_else(|| Some(named("HOME")?.join(".cache")))?;
    Some(caches.join("covhound/runtime"))
}

/// The preprocessed text holds the system's headers, and its macros name the compiler's version and the CPU's features.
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
    for other in std::fs::read_dir(folder)?.flatten() {
        let written = other.metadata().and_then(|metadata| metadata.modified());
        if written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age > LIFETIME)) {
            let _ = std::fs::remove_file(other.path());
        }
    }
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&Sha256::digest(object))?;
    file.write_all(object)?;
    file.persist(entry)?;
    Ok(())
}
