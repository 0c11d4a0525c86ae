//! Where the parts of each type lie in memory, for one source. gcc's dump names types and members,
//! and only the debug information has their sizes and offsets.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use gimli::{AttributeValue, DwAt, UnitOffset};
use indexmap::IndexSet;

use super::units::{Entry, Unit, each_unit, name_of, string_of};
use crate::model::program::{Kind, Type};

/// An index into [`Layouts`]. Equal layouts have equal ids.
pub type LayoutId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// An integer or a real.
    Scalar(Type),
    Pointer(LayoutId),
    Array(LayoutId, Option<u64>),
    /// A struct or a union, by its index among the records, if it is known which one it is.
    Record(Option<usize>),
    /// Another type, with its size if that is known.
    Other(Option<u64>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Member {
    pub layout: LayoutId,
    /// In bits.
    pub offset: u64,
    /// Only a bit-field has one.
    pub width: Option<u32>,
}

#[derive(Default)]
struct Record {
    size: Option<u64>,
    /// Those of an unnamed inner record are among them.
    members: BTreeMap<String, Member>,
}

/// The kinds of name that C keeps apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// Typedefs and the basic types.
    Type,
    /// An enum without a tag has the empty name here.
    Tag,
    /// The symbols of variables that do not belong to a function.
    Variable,
}

pub struct Layouts {
    pub pointer: Type,
    list: IndexSet<Layout>,
    records: Vec<Record>,
    /// A name that means different things in different scopes stands for [`Self::UNKNOWN`].
    names: HashMap<(Namespace, String), LayoutId>,
}

impl Layouts {
    pub const UNKNOWN: LayoutId = 0;

    pub fn read(file: &object::File) -> Result<Self> {
        let bits = if object::Object::is_64(file) { 64 } else { 32 };
        let mut layouts = Self {
            pointer: Type { kind: Kind::Pointer, bits },
            list: IndexSet::from([Layout::Other(None)]),
            records: Vec::new(),
            names: HashMap::new(),
        };
        each_unit(file, |unit| {
            Reader { unit, layouts: &mut layouts, known: HashMap::new() }.read_names()
        })?;
        Ok(layouts)
    }

    pub fn get(&self, id: LayoutId) -> Layout {
        self.list[id]
    }

    pub fn intern(&mut self, layout: Layout) -> LayoutId {
        self.list.insert_full(layout).0
    }

    pub fn named(&self, namespace: Namespace, name: &str) -> Option<LayoutId> {
        self.names.get(&(namespace, name.to_owned())).copied()
    }

    /// The type of a register that holds such a value.
    pub fn register_type(&self, id: LayoutId) -> Type {
        match self.get(id) {
            Layout::Scalar(of) => of,
            Layout::Pointer(_) => self.pointer,
            Layout::Record(_) => Type { kind: Kind::Record, ..self.pointer },
            Layout::Array(..) | Layout::Other(_) => Type::UNKNOWN,
        }
    }

    pub fn size(&self, id: LayoutId) -> Option<u64> {
        match self.get(id) {
            Layout::Scalar(of) => Some(of.bytes()),
            Layout::Pointer(_) => Some(self.pointer.bytes()),
            Layout::Array(element, count) => self.size(element)?.checked_mul(count?),
            Layout::Record(index) => self.records[index?].size,
            Layout::Other(size) => size,
        }
    }

    /// If it is not known which record is meant, all that have such a member must agree about it.
    pub fn member(&self, record: LayoutId, name: &str) -> Option<Member> {
        if let Layout::Record(Some(index)) = self.get(record) {
            return self.records[index].members.get(name).copied();
        }
        let mut candidates = self.records.iter().filter_map(|record| record.members.get(name));
        let first = candidates.next()?;
        candidates.all(|other| other == first).then_some(*first)
    }

