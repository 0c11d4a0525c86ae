//! The results of `bench`, which runs several methods or policies on many programs and seeds.
//!
//! - [`measurement`]: what is kept of one run.
//! - [`case`]: all runs on one program.
//! - [`table`]: the tables of coverage and cost, as text, Markdown and CSV.
//! - [`race`]: how soon each policy reaches the coverage that a baseline ends with.
//! - [`kills`], [`kill_plots`]: the tables and the plots of mutation analysis.
//! - [`plot`]: SVG plots with a panel for each program.
//! - [`statistics`]: medians, means and correlation.

mod case;
pub mod kill_plots;
pub mod kills;
mod measurement;
pub mod plot;
mod race;
mod statistics;
pub mod table;

pub use self::case::{Case, Entrant};
pub use self::measurement::{Kills, MEASUREMENT_FILE_NAME, Measurement, Rule};
