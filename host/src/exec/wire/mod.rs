//! The bytes that workers read and write. runtime/worker/wire.h declares the same structs in C.
//!
//! - [`encode`]: what covhound writes: the layout of the shared memory, inputs and commands.
//! - [`decode`]: what a worker writes: a header, and a record for each run.
//! - [`events`]: what a library's driver adds to a record.
//! - [`sizes`]: the sizes of the C structs, and of the logs in a record.

mod decode;
mod encode;
mod events;
mod sizes;

pub use self::decode::{Decoder, ResultsHeader, decode_results_header, hash_results};
pub use self::encode::{INPUT_ROOM, Layout, encode_command, encode_inputs, largest_encoding};
pub use self::sizes::RESULTS_HEADER_SIZE;
