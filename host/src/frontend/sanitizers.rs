//! A build under AddressSanitizer and UBSan, and how to read what it prints.

use std::path::PathBuf;

use super::scaffolding::SourceFile;
use super::subject::Sites;
use crate::model::coverage::Place;
use crate::sys::text::visible;

const UBSAN_MARK: &str = ": runtime error: ";
const ASAN_MARK: &str = "ERROR: AddressSanitizer: ";

pub enum Sanitizers {
    /// The language has no undefined behaviour to look for.
    NotNeeded,
    /// The compiler cannot build with them.
    Unavailable,
    Built(SanitizedProgram),
}

pub struct SanitizedProgram {
    pub path: PathBuf,
    pub(super) sources: Vec<SourceFile>,
    /// The folder in which gcc ran. The project's headers are named from there.
    pub(super) base: PathBuf,
    /// The sanitizers print only addresses, since they take a tenth of a second to find the lines.
    pub(super) sites: Sites,
}

/// The first error that a sanitizer found in a run.
#[derive(Clone)]
pub struct SanitizerReport {
    pub place: Option<Place>,
    pub detail: String,
}

impl SanitizerReport {
    pub fn is_about_null(&self) -> bool {
        self.detail.contains("null") || self.detail == "SEGV"
    }

    pub fn is_about_division(&self) -> bool {
        self.detail == "division by zero"
    }

    /// Whether a number did not fit its type, or the operation that it was given to.
    pub fn is_about_arithmetic(&self) -> bool {
        ["cannot be represented", "shift", "outside the range", "not a valid argument"]
            .iter()
            .any(|words| self.detail.contains(words))
    }
}

impl std::fmt::Display for SanitizerReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.detail)
    }
}

impl SanitizedProgram {
    /// Whether the run gave up because a hardware register of the subject has an address that
    /// AddressSanitizer uses itself. runtime/library/driver.c prints these words.
    pub fn clashes_with_register(&self, stderr: &str) -> bool {
        stderr.contains("a register lies in shadow memory")
    }

    /// The error is placed at the first line of its stack trace that is in the subject's sources.
    /// UBSan prints no trace, so its error may also lie in a header's inline function.
    pub fn read_report(&self, stderr: &str) -> Option<SanitizerReport> {
        let mut lines = stderr.lines();
        let heading = lines.find(|line| line.contains(UBSAN_MARK) || line.contains(ASAN_MARK))?;
        let place = self.place_in(heading);
        let place = place.or_else(|| lines.find_map(|line| self.place_of_frame(line)));
        let place = place.or_else(|| self.place_in_header(heading));
        Some(SanitizerReport { place, detail: visible(detail(heading)) })
    }

    /// A frame reads `#1 0x5555555592f1 (PROGRAM+0x52f1)`. It is `None` unless that is in a source.
    fn place_of_frame(&self, line: &str) -> Option<Place> {
        let (_, rest) = line.split_once(&format!("/{}+0x", self.path.file_name()?.display()))?;
        let address = u32::from_str_radix(rest.split(')').next()?, 16).ok()?;
        // The address lies within its instruction, and a site lies just after one.
        let place = (self.sites)(address + 1)?;
        self.sources.iter().any(|source| source.name == place.file).then_some(place)
    }

    /// UBSan's heading starts with `path:line:column`.
    fn place_in_header(&self, heading: &str) -> Option<Place> {
        let (position, _) = heading.split_once(UBSAN_MARK)?;
        let (position, _column) = position.rsplit_once(':')?;
        let (path, line) = position.rsplit_once(':')?;
        let path = self.base.join(path);
        let file = path.strip_prefix(&self.base).unwrap_or(&path).to_string_lossy().into_owned();
        let is_header = path.extension().is_some_and(|extension| extension == "h");
        let is_of_system = path.starts_with("/usr") && !path.starts_with(&self.base);
        (is_header && !is_of_system).then_some(Place { file, line: line.parse().ok()? })
    }

    fn place_in(&self, line: &str) -> Option<Place> {
        let place_after = |source: &SourceFile, name: String| {
            let (_, rest) = line.split_once(&name)?;
            let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
            Some(Place { file: source.name.clone(), line: digits.parse().ok()? })
        };
        // Two sources may share a file name, so the whole path is tried first. A source that was
        // compiled from a changed copy has only its file name in common with the original.
        let by_path = |source| place_after(source, format!("{}:", source.path.display()));
        let by_name = |source: &SourceFile| {
            place_after(source, format!("/{}:", source.path.file_name()?.to_string_lossy()))
        };
        self.sources.iter().find_map(by_path).or_else(|| self.sources.iter().find_map(by_name))
    }
}

/// What the first line of a report says went wrong, without addresses, which differ between runs.
fn detail(heading: &str) -> String {
    if let Some((_, message)) = heading.split_once(UBSAN_MARK) {
        let words: Vec<_> = message.split(' ').filter(|word| !word.starts_with("0x")).collect();
        return words.join(" ");
    }
    let message = heading.split_once(ASAN_MARK).map_or("", |(_, message)| message);
    let kind = message.split([':', '(']).next().unwrap_or_default();
    kind.split(" on ").next().unwrap_or_default().trim().into()
}

#[test]
fn a_report_gives_the_error_without_addresses_and_the_first_line_in_the_subject() {
    let source = |name: &str| SourceFile {
        renames: Default::default(),
        name: name.into(),
        path: PathBuf::from("/p").join(name),
        derived_name: None,
        flags: Vec::new(),
    };
    let sources = vec![source("old/a.c"), source("src/a.c")];
    let sites = Box::new(|site| {
        let file = if site == 0x31 { "src/a.c" } else { "inc/bits.h" };
        Some(Place { file: file.into(), line: 12 })
    });
    let program =
        SanitizedProgram { path: "/b/Sanitized".into(), sources, base: "/p".into(), sites };
    let read = |stderr| program.read_report(stderr).map(|report| report.to_string());

    let asan = "noise /p/src/a.c:1\n\
                ==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60 at pc 0x1\n\
                #0 0x7f30  (/lib/libasan.so.8+0x30)\n\
                #1 0x5520  (/b/Sanitized+0x20)\n\
                #2 0x5530  (/b/Sanitized+0x30) (BuildId: 5d1a)\n";
    assert_eq!(read(asan).as_deref(), Some("src/a.c:12: heap-buffer-overflow"));
    let ubsan = "/p/src/a.c:4:9: runtime error: load of address 0x7ffc with insufficient space";
    assert_eq!(read(ubsan).as_deref(), Some("src/a.c:4: load of address with insufficient space"));
    let in_header = "/p/inc/bits.h:7:2: runtime error: passing zero to clz()";
    assert_eq!(read(in_header).as_deref(), Some("inc/bits.h:7: passing zero to clz()"));
    assert_eq!(read("all is well\n"), None);
}
