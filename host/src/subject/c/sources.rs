//! The user's source files: checked, read once, and copied where a bound must change.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::syntax;
use crate::error::bad_input;
use crate::suite::Recipe;
use crate::text::without_byte_order_mark;

const MAX_BYTES: u64 = 16_000_000;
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
    pub sequel: Option<PathBuf>,
}

/// Reads a recipe's sources, whose paths are relative to `base`.
pub fn load(recipe: &Recipe, base: &Path) -> Result<Vec<Source>> {
    if let Some(flag) =
        recipe.flags.iter().find(|flag| flag.ends_with(".c") && !flag.starts_with('-'))
    {
        return Err(bad_input!(
            "{flag} is among the compiler flags. Put source files before the `--`"
        ));
    }
    let mut sources: Vec<Source> = Vec::new();
    for name in &recipe.sources {
        let (path, mut text) = read(name, &base.join(name))?;
        if sources.iter().any(|source| source.path == path) {
            return Err(bad_input!("{name} is named twice. Name each source once"));
        }
        let mut derived_name = None;
        if let Some(changed) = recipe.bound.and_then(|bound| with_bound(&text, bound)) {
            (text, derived_name) = (changed, Some(copy_name("derived", &path, &sources)));
        }
        let flags = recipe.own_flags.get(sources.len()).cloned().unwrap_or_default();
        sources.push(Source {
            name: name.clone(),
            path,
            text,
            derived_name,
            flags,
            preludes: Vec::new(),
            sequel: None,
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

fn read(name: &str, path: &Path) -> Result<(PathBuf, Vec<u8>)> {
    let unreadable =
        |error| bad_input!("cannot read {name}: {error}. Check the path and its permissions");
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(bad_input!("{name} is not a regular file. Name the program's .c files"));
    }
    if metadata.len() >= MAX_BYTES {
        return Err(bad_input!(
            "{name} is too large: it has {} bytes, and the size limit for a source is {} MB. Split it into several files",
            metadata.len(),
            MAX_BYTES / 1_000_000
        ));
    }
    let text = std::fs::read(path).map_err(unreadable)?;
    let content = without_byte_order_mark(&text);
    let utf16 = matches!(
        content,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..0x80, 0, 1..0x80, 0, ..]
            | [0, 1..0x80, 0, 1..0x80, ..]
    );
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    if content.trim_ascii().is_empty() {
        Err(bad_input!("{name} is empty. Name a C source file"))
    } else if utf16 {
        Err(bad_input!("{name} is in UTF-16, which gcc does not read. Save it as UTF-8"))
    } else if content.contains(&0) {
        Err(bad_input!(
            "{name} is a binary file, not C source. Name the .c file that it was built from"
        ))
    } else if ["cc", "cpp", "cxx", "py"].contains(&&*extension) {
        Err(bad_input!("{name} is not C, the only language that covhound reads. Name a .c file"))
    } else {
        Ok((path.canonicalize().map_err(unreadable)?, text))
    }
}

/// The source with another `BOUND`, and with every line where it was. `None` if it defines none.
fn with_bound(source: &[u8], bound: u64) -> Option<Vec<u8>> {
    let bodies = syntax::macro_bodies(source, BOUND);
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
        assert_eq!(with_bound(source.as_bytes(), 50).as_deref(), expected.map(str::as_bytes));
    }
}
