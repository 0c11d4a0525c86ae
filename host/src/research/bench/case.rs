//! The runs of a study on one program.

use super::measurement::Measurement;

/// One of the things compared, on one program.
pub struct Entrant {
    /// The user chooses the name of another tool, so it may hold any character.
    pub name: String,
    /// A method or a policy has a run for each seed. Another tool has one, which is its suite, or
    /// none if that could not be measured.
    pub runs: Vec<Measurement>,
    /// What was left out of another tool's suite, or why it could not be measured.
    pub notes: Vec<String>,
    /// Whether covhound made the runs, and so knows what they cost.
    pub is_own: bool,
}

impl Entrant {
    pub fn own(name: String, runs: Vec<Measurement>) -> Self {
        Self { name, runs, notes: Vec::new(), is_own: true }
    }

    pub fn of_tool(name: String, run: Option<Measurement>, notes: Vec<String>) -> Self {
        Self { name, runs: Vec::from_iter(run), notes, is_own: false }
    }
}

/// A program at one bound.
pub struct Case {
    pub program: String,
    pub bound: Option<u64>,
    /// The entrants, or else why the program could not be measured. They are in the same order in
    /// every case, with covhound's own first.
    pub outcome: Result<Vec<Entrant>, String>,
}

impl Case {
    /// A case that failed has none.
    pub(super) fn entrants(&self) -> &[Entrant] {
        self.outcome.as_deref().unwrap_or_default()
    }

    /// The first run, for the facts about the program that all runs share. The case must not have
    /// failed.
    pub(super) fn first_run(&self) -> &Measurement {
        &self.entrants()[0].runs[0]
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
    entrants.iter().map(|entrant| entrant.name.as_str()).collect()
}

/// One entrant over all the cases that did not fail.
pub struct Overall<'a> {
    /// Its name. If it lacks some cases, its figures are not comparable, and the label says so.
    pub label: String,
    /// Its runs in each case that has any.
    pub runs_by_case: Vec<&'a [Measurement]>,
}

pub fn overall(cases: &[Case]) -> Vec<Overall<'_>> {
    let cases = measured(cases);
    let mut all = Vec::new();
    for (index, name) in entrant_names(&cases).into_iter().enumerate() {
        let runs = cases.iter().map(|case| case.entrants()[index].runs.as_slice());
        let runs_by_case: Vec<_> = runs.filter(|runs| !runs.is_empty()).collect();
        let mut label = name.to_owned();
        if runs_by_case.len() < cases.len() {
            label += &format!(" (on {} of {})", runs_by_case.len(), cases.len());
        }
        all.push(Overall { label, runs_by_case });
    }
    all
}
