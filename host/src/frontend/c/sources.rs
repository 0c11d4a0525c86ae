//! The user's source files: checked, read once, and copied where a bound must change.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::syntax;
use crate::frontend::source::read;
use crate::model::language::Language;
use crate::model::suite::BuildSpec;
use crate::sys::error::bad_input;

pub const BOUND: &str = "BOUND";

#[derive(Clone)]
pub struct Source {
    /// As the user gave it.
    pub name: String,
    pub path: PathBuf,
    /// With the new bound, if `derived_name` is set.
    pub text: Vec<u8>,
    /// Where the changed copy belongs in the output folder.
    pub derived_name: Option<String>,
    /// They come before the flags of all sources.
    pub flags: Vec<String>,
    /// Headers of the runtime that are read before it.
    pub preludes: Vec<PathBuf>,
    /// For a library, what is compiled after it, in the same unit.
    pub epilogue: Option<PathBuf>,
}

/// Reads a spec's sources, whose paths are relative to `base`.
pub fn load(spec: &BuildSpec, base: &Path) -> Result<Vec<Source>> {
    if let Some(flag) =
        spec.flags.iter().find(|flag| flag.ends_with(".c") && !flag.starts_with('-'))
    {
        return Err(bad_input!(
            "{flag} is among the compiler flags. Put source files before the `--`"
        ));
    }
    let mut sources: Vec<Source> = Vec::new();
    for name in &spec.sources {
        if Language::of(name) == Language::Python {
            return Err(bad_input!(
                "{name} is Python, and this works on C and C++ only. Use `covhound gen {name}`"
            ));
        }
        let (path, mut text) = read(name, &base.join(name))?;
        if sources.iter().any(|source| source.path == path) {
            return Err(bad_input!("{name} is named twice. Name each source once"));
        }
        let mut derived_name = None;
        if let Some(changed) =
            spec.bound.and_then(|bound| with_bound(&text, Language::of(name), bound))
        {
            (text, derived_name) = (changed, Some(copy_name("derived", &path, &sources)));
        }
        let flags = spec.own_flags.get(sources.len()).cloned().unwrap_or_default();
        sources.push(Source {
            name: name.clone(),
            path,
            text,
            derived_name,
            flags,
            preludes: Vec::new(),
            epilogue: None,
        });
    }
    Ok(sources)
}

/// Where a changed copy belongs under `folder`. An earlier source may have the same file name.
pub fn copy_name(folder: &str, path: &Path, earlier: &[Source]) -> String {
    let file = path.file_name().unwrap_or_default().display();
    match earlier.iter().any(|source| source.path.file_name() == path.file_name()) {
        true => format!("{folder}/{}/{file}", earlier.len() + 1),
        false => format!("{folder}/{file}"),
    }
}

/// The source with another `BOUND`, and with every line where it was. `None` if it defines none.
fn with_bound(source: &[u8], language: Language, bound: u64) -> Option<Vec<u8>> {
    let bodies = syntax::macro_bodies(source, language, BOUND);
    let mut changed = (!bodies.is_empty()).then(|| source.to_vec())?;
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
