//! Which of a library's headers are public, and what a file that includes them can see.
//!
//! A header is *internal* if its name says so, or if the library itself calls nearly all of its
//! functions, most of them from another source. Such a header exists so that the sources can reach
//! each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::preprocessed::Preprocessed;
use super::source::{DEBUG_FLAGS, Examined, NEUTRAL_PRELUDE, preprocess};
use crate::frontend::c::compiler::{Compiler, EPILOGUES};
use crate::frontend::c::runtime;
use crate::frontend::c::sources::Source;
use crate::frontend::scaffolding::Include;
use crate::model::document::words;

const INTERNAL_WORDS: [&str; 6] = ["internal", "private", "priv", "impl", "int", "p"];

#[derive(Default)]
pub struct Headers {
    /// What a public test includes, in order.
    pub includes: Vec<Include>,
    /// The project's files that those bring in.
    pub files: BTreeSet<PathBuf>,
    /// The flags with which they are read, which are those of all sources together.
    pub flags: Vec<String>,
    /// The macros that are then defined.
    preprocessed: Preprocessed,
    /// An object whose debug information has the types that are then known.
    pub object: Option<PathBuf>,
    pub internal: BTreeSet<PathBuf>,
    /// The library has public headers. A record that those do not define is then hidden on purpose.
    pub declares_functions: bool,
}

impl Headers {
    pub fn define_macro(&self, name: &str) -> bool {
        self.preprocessed.macros.contains_key(name)
    }

    /// Whether a macro means to a public test what it means to a source. It may not if the sources
    /// are built with different flags.
    pub fn agree_on_macro(&self, name: &str, source: &Preprocessed) -> bool {
        let mut waiting = vec![name];
        let mut compared = BTreeSet::new();
        while let Some(next) = waiting.pop() {
            let body = source.body_of_macro(next);
            if body != self.preprocessed.body_of_macro(next) {
                return false;
            }
            waiting.extend(
                words(body.unwrap_or_default().as_bytes()).filter(|&word| compared.insert(word)),
            );
        }
        true
    }
}

pub fn has_internal_name(header: &Path) -> bool {
    let stem = header.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let parts: Vec<_> = stem.split(['_', '-', '.']).collect();
    let is_whole_word = |word: &str| word.len() > 3 && parts.contains(&word);
    let is_suffix = |word: &str| parts.len() > 1 && parts.last() == Some(&word);
    INTERNAL_WORDS.iter().any(|word| is_whole_word(word) || is_suffix(word))
}

/// The first `source_count` of `examined` are the library's, and the rest are support files.
pub fn find(compiler: &Compiler, examined: &[Examined], source_count: usize) -> Result<Headers> {
    let sources = &examined[..source_count];
    let declaring = functions_by_header(examined);
    let mut internal = BTreeSet::new();
    for (header, functions) in &declaring {
        if has_internal_name(header) || serves_library(sources, functions) {
            internal.insert(header.to_path_buf());
        }
    }
    // Functions that all call each other must still be reached somehow.
    if declaring.keys().all(|header| internal.contains(*header)) {
        internal.retain(|header| has_internal_name(header));
    }

    let public: BTreeSet<_> =
        declaring.into_keys().filter(|each| !internal.contains(*each)).collect();
    let mut list =
        IncludeList { includes: Vec::new(), covered: BTreeSet::new(), internal: &internal };
    for each in examined {
        list.add_unit(each, &public);
    }
    let declares_functions = !public.is_empty();
    let needed = list.includes.clone();
    for each in examined {
        list.add_system_headers(each);
    }

    let mut flags = Vec::new();
    for flag in examined.iter().flat_map(|each| &each.source.flags) {
        if !flags.contains(flag) {
            flags.push(flag.clone());
        }
    }
    // The sources' system headers give names such as `size_t`, but may clash with each other.
    for includes in [list.includes, needed] {
        if let Some(headers) = try_includes(compiler, examined, includes, flags.clone())? {
            return Ok(Headers { internal, declares_functions, ..headers });
        }
    }
    Ok(Headers { internal, flags, ..Headers::default() })
}

/// Whether a header that declares these functions is there for the library's own sources. A name
/// that starts with an underscore is not meant for users, whether or not anything calls it.
fn serves_library(sources: &[Examined], functions: &BTreeSet<&str>) -> bool {
    let is_shared = |name: &str| {
        name.starts_with('_') || sources.iter().any(|each| each.symbols.needed.contains(name))
    };
    let is_called = |name: &str| {
        is_shared(name) || sources.iter().any(|each| each.prototypes.called.contains(name))
    };
    let shared = functions.iter().filter(|name| is_shared(name)).count();
    let called = functions.iter().filter(|name| is_called(name)).count();
    2 * shared > functions.len() && 10 * called >= 9 * functions.len()
}

