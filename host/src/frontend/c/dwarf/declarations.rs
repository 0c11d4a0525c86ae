//! The declared types of functions and variables.

use std::collections::BTreeMap;

use anyhow::Result;
use gimli::{AttributeValue, DwAt};

use super::units::{Entry, Unit, each_unit, name_of};
use crate::model::value::Scalar;

const INT_BYTES: u64 = 4;
/// The size of the widest [`Scalar`], and of a pointer whose size is not recorded.
const WORD_BYTES: u64 = 8;

/// A C type without its typedefs and qualifiers. A pointer counts as an unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    /// For `long double` and `__int128`, `bytes` is more than the size of `scalar`.
    Scalar {
        scalar: Scalar,
        bytes: u64,
    },
    /// An array of scalars, with any number of dimensions.
    Array {
        element: Scalar,
    },
    Other,
}

/// What the sources of a subject declare, by name alone.
#[derive(Default)]
pub struct Declarations {
    pub return_types: BTreeMap<String, Type>,
    /// A name has several types if several functions have a variable of that name.
    pub variables: BTreeMap<String, Vec<Type>>,
    pub main_parameters: Vec<String>,
}

impl Declarations {
    pub fn add(&mut self, file: &object::File) -> Result<()> {
        each_unit(file, |unit| self.add_unit(unit))
    }

    fn add_unit(&mut self, unit: Unit) -> Result<()> {
        let mut entries = unit.entries();
        let mut follows_main = false;
        while let Some(entry) = entries.next_dfs()? {
            let tag = entry.tag();
            let name = name_of(unit, entry);
            // A function's parameters come directly after it.
            if tag != gimli::DW_TAG_formal_parameter {
                follows_main = tag == gimli::DW_TAG_subprogram && name.as_deref() == Some("main");
            }
            let Some(name) = name else { continue };
            match tag {
                gimli::DW_TAG_subprogram => {
                    self.return_types.insert(name, type_of(unit, entry)?);
                }
                gimli::DW_TAG_variable => {
                    self.variables.entry(name).or_default().push(type_of(unit, entry)?);
                }
                gimli::DW_TAG_formal_parameter if follows_main => self.main_parameters.push(name),
                _ => {}
            }
        }
        Ok(())
    }
}

/// A variable or a parameter of arithmetic type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its type after the integer promotions, under which a `char` and a `short` are both `int`.
    pub promoted: Type,
    pub is_bool: bool,
    /// Whether it is declared in a function's body. A parameter is not.
    pub is_local: bool,
}

/// The key is the function's name, which is empty for a global, and the variable's. The value is
/// `None` if the type is not arithmetic, or if the function has two unlike variables of that name.
pub type Variables = BTreeMap<(String, String), Option<Variable>>;

pub fn variables(file: &object::File) -> Result<Variables> {
    let mut variables = Variables::new();
    each_unit(file, |unit| add_variables(unit, &mut variables))?;
    Ok(variables)
}

/// The outermost function around an entry.
struct Enclosing {
    name: String,
    depth: isize,
}

