//! Works out how a library is meant to be used, from its types, its names and its functions' bodies.
//!
//! Everything here is a guess. A wrong one costs coverage or makes a test white-box, but cannot make
//! a test wrong, since every expectation is observed. tree-sitter reads the preprocessed code, so a
//! macro hides nothing, and a parse error costs only a hint.
//!
//! - [`pipeline`]: the stages in their order. Start here.
//! - [`draft`]: the API while it is being worked out.
//! - [`declarations`]: lists the functions, globals and constants of all sources.
//! - [`bodies`]: reads the functions' bodies.
//! - [`spread`]: carries what one function shows to its callers.
//! - [`lengths`]: which parameter or member is the length of which buffer.
//! - [`handles`]: which records are handles, and what opens and closes them.
//! - [`members`]: which members callers fill.
//! - [`effects`]: which members a function reads and writes first.
//! - [`results`]: which results mean success.
//! - [`getters`]: which functions only read an object.
//! - [`variadic`]: what a variadic function takes.
//! - [`stubs`]: the stubs and callbacks, and how each behaves.
//! - [`logged_members`]: which members of a struct the log of their calls shows.
//! - [`storage`]: which stubs read and write one device.
//! - [`wrappers`]: the macros that count as functions.
//! - [`settings`]: applies what covhound.toml says.
//! - [`selection`]: which functions are tested, and whose coverage counts.
//! - [`names`]: what the words in a name say.

mod bodies;
mod declarations;
mod draft;
mod effects;
mod getters;
mod handles;
mod lengths;
mod logged_members;
mod members;
mod names;
mod pipeline;
mod results;
mod selection;
mod settings;
mod spread;
mod storage;
mod stubs;
mod variadic;
mod wrappers;

pub use self::draft::Sources;
pub use self::pipeline::{Inferred, infer};
