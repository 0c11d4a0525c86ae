//! Hands a hard question to Kissat.
//!
//! BatSat answers most questions at once, and keeps what it has learnt for the next. Kissat must
//! start anew each time, but simplifies the formula and is many times faster on a hard one.

use std::collections::HashMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use batsat::{Lit, Var};

use super::gates::Gates;
use crate::prove::work::{Spent, Work};
use crate::sys::interrupt;

/// Kissat does not tell what it has done, so its work is estimated from its limit on conflicts.
const SETUP_WORK_PER_VARIABLE: u64 = 3000;
const CONFLICT_WORK: u64 = 15_000;
const VARIABLES_PER_CONFLICT_WORK: u64 = 2;
/// Each attempt is charged in full, so the first ones are short.
const FIRST_CONFLICTS: u64 = 5000;
const FEWEST_CONFLICTS: u64 = 1000;

/// The variables that are true in a solution.
pub type Solution = Vec<Var>;

/// The clauses that a question depends on, with variables that are numbered from 1.
#[derive(Clone)]
struct Formula {
    clauses: Vec<Vec<i32>>,
    /// BatSat's variable for each number.
    variables: Vec<Var>,
}

impl Formula {
    fn of(gates: &Gates, assumptions: &[Lit]) -> Self {
        let mut formula = Self { clauses: Vec::new(), variables: Vec::new() };
        let mut numbers = HashMap::new();
        let mut pending: Vec<_> =
            assumptions.iter().map(|&each| vec![each]).chain(gates.required.clone()).collect();
        while let Some(clause) = pending.pop() {
            let mut numbered = Vec::new();
            for literal in clause {
                let number = *numbers.entry(literal.var()).or_insert_with(|| {
                    pending.extend(gates.definition(literal.var()));
                    formula.variables.push(literal.var());
                    formula.variables.len() as i32
                });
                numbered.push(if literal.sign() { number } else { -number });
            }
            formula.clauses.push(numbered);
        }
        formula
    }

    /// `None` if the limit came first.
    fn solve(self, conflicts: u64) -> Option<Option<Solution>> {
        let mut kissat = cat_solver::Solver::new();
        kissat.set_limit("conflicts", conflicts.try_into().unwrap_or(u32::MAX)).ok()?;
        for clause in self.clauses {
            kissat.add_clause(clause);
        }
        let is_satisfiable = kissat.solve()?;
        let numbered = self.variables.into_iter().zip(1..);
        let set = numbered.filter(|&(_, number)| kissat.value(number) == Some(true));
        Some(is_satisfiable.then(|| set.map(|(variable, _)| variable).collect()))
    }
}

/// A solution in which all the assumptions are true, or `None` if there is none.
pub fn solve(
    gates: &Gates,
    assumptions: &[Lit],
    work: &mut Work,
) -> Result<Option<Solution>, Spent> {
    let setup_work = |variables: usize| SETUP_WORK_PER_VARIABLE * variables as u64;
    if work.left() < setup_work(gates.variable_count()) / 4 + FEWEST_CONFLICTS * CONFLICT_WORK {
        return Err(Spent);
    }
    let formula = Formula::of(gates, assumptions);
    let conflict_work =
        CONFLICT_WORK + formula.variables.len() as u64 / VARIABLES_PER_CONFLICT_WORK;
    let mut conflicts = FIRST_CONFLICTS;
    loop {
        work.charge(setup_work(formula.variables.len()).min(work.left()))?;
        let affordable = work.left() / conflict_work;
        // What is left after this attempt would not do for a longer one.
        conflicts = if affordable < 3 * conflicts { affordable } else { conflicts };
        if conflicts < FEWEST_CONFLICTS {
            return Err(Spent);
        }
        work.done += conflicts * conflict_work;
        let attempt = formula.clone();
        if let Some(answer) = unless_interrupted(move || attempt.solve(conflicts))? {
            return Ok(answer);
        }
        conflicts *= 4;
    }
}

/// Kissat cannot be stopped, so it runs on a thread of its own that Ctrl-C leaves behind.
fn unless_interrupted<T: Send + 'static>(
    task: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Spent> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(task()));
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) if !interrupt::received() => {}
            Err(_) => return Err(Spent),
        }
    }
}
