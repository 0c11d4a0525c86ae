//! The mutants of C and C++ sources, and programs that hold one of them or thousands.
//!
//! A mutant is an edit of the user's text. For a schema, covhound takes the smallest region around
//! the edit whose type the edit cannot change, and writes it out once for each of its mutants. A
//! switch picks one copy at run time. So a mutant means the same in a schema as it does alone, down
//! to precedence and the order of evaluation.
//!
//! - [`plan`]: the mutants of a build, and how each can be built.
//! - [`listing`]: makes that plan.
//! - [`programs`]: implements `MutantSet`, which builds the mutants.
//! - [`active`], [`used`]: which lines, macros and functions of headers are worth mutating.
//! - [`region`]: the parts of a source that can be copied.
//! - [`walk`]: finds the regions and the edits in a syntax tree.
//! - [`operators`], [`constants`], [`scope`]: what a token, a constant or a variable can become.
//! - [`packing`]: shares the mutants out among schemata.
//! - [`schema`]: writes a source out with its copies and switches.
//! - [`probe`]: asks the compiler which copies and switches compile.

mod active;
mod constants;
mod listing;
mod operators;
mod packing;
mod plan;
mod probe;
mod programs;
mod region;
mod schema;
mod scope;
mod used;
mod walk;

pub use self::plan::Plan;
use self::region::{Form, Region};
