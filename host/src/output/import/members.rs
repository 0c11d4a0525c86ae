//! Reads the files of a folder or a zip.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipResult;

/// No test that covhound could run comes near this size, and a zip may claim any.
const LARGEST_TEST: u64 = 16 << 20;
/// Where Test-Comp's tools keep their tests, in case their whole output folder is named.
const TEST_COMP_FOLDER: &str = "test-suite";
/// Where an instance of AFL++ keeps its corpus, and where it keeps the inputs that failed.
pub const AFL_QUEUE: &str = "queue";
pub const AFL_FAILURES: [&str; 2] = ["crashes", "hangs"];

/// A file of a folder or a zip.
pub struct Member {
    /// Its path in there.
    pub name: String,
    /// Its bytes, or the reason why they cannot be read.
    pub content: Result<Vec<u8>, String>,
}

impl Member {
    pub fn base_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// The name of the folder that holds it, which is empty at the top.
    pub fn folder_name(&self) -> &str {
        self.name.rsplit('/').nth(1).unwrap_or_default()
    }

    /// There are none if it cannot be read.
    pub fn bytes(&self) -> &[u8] {
        self.content.as_deref().unwrap_or_default()
    }
}

/// What a folder or a zip holds, in the order of the names and without what is hidden.
#[derive(Default)]
pub struct Members {
    pub files: Vec<Member>,
    /// The subfolders whose files are not among those.
    pub other_folders: Vec<String>,
}

/// The files of a folder, or else those in the subfolders where other tools keep their tests.
pub fn of_folder(folder: &Path) -> io::Result<Members> {
    let (_, subfolders) = list(folder)?;
    if subfolders.iter().any(|name| name == TEST_COMP_FOLDER) {
        return read_folder(folder, &format!("{TEST_COMP_FOLDER}/"));
    }
    // The folder is that of one instance of AFL++, or has one for each. An instance is called
    // `default` unless -M or -S has named it.
    let mut instances = vec![String::new()];
    instances.extend(subfolders.iter().map(|name| format!("{name}/")));
    instances.retain(|instance| folder.join(instance).join(AFL_QUEUE).is_dir());
    if instances.is_empty() {
        return read_folder(folder, "");
    }
    let mut members = Members::default();
    for instance in instances {
        for name in [AFL_QUEUE].iter().chain(&AFL_FAILURES) {
            let subfolder = format!("{instance}{name}/");
            if folder.join(&subfolder).is_dir() {
                members.files.extend(read_folder(folder, &subfolder)?.files);
            }
        }
    }
    Ok(members)
}

/// `subfolder` is empty or ends with a slash.
fn read_folder(folder: &Path, subfolder: &str) -> io::Result<Members> {
    let (paths, other_folders) = list(&folder.join(subfolder))?;
    let mut files = Vec::new();
    for path in paths {
        let name = format!("{subfolder}{}", path.file_name().unwrap_or_default().display());
        // Opening a named pipe would wait for ever.
        let content = if path.is_file() {
            read_file(&path, LARGEST_TEST).map_err(|error| error.to_string())
        } else {
            Err("it is not a regular file".into())
        };
        files.push(Member { name, content });
    }
    Ok(Members { files, other_folders })
}

/// The paths of a folder's files, and the names of its subfolders.
fn list(folder: &Path) -> io::Result<(Vec<PathBuf>, Vec<String>)> {
    let mut files = Vec::new();
    let mut subfolders = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_hidden(&name) {
            continue;
        }
        if entry.path().is_dir() {
            subfolders.push(name);
        } else {
            files.push(entry.path());
        }
    }
    files.sort();
    subfolders.sort();
    Ok((files, subfolders))
}

/// All the files of a zip, at any depth.
pub fn of_zip(bytes: &[u8]) -> ZipResult<Members> {
    let mut zip = ZipArchive::new(Cursor::new(bytes))?;
    let names: Vec<_> =
        zip.file_names().map(|name| Ok(name?.to_string())).collect::<ZipResult<_>>()?;
    let mut files = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        let is_folder = name.ends_with('/');
        if !is_folder && !name.split('/').any(is_hidden) {
            let opened = zip.by_index(index).map_err(io::Error::from);
            let content = opened.and_then(|file| read_at_most(file, LARGEST_TEST));
            files.push(Member { name, content: content.map_err(|error| error.to_string()) });
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Members { files, other_folders: Vec::new() })
}

/// The paths in a zip may start with `./` or `../`, which hides nothing.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !matches!(name, "." | "..")
}

/// Refuses a file of more than `limit` bytes, and does so without reading it if its size is known.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limit {
        return Err(too_large(limit));
    }
    read_at_most(file, limit)
}

fn read_at_most(file: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", limit >> 20))
}
