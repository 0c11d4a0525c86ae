//! Orders the lines of the source by how much they help a reader to find an input for the gaps.

use std::collections::BTreeSet;

use super::source_file::SourceFile;
use crate::frontend::source_index::Position;
use crate::model::document::{Fragment, words};

/// A line at most this far from a gap, and in the same function, is near it.
const NEAR_DISTANCE: usize = 3;
// Beyond these limits lines rank lower, so that hundreds of reads, a long table or a long `main`
// leave room for the rest.
const MAX_READS: usize = 10;
const MAX_DECLARATION_LINES: usize = 10;
const MAX_MAIN_LINES: usize = 40;

/// Why a line is worth showing, from the best reason to none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Gap,
    ReadsInput,
    DeclaresWhatAGapUses,
    DeclaresWhatIsNearAGap,
    CallsTowardsAGap,
    NearAGap,
    InMain,
    InAFunctionThatAGapCalls,
    MentionsWhatAGapUses,
    InAFunctionWithAGap,
    UsedNearAGap,
    InACaller,
    None,
}

/// Lower ranks are shown first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    reason: Reason,
    /// The number of lines from the gap, or from the start of the function or declaration.
    distance: usize,
}

/// Returns all lines that are not blank, the most relevant first. Ties keep the source's order.
///
/// For a library, all that the gaps' functions use counts as used by the gaps. The lines that have
/// no bearing on those are then left out, since they may be most of a large project.
pub fn lines_by_relevance(
    files: &[SourceFile],
    gaps: &[Position],
    is_library: bool,
) -> Vec<Position> {
    let mut names = RelevantNames::new(files, gaps);
    if is_library {
        // Nearly every function of a library mentions its main types.
        names.globals.clear();
        let functions =
            gaps.iter().filter_map(|&(file, line)| files[file].document.function_at(line));
        names.used_nearby.extend(functions.flat_map(|function| &function.uses).map(String::as_str));
    }
    let mut ranked = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let gap_lines: Vec<_> =
            gaps.iter().filter(|(file, _)| *file == index).map(|(_, line)| *line).collect();
        let ranks = FileRanking::rank_lines(file, &gap_lines, &names);
        for (line, rank) in ranks.into_iter().enumerate() {
            let is_beside_the_point = is_library && !gaps.is_empty() && rank.reason == Reason::None;
            if !file.lines[line].is_blank() && !is_beside_the_point {
                ranked.push((rank, (index, line)));
            }
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, position)| position).collect()
}

/// The names that connect the gaps with the rest of the source.
struct RelevantNames<'a> {
    /// The names on the gaps' lines, and the names that the declarations of those use.
    used: BTreeSet<&'a str>,
    /// The other names in the gaps' functions.
    used_nearby: BTreeSet<&'a str>,
    /// The types, globals and macros among the names on the gaps' lines.
    globals: BTreeSet<&'a str>,
    /// The functions that hold a gap, and all that call those directly or indirectly.
    callers: BTreeSet<&'a str>,
}

impl<'a> RelevantNames<'a> {
    fn new(files: &'a [SourceFile], gaps: &[Position]) -> Self {
        let direct: BTreeSet<&str> = gaps
            .iter()
            .flat_map(|&(file, line)| words(files[file].text(line).as_bytes()))
            .collect();
        let mut used = direct.clone();
        let mut globals = BTreeSet::new();
        for declaration in files.iter().flat_map(|file| &file.document.outline.declarations) {
            for name in &declaration.names {
                if direct.contains(name.as_str()) {
                    globals.insert(name.as_str());
                    used.extend(declaration.uses.iter().map(String::as_str));
                }
            }
        }
        Self {
            used,
            used_nearby: BTreeSet::new(),
            globals,
            callers: functions_leading_to(files, gaps),
        }
    }
}

pub fn functions_leading_to<'a>(files: &'a [SourceFile], gaps: &[Position]) -> BTreeSet<&'a str> {
    let mut leading: BTreeSet<_> = gaps
        .iter()
        .filter_map(|&(file, line)| files[file].document.function_at(line))
        .map(Fragment::name)
        .collect();
    loop {
        let callers: BTreeSet<_> = files
            .iter()
            .flat_map(|file| &file.document.outline.functions)
            .filter(|function| leading.iter().any(|name| function.uses.contains(*name)))
            .map(Fragment::name)
            .collect();
        if callers.is_subset(&leading) {
            return leading;
        }
        leading.extend(callers);
    }
}

