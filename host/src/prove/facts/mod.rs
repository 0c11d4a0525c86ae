//! What both of the prover's analyses need to know about a program before they start.
//!
//! - [`summary`]: [`Facts`], which holds all of it.
//! - [`pruning`]: removes the statements that no branch depends on.
//! - [`pointers`]: what each pointer may point to, and what code outside the program can get at.
//! - [`regions`]: sets of objects.
//! - [`calls`]: who calls whom, and what each function may write.
//! - [`shape`]: the order of a function's blocks, its loops, and its live registers.

mod calls;
mod pointers;
mod pruning;
mod regions;
mod shape;
mod summary;

pub use self::pruning::Holder;
pub use self::regions::RegionId;
pub use self::shape::{Component, Loop};
pub use self::summary::{EdgeId, Facts, Start};
