//! The source as a model reads it: whole if it fits, and otherwise the lines that matter most, with each cut marked.

use std::collections::BTreeSet;

use serde::Serialize;

use super::gaps::Position;
use crate::model::document::{Document, words};
use crate::services::llm::estimate_tokens;

/// The lines around a gap that belong to it.
const NEAR: usize = 3;
const TOKENS_OF_A_CUT: u64 = 12;

#[derive(Clone, Default, Serialize)]
pub struct Excerpt {
    pub name: String,
    pub text: String,
}

/// Why a line is shown, from the best reason to none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Gap,
    ReadsInput,
    DeclaresWhatAGapUses,
    LeadsToAGap,
    NearAGap,
    InMain,
    InAFunctionThatAGapCalls,
    MentionsWhatAGapUses,
    InAFunctionWithAGap,
    None,
}

struct Line {
    text: String,
    tokens: u64,
    /// The innermost block around it, as an index into its outline's.
    block: Option<usize>,
}

pub struct Listing {
    documents: Vec<Document>,
    lines: Vec<Vec<Line>>,
}

impl Listing {
    pub fn new(documents: Vec<Document>) -> Self {
        let lines_of = |document: &Document| {
            let line = |text: &[u8]| {
                let text = String::from_utf8_lossy(text.trim_ascii_end()).into_owned();
                Line {
                    tokens: if text.is_empty() { 0 } else { estimate_tokens(&text) + 1 },
                    text,
                    block: None,
                }
            };
            let mut lines: Vec<_> = document.lines().map(line).collect();
            // Outer blocks come first.
            for (index, block) in document.outline.blocks.iter().enumerate() {
                lines
                    .iter_mut()
                    .take(block.last_line)
                    .skip(block.heading.end)
                    .for_each(|line| line.block = Some(index));
            }
            lines
        };
        Self { lines: documents.iter().map(lines_of).collect(), documents }
    }

    /// The excerpts, and whether anything was left out to fit them into `room` tokens.
    pub fn excerpts(&self, focus: &[Position], room: u64) -> (Vec<Excerpt>, bool) {
        let is_cut = self.lines.iter().flatten().map(|line| line.tokens).sum::<u64>() > room;
        let chosen = is_cut.then(|| self.choose(focus, room));
        let excerpt = |(index, (document, lines)): (usize, (&Document, &Vec<Line>))| {
            let is_shown =
                |line: usize| chosen.as_ref().is_none_or(|chosen| chosen.contains(&(index, line)));
            let filled: Vec<_> = (0..lines.len()).filter(|&line| lines[line].tokens > 0).collect();
            let stretches = filled.chunk_by(|&one, &next| !is_shown(one) && !is_shown(next));
            let spell = |stretch: &[usize]| match is_shown(stretch[0]) {
                true => lines[stretch[0]].text.clone(),
                false => format!(
                    "/* {} left out */",
                    if stretch.len() == 1 {
                        "1 line".into()
                    } else {
                        format!("{} lines", stretch.len())
                    }
                ),
            };
            // Without its folder, so that a recording does not depend on where the run started.
            let name = document.name.rsplit('/').next().unwrap_or_default().to_owned();
            Excerpt { name, text: stretches.map(spell).collect::<Vec<_>>().join("\n") }
        };
        (self.documents.iter().zip(&self.lines).enumerate().map(excerpt).collect(), is_cut)
    }

    /// Takes lines by their rank, each with the headings and braces of the blocks around it.
    fn choose(&self, focus: &[Position], room: u64) -> BTreeSet<Position> {
        let mut chosen = BTreeSet::new();
        let mut left = room.saturating_sub(TOKENS_OF_A_CUT * self.documents.len() as u64);
        for (document, line) in self.ranked(focus) {
            let (lines, blocks) = (&self.lines[document], &self.documents[document].outline.blocks);
            let (mut wanted, mut around) = (BTreeSet::from([line]), lines[line].block);
            while let Some(index) = around {
                wanted.extend(blocks[index].heading.clone().chain([blocks[index].last_line]));
                around = lines[blocks[index].heading.start].block.filter(|&outer| outer < index);
            }
            wanted.retain(|&line| lines[line].tokens > 0 && !chosen.contains(&(document, line)));
            let splits_a_cut = |line: usize| {
                let before = (0..line).rfind(|&line| lines[line].tokens > 0);
                let after = (line + 1..lines.len()).find(|&line| lines[line].tokens > 0);
                let touches = |line: Option<usize>| {
                    line.is_none_or(|line| chosen.contains(&(document, line)))
                };
                !touches(before)
                    && !touches(after)
                    && !before.is_some_and(|before| wanted.contains(&before))
            };
            let cost = wanted
                .iter()
                .map(|&line| lines[line].tokens + u64::from(splits_a_cut(line)) * TOKENS_OF_A_CUT)
                .sum();
            if let Some(rest) = left.checked_sub(cost) {
                left = rest;
                chosen.extend(wanted.into_iter().map(|line| (document, line)));
            }
        }
        chosen
    }

