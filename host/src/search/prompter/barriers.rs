//! The functions that the search has never got to succeed. Whatever needs their object or their data
//! is out of reach until one does, so a model is asked about them before anything else.

use std::collections::BTreeSet;

use super::gaps::Gaps;
use crate::frontend::Subject;
use crate::frontend::test_code::{Declaration, Role};
use crate::search::corpus::Corpus;

const MOST_IN_A_PROMPT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BarrierKind {
    /// No object has been initialised.
    Setup,
    /// No data has been accepted.
    Format,
}

pub struct Barrier {
    pub kind: BarrierKind,
    pub functions: Vec<String>,
    /// These, and the functions that they stand in the way of.
    pub behind: BTreeSet<String>,
}

/// The barrier to ask about next, among the functions that have not been `asked` about. Those with
/// the most code behind them come first.
pub fn next_barrier(
    declarations: &[Declaration],
    (subject, corpus): (&Subject, &Corpus),
    gaps: &Gaps,
    asked: &BTreeSet<String>,
) -> Option<Barrier> {
    for (role, kind) in [(Role::SetsUp, BarrierKind::Setup), (Role::TakesData, BarrierKind::Format)]
    {
        let mut failing = Vec::new();
        for function in declarations.iter().filter(|each| each.role == role) {
            // A function that cannot even be called yet has not rejected anything.
            let is_out_of_reach = kind == BarrierKind::Format && gaps.has_never_run(&function.name);
            if !asked.contains(&function.name)
                && !is_out_of_reach
                && !has_succeeded(function, subject, corpus)
            {
                let behind = functions_behind(function, declarations, gaps);
                let all = gaps.conditions.iter().chain(&gaps.stretches);
                let own = all.filter(|gap| behind.contains(gap.function.as_str()));
                failing.push((own.map(|gap| gap.count).sum::<usize>(), &function.name, behind));
            }
        }
        failing.retain(|(gain, ..)| *gain > 0);
        failing.sort_by_key(|(gain, ..)| std::cmp::Reverse(*gain));
        failing.truncate(MOST_IN_A_PROMPT);
        if !failing.is_empty() {
            let functions = failing.iter().map(|(_, name, _)| (*name).clone()).collect();
            let behind =
                failing.into_iter().flat_map(|(.., behind)| behind).map(String::from).collect();
            return Some(Barrier { kind, functions, behind });
        }
    }
    None
}

fn has_succeeded(function: &Declaration, subject: &Subject, corpus: &Corpus) -> bool {
    let Some(api) = &subject.api else {
        let counts: Vec<_> = function.return_counters.iter().map(|&counter| (counter, 1)).collect();
        return subject.flow.solve(&counts).iter().any(|goal| corpus.reach.any.contains(goal));
    };
    // A macro is only another way into the function that it calls.
    let called = |id: usize| api.functions[id].wraps.unwrap_or(id);
    api.functions_named(&function.name).any(|id| {
        (0..api.functions.len())
            .any(|way| called(way) == called(id) && corpus.examples.has_call_of(way))
    })
}

/// What a function calls. For a constructor, which is named as in `Parser.__init__`, that goes for
/// the methods of its class too.
fn functions_behind<'a>(
    function: &Declaration,
    all: &[Declaration],
    gaps: &Gaps<'a>,
) -> BTreeSet<&'a str> {
    let class = function.name.strip_suffix("__init__");
    let names = all.iter().map(|each| each.name.as_str());
    let own =
        names.filter(|name| *name == function.name || class.is_some_and(|it| name.starts_with(it)));
    gaps.reached_from(own, |_| true)
}
