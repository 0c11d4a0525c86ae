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
//! 5. Where many fields are tied to each other, it solves for them together from their slopes.
//! 6. A gap that counts or adds up what the input does is narrowed by *climbing*, with edits of any kind.
//!
//! A *site* is a place in the code that compares. It is *open* until it has gone both ways.
//!
//! - [`explorer`]: the strategy's episode, which chooses the inputs to explore.
//! - [`exploration`]: takes one input through the first five steps.
//! - [`approach`]: the climb.
//! - [`linear`]: the solver for many fields.
//! - [`signs`]: the sign of a gap, and sets of those.
//! - [`tracer`]: traces inputs, and takes note of what they show.
//! - [`attempt`]: the beam search that pursues one target over several rounds.
//! - [`candidate`]: one input of that beam, how far its run got, and the steps to try from it.
//! - [`targets`]: which comparisons of a trace to pursue.
//! - [`steps`]: the arithmetic that turns slopes into new numbers for fields.
//! - [`sites`]: what all traces so far have shown about each site.
//! - [`baseline`]: the traced input, its probes, and the influences that they reveal.

mod approach;
mod attempt;
mod baseline;
mod candidate;
mod exploration;
mod explorer;
mod linear;
mod signs;
mod sites;
mod steps;
mod targets;
mod tracer;

pub use self::explorer::BranchExplorer;
