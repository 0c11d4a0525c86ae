//! A unit's types, functions and globals, as the compiler's debug information has them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use gimli::{AttributeValue, DwAt, UnitOffset};

use crate::frontend::c::dwarf::{Entry, Unit, each_unit, name_of, string_of};

/// An index into [`Declared::types`].
pub type Id = usize;
pub const VOID: Id = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Real,
    /// A complex number, a vector or an integer of 128 bits.
    Other,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty if it has none.
    pub name: String,
    pub of: Id,
    /// In bits.
    pub offset: u64,
    /// 0 unless it is a bit-field.
    pub width: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub result: Id,
    pub parameters: Vec<Member>,
    pub is_variadic: bool,
    pub has_prototype: bool,
}

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Base {
        name: String,
        class: Class,
        size: u64,
    },
    Enum {
        tag: Option<String>,
        is_signed: bool,
        size: u64,
        values: Vec<(String, i64)>,
    },
    Pointer(Id),
    Array(Id, Option<u64>),
    /// It has no size if it is only declared.
    Record {
        tag: Option<String>,
        is_union: bool,
        size: Option<u64>,
        members: Vec<Member>,
    },
    Function(Signature),
    Alias(String, Id),
    Qualified(&'static str, Id),
}

pub struct Function {
    pub name: String,
    pub signature: Signature,
    /// In the source itself, and not in a header.
    pub is_defined_here: bool,
    pub is_static: bool,
    pub never_returns: bool,
}

pub struct Global {
    pub name: String,
    pub of: Id,
    pub is_static: bool,
}

#[derive(Default)]
pub struct Declared {
    pub types: Vec<Type>,
    /// In the order of the source.
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// The characters that a handle points to, which only the library can make.
    pub handled: Vec<Id>,
}

struct Reader<'a> {
    unit: Unit<'a>,
    known: BTreeMap<UnitOffset, Id>,
    types: Vec<Type>,
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

fn flag(entry: &Entry, attribute: DwAt) -> bool {
    entry.attr_value(attribute).is_some()
}

