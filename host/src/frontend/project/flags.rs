//! Translates a project's compiler command, which may be a cross compiler's, for the host's gcc.

use std::collections::BTreeSet;
use std::path::Path;

use super::database::Compilation;
use super::libc_headers;
use super::options::{self, Meaning, ParsedOption};
use super::paths::starts_as_on_windows;
use super::target::TargetCompiler;

/// Among the flags that are kept, these change the target's data model too.
const DATA_MODEL_ENDINGS: [&str; 2] = ["signed-char", "short-enums"];

/// Translates commands one by one, and gathers what the user should know about them all.
#[derive(Default)]
pub struct Translator {
    /// One for each command so far.
    pub compilers: Vec<TargetCompiler>,
    // Each of these holds what was left out for one reason.
    for_target: BTreeSet<String>,
    unknown: BTreeSet<String>,
    libc_folders: BTreeSet<String>,
    foreign_paths: BTreeSet<String>,
}

impl Translator {
    /// The flags to keep of a compilation's `command`, each joined to its argument.
    pub fn translate(&mut self, command: &[String], compilation: &Compilation) -> Vec<String> {
        let (program, options) = parse(command, compilation);
        let flags = options.iter().filter_map(machine_flag).collect();
        self.compilers.push(TargetCompiler { program, flags });
        let is_root = |option: &&ParsedOption| option.meaning == Meaning::SystemRoot;
        let root = options.iter().rfind(is_root).map_or("", |option| &option.argument);
        let mut prefix = "";
        let mut kept = Vec::new();
        for ParsedOption { meaning, argument, written } in &options {
            match *meaning {
                Meaning::Folder(option) => {
                    let under_root =
                        argument.strip_prefix('=').or(argument.strip_prefix("$SYSROOT"));
                    let folder =
                        under_root.map_or(argument.clone(), |rest| format!("{root}{rest}"));
                    kept.extend(self.folder_flag(option, &folder, compilation));
                }
                Meaning::Prefix => prefix = argument,
                Meaning::FolderAfterPrefix(option) => {
                    kept.extend(self.folder_flag(
                        option,
                        &format!("{prefix}{argument}"),
                        compilation,
                    ));
                }
                Meaning::ForcedHeader(option) => {
                    kept.extend(self.header_flag(option, argument, compilation));
                }
                Meaning::Macro(option) => kept.push(format!("{option}{argument}")),
                Meaning::Standard => match options::standard(argument) {
                    Some(name) => kept.push(format!("-std={name}")),
                    None => self.unknown.extend([written.clone()]),
                },
                Meaning::Kept => kept.push(written.clone()),
                // The data model takes the place of this flag.
                Meaning::ForTarget if written == "-m32" => {}
                Meaning::SystemRoot | Meaning::ForTarget => {
                    self.for_target.extend([written.clone()])
                }
                Meaning::Unknown => self.unknown.extend([written.clone()]),
                Meaning::Harmless => {}
            }
        }
        kept
    }

    fn folder_flag(
        &mut self,
        option: &str,
        written: &str,
        compilation: &Compilation,
    ) -> Option<String> {
        let folder = compilation.locate(written);
        let name = compilation.name_of(written);
        if is_foreign(&name) {
            self.foreign_paths.insert(written.into());
            return None;
        }
        let is_projects = Path::new(&name).is_relative() && matches!(option, "-I" | "-iquote");
        // A folder that only `#include "..."` looks in hides none of the host's headers.
        if option == "-iquote" || !libc_headers::are_in(&folder, is_projects) {
            return Some(format!("{option}{name}"));
        }
        self.libc_folders.insert(name.clone());
        // The project's own headers may lie beside those, so such a folder is still searched last.
        is_projects.then(|| format!("-idirafter{name}"))
    }

    /// A header that is not in the folder of the compilation stays as it is written, since the
    /// compiler may find it elsewhere, as it does for `-include stdint.h`.
    fn header_flag(
        &mut self,
        option: &str,
        written: &str,
        compilation: &Compilation,
    ) -> Option<String> {
        let header = compilation.locate(written);
        if header.exists() {
            Some(format!("{option}{}", compilation.name_of(written)))
        } else if starts_as_on_windows(written) {
            self.foreign_paths.insert(written.into());
            None
        } else {
            Some(format!("{option}{}", written.replace('\\', "/")))
        }
    }

