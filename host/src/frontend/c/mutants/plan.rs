//! The mutants of a build, and how each of them can be built.

use super::region::Unit;
use crate::frontend::c::build::CBuild;
use crate::frontend::mutants::Fit;
use crate::model::coverage::Place;
use crate::model::mutant::Mutant;

pub struct Plan<'a> {
    pub(super) build: &'a CBuild,
    /// The sources, and then the headers if those are mutated too.
    pub(super) units: Vec<Unit>,
    pub(super) mutants: Vec<Mutant>,
    /// For each mutant, the index of the region around it in its unit.
    pub(super) regions: Vec<usize>,
    /// One for each mutant.
    pub(super) fits: Vec<Fit>,
    /// How many mutants there were before a sample was drawn.
    pub(super) total: usize,
    pub(super) unparsed: Vec<Place>,
}