    fn ranked(&self, focus: &[Position]) -> Vec<Position> {
        let text = |(document, line): Position| {
            self.lines[document].get(line).map_or("", |line| &line.text)
        };
        let mut used: BTreeSet<&str> =
            focus.iter().flat_map(|&position| words(text(position).as_bytes())).collect();
        let declarations =
            || self.documents.iter().flat_map(|document| &document.outline.declarations);
        let declared: BTreeSet<&str> =
            declarations().flat_map(|fragment| &fragment.names).map(String::as_str).collect();
        let is_used = |names: &[String], used: &BTreeSet<&str>| {
            names.iter().any(|name| used.contains(name.as_str()))
        };
        let globals: BTreeSet<_> = used.intersection(&declared).copied().collect();
        let indirect = declarations()
            .filter(|fragment| is_used(&fragment.names, &used))
            .flat_map(|fragment| &fragment.uses);
        used.extend(indirect.map(String::as_str).collect::<Vec<_>>());
        let callers = self.functions_leading_to(focus);

        let mut ranks = Vec::new();
        for (index, (document, lines)) in self.documents.iter().zip(&self.lines).enumerate() {
            let gaps: Vec<_> = focus
                .iter()
                .filter(|position| position.0 == index)
                .map(|position| position.1)
                .collect();
            // Within a reason, lines come by their distance from what gave the reason.
            let mut reasons = vec![(Reason::None, 0); lines.len()];
            let mut give = |line: usize, reason: Reason, distance: usize| {
                reasons
                    .get_mut(line)
                    .into_iter()
                    .for_each(|best| *best = (reason, distance).min(*best));
            };
            document.outline.reads.iter().enumerate().for_each(|(nth, read)| {
                // A program with hundreds of reads must leave room for the rest.
                let reason =
                    if nth < 10 { Reason::ReadsInput } else { Reason::MentionsWhatAGapUses };
                read.lines.clone().for_each(|line| give(line, reason, 0));
            });
            for declaration in document
                .outline
                .declarations
                .iter()
                .filter(|fragment| is_used(&fragment.names, &used))
            {
                for (nth, line) in declaration.lines.clone().enumerate() {
                    give(
                        line,
                        if nth < 10 {
                            Reason::DeclaresWhatAGapUses
                        } else {
                            Reason::InAFunctionWithAGap
                        },
                        nth,
                    );
                }
            }
            for function in &document.outline.functions {
                let own_gaps: Vec<_> =
                    gaps.iter().filter(|line| function.lines.contains(line)).collect();
                for (nth, line) in function.lines.clone().enumerate() {
                    let mentions = |names: &BTreeSet<&str>| {
                        words(text((index, line)).as_bytes()).any(|word| names.contains(word))
                    };
                    match own_gaps.iter().map(|gap| gap.abs_diff(line)).min() {
                        Some(0) => give(line, Reason::Gap, 0),
                        Some(distance @ ..=NEAR) => give(line, Reason::NearAGap, distance),
                        Some(distance) => give(line, Reason::InAFunctionWithAGap, distance),
                        None => {}
                    }
                    let others = [
                        (
                            nth > 0 && callers.contains(function.name()) && mentions(&callers),
                            Reason::LeadsToAGap,
                        ),
                        (function.name() == "main" && nth < 40, Reason::InMain),
                        (used.contains(function.name()), Reason::InAFunctionThatAGapCalls),
                        (mentions(&globals), Reason::MentionsWhatAGapUses),
                    ];
                    others
                        .into_iter()
                        .filter(|(holds, _)| *holds)
                        .for_each(|(_, reason)| give(line, reason, nth));
                }
            }
            ranks.extend(
                reasons.into_iter().enumerate().map(|(line, reason)| (reason, (index, line))),
            );
        }
        ranks.sort_unstable();
        ranks
            .into_iter()
            .map(|(_, position)| position)
            .filter(|&position| !text(position).is_empty())
            .collect()
    }

    /// The functions that hold the gaps, and all that call those.
    fn functions_leading_to(&self, focus: &[Position]) -> BTreeSet<&str> {
        let holders =
            focus.iter().filter_map(|&(document, line)| self.documents[document].function_at(line));
        let mut leading: BTreeSet<_> = holders.map(|function| function.name()).collect();
        loop {
            let functions = self.documents.iter().flat_map(|document| &document.outline.functions);
            let callers = functions
                .filter(|function| leading.iter().any(|name| function.uses.contains(*name)));
            let callers: BTreeSet<_> = callers.map(|function| function.name()).collect();
            if callers.is_subset(&leading) {
                return leading;
            }
            leading.extend(callers);
        }
    }
}

#[test]
fn a_cut_source_fits_and_keeps_the_gap_with_what_it_depends_on() {
    let filler = |name: &str| (0..200).map(|n| format!("    {name} += {n};\n")).collect::<String>();
    let source = format!(
        "#define LIMIT 77\nint noise;\nvoid other(void) {{\n{}}}\nint check(int x) {{\n  while (x) {{\n{}    if (x == LIMIT)\n      return 1;\n{}  }}\n}}\n\
         int main(void) {{\n  int x;\n  scanf(\"%d\", &x);\n  other();\n  return check(x);\n}}\n",
        filler("noise"),
        filler("y"),
        filler("z")
    );
    let gap = source.lines().position(|line| line.contains("x == LIMIT")).unwrap();
    let listing = Listing::new(vec![crate::frontend::c::document("dir/a.c", source.as_bytes())]);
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
