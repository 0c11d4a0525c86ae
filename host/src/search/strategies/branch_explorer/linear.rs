//! Solves for several fields at once, so that a target flips and the comparisons before it hold.
//!
//! In a table of rows, one field is tied to the next. Lowering a row's key may break its check digit
//! and the order of the rows, and mending those breaks others. Finding each of these by a run would
//! take too many. But the slopes predict every gap, so the whole chain can be mended on paper, and a
//! single run then tells whether the prediction held.
//!
//! The search is depth first. It takes the first comparison that does not hold, and moves one of its
//! fields by as little as it can. A field never moves back, or one step would just undo the last.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::baseline::{Baseline, Influence};
use super::signs::{Sign, Signs};
use super::sites::Sites;
use super::steps::Move;
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::value::Number;
use crate::search::strategies::operands::gap;
use crate::sys::rng::Rng;

/// One question may take this many steps, and two more for each comparison that it is to change.
const MOST_STEPS: usize = 120;
/// This many ways to mend one comparison are tried.
const MOST_BRANCHES: usize = 3;
/// A steeper slope comes from a hash or an overflow, and predicts nothing.
const STEEPEST_SLOPE: f64 = 1e12;
/// The work of looking at one slope.
const WORK_PER_TERM: u64 = 6;

/// A comparison of the baseline whose gap is taken to be linear in its fields.
struct Constraint {
    position: usize,
    gap: i128,
    /// The signs with which it goes as it did in the baseline.
    allowed: Signs,
    /// The index of each variable that it depends on, with its slope.
    terms: Vec<(usize, i128)>,
}

struct Variable {
    field: Field,
    /// How far it can move down and up within its type.
    room: (i128, i128),
    /// The index of each constraint that depends on it, in rising order, with its slope.
    uses: Vec<(usize, i128)>,
}

#[derive(Default)]
pub struct LinearModel {
    /// In the order of the trace.
    constraints: Vec<Constraint>,
    variables: Vec<Variable>,
    /// The work that it has done since [`Self::take_work`] was last called.
    work: u64,
}

/// By how much each of some fields is to change.
#[derive(Debug, PartialEq)]
pub struct Solution(pub Vec<(Field, i128)>);

impl Solution {
    pub fn applied_to(&self, input: &Input) -> Move {
        let mut input = input.clone();
        // A numeral may change its length, which would move the raw bytes behind it.
        let (numerals, others): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(field, _)| matches!(field, Field::Numeral(..)));
        for &(field, change) in others.into_iter().chain(numerals) {
            if let Some(old) = field.get(&input) {
                field.set(&mut input, old.plus(Number::Int(change)));
            }
        }
        Move { input, changed: self.0.iter().map(|(field, _)| *field).collect(), probe: None }
    }
}

/// The influences that can be part of a linear model.
fn whole_slopes(influences: &[Influence]) -> impl Iterator<Item = (Field, i128)> {
    // A digit counts both as a byte and as part of its numeral, and must not move twice.
    let has_numeral = influences.iter().any(|each| matches!(each.field, Field::Numeral(..)));
    let is_usable = move |Influence { field, slope }: &&Influence| {
        let is_steady = match field {
            Field::Length(_) | Field::ArgumentCount => false,
            Field::Raw { .. } => !has_numeral,
            _ => true,
        };
        is_steady && slope.fract() == 0.0 && slope.abs() < STEEPEST_SLOPE
    };
    influences.iter().filter(is_usable).map(|each| (each.field, each.slope as i128))
}

impl LinearModel {
    pub fn of(baseline: &Baseline, sites: &Sites) -> Self {
        let mut model = Self::default();
        let mut indices = FxHashMap::default();
        for position in baseline.influenced_positions() {
            let comparison = &baseline.trace()[position];
            let Some(Number::Int(gap)) = gap(&comparison.operands) else { continue };
            let mut terms = Vec::new();
            for (field, slope) in whole_slopes(baseline.influences(position)) {
                let index = *indices
                    .entry(field)
                    .or_insert_with(|| model.add_variable(field, &baseline.input));
                terms.push((index, slope));
            }
            let allowed = sites[comparison].signs_like(comparison);
            model.add_constraint(Constraint { position, gap, allowed, terms });
        }
        model
    }

    fn add_variable(&mut self, field: Field, input: &Input) -> usize {
        let (min, max) = field.scalar(input).range();
        let room = match field.get(input) {
            Some(Number::Int(current)) => ((min - current).min(0), (max - current).max(0)),
            _ => (0, 0),
        };
        self.variables.push(Variable { field, room, uses: Vec::new() });
        self.variables.len() - 1
    }

