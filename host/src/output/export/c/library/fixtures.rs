//! Finds the set-up that several tests of a file share, and moves it into a function.
//!
//! A fixture is a run of steps with which some tests start. Its variables are the members of a
//! struct that the function returns:
//!
//! ```c
//! struct after_ring_init *fixture = after_ring_init();
//! CHECK_TRUE(ring_push(&fixture->ring, 3));
//! ```

use std::collections::{BTreeMap, BTreeSet};

use crate::model::calls::identifiers;
use crate::model::calls::named::{Expected, Part, Probe, Step, Value, main_call};
use crate::model::calls::render::{self, EXACT_ALIGNMENT, Line};
use crate::model::suite::Test;

/// What a test calls the struct.
pub const VARIABLE: &str = "fixture";
const FEWEST_USERS: usize = 3;
/// A statement takes another line for about every so many characters.
const LINE_LENGTH: usize = 110;
/// The lines that a fixture takes beside its statements.
const OWN_LINES: usize = 7;

pub struct Fixture {
    pub name: String,
    pub steps: Vec<Step>,
    /// The indices of the tests that start with them.
    pub users: Vec<usize>,
}

/// The steps of a test in the order in which they are exported.
pub fn in_exported_order(test: &Test) -> Vec<Step> {
    let order = test.exported.as_ref().map_or(&[][..], |form| &form.declarations);
    declared_late(test.input.steps.clone(), &|step| {
        let is_declared =
            |wanted: &String| matches!(step, Step::Make { name, .. } if name == wanted);
        order.iter().position(is_declared).map_or(0, |position| order.len() - position)
    })
}

/// The fixtures that the suite has stored for `tests`, whose steps are given in the exported order.
/// If an update has given some users of a fixture other checks in it, those get a copy.
pub fn stored(
    tests: &[&Test],
    steps: &[Vec<Step>],
    can_assign: &impl Fn(&str) -> bool,
) -> Vec<Fixture> {
    let mut fixtures: Vec<Fixture> = Vec::new();
    for (index, (test, steps)) in tests.iter().zip(steps).enumerate() {
        let Some((wanted, count)) = test.exported.as_ref().and_then(|form| form.fixture.as_ref())
        else {
            continue;
        };
        let Some(length) = Start::of(steps, can_assign).length_with(*count, steps) else {
            continue;
        };
        let start = &steps[..length];
        let has_other_steps =
            |name: &str| fixtures.iter().any(|known| known.name == name && known.steps != start);
        let name = identifiers::free_name(wanted, has_other_steps);
        match fixtures.iter_mut().find(|known| known.name == name) {
            Some(known) => known.users.push(index),
            None => fixtures.push(Fixture { name, steps: start.to_vec(), users: vec![index] }),
        }
    }
    fixtures
}

/// Gives each of the `new` tests the longest of the `fixtures` that it can use as it is. For the
/// others it adds the fixtures that save the most lines, as yet without names. `can_assign` says of
/// a type whether C can assign a value to a variable of it.
pub fn extend(
    fixtures: &mut Vec<Fixture>,
    tests: &[Vec<Step>],
    new: &[usize],
    can_assign: &impl Fn(&str) -> bool,
) {
    let starts: Vec<_> = tests.iter().map(|steps| Start::of(steps, can_assign)).collect();
    let mut left = Vec::new();
    for &test in new {
        let suits = |fixture: &&mut Fixture| {
            tests[test].starts_with(&fixture.steps)
                && starts[test].lines.get(fixture.steps.len()).is_some_and(Option::is_some)
                && fixture.variables_for(&[test], tests).is_subset(&fixture.variables(tests))
        };
        match fixtures.iter_mut().filter(suits).max_by_key(|fixture| fixture.steps.len()) {
            Some(fixture) => fixture.users.push(test),
            None => left.push(test),
        }
    }
    while let Some((_, length, users)) = best_start(&starts, &left, 0) {
        left.retain(|test| !users.contains(test));
        fixtures.push(Fixture {
            name: String::new(),
            steps: tests[users[0]][..length].to_vec(),
            users,
        });
    }
}

pub fn is_check(step: &Step) -> bool {
    matches!(step, Step::Check { .. })
}

