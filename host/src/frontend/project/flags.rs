//! Translates a project's compiler command, which may be a cross compiler's, for the host's gcc.

use std::collections::BTreeSet;
use std::path::Path;

use super::database::Compilation;
use super::libc_headers;
use super::options::{self, Meaning, ParsedOption};
use super::paths::starts_as_on_windows;

/// In a compiler's name or flags, these suggest a target whose `long` has fewer than 64 bits.
const NARROW_LONG: [&str; 10] =
    ["arm", "thumb", "cortex-m", "avr", "msp430", "riscv32", "rv32", "xtensa", "-m32", "i686"];
/// These suggest a target whose `char` is unsigned.
const UNSIGNED_CHAR: [&str; 8] =
    ["arm", "thumb", "cortex", "aarch64", "riscv", "rv32", "xtensa", "powerpc"];

/// Translates commands one by one, and gathers what the user should know about them all.
#[derive(Default)]
pub struct Translator {
    compilers: BTreeSet<String>,
    // Each of these holds what was left out for one reason.
    for_target: BTreeSet<String>,
    unknown: BTreeSet<String>,
    libc_folders: BTreeSet<String>,
    foreign_paths: BTreeSet<String>,
}

impl Translator {
    /// The flags to keep of a compilation's `command`, each joined to its argument.
    pub fn translate(&mut self, command: &[String], compilation: &Compilation) -> Vec<String> {
        let options = self.parse(command, compilation);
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
                Meaning::SystemRoot | Meaning::ForTarget => {
                    self.for_target.extend([written.clone()])
                }
                Meaning::Unknown => self.unknown.extend([written.clone()]),
                Meaning::Harmless => {}
            }
        }
        kept
    }

    /// The options of a command, in the order in which the preprocessor takes them.
    fn parse(&mut self, command: &[String], compilation: &Compilation) -> Vec<ParsedOption> {
        let is_source =
            |word: &str| !word.starts_with('-') && compilation.name_of(word) == compilation.source;
        // A wrapper such as ccache may come before the compiler, so every leading word is noted.
        let mut words = command.iter().peekable();
        let mut is_microsofts = false;
        while !is_microsofts
            && let Some(program) = words.next_if(|word| !word.starts_with('-') && !is_source(word))
        {
            let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
            is_microsofts = matches!(name.trim_end_matches(".exe"), "cl" | "clang-cl");
            self.compilers.insert(name);
        }
        let words = words.filter(|word| !is_source(word));
        let words = words
            .map(|word| if is_microsofts { options::from_microsoft(word) } else { word.clone() });

        let mut parsed: Vec<ParsedOption> = Vec::new();
        let mut words = unwrapped(words).into_iter();
        while let Some(word) = words.next() {
            if word.starts_with('-') {
                parsed.push(options::parse(&word, || words.next()));
            } else if let Some(last) =
                parsed.last_mut().filter(|last| last.meaning == Meaning::Unknown)
            {
                last.written += &format!(" {word}");
            }
        }
        parsed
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

    /// Tells the user how the build differs from the project's. `is_char_sign_set` means that every
    /// source has a flag that says whether `char` is signed.
    pub fn notes(&self, is_char_sign_set: bool) -> Vec<String> {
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
        if self.target_matches(&NARROW_LONG) {
            let note = "`long` and pointers have 64 bits here and fewer on the target, \
                        so code that depends on that behaves otherwise";
            notes.push(note.into());
        }
        if self.target_matches(&UNSIGNED_CHAR) && !is_char_sign_set && cfg!(target_arch = "x86_64")
        {
            let note = "`char` is signed here and unsigned on the target. \
                        Add `-- -funsigned-char` to match it";
            notes.push(note.into());
        }
        notes
    }

    /// `armv8` is passed over, because it holds `arm` and usually names a 64-bit target.
    fn target_matches(&self, hints: &[&str]) -> bool {
        let mut words = self.compilers.iter().chain(&self.for_target);
        words.any(|word| !word.contains("armv8") && hints.iter().any(|hint| word.contains(hint)))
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
