//! Black-box testing: agents of a language model write tests from a signature and a docstring.
//!
//! A *trial* is one problem in one run. Its *authors* each write a *draft* suite, every test is run
//! on the implementation, and each *variant*, which is an architecture with its prompts, makes one
//! suite from the drafts. docs/blackbox.md describes the architectures.
//!
//! Only `panel`, `authors` and `judges` talk to the model. They are given a `Specification` and
//! never a `Problem`, so an implementation has no way into a prompt.
//!
//! - [`problem`]: the functions to test, from a Python file or a HumanEval-format file.
//! - [`specification`]: all that an agent may know of a function.
//! - [`architecture`]: the ways to arrange agents.
//! - [`trial`]: runs one trial from start to end, and saves it.
//! - [`panel`]: puts an agent's question to the model.
//! - [`authors`]: the agents that plan and write tests.
//! - [`judges`]: the agents that score, rank or merge drafts.
//! - [`assembly`]: how each architecture makes one suite from the drafts.
//! - [`runner`]: runs tests on the implementation.
//! - [`sandbox`]: runs covhound's Python scripts in the confinement.
//! - [`score`]: how many of a suite's tests pass, and how many lines they cover.
//! - [`pytest`]: writes a suite as a pytest file.
//! - [`record`]: result.json, the record of one trial.
//! - [`figures`]: blackbox.json, the figures over all trials.

mod architecture;
mod assembly;
mod authors;
mod figures;
mod judges;
mod panel;
mod problem;
mod pytest;
mod record;
mod runner;
mod sandbox;
mod score;
mod specification;
mod trial;

pub use self::architecture::{Architecture, GeneratorPrompt, Variant};
pub use self::figures::{FILE_NAME as SUMMARY_FILE_NAME, Summary};
pub use self::panel::try_prompts;
pub use self::problem::{Problem, Selection};
pub use self::record::Record;
pub use self::sandbox::Sandbox;
pub use self::trial::{Study, Trial};
