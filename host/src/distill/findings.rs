//! From what the search sighted to findings: one for each place, shrunk and confirmed.

use std::collections::BTreeMap;

use anyhow::Result;

use super::shrink::shrink;
use super::trial::{self, Trial};
use crate::corpus::findings::{Sighting, Sightings};
use crate::executor::fresh::Replayer;
use crate::executor::{Executor, Request};
use crate::input::Input;
use crate::outcome::{End, Limit, Limits, Run};
use crate::report::{Finding, FindingKind};
use crate::subject::c::Subject;

const SHRINKING_WORK: u64 = 500_000_000;
/// What may go to finding out whether inputs that met a quick limit meet the full one too.
const CONFIRMING_WORK: u64 = 15 * Limits::FULL.steps;

pub fn findings(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    sightings: Sightings,
) -> Result<Vec<Finding>> {
    let mut by_place = BTreeMap::new();
    for ((end, address), sighting) in sightings.0 {
        by_place.entry((subject.place(end, address), end)).or_insert_with(Vec::new).push(sighting);
    }
    let (allowance, mut confirming_work) = (SHRINKING_WORK / by_place.len().max(1) as u64, 0);
    let (mut replayer, mut found) = (Replayer::new()?, BTreeMap::new());
    for ((place, end), sightings) in by_place {
        let best = sightings
            .into_iter()
            .min_by_key(|sighting| (!sighting.under_full_limits, sighting.input.size()));
        let Some(Sighting { input, under_full_limits }) = best else { continue };
        let is_good = |run: &Run| run.end == end && subject.place(run.end, run.place) == place;
        let mut trial =
            Trial { executor, limits, is_good, is_test: false, must_be_sound: false, allowance };
        // Each try of an input that waits would cost a turn of the watchdog.
        let mut smallest = if end == End::Over(Limit::Waiting) {
            input.clone()
        } else {
            shrink(input.clone(), &mut trial)?
        };

        let (mut end, mut place) = (end, place.clone());
        if matches!(end, End::Over(limit) if !matches!(limit, Limit::Waiting | Limit::Processes)) {
            let mut confirmed = under_full_limits.then(|| input.clone());
            // The smallest input may only just pass the quick limit, so the first is tried too.
            for candidate in [smallest, input] {
                if confirming_work > CONFIRMING_WORK || confirmed.as_ref() == Some(&candidate) {
                    break;
                }
                let run = trial::run(
                    executor,
                    std::slice::from_ref(&candidate),
                    &Request::plain(Limits::FULL),
                )?
                .remove(0);
                confirming_work += run.work;
                if matches!(run.end, End::Over(_) | End::Crash { .. }) {
                    (end, place, confirmed) =
                        (run.end, subject.place(run.end, run.place), Some(run.as_read(&candidate)));
                    break;
                }
            }
            let Some(confirmed) = confirmed else { continue };
            smallest = confirmed;
        }
        let (kind, mut detail) = FindingKind::describe(end);
        if matches!(end, End::Crash { .. })
            && !fails_when_built_plainly(subject, &mut replayer, &smallest)?
        {
            detail.push_str("; a plain build survives it, which points to undefined behaviour");
        }
        found.entry((place, kind)).or_insert((detail, smallest));
    }
    let finding = |(number, ((place, kind), (detail, input))): (usize, (_, (_, Input)))| Finding {
        name: format!("finding-{number}"),
        kind,
        detail,
        place,
        input: input.stored(),
    };
    Ok((1..).zip(found).map(finding).collect())
}

fn fails_when_built_plainly(
    subject: &Subject,
    replayer: &mut Replayer,
    input: &Input,
) -> Result<bool> {
    Ok(!matches!(replayer.run(&subject.plain, &input.stored(), 0)?.end, End::Exit(_)))
}
