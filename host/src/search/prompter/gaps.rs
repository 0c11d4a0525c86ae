//! Ranks the code that is not covered yet. A gap that has more code behind it comes first, since
//! that is how a checksum or a magic number shows.

use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::source_index::{Position, QuotedGap, SourceIndex};
use crate::model::document::{Fragment, words};

pub struct Gaps<'a> {
    index: &'a SourceIndex,
    /// Both lists are in the order of the text.
    pub conditions: Vec<QuotedGap>,
    pub stretches: Vec<QuotedGap>,
    functions: BTreeMap<&'a str, &'a Fragment>,
    /// The number of lines in each function that has never run.
    cold: BTreeMap<String, usize>,
}

impl<'a> Gaps<'a> {
    pub fn new(index: &'a SourceIndex, gaps: Vec<QuotedGap>) -> Self {
        let (conditions, stretches): (Vec<_>, Vec<_>) =
            gaps.into_iter().partition(|gap| gap.is_condition);
        let whole = stretches.iter().filter(|stretch| stretch.is_whole_function);
        let cold = whole.map(|stretch| (stretch.function.clone(), stretch.count)).collect();
        let all = index.documents.iter().flat_map(|document| &document.outline.functions);
        let functions = all.map(|function| (function.name(), function)).collect();
        Self { index, conditions, stretches, functions, cold }
    }

    /// The lines that never ran which come next after a condition, unless another open condition
    /// lies between.
    pub fn behind(&self, condition: &QuotedGap) -> Option<&QuotedGap> {
        let next =
            |gaps: &[QuotedGap]| gaps.partition_point(|gap| gap.position <= condition.position);
        let stretch = self.stretches.get(next(&self.stretches))?;
        let other = self.conditions.get(next(&self.conditions));
        let is_its_own = stretch.position.0 == condition.position.0
            && stretch.function == condition.function
            && other.is_none_or(|other| other.position > stretch.position);
        is_its_own.then_some(stretch)
    }

    /// About how many lines a test would gain by getting past a gap.
    pub fn weight(&self, gap: &QuotedGap) -> usize {
        match gap.is_condition {
            true => gap.count + self.behind(gap).map_or(0, |stretch| self.weight(stretch)),
            false => {
                let (document, first) = gap.position;
                let lines =
                    (first..=gap.last_line).map(|line| self.index.code_at((document, line)));
                let named = lines.flat_map(|line| words(line.as_bytes()));
                let mut called = self.reached_from(named, |name| self.has_never_run(name));
                called.remove(gap.function.as_str());
                gap.count + called.iter().map(|name| self.cold[*name]).sum::<usize>()
            }
        }
    }

    /// The functions that these names lead to through calls, going only through those that `may_enter`.
    pub fn reached_from<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        may_enter: impl Fn(&str) -> bool,
    ) -> BTreeSet<&'a str> {
        let mut waiting: Vec<_> = names.filter_map(|name| self.functions.get(name)).collect();
        let mut reached = BTreeSet::new();
        while let Some(function) = waiting.pop() {
            if may_enter(function.name()) && reached.insert(function.name()) {
                waiting.extend(
                    function.uses.iter().filter_map(|name| self.functions.get(name.as_str())),
                );
            }
        }
        reached
    }

    pub fn has_never_run(&self, function: &str) -> bool {
        self.cold.contains_key(function)
    }

    /// The gaps that a prompt can ask about, with those first that have been asked about least
    /// often. They are the open conditions, and the functions that have never run and `can_be_called`.
    pub fn ranked(
        &self,
        times_asked: &BTreeMap<Position, u32>,
        can_be_called: impl Fn(&str) -> bool,
    ) -> Vec<&QuotedGap> {
        let uncalled =
            self.stretches.iter().filter(|it| it.is_whole_function && can_be_called(&it.function));
        let mut ranked: Vec<_> = self.conditions.iter().chain(uncalled).collect();
        // What is left may have no condition of its own, as the handler of an exception has none.
        let explained: BTreeSet<_> =
            self.conditions.iter().filter_map(|it| Some(self.behind(it)?.position)).collect();
        ranked.extend(
            self.stretches
                .iter()
                .filter(|it| !it.is_whole_function && !explained.contains(&it.position)),
        );
        ranked.sort_by_cached_key(|gap| {
            (
                times_asked.get(&gap.position).copied(),
                std::cmp::Reverse(self.weight(gap)),
                gap.position,
            )
        });
        ranked
    }
}
