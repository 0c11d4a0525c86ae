//! A test of a library as its driver gets it, and the driver's report on it.
//! runtime/library/program.h is the other side of this.
//!
//! - [`steps`]: turns each step of a test into instructions. Start here.
//! - [`values`]: the instructions that make a value.
//! - [`guards`]: those that skip a step which no caller would take.
//! - [`checks`]: those that report what a check looks at.
//! - [`writer`]: the bytes of instructions.
//! - [`readings`]: reads the report, and says what it should hold.

mod checks;
mod guards;
mod readings;
mod steps;
mod values;
mod writer;

pub use self::readings::{as_reported, expected_report, parse_report, reading};
pub use self::steps::{Extras, Instructions, encode};
