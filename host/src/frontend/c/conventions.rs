//! The value conventions, by which a program asks a verifier or a test generator for its input:
//! `__VERIFIER_nondet_int`, `klee_make_symbolic` and their like.
//!
//! This finds which of those functions a subject uses and with which types, and writes one macro
//! call for each, from which runtime/conventions.c defines them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::cpp::free_function;
use super::dwarf::{Declarations, Type};
use super::symbols::Symbols;
use crate::model::value::Scalar;
use crate::sys::error::bad_input;

/// The functions that discard a run whose condition is false. They are replaced even if the
/// subject defines them, since such a definition is often an endless loop.
pub const ASSUMES: [&str; 3] = ["__VERIFIER_assume", "__CPROVER_assume", "klee_assume"];
/// The functions that mark a place that must not be reached.
const ERRORS: [&str; 2] = ["__VERIFIER_error", "reach_error"];
/// Hints to other tools, which need only be defined.
const IGNORED: [&str; 2] = ["tracerx_check", "__CPROVER_input"];

/// What a function of the conventions does.
#[derive(Clone, Copy)]
pub enum Convention {
    /// Its parameter is an `int` or a `long`, and has at most this many bits.
    Assume {
        bits: u32,
    },
    Error,
    Ignored,
    /// It returns a value.
    Nondet,
    /// It fills an object with a value.
    Object,
}

