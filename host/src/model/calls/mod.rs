//! A test of a C library, as typed data: a list of steps that make values, script stubs, call
//! functions and check results.
//!
//! A test has two forms. A [`TestCase`] is *bound* to one build's [`Api`](super::api::Api), and
//! refers to functions and members by their indices there. The search edits that form and the
//! driver runs it. The [`named`] form refers to everything by name. It is what suite.json holds and
//! what is written as C, so it keeps its meaning when the library changes.
//!
//! The bound form:
//! - [`step`]: steps, values, places and checks. Start here.
//! - [`case`]: [`TestCase`], and the edits that keep its steps consistent.
//! - [`variables`]: the types of a test's variables, and of the places within them.
//! - [`leaves`]: the numbers and strings of a test, as the fields that strategies edit.
//! - [`validity`]: whether a test is white-box, and whether its arguments are surely valid.
//! - [`scope`]: which source a test must be compiled with.
//! - [`feedback`]: what the driver tells the search about a run.
//! - [`outputs`]: fills a test's outputs with a pattern, and reads its objects back.
//! - [`probes`]: what to look at after each call.
//! - [`reading`]: what the driver found there.
//! - [`recorder`]: turns what was seen into checks, and ranks them.
//! - [`recording`]: makes a test with a choice of those checks.
//!
//! The named form:
//! - [`named`]: its types.
//! - [`store`], [`bind`]: from the bound form to the named one, and back.
//! - [`relations`]: restores what a stored test does not say, such as which number is a length.
//! - [`numerals`]: the way in which each integer is written.
//! - [`render`]: writes named steps as C.
//! - [`identifiers`]: the names that they use.
//! - [`update`]: gives them new checks, or the new name of a function.
//! - [`flaws`]: what a person may have broken in them.
//! - [`format_1`]: reads them from the C that a suite of format 1 holds.

mod bind;
mod case;
mod feedback;
mod flaws;
pub mod format_1;
pub mod identifiers;
mod leaves;
pub mod named;
mod numerals;
mod outputs;
mod probes;
mod reading;
mod recorder;
mod recording;
mod relations;
pub mod render;
mod scope;
mod step;
mod store;
mod update;
mod validity;
mod variables;

pub use self::bind::Binder;
pub use self::case::{MAX_STEPS, TestCase};
pub use self::feedback::{Event, EventKind, StepOutcome};
pub use self::flaws::flaw;
pub use self::probes::Depth;
pub use self::reading::{Reading, WrittenFile};
pub use self::recording::{Rank, Recording};
pub use self::step::{
    Access, Call, Check, Expected, Place, Probe, Root, Step, StreamMode, Value, Variable,
    VariableId,
};
pub use self::update::{rename_function, with_checks_of};
pub use self::variables::{Located, Variables};
pub use super::field::Leaf;
