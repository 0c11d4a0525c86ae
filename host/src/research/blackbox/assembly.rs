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
use crate::sys::process::concurrent_map;

/// One author's draft, as a candidate for a variant's suite.
pub struct Candidate<'a> {
    pub author: String,
    pub tests: &'a [Test],
}

#[derive(Default)]
pub struct Assembled {
    pub tests: Vec<Test>,
    pub judgement: Judgement,
    /// The calls that the judges made.
    pub calls: Vec<Call>,
}

/// Only a variant that is labelled as running the solution reads `outcomes`.
pub fn assemble(
    variant: Variant,
    mut candidates: Vec<Candidate>,
    panel: &Panel,
    outcomes: &BTreeMap<Test, Outcome>,
) -> Result<Assembled> {
    use Architecture::*;
    candidates.retain(|candidate| !candidate.tests.is_empty());
    if candidates.is_empty() {
        return Ok(Assembled::default());
    }
    let all_tests = candidates.iter().flat_map(|candidate| candidate.tests).cloned().collect();
    let judge = |role: &str| Judge { panel, agent: format!("{}/{role}", variant.name()) };
    match variant.architecture {
        SingleZeroShot | SingleFewShot | SingleRules | Qaagent | CollaborativeConcat | All => {
            Ok(Assembled { tests: all_tests, ..Assembled::default() })
        }
        CollaborativeValidate => Ok(keep_passing(all_tests, outcomes)),
        CollaborativeLlm => merge(all_tests, judge("merger")),
        CompetitiveCoverage | CompetitiveScorer | CompetitiveSelector if candidates.len() == 1 => {
            Ok(with_winner(&candidates, Some(0)))
        }
        CompetitiveCoverage => Ok(choose_by_coverage(&candidates, outcomes)),
        CompetitiveScorer => choose_by_score(&candidates, judge),
        CompetitiveSelector => choose_by_rank(&candidates, judge("selector")),
    }
}

/// Keeps each test that passes, once.
fn keep_passing(mut tests: Vec<Test>, outcomes: &BTreeMap<Test, Outcome>) -> Assembled {
    let mut seen = BTreeSet::new();
    tests.retain(|test| outcomes[test].verdict == Verdict::Passed && seen.insert(test.clone()));
    Assembled { tests, ..Assembled::default() }
}

/// Keeps the tests that the judge names, or all of them if it gives no verdict.
fn merge(tests: Vec<Test>, judge: Judge) -> Result<Assembled> {
    let (call, kept) = judge.merge(&tests)?;
    let judgement = Judgement { fell_back: kept.is_none(), ..Judgement::default() };
    let tests = match kept {
        Some(kept) => kept.into_iter().map(|at| tests[at].clone()).collect(),
        None => tests,
    };
    Ok(Assembled { tests, judgement, calls: vec![call] })
}

/// The draft that covers the most lines wins, and of several the one that passes most often.
fn choose_by_coverage(candidates: &[Candidate], outcomes: &BTreeMap<Test, Outcome>) -> Assembled {
    let merits = candidates.iter().map(|candidate| {
        let score = Score::of(candidate.tests.iter().map(|test| &outcomes[test]));
        Some((score.lines, score.passing_share()))
    });
    with_winner(candidates, first_best(merits))
}

/// Each draft is scored by a judge of its own, which `judge` makes from the author's name.
fn choose_by_score<'a>(
    candidates: &[Candidate],
    judge: impl Fn(&str) -> Judge<'a> + Sync,
) -> Result<Assembled> {
    let scored =
        concurrent_map(candidates, |candidate| judge(&candidate.author).score(candidate.tests))?;
    let mut assembled = with_winner(candidates, first_best(scored.iter().map(|(_, score)| *score)));
    for (candidate, (call, score)) in candidates.iter().zip(scored) {
        assembled.calls.push(call);
        if let Some(score) = score {
            assembled.judgement.scores.insert(candidate.author.clone(), score);
        }
    }
    Ok(assembled)
}

fn choose_by_rank(candidates: &[Candidate], judge: Judge) -> Result<Assembled> {
    let suites: Vec<_> = candidates.iter().map(|candidate| candidate.tests).collect();
    let (call, ranking) = judge.rank(&suites)?;
    let ranking = ranking.unwrap_or_default();
    let mut assembled = with_winner(candidates, ranking.first().copied());
    assembled.judgement.ranking = ranking.iter().map(|&at| candidates[at].author.clone()).collect();
    assembled.calls.push(call);
    Ok(assembled)
}

/// The suite of the candidate with this index. If no judge chose one, the draft with the most
/// different well-formed tests wins, which can be told without running the solution.
fn with_winner(candidates: &[Candidate], chosen: Option<usize>) -> Assembled {
    let winner = match chosen {
        Some(at) => Some(&candidates[at]),
        None => candidates.iter().min_by_key(|candidate| Reverse(well_formed(candidate.tests))),
    };
    let Some(winner) = winner else { return Assembled::default() };
    let judgement = Judgement {
        winner: Some(winner.author.clone()),
        fell_back: chosen.is_none(),
        ..Judgement::default()
    };
    Assembled { tests: winner.tests.to_vec(), judgement, calls: Vec::new() }
}

fn well_formed(tests: &[Test]) -> usize {
    BTreeSet::from_iter(tests.iter().filter(|test| test.flaw.is_none())).len()
}

/// The index of the greatest merit that is known. The earlier wins a tie.
fn first_best<M: PartialOrd>(merits: impl Iterator<Item = Option<M>>) -> Option<usize> {
    let mut best: Option<(usize, M)> = None;
    for (at, merit) in merits.enumerate() {
        let Some(merit) = merit else { continue };
        if best.as_ref().is_none_or(|(_, greatest)| merit > *greatest) {
            best = Some((at, merit));
        }
    }
    best.map(|(at, _)| at)
}
