//! For each comparison that only ever went one way, how near the tests came to the other.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::exec::fit::fit_stored;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::model::coverage::Place;
use crate::model::run::{Comparison, Limits, Operands};
use crate::model::suite::Test;
use crate::model::value::{Number, Scalar};

/// An operand this large is most likely an address, which would differ from run to run.
const LIKELY_AN_ADDRESS: i128 = 1 << 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct NearMiss {
    left: String,
    right: String,
    by: String,
}

/// The two sides of one evaluation of a comparison.
#[derive(Clone, Copy)]
struct Sides {
    left: Number,
    right: Number,
}

impl Sides {
    /// Returns `None` for a comparison of strings or other memory.
    fn of(comparison: &Comparison) -> Option<Self> {
        match comparison.operands {
            Operands::Ints { left, right, bytes, .. } => {
                let signed = Scalar::Int { bytes, signed: true };
                Some(Self {
                    left: Number::Int(signed.wrap(left.into())),
                    right: Number::Int(signed.wrap(right.into())),
                })
            }
            Operands::Reals { left, right } => {
                Some(Self { left: Number::Real(left), right: Number::Real(right) })
            }
            Operands::Memory { .. } => None,
        }
    }

    fn distance(self) -> Number {
        match (self.left, self.right) {
            (Number::Int(left), Number::Int(right)) => Number::Int((left - right).abs()),
            (left, right) => Number::Real((left.real() - right.real()).abs()),
        }
    }

    fn may_be_an_address(self) -> bool {
        let is_huge = |side| matches!(side, Number::Int(int) if int.abs() >= LIKELY_AN_ADDRESS);
        is_huge(self.left) || is_huge(self.right)
    }
}

/// All evaluations of one comparison.
struct History {
    first: Comparison,
    went_both_ways: bool,
    closest: Sides,
}

/// Runs the tests with a log of their comparisons, and returns the near misses on each line.
pub fn find(subject: &Subject, tests: &[Test]) -> Result<BTreeMap<Place, Vec<NearMiss>>> {
    let mut executor = Executor::of(subject, 1)?;
    let request = Request { comparisons: true, ..Request::plain(Limits::FULL) };
    let mut by_site = FxHashMap::default();
    for test in tests {
        let input = fit_stored(&test.input, &mut executor)?;
        for comparison in executor.run_one(&input, &request)?.comparisons {
            let Some(sides) = Sides::of(&comparison) else { continue };
            let history = by_site.entry(comparison.site).or_insert_with(|| History {
                first: comparison.clone(),
                went_both_ways: false,
                closest: sides,
            });
            history.went_both_ways |= comparison.outcome != history.first.outcome;
            if sides.distance().real() < history.closest.distance().real() {
                history.closest = sides;
            }
        }
    }

    let place_of = subject.build.sites(&subject.trace)?;
    let mut misses: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (site, History { went_both_ways, closest, .. }) in BTreeMap::from_iter(by_site) {
        if !went_both_ways
            && !closest.may_be_an_address()
            && let Some(place) = place_of(site)
        {
            misses.entry(place).or_default().push(NearMiss {
                left: closest.left.to_string(),
                right: closest.right.to_string(),
                by: closest.distance().to_string(),
            });
        }
    }
    Ok(misses)
}
