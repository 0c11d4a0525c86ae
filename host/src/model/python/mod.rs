//! The tests of Python modules as typed data. A test is a list of steps, and each step is a call
//! whose arguments are trees of values.
//!
//! Functions go by name, so a test means the same in a suite, on the way to a worker and in a
//! model's reply. runtime/python/covhound_runtime/driver.py carries the steps out.
//!
//! - [`api`]: what the modules offer, as the runtime has described it.
//! - [`shape`]: which values a parameter takes.
//! - [`value`]: the arguments, and calls.
//! - [`case`]: a test, and the edits that keep its references right.
//! - [`slots`]: its values as a flat list, each with its shape.
//! - [`observation`]: what became of each step, and what can be checked after it.
//! - [`render`]: a test as Python.
//! - [`expressions`]: a value as Python, and the modules that this needs.
//! - [`layout`]: breaks long statements into lines.
//! - [`stored`]: what a suite holds of a test and of its modules.
//! - [`format_1`]: the transcripts that were the tests of format 1.
//! - [`draws`]: reads the numbers by which a recording of format 1 named calls.

mod api;
mod case;
pub mod draws;
mod expressions;
pub mod format_1;
mod layout;
mod observation;
mod render;
mod shape;
mod slots;
mod stored;
mod value;

pub use self::api::{Api, Callable, Constants, Obstacle, Parameter, Passing};
pub use self::case::{Step, TestCase};
pub use self::expressions::{alias_of, is_standard, string_literal, written};
pub use self::observation::{Check, Expected, Observation, Target, agreed};
pub use self::render::variable_for;
pub use self::shape::Shape;
pub use self::slots::Slot;
pub use self::stored::{Modules, StoredTest};
pub use self::value::{Call, Real, Value};
