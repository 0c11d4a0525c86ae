//! The front end for Python. The code in runtime/python/ studies the files and instruments them.
//!
//! Each program is a small script that starts the user's interpreter, so the executor and the
//! replays treat it like a compiled one.
//!
//! - [`frontend`]: implements `Frontend` and `Build`, and fills in a `Subject`.
//! - [`build`]: writes the programs, and has the files analysed.
//! - [`facts`]: the result of that analysis.
//! - [`judge`]: implements `Judge`, through coverage.py.
//! - [`mutants`]: lists the mutants of the sources.
//! - [`test_code`]: implements `TestCode`, for a language model.
//! - [`runtime`]: the files of runtime/python/, embedded in the binary.

mod build;
mod facts;
mod frontend;
mod judge;
mod mutants;
mod runtime;
mod test_code;

pub use self::frontend::PythonFrontend;
