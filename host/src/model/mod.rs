//! Plain data that every layer above shares. Nothing here runs a subject.
//!
//! - [`account`]: what becomes of each untaken branch, and of each condition.
//! - [`api`]: what a C library offers its callers.
//! - [`brackets`]: the pairs of brackets and tags in a text.
//! - [`calls`]: a test of a C library, as steps that make values, call functions and check results.
//! - [`coverage`]: places in the sources, and the coverage figures for them.
//! - [`data_model`]: the sizes and signs of C's types that a subject is built with.
//! - [`decision`]: decisions, their conditions, and the pairs that MC/DC asks for.
//! - [`document`]: a source file's text, and where its functions and conditions lie.
//! - [`features`]: the size and the constants of a subject's source.
//! - [`field`]: the numbers in an input, as things that can be read and set.
//! - [`finding`]: an input on which the subject crashes, aborts, hangs or passes a limit.
//! - [`goal`]: one notion of a goal: such as a branch or a killed mutant, and sets of them.
//! - [`input`]: an input as typed data, which the search and the shrinker edit.
//! - [`interface`]: what the user and a stored suite say about a library.
//! - [`language`]: the languages of subjects, and which one a file is in.
//! - [`literal`]: the values of C's literals.
//! - [`method`]: the ways to make a suite that `--method` chooses among.
//! - [`mutant`]: one small change to a source.
//! - [`program`]: a subject's code in the small language that the prover reads.
//! - [`python`]: a test of a Python module, as calls whose arguments are trees of values.
//! - [`run`]: what one run of a subject showed, and the limits that it ran under.
//! - [`snapshot`]: what the sources were like when a suite was made.
//! - [`stored_input`]: an input in the form that suite.json holds.
//! - [`strategy`]: the eight ways to propose inputs.
//! - [`suite`]: suite.json, with its tests and their expectations.
//! - [`value`]: one typed value that a subject asked for.
//! - [`witness`]: the solver's answer when it finds a way along a branch.

pub mod account;
pub mod api;
pub mod brackets;
pub mod calls;
pub mod coverage;
pub mod data_model;
pub mod decision;
pub mod document;
pub mod features;
pub mod field;
pub mod finding;
pub mod goal;
pub mod input;
pub mod interface;
pub mod language;
pub mod literal;
pub mod method;
pub mod mutant;
pub mod program;
pub mod python;
pub mod run;
pub mod snapshot;
mod stored_input;
pub mod strategy;
pub mod suite;
pub mod value;
pub mod witness;
