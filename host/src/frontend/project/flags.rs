//! Translates a project's compiler command, which may be a cross compiler's, for the host's gcc.

use std::collections::BTreeSet;
use std::path::Path;

/// Options whose argument is a path, which may be relative to the folder of the compilation.
const WITH_A_PATH: [&str; 6] = ["-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I"];
const WITH_A_MACRO: [&str; 2] = ["-D", "-U"];
/// The starts of the other flags that change what a source means.
const KEPT: [&str; 10] = [
    "-std=",
    "-ansi",
    "-fsigned-char",
    "-funsigned-char",
    "-fcommon",
    "-fwrapv",
    "-fshort-enums",
    "-fgnu89-inline",
    "-fms-extensions",
    "-pthread",
];
/// These choose a machine or its libraries, so the user is told that they were dropped. Flags for
/// warnings, output and optimisation are dropped in silence.
const FOR_THE_TARGET: [&str; 6] = ["-m", "--target", "-target", "--specs", "-specs", "--sysroot"];
/// Options that are dropped together with the word after them.
const WITH_AN_ARGUMENT: [&str; 9] =
    ["-o", "-MF", "-MT", "-MQ", "-x", "-target", "--sysroot", "-Xclang", "-T"];
/// In a compiler's name or flags, these suggest a target whose `long` has fewer than 64 bits.
const NARROW_LONG: [&str; 10] =
    ["arm", "thumb", "cortex-m", "avr", "msp430", "riscv32", "rv32", "xtensa", "-m32", "i686"];
/// These suggest a target whose `char` is unsigned.
const UNSIGNED_CHAR: [&str; 8] =
    ["arm", "thumb", "cortex", "aarch64", "riscv", "rv32", "xtensa", "powerpc"];

/// A path relative to the current folder if it lies there, so that a suite can move with its
/// project. Any other path is absolute.
pub fn portable_path(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or(path.into());
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let near = path.strip_prefix(here).unwrap_or(&path);
    if near.as_os_str().is_empty() { ".".into() } else { near.to_string_lossy().into_owned() }
}

/// Translates commands one by one, and gathers what they reveal about the project's target.
#[derive(Default)]
pub struct Translator {
    compilers: BTreeSet<String>,
    /// The flags for the target that were left out.
    dropped: BTreeSet<String>,
}

impl Translator {
    /// The flags to keep of a command that ran in `directory`, each joined to its argument.
    pub fn translate(&mut self, command: &[String], directory: &Path) -> Vec<String> {
        self.note_compiler(command);
        let mut words = command.iter().skip(1).flat_map(|word| expanded(word, directory));
        let mut kept = Vec::new();
        while let Some(word) = words.next() {
            let mut options = WITH_A_PATH.iter().chain(&WITH_A_MACRO);
            if let Some(option) = options.find(|option| word.starts_with(**option)) {
                let argument = match &word[option.len()..] {
                    "" => words.next().unwrap_or_default(),
                    joined => joined.into(),
                };
                kept.push(joined_flag(option, &argument, directory));
            } else if starts_with_any(&word, &KEPT) {
                kept.push(word);
            } else {
                let mut flag = word;
                if WITH_AN_ARGUMENT.contains(&flag.as_str())
                    && let Some(argument) = words.next()
                {
                    flag = format!("{flag} {argument}");
                }
                if starts_with_any(&flag, &FOR_THE_TARGET) {
                    self.dropped.insert(flag);
                }
            }
        }
        kept
    }

    /// A wrapper such as ccache may come before the compiler, so every leading word is noted.
    fn note_compiler(&mut self, command: &[String]) {
        let programs =
            command.iter().take_while(|word| !word.starts_with('-') && !word.ends_with(".c"));
        let names = programs.filter_map(|program| program.rsplit('/').next());
        self.compilers.extend(names.map(String::from));
    }

    /// Tells the user how the host differs from the target. `is_char_sign_set` means that every
    /// source has a flag that says whether `char` is signed.
    pub fn notes(&self, is_char_sign_set: bool) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.dropped.is_empty() {
            let dropped: Vec<_> = self.dropped.iter().map(String::as_str).collect();
            notes.push(format!("flags for the target were dropped: {}", dropped.join(" ")));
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
        let mut words = self.compilers.iter().chain(&self.dropped);
        words.any(|word| !word.contains("armv8") && hints.iter().any(|hint| word.contains(hint)))
    }
}

fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}

/// The words in the response file that `@FILE` names. Any other word stands for itself.
fn expanded(word: &str, directory: &Path) -> Vec<String> {
    if let Some(file) = word.strip_prefix('@')
        && let Ok(text) = std::fs::read_to_string(directory.join(file))
        && let Some(words) = shlex::split(&text)
    {
        return words;
    }
    vec![word.into()]
}

/// An option and its argument as one word. A path that is not in `directory` stays as it is
/// written, since the compiler may find it elsewhere, as it does for `-include stdint.h`.
fn joined_flag(option: &str, argument: &str, directory: &Path) -> String {
    let path = directory.join(argument);
    if WITH_A_PATH.contains(&option) && (path.exists() || option == "-I") {
        format!("{option}{}", portable_path(&path))
    } else {
        format!("{option}{argument}")
    }
}
