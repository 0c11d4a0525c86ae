//! Says why a function of a Python module has no test, and what would help.

use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::Subject;
use crate::minimize::candidate::Candidate;
use crate::model::coverage::Line;
use crate::model::finding::{FindingKind, Untested};
use crate::model::python::{Api, Callable, Obstacle, Shape};
use crate::model::run::End;

const MORE_TIME: &str = "name it with --function, or give the search more --time";
const GIVE_HINTS: &str = "give its parameters type hints, or show a call of it in its docstring";

/// What became of the inputs that did not make it into the suite. Functions go by their names.
pub struct PythonAttempts {
    /// How a test of each function was first seen to fail, and at which site.
    failures: BTreeMap<String, (End, u32)>,
    /// The functions that were called by some input which ended well in the search.
    called: BTreeSet<String>,
}

impl PythonAttempts {
    pub fn new(candidates: &[Candidate], failures: BTreeMap<String, (End, u32)>) -> Self {
        let cases = candidates.iter().filter_map(|each| each.input.python.as_ref());
        let calls = cases.flat_map(|case| case.calls());
        Self { failures, called: calls.map(|(_, call)| call.function.name.clone()).collect() }
    }
}

/// The functions whose coverage counts, and of which no test runs a line.
pub fn list(
    subject: &Subject,
    api: &Api,
    lines: &[Line],
    attempts: &PythonAttempts,
) -> Vec<Untested> {
    let spec = subject.build.spec();
    let modules = spec.python.map_or(Vec::new(), |modules| modules.names());
    let module_of = BTreeMap::from_iter(spec.sources.iter().zip(modules));
    let defined =
        api.callables.iter().rev().filter_map(|each| Some((each.defined_as.clone()?, each)));
    let by_definition = BTreeMap::from_iter(defined);

    let mut untested = Vec::new();
    let is_same_function = |one: &Line, next: &Line| {
        (&one.place.file, &one.function) == (&next.place.file, &next.function)
    };
    for own in lines.chunk_by(is_same_function) {
        let Line { place, function, .. } = &own[0];
        if function == "<module>" || own.iter().any(|line| line.count > 0) {
            continue;
        }
        let module = module_of.get(&place.file).cloned().unwrap_or_default();
        let callable = by_definition.get(&(module, function.clone()));
        let (reason, remedy) = match (callable, subject.build.obstacle_of(&place.file, function)) {
            (Some(callable), _) if callable.is_target => explain(subject, api, callable, attempts),
            (_, Some(obstacle)) => explain_obstacle(obstacle),
            _ => ("it was not selected, and no test of its callers reaches it".into(), MORE_TIME),
        };
        untested.push(Untested {
            function: function.clone(),
            file: place.file.clone(),
            reason,
            remedy,
        });
    }
    untested
}

fn explain_obstacle(obstacle: Obstacle) -> (String, &'static str) {
    let (reason, remedy) = match obstacle {
        Obstacle::Private => ("it is private, and no test of its callers reaches it", MORE_TIME),
        Obstacle::Implicit => (
            "only Python itself calls it, and no test has led to that",
            "write a function that uses its class in that way",
        ),
        Obstacle::Undefined => (
            "the module does not hold it once it has been imported",
            "name an interpreter for which it is defined with --python",
        ),
    };
    (reason.into(), remedy)
}

fn explain(
    subject: &Subject,
    api: &Api,
    function: &Callable,
    attempts: &PythonAttempts,
) -> (String, &'static str) {
    let required =
        function.parameters.iter().filter(|each| !each.is_optional).map(|each| &each.shape);
    let lacking = required.chain(&function.receiver).find_map(|shape| match shape {
        Shape::Object(class) if api.makers_of(class).is_empty() => class.rsplit(':').next(),
        _ => None,
    });
    if let Some(class) = lacking {
        let remedy =
            "add a subclass that is not abstract, or a function that is hinted to return one";
        return (format!("nothing makes an object of {class}"), remedy);
    }
    if attempts.called.contains(&function.name) {
        let reason = "each call that was tried ran other code, or went differently in another run";
        return (reason.into(), GIVE_HINTS);
    }
    match attempts.failures.get(&function.name) {
        None => ("the search did not get as far as calling it".into(), MORE_TIME),
        Some((End::Unfit, _)) => {
            let reason = "each call failed on its arguments, or on a module that is not installed";
            (reason.into(), GIVE_HINTS)
        }
        Some(&(end, site)) => {
            let at = subject.place(end, site).map_or(String::new(), |place| format!(" at {place}"));
            let reason =
                format!("no call of it returned; one {}{at}", FindingKind::describe(end).1);
            (reason, "write its test by hand, with a mock for what it waits for or reaches out to")
        }
    }
}
