//! `covhound export`: writes a suite in another tool's format. The formats do all the work.

pub use crate::output::export::{ExportOptions, Exported, Format, export as run};
