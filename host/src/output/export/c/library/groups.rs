//! Writes the tests of one group as functions, with the fixtures that they share.

use std::collections::BTreeSet;

use super::clashes::OWN_PREFIX;
use super::fixtures::{self, VARIABLE};
use super::layout::TestGroup;
use super::planning::assignable_types;
use crate::model::api::Api;
use crate::model::calls::identifiers;
use crate::model::calls::named::Step;
use crate::model::calls::render::{self, Line};
use crate::output::export::c::cases::{Case, FixtureText, Group, setup_lines};
use crate::output::export::c::target::Framework;

/// `taken` has the library's names that mean something of the support code in a test.
pub fn write(group: &TestGroup, api: &Api, taken: &BTreeSet<&str>, framework: Framework) -> Group {
    let mut all_steps: Vec<_> =
        group.tests.iter().map(|test| fixtures::in_exported_order(test)).collect();
    let mut fixtures =
        fixtures::stored(&group.tests, &all_steps, &assignable_types(&group.tests, api));
    for steps in all_steps.iter_mut().chain(fixtures.iter_mut().map(|fixture| &mut fixture.steps)) {
        *steps = identifiers::with_prefix(steps, taken, OWN_PREFIX);
    }

    let mut openings = vec![None; all_steps.len()];
    let mut texts = Vec::new();
    for fixture in &fixtures {
        let name = fixture.name.clone();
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
    for ((test, steps), opening) in group.tests.iter().zip(all_steps).zip(openings) {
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
        cases.push(Case::new(test, &lines, framework));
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
