//! The front end for C and C++.
//!
//! Sources go through three stages, each with its own type. A [`compiler::Compiler`] can run gcc on
//! them. [`prepare`] checks that they compile. A [`build::CBuild`] exists only once the programs
//! are linked, so whatever needs the objects is a method of that.
//!
//! Implementations of the traits:
//! - [`frontend`]: implements `Frontend`, `Build` and `SourceEditor`.
//! - [`subject`]: fills in a `Subject` from a build.
//! - [`judge`]: implements `Judge`, through gcov.
//! - [`mutants`]: implements `MutantSet`.
//! - [`test_code`]: implements `TestCode`, for a language model.
//! - [`scaffolding`]: what exported tests need.
//!
//! Building:
//! - [`toolchain`]: finds gcc, gcov and objcopy.
//! - [`header_copies`]: compiles with changed copies of the project's headers.
//! - [`sources`]: loads the user's files.
//! - [`folder`]: the temporary folder of a build, and the kinds of program in it.
//! - [`compiler`]: gcc's command lines.
//! - [`prepare`]: settles the data model, the dialect and the bound.
//! - [`widths`]: the two widths that times and file offsets can have in a 32-bit build.
//! - [`library`]: gives sources without a `main` a driver and stubs.
//! - [`decisions`]: adds the probes that measure MC/DC.
//! - [`runtime`], [`runtime_objects`]: covhound's own C, and its objects.
//! - [`compile_cache`]: keeps what gcc has made between runs.
//! - [`build`], [`link`]: compiles, inspects and links.
//!
//! Reading what the compiler wrote:
//! - [`object_file`]: opens an object or a program.
//! - [`symbols`], [`dwarf`], [`image`]: symbols, debug information, and a worker's layout.
//! - [`conventions`]: which `nondet` and KLEE functions the subject calls.
//! - [`gcno`], [`graphs`]: gcov's files, and the flow graphs of a whole build.
//! - [`gimple`]: gcc's own form of the code, for the prover.
//! - [`cpp`], [`exceptions`]: what C++ needs beyond C.
//!
//! Reading and editing the source text:
//! - [`syntax`], [`outline`]: constants and the parts of a file, through tree-sitter.
//! - [`fingerprints`]: tells whether a function is the same as it was.
//! - [`deep_stack`]: a large stack for walking deeply nested code.
//! - [`documents`]: the sources together with the project's headers.
//! - [`blanking`], [`strip`], [`boundaries`]: the edits that `reduce` makes.

mod blanking;
mod boundaries;
mod build;
mod compile_cache;
mod compiler;
mod conventions;
mod cpp;
mod decisions;
mod deep_stack;
mod documents;
mod dwarf;
mod exceptions;
mod fingerprints;
mod folder;
mod frontend;
mod gcno;
mod gimple;
mod graphs;
mod header_copies;
mod image;
mod judge;
mod library;
mod link;
mod mutants;
mod object_file;
mod outline;
mod prepare;
mod runtime;
mod runtime_objects;
mod scaffolding;
mod sources;
mod strip;
mod subject;
mod symbols;
mod syntax;
mod test_code;
mod toolchain;
mod widths;

pub use self::frontend::CFrontend;
#[cfg(test)]
pub use self::outline::document;
pub use self::toolchain::Toolchain;
