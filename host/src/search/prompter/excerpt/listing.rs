//! Fits the source into a number of tokens, by taking its most relevant lines.

use std::collections::BTreeSet;

use serde::Serialize;

use super::ranking::{functions_leading_to, lines_by_relevance};
use super::source_file::SourceFile;
use crate::frontend::source_index::{Position, QuotedGap};
use crate::model::document::Document;
use crate::model::language::Language;

/// What the comment that marks a cut is assumed to cost.
const CUT_MARKER_TOKENS: u64 = 12;

/// What a prompt shows of one file. The prompt templates use these field names.
#[derive(Clone, Default, Serialize)]
pub struct Excerpt {
    pub name: String,
    pub text: String,
}

/// The source files that a model may be shown.
pub struct Listing {
    files: Vec<SourceFile>,
    /// A function that has a gap is shown whole, before any other code. That suits a library, but
    /// not a program that may be all one `main`.
    keeps_functions_whole: bool,
}

impl Listing {
    pub fn new(documents: Vec<Document>, keeps_functions_whole: bool) -> Self {
        Self { files: documents.into_iter().map(SourceFile::new).collect(), keeps_functions_whole }
    }

    /// The functions that hold one of the gaps, and all that call those.
    pub fn functions_leading_to(&self, gaps: &[Position]) -> BTreeSet<&str> {
        functions_leading_to(&self.files, gaps)
    }

    /// Those of the gaps whose functions can be shown whole, with room to spare for the code that
    /// leads to them. The first always counts, since a prompt must ask about something.
    pub fn gaps_with_room(&self, gaps: &[QuotedGap], room: u64) -> BTreeSet<Position> {
        let mut room_left = if self.size() <= room { u64::MAX } else { room - room / 4 };
        let mut functions = BTreeSet::new();
        let mut shown = BTreeSet::new();
        for &QuotedGap { position: position @ (index, line), .. } in gaps {
            let lines = self.files[index].function_around(line);
            if !functions.contains(&(index, lines.start)) {
                let size = self.files[index].tokens_in(lines.clone()) + CUT_MARKER_TOKENS;
                if size > room_left && !shown.is_empty() {
                    continue;
                }
                room_left = room_left.saturating_sub(size);
                functions.insert((index, lines.start));
            }
            shown.insert(position);
        }
        shown
    }

    fn size(&self) -> u64 {
        self.files.iter().map(|file| file.tokens_in(0..file.lines.len())).sum()
    }

    /// Returns an excerpt of each file, and whether anything was left out to fit them all into
    /// `room` tokens. The lines that matter most for the `gaps` are the last to go.
    pub fn excerpts(&self, gaps: &[Position], room: u64) -> (Vec<Excerpt>, bool) {
        if self.size() <= room {
            return (self.files.iter().map(|file| excerpt(file, |_| true)).collect(), false);
        }
        let chosen = self.choose_lines(gaps, room);
        let excerpts = self
            .files
            .iter()
            .zip(&chosen)
            .map(|(file, chosen)| excerpt(file, |line| chosen.contains(&line)));
        (excerpts.collect(), true)
    }

    /// Chooses the lines to show of each file. A line is taken together with the blocks around it
    /// or not at all, and one that does not fit may still leave room for a shorter one.
    fn choose_lines(&self, gaps: &[Position], room: u64) -> Vec<BTreeSet<usize>> {
        let mut chosen_by_file = vec![BTreeSet::new(); self.files.len()];
        // Each file starts out as a single cut.
        let mut room_left = room.saturating_sub(CUT_MARKER_TOKENS * self.files.len() as u64);
        let mut take = |index: usize, mut added: BTreeSet<usize>| {
            let (file, chosen) = (&self.files[index], &mut chosen_by_file[index]);
            added.retain(|line| !file.lines[*line].is_blank() && !chosen.contains(line));
            let cost = cost_of_adding(file, &added, chosen);
            if cost <= room_left {
                room_left -= cost;
                chosen.extend(added);
            }
        };
        for &(index, line) in gaps.iter().filter(|_| self.keeps_functions_whole) {
            let function = self.files[index].function_around(line);
            let mut lines = self.files[index].with_enclosing_blocks(function.start);
            lines.extend(function);
            take(index, lines);
        }
        for (index, line) in lines_by_relevance(&self.files, gaps, self.keeps_functions_whole) {
            take(index, self.files[index].with_enclosing_blocks(line));
        }
        chosen_by_file
    }
}

