//! What each command does. They return what they found, and `cli` prints it.

pub mod bench;
pub mod blackbox;
pub mod check;
pub mod costs;
pub mod export;
pub mod generate;
pub mod merge;
mod method;
pub mod mutate;
pub mod reduce;
mod repeat;
pub mod replay;
pub mod score;
pub mod show;
pub mod tools;
pub mod train;