    fn add_constraint(&mut self, constraint: Constraint) {
        for &(variable, slope) in &constraint.terms {
            self.variables[variable].uses.push((self.constraints.len(), slope));
        }
        self.work += 10 * WORK_PER_TERM * constraint.terms.len() as u64;
        self.constraints.push(constraint);
    }

    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    /// Gives the comparisons at some positions other signs, and keeps all others up to `horizon` as
    /// they went. A position that the model lacks is passed over.
    pub fn flip(
        &mut self,
        wanted: &[(usize, Signs)],
        horizon: usize,
        rng: &mut Rng,
    ) -> Option<Solution> {
        let mut search = Search::new(self, horizon, rng);
        for &(position, signs) in wanted {
            let constraints = &search.model.constraints;
            if let Ok(index) = constraints.binary_search_by_key(&position, |each| each.position) {
                search.want(index, signs);
            }
        }
        let (solution, work) = search.solve();
        self.work += work;
        solution.filter(|solution| !solution.0.is_empty())
    }

    /// Changes one field, and others as needed to keep all comparisons up to `horizon` as they went.
    pub fn shift(
        &mut self,
        field: Field,
        change: i128,
        horizon: usize,
        rng: &mut Rng,
    ) -> Option<Solution> {
        let variable = self.variables.iter().position(|each| each.field == field)?;
        let mut search = Search::new(self, horizon, rng);
        search.step(variable, change);
        search.fixed = Some(variable);
        let (solution, work) = search.solve();
        self.work += work;
        solution
    }
}

/// One question to the model.
struct Search<'a> {
    model: &'a LinearModel,
    rng: &'a mut Rng,
    /// The constraints from this one on are ignored.
    end: usize,
    /// These differ from the model's for few constraints.
    gaps: FxHashMap<usize, i128>,
    wanted: FxHashMap<usize, Signs>,
    /// How far each variable has moved.
    changes: Vec<i128>,
    fixed: Option<usize>,
    violated: BTreeSet<usize>,
    steps_left: usize,
    terms_seen: u64,
}

impl<'a> Search<'a> {
    fn new(model: &'a LinearModel, horizon: usize, rng: &'a mut Rng) -> Self {
        Self {
            model,
            rng,
            end: model.constraints.partition_point(|each| each.position <= horizon),
            gaps: FxHashMap::default(),
            wanted: FxHashMap::default(),
            changes: vec![0; model.variables.len()],
            fixed: None,
            violated: BTreeSet::new(),
            steps_left: MOST_STEPS,
            terms_seen: 0,
        }
    }

    fn gap(&self, constraint: usize) -> i128 {
        self.gaps.get(&constraint).copied().unwrap_or(self.model.constraints[constraint].gap)
    }

    fn allowed(&self, constraint: usize) -> Signs {
        self.wanted.get(&constraint).copied().unwrap_or(self.model.constraints[constraint].allowed)
    }

