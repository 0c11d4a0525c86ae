//! The value conventions: which of their functions a subject names, and with which types.

use anyhow::Result;

use super::cpp::free_function;
use super::dwarf::{Declarations, Type};
use super::symbols::Symbols;
use crate::model::value::Scalar;
use crate::sys::error::bad_input;

/// A subject's own definition of one of these is replaced: it is often an endless loop.
pub const ASSUMES: [&str; 3] = ["__VERIFIER_assume", "__CPROVER_assume", "klee_assume"];
const ERRORS: [&str; 2] = ["__VERIFIER_error", "reach_error"];

fn is_nondet(name: &str) -> bool {
    name.strip_prefix("__VERIFIER_").unwrap_or(name).starts_with("nondet_")
}

/// The byte that stands for a scalar in runtime/conventions.h.
fn kind_of(scalar: Scalar) -> u8 {
    scalar.bytes()
        | match scalar {
            Scalar::Int { signed: false, .. } => 0x00,
            Scalar::Int { signed: true, .. } => 0x10,
            Scalar::Float | Scalar::Double => 0x20,
            Scalar::Bool => 0x30,
        }
}

#[derive(Default)]
pub struct Conventions {
    /// The text of subject.def, which runtime/conventions.c expands.
    pub definitions: Vec<u8>,
    /// The needed functions that it defines.
    pub supplied: Vec<String>,
    pub reads_values: bool,
    pub reads_reals: bool,
    pub replaces_assume: bool,
    /// Flags that lead the names which C++ has mangled to the plain ones.
    pub aliases: Vec<String>,
}

impl Conventions {
    pub fn find(
        symbols: &Symbols,
        declared: &Declarations,
        objects: &[(Vec<u8>, String)],
    ) -> Result<Self> {
        let mut found = Self::default();
        let mut symbols = Symbols::joined([symbols]);
        for symbol in &symbols.defined | &symbols.needed {
            let is_lacking = symbols.needed.contains(&symbol);
            let is_ours = |name: &&str| {
                ASSUMES.contains(name) || is_lacking && (is_nondet(name) || ERRORS.contains(name))
            };
            if let Some(name) = free_function(&symbol).filter(is_ours) {
                found.aliases.push(format!("-Wl,--defsym,{symbol}={name}"));
                symbols.needed.insert(name.into());
            }
        }
        for name in ASSUMES {
            found.replaces_assume |= symbols.defined.contains(name);
            if symbols.defined.contains(name) || symbols.needed.contains(name) {
                found.line(format!(
                    "ASSUME({name}, {})",
                    if name == "klee_assume" { "long" } else { "int" }
                ));
            }
        }
        for name in &symbols.needed {
            match name.as_str() {
                _ if ERRORS.contains(&name.as_str()) => found.line(format!("ERROR({name})")),
                "tracerx_check" | "__CPROVER_input" => found.line(format!("IGNORED({name})")),
                "klee_make_symbolic" => found.add_objects(declared, objects),
                _ if is_nondet(name) => {
                    found.add_nondet(name, declared.return_types.get(name).copied())?;
                }
                _ if ASSUMES.contains(&name.as_str()) => {}
                _ => continue,
            }
            found.supplied.push(name.clone());
        }
        Ok(found)
    }

    fn line(&mut self, text: impl AsRef<[u8]>) {
        self.definitions.extend(text.as_ref().iter().chain(b"\n"));
    }

    fn add_nondet(&mut self, name: &str, returned: Option<Type>) -> Result<()> {
        let (scalar, bytes) = match returned {
            Some(Type::Scalar { scalar, bytes }) => (scalar, bytes),
            // A function that is called and never declared returns an int.
            None | Some(Type::Void) => (Scalar::INT, 4),
            Some(_) => {
                return Err(bad_input!(
                    "{name} returns a struct, a union or a complex number, and only scalars can be values. \
                     Define it in the source, from a nondet call for each member"
                ));
            }
        };
        let c_type = match (scalar, bytes) {
            (Scalar::Bool, _) => "_Bool".into(),
            (Scalar::Float, _) => "float".into(),
            (Scalar::Double, ..=8) => "double".into(),
            (Scalar::Double, _) => "long double".into(),
            (Scalar::Int { signed, .. }, _) => {
                let width = ["char", "short", "int", "long long", "__int128"]
                    [bytes.clamp(1, 16).ilog2() as usize];
                format!("{} {width}", if signed { "signed" } else { "unsigned" })
            }
        };
        let form = if scalar.is_real() { "REAL" } else { "INTEGER" };
        self.line(format!("{form}({name}, {c_type}, {:#04x})", kind_of(scalar)));
        self.reads_values = true;
        self.reads_reals |= scalar.is_real();
        Ok(())
    }

    fn add_objects(&mut self, declared: &Declarations, objects: &[(Vec<u8>, String)]) {
        self.line("OBJECTS(klee_make_symbolic,");
        for (label, variable) in objects {
            for declared in declared.variables.get(variable).into_iter().flatten() {
                // A size of 0 matches any whole number of elements.
                let (size, element, is_integer) = match *declared {
                    Type::Scalar { scalar, bytes: bytes @ ..=8 } => {
                        (bytes, scalar, !scalar.is_real())
                    }
                    Type::Array { element } => (0, element, false),
                    _ => (0, Scalar::BYTE, false),
                };
                self.reads_reals |= element.is_real();
                let rest =
                    format!(", {size}, {:#04x}, {})", kind_of(element), u8::from(is_integer));
                self.line([b"    OBJECT(", &label[..], rest.as_bytes()].concat());
            }
        }
        self.line(")");
        self.reads_values = true;
    }
}