impl Convention {
    pub fn of(name: &str) -> Option<Self> {
        Some(match name {
            "klee_assume" => Self::Assume { bits: 64 },
            "klee_make_symbolic" => Self::Object,
            _ if ASSUMES.contains(&name) => Self::Assume { bits: 32 },
            _ if ERRORS.contains(&name) => Self::Error,
            _ if IGNORED.contains(&name) => Self::Ignored,
            _ if is_nondet(name) => Self::Nondet,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Conventions {
    /// The text of subject.def, which runtime/conventions.c expands.
    pub definitions: Vec<u8>,
    /// The functions that the subject needs and `definitions` provides.
    pub supplied: Vec<String>,
    pub reads_values: bool,
    pub reads_reals: bool,
    /// Whether the subject has its own definition of one of [`ASSUMES`].
    pub replaces_assume: bool,
    /// Linker flags that point the mangled names of C++ at the runtime's plain ones.
    pub aliases: Vec<String>,
}

impl Conventions {
    /// `objects` has the label and the variable of each call of `klee_make_symbolic`.
    pub fn find(
        symbols: &Symbols,
        declared: &Declarations,
        objects: &[(Vec<u8>, String)],
    ) -> Result<Self> {
        let mut found = Self::default();
        let mut symbols = Symbols::joined([symbols]);
        let plain_names = found.add_aliases(&symbols);
        symbols.needed.extend(plain_names);
        found.add_assumes(&symbols);
        for name in &symbols.needed {
            match Convention::of(name) {
                Some(Convention::Error) => found.add_line(format!("ERROR({name})")),
                Some(Convention::Ignored) => found.add_line(format!("IGNORED({name})")),
                Some(Convention::Object) => found.add_objects(declared, objects),
                Some(Convention::Nondet) => {
                    found.add_nondet(name, declared.return_types.get(name).copied())?;
                }
                Some(Convention::Assume { .. }) => {}
                None => continue,
            }
            found.supplied.push(name.clone());
        }
        Ok(found)
    }

    fn add_line(&mut self, text: impl AsRef<[u8]>) {
        self.definitions.extend(text.as_ref());
        self.definitions.push(b'\n');
    }

    /// Handles the functions that C++ code declares without `extern "C"`. Returns their plain
    /// names, which the aliases need.
    fn add_aliases(&mut self, symbols: &Symbols) -> BTreeSet<String> {
        let mut plain_names = BTreeSet::new();
        for symbol in symbols.defined.union(&symbols.needed) {
            let Some(name) = free_function(symbol) else { continue };
            let is_supplied_if_needed = is_nondet(&name) || ERRORS.contains(&name.as_str());
            if ASSUMES.contains(&name.as_str())
                || (is_supplied_if_needed && symbols.needed.contains(symbol))
            {
                self.aliases.push(format!("-Wl,--defsym,{symbol}={name}"));
                plain_names.insert(name);
            }
        }
        plain_names
    }

    fn add_assumes(&mut self, symbols: &Symbols) {
        for name in ASSUMES {
            let is_defined = symbols.defined.contains(name);
            self.replaces_assume |= is_defined;
            if is_defined || symbols.needed.contains(name) {
                let parameter = if name == "klee_assume" { "long" } else { "int" };
                self.add_line(format!("ASSUME({name}, {parameter})"));
            }
        }
    }

    fn add_nondet(&mut self, name: &str, returned: Option<Type>) -> Result<()> {
        let (scalar, bytes) = match returned {
            Some(Type::Scalar { scalar, bytes }) => (scalar, bytes),
            // A function that is called and never declared returns an int.
            None | Some(Type::Void) => (Scalar::INT, Scalar::INT.bytes().into()),
            Some(_) => {
                return Err(bad_input!(
                    "{name} returns a struct, a union or a complex number, and only scalars can be values. \
                     Define it in the source, from a nondet call for each member"
                ));
            }
        };
        let form = if scalar.is_real() { "REAL" } else { "INTEGER" };
        let c_type = c_type(scalar, bytes);
        self.add_line(format!("{form}({name}, {c_type}, {:#04x})", type_code(scalar)));
        self.reads_values = true;
        self.reads_reals |= scalar.is_real();
        Ok(())
    }

    /// `klee_make_symbolic` gets only an address, a size and a label. This table lets the runtime
    /// tell the object's type from the last two.
    fn add_objects(&mut self, declared: &Declarations, objects: &[(Vec<u8>, String)]) {
        self.add_line("OBJECTS(klee_make_symbolic,");
        for (label, variable) in objects {
            let Some(types) = declared.variables.get(variable) else { continue };
            for &declared_type in types {
                self.add_object(label, declared_type);
            }
        }
        self.add_line(")");
        self.reads_values = true;
    }

    fn add_object(&mut self, label: &[u8], declared_type: Type) {
        /// As a size, this matches any whole number of elements.
        const ANY_SIZE: u64 = 0;
        let (size, element, is_integer) = match declared_type {
            Type::Scalar { scalar, bytes: bytes @ ..=8 } => (bytes, scalar, !scalar.is_real()),
            Type::Array { element } => (ANY_SIZE, element, false),
            _ => (ANY_SIZE, Scalar::BYTE, false),
        };
        self.reads_reals |= element.is_real();
        let rest = format!(", {size}, {:#04x}, {})", type_code(element), u8::from(is_integer));
        self.add_line([b"    OBJECT(", label, rest.as_bytes()].concat());
    }
}

fn is_nondet(name: &str) -> bool {
    name.strip_prefix("__VERIFIER_").unwrap_or(name).starts_with("nondet_")
}

/// The byte that stands for a scalar in runtime/conventions.h: its class in the high four bits,
/// and its size in the low four.
fn type_code(scalar: Scalar) -> u8 {
    let class = match scalar {
        Scalar::Int { signed: false, .. } => 0x00,
        Scalar::Int { signed: true, .. } => 0x10,
        Scalar::Float | Scalar::Double => 0x20,
        Scalar::Bool => 0x30,
    };
    class | scalar.bytes()
}

/// How C spells a scalar whose declared size is `bytes`.
fn c_type(scalar: Scalar, bytes: u64) -> String {
    match scalar {
        Scalar::Bool => "_Bool".into(),
        Scalar::Float => "float".into(),
        Scalar::Double if bytes <= 8 => "double".into(),
        Scalar::Double => "long double".into(),
        Scalar::Int { signed, .. } => {
            let sign = if signed { "signed" } else { "unsigned" };
            let width = match bytes {
                0..2 => "char",
                2..4 => "short",
                4..8 => "int",
                8..16 => "long long",
                16.. => "__int128",
            };
            format!("{sign} {width}")
        }
    }
}
