//! Reads the messages of gcc and of the linker.
//!
//! They are read as plain text, because no structured format serves every supported gcc: SARIF
//! needs version 13 and JSON is gone from the newest. The linker has neither. Tools run with
//! `LC_ALL=C`, so the words are always English.

use crate::model::document::words;

use std::path::{Path, PathBuf};

const UNDEFINED_REFERENCE: &str = "undefined reference to ";

/// The words after a message's location that give its kind. `Error` is the assembler's spelling.
const LABELS: [(&str, Kind); 8] = [
    (": error: ", Kind::Error),
    (": fatal error: ", Kind::Error),
    (": internal compiler error: ", Kind::Error),
    (": Error: ", Kind::Error),
    (": warning: ", Kind::Warning),
    (": note: in expansion of macro", Kind::MacroCall),
    (": note: previously used here", Kind::EarlierLabel),
    (":   required from here", Kind::TemplateUse),
];

/// How gcc says that one name was declared in two ways.
const CLASHES: [&str; 6] = [
    "conflicting types for",
    "redeclared as different kind",
    "redefinition of",
    "redeclaration of",
    "static declaration of",
    "defined as wrong kind of tag",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Error,
    Warning,
    UndefinedReference,
    /// Follows an error inside a macro, and points at the macro's call.
    MacroCall,
    /// Follows the error at a `case` label whose value is taken, and points at the label that has it.
    EarlierLabel,
    /// Precedes an error inside a template, and points at the template's use.
    TemplateUse,
}

/// One line of a tool's messages.
pub struct Diagnostic<'a> {
    kind: Kind,
    /// Such as `a.c:3:7`.
    location: &'a str,
    /// The words after the location and the kind.
    pub message: &'a str,
    /// The whole line.
    pub text: &'a str,
}

impl<'a> Diagnostic<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        // gcc indents the source lines that it quotes, and those may hold any words.
        if text.starts_with(' ') {
            return None;
        }
        if let Some(at) = text.find(UNDEFINED_REFERENCE) {
            let (location, message) = text.split_at(at);
            return Some(Self { kind: Kind::UndefinedReference, location, message, text });
        }
        let (at, label, kind) = LABELS
            .iter()
            .filter_map(|&(label, kind)| Some((text.find(label)?, label, kind)))
            .min_by_key(|(at, ..)| *at)?;
        Some(Self { kind, location: &text[..at], message: &text[at + label.len()..], text })
    }

    fn file_and_line(&self) -> Option<(&'a str, usize)> {
        let (rest, last) = self.location.rsplit_once(':')?;
        let with_column =
            rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        with_column.or_else(|| Some((rest, last.parse().ok()?)))
    }

    /// The number of the line that it points at, if that is in the given file.
    pub fn line_in(&self, file: &str) -> Option<usize> {
        self.location.strip_prefix(file)?.split(':').nth(1)?.parse().ok()
    }

    /// The message without its location, which may hold the path of a temporary folder.
    pub fn without_location(&self) -> String {
        match self.kind {
            Kind::Error => format!("error: {}", self.message),
            _ => self.message.into(),
        }
    }
}

fn of_kinds<'a>(output: &'a str, kinds: &[Kind]) -> impl Iterator<Item = Diagnostic<'a>> {
    output.lines().filter_map(Diagnostic::parse).filter(|each| kinds.contains(&each.kind))
}

/// The errors of the compiler, the assembler and the linker, in order.
pub fn errors(output: &str) -> impl Iterator<Item = Diagnostic<'_>> {
    of_kinds(output, &[Kind::Error, Kind::UndefinedReference])
}

/// The symbols that the linker found no definition of.
pub fn undefined_symbols(output: &str) -> impl Iterator<Item = &str> {
    of_kinds(output, &[Kind::UndefinedReference])
        .filter_map(|each| words(&each.message.as_bytes()[UNDEFINED_REFERENCE.len()..]).next())
}

/// The names that the compiler saw declared in two ways that do not agree.
pub fn clashing_names(output: &str) -> impl Iterator<Item = &str> {
    of_kinds(output, &[Kind::Error])
        .filter(|error| CLASHES.iter().any(|clash| error.message.contains(clash)))
        .filter_map(|error| {
            // The last word of the first quotation, since that may be `struct name`.
            let quoted = error.message.split('\'').nth(1)?;
            words(quoted.as_bytes()).last()
        })
}

/// The functions that were called without a declaration. That is an error from gcc 14 on.
pub fn undeclared_functions(output: &str) -> impl Iterator<Item = &str> {
    of_kinds(output, &[Kind::Error, Kind::Warning]).filter_map(|each| {
        each.message.strip_prefix("implicit declaration of function '")?.split('\'').next()
    })
}

