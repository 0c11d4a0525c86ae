//! A run's results for other readers: tests in C or Python, a page for people, and the formats of other tools.

pub mod c;
pub mod ci;
mod naming;
pub mod pytest;
pub mod verify;
