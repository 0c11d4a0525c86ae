//! Writes the tests of one group as functions, with the fixtures that they share.

use std::collections::BTreeSet;

use super::clashes::OWN_PREFIX;
use super::description;
use super::fixtures::{self, Fixture, VARIABLE};
use super::layout::TestGroup;
use crate::model::api::{Api, TypeId};
use crate::model::calls::identifiers;
use crate::model::calls::named::Step;
use crate::model::calls::render::{self, Line};
use crate::output::export::c::cases::{Case, FixtureText, Group, setup_lines};
use crate::output::export::c::target::Framework;
use crate::output::export::naming::{self, Description};

/// `taken` has the library's names that mean something of the support code in a test.
pub fn write(group: &TestGroup, api: &Api, taken: &BTreeSet<&str>, framework: Framework) -> Group {
    let mut all_steps: Vec<_> =
        group.tests.iter().map(|(_, test)| test.input.steps.clone()).collect();
    let types =
        api.types_by_spelling(group.tests.iter().find_map(|(_, test)| test.input.compiled_with));
    // An array within an array has a value that C can only initialise.
    let can_assign = |spelling: &str| {
        types
            .get(spelling)
            .is_some_and(|&of| !holds_const(api, of) && api.types.elements(of).is_none())
    };
    let mut fixtures = fixtures::find(&mut all_steps, can_assign);
    let names = fixture_names(&fixtures, group, api);
    for steps in all_steps.iter_mut().chain(fixtures.iter_mut().map(|fixture| &mut fixture.steps)) {
        *steps = identifiers::with_prefix(steps, taken, OWN_PREFIX);
    }

    let mut openings = vec![None; all_steps.len()];
    let mut texts = Vec::new();
    for (fixture, name) in fixtures.iter().zip(names) {
        let variables = fixture.variables(&all_steps);
        for &test in &fixture.users {
            let rest = &all_steps[test][fixture.steps.len()..];
            let uses_struct =
                rest.iter().any(|step| !identifiers::variables_of(step).is_disjoint(&variables));
            let receiver =
                if uses_struct { format!("struct {name} *{VARIABLE} = ") } else { String::new() };
            openings[test] = Some((
                Line::Statement(format!("{receiver}{name}();")),
                fixtures::within_struct(rest, &variables),
            ));
        }
        let (members, mut lines) = fixture.members_and_lines(&variables);
        let unread = identifiers::unread_variables(&fixture.steps);
        lines.extend(unread.into_iter().filter(|name| !variables.contains(*name)).map(mention));
        texts.push(FixtureText::new(name, members, &lines, framework));
    }

    let mut cases = Vec::new();
    for (((name, test), steps), opening) in group.tests.iter().zip(all_steps).zip(openings) {
        let mut lines = setup_lines(test);
        let own_steps: Vec<Step> = match opening {
            Some((call, rest)) => {
                lines.push(call);
                rest
            }
            None => steps,
        };
        lines.extend(render::lines(&own_steps));
        lines.extend(identifiers::unread_variables(&own_steps).into_iter().map(mention));
        cases.push(Case::new(name.clone(), test, &lines, framework));
    }
    Group {
        runner: group.runner.clone(),
        is_white_box: group.is_white_box,
        fixtures: texts,
        tests: cases,
    }
}

/// A compiler would warn of a variable that nothing reads.
fn mention(variable: &str) -> Line {
    Line::Statement(format!("(void){variable};"))
}

fn holds_const(api: &Api, of: TypeId) -> bool {
    let types = &api.types;
    types.is_const(of)
        || types.elements(of).is_some_and(|(element, _)| holds_const(api, element))
        || types.members(of).iter().any(|member| holds_const(api, member.of))
}

/// A fixture is named for its last call, or else for what it declares. Only several of one name
/// are told apart by their circumstances.
fn fixture_names(fixtures: &[Fixture], group: &TestGroup, api: &Api) -> Vec<String> {
    /// A name stands twice in the line that calls the fixture.
    const LONGEST_FIXTURE_NAME: usize = 46;
    let describe = |fixture: &Fixture| {
        let Description { subject, circumstances, .. } = description::of_steps(&fixture.steps, api);
        let lead = if description::main_call(&fixture.steps).is_some() { "after" } else { "usual" };
        // The white-box tests may be compiled together with the others.
        let kind = if group.is_white_box { "white_box_" } else { "" };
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
    naming::names_within(&descriptions, LONGEST_FIXTURE_NAME)
}
