//! The runs of a study on one program.

use super::measurement::Measurement;

/// The name of a method or a policy, and its run for each seed.
pub type Entrant = (String, Vec<Measurement>);

/// A program at one bound.
pub struct Case {
    pub program: String,
    pub bound: Option<u64>,
    /// The entrants, which are in the same order in every case, or else why the program could not
    /// be measured.
    pub outcome: Result<Vec<Entrant>, String>,
}

impl Case {
    /// A case that failed has none.
    pub(super) fn entrants(&self) -> &[Entrant] {
        self.outcome.as_deref().unwrap_or_default()
    }

    /// The bound as a table shows it.
    pub(super) fn bound_cell(&self) -> String {
        self.bound.map_or(String::new(), |bound| bound.to_string())
    }
}

/// The cases that did not fail.
pub fn measured(cases: &[Case]) -> Vec<&Case> {
    cases.iter().filter(|case| case.outcome.is_ok()).collect()
}

/// The names of the entrants, as the first of these cases has them.
pub fn entrant_names<'a>(cases: &[&'a Case]) -> Vec<&'a str> {
    let entrants = cases.first().map(|case| case.entrants()).unwrap_or_default();
    entrants.iter().map(|(name, _)| name.as_str()).collect()
}
