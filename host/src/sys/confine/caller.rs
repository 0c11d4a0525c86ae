//! A process that waits in a system call, as /proc shows it: its memory and its paths.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

/// The kernel gives up on a path after this many symbolic links.
const MAX_LINKS: u32 = 40;

#[derive(Clone)]
pub struct Caller {
    /// Its folder in /proc.
    proc: PathBuf,
}

impl Caller {
    pub fn new(thread: u32) -> Self {
        Self { proc: format!("/proc/{thread}").into() }
    }

    /// Reads up to `most` bytes. There are fewer where its memory ends, and none at a wild address.
    pub fn bytes(&self, address: u64, most: usize) -> std::io::Result<Vec<u8>> {
        let mut bytes = vec![0; most];
        let memory = File::open(self.proc.join("mem"))?;
        let size = memory.read_at(&mut bytes, address).unwrap_or(0);
        bytes.truncate(size);
        Ok(bytes)
    }

    /// The path at an address, or `None` if the kernel could not read one there either.
    pub fn path(&self, address: u64) -> std::io::Result<Option<PathBuf>> {
        let bytes = self.bytes(address, libc::PATH_MAX as usize)?;
        let end = bytes.iter().position(|&byte| byte == 0);
        Ok(end.map(|end| OsStr::from_bytes(&bytes[..end]).into()))
    }

    /// The absolute path of what `path` names for this process. It need not exist.
    /// A relative path starts at the descriptor `folder`, and gives `None` if that is not open.
    pub fn locate(&self, folder: i32, path: &Path, follows_last_link: bool) -> Option<PathBuf> {
        let mut place = PathBuf::from("/");
        if path.is_relative() {
            let link = if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") };
            // The link of a pipe or a socket holds no path, so it stays below /proc.
            place = self.proc.join("fd").join(self.proc.join(link).read_link().ok()?);
        }
        let mut links_left = MAX_LINKS;
        self.walk(&mut place, path, follows_last_link, &mut links_left);
        Some(place)
    }

    /// Follows `path` from `place`, as the kernel would for this process. `canonicalize` would fail
    /// on a missing file, and would take /proc/self for covhound.
    fn walk(
        &self,
        place: &mut PathBuf,
        path: &Path,
        follows_last_link: bool,
        links_left: &mut u32,
    ) {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            match part {
                Component::ParentDir => {
                    place.pop();
                }
                Component::CurDir => {}
                part => place.push(part),
            }
            let follows = follows_last_link || parts.peek().is_some();
            if place == Path::new("/proc/self") || place == Path::new("/proc/thread-self") {
                place.clone_from(&self.proc);
            } else if follows
                && *links_left > 0
                && let Ok(target) = place.read_link()
            {
                *links_left -= 1;
                place.pop();
                self.walk(place, &target, true, links_left);
            }
        }
    }

    /// Whether a located place is a pipe, a socket or a file in memory, which no folder holds.
    pub fn is_nameless(&self, place: &Path) -> bool {
        place.starts_with(self.proc.join("fd"))
            || place.as_os_str().as_bytes().starts_with(b"/memfd:")
    }
}

#[test]
fn a_path_is_located_through_links_and_missing_files() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::os::unix::fs::symlink("/usr/../nowhere", root.join("out")).unwrap();
    std::os::unix::fs::symlink("loop", root.join("loop")).unwrap();
    let (caller, opened) = (Caller::new(std::process::id()), File::open(&root).unwrap());
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(&opened);
    let locate = |path: &str, follows| caller.locate(descriptor, Path::new(path), follows).unwrap();

    assert_eq!(locate("new/../file", true), root.join("file"));
    assert_eq!(locate("out", true), Path::new("/nowhere"));
    assert_eq!(locate("out", false), root.join("out"));
    assert_eq!(locate("out/file", false), Path::new("/nowhere/file"));
    assert_eq!(locate("loop", true), root.join("loop"));
    assert_eq!(locate(&format!("/proc/self/fd/{descriptor}/file"), true), root.join("file"));
    assert_eq!(caller.locate(-7, Path::new("file"), true), None);
}