    fn uses(&self, variable: usize) -> impl Iterator<Item = (usize, i128)> + use<'a> {
        let end = self.end;
        self.model.variables[variable].uses.iter().copied().take_while(move |(at, _)| *at < end)
    }

    fn want(&mut self, constraint: usize, signs: Signs) {
        self.wanted.insert(constraint, signs);
        self.steps_left += 2;
        self.review(constraint);
    }

    fn review(&mut self, constraint: usize) {
        if self.allowed(constraint).allows(self.gap(constraint)) {
            self.violated.remove(&constraint);
        } else {
            self.violated.insert(constraint);
        }
    }

    fn step(&mut self, variable: usize, change: i128) {
        self.changes[variable] += change;
        for (constraint, slope) in self.uses(variable) {
            self.terms_seen += 4;
            self.gaps.insert(constraint, self.gap(constraint) + slope * change);
            self.review(constraint);
        }
    }

    /// Also returns the work that it took.
    fn solve(mut self) -> (Option<Solution>, u64) {
        let solution = self.mend().then(|| {
            let changes = self.model.variables.iter().zip(&self.changes);
            let moved = changes.filter(|(_, change)| **change != 0);
            Solution(moved.map(|(variable, &change)| (variable.field, change)).collect())
        });
        (solution, WORK_PER_TERM * self.terms_seen)
    }

    /// Returns whether all constraints now hold. If not, nothing has changed.
    fn mend(&mut self) -> bool {
        let Some(&constraint) = self.violated.first() else { return true };
        for (variable, change) in self.ways_to_mend(constraint) {
            if self.steps_left == 0 {
                break;
            }
            self.steps_left -= 1;
            self.step(variable, change);
            if self.mend() {
                return true;
            }
            self.step(variable, -change);
        }
        false
    }

    /// The best few moves of one variable. Those that leave the fewest constraints violated come first.
    fn ways_to_mend(&mut self, constraint: usize) -> Vec<(usize, i128)> {
        let model = self.model;
        let gap = self.gap(constraint);
        let allowed = self.allowed(constraint);
        let mut ways = Vec::new();
        for &(variable, slope) in &model.constraints[constraint].terms {
            for sign in allowed.iter() {
                let needed = sign.unit() - gap;
                // Rounding away from zero gets the gap to its sign, unless that is to be exactly zero.
                let whole = needed.signum()
                    * slope.signum()
                    * needed.unsigned_abs().div_ceil(slope.unsigned_abs()) as i128;
                if !allowed.allows(gap + slope * whole) {
                    continue;
                }
                let change = self.within_bounds(variable, whole);
                if change != 0 {
                    let violations = self.violations_after(variable, change);
                    ways.push(((violations, self.rng.bits()), variable, change));
                }
            }
        }
        ways.sort_unstable();
        ways.dedup_by_key(|(_, variable, change)| (*variable, *change));
        ways.into_iter()
            .take(MOST_BRANCHES)
            .map(|(_, variable, change)| (variable, change))
            .collect()
    }

    /// As much of a move as the variable's type allows, and the comparisons that depend on it alone.
    /// The rest is left to other variables, as when a sum must reach more than any one term may be.
    fn within_bounds(&mut self, variable: usize, mut change: i128) -> i128 {
        let moved = self.changes[variable];
        if self.fixed == Some(variable) || moved.signum() == -change.signum() {
            return 0;
        }
        let (lowest, highest) = self.model.variables[variable].room;
        change = (moved + change).clamp(lowest.min(moved), highest.max(moved)) - moved;
        for (constraint, slope) in self.uses(variable) {
            self.terms_seen += 1;
            let (gap, allowed) = (self.gap(constraint), self.allowed(constraint));
            let is_bound = self.model.constraints[constraint].terms.len() == 1;
            if is_bound && allowed.allows(gap) && !allowed.allows(gap + slope * change) {
                let slack = gap.abs() - i128::from(!allowed.contains(Sign::Zero));
                change = change.signum() * (slack / slope.abs()).min(change.abs());
            }
            if change == 0 {
                break;
            }
        }
        change
    }

    fn violations_after(&mut self, variable: usize, change: i128) -> usize {
        let mut count = self.violated.len();
        for (constraint, slope) in self.uses(variable) {
            self.terms_seen += 1;
            let (gap, allowed) = (self.gap(constraint), self.allowed(constraint));
            count += usize::from(!allowed.allows(gap + slope * change));
            count -= usize::from(!allowed.allows(gap));
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::value::{Scalar, Value};

    const ZERO: &[Sign] = &[Sign::Zero];
    const BELOW: &[Sign] = &[Sign::Negative];
    const AT_MOST: &[Sign] = &[Sign::Negative, Sign::Zero];
    const AT_LEAST: &[Sign] = &[Sign::Zero, Sign::Positive];

    /// A constant, slopes by the index of their values, and the signs that the sum may have.
    type Rule<'a> = (i128, &'a [(usize, i128)], &'a [Sign]);

    /// The values after the last rule, which does not hold yet, has been made to.
    fn solved(values: &[i128], rules: &[Rule]) -> Option<Vec<i128>> {
        let to_value = |&value: &i128| Value::new(Scalar::INT, Number::Int(value));
        let input = Input { values: values.iter().map(to_value).collect(), ..Input::default() };
        let mut model = LinearModel::default();
        for index in 0..values.len() {
            model.add_variable(Field::Value(index), &input);
        }
        let signs = |list: &[Sign]| list.iter().fold(Signs::default(), |set, &sign| set.with(sign));
        for (position, &(constant, terms, allowed)) in rules.iter().enumerate() {
            let gap = constant + terms.iter().map(|&(at, slope)| slope * values[at]).sum::<i128>();
            let allowed = signs(allowed);
            model.add_constraint(Constraint { position, gap, allowed, terms: terms.to_vec() });
        }
        let last = rules.len() - 1;
        let solution = model.flip(&[(last, signs(rules[last].2))], last, &mut Rng::new(1))?;
        let changed = solution.applied_to(&input).input;
        Some(changed.values.iter().map(|value| value.number().int()).collect())
    }

    #[test]
    fn a_chain_of_rows_makes_room_for_one_more() {
        // Three keys must fall and stay at 100 or above. The last value is twice the first key.
        let rules: [Rule; 5] = [
            (0, &[(3, 1), (0, -2)], ZERO),
            (-100, &[(1, 1)], AT_LEAST),
            (0, &[(1, 1), (0, -1)], BELOW),
            (-100, &[(2, 1)], AT_LEAST),
            (0, &[(2, 1), (1, -1)], BELOW),
        ];
        assert_eq!(solved(&[101, 100, 100, 202], &rules), Some(vec![102, 101, 100, 204]));
    }

    #[test]
    fn a_sum_is_shared_among_bounded_terms_if_they_can_hold_it() {
        let with_total = |total: i128| {
            let bounds: [Rule; 2] = [(-500, &[(0, 1)], AT_MOST), (-300, &[(1, 1)], BELOW)];
            solved(&[1, 1], &[bounds[0], bounds[1], (-total, &[(0, 1), (1, 1)], ZERO)])
        };
        assert_eq!(with_total(799), Some(vec![500, 299]));
        assert_eq!(with_total(800), None);
    }
}
