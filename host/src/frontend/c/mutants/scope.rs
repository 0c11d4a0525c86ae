//! Which variables can replace another at a place in a function.
//!
//! A replacement must be used elsewhere in the function, have the same type after promotion, and
//! be sure to hold a value. A mutant that read an uninitialised variable would be killed by luck.

use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::c::dwarf::{Variable, Variables};

#[derive(Default)]
pub struct Scope {
    /// The arithmetic variables that the function mentions.
    used: BTreeMap<String, Variable>,
    /// The locals that are in scope and have been given a value.
    pub assigned: BTreeSet<String>,
    /// The locals of any type that were declared without one.
    declared_empty: BTreeSet<String>,
}

impl Scope {
    /// The scope at the start of `function`, whose body has these `identifiers`.
    pub fn of(function: &str, identifiers: BTreeSet<String>, variables: &Variables) -> Self {
        let mut scope = Self::default();
        for name in identifiers {
            // A local hides a global of the same name, even if the local is not arithmetic.
            let local = variables.get(&(function.to_owned(), name.clone()));
            let visible = local.or_else(|| variables.get(&(String::new(), name.clone())));
            if let Some(&Some(variable)) = visible {
                scope.used.insert(name, variable);
            }
        }
        scope
    }

    pub fn declare_without_value(&mut self, name: String, is_static: bool) {
        if !is_static {
            self.declared_empty.insert(name);
        }
    }

    /// Whether a name is that of a local which may not have a value yet.
    pub fn may_be_empty(&self, name: &str) -> bool {
        self.declared_empty.contains(name) && !self.assigned.contains(name)
    }

    pub fn variable(&self, name: &str) -> Option<Variable> {
        self.used.get(name).copied()
    }

    /// The other variables that can replace this one, in the order of their names.
    pub fn replacements(&self, name: &str, variable: Variable) -> Vec<String> {
        let mut replacements = Vec::new();
        for (other_name, other) in &self.used {
            let has_value = !other.is_local || self.assigned.contains(other_name);
            if other_name != name && other.promoted == variable.promoted && has_value {
                replacements.push(other_name.clone());
            }
        }
        replacements
    }
}
