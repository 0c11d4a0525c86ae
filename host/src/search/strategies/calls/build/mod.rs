//! Draws a call with all that it needs: its arguments, the calls that make those, and the state of
//! the stubs and registers around it.
//!
//! - [`builder`]: [`Builder`], which inserts steps at one point of a test. Start here.
//! - [`values`]: a value of any type, with the lengths that go with it.
//! - [`layout`]: sizes of a flash chip or a disk that agree with each other.
//! - [`numbers`]: numbers that suit a slot.
//! - [`buffers`]: strings, buffers and arrays.
//! - [`content`]: the text and the bytes in those.
//! - [`objects`]: handles and other records, from earlier steps or new ones.
//! - [`surroundings`]: the globals, registers and streams that a call reads.
//! - [`answers`]: what stubs return and write.
//! - [`variadic`]: a format and the arguments that fit it.
//! - [`copying`]: copies calls from another test.

mod answers;
mod buffers;
mod builder;
mod content;
mod copying;
mod layout;
mod numbers;
mod objects;
mod surroundings;
mod values;
mod variadic;

pub use self::builder::Builder;
pub use self::copying::first_step_of;