impl<'a> Reader<'a> {
    fn children(&self, entry: &Entry<'a>) -> Result<Vec<Entry<'a>>> {
        let mut tree = self.unit.entries_tree(Some(entry.offset()))?;
        let (mut children, mut all) = (tree.root()?.children(), Vec::new());
        while let Some(child) = children.next()? {
            all.push(child.entry().clone());
        }
        Ok(all)
    }

    fn add(&mut self, made: Type) -> Id {
        self.types.push(made);
        self.types.len() - 1
    }

    fn type_of(&mut self, entry: &Entry<'a>) -> Result<Id> {
        let Some(AttributeValue::UnitRef(offset)) = entry.attr_value(gimli::DW_AT_type) else {
            return Ok(VOID);
        };
        if let Some(&id) = self.known.get(&offset) {
            return Ok(id);
        }
        // Its number comes first, since a record may point to itself.
        let id = self.add(Type::Void);
        self.known.insert(offset, id);
        self.types[id] = self.read(&self.unit.entry(offset)?)?;
        Ok(id)
    }

    fn read(&mut self, entry: &Entry<'a>) -> Result<Type> {
        let (name, size) = (name_of(self.unit, entry), number(entry, gimli::DW_AT_byte_size));
        let class = match entry.attr_value(gimli::DW_AT_encoding) {
            Some(AttributeValue::Encoding(gimli::DW_ATE_float))
                if !name.as_ref().is_some_and(|name| name.starts_with('_')) =>
            {
                Class::Real
            }
            _ if size > Some(8) => Class::Other,
            Some(AttributeValue::Encoding(gimli::DW_ATE_boolean)) => Class::Bool,
            Some(AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => {
                Class::Signed
            }
            Some(AttributeValue::Encoding(
                gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF,
            )) => Class::Unsigned,
            _ => Class::Other,
        };
        Ok(match entry.tag() {
            gimli::DW_TAG_pointer_type => Type::Pointer(self.type_of(entry)?),
            gimli::DW_TAG_typedef => Type::Alias(name.unwrap_or_default(), self.type_of(entry)?),
            gimli::DW_TAG_const_type => Type::Qualified("const", self.type_of(entry)?),
            gimli::DW_TAG_volatile_type => Type::Qualified("volatile", self.type_of(entry)?),
            gimli::DW_TAG_atomic_type => Type::Qualified("_Atomic", self.type_of(entry)?),
            gimli::DW_TAG_restrict_type => Type::Qualified("__restrict", self.type_of(entry)?),
            gimli::DW_TAG_subroutine_type => Type::Function(self.signature(entry)?),
            gimli::DW_TAG_enumeration_type => {
                let value = |child: &Entry<'a>| {
                    let value = child.attr_value(gimli::DW_AT_const_value)?;
                    Some((
                        name_of(self.unit, child)?,
                        value.udata_value().map(|bits| bits as i64).or(value.sdata_value())?,
                    ))
                };
                let values = self.children(entry)?.iter().filter_map(value).collect();
                Type::Enum {
                    tag: name,
                    is_signed: class == Class::Signed,
                    size: size.unwrap_or(4),
                    values,
                }
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type => {
                let members = self.members(entry, gimli::DW_TAG_member)?;
                Type::Record {
                    tag: name,
                    is_union: entry.tag() == gimli::DW_TAG_union_type,
                    size,
                    members,
                }
            }
            gimli::DW_TAG_array_type if !flag(entry, gimli::DW_AT_GNU_vector) => {
                let length = |range: &Entry| {
                    number(range, gimli::DW_AT_count)
                        .or(number(range, gimli::DW_AT_upper_bound)
                            .map(|last| last.wrapping_add(1)))
                };
                let (lengths, mut inner): (Vec<_>, _) =
                    (self.children(entry)?.iter().map(length).collect(), self.type_of(entry)?);
                for &length in lengths.iter().skip(1).rev() {
                    inner = self.add(Type::Array(inner, length));
                }
                Type::Array(inner, lengths.first().copied().flatten())
            }
            _ => Type::Base { name: name.unwrap_or_default(), class, size: size.unwrap_or(0) },
        })
    }

    fn members(&mut self, entry: &Entry<'a>, tag: gimli::DwTag) -> Result<Vec<Member>> {
        let children = self.children(entry)?;
        let member = |child: Entry<'a>| {
            let bytes = number(&child, gimli::DW_AT_data_member_location).unwrap_or(0);
            Ok(Member {
                name: name_of(self.unit, &child).unwrap_or_default(),
                of: self.type_of(&child)?,
                offset: number(&child, gimli::DW_AT_data_bit_offset).unwrap_or(8 * bytes),
                width: number(&child, gimli::DW_AT_bit_size).unwrap_or(0),
            })
        };
        children.into_iter().filter(|child| child.tag() == tag).map(member).collect()
    }

    fn signature(&mut self, entry: &Entry<'a>) -> Result<Signature> {
        let has_prototype = flag(entry, gimli::DW_AT_prototyped);
        Ok(Signature {
            result: self.type_of(entry)?,
            parameters: self.members(entry, gimli::DW_TAG_formal_parameter)?,
            is_variadic: has_prototype
                && self
                    .children(entry)?
                    .iter()
                    .any(|child| child.tag() == gimli::DW_TAG_unspecified_parameters),
            has_prototype,
        })
    }

    fn file_of(&self, entry: &Entry<'a>) -> Option<String> {
        let AttributeValue::FileIndex(index) = entry.attr_value(gimli::DW_AT_decl_file)? else {
            return None;
        };
        let name = self.unit.line_program.as_ref()?.header().file(index)?.path_name();
        string_of(self.unit, name)
    }
}

impl Declared {
    /// A function counts as the source's own unless it lies in one of `headers`, which are file names.
    pub fn read(file: &object::File, is_header: impl Fn(&Path) -> bool) -> Result<Self> {
        let mut declared = Self { types: vec![Type::Void], ..Self::default() };
        each_unit(file, |unit| {
            let mut reader =
                Reader { unit, known: BTreeMap::new(), types: std::mem::take(&mut declared.types) };
            let mut entries = unit.entries();
            let Some(root) = entries.next_dfs()?.cloned() else { return Ok(()) };
            let mut top = reader.children(&root)?;
            top.sort_by_key(|entry| {
                (number(entry, gimli::DW_AT_decl_line), number(entry, gimli::DW_AT_decl_column))
            });
            // A function that is declared inside another, or not at all, is listed there.
            let functions = top.iter().filter(|entry| entry.tag() == gimli::DW_TAG_subprogram);
            let inner =
                functions.map(|entry| reader.children(entry)).collect::<Result<Vec<_>>>()?.concat();
            for entry in
                top.iter().chain(inner.iter().filter(|entry| flag(entry, gimli::DW_AT_declaration)))
            {
                let (Some(name), is_static) =
                    (name_of(unit, entry), !flag(entry, gimli::DW_AT_external))
                else {
                    continue;
                };
                match entry.tag() {
                    gimli::DW_TAG_subprogram => declared.functions.push(Function {
                        name,
                        signature: reader.signature(entry)?,
                        is_defined_here: flag(entry, gimli::DW_AT_low_pc)
                            && !reader
                                .file_of(entry)
                                .is_some_and(|file| is_header(Path::new(&file))),
                        is_static,
                        never_returns: flag(entry, gimli::DW_AT_noreturn),
                    }),
                    gimli::DW_TAG_variable => declared.globals.push(Global {
                        name,
                        of: reader.type_of(entry)?,
                        is_static,
                    }),
                    _ => {}
                }
            }
            declared.types = reader.types;
            Ok(())
        })?;
        Ok(declared)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.globals.iter().find(|global| global.name == name)
    }

