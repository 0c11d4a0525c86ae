//! How each architecture makes one suite of its authors' drafts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::architecture::{Architecture, Variant};
use super::judges::Judge;
use super::panel::{Call, Panel};
use super::record::Judgement;
use super::runner::{Outcome, Verdict};
use super::score::Score;
use super::specification::Test;
use crate::sys::process::all_at_once;

/// An author's name and tests.
pub type Entry<'a> = (String, &'a [Test]);

#[derive(Default)]
pub struct Assembled {
    pub tests: Vec<Test>,
    pub judgement: Judgement,
    /// The judges'.
    pub calls: Vec<Call>,
}

/// Only a variant that is labelled as running the solution reads `outcomes`.
pub fn assemble(
    variant: Variant,
    mut entries: Vec<Entry>,
    panel: &Panel,
    outcomes: &BTreeMap<Test, Outcome>,
) -> Result<Assembled> {
    use Architecture::*;
    entries.retain(|(_, tests)| !tests.is_empty());
    let mut tests: Vec<_> = entries.iter().flat_map(|(_, tests)| tests.iter().cloned()).collect();
    let judge = |role: &str| Judge { panel, agent: format!("{}/{role}", variant.name()) };
    let mut made = Assembled::default();
    match variant.architecture {
        _ if tests.is_empty() => {}
        SingleZeroShot | SingleFewShot | SingleRules | Qaagent | CollaborativeConcat | All => {
            made.tests = tests
        }
        CollaborativeValidate => {
            let mut seen = BTreeSet::new();
            tests.retain(|test| {
                outcomes[test].verdict == Verdict::Passed && seen.insert(test.clone())
            });
            made.tests = tests;
        }
        CollaborativeLlm => {
            let (call, kept) = judge("merger").merge(&tests)?;
            (made.calls, made.judgement.fell_back) = (vec![call], kept.is_none());
            made.tests = kept.map_or(tests.clone(), |kept| {
                kept.into_iter().map(|at| tests[at].clone()).collect()
            });
        }
        CompetitiveCoverage | CompetitiveScorer | CompetitiveSelector if entries.len() == 1 => {
            made.crown(&entries, Some(0));
        }
        CompetitiveCoverage => {
            let merit = |(_, tests): &Entry| {
                let score = Score::of(tests.iter().map(|test| &outcomes[test]));
                Some((score.lines, score.passing_share()))
            };
            made.crown(&entries, first_best(entries.iter().map(merit)));
        }
        CompetitiveScorer => {
            let scored = all_at_once(&entries, |(author, tests)| judge(author).score(tests))?;
            let scores: Vec<_>;
            (made.calls, scores) = scored.into_iter().unzip();
            let named = entries
                .iter()
                .zip(&scores)
                .filter_map(|((author, _), score)| Some((author.clone(), (*score)?)));
            made.judgement.scores = named.collect();
            made.crown(&entries, first_best(scores.into_iter()));
        }
        CompetitiveSelector => {
            let suites: Vec<_> = entries.iter().map(|(_, tests)| *tests).collect();
            let (call, ranking) = judge("selector").rank(&suites)?;
            made.calls = vec![call];
            made.judgement.ranking =
                ranking.iter().flatten().map(|&at| entries[at].0.clone()).collect();
            made.crown(&entries, ranking.map(|ranking| ranking[0]));
        }
    }
    Ok(made)
}

impl Assembled {
    /// With no verdict, the suite with the most different sound tests wins. That takes no run to tell.
    fn crown(&mut self, entries: &[Entry], winner: Option<usize>) {
        let sound = |tests: &[Test]| {
            BTreeSet::from_iter(tests.iter().filter(|test| test.flaw.is_none())).len()
        };
        let largest = || entries.iter().min_by_key(|(_, tests)| Reverse(sound(tests)));
        if let Some((author, tests)) = winner.map(|at| &entries[at]).or_else(largest) {
            (self.judgement.winner, self.judgement.fell_back) =
                (Some(author.clone()), winner.is_none());
            self.tests = tests.to_vec();
        }
    }
}

/// The index of the greatest merit. The earlier wins a tie.
fn first_best<M: PartialOrd>(merits: impl Iterator<Item = Option<M>>) -> Option<usize> {
    let known = merits.enumerate().filter_map(|(at, merit)| Some((at, merit?)));
    known.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(at, _)| at)
}
