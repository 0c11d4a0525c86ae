//! The search: finds inputs that reach the subject's goals.
//!
//! Start with [`engine`], which is the loop.
//!
//! - [`engine`]: asks the policy for a strategy, lets a proposer try it, and rewards the policy.
//! - [`resumed`]: goes on after that, with the answers of the prover's solver.
//! - [`limits`]: when a search ends.
//! - [`record`]: what a search tells about itself, in trace.jsonl and in the report.
//! - [`policy`]: chooses the strategy of each episode.
//! - [`proposer`]: the trait of everything that makes inputs. These implement it:
//!   - [`strategies`]: the built-in generators, one for each strategy.
//!   - [`prompter`]: asks a language model.
//!   - [`hunt`]: looks for inputs that kill mutants.
//! - [`evaluator`]: runs the proposed inputs, and hands what is new to the next four.
//! - [`trimming`]: cuts a new input down before it is kept.
//! - [`corpus`]: the inputs worth keeping.
//! - [`failures`]: the inputs that crashed or hung.
//! - [`differential`]: the inputs on which a second program behaves differently.

pub mod corpus;
pub mod differential;
mod engine;
pub mod evaluator;
pub mod failures;
pub mod hunt;
mod limits;
pub mod policy;
pub mod prompter;
pub mod proposer;
mod record;
mod resumed;
pub mod strategies;
mod trimming;

pub use self::engine::{Search, SearchOutcome};
pub use self::limits::{SearchLimits, Stop};
pub use self::record::{Status, StrategyStats, Summary, TRACE_FILE_NAME, TRACE_FORMAT};
pub use self::resumed::Resumed;
