//! Fits the source into a number of tokens, by taking its most relevant lines.

use std::collections::BTreeSet;

use serde::Serialize;

use super::ranking::lines_by_relevance;
use super::source_file::SourceFile;
use crate::frontend::source_index::Position;
use crate::model::document::Document;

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
}

impl Listing {
    pub fn new(documents: Vec<Document>) -> Self {
        Self { files: documents.into_iter().map(SourceFile::new).collect() }
    }

    /// Returns an excerpt of each file, and whether anything was left out to fit them all into
    /// `room` tokens. The lines that matter most for the `gaps` are the last to go.
    pub fn excerpts(&self, gaps: &[Position], room: u64) -> (Vec<Excerpt>, bool) {
        let size: u64 =
            self.files.iter().flat_map(|file| &file.lines).map(|line| line.tokens).sum();
        if size <= room {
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
        for (index, line) in lines_by_relevance(&self.files, gaps) {
            let file = &self.files[index];
            let chosen = &mut chosen_by_file[index];
            let mut added = file.with_enclosing_blocks(line);
            added.retain(|line| !file.lines[*line].is_blank() && !chosen.contains(line));
            let cost = cost_of_adding(file, &added, chosen);
            if cost <= room_left {
                room_left -= cost;
                chosen.extend(added);
            }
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
    let mut printed = Vec::new();
    for run in non_blank.chunk_by(|&line, &next| !is_shown(line) && !is_shown(next)) {
        printed.push(match *run {
            [line] if is_shown(line) => file.text(line).to_owned(),
            [_] => "/* 1 line left out */".to_owned(),
            _ => format!("/* {} lines left out */", run.len()),
        });
    }
    // The folder is left out so that a recorded prompt does not depend on where the run started.
    let name = file.document.name.rsplit('/').next().unwrap_or_default().to_owned();
    Excerpt { name, text: printed.join("\n") }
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
    let listing = Listing::new(vec![crate::frontend::c_document("dir/a.c", source.as_bytes())]);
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
