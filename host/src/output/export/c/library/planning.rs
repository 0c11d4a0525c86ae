//! Chooses a fixture for each new test, and stores that in the test's exported form. The tests that
//! have a form already keep theirs, and the fixtures that they use stay as they are.

use std::collections::{BTreeMap, BTreeSet};

use super::description;
use super::fixtures::{self, Fixture};
use super::layout::unit_of;
use crate::model::api::{Api, TypeId};
use crate::model::calls::named::{Step, main_call};
use crate::model::suite::Test;
use crate::output::export::naming::{self, Description};

/// `new` has the indices of the tests to plan for.
pub fn plan_fixtures(tests: &mut [Test], new: &[usize], api: &Api) {
    // Tests can share a fixture only within one file.
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (index, test) in tests.iter_mut().enumerate() {
        files
            .entry((unit_of(test, api), test.white_box))
            .or_default()
            .push((new.contains(&index), test));
    }
    for ((_, is_white_box), members) in files {
        let new: Vec<_> = (0..members.len()).filter(|&at| members[at].0).collect();
        let mut tests: Vec<_> = members.into_iter().map(|(_, test)| test).collect();
        order_declarations(&mut tests, &new);

        let shared: Vec<&Test> = tests.iter().map(|test| &**test).collect();
        let steps: Vec<_> = shared.iter().map(|test| fixtures::in_exported_order(test)).collect();
        let can_assign = assignable_types(&shared, api);
        let mut fixtures = fixtures::stored(&shared, &steps, &can_assign);
        fixtures::extend(&mut fixtures, &steps, &new, &can_assign);
        for (fixture, name) in fixtures.iter().zip(names(&fixtures, is_white_box, api)) {
            let count = fixture.steps.iter().filter(|step| !fixtures::is_check(step)).count();
            for &user in fixture.users.iter().filter(|user| new.contains(user)) {
                tests[user].exported.get_or_insert_default().fixture = Some((name.clone(), count));
            }
        }
    }
}

/// The commonest declarations come first, which makes the starts of the tests most alike.
fn order_declarations(tests: &mut [&mut Test], new: &[usize]) {
    let is_declaration = |step: &&Step| matches!(step, Step::Make { .. });
    let mut popularity = BTreeMap::new();
    for step in tests.iter().flat_map(|test| &test.input.steps).filter(is_declaration) {
        *popularity.entry(fixtures::key(step)).or_insert(0) += 1;
    }
    for &index in new {
        let test = &mut *tests[index];
        let rank = |step: &Step| popularity.get(&fixtures::key(step)).copied().unwrap_or(0);
        let ordered = fixtures::declared_late(test.input.steps.clone(), &rank);
        if ordered != fixtures::in_exported_order(test) {
            let names = ordered.into_iter().filter_map(|step| match step {
                Step::Make { name, .. } => Some(name),
                _ => None,
            });
            test.exported.get_or_insert_default().declarations = names.collect();
        }
    }
}

/// Says of a type whether a fixture of these tests can assign a value to a variable of it.
pub fn assignable_types<'a>(tests: &[&Test], api: &'a Api) -> impl Fn(&str) -> bool + use<'a> {
    let types = api.types_by_spelling(tests.iter().find_map(|test| test.input.compiled_with));
    // An array within an array has a value that C can only initialise.
    move |spelling| {
        types
            .get(spelling)
            .is_some_and(|&of| !holds_const(api, of) && api.types.elements(of).is_none())
    }
}

fn holds_const(api: &Api, of: TypeId) -> bool {
    let types = &api.types;
    types.is_const(of)
        || types.elements(of).is_some_and(|(element, _)| holds_const(api, element))
        || types.members(of).iter().any(|member| holds_const(api, member.of))
}

/// A fixture is named for its last call, or else for what it declares. Only several of one name
/// are told apart by their circumstances.
fn names(fixtures: &[Fixture], is_white_box: bool, api: &Api) -> Vec<String> {
    /// A name stands twice in the line that calls the fixture.
    const LONGEST_FIXTURE_NAME: usize = 46;
    let describe = |fixture: &Fixture| {
        let Description { subject, circumstances, .. } = description::of_steps(&fixture.steps, api);
        let lead = if main_call(&fixture.steps).is_some() { "after" } else { "usual" };
        // The white-box tests may be compiled together with the others.
        let kind = if is_white_box { "white_box_" } else { "" };
        Description {
            subject: format!("{kind}{lead}_{subject}"),
            circumstances,
            outcome: String::new(),
        }
    };
    let mut descriptions: Vec<_> = fixtures.iter().map(describe).collect();
    let mut seen = BTreeSet::new();
    for description in &mut descriptions {
        // The first of each name is the one that most tests use.
        if seen.insert(description.subject.clone()) && !api.names.contains(&description.subject) {
            description.circumstances.clear();
        }
    }
    let given: Vec<_> = fixtures.iter().map(|fixture| fixture.name.as_str()).collect();
    naming::names_within(&descriptions, &given, LONGEST_FIXTURE_NAME)
}