fn forgets_stub_calls(step: &Step) -> bool {
    matches!(step, Step::Check { that: Probe::StubCalls, is: Expected::Anything })
}

pub fn key(step: &Step) -> String {
    format!("{step:?}")
}

/// Declares each variable just before the first step that uses it, and those of the highest `rank`
/// first.
pub fn declared_late(steps: Vec<Step>, rank: &impl Fn(&Step) -> usize) -> Vec<Step> {
    let mut waiting: Vec<Step> = Vec::new();
    let mut ordered = Vec::new();
    for step in steps {
        // What such a declaration does depends on when it runs.
        let mut is_timed = false;
        if let Step::Make { value: Some(value), .. } = &step {
            value.walk(&mut |inner| {
                is_timed |=
                    matches!(inner, Value::ValueOf(_) | Value::HeapCopyOf(_) | Value::Stream(..));
            });
        }
        if matches!(step, Step::Make { .. }) && !is_timed {
            waiting.push(step);
        } else {
            // The log of stubs' calls is best emptied right before the call.
            let forgets = ordered.pop_if(|last| forgets_stub_calls(last));
            emit(step, &mut waiting, &mut ordered, rank);
            if let Some(forgets) = forgets {
                ordered.insert(ordered.len() - 1, forgets);
            }
        }
    }
    ordered.extend(waiting);
    ordered
}

/// Adds a step, after the waiting declarations that it needs.
fn emit(
    step: Step,
    waiting: &mut Vec<Step>,
    ordered: &mut Vec<Step>,
    rank: &impl Fn(&Step) -> usize,
) {
    let used = identifiers::variables_of(&step);
    loop {
        let is_needed =
            |&at: &usize| matches!(&waiting[at], Step::Make { name, .. } if used.contains(name));
        let needed = (0..waiting.len()).rev().filter(is_needed);
        let Some(next) = needed.max_by_key(|&at| rank(&waiting[at])) else { break };
        let declaration = waiting.remove(next);
        emit(declaration, waiting, ordered, rank);
    }
    ordered.push(step);
}

/// The steps of a test that could be a fixture's.
struct Start {
    keys: Vec<String>,
    /// For each number of steps, the lines that they take, if a fixture can end after them.
    lines: Vec<Option<usize>>,
}

impl Start {
    fn of(steps: &[Step], can_assign: impl Fn(&str) -> bool) -> Self {
        let can_move = |step: &&Step| match step {
            Step::Make { of, flexible, .. } => !flexible && can_assign(of),
            Step::Call { result, .. } => {
                result.as_ref().is_none_or(|result| can_assign(&result.of))
            }
            _ => true,
        };
        let movable = steps[..main_call(steps).unwrap_or(0)].iter().take_while(can_move);
        let keys: Vec<_> = movable.map(key).collect();
        let mut lines = Vec::new();
        let mut so_far = 0;
        for (index, step) in steps.iter().take(keys.len() + 1).enumerate() {
            // A call stays together with its checks, and with the emptying of the log before it.
            let is_tied = (is_check(step) && !forgets_stub_calls(step))
                || steps[..index].last().is_some_and(forgets_stub_calls);
            lines.push((!is_tied).then_some(so_far));
            let is_of_result =
                matches!(step, Step::Check { that: Probe::Place(place), .. } if place.len() == 1);
            // An output reads best beside the call that fills it, so it is no reason for a fixture.
            let is_output = matches!(step, Step::Make { value: None | Some(Value::Pattern), .. });
            if !is_of_result && !is_output {
                let written = render::lines(std::slice::from_ref(step));
                so_far += written
                    .iter()
                    .map(|line| line.to_string().len().div_ceil(LINE_LENGTH))
                    .sum::<usize>();
            }
        }
        Self { keys, lines }
    }

    /// The length of the start of `steps` that has `count` steps beside its checks, if a fixture
    /// can end there.
    fn length_with(&self, count: usize, steps: &[Step]) -> Option<usize> {
        let inputs_in =
            |length: usize| steps[..length].iter().filter(|step| !is_check(step)).count();
        (1..self.lines.len())
            .find(|&length| self.lines[length].is_some() && inputs_in(length) == count)
    }
}