    /// Tells the user how the build differs from the project's.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (what, items, remedy) in [
            ("flags for the target were dropped", &self.for_target, ""),
            (
                "flags that covhound does not know were dropped",
                &self.unknown,
                ". If gcc needs one of them, put it after `--`",
            ),
            ("the host's C library is used in place of the headers in", &self.libc_folders, ""),
            ("paths that are not on this machine were dropped", &self.foreign_paths, ""),
        ] {
            if !items.is_empty() {
                let items: Vec<_> = items.iter().map(String::as_str).collect();
                notes.push(format!("{what}: {}{remedy}", items.join(" ")));
            }
        }
        notes
    }
}

/// The compiler of a command, and its options in the order in which the preprocessor takes them.
fn parse(command: &[String], compilation: &Compilation) -> (String, Vec<ParsedOption>) {
    let is_source =
        |word: &str| !word.starts_with('-') && compilation.name_of(word) == compilation.source;
    // A wrapper such as ccache may come before the compiler, which is the last leading word.
    let mut words = command.iter().peekable();
    let mut compiler = String::new();
    let mut is_microsofts = false;
    while !is_microsofts
        && let Some(program) = words.next_if(|word| !word.starts_with('-') && !is_source(word))
    {
        let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        is_microsofts = matches!(name.trim_end_matches(".exe"), "cl" | "clang-cl");
        compiler.clone_from(program);
    }
    let words = words.filter(|word| !is_source(word));
    let words =
        words.map(|word| if is_microsofts { options::from_microsoft(word) } else { word.clone() });

    let mut parsed: Vec<ParsedOption> = Vec::new();
    let mut words = unwrapped(words).into_iter();
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            parsed.push(options::parse(&word, || words.next()));
        } else if let Some(last) = parsed.last_mut().filter(|last| last.meaning == Meaning::Unknown)
        {
            last.written += &format!(" {word}");
        }
    }
    (compiler, parsed)
}

/// The option as one word, if it chooses the processor or its data model. The cross compiler is run
/// with these, so none of them may name a file or a program.
fn machine_flag(ParsedOption { meaning, argument, written }: &ParsedOption) -> Option<String> {
    let name = written.trim_start_matches('-').split(['=', ' ']).next()?;
    match meaning {
        Meaning::ForTarget if name == "target" || name == "cpu" => {
            Some(format!("--{name}={argument}"))
        }
        // The small form of newlib is a part of the choice, whereas its system calls are not.
        Meaning::ForTarget if name == "specs" => {
            argument.ends_with("nano.specs").then(|| "--specs=nano.specs".into())
        }
        Meaning::ForTarget if written.starts_with("-m") || written.starts_with("-E") => {
            Some(written.clone())
        }
        Meaning::Kept if DATA_MODEL_ENDINGS.iter().any(|end| written.ends_with(end)) => {
            Some(written.clone())
        }
        _ => None,
    }
}

/// Whether a located path is still on a drive of Windows, as `/c:/tools` is.
fn is_foreign(path: &str) -> bool {
    path.strip_prefix('/').is_some_and(starts_as_on_windows)
}

/// Takes the options out of `-Wp,`, `-Xpreprocessor` and `-Xclang`. The driver passes those on after
/// all others, so `-Wp,-DN=1 -DN=2` gives 1.
fn unwrapped(mut words: impl Iterator<Item = String>) -> Vec<String> {
    let mut direct = Vec::new();
    let mut passed_on = Vec::new();
    while let Some(word) = words.next() {
        if let Some(list) = word.strip_prefix("-Wp,") {
            passed_on.extend(list.split(',').map(String::from));
        } else if word == "-Xpreprocessor" || word == "-Xclang" {
            passed_on.extend(words.next());
        } else {
            direct.push(word);
        }
    }
    [direct, passed_on].concat()
}