/// The options, such as `-Wunused-parameter`, of the warnings.
pub fn warning_options(output: &str) -> impl Iterator<Item = String> {
    of_kinds(output, &[Kind::Warning]).filter_map(|warning| {
        let (_, option) = warning.message.rsplit_once(" [-W")?;
        Some(format!("-W{}", option.strip_suffix(']')?.trim_end_matches('=')))
    })
}

/// A line of one of several files: the file's index, and the line's number.
pub type FileLine = (usize, usize);

/// Where an error may have its cause.
#[derive(Debug, Default, PartialEq)]
pub struct ErrorLines {
    /// Its own line, the calls of macros that it came through, and for an error in another file
    /// the uses of templates that led there.
    pub lines: Vec<FileLine>,
    /// If it is a `case` label with the value of an earlier one, those lines for the earlier one.
    pub earlier_label: Option<Vec<FileLine>>,
}

/// For each error, the lines of `files` that may have caused it. Their paths must be canonical.
pub fn lines_behind_errors(output: &str, files: &[PathBuf]) -> Vec<ErrorLines> {
    let mut errors: Vec<ErrorLines> = Vec::new();
    let mut template_uses = Vec::new();
    for diagnostic in output.lines().filter_map(Diagnostic::parse) {
        let line = diagnostic.file_and_line().and_then(|(path, line)| {
            // A header is reported by the way that led to it, which may go up a folder and down.
            let path = Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
            Some((files.iter().position(|file| *file == path)?, line))
        });
        match (diagnostic.kind, errors.last_mut()) {
            (Kind::Error, _) => {
                let uses = std::mem::take(&mut template_uses);
                let lines = line.map_or(uses, |line| vec![line]);
                errors.push(ErrorLines { lines, earlier_label: None });
            }
            (Kind::EarlierLabel, Some(error)) => error.earlier_label = Some(Vec::from_iter(line)),
            (Kind::MacroCall, Some(error)) => {
                error.earlier_label.as_mut().unwrap_or(&mut error.lines).extend(line);
            }
            (Kind::TemplateUse, _) => template_uses.extend(line),
            _ => {}
        }
    }
    errors
}

/// Whether gcc failed because its C++ compiler is not installed.
pub fn lacks_cpp_compiler(output: &str) -> bool {
    output.contains("cc1plus'")
}

/// Whether the linker found a symbol defined twice.
pub fn has_duplicate_symbol(output: &str) -> bool {
    output.contains("multiple definition")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_from_lines_that_only_hold_the_word() {
        let output = "a.c: In function 'on_error':\n\
                      a.c:3:7: error: 'x' undeclared\n    3 |   puts(\"b: error: no\");\n\
                      a.c:4:1: warning: #warning c: error: no [-Wcpp]\n\
                      a.c:5:2: fatal error: b.h: No such file or directory\n\
                      a.s:9: Error: no such instruction: `wfi'\n\
                      a.c:(.text+0x5): undefined reference to `missing'\n";
        let found: Vec<_> = errors(output).map(|error| error.without_location()).collect();
        assert_eq!(
            found,
            [
                "error: 'x' undeclared",
                "error: b.h: No such file or directory",
                "error: no such instruction: `wfi'",
                "undefined reference to `missing'",
            ]
        );
        assert!(undefined_symbols(output).eq(["missing"]));
    }

    #[test]
    fn an_error_is_traced_through_macros_and_templates() {
        let output = "m.h:2:9: error: invalid operands\n\
                      a.c:7:3: note: in expansion of macro 'TWICE'\n\
                      a.c:11:5:   required from here\n\
                      t.h:4:1: error: no match\n\
                      a.c:12:5:   required from here\n\
                      a.c:20:1: error: expected ';'\n";
        let errors = lines_behind_errors(output, &["a.c".into()]);
        let lines: Vec<_> = errors.into_iter().map(|error| error.lines).collect();
        assert_eq!(lines, [[(0, 7)], [(0, 11)], [(0, 20)]]);
    }

    #[test]
    fn clashes_give_their_names_and_warnings_their_options() {
        let output = "t.c:1:8: error: redefinition of 'struct world'\n\
                      t.c:2:5: error: conflicting types for 'pause'; have 'int(int)'\n\
                      t.c:3:5: error: implicit declaration of function 'read'\n\
                      a.c:4:5: warning: may fall through [-Wimplicit-fallthrough=]\n";
        assert!(clashing_names(output).eq(["world", "pause"]));
        assert!(undeclared_functions(output).eq(["read"]));
        assert!(warning_options(output).eq(["-Wimplicit-fallthrough"]));
    }
}
