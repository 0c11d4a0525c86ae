//! A library's tests as plain C, for a model to read and to write.
//!
//! A test is a list of steps with no loops and no arithmetic, but people and models write
//! `sizeof buffer - 1` and `for`. So the reader is a small interpreter. It works out whatever does
//! not depend on the library, and makes a step of each call. Nothing is compiled.
//!
//! - [`library_code`]: writes tests, and turns what has been read into a test. Start here.
//! - [`declarations`]: the API as a header would declare it.
//! - [`reader`]: what the interpreter knows while it reads one test.
//! - [`statements`], [`expressions`], [`calls`]: the three kinds of thing that it reads.
//! - [`places`], [`casts`]: the expressions that name a variable, and those that name a type.
//! - [`conditions`]: chooses the arm of an `if`.
//! - [`helpers`]: the functions with which a test scripts its surroundings.
//! - [`libc`]: the few functions of libc that tests use to prepare their data.
//! - [`initialisers`]: what stands in braces.
//! - [`memory`]: the test's variables, and when they become steps.
//! - [`conversions`]: gives a value the type of the place that it goes to.
//! - [`lengths`], [`variadic`]: refuse a length or a format that does not fit its arguments.
//! - [`arithmetic`], [`type_names`]: C's operators, and the types that a test names.

mod arithmetic;
mod calls;
mod casts;
mod conditions;
mod conversions;
mod declarations;
mod expressions;
mod helpers;
mod initialisers;
mod lengths;
mod libc;
mod library_code;
mod memory;
mod places;
mod reader;
mod statements;
mod type_names;
mod variadic;

pub use self::library_code::LibraryCode;