/// The best rank so far of each line of one file.
struct FileRanking<'a> {
    file: &'a SourceFile,
    names: &'a RelevantNames<'a>,
    ranks: Vec<Rank>,
}

impl<'a> FileRanking<'a> {
    fn rank_lines(file: &'a SourceFile, gaps: &[usize], names: &'a RelevantNames) -> Vec<Rank> {
        let ranks = vec![Rank { reason: Reason::None, distance: 0 }; file.lines.len()];
        let mut ranking = Self { file, names, ranks };
        ranking.rank_reads();
        ranking.rank_declarations();
        for function in &file.document.outline.functions {
            ranking.rank_by_distance(function, gaps);
            ranking.rank_by_names(function);
        }
        ranking.ranks
    }

    /// Gives a line this rank, unless it has a better one.
    fn offer(&mut self, line: usize, reason: Reason, distance: usize) {
        if let Some(best) = self.ranks.get_mut(line) {
            *best = Rank { reason, distance }.min(*best);
        }
    }

    fn rank_reads(&mut self) {
        for (nth, read) in self.file.document.outline.reads.iter().enumerate() {
            let reason =
                if nth < MAX_READS { Reason::ReadsInput } else { Reason::MentionsWhatAGapUses };
            for line in read.lines.clone() {
                self.offer(line, reason, 0);
            }
        }
    }

    fn rank_declarations(&mut self) {
        for declaration in &self.file.document.outline.declarations {
            let is_among = |names: &BTreeSet<&str>| {
                declaration.names.iter().any(|name| names.contains(name.as_str()))
            };
            if is_among(&self.names.used_nearby) {
                for line in declaration.lines.clone() {
                    self.offer(line, Reason::DeclaresWhatIsNearAGap, declaration.lines.len());
                }
            }
            if !is_among(&self.names.used) {
                continue;
            }
            for (nth, line) in declaration.lines.clone().enumerate() {
                let reason = if nth < MAX_DECLARATION_LINES {
                    Reason::DeclaresWhatAGapUses
                } else {
                    Reason::InAFunctionWithAGap
                };
                self.offer(line, reason, nth);
            }
        }
    }

    /// Ranks a function's lines by their distance from the nearest gap in that function.
    fn rank_by_distance(&mut self, function: &Fragment, gaps: &[usize]) {
        let gaps: Vec<_> = gaps.iter().filter(|gap| function.lines.contains(gap)).collect();
        for line in function.lines.clone() {
            let Some(distance) = gaps.iter().map(|gap| gap.abs_diff(line)).min() else { return };
            let reason = match distance {
                0 => Reason::Gap,
                1..=NEAR_DISTANCE => Reason::NearAGap,
                _ => Reason::InAFunctionWithAGap,
            };
            self.offer(line, reason, distance);
        }
    }

    /// Ranks a function's lines by its name and by the names that they mention.
    fn rank_by_names(&mut self, function: &Fragment) {
        let RelevantNames { used, used_nearby, globals, callers } = self.names;
        let name = function.name();
        for (nth, line) in function.lines.clone().enumerate() {
            let text = self.file.text(line);
            // The first line mentions the function's own name, which is not a call.
            if nth > 0 && callers.contains(name) && mentions_any(text, callers) {
                self.offer(line, Reason::CallsTowardsAGap, nth);
            }
            if name == "main" && nth < MAX_MAIN_LINES {
                self.offer(line, Reason::InMain, nth);
            }
            if used.contains(name) {
                self.offer(line, Reason::InAFunctionThatAGapCalls, nth);
            }
            // Short functions come first here, so that each is either whole or missing.
            if used_nearby.contains(name) {
                self.offer(line, Reason::UsedNearAGap, function.lines.len());
            }
            if callers.contains(name) {
                self.offer(line, Reason::InACaller, function.lines.len());
            }
            if mentions_any(text, globals) {
                self.offer(line, Reason::MentionsWhatAGapUses, nth);
            }
        }
    }
}

fn mentions_any(text: &str, names: &BTreeSet<&str>) -> bool {
    words(text.as_bytes()).any(|word| names.contains(word))
}
