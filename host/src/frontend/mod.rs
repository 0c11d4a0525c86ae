//! A program under test, built and ready. What depends on its language stays below this module.

pub mod c;
mod code;
pub mod flow;
pub mod project;
pub mod python;
mod source;
mod subject;
mod worker_image;

pub use self::code::Code;
pub use self::subject::{Judge, Sites, Subject};
pub use self::worker_image::{Isolation, Span, WorkerImage};
