//! Files that are kept between runs in the user's cache folder. Any of them may be lost at any time.

use std::cmp::Reverse;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Once;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// An entry is removed once it has not been used for this long.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Beyond this many bytes in all, the entries that were used least lately are removed.
const ROOM: u64 = 512 << 20;

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// `None` if the user has no cache folder.
    pub fn of_user(name: &str) -> Option<Self> {
        let caches = match absolute_path_in("XDG_CACHE_HOME") {
            Some(caches) => caches,
            None => absolute_path_in("HOME")?.join(".cache"),
        };
        Some(Self { folder: caches.join("covhound").join(name) })
    }

    /// `None` if there is no such entry, or if it is damaged. An entry starts with its SHA-256.
    pub fn load(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.folder.join(key);
        let bytes = std::fs::read(&path).ok()?;
        let (sum, content) = bytes.split_at_checked(Sha256::output_size())?;
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (*sum == *Sha256::digest(content)).then(|| content.to_vec())
    }

    /// Does nothing if the folder cannot be written.
    pub fn store(&self, key: &str, content: &[u8]) {
        static TIDIED: Once = Once::new();
        TIDIED.call_once(|| self.make_room(ROOM));
        let _ = self.write(key, content);
    }

    fn write(&self, key: &str, content: &[u8]) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        // The file gets its name only when it is whole, since another run may be reading the cache.
        // Like any temporary file, it can be read by its owner alone.
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&Sha256::digest(content))?;
        file.write_all(content)?;
        file.persist(self.folder.join(key))?;
        Ok(())
    }

    fn make_room(&self, room: u64) {
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if let Ok(metadata) = entry.metadata()
                && let Ok(used) = metadata.modified()
            {
                entries.push((Reverse(used), metadata.len(), entry.path()));
            }
        }
        entries.sort();
        let mut total = 0;
        for (Reverse(used), size, path) in entries {
            total += size;
            if total > room || used.elapsed().is_ok_and(|age| age > LIFETIME) {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn absolute_path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

#[test]
fn a_full_cache_loses_what_was_used_least_lately() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache { folder: folder.path().into() };
    for (key, hours) in [("read again", 3), ("old", 2), ("new", 1)] {
        cache.store(key, &[0; 1000]);
        let written = SystemTime::now() - Duration::from_secs(3600 * hours);
        File::open(folder.path().join(key)).unwrap().set_modified(written).unwrap();
    }
    assert_eq!(cache.load("read again"), Some(vec![0; 1000]));
    cache.make_room(2500);
    let are_kept = ["read again", "old", "new"].map(|key| cache.load(key).is_some());
    assert_eq!(are_kept, [true, false, true]);
}
