//! Splits a compiler's command line into words, and expands its response files.

use std::path::PathBuf;

use crate::sys::text::without_byte_order_mark;

/// Real builds nest response files two or three deep. A file that names itself ends here.
const DEEPEST_NESTING: usize = 16;

/// The rules by which a command line is split.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    Windows,
}

impl Shell {
    /// Returns `None` if a quotation is never closed.
    pub fn split(self, line: &str) -> Option<Vec<String>> {
        match self {
            Self::Posix => shlex::split(line),
            Self::Windows => split_as_windows_does(line),
        }
    }

    /// Replaces each `@FILE` with the words in that file. `locate` finds a file by its name, which
    /// is relative to the folder of the compilation even inside another response file. An error
    /// says which file could not be used.
    pub fn expand(
        self,
        words: Vec<String>,
        locate: &impl Fn(&str) -> PathBuf,
    ) -> Result<Vec<String>, String> {
        self.expand_within(words, locate, DEEPEST_NESTING)
    }

    fn expand_within(
        self,
        words: Vec<String>,
        locate: &impl Fn(&str) -> PathBuf,
        levels_left: usize,
    ) -> Result<Vec<String>, String> {
        let mut expanded = Vec::new();
        for word in words {
            let Some(name) = word.strip_prefix('@') else {
                expanded.push(word);
                continue;
            };
            let complaint = |cause: &str| format!("its response file {name} {cause}");
            if levels_left == 0 {
                return Err(complaint("includes itself"));
            }
            let bytes = std::fs::read(locate(name))
                .map_err(|error| complaint(&format!("cannot be read: {error}")))?;
            let text = without_byte_order_mark(&bytes).map_err(|_| complaint("is in UTF-16"))?;
            let text = String::from_utf8_lossy(text).replace('\r', " ");
            let inner = self.split(&text).ok_or_else(|| complaint("has an unclosed quotation"))?;
            expanded.extend(self.expand_within(inner, locate, levels_left - 1)?);
        }
        Ok(expanded)
    }
}

/// On Windows a backslash separates folders. It is an escape only in a run that ends at a quote.
fn split_as_windows_does(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut backslashes = 0;
    for letter in line.chars() {
        if letter.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
        } else if letter == '"' {
            // Each pair of backslashes stands for one, and an odd one escapes the quote.
            let word = word.get_or_insert_default();
            word.truncate(word.len() - usize::div_ceil(backslashes, 2));
            if backslashes % 2 == 1 {
                word.push('"');
            } else {
                is_quoted = !is_quoted;
            }
        } else {
            word.get_or_insert_default().push(letter);
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    (!is_quoted).then_some(words)
}

#[test]
fn a_windows_command_keeps_the_backslashes_of_its_paths() {
    let line = r#"C:\gcc\bin\gcc.exe -I"C:\My Project\inc\\" -DNAME=\"a\" "" ..\a.c"#;
    let words = [r"C:\gcc\bin\gcc.exe", r"-IC:\My Project\inc\", r#"-DNAME="a""#, "", r"..\a.c"];
    assert_eq!(Shell::Windows.split(line).unwrap(), words);
    assert_eq!(Shell::Windows.split("gcc \"a.c"), None);
}