/// For each header, those of the functions and variables that it declares which a source defines.
fn functions_by_header(examined: &[Examined]) -> BTreeMap<&Path, BTreeSet<&str>> {
    let is_defined =
        |name: &String| examined.iter().any(|each| each.symbols.defined.contains(name));
    let mut found: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for each in examined {
        for (name, files) in each.prototypes.declared_in.iter().filter(|(name, _)| is_defined(name))
        {
            // A variable that nothing else uses does not make a header public.
            if each.prototypes.is_function(name) {
                for header in
                    files.iter().filter(|file| file.extension().is_some_and(|end| end == "h"))
                {
                    found.entry(header.as_path()).or_default().insert(name.as_str());
                }
            }
        }
    }
    found
}

struct IncludeList<'a> {
    includes: Vec<Include>,
    /// The project's files that `includes` brings in.
    covered: BTreeSet<PathBuf>,
    internal: &'a BTreeSet<PathBuf>,
}

impl IncludeList<'_> {
    /// Takes the source's includes in their order, until its public headers are all there. An
    /// earlier include may be one that those depend on.
    fn add_unit(&mut self, unit: &Examined, public: &BTreeSet<&Path>) {
        let files = unit.preprocessed.files.iter().map(|file| file.path.as_path());
        let wanted: Vec<_> = files.filter(|file| public.contains(file)).collect();
        let mut waiting: Vec<_> = includes_of(unit, &unit.source.path).rev().collect();
        let mut opened = BTreeSet::new();
        while !wanted.iter().all(|header| self.covered.contains(*header)) {
            match waiting.pop() {
                Some(Include::Project(path))
                    if self.internal.contains(path) || has_internal_name(path) =>
                {
                    if opened.insert(path) {
                        waiting.extend(includes_of(unit, path).rev());
                    }
                }
                Some(include) => self.add(unit, include),
                None => break,
            }
        }
    }

    fn add(&mut self, unit: &Examined, include: &Include) {
        let is_there = match include {
            Include::Project(path) => self.covered.contains(path),
            Include::System(_) => self.includes.contains(include),
        };
        if is_there {
            return;
        }
        self.includes.push(include.clone());
        let mut waiting = vec![include];
        while let Some(next) = waiting.pop() {
            if let Include::Project(path) = next
                && self.covered.insert(path.clone())
            {
                waiting.extend(includes_of(unit, path));
            }
        }
    }

    fn add_system_headers(&mut self, unit: &Examined) {
        for include in includes_of(unit, &unit.source.path) {
            if matches!(include, Include::System(_)) {
                self.add(unit, include);
            }
        }
    }
}

fn includes_of<'a>(
    unit: &'a Examined,
    file: &'a Path,
) -> impl DoubleEndedIterator<Item = &'a Include> {
    let includes = unit.preprocessed.includes.iter();
    includes.filter(move |(holder, _)| holder == file).map(|(_, include)| include)
}

/// `None` if a file with these includes does not compile.
fn try_includes(
    compiler: &Compiler,
    examined: &[Examined],
    includes: Vec<Include>,
    flags: Vec<String>,
) -> Result<Option<Headers>> {
    let path = compiler.folder.path(format!("{EPILOGUES}/public.c"));
    let text: String = includes.iter().map(|include| include.directive() + "\n").collect();
    runtime::write(&path, text.as_bytes())?;

    let mut preludes = Vec::new();
    if examined.iter().any(|each| each.is_neutralised) {
        preludes.push(compiler.folder.path("library").join(NEUTRAL_PRELUDE));
    }
    let source = Source { name: "public.c".into(), path, flags, preludes, ..Source::default() };
    let object = compiler.folder.path("Public.o");
    let mut command = compiler.command_for(&source);
    command.args(DEBUG_FLAGS).args(["-c", "-o"]).arg(&object);
    if !compiler.try_cached(&mut command, std::slice::from_ref(&object))?.succeeded() {
        return Ok(None);
    }

    let preprocessed = preprocess(compiler, &source)?;
    Ok(Some(Headers {
        includes,
        files: preprocessed.files.iter().map(|file| file.path.clone()).collect(),
        flags: source.flags,
        preprocessed,
        object: Some(object),
        ..Headers::default()
    }))
}

#[test]
fn a_header_can_say_by_its_name_that_it_is_internal() {
    let is_internal = |name: &&str| has_internal_name(Path::new(name));
    assert!(["src/db_internal.h", "private.h", "db-impl.h", "db_p.h"].iter().all(is_internal));
    assert!(!["int.h", "print.h", "int_set.h", "internal/db.h"].iter().any(is_internal));
}