    /// Behind all its names and qualifiers.
    pub fn identity(&self, id: Id) -> Id {
        match self.types[id] {
            Type::Alias(_, inner) | Type::Qualified(_, inner) => self.identity(inner),
            _ => id,
        }
    }

    pub fn real(&self, id: Id) -> &Type {
        &self.types[self.identity(id)]
    }

    pub fn target(&self, id: Id) -> Option<Id> {
        match self.real(id) {
            &Type::Pointer(target) => Some(target),
            _ => None,
        }
    }

    pub fn is_const(&self, id: Id) -> bool {
        match self.types[id] {
            Type::Qualified("const", _) => true,
            Type::Alias(_, inner) | Type::Qualified(_, inner) | Type::Array(inner, _) => {
                self.is_const(inner)
            }
            _ => false,
        }
    }

    pub fn is_named(&self, id: Id, wanted: &str) -> bool {
        match &self.types[id] {
            Type::Alias(name, inner) => name == wanted || self.is_named(*inner, wanted),
            Type::Qualified(_, inner) => self.is_named(*inner, wanted),
            Type::Base { name, .. } | Type::Record { tag: Some(name), .. } => name == wanted,
            _ => false,
        }
    }

    pub fn class(&self, id: Id) -> Option<Class> {
        match *self.real(id) {
            Type::Base { class, .. } => Some(class).filter(|class| *class != Class::Other),
            Type::Enum { is_signed, .. } => {
                Some(if is_signed { Class::Signed } else { Class::Unsigned })
            }
            _ => None,
        }
    }

    /// Not an enum, and not a truth value.
    pub fn is_integer(&self, id: Id) -> bool {
        matches!(self.real(id), Type::Base { class: Class::Signed | Class::Unsigned, .. })
    }

    pub fn is_record(&self, id: Id) -> bool {
        matches!(self.real(id), Type::Record { .. })
    }

    /// Whether it is a record such as a `jmp_buf` or a mutex, whose members all have names that C reserves.
    pub fn belongs_to_libc(&self, id: Id) -> bool {
        let Type::Record { members, .. } = self.real(id) else { return false };
        !members.is_empty() && members.iter().all(|member| member.name.starts_with("__"))
    }

