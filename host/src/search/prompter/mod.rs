//! Asks a language model for inputs. Each strategy has a prompt, just as it has a generator.
//!
//! The model writes a whole program's inputs as JSON, and the tests of functions as code.
//!
//! - [`proposer`]: sends one prompt an episode, and runs the inputs in the reply. Start here.
//! - [`schedule`]: when a search has stalled, so that the model is worth asking.
//! - [`agenda`]: what the next prompt asks about.
//! - [`gaps`]: ranks the code that is not covered yet.
//! - [`barriers`]: the functions that the search has never got to succeed.
//! - [`question`]: what the templates can use, and fitting a prompt into the model's context.
//! - [`excerpt`]: the parts of a long source that matter most.
//! - [`form`], [`reply`]: the JSON in which a model writes an input, and reading that.
//! - [`code_form`], [`code_reply`]: the same for a test that is written as code.

mod agenda;
mod barriers;
mod code_form;
mod code_reply;
mod excerpt;
mod form;
mod gaps;
mod proposer;
mod question;
mod reply;
mod schedule;

pub use self::agenda::Settled;
pub use self::proposer::{Prompter, PrompterSetup};
pub use self::question::try_prompts;
