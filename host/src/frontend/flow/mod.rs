//! From gcov's counters to goals: the branches and lines that gcov would report.
//!
//! gcc does not count every arc of a function's flow graph. It picks a spanning tree, and counts
//! only the arcs that are not in it. In `if (a) x(); else y();` it may count the call of the
//! function and the `else`, and leave the other branch to be worked out as their difference.
//!
//! In general, the count of a tree arc is whatever flows into the subtree below it and does not flow
//! out again. [`Flow::solve`] works that out for a run. Since each such count is linear in the
//! counters, [`Flow::weights`] can also give one weight to each counter, so that a single weighted
//! sum tells a worker whether a run reached anything new.
//!
//! - [`graph`]: a function's flow graph, as the compiler describes it.
//! - [`lines`]: which lines gcov reports, and which blocks belong to each.
//! - [`failures`]: which branches look like the failing side of an assertion.
//! - [`paths`]: what lies behind branches that are ruled out.
//! - [`requirement`]: whether a run reached a few chosen goals.
//! - [`solver`]: [`Flow`], which solves a run's counts and makes the weights.

mod failures;
mod graph;
mod lines;
mod paths;
mod requirement;
mod solver;

pub use self::failures::Failure;
pub use self::graph::{Arc, Graph, Probes};
pub use self::requirement::Requirement;
pub use self::solver::Flow;
