//! Which comparisons of a study to pursue.

use super::sites::Sites;
use super::study::Study;
use crate::sys::rng::Rng;

/// In comparisons.
const CAUSE_DISTANCE: usize = 4;

/// The least tried of the open sites. For variety also comparisons that have gone both ways on other paths.
pub fn choose(
    sites: &mut Sites,
    study: &Study,
    most: usize,
    with_closed: bool,
    rng: &mut Rng,
) -> Vec<usize> {
    let (mut open, mut closed): (Vec<_>, Vec<_>) =
        study.events().partition(|(_, event)| !sites[event].went_both_ways);
    rng.sample(&mut open, usize::MAX);
    open.sort_by_key(|(index, event)| (!study.can_move(*index), sites[event].attempts));
    let mut chosen: Vec<(usize, u32)> = Vec::new();
    for (index, event) in open {
        let visits_chosen = chosen.iter().filter(|(_, site)| *site == event.site).count();
        let is_chosen = chosen.len() < most && visits_chosen < 2;
        if is_chosen {
            chosen.push((index, event.site));
        }
        // A site that a field moves keeps its turn until there is room for it.
        let counts = event.visit == 0 && (is_chosen || !study.can_move(index));
        if let Some(site) = sites.get_mut(event).filter(|_| counts) {
            site.attempts += 1;
        }
    }
    let mut targets: Vec<_> = chosen.into_iter().map(|(index, _)| index).collect();
    // A flag that no field moves was most likely set by a decision just before it is read.
    let flags = targets.iter().filter(|&&index| !study.can_move(index));
    let causes: Vec<_> = flags
        .filter_map(|&flag| {
            (0..flag).rev().take(CAUSE_DISTANCE).find(|&index| study.can_move(index))
        })
        .collect();

    closed.retain(|(index, _)| with_closed && study.can_move(*index));
    rng.sample(&mut closed, most / 2);
    for index in causes.into_iter().chain(closed.into_iter().map(|(index, _)| index)) {
        if !targets.contains(&index) {
            targets.push(index);
        }
    }
    targets
}

/// The last comparison that a field moves, which is likely the one that turned the run away.
/// In a loop it has gone both ways long before the run gets through.
pub fn last_check(sites: &Sites, study: &Study, even_if_passed: bool) -> Option<usize> {
    let (index, event) = study.events().rfind(|(index, _)| study.can_move(*index))?;
    let site = &sites[event];
    (site.went_both_ways && (even_if_passed || site.passed_visit < Some(event.visit)))
        .then_some(index)
}
