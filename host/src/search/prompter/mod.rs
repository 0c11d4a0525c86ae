//! Asks a language model for inputs. Each strategy has a prompt, just as it has a generator.
//!
//! - [`proposer`]: makes one call an episode, and runs the inputs in the reply.
//! - [`schedule`]: when a search has stalled, so that the model is worth asking.
//! - [`question`]: what the templates can use, and fitting a prompt into the model's context.
//! - [`excerpt`]: the parts of a long source that matter most.
//! - [`form`]: the form in which the model must write a test.
//! - [`reply`]: reads the tests out of a reply.

mod excerpt;
mod form;
mod proposer;
mod question;
mod reply;
mod schedule;

pub use self::proposer::{Prompter, PrompterSetup};
pub use self::question::try_prompts;