    fn add_name(&mut self, namespace: Namespace, name: String, id: LayoutId) {
        let earlier = *self.names.entry((namespace, name.clone())).or_insert(id);
        let agreed = match (self.get(earlier), self.get(id)) {
            _ if earlier == id => id,
            // An array may be declared first without its length.
            (Layout::Array(one, _), Layout::Array(other, _)) if one == other => {
                self.intern(Layout::Array(one, None))
            }
            _ => Self::UNKNOWN,
        };
        self.names.insert((namespace, name), agreed);
    }
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

struct Reader<'a, 'l> {
    unit: Unit<'a>,
    layouts: &'l mut Layouts,
    known: HashMap<UnitOffset, LayoutId>,
}

impl<'a> Reader<'a, '_> {
    fn read_names(&mut self) -> Result<()> {
        let unit = self.unit;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let name = name_of(unit, entry);
            let (namespace, name) = match entry.tag() {
                gimli::DW_TAG_typedef | gimli::DW_TAG_base_type => (Namespace::Type, name),
                gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type => {
                    self.layout_at(entry.offset())?;
                    (Namespace::Tag, name)
                }
                gimli::DW_TAG_enumeration_type => (Namespace::Tag, Some(name.unwrap_or_default())),
                gimli::DW_TAG_variable
                    if entry.depth() == 1 || entry.attr_value(gimli::DW_AT_external).is_some() =>
                {
                    let symbol = entry.attr_value(gimli::DW_AT_linkage_name);
                    (Namespace::Variable, symbol.and_then(|name| string_of(unit, name)).or(name))
                }
                _ => continue,
            };
            let Some(name) = name else { continue };
            let id = match namespace {
                Namespace::Variable => self.layout_of(entry)?,
                _ => self.layout_at(entry.offset())?,
            };
            self.layouts.add_name(namespace, name, id);
        }
        Ok(())
    }

    /// The layout of the type that an entry refers to.
    fn layout_of(&mut self, entry: &Entry<'a>) -> Result<LayoutId> {
        match entry.attr_value(gimli::DW_AT_type) {
            Some(AttributeValue::UnitRef(offset)) => self.layout_at(offset),
            _ => Ok(Layouts::UNKNOWN),
        }
    }

    fn layout_at(&mut self, offset: UnitOffset) -> Result<LayoutId> {
        if let Some(&id) = self.known.get(&offset) {
            return Ok(id);
        }
        let entry = self.unit.entry(offset)?;
        let size = number(&entry, gimli::DW_AT_byte_size);
        let layout = match entry.tag() {
            gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type => return self.record(&entry),
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type => return self.layout_of(&entry),
            gimli::DW_TAG_pointer_type => Layout::Pointer(self.layout_of(&entry)?),
            gimli::DW_TAG_array_type if entry.attr_value(gimli::DW_AT_GNU_vector).is_none() => {
                self.array(&entry)?
            }
            gimli::DW_TAG_base_type | gimli::DW_TAG_enumeration_type => {
                self.scalar(&entry, size).map_or(Layout::Other(size), Layout::Scalar)
            }
            _ => Layout::Other(size),
        };
        let id = self.layouts.intern(layout);
        self.known.insert(offset, id);
        Ok(id)
    }

    fn scalar(&self, entry: &Entry<'a>, size: Option<u64>) -> Option<Type> {
        let AttributeValue::Encoding(encoding) = entry.attr_value(gimli::DW_AT_encoding)? else {
            return None;
        };
        // `scalar_storage_order` reverses the bytes, and a `_BitInt` does not fill its own.
        let is_odd = [gimli::DW_AT_endianity, gimli::DW_AT_bit_size]
            .iter()
            .any(|&attribute| entry.attr_value(attribute).is_some());
        let bytes = size.filter(|size| (1..=8).contains(size) && !is_odd)?;
        let kind = match encoding {
            gimli::DW_ATE_boolean => Kind::Bool,
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Kind::Signed,
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char => Kind::Unsigned,
            gimli::DW_ATE_float if bytes >= 4 => Kind::Real,
            _ => return None,
        };
        Some(Type { kind, bits: 8 * bytes as u32 })
    }

    fn children(&self, entry: &Entry<'a>) -> Result<Vec<Entry<'a>>> {
        let mut tree = self.unit.entries_tree(Some(entry.offset()))?;
        let mut children = tree.root()?.children();
        let mut all = Vec::new();
        while let Some(child) = children.next()? {
            all.push(child.entry().clone());
        }
        Ok(all)
    }

    fn array(&mut self, entry: &Entry<'a>) -> Result<Layout> {
        let mut id = self.layout_of(entry)?;
        for range in self.children(entry)?.iter().rev() {
            let from_bound =
                number(range, gimli::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
            let count = number(range, gimli::DW_AT_count).or(from_bound);
            id = self.layouts.intern(Layout::Array(id, count));
        }
        Ok(self.layouts.get(id))
    }

    fn record(&mut self, entry: &Entry<'a>) -> Result<LayoutId> {
        // Its id comes before its members, since a record may point to itself.
        let index = self.layouts.records.len();
        let size = number(entry, gimli::DW_AT_byte_size);
        self.layouts.records.push(Record { size, members: BTreeMap::new() });
        let id = self.layouts.intern(Layout::Record(Some(index)));
        self.known.insert(entry.offset(), id);

        for child in self.children(entry)? {
            if child.tag() != gimli::DW_TAG_member {
                continue;
            }
            let layout = self.layout_of(&child)?;
            let Some(offset) = member_offset(&child) else { continue };
            let mut members = BTreeMap::new();
            if let Some(name) = name_of(self.unit, &child) {
                let width = number(&child, gimli::DW_AT_bit_size).map(|width| width as u32);
                members.insert(name, Member { layout, offset, width });
            } else if let Layout::Record(Some(inner)) = self.layouts.get(layout) {
                members.clone_from(&self.layouts.records[inner].members);
                members.values_mut().for_each(|member| member.offset += offset);
            }
            self.layouts.records[index].members.append(&mut members);
        }
        Ok(id)
    }
}

/// In bits. It is `None` if the offset is not a constant, or is given as before DWARF 5.
fn member_offset(member: &Entry) -> Option<u64> {
    if let Some(bits) = number(member, gimli::DW_AT_data_bit_offset) {
        return Some(bits);
    }
    if member.attr_value(gimli::DW_AT_bit_offset).is_some() {
        return None;
    }
    // The members of a union have no location.
    let location = member.attr_value(gimli::DW_AT_data_member_location);
    location.map_or(Some(0), |bytes| Some(8 * bytes.udata_value()?))
}
