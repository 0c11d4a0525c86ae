//! What the compiler's debug information says: declared types, and the line of an address.

use std::collections::BTreeMap;

use anyhow::Result;
use gimli::{AttributeValue, EndianSlice, NativeEndian};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};

use crate::model::coverage::Place;
use crate::model::value::Scalar;

pub(super) type Slice<'a> = EndianSlice<'a, NativeEndian>;
pub(super) type Unit<'a> = gimli::UnitRef<'a, Slice<'a>>;
pub(super) type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// A section's bytes. In an object file its references to other sections are still relocations.
fn section(file: &object::File, name: &str) -> Result<Vec<u8>> {
    let Some(section) = file.section_by_name(name) else { return Ok(Vec::new()) };
    let mut bytes = section.data()?.to_vec();
    for (offset, relocation) in
        section.relocations().filter(|(_, r)| r.kind() == RelocationKind::Absolute)
    {
        let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
        let value =
            file.symbol_by_index(symbol)?.address().wrapping_add_signed(relocation.addend());
        let size = usize::from(relocation.size() / 8);
        if let Some(slot) = bytes.get_mut(offset as usize..offset as usize + size) {
            slot.copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    Ok(bytes)
}

pub(super) fn each_unit(
    file: &object::File,
    mut visit: impl FnMut(Unit) -> Result<()>,
) -> Result<()> {
    let sections = gimli::DwarfSections::load(|id| section(file, id.name()))?;
    let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, NativeEndian));
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        visit(dwarf.unit(header)?.unit_ref(&dwarf))?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    /// `bytes` is more than the scalar's for `long double` and `__int128`.
    Scalar {
        scalar: Scalar,
        bytes: u64,
    },
    Array {
        element: Scalar,
    },
    Other,
}

#[derive(Default)]
pub struct Declarations {
    pub return_types: BTreeMap<String, Type>,
    /// Several functions may each have a variable of one name.
    pub variables: BTreeMap<String, Vec<Type>>,
    pub main_parameters: Vec<String>,
}

