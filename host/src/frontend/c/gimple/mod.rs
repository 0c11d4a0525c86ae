//! Turns a build into the [`Program`](crate::model::program::Program) that the prover reads.
//!
//! gcc can print its own form of the code, GIMPLE, just after it has added gcov's counters. So that
//! *dump* shows the very graph that gcov counts. It is no stable interface, and nothing here trusts
//! it: a statement that is not understood may do anything, and a function whose graph differs from
//! the one in the `.gcno` gets no proofs.
//!
//! - [`program`]: has gcc write the dumps, and takes them through the steps below. Start here.
//! - [`linkage`]: what each symbol stands for, and what the variables hold at the start.
//! - [`tokens`], [`syntax`], [`type_names`]: parse a line of a dump.
//! - [`functions`]: splits a dump into functions, with their declarations and blocks.
//! - [`lower`]: translates one function.
//! - [`arcs`]: finds the branch of gcov's that each edge is.

mod arcs;
mod functions;
mod linkage;
mod lower;
mod program;
mod syntax;
mod tokens;
mod type_names;

pub use self::program::{Counted, read};
