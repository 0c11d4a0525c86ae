//! Makes a shorter source that behaves the same, for a model to read. The PPO-LLM paper calls this
//! Stage I.
//!
//! - [`reduction`]: the sources without comments and unreachable functions, and what that saved.
//! - [`rewrite`]: has a model shorten one function at a time.
//! - [`question`]: the prompt for that, and the reading of its reply.
//! - [`comparison`]: checks a changed source against the original, by running both.

mod comparison;
mod question;
mod reduction;
mod rewrite;

pub use self::comparison::Comparison;
pub use self::question::try_prompts;
pub use self::reduction::Reduction;
pub use self::rewrite::Rewriter;
