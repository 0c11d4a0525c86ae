//! A source's functions, variables and names of types, as its debug information has them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use gimli::{AttributeValue, DwAt, UnitOffset};

use super::type_table::{RecordShape, TypeTable};
use crate::frontend::c::dwarf::{Entry, Unit, each_unit, name_of, string_of};
use crate::frontend::c::object_file::with_object;
use crate::model::api::{Class, NO_SLOT, Signature, Slot, Type, TypeId, VOID};

#[derive(Default)]
pub struct Declared {
    /// Those that it defines, in their order, and those that it only uses.
    pub functions: Vec<DeclaredFunction>,
    pub variables: Vec<DeclaredVariable>,
    /// By a typedef's name, or by a tag after its keyword, as in `struct node`.
    pub types: BTreeMap<String, TypeId>,
    /// Each enumerator, with its value and its enum.
    pub enumerators: BTreeMap<String, (i128, TypeId)>,
}

pub struct DeclaredFunction {
    pub name: String,
    /// Its parameters have no slots yet.
    pub signature: Signature,
    pub is_defined: bool,
    /// It is defined in a header, and so is not one of the source's own.
    pub is_in_header: bool,
    pub is_static: bool,
    pub never_returns: bool,
    pub locals: BTreeMap<String, TypeId>,
}

pub struct DeclaredVariable {
    pub name: String,
    pub of: TypeId,
    pub is_static: bool,
}

impl Declared {
    /// Adds the types of an object to the table. `unit` is its source, or `None` for the file that
    /// includes the public headers.
    pub fn read(object: &Path, unit: Option<usize>, table: &mut TypeTable) -> Result<Self> {
        let mut declared = Self::default();
        with_object(object, |file| {
            each_unit(file, |dwarf| {
                let known = BTreeMap::new();
                Reader { dwarf, unit, table, known, declared: &mut declared }.read_unit()
            })
        })?;
        Ok(declared)
    }

    pub fn function(&self, name: &str) -> Option<&DeclaredFunction> {
        self.functions.iter().find(|function| function.name == name)
    }

    pub fn variable(&self, name: &str) -> Option<&DeclaredVariable> {
        self.variables.iter().find(|variable| variable.name == name)
    }
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

fn size(entry: &Entry, attribute: DwAt) -> Option<usize> {
    number(entry, attribute).map(|number| number as usize)
}

fn flag(entry: &Entry, attribute: DwAt) -> bool {
    entry.attr_value(attribute).is_some()
}

struct Reader<'a, 't> {
    dwarf: Unit<'a>,
    unit: Option<usize>,
    table: &'t mut TypeTable,
    known: BTreeMap<UnitOffset, TypeId>,
    declared: &'t mut Declared,
}

impl<'a> Reader<'a, '_> {
    fn read_unit(&mut self) -> Result<()> {
        let Some(root) = self.dwarf.entries().next_dfs()?.cloned() else { return Ok(()) };
        let mut entries = self.children(&root)?;
        entries.sort_by_key(|entry| {
            (number(entry, gimli::DW_AT_decl_line), number(entry, gimli::DW_AT_decl_column))
        });
        for entry in &entries {
            self.read_declaration(entry)?;
        }
        Ok(())
    }

    fn read_declaration(&mut self, entry: &Entry<'a>) -> Result<()> {
        let name = name_of(self.dwarf, entry);
        let is_static = !flag(entry, gimli::DW_AT_external);
        match (entry.tag(), name) {
            (gimli::DW_TAG_subprogram, Some(name)) => {
                let mut locals = BTreeMap::new();
                self.read_locals(entry, &mut locals)?;
                let function = DeclaredFunction {
                    name,
                    signature: self.signature(entry, true)?,
                    is_defined: flag(entry, gimli::DW_AT_low_pc),
                    is_in_header: self.file_of(entry).is_some_and(|file| file.ends_with(".h")),
                    is_static,
                    never_returns: flag(entry, gimli::DW_AT_noreturn),
                    locals,
                };
                self.declared.functions.push(function);
            }
            (gimli::DW_TAG_variable, Some(name)) => {
                let of = self.type_of(entry)?;
                self.declared.variables.push(DeclaredVariable { name, of, is_static });
            }
            (gimli::DW_TAG_subprogram | gimli::DW_TAG_variable, None) => {}
            _ => {
                self.type_at(entry.offset())?;
            }
        }
        Ok(())
    }

