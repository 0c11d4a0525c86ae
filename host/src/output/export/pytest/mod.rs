//! Tests of Python that need only pytest.
//!
//! - [`files`]: a file for each module, with the fixtures and helpers that its tests need.
//! - [`script`]: the body and the name of a script's test.
//! - [`description`]: the name of a module's test.
//! - [`format_1`]: the name of a module's test that is known only as text.

mod description;
mod files;
mod format_1;
mod script;

pub use self::description::describe;
pub use self::files::{HEADING, SHARED_FILE_NAME, export};
