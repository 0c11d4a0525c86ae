//! Says why a function has no test, and what would help.

use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::Subject;
use crate::minimize::candidate::Candidate;
use crate::model::api::{Api, FunctionId, Obstacle};
use crate::model::coverage::Line;
use crate::model::finding::{FindingKind, Untested};
use crate::model::run::End;

const READY_OBJECT: &str = "write a function that makes valid arguments or calls it as it should \
                            be called, and name its file under `support` in covhound.toml";

/// What became of the inputs that did not make it into the suite.
pub struct Attempts {
    /// How a call of each function was first seen to fail, and at which site.
    failures: BTreeMap<FunctionId, (End, u32)>,
    /// The functions that were called by some input which ended well in the search.
    called: BTreeSet<FunctionId>,
}

impl Attempts {
    pub fn new(candidates: &[Candidate], failures: BTreeMap<FunctionId, (End, u32)>) -> Self {
        let cases = candidates.iter().filter_map(|each| each.input.calls.as_ref());
        let called = cases.flat_map(|case| case.calls().map(|(_, call)| call.function)).collect();
        Self { failures, called }
    }
}

/// The functions that were to be tested, and of which no test runs a line.
pub fn list(subject: &Subject, api: &Api, lines: &[Line], attempts: &Attempts) -> Vec<Untested> {
    let mut has_run = BTreeMap::new();
    for line in lines {
        *has_run.entry((&line.place.file, &line.function)).or_insert(false) |= line.count > 0;
    }
    let mut untested = Vec::new();
    for (id, function) in api.functions.iter().enumerate() {
        let file = &api.units[function.unit];
        if function.is_target && has_run.get(&(file, &function.name)) == Some(&false) {
            let (reason, remedy) = explain(subject, api, id, attempts);
            let function = function.name.clone();
            untested.push(Untested { function, file: file.clone(), reason, remedy });
        }
    }
    untested
}

fn explain(
    subject: &Subject,
    api: &Api,
    id: FunctionId,
    attempts: &Attempts,
) -> (String, &'static str) {
    let function = &api.functions[id];
    if let Some(obstacle) = function.obstacle {
        return (obstacle.to_string(), remedy_for(obstacle));
    }
    if api.is_public_only && !function.is_public {
        let reason = "it is not public, and no public call reached it";
        return (reason.into(), "leave out --public-only, or give the search more --time");
    }
    if attempts.called.contains(&id) {
        let reason = "each call that returned had undefined behaviour, or went differently in \
                      another run";
        return (reason.into(), READY_OBJECT);
    }
    let Some(&(end, site)) = attempts.failures.get(&id) else {
        let reason = "the search did not get as far as calling it";
        return (reason.into(), "name it with --function, or give the search more --time");
    };
    let place = subject.place(end, site).filter(|place| !place.is_generated());
    let at = place.as_ref().map_or(String::new(), |place| format!(" at {place}"));
    let (kind, detail) = FindingKind::describe(end);
    let remedy = match kind {
        FindingKind::Hang => {
            "if it waits for a function of the C library, name that under `stubs` in \
             covhound.toml. If it waits for hardware, supply that in a file under `support`"
        }
        _ => READY_OBJECT,
    };
    (format!("no call of it returned; one {detail}{at}"), remedy)
}

fn remedy_for(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Excluded => "take it out of `exclude` in covhound.toml",
        Obstacle::InHeader => "call it from one of the sources",
        Obstacle::TakesVaList | Obstacle::OddType | Obstacle::NamelessType | Obstacle::BadCall => {
            "write a function with plain parameters that calls it, and name its file under \
             `support` in covhound.toml"
        }
    }
}