    pub fn is_handled(&self, id: Id) -> bool {
        self.handled.contains(&self.identity(id))
    }

    /// 0 where that is not known.
    pub fn size(&self, id: Id) -> u64 {
        match *self.real(id) {
            Type::Base { size, .. }
            | Type::Enum { size, .. }
            | Type::Record { size: Some(size), .. } => size,
            Type::Pointer(_) => size_of::<usize>() as u64,
            Type::Array(element, length) => self.size(element).saturating_mul(length.unwrap_or(0)),
            _ => 0,
        }
    }

    pub fn has_pointers(&self, id: Id) -> bool {
        match self.real(id) {
            Type::Pointer(_) => true,
            Type::Array(element, _) => self.has_pointers(*element),
            Type::Record { members, .. } => {
                members.iter().any(|member| self.has_pointers(member.of))
            }
            _ => false,
        }
    }

    pub fn unqualified(&self, id: Id) -> Id {
        match self.types[id] {
            Type::Qualified(_, inner) => self.unqualified(inner),
            _ => id,
        }
    }

    /// A declaration of `name` with this type. `None` if C has no words for it.
    pub fn spell(&self, id: Id, name: &str) -> Option<String> {
        let named = |words: &str| Some(format!("{words} {name}").trim_end().to_owned());
        let bound = || if name.starts_with('*') { format!("({name})") } else { name.into() };
        match &self.types[id] {
            Type::Void => named("void"),
            Type::Base { name: words, .. } => {
                named(&plain_words(words)).filter(|_| !words.is_empty())
            }
            Type::Alias(words, _) => named(words),
            Type::Enum { tag: Some(tag), .. } => named(&format!("enum {tag}")),
            Type::Enum { is_signed, .. } => named(if *is_signed { "int" } else { "unsigned" }),
            Type::Record { tag, is_union, .. } => {
                named(&format!("{} {}", if *is_union { "union" } else { "struct" }, tag.as_ref()?))
            }
            Type::Pointer(target) => self.spell(*target, &format!("*{name}")),
            Type::Array(element, length) => self.spell(
                *element,
                &format!(
                    "{}[{}]",
                    bound(),
                    length.map_or(String::new(), |length| length.to_string())
                ),
            ),
            Type::Function(signature) => {
                self.spell_function(signature, &bound(), |_| String::new())
            }
            Type::Qualified(word, inner) => match self.types[self.unqualified(*inner)] {
                Type::Pointer(_) => self.spell(*inner, format!("{word} {name}").trim_end()),
                // Its elements have the qualifier too.
                Type::Array(..) => self.spell(*inner, name),
                _ => Some(format!("{word} {}", self.spell(*inner, name)?)),
            },
        }
    }

    pub fn spell_function(
        &self,
        signature: &Signature,
        name: &str,
        parameter: impl Fn(usize) -> String,
    ) -> Option<String> {
        let parameters = signature
            .parameters
            .iter()
            .enumerate()
            .map(|(at, each)| self.spell(each.of, &parameter(at)));
        let mut list = parameters.collect::<Option<Vec<_>>>()?;
        list.extend(signature.is_variadic.then(|| "...".into()));
        list.extend((list.is_empty() && signature.has_prototype).then(|| "void".into()));
        self.spell(signature.result, &format!("{name}({})", list.join(", ")))
    }
}

/// As people write it: gcc says `long unsigned int`.
fn plain_words(words: &str) -> String {
    let is_sized = words.contains("long") || words.contains("short");
    let (mut signs, mut others): (Vec<_>, Vec<_>) =
        words.split(' ').partition(|word| word.ends_with("signed"));
    others.retain(|word| !(is_sized && *word == "int"));
    signs.extend(others.into_iter().map(|word| if word == "complex" { "_Complex" } else { word }));
    signs.join(" ")
}