fn add_variables(unit: Unit, variables: &mut Variables) -> Result<()> {
    let mut entries = unit.entries();
    let mut function: Option<Enclosing> = None;
    while let Some(entry) = entries.next_dfs()? {
        if function.as_ref().is_some_and(|function| entry.depth() <= function.depth) {
            function = None;
        }
        match entry.tag() {
            gimli::DW_TAG_subprogram if function.is_none() => {
                let name = function_name(unit, entry)?;
                function = Some(Enclosing { name, depth: entry.depth() });
            }
            gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                let Some(name) = name_of(unit, entry) else { continue };
                let variable = arithmetic_variable(unit, entry, function.is_some())?;
                let owner = function.as_ref().map(|function| function.name.clone());
                let known = variables.entry((owner.unwrap_or_default(), name)).or_insert(variable);
                if *known != variable {
                    *known = None;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn function_name<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<String> {
    // The definition of a method has no name, and refers to the declaration in its class.
    let declaration = referenced(unit, entry, gimli::DW_AT_specification)?;
    let name = name_of(unit, entry).or_else(|| name_of(unit, &declaration?));
    Ok(name.unwrap_or_else(|| "?".into()))
}

fn arithmetic_variable<'a>(
    unit: Unit<'a>,
    entry: &Entry<'a>,
    is_in_function: bool,
) -> Result<Option<Variable>> {
    let Type::Scalar { scalar, bytes } = type_of(unit, entry)? else { return Ok(None) };
    if is_pointer(unit, entry)? {
        return Ok(None);
    }
    let promoted = if bytes < INT_BYTES {
        Type::Scalar { scalar: Scalar::INT, bytes: INT_BYTES }
    } else {
        Type::Scalar { scalar, bytes }
    };
    Ok(Some(Variable {
        promoted,
        is_bool: scalar == Scalar::Bool,
        is_local: is_in_function && entry.tag() == gimli::DW_TAG_variable,
    }))
}

/// The entry that one of this entry's attributes refers to.
fn referenced<'a>(unit: Unit<'a>, entry: &Entry<'a>, attribute: DwAt) -> Result<Option<Entry<'a>>> {
    match entry.attr_value(attribute) {
        Some(AttributeValue::UnitRef(offset)) => Ok(Some(unit.entry(offset)?)),
        _ => Ok(None),
    }
}

fn is_pointer<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<bool> {
    if entry.tag() == gimli::DW_TAG_pointer_type {
        return Ok(true);
    }
    match referenced(unit, entry, gimli::DW_AT_type)? {
        Some(inner) => is_pointer(unit, &inner),
        None => Ok(false),
    }
}

/// The type of a variable, of a function's result or of an array's elements.
fn type_of<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<Type> {
    let Some(entry) = referenced(unit, entry, gimli::DW_AT_type)? else { return Ok(Type::Void) };
    let size = entry.attr_value(gimli::DW_AT_byte_size);
    let bytes = size.and_then(|size| size.udata_value()).unwrap_or(WORD_BYTES);
    Ok(match (entry.tag(), entry.attr_value(gimli::DW_AT_encoding)) {
        (gimli::DW_TAG_pointer_type, _) => base_type(gimli::DW_ATE_unsigned, bytes),
        (gimli::DW_TAG_base_type, Some(AttributeValue::Encoding(encoding))) => {
            base_type(encoding, bytes)
        }
        (gimli::DW_TAG_array_type, _) => match type_of(unit, &entry)? {
            Type::Scalar { scalar, bytes: ..=WORD_BYTES } => Type::Array { element: scalar },
            Type::Array { element } => Type::Array { element },
            _ => Type::Other,
        },
        (gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type, _) => {
            Type::Other
        }
        // A typedef, a qualifier or an enum stands for the type beneath it.
        _ => type_of(unit, &entry)?,
    })
}

fn base_type(encoding: gimli::DwAte, bytes: u64) -> Type {
    let int = |signed| Scalar::Int { bytes: bytes.min(WORD_BYTES) as u8, signed };
    let scalar = match encoding {
        gimli::DW_ATE_boolean => Scalar::Bool,
        gimli::DW_ATE_float if bytes == 4 => Scalar::Float,
        gimli::DW_ATE_float if bytes >= 8 => Scalar::Double,
        gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => int(true),
        gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => int(false),
        _ => return Type::Other,
    };
    Type::Scalar { scalar, bytes }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::Command;

    use super::*;

    const SOURCE: &str = "__thread int per_thread;\n\
                          unsigned short small_table[3];\n\
                          long measure(void) { return per_thread; }\n\
                          int main(int argument_count, char **arguments) { return 0; }\n";

    /// `None` if gcc cannot compile with these flags.
    fn declarations(flags: &[&str]) -> Option<Declarations> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.c"), SOURCE).unwrap();
        let mut gcc = Command::new("gcc");
        gcc.args(flags).args(["-c", "-g", "a.c"]).current_dir(folder.path());
        if !gcc.output().unwrap().status.success() {
            return None;
        }
        let bytes = std::fs::read(folder.path().join("a.o")).unwrap();
        let mut declarations = Declarations::default();
        declarations.add(&object::File::parse(&*bytes).unwrap()).unwrap();
        Some(declarations)
    }

    fn assert_matches_source(declarations: &Declarations, long_bytes: u8) {
        let scalar = Scalar::Int { bytes: long_bytes, signed: true };
        let long = Type::Scalar { scalar, bytes: long_bytes.into() };
        assert_eq!(declarations.return_types["measure"], long);
        let element = Scalar::Int { bytes: 2, signed: false };
        assert_eq!(declarations.variables["small_table"], [Type::Array { element }]);
        assert_eq!(declarations.main_parameters, ["argument_count", "arguments"]);
    }

    #[test]
    fn an_object_with_a_thread_local_variable_is_read() {
        assert_matches_source(&declarations(&[]).unwrap(), 8);
    }

    /// On i386 a relocation's addend lies in the bytes that it applies to.
    #[test]
    fn a_32_bit_object_with_implicit_addends_is_read() {
        let Some(declarations) = declarations(&["-m32"]) else {
            // The test harness would hide what `eprintln!` prints.
            writeln!(std::io::stderr(), "SKIPPED 32-bit DWARF: gcc cannot compile with -m32")
                .unwrap();
            return;
        };
        assert_matches_source(&declarations, 4);
    }
}
