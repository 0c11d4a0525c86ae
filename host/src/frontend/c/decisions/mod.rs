//! Builds that count how each decision is evaluated, for MC/DC.
//!
//! Each condition of the preprocessed code gets a probe, which works out the number of the vector.
//! A generated function then has a `case` for each number. So gcov's own counters count the vectors,
//! and the workers, the judge and the prover need nothing new to see them.
//!
//! - [`find`]: finds the decisions in a text, and their conditions.
//! - [`probes`]: adds the probes to each source.

mod find;
mod probes;

pub use self::probes::{Probed, RECORDER_PREFIX, add_probes, vector_at, without_epilogue};
