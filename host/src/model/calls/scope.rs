//! Which source a test must be compiled with, if the public headers lack one of its names.

use super::case::TestCase;
use super::step::{Access, Root, Step, Value};
use super::variables::Variables;
use crate::model::api::{Scope, Symbol, TypeId};

impl TestCase {
    /// Picks a source that knows every name in the test, or none if the public headers do. Returns
    /// false if the test needs the private names of two sources, and so cannot be written in C.
    pub fn settle_unit(&mut self) -> bool {
        let variables = self.variables();
        let mut possible: Option<Vec<usize>> = None;
        for step in &self.steps {
            self.each_scope(step, &variables, &mut |scope| {
                if !scope.in_headers {
                    possible
                        .get_or_insert_with(|| scope.units.clone())
                        .retain(|unit| scope.units.contains(unit));
                }
            });
        }
        self.unit = match &possible {
            Some(units) if self.unit.is_some_and(|unit| units.contains(&unit)) => self.unit,
            Some(units) => units.first().copied(),
            None => None,
        };
        possible.is_none_or(|units| !units.is_empty())
    }

    /// Calls `visit` on the scope of each name that a step needs.
    fn each_scope(&self, step: &Step, variables: &Variables, visit: &mut impl FnMut(&Scope)) {
        let api = &*self.api;
        let record_scope = |of: TypeId| {
            let record = api.types.identity(api.types.elements(of).map_or(of, |(each, _)| each));
            api.types.record(record).map(|_| &api.types.scopes[record])
        };
        let mut scopes = Vec::new();
        match step {
            Step::Call(call) => scopes.push(&api.functions[call.function].scope),
            Step::Make(variable, _) => scopes.extend(record_scope(variable.of)),
            Step::Set(place, _) => {
                scopes.extend(variables.locate(place).and_then(|at| record_scope(at.of)));
            }
            _ => {}
        }

        let mut places = Vec::from_iter(step.place());
        step.walk(|value| match *value {
            Value::Function(Symbol::Function(id)) => scopes.push(&api.functions[id].scope),
            _ => places.extend(value.place()),
        });
        for place in places {
            if let Root::Global(id) = place.root {
                scopes.push(&api.globals[id].scope);
            }
            let mut located = variables.locate_root(place.root);
            for &access in &place.path {
                if let (Access::Member(_), Some(record)) = (access, located) {
                    scopes.extend(record_scope(record.of));
                }
                located = located.and_then(|outer| Some(outer.enter(access, api)?.0));
            }
        }
        scopes.into_iter().for_each(visit);
    }
}
