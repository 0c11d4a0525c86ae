//! Black-box testing: agents of a language model write tests from a signature and a docstring.
//!
//! `panel`, `authors` and `judges` talk to the model. They are given a `Specification` and never a
//! `Problem`, so an implementation has no way into a prompt.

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
