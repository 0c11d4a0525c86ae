//! StateExplorer (`pcm`): explores the subject's states breadth first, as a model checker would.
//!
//! Some branches need a sequence of inputs. A door controller may open only after `insert card`,
//! `enter pin` and `confirm`, in that order. Once each command has been handled somewhere, getting
//! two of the three right covers nothing new, so coverage alone would throw that progress away.
//!
//! This strategy therefore watches *states*. A state is a hash of the subject's global variables
//! at a read, and of the call that reads. When a run shows a new state, the input that led there is
//! queued. It is later *expanded*: it is cut off at that read, and continued with each answer that
//! has led to a new state at that call before. The new states that this shows are queued in turn.
//!
//! - [`explorer`]: the strategy's episode, which expands states and collects the new ones.
//! - [`frontier`]: the states that have been seen, and the order in which they are expanded.
//! - [`answers`]: the pieces of input that are worth trying at each call that reads.

mod answers;
mod explorer;
mod frontier;

pub use self::explorer::StateExplorer;
