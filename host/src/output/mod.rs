//! The files that covhound writes, and the suites that it reads.
//!
//! The output folder:
//! - [`folder`]: decides whether a command may write into a folder.
//! - [`report`]: the file report.json.
//! - [`accounting`]: what becomes of each untaken branch, and of each condition.
//! - [`details`], [`near_misses`]: the file coverage.json.
//! - [`html`]: the file report.html.
//! - [`stored`]: opens the suite of an earlier run.
//!
//! For other tools and for people:
//! - [`export`]: tests that build without covhound, and the formats of CI tools.
//! - [`import`]: other tools' suites.
//! - [`testcomp`]: Test-Comp's format, which goes both ways.
//! - [`difference`]: how a test that fails differs from what it expects.
//! - [`script`]: a shell script that runs one test by hand.
//! - [`templates`]: renders the files of host/templates.
//! - [`xml`]: writes XML in which any text stays text.

pub mod accounting;
pub mod details;
pub mod difference;
pub mod export;
pub mod folder;
pub mod html;
pub mod import;
mod near_misses;
pub mod report;
pub mod script;
pub mod stored;
mod templates;
pub mod testcomp;
mod xml;