    /// A function that is declared inside another, or not at all, is listed there too.
    fn read_locals(
        &mut self,
        scope: &Entry<'a>,
        locals: &mut BTreeMap<String, TypeId>,
    ) -> Result<()> {
        for entry in self.children(scope)? {
            if flag(&entry, gimli::DW_AT_declaration) {
                self.read_declaration(&entry)?;
            } else if entry.tag() == gimli::DW_TAG_lexical_block {
                self.read_locals(&entry, locals)?;
            } else if entry.tag() == gimli::DW_TAG_variable
                && let Some(name) = name_of(self.dwarf, &entry)
            {
                let of = self.type_of(&entry)?;
                locals.entry(name).or_insert(of);
            }
        }
        Ok(())
    }

    fn children(&self, entry: &Entry<'a>) -> Result<Vec<Entry<'a>>> {
        let mut tree = self.dwarf.entries_tree(Some(entry.offset()))?;
        let mut children = tree.root()?.children();
        let mut all = Vec::new();
        while let Some(child) = children.next()? {
            all.push(child.entry().clone());
        }
        Ok(all)
    }

    fn file_of(&self, entry: &Entry<'a>) -> Option<String> {
        let AttributeValue::FileIndex(index) = entry.attr_value(gimli::DW_AT_decl_file)? else {
            return None;
        };
        let name = self.dwarf.line_program.as_ref()?.header().file(index)?.path_name();
        string_of(self.dwarf, name)
    }

    fn type_of(&mut self, entry: &Entry<'a>) -> Result<TypeId> {
        match entry.attr_value(gimli::DW_AT_type) {
            Some(AttributeValue::UnitRef(offset)) => self.type_at(offset),
            _ => Ok(VOID),
        }
    }

    fn type_at(&mut self, offset: UnitOffset) -> Result<TypeId> {
        if let Some(&id) = self.known.get(&offset) {
            return Ok(id);
        }
        let entry = self.dwarf.entry(offset)?;
        if matches!(entry.tag(), gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type) {
            return self.record(&entry);
        }
        let read = self.read_type(&entry)?;
        let name = match &read {
            Type::Alias(name, _) => Some(name.clone()),
            Type::Enum { tag: Some(tag), .. } => Some(format!("enum {tag}")),
            _ => None,
        };
        let id = self.table.intern(read);
        self.known.insert(offset, id);
        self.table.types.scopes[id].add(self.unit);
        self.declared.types.extend(name.map(|name| (name, id)));
        if let Type::Enum { values, .. } = &self.table.types.list[id] {
            let named = values.iter().map(|(name, value)| (name.clone(), (*value, id)));
            self.declared.enumerators.extend(named);
        }
        Ok(id)
    }

    fn read_type(&mut self, entry: &Entry<'a>) -> Result<Type> {
        let name = name_of(self.dwarf, entry);
        let size = size(entry, gimli::DW_AT_byte_size).unwrap_or(0);
        Ok(match entry.tag() {
            gimli::DW_TAG_pointer_type => Type::Pointer(self.type_of(entry)?),
            gimli::DW_TAG_typedef => Type::Alias(name.unwrap_or_default(), self.type_of(entry)?),
            gimli::DW_TAG_const_type => Type::Qualified("const", self.type_of(entry)?),
            gimli::DW_TAG_volatile_type => Type::Qualified("volatile", self.type_of(entry)?),
            gimli::DW_TAG_atomic_type => Type::Qualified("_Atomic", self.type_of(entry)?),
            gimli::DW_TAG_restrict_type => Type::Qualified("__restrict", self.type_of(entry)?),
            gimli::DW_TAG_subroutine_type => Type::Function(self.signature(entry, false)?),
            gimli::DW_TAG_enumeration_type => {
                let is_signed = self.class(entry, size) == Class::Signed;
                Type::Enum { tag: name, is_signed, size, values: self.enumerators(entry)? }
            }
            gimli::DW_TAG_array_type if !flag(entry, gimli::DW_AT_GNU_vector) => {
                self.array(entry)?
            }
            _ => {
                Type::Base { name: name.unwrap_or_default(), class: self.class(entry, size), size }
            }
        })
    }

    fn class(&mut self, entry: &Entry<'a>, size: usize) -> Class {
        let Some(AttributeValue::Encoding(encoding)) = entry.attr_value(gimli::DW_AT_encoding)
        else {
            return Class::Other;
        };
        // `_Float16` and its like have layouts that the driver does not know.
        let is_standard = name_of(self.dwarf, entry).is_none_or(|name| !name.contains('_'));
        match encoding {
            gimli::DW_ATE_boolean => Class::Bool,
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Class::Signed,
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => {
                Class::Unsigned
            }
            gimli::DW_ATE_float if is_standard => Class::Real,
            gimli::DW_ATE_complex_float if is_standard => {
                let name = match size / 2 {
                    4 => "float",
                    8 => "double",
                    _ => "long double",
                };
                Class::Complex(self.table.base(name, Class::Real, size / 2))
            }
            _ => Class::Other,
        }
    }

    fn enumerators(&self, entry: &Entry<'a>) -> Result<Vec<(String, i128)>> {
        let named = |child: &Entry<'a>| {
            let value = child.attr_value(gimli::DW_AT_const_value)?;
            let value =
                value.udata_value().map(i128::from).or(value.sdata_value().map(i128::from))?;
            Some((name_of(self.dwarf, child)?, value))
        };
        Ok(self.children(entry)?.iter().filter_map(named).collect())
    }