impl Declarations {
    pub fn add(&mut self, file: &object::File) -> Result<()> {
        each_unit(file, |unit| {
            let (mut entries, mut in_main) = (unit.entries(), false);
            while let Some(entry) = entries.next_dfs()? {
                let name = name_of(unit, entry);
                if entry.tag() != gimli::DW_TAG_formal_parameter {
                    in_main =
                        entry.tag() == gimli::DW_TAG_subprogram && name.as_deref() == Some("main");
                }
                match (entry.tag(), name) {
                    (gimli::DW_TAG_subprogram, Some(name)) => {
                        self.return_types.insert(name, type_of(unit, entry)?);
                    }
                    (gimli::DW_TAG_variable, Some(name)) => {
                        self.variables.entry(name).or_default().push(type_of(unit, entry)?)
                    }
                    (gimli::DW_TAG_formal_parameter, Some(name)) if in_main => {
                        self.main_parameters.push(name)
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }
}

/// A variable of arithmetic type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// After the integer promotions, and the size of that.
    pub promoted: (Scalar, u64),
    pub is_flag: bool,
    pub is_local: bool,
}

/// By function, which is empty for a global, and name. `None` for any other type, or for two types of one name.
pub type Variables = BTreeMap<(String, String), Option<Variable>>;

pub fn variables(file: &object::File) -> Result<Variables> {
    let mut variables = Variables::new();
    each_unit(file, |unit| {
        let (mut entries, mut function) = (unit.entries(), None);
        while let Some(entry) = entries.next_dfs()? {
            let name = name_of(unit, entry);
            function.take_if(|(depth, _)| entry.depth() <= *depth);
            if entry.tag() == gimli::DW_TAG_subprogram && function.is_none() {
                // A method is named where its class declares it.
                let declared = match entry.attr_value(gimli::DW_AT_specification) {
                    Some(AttributeValue::UnitRef(offset)) => name_of(unit, &unit.entry(offset)?),
                    _ => None,
                };
                function = Some((entry.depth(), name.clone().or(declared).unwrap_or("?".into())));
            }
            let (gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter, Some(name)) =
                (entry.tag(), name)
            else {
                continue;
            };
            let variable = match type_of(unit, entry)? {
                Type::Scalar { scalar, bytes } if !is_pointer(unit, entry)? => Some(Variable {
                    promoted: if bytes < 4 { (Scalar::INT, 4) } else { (scalar, bytes) },
                    is_flag: scalar == Scalar::Bool,
                    is_local: function.is_some() && entry.tag() == gimli::DW_TAG_variable,
                }),
                _ => None,
            };
            let owner = function.as_ref().map_or(String::new(), |(_, name)| name.clone());
            let known = variables.entry((owner, name)).or_insert(variable);
            *known = variable.filter(|_| *known == variable);
        }
        Ok(())
    })?;
    Ok(variables)
}

pub(super) fn name_of<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<String> {
    Some(
        unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?.to_string_lossy().into_owned(),
    )
}

fn is_pointer<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<bool> {
    match entry.attr_value(gimli::DW_AT_type) {
        _ if entry.tag() == gimli::DW_TAG_pointer_type => Ok(true),
        Some(AttributeValue::UnitRef(offset)) => is_pointer(unit, &unit.entry(offset)?),
        _ => Ok(false),
    }
}

fn type_of<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Result<Type> {
    let Some(AttributeValue::UnitRef(offset)) = entry.attr_value(gimli::DW_AT_type) else {
        return Ok(Type::Void);
    };
    let entry = unit.entry(offset)?;
    let bytes =
        entry.attr_value(gimli::DW_AT_byte_size).and_then(|size| size.udata_value()).unwrap_or(8);
    let int = |signed| Scalar::Int { bytes: bytes.min(8) as u8, signed };
    let scalar = match (entry.tag(), entry.attr_value(gimli::DW_AT_encoding)) {
        (gimli::DW_TAG_pointer_type, _) => int(false),
        (gimli::DW_TAG_base_type, Some(AttributeValue::Encoding(encoding))) => match encoding {
            gimli::DW_ATE_boolean => Scalar::Bool,
            gimli::DW_ATE_float if bytes == 4 => Scalar::Float,
            gimli::DW_ATE_float if bytes >= 8 => Scalar::Double,
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => int(true),
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => int(false),
            _ => return Ok(Type::Other),
        },
        (gimli::DW_TAG_array_type, _) => {
            return Ok(match type_of(unit, &entry)? {
                Type::Scalar { scalar: element, bytes: ..=8 } | Type::Array { element } => {
                    Type::Array { element }
                }
                _ => Type::Other,
            });
        }
        (gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type, _) => {
            return Ok(Type::Other);
        }
        // A typedef, a qualifier or an enum.
        _ => return type_of(unit, &entry),
    };
    Ok(Type::Scalar { scalar, bytes })
}

/// The source line of each address in a linked program.
pub struct LineMap {
    files: Vec<String>,
    /// Address, file and line, by address. Line 0 ends a stretch of code.
    rows: Vec<(u64, usize, u32)>,
}

impl LineMap {
    pub fn read(file: &object::File, name_file: impl Fn(&str) -> String) -> Result<Self> {
        let mut map = Self { files: Vec::new(), rows: Vec::new() };
        each_unit(file, |unit| {
            let Some(program) = unit.line_program.clone() else { return Ok(()) };
            let (mut rows, mut known) = (program.rows(), BTreeMap::new());
            while let Some((header, row)) = rows.next_row()? {
                let file = *known.entry(row.file_index()).or_insert_with(|| {
                    let parts = row
                        .file(header)
                        .into_iter()
                        .flat_map(|f| f.directory(header).into_iter().chain([f.path_name()]));
                    let parts = parts.filter_map(|part| {
                        Some(unit.attr_string(part).ok()?.to_string_lossy().into_owned())
                    });
                    map.files
                        .push(name_file(&parts.collect::<std::path::PathBuf>().to_string_lossy()));
                    map.files.len() - 1
                });
                let line =
                    row.line().filter(|_| !row.end_sequence()).map_or(0, |line| line.get() as u32);
                map.rows.push((row.address(), file, line));
            }
            Ok(())
        })?;
        map.rows.sort_by_key(|&(address, _, line)| (address, line != 0));
        Ok(map)
    }

    pub fn place(&self, address: u64) -> Option<Place> {
        let &(_, file, line) =
            self.rows[..self.rows.partition_point(|row| row.0 <= address)].last()?;
        (line != 0).then(|| Place { file: self.files[file].clone(), line })
    }
}
