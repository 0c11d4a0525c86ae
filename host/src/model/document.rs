//! A source file as a reader sees it: its text, and where its parts lie. Lines count from 0.

use std::collections::BTreeSet;
use std::ops::Range;

use super::coverage::Place;

#[derive(Clone)]
pub struct Document {
    /// The file's name, as the user gave it.
    pub name: String,
    pub text: Vec<u8>,
    pub outline: Outline,
}

/// What a parser could make out. Each list may miss something.
#[derive(Clone, Default)]
pub struct Outline {
    pub functions: Vec<Fragment>,
    /// Types, globals and macros.
    pub declarations: Vec<Fragment>,
    /// Declarations of a single function.
    pub prototypes: Vec<Fragment>,
    pub conditions: Vec<Condition>,
    pub blocks: Vec<Block>,
    pub reads: Vec<ReadCall>,
    /// The effects of `#line`. From each of these lines on, the compiler counts from that place.
    pub markers: Vec<(usize, Place)>,
}

/// A function or a declaration at the top level of a file.
#[derive(Clone)]
pub struct Fragment {
    /// The names that it defines.
    pub names: Vec<String>,
    pub bytes: Range<usize>,
    pub lines: Range<usize>,
    /// Every word in it that could be a name.
    pub uses: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Condition {
    pub lines: Range<usize>,
    pub text: String,
    /// The operands of its `&&` and `||`, in the order that they are tested.
    pub parts: Vec<String>,
}

/// The body of a function, a loop or the like.
#[derive(Clone)]
pub struct Block {
    /// The lines up to its opening brace, or its colon.
    pub heading: Range<usize>,
    pub body: Range<usize>,
    /// The line of its closing brace, in a language that has one.
    pub closing_line: Option<usize>,
}

/// A call that takes input.
#[derive(Clone)]
pub struct ReadCall {
    pub lines: Range<usize>,
    /// The variables that it fills by a format.
    pub targets: Vec<String>,
}

impl Fragment {
    pub fn name(&self) -> &str {
        self.names.first().map_or("", |name| name)
    }
}

/// The words of a text that could be names.
pub fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let runs = text.split(|&byte| !byte.is_ascii_alphanumeric() && !b"_$".contains(&byte));
    runs.filter(|run| run.first().is_some_and(|first| !first.is_ascii_digit()))
        .filter_map(|run| std::str::from_utf8(run).ok())
}

/// The lines that are not blank.
pub fn filled_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
}

impl Document {
    /// Its name without the folder, so that a prompt does not depend on where a run started.
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.text.split(|&byte| byte == b'\n')
    }

    pub fn function_at(&self, line: usize) -> Option<&Fragment> {
        self.outline.functions.iter().find(|function| function.lines.contains(&line))
    }

    /// Adds a function that the compiler has seen, unless the parser has found it too. A parser that
    /// loses its way, as at an `#if` within a statement, takes the function's parts for other things.
    pub fn add_function(&mut self, name: &str, lines: Range<usize>) {
        if self.function_at(lines.start).is_some_and(|known| known.lines.end >= lines.end) {
            return;
        }
        let own = self.lines().take(lines.end).skip(lines.start);
        let uses = own.flat_map(words).map(String::from).collect();
        let Outline { functions, declarations, blocks, .. } = &mut self.outline;
        let is_apart =
            |other: &Fragment| other.lines.end <= lines.start || other.lines.start >= lines.end;
        functions.retain(is_apart);
        declarations.retain(is_apart);

        let (first, last) = (lines.start, lines.end - 1);
        let block =
            Block { heading: first..first + 1, body: first + 1..last, closing_line: Some(last) };
        blocks.insert(blocks.partition_point(|known| known.heading.start < first), block);
        let at = functions.partition_point(|known| known.lines.start < first);
        functions.insert(at, Fragment { names: vec![name.into()], bytes: 0..0, lines, uses });
    }

    /// For each line, the place that the compiler and gcov know it by.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let mut markers = self.outline.markers.iter().peekable();
        let mut next = Place { file: self.name.clone(), line: 1 };
        self.lines().enumerate().map(move |(line, _)| {
            if let Some((_, place)) = markers.next_if(|(from, _)| *from == line) {
                next = place.clone();
            }
            let place = next.clone();
            next.line = next.line.saturating_add(1);
            place
        })
    }
}
