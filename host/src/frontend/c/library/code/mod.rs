//! The C that covhound writes for a library.
//!
//! - [`epilogue`]: what follows each source in the build, so that the driver can reach it.
//! - [`stub_log`]: the part of a stub that notes its arguments.
//! - [`stubs`]: the definitions of stubs, which the exported tests get too.
//! - [`spins`]: ends the loops with which embedded code halts.

pub mod epilogue;
mod spins;
mod stub_log;
pub mod stubs;

pub use self::spins::end_spins;
