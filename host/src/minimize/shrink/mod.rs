//! The shrinker, which makes an input easy to read while it still does its job.
//!
//! The search finds inputs such as `8121 \t-77 00042 9 junk`, in which little matters. If the job
//! is to reach a branch that needs two numbers, one of them 42, the shrinker makes that `0 42\n`.
//! It does not know what the job is. It proposes simpler *candidates*, and an [`Oracle`] says which
//! of them still do it: cover the same branches, say, or crash in the same way.
//!
//! **What is simpler.** Fewer parts matter most: files, arguments, lines, words, bytes. Next come
//! rounder numbers, in the order that [`super::round`] defines, and then plainer characters. There
//! is no single measure of a whole input. Each *pass* proposes only edits that simplify in its own
//! respect, its boldest first, and keeps any that the oracle accepts.
//!
//! **Invariants.**
//!
//! - The current input is always either the original or one that the oracle has accepted. So the
//!   shrinker can stop at any point, and does when the oracle's allowance is spent.
//! - The result depends only on the input and the oracle's answers. Candidates are run in batches,
//!   but the earliest acceptable one is always taken, as if they had been tried one at a time.
//! - It always ends, even if two passes undo each other, because each pass has finitely many
//!   candidates and the passes are repeated a bounded number of times.
//!
//! The result is a local optimum at best. A simpler input may exist that no single edit leads to.
//!
//! - [`passes`]: the order in which the passes run, and why.
//! - [`calls`]: the passes that simplify a test of a C library.
//! - [`python`]: the passes that simplify a test of a Python module.
//! - [`python_data`]: the passes that make what is left of its data distinct and not zero.
//! - [`deletion`]: the passes that remove parts of the input.
//! - [`distinct`]: the pass that makes what is left of a library's data distinct and not zero.
//! - [`customs`]: the pass that gives the tests of a library one set-up where one will do.
//! - [`numbers`]: the passes that make numbers smaller and rounder.
//! - [`text`]: the passes that make text look as if a person had typed it.
//! - [`shrinker`]: the current input, and the ways in which a pass tries edits on it.
//! - [`oracle`]: the interface to whatever judges candidates.

mod calls;
mod customs;
mod deletion;
mod distinct;
mod numbers;
mod oracle;
mod passes;
mod python;
mod python_data;
mod shrinker;
mod text;

pub use self::customs::Customs;
pub use self::oracle::{OneByOne, Oracle};
pub use self::passes::{conform, make_distinct, shrink, trim};
