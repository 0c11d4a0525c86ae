//! Tests of a library that need no operating system. Their templates are in templates/bare_metal/.
//!
//! - [`board`]: the compiler that builds them, and the emulated board that runs them.
//! - [`selection`]: which tests can run there.
//! - [`support`]: what the support code must provide for those.

mod board;
mod selection;
mod support;

pub use self::board::{BareMetal, QEMU};
pub use self::selection::{LeftOut, may_need_trial, needs_in_trial, plain_need};
pub use self::support::{formats_reals, obstacle_to_one_file, variables};
