//! The branch explorer (`bce`): makes a comparison that has only gone one way go the other way.
//!
//! Random edits almost never satisfy a condition such as `3 * x + 7 == 1000`, and the number that
//! does appears nowhere in the source. The explorer solves for it by measuring:
//!
//! 1. It *traces* an input, which logs the operands of every comparison. With `x` at 5, the left
//!    operand minus the right one is -978. That difference is the comparison's *gap*.
//! 2. It *probes* each field: it changes the field a little, and traces again. With `x` at 6 the
//!    gap is -975, so `x` *influences* this comparison with a slope of 3.
//! 3. It chooses *targets* among the comparisons, and steps along the slopes to close their gaps.
//!    Here, one Newton step gives 331. A curved function takes several, with the slope measured
//!    anew each time. It also tries operand substitution, which needs no slope and suits strings.
//! 4. A step may upset an earlier condition, such as a checksum over `x`, so that the run no longer
//!    reaches the target. The explorer then *repairs* that condition with another field.
//!
//! A *site* is a place in the code that compares. It is *open* until it has gone both ways.
//!
//! - [`explorer`]: the strategy's episode, which chooses inputs and takes each through those steps.
//! - [`attempt`]: the beam search that pursues one target over several rounds.
//! - [`candidate`]: one input of that beam, how far its run got, and the steps to try from it.
//! - [`targets`]: which comparisons of a trace to pursue.
//! - [`steps`]: the arithmetic that turns slopes into new numbers for fields.
//! - [`sites`]: what all traces so far have shown about each site.
//! - [`baseline`]: the traced input, its probes, and the influences that they reveal.

mod attempt;
mod baseline;
mod candidate;
mod explorer;
mod sites;
mod steps;
mod targets;

pub use self::explorer::BranchExplorer;
