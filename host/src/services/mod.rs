//! What covhound can talk to outside its own processes. A run needs neither.
//!
//! - [`llm`]: a language model, over HTTP or replayed from a recording.
//! - [`device`]: a microcontroller that runs the search's policy, on a serial port or in QEMU.

pub mod device;
pub mod llm;
