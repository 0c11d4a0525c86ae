//! Which variables could stand in for another at a place: those that the function uses, that have its type,
//! and that surely hold a value there. A mutant that read junk would live or die by luck.

use std::collections::BTreeSet;

use crate::frontend::c::dwarf::{Variable, Variables};

#[derive(Default)]
pub struct Scope {
    /// In the order of their names.
    used: Vec<(String, Variable)>,
    /// The locals that are in scope and have been given a value.
    pub assigned: BTreeSet<String>,
}

impl Scope {
    pub fn of(function: &str, words: BTreeSet<String>, variables: &Variables) -> Self {
        let typed = |word: String| {
            let found = [function, ""]
                .into_iter()
                .find_map(|owner| variables.get(&(owner.into(), word.clone())));
            Some((word, (*found?)?))
        };
        Self { used: words.into_iter().filter_map(typed).collect(), assigned: BTreeSet::new() }
    }

    pub fn variable(&self, name: &str) -> Option<Variable> {
        let at = self.used.binary_search_by(|(used, _)| used.as_str().cmp(name)).ok()?;
        Some(self.used[at].1)
    }

    pub fn stand_ins(&self, name: &str, variable: Variable) -> Vec<String> {
        let fits = |(other, like): &&(String, Variable)| {
            other != name
                && like.promoted == variable.promoted
                && (!like.is_local || self.assigned.contains(other))
        };
        self.used.iter().filter(fits).map(|(other, _)| other.clone()).collect()
    }
}
