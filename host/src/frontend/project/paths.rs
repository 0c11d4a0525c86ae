//! Finds the files that a database means, even if it was written on another machine.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// This many sources are enough to tell where a project has moved to.
const SOURCES_CONSULTED: usize = 50;

/// A path relative to the canonical folder `base` if it lies there, so that a suite can move with
/// its project. Any other path is absolute.
pub fn portable_path(path: &Path, base: &Path) -> String {
    let path = base.join(path);
    let path = path.canonicalize().unwrap_or_else(|_| without_dots(&path));
    let near = path.strip_prefix(base).unwrap_or(&path);
    if near.as_os_str().is_empty() { ".".into() } else { near.to_string_lossy().into_owned() }
}

/// Whether a path starts with a drive or a server, as `C:\src` and `\\host\src` do.
pub fn starts_as_on_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..])
}

/// A path from Windows in the form of one from here: `C:\src` becomes `/c:/src`.
pub fn from_windows(path: &str) -> PathBuf {
    let mut converted = path.replace('\\', "/");
    if starts_as_on_windows(path) {
        converted[..1].make_ascii_lowercase();
        converted.insert(0, '/');
    }
    converted.into()
}

/// Resolves `.` and `..` by the text alone, since the folders on the way may not exist.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if resolved.file_name().is_some() => {
                resolved.pop();
            }
            Component::CurDir => {}
            _ => resolved.push(component),
        }
    }
    resolved
}

/// Windows ignores case, so a database may say `core/inc` for the folder `Core/Inc`.
fn join_ignoring_case(folder: &Path, rest: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for name in rest {
        if joined.join(name).exists() {
            joined.push(name);
            continue;
        }
        let entries = std::fs::read_dir(&joined).into_iter().flatten().flatten();
        let alike =
            entries.map(|each| each.file_name()).filter(|each| each.eq_ignore_ascii_case(name));
        joined.push(alike.min().unwrap_or_else(|| name.into()));
    }
    joined
}

/// The project lay in the folder `from` when its database was written, and now lies in `to`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Relocation {
    /// If none of the `sources` is where the database says, looks for the ends of their paths in
    /// the database's own `folder` and in those above it.
    pub fn find(sources: &[PathBuf], folder: &Path) -> Option<Self> {
        if sources.iter().any(|source| source.exists() || without_dots(source).exists()) {
            return None;
        }
        let mut votes = BTreeMap::new();
        for source in sources.iter().take(SOURCES_CONSULTED).map(|source| without_dots(source)) {
            for from in source.ancestors().skip(1) {
                let rest = source.strip_prefix(from).ok()?;
                for to in folder.ancestors().filter(|to| join_ignoring_case(to, rest).is_file()) {
                    *votes.entry(Self { from: from.into(), to: to.into() }).or_insert(0) += 1;
                }
            }
        }
        // Among equals, the one that explains the most of each path is the least likely by chance.
        let best = votes.into_iter().max_by_key(|(relocation, votes)| {
            let Self { from, to } = relocation;
            (*votes, Reverse(from.components().count()), to.components().count())
        });
        best.map(|(relocation, _)| relocation)
    }
}

/// Where a path of the database lies on this machine.
pub fn locate(path: &Path, relocation: Option<&Relocation>) -> PathBuf {
    if path.exists() {
        return path.into();
    }
    let path = without_dots(path);
    if let Some(Relocation { from, to }) = relocation
        && let Ok(rest) = path.strip_prefix(from)
    {
        return join_ignoring_case(to, rest);
    }
    path
}

#[test]
fn a_project_from_windows_is_found_above_its_database() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("checkout");
    std::fs::create_dir_all(project.join("Core/Src")).unwrap();
    std::fs::write(project.join("Core/Src/led.c"), "").unwrap();

    let source = from_windows(r"C:\Work\lamp\build").join(from_windows(r"..\core\src\led.c"));
    let relocation = Relocation::find(std::slice::from_ref(&source), &project.join("build"));
    assert_eq!(locate(&source, relocation.as_ref()), project.join("Core/Src/led.c"));
    let headers = from_windows("c:/Work/lamp/core/inc");
    assert_eq!(locate(&headers, relocation.as_ref()), project.join("Core/inc"));
}
