//! Finds the modules of a Python package, or of a project that holds one.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::error::bad_input;

/// These folders hold Python that is not the product.
const OTHER_FOLDERS: [&str; 10] =
    ["test", "tests", "doc", "docs", "examples", "benchmarks", "build", "scripts", "tools", "venv"];
/// Importing these starts a program or a tool.
const OTHER_FILES: [&str; 4] = ["__main__.py", "conftest.py", "setup.py", "noxfile.py"];

/// Puts the modules in the place of each of the `names` that is a folder of Python. The files and
/// folders in `excluded` are left out. Also returns a note on each other thing that is.
pub fn expand(names: Vec<String>, excluded: &[String]) -> Result<(Vec<String>, Vec<String>)> {
    let excluded: Vec<_> =
        excluded.iter().filter_map(|name| Path::new(name).canonicalize().ok()).collect();
    let mut search = Search { excluded, ..Search::default() };
    let mut sources = Vec::new();
    for name in names {
        if Path::new(&name).is_dir() {
            search.project(Path::new(&name))?;
        }
        if search.modules.is_empty() {
            sources.push(name);
        }
        let modules = search.modules.drain(..);
        sources.extend(
            modules.map(|path| path.strip_prefix(".").unwrap_or(&path).display().to_string()),
        );
    }
    let note = |(what, paths): (&str, &Vec<PathBuf>)| {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        (!names.is_empty()).then(|| format!("{what}: {}", names.join(", ")))
    };
    let kinds = [
        ("left out as tests, tools or programs", &search.others),
        ("left out because it has no __init__.py", &search.without_init),
    ];
    Ok((sources, kinds.into_iter().filter_map(note).collect()))
}

#[derive(Default)]
struct Search {
    excluded: Vec<PathBuf>,
    modules: Vec<PathBuf>,
    others: Vec<PathBuf>,
    without_init: Vec<PathBuf>,
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py") && path.is_file()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

impl Search {
    /// Its entries by name, without those that are hidden or excluded.
    fn entries(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let listing = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let listing =
            listing.map_err(|error| bad_input!("cannot read {}: {error}", folder.display()))?;
        let is_wanted = |path: &PathBuf| {
            let is_excluded = path.canonicalize().is_ok_and(|real| self.excluded.contains(&real));
            !is_excluded && !name_of(path).starts_with('.')
        };
        let mut paths: Vec<_> =
            listing.iter().map(std::fs::DirEntry::path).filter(is_wanted).collect();
        paths.sort();
        Ok(paths)
    }

    /// A project has its packages under `src`, or else beside its other files.
    fn project(&mut self, folder: &Path) -> Result<()> {
        if is_package(folder) {
            return self.package(folder);
        }
        if folder.join("src").is_dir() {
            self.project(&folder.join("src"))?;
        }
        if !self.modules.is_empty() {
            return Ok(());
        }
        for path in self.entries(folder)? {
            if is_python(&path) || is_package(&path) {
                self.take(path, &OTHER_FOLDERS)?;
            }
        }
        Ok(())
    }

    fn package(&mut self, folder: &Path) -> Result<()> {
        for path in self.entries(folder)? {
            // A link to a folder may lead back here.
            let is_folder = path.is_dir() && !path.is_symlink();
            if is_python(&path) || (is_folder && is_package(&path)) {
                self.take(path, &OTHER_FOLDERS[..2])?;
            } else if is_folder && self.entries(&path)?.iter().any(|inner| is_python(inner)) {
                self.without_init.push(path);
            }
        }
        Ok(())
    }

    fn take(&mut self, path: PathBuf, other_folders: &[&str]) -> Result<()> {
        let name = name_of(&path);
        let is_test = name.starts_with("test_") || name.ends_with("_test.py");
        if is_test || OTHER_FILES.contains(&name) || other_folders.contains(&name) {
            self.others.push(path);
        } else if path.is_dir() {
            self.package(&path)?;
        } else if !std::fs::read(&path).is_ok_and(|text| text.trim_ascii().is_empty()) {
            self.modules.push(path);
        }
        Ok(())
    }
}
