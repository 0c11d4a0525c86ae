//! The user's source files: checked, read once, and copied where a bound must change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::header_copies::Mirror;
use super::syntax;
use crate::frontend::scaffolding::SourceFile;
use crate::frontend::source::read;
use crate::model::language::Language;
use crate::model::suite::BuildSpec;
use crate::sys::error::bad_input;

pub const BOUND: &str = "BOUND";

#[derive(Clone, Default)]
pub struct Source {
    /// The name as the user gave it.
    pub name: String,
    pub path: PathBuf,
    /// The text that is compiled. It differs from the file's if `derived_name` is set.
    pub text: Vec<u8>,
    /// If a changed copy is built in its place, the copy's name in the build and output folders.
    pub derived_name: Option<String>,
    /// The flags of this source alone. They come before those of all sources.
    pub flags: Vec<String>,
    /// The program or library of its project that it is built for, if that is known.
    pub target: Option<String>,
    /// The names of its own that macros replace, such as `main`, each with its replacement.
    pub renames: BTreeMap<String, String>,
    /// Headers of the runtime that are included before it.
    pub preludes: Vec<PathBuf>,
    /// Generated C that follows it in the same translation unit, and so can see its static
    /// functions. Only the sources of a library have one.
    pub epilogue: Option<PathBuf>,
    /// It is a library's, and has a loop that only spins. The workers' builds end such a loop.
    pub has_spins: bool,
    /// The copies that take the place of the project's headers.
    pub mirror: Option<Mirror>,
    /// Its preprocessed text with probes for MC/DC, if that is measured.
    pub probed: Option<PathBuf>,
}

impl Source {
    pub fn file(&self) -> SourceFile {
        SourceFile {
            name: self.name.clone(),
            path: self.path.clone(),
            derived_name: self.derived_name.clone(),
            flags: self.flags.clone(),
            renames: self.renames.clone(),
        }
    }
}

/// Reads the sources of a spec, and then a library's support files. The paths are relative to `base`.
pub fn load(spec: &BuildSpec, base: &Path) -> Result<Vec<Source>> {
    let is_source = |flag: &&String| flag.ends_with(".c") && !flag.starts_with('-');
    if let Some(flag) = spec.flags.iter().find(is_source) {
        return Err(bad_input!(
            "{flag} is among the compiler flags. Put source files before the `--`"
        ));
    }
    let mut sources: Vec<Source> = Vec::new();
    let support = spec.library.iter().flat_map(|library| &library.support);
    for (unit, name) in spec.sources.iter().chain(support).enumerate() {
        // A support file includes the library's headers, so it gets the flags of the first source.
        let flags = spec.own_flags.get(if unit < spec.sources.len() { unit } else { 0 });
        if Language::of(name) == Language::Python {
            return Err(bad_input!(
                "{name} is Python, and this works on C and C++ only. Use `covhound gen {name}`"
            ));
        }
        let (path, text) = read(name, &base.join(name))?;
        if sources.iter().any(|source| source.path == path) {
            return Err(bad_input!("{name} is named twice. Name each source once"));
        }
        let mut source = Source {
            name: name.clone(),
            path,
            text,
            flags: flags.cloned().unwrap_or_default(),
            target: spec.targets.get(unit).filter(|target| !target.is_empty()).cloned(),
            ..Source::default()
        };
        if let Some(bound) = spec.bound
            && let Some(changed) = with_bound(&source.text, Language::of(name), bound)
        {
            source.text = changed;
            source.derived_name = Some(copy_name("derived", &source.path, &sources));
        }
        sources.push(source);
    }
    Ok(sources)
}

/// Where a changed copy of the source at `path` belongs under `folder`. If an earlier source has
/// the same file name, the copy gets a numbered subfolder.
pub fn copy_name(folder: &str, path: &Path, earlier: &[Source]) -> String {
    let file = path.file_name().unwrap_or_default().display();
    if earlier.iter().any(|source| source.path.file_name() == path.file_name()) {
        format!("{folder}/{}/{file}", earlier.len() + 1)
    } else {
        format!("{folder}/{file}")
    }
}

/// The text with another value of `BOUND`, and with every line where it was. Returns `None` if the
/// text does not define that macro.
fn with_bound(source: &[u8], language: Language, bound: u64) -> Option<Vec<u8>> {
    let bodies = syntax::macro_bodies(source, language, BOUND);
    if bodies.is_empty() {
        return None;
    }
    let mut changed = source.to_vec();
    for body in bodies.into_iter().rev() {
        let continued_lines = source[body.clone()].iter().filter(|&&byte| byte == b'\n').count();
        changed.splice(body, format!(" {bound}{}", " \\\n".repeat(continued_lines)).into_bytes());
    }
    Some(changed)
}

#[test]
fn only_the_definition_of_the_bound_changes() {
    for (source, expected) in [
        ("#define BOUND 7\r\nint BOUNDS = BOUND;", Some("#define BOUND 50\r\nint BOUNDS = BOUND;")),
        ("# define BOUND (3 + \\\n 4) /* why */\n", Some("# define BOUND 50 \\\n /* why */\n")),
        ("/* #define BOUND 7 */\n#define BOUNDS 7\n", None),
    ] {
        assert_eq!(
            with_bound(source.as_bytes(), Language::C, 50).as_deref(),
            expected.map(str::as_bytes)
        );
    }
}