/// Among some tests whose first `length` steps are alike, the start that saves the most lines as a
/// fixture. It returns that saving, its number of steps, and its users.
fn best_start(
    starts: &[Start],
    tests: &[usize],
    length: usize,
) -> Option<(usize, usize, Vec<usize>)> {
    let users: Vec<_> =
        tests.iter().copied().filter(|&test| starts[test].lines[length].is_some()).collect();
    let lines = users.first().and_then(|&test| starts[test].lines[length]).unwrap_or(0);
    // Each user still has one line for the fixture.
    let saving = (users.len() * lines.saturating_sub(1)).checked_sub(lines + OWN_LINES);
    let mut best =
        saving.filter(|_| users.len() >= FEWEST_USERS).map(|saving| (saving, length, users));

    let mut by_next_step = BTreeMap::<_, Vec<_>>::new();
    for &test in tests {
        if let Some(next) = starts[test].keys.get(length) {
            by_next_step.entry(next).or_default().push(test);
        }
    }
    for alike in by_next_step.values().filter(|alike| alike.len() >= FEWEST_USERS) {
        best = best.max(best_start(starts, alike, length + 1));
    }
    best
}

impl Fixture {
    /// The names of the variables that must outlast the function: all that it declares, since the
    /// library may keep a pointer to any, and the results that its users go on with.
    pub fn variables(&self, tests: &[Vec<Step>]) -> BTreeSet<String> {
        self.variables_for(&self.users, tests)
    }

    fn variables_for(&self, users: &[usize], tests: &[Vec<Step>]) -> BTreeSet<String> {
        let later = users.iter().flat_map(|&test| &tests[test][self.steps.len()..]);
        let used: BTreeSet<_> = later.flat_map(identifiers::variables_of).collect();
        let declared = self.steps.iter().filter_map(|step| match step {
            Step::Make { name, .. } => Some(name),
            Step::Call { result: Some(result), stops: false, .. } => {
                Some(&result.name).filter(|name| used.contains(*name))
            }
            _ => None,
        });
        declared.cloned().collect()
    }

    /// The declarations of the struct's members, and the statements of the function.
    pub fn members_and_lines(&self, variables: &BTreeSet<String>) -> (Vec<String>, Vec<Line>) {
        let mut members = Vec::new();
        let mut steps = Vec::new();
        for (original, mut step) in self.steps.iter().zip(within_struct(&self.steps, variables)) {
            match (original, &mut step) {
                (
                    Step::Make { name, aligned, count, .. },
                    Step::Make { name: member, of, value, .. },
                ) => {
                    let brackets =
                        count.map_or(String::new(), |count| format!("[{}]", count.max(1)));
                    let alignment = format!(" __attribute__((aligned({EXACT_ALIGNMENT})))");
                    members.push(format!(
                        "{}{brackets}{};",
                        render::declaration(of, name),
                        if *aligned { &alignment } else { "" }
                    ));
                    let place = vec![Part::Name(member.clone())];
                    steps.extend(value.take().map(|value| Step::Set {
                        place,
                        value: assignable(value, of, count.is_some()),
                    }));
                    continue;
                }
                (Step::Call { result: Some(own), .. }, Step::Call { result: Some(result), .. })
                    if variables.contains(&own.name) =>
                {
                    members.push(
                        render::declaration(&std::mem::take(&mut result.of), &own.name) + ";",
                    );
                }
                _ => {}
            }
            steps.push(step);
        }
        (members, render::lines(&steps))
    }
}

/// An initialiser as the value of an assignment to a member that is all zeros.
fn assignable(value: Value, of: &str, is_array: bool) -> Value {
    match value {
        Value::Text(text) if is_array => Value::Bytes(text),
        Value::Elements(elements) if is_array => {
            Value::Elements(elements.into_iter().map(|each| assignable(each, of, false)).collect())
        }
        Value::Members(ref members) if !members.is_empty() => {
            Value::Cast(of.into(), Box::new(value))
        }
        _ => value,
    }
}

/// The steps with each of the fixture's `variables` as a member of its struct.
pub fn within_struct(steps: &[Step], variables: &BTreeSet<String>) -> Vec<Step> {
    let mut steps = steps.to_vec();
    for step in &mut steps {
        identifiers::each_variable(step, &mut |name| {
            if variables.contains(name) {
                *name = format!("{VARIABLE}->{name}");
            }
        });
    }
    steps
}
