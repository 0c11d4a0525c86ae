//! What is needed around the sources to build them without covhound: flags, headers and stubs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::api::Api;
use crate::model::data_model::DataModel;

/// The folder of [`ManualBuild::files`] that holds the harness, which supplies a test's values.
pub const HARNESS_FOLDER: &str = "harness";

/// What somebody needs to build the subject without covhound.
pub struct ManualBuild {
    /// The words that start the compiler or the interpreter.
    pub command: Vec<String>,
    pub version: String,
    /// These follow the sources on the command line.
    pub flags: Vec<String>,
    /// Changed copies of sources and the harness, each with its name in the output folder.
    pub files: Vec<(String, Vec<u8>)>,
}

/// What exported tests need in order to compile with the sources.
pub struct Scaffolding<'a> {
    pub sources: Vec<SourceFile>,
    /// `None` for a whole program.
    pub library: Option<LibraryScaffolding<'a>>,
    pub data_model: DataModel,
    pub uses_time_zone: bool,
    /// Compiles a file of exported tests with the given flags and with warnings on. Returns the
    /// compiler's messages. If the words of another compiler are given, that one is used.
    pub try_compile: Box<TryCompile<'a>>,
}

type TryCompile<'a> = dyn Fn(&Path, &[String], Option<&[String]>) -> Result<String> + Sync + 'a;

#[derive(Clone)]
pub struct SourceFile {
    /// The name as the user gave it.
    pub name: String,
    pub path: PathBuf,
    /// If a changed copy is built in its place, the copy's name in the output folder.
    pub derived_name: Option<String>,
    /// The flags of this source alone.
    pub flags: Vec<String>,
    /// The names of its own that macros replace, such as `main`, each with its replacement.
    pub renames: BTreeMap<String, String>,
}

pub struct LibraryScaffolding<'a> {
    pub api: &'a Api,
    /// One for each source and each support file.
    pub parts: &'a [Part],
    /// How many of those are sources.
    pub source_count: usize,
    /// What a public test includes.
    pub headers: &'a [Include],
    /// The flags with which it does so, apart from those for all sources.
    pub header_flags: &'a [String],
    /// The functions that the library or a stub defines although libc has one of that name.
    pub shadowing_libc: &'a BTreeSet<String>,
    /// The symbols that the sources, the support files and the stubs give to the linker.
    pub defined: &'a BTreeSet<String>,
    /// The prelude that the headers need too, if inline assembly or vendor keywords were emptied.
    pub neutral_prelude: Option<Header>,
    /// The declarations that the stubs' code relies on.
    pub stub_declarations: &'static str,
    /// The code behind those, which also keeps the heap of a test.
    pub doubles: String,
    /// What must come before that where there is an operating system: files, streams and a large log.
    pub hosted_doubles: String,
    /// The functions of libc that the sources call, each with its symbol. glibc's headers may swap
    /// that for a variant, such as `fopen64`.
    pub needed: BTreeMap<&'a str, &'a str>,
    /// One for each part.
    pub variables: Vec<Variables>,
    /// The functions of libc, such as `malloc`, that the tests replace with their own.
    pub replaced_functions: &'static [&'static str],
    /// The code of a virtual clock, if the library sleeps or reads the time.
    pub clock: Option<String>,
    pub asks_for_terminal: bool,
    pub has_constructors: bool,
}

/// The variables of one source and of its stubs, apart from constants.
#[derive(Default)]
pub struct Variables {
    /// Those that can be named at the end of the source.
    pub names: Vec<String>,
    /// It also has others, such as a static variable of a function.
    pub has_hidden: bool,
}

/// What the tests of one source of a library need.
pub struct Part {
    /// The headers that must come before the source.
    pub preludes: Vec<Header>,
    /// The source has its own macro for one of the replaced functions, so those are replaced by
    /// their assembler labels.
    pub is_relabelled: bool,
    pub stubs: Vec<Stub>,
    pub callbacks: Vec<Stub>,
    /// The hardware registers that have a fixed address.
    pub registers: Vec<String>,
    /// The names of the macros that the source defines.
    pub macros: BTreeSet<String>,
    /// The project's files that the source brings in, by their absolute paths.
    pub included: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Header {
    pub name: &'static str,
    pub text: &'static str,
}

/// The definition of a function or a variable that the sources need and lack.
#[derive(Clone)]
pub struct Stub {
    pub name: String,
    pub text: String,
}

/// What an `#include` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Include {
    /// A header of the project, by its absolute path.
    Project(PathBuf),
    System(String),
}

impl Include {
    pub fn directive(&self) -> String {
        match self {
            Self::System(name) => format!("#include <{name}>"),
            Self::Project(path) => format!("#include \"{}\"", path.display()),
        }
    }
}
