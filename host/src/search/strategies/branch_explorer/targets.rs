//! Chooses which comparisons of a baseline to pursue. A target is a position in its trace.

use super::baseline::Baseline;
use super::sites::Sites;
use crate::model::run::Comparison;
use crate::sys::rng::Rng;

/// A site in a loop is visited many times, and must not crowd out the other sites.
const MAX_TARGETS_PER_SITE: usize = 2;
/// How many comparisons before the test of a flag to look for the one that set it.
const MAX_CAUSE_DISTANCE: usize = 4;

/// Chooses up to `limit` comparisons at open sites, and adds the likely causes of those that no
/// field controls. With `include_closed`, it also adds some at closed sites: flipping one of those
/// covers nothing by itself, but may lead onto a new path.
pub fn choose(
    sites: &mut Sites,
    baseline: &Baseline,
    limit: usize,
    include_closed: bool,
    rng: &mut Rng,
) -> Vec<usize> {
    let (mut closed, open): (Vec<_>, Vec<_>) =
        baseline.comparisons().partition(|(_, comparison)| sites[comparison].is_closed);
    let mut targets = choose_open(open, sites, baseline, limit, rng);
    let mut extras: Vec<_> =
        targets.iter().filter_map(|&target| likely_cause(baseline, target)).collect();
    if include_closed {
        closed.retain(|(position, _)| baseline.is_controllable(*position));
        // Sites are drawn first, so that one with a single visit is not lost among those in loops.
        closed.sort_by_key(|(_, comparison)| comparison.site);
        let mut by_site: Vec<_> = closed.chunk_by(|(_, a), (_, b)| a.site == b.site).collect();
        rng.sample(&mut by_site, limit / 2);
        for visits in by_site.iter().cycle().take(limit / 2) {
            extras.push(visits[rng.late(visits.len())].0);
        }
    }
    for position in extras {
        if !targets.contains(&position) {
            targets.push(position);
        }
    }
    targets
}

/// Chooses controllable comparisons first, and among those the sites with the fewest attempts.
/// Ties are broken at random. It also counts the attempts.
fn choose_open(
    mut open: Vec<(usize, &Comparison)>,
    sites: &mut Sites,
    baseline: &Baseline,
    limit: usize,
    rng: &mut Rng,
) -> Vec<usize> {
    rng.sample(&mut open, usize::MAX);
    open.sort_by_key(|(position, comparison)| {
        (!baseline.is_controllable(*position), sites[comparison].attempts)
    });
    let trace = baseline.trace();
    let mut targets: Vec<usize> = Vec::new();
    for (position, comparison) in open {
        let at_site = targets.iter().filter(|&&other| trace[other].site == comparison.site).count();
        let is_chosen = targets.len() < limit && at_site < MAX_TARGETS_PER_SITE;
        if is_chosen {
            targets.push(position);
        }
        // A controllable site that found no room is not charged, so it keeps its place in the
        // queue. An uncontrollable one is, or it would make every entry that reaches it look worth
        // probing.
        let is_charged = is_chosen || !baseline.is_controllable(position);
        if is_charged
            && comparison.visit == 0
            && let Some(site) = sites.get_mut(comparison)
        {
            site.attempts += 1;
        }
    }
    targets
}

/// For a target that no field controls, finds the closest earlier comparison that one does.
///
/// Such a target usually tests a flag. In `ok = x > 9; if (ok) ...`, a small change to `x` leaves
/// `ok` as it was, but it does move the comparison that sets `ok`.
fn likely_cause(baseline: &Baseline, target: usize) -> Option<usize> {
    if baseline.is_controllable(target) {
        return None;
    }
    (0..target).rev().take(MAX_CAUSE_DISTANCE).find(|&position| baseline.is_controllable(position))
}

/// Finds the check that probably rejected the input, if [`choose`] would overlook it as closed.
///
/// That is the last controllable comparison. In a loop such as `if (key[i] != f(i)) return;`, the
/// site has gone both ways as soon as one character is right, long before a run gets through.
/// Unless `even_if_passed` is set, an iteration that some attempt has got past is not tried again.
pub fn rejecting_check(sites: &Sites, baseline: &Baseline, even_if_passed: bool) -> Option<usize> {
    let (position, check) =
        baseline.comparisons().rfind(|(position, _)| baseline.is_controllable(*position))?;
    let site = &sites[check];
    let is_worth_trying = even_if_passed || !site.has_been_passed_at(check.visit);
    (site.is_closed && is_worth_trying).then_some(position)
}
