//! The functions that the search has never got to succeed. Whatever needs their object or their data
//! is out of reach until one does, so a model is asked about them before anything else.

use std::collections::BTreeSet;

use super::gaps::Gaps;
use crate::frontend::test_code::{Declaration, Role};
use crate::model::api::Api;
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
}

/// The barrier to ask about next, among the functions that have not been `asked` about.
pub fn next_barrier(
    declarations: &[Declaration],
    (api, corpus): (Option<&Api>, &Corpus),
    gaps: &Gaps,
    asked: &BTreeSet<String>,
) -> Option<Barrier> {
    let has_never_succeeded = |name: &str| match api {
        // A macro fails or succeeds with the function that it calls, and that is listed too.
        Some(api) => api.functions_named(name).all(|id| {
            let mut ways_in = (0..api.functions.len())
                .filter(|&it| it == id || api.functions[it].wraps == Some(id));
            api.functions[id].wraps.is_none() && !ways_in.any(|it| corpus.examples.has_call_of(it))
        }),
        None => gaps.always_ends_early(name),
    };
    let gain = |name: &str| {
        let reached = gaps.reached_from([name].into_iter(), |_| true);
        let all = gaps.conditions.iter().chain(&gaps.stretches);
        all.filter(|gap| reached.contains(gap.function.as_str()))
            .map(|gap| gap.count)
            .sum::<usize>()
    };
    [(Role::SetsUp, BarrierKind::Setup), (Role::TakesData, BarrierKind::Format)]
        .into_iter()
        .find_map(|(role, kind)| {
            let candidates =
                declarations.iter().filter(|each| each.role == role && !asked.contains(&each.name));
            let failing =
                candidates.map(|each| &each.name).filter(|name| has_never_succeeded(name));
            let mut ranked: Vec<_> =
                failing.map(|name| (gain(name), name)).filter(|(gain, _)| *gain > 0).collect();
            ranked.sort_by_key(|&(gain, _)| std::cmp::Reverse(gain));
            let functions: Vec<_> =
                ranked.into_iter().take(MOST_IN_A_PROMPT).map(|(_, name)| name.clone()).collect();
            (!functions.is_empty()).then_some(Barrier { kind, functions })
        })
}