    fn array(&mut self, entry: &Entry<'a>) -> Result<Type> {
        let count = |range: &Entry| {
            let from_bound = size(range, gimli::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
            size(range, gimli::DW_AT_count).or(from_bound)
        };
        let counts: Vec<_> = self.children(entry)?.iter().map(count).collect();
        let mut element = self.type_of(entry)?;
        for &count in counts.iter().skip(1).rev() {
            element = self.table.intern(Type::Array(element, count));
        }
        Ok(Type::Array(element, counts.first().copied().flatten()))
    }

    fn record(&mut self, entry: &Entry<'a>) -> Result<TypeId> {
        let tag = name_of(self.dwarf, entry);
        let is_union = entry.tag() == gimli::DW_TAG_union_type;
        let mut children = self.children(entry)?;
        children.retain(|child| child.tag() == gimli::DW_TAG_member);
        let record_size = size(entry, gimli::DW_AT_byte_size);
        let shape = record_size.map(|size| RecordShape {
            size,
            members: children.iter().filter_map(|child| name_of(self.dwarf, child)).collect(),
            line: number(entry, gimli::DW_AT_decl_line).filter(|_| tag.is_none()).unwrap_or(0),
        });

        // Its id comes before its members, since a record may point to itself.
        let (id, needs_members) = self.table.record(tag.clone(), is_union, shape);
        self.known.insert(entry.offset(), id);
        if let Some(tag) = &tag {
            let keyword = if is_union { "union" } else { "struct" };
            self.declared.types.insert(format!("{keyword} {tag}"), id);
        }
        if record_size.is_some() {
            self.table.types.scopes[id].add(self.unit);
        }
        let mut members = self.members(&children, is_union)?;
        // The target's C library lacks what glibc adds to this struct, so no test may name that.
        if tag.as_deref() == Some("tm") && self.table.data_model.is_for_bare_metal() {
            members.retain(|member| {
                !member.name.ends_with("tm_gmtoff") && !member.name.ends_with("tm_zone")
            });
        }
        if needs_members {
            for member in &mut members {
                member.id = self.table.new_slot(String::new());
            }
            if let Type::Record(record) = &mut self.table.types.list[id] {
                record.size = record_size;
                record.members = members;
            }
        }
        Ok(id)
    }

    fn members(&mut self, entries: &[Entry<'a>], overlaps: bool) -> Result<Vec<Slot>> {
        let mut members = Vec::new();
        for entry in entries {
            let of = self.type_of(entry)?;
            let bytes = size(entry, gimli::DW_AT_data_member_location).unwrap_or(0);
            let offset = size(entry, gimli::DW_AT_data_bit_offset).unwrap_or(8 * bytes);
            let Some(name) = name_of(self.dwarf, entry) else {
                // C names the members of an unnamed struct or union as if they were the outer one's.
                members.extend(self.table.types.members(of).iter().map(|inner| Slot {
                    offset: offset + inner.offset,
                    overlaps: overlaps || inner.overlaps,
                    ..inner.clone()
                }));
                continue;
            };
            let width = size(entry, gimli::DW_AT_bit_size).unwrap_or(0);
            members.push(Slot { name, of, offset, width, overlaps, id: NO_SLOT });
        }
        Ok(members)
    }

    fn signature(&mut self, entry: &Entry<'a>, has_names: bool) -> Result<Signature> {
        let has_prototype = flag(entry, gimli::DW_AT_prototyped);
        let mut signature =
            Signature { result: self.type_of(entry)?, has_prototype, ..Signature::default() };
        for child in self.children(entry)? {
            if child.tag() == gimli::DW_TAG_formal_parameter {
                let name = name_of(self.dwarf, &child).filter(|_| has_names).unwrap_or_default();
                signature.parameters.push(Slot {
                    name,
                    of: self.type_of(&child)?,
                    ..Slot::default()
                });
            } else if child.tag() == gimli::DW_TAG_unspecified_parameters {
                signature.is_variadic = has_prototype;
            }
        }
        Ok(signature)
    }
}