/// The tokens that showing more lines costs. Lines in the middle of a cut split it in two, and so
/// cost one more marker as well.
fn cost_of_adding(file: &SourceFile, added: &BTreeSet<usize>, chosen: &BTreeSet<usize>) -> u64 {
    let mut cost = 0;
    for &line in added {
        cost += file.lines[line].tokens;
        if let Some(before) = file.non_blank_before(line)
            && let Some(after) = file.non_blank_after(line)
            && !chosen.contains(&before)
            && !chosen.contains(&after)
            && !added.contains(&before)
        {
            cost += CUT_MARKER_TOKENS;
        }
    }
    cost
}

/// Prints the lines that are shown, and a marker for each run of lines that are not.
fn excerpt(file: &SourceFile, is_shown: impl Fn(usize) -> bool) -> Excerpt {
    let non_blank: Vec<_> =
        (0..file.lines.len()).filter(|&line| !file.lines[line].is_blank()).collect();
    let comment = |text: &str| match Language::of(&file.document.name) {
        Language::Python => format!("# {text}"),
        Language::C | Language::Cpp => format!("/* {text} */"),
    };
    let mut printed = Vec::new();
    for run in non_blank.chunk_by(|&line, &next| !is_shown(line) && !is_shown(next)) {
        printed.push(match *run {
            [line] if is_shown(line) => file.text(line).to_owned(),
            [_] => comment("1 line left out"),
            _ => comment(&format!("{} lines left out", run.len())),
        });
    }
    // A file of which nothing is shown is not worth a mention.
    let is_all_cut = !non_blank.iter().any(|&line| is_shown(line));
    let text = if is_all_cut { String::new() } else { printed.join("\n") };
    Excerpt { name: file.document.file_name().into(), text }
}

#[test]
fn a_cut_source_fits_and_keeps_the_gap_with_what_it_depends_on() {
    use crate::services::llm::estimate_tokens;

    let filler = |name: &str| (0..200).map(|n| format!("    {name} += {n};\n")).collect::<String>();
    let source = format!(
        "#define LIMIT 77\nint noise;\nvoid other(void) {{\n{}}}\nint check(int x) {{\n  while (x) {{\n{}    if (x == LIMIT)\n      return 1;\n{}  }}\n}}\n\
         int main(void) {{\n  int x;\n  scanf(\"%d\", &x);\n  other();\n  return check(x);\n}}\n",
        filler("noise"),
        filler("y"),
        filler("z")
    );
    let gap = source.lines().position(|line| line.contains("x == LIMIT")).unwrap();
    let listing =
        Listing::new(vec![crate::frontend::c_document("dir/a.c", source.as_bytes())], false);
    for room in (250..4000).step_by(250) {
        let (excerpts, is_cut) = listing.excerpts(&[(0, gap)], room);
        let text = &excerpts[0].text;
        assert!(is_cut && estimate_tokens(text) <= room, "{room}: {text}");
        for kept in [
            "LIMIT 77",
            "int check(int x) {\n  while (x) {",
            "if (x == LIMIT)\n      return 1;",
            "scanf",
            "check(x);",
            "lines left out",
        ] {
            assert!(text.contains(kept), "no {kept} in {room}: {text}");
        }
    }
    assert_eq!(listing.excerpts(&[], 100_000).0[0].text, source.trim_end());
}
