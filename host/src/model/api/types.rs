//! C's types. A type that several sources share is listed once.

use super::usage::SlotId;
use crate::model::value::Scalar;

/// An index into [`Types`].
pub type TypeId = usize;
pub const VOID: TypeId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Real,
    /// It is laid out as an array of two reals of this type.
    Complex(TypeId),
    /// A vector, or another type whose values covhound cannot make.
    Other,
}

/// A parameter, or a member of a struct or a union.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot {
    /// It is empty for a parameter that has none.
    pub name: String,
    pub of: TypeId,
    /// A member's place in its record, in bits.
    pub offset: usize,
    /// It is 0 unless this is a bit-field.
    pub width: usize,
    /// It shares its memory with other members, as those of a union do.
    pub overlaps: bool,
    pub id: SlotId,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Vec<Slot>,
    pub is_variadic: bool,
    pub has_prototype: bool,
}

/// A struct or a union. The members of an unnamed inner one are listed as its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Record {
    pub tag: Option<String>,
    pub is_union: bool,
    /// `None` if no source defines it.
    pub size: Option<usize>,
    pub members: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Base { name: String, class: Class, size: usize },
    Enum { tag: Option<String>, is_signed: bool, size: usize, values: Vec<(String, i128)> },
    Pointer(TypeId),
    Array(TypeId, Option<usize>),
    Record(Record),
    Function(Signature),
    Alias(String, TypeId),
    Qualified(&'static str, TypeId),
}

/// Where a test can use a name. For a record, it is where its members are known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// The library's public headers are enough.
    pub in_headers: bool,
    /// The sources that know it. A test that needs one is compiled together with that source.
    pub units: Vec<usize>,
}

impl Scope {
    pub fn everywhere() -> Self {
        Self { in_headers: true, units: Vec::new() }
    }

    pub fn of_unit(unit: usize) -> Self {
        Self { in_headers: false, units: vec![unit] }
    }

    /// Whether a test can use it that is compiled with this source, or with none.
    pub fn is_seen_from(&self, unit: Option<usize>) -> bool {
        self.in_headers || unit.is_some_and(|unit| self.units.contains(&unit))
    }

    /// Notes that a source knows it, or with `None` that the public headers do.
    pub fn add(&mut self, unit: Option<usize>) {
        match unit {
            None => self.in_headers = true,
            Some(unit) if !self.units.contains(&unit) => self.units.push(unit),
            Some(_) => {}
        }
    }
}

#[derive(Debug)]
pub struct Types {
    pub list: Vec<Type>,
    /// One for each type.
    pub scopes: Vec<Scope>,
    /// That of a `long` too, in bytes.
    pub pointer_size: usize,
}

impl Types {
    pub fn new(pointer_size: usize) -> Self {
        Self { list: vec![Type::Void], scopes: vec![Scope::everywhere()], pointer_size }
    }

    pub fn add(&mut self, made: Type) -> TypeId {
        self.list.push(made);
        self.scopes.push(Scope::default());
        self.list.len() - 1
    }

    /// The type behind all its names and qualifiers.
    pub fn identity(&self, mut id: TypeId) -> TypeId {
        while let Type::Alias(_, inner) | Type::Qualified(_, inner) = self.list[id] {
            id = inner;
        }
        id
    }

    pub fn real(&self, id: TypeId) -> &Type {
        &self.list[self.identity(id)]
    }

    /// The type without its qualifiers. It keeps its name unless that hides a `const`.
    pub fn unqualified(&self, id: TypeId) -> TypeId {
        match self.list[id] {
            Type::Qualified(_, inner) => self.unqualified(inner),
            Type::Alias(_, inner) if self.is_const(inner) => self.unqualified(inner),
            _ => id,
        }
    }

    /// What a pointer points to.
    pub fn target(&self, id: TypeId) -> Option<TypeId> {
        match self.real(id) {
            &Type::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The elements of an array or of a complex number, and how many there are.
    pub fn elements(&self, id: TypeId) -> Option<(TypeId, Option<usize>)> {
        match *self.real(id) {
            Type::Array(element, count) => Some((element, count)),
            Type::Base { class: Class::Complex(part), .. } => Some((part, Some(2))),
            _ => None,
        }
    }

    pub fn record(&self, id: TypeId) -> Option<&Record> {
        match self.real(id) {
            Type::Record(record) => Some(record),
            _ => None,
        }
    }

    /// The type of the member at a path such as `size.width`.
    pub fn member_at(&self, record: TypeId, path: &str) -> Option<TypeId> {
        path.split('.').try_fold(record, |outer, name| {
            Some(self.members(outer).iter().find(|member| member.name == name)?.of)
        })
    }

    /// It is empty for anything but a record.
    pub fn members(&self, id: TypeId) -> &[Slot] {
        self.record(id).map_or(&[], |record| &record.members)
    }

    /// The signature of the function that a pointer points to.
    pub fn pointed_signature(&self, pointer: TypeId) -> Option<&Signature> {
        match self.real(self.target(pointer)?) {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn enumerators(&self, id: TypeId) -> &[(String, i128)] {
        match self.real(id) {
            Type::Enum { values, .. } => values,
            _ => &[],
        }
    }

    /// Whether it is an enum, or leads to one through pointers and arrays.
    pub fn is_made_of_enum(&self, id: TypeId) -> bool {
        match *self.real(id) {
            Type::Pointer(inner) | Type::Array(inner, _) => self.is_made_of_enum(inner),
            ref other => matches!(other, Type::Enum { .. }),
        }
    }

    fn has_qualifier(&self, id: TypeId, wanted: &str) -> bool {
        match self.list[id] {
            Type::Qualified(word, _) if word == wanted => true,
            Type::Alias(_, inner) | Type::Qualified(_, inner) | Type::Array(inner, _) => {
                self.has_qualifier(inner, wanted)
            }
            _ => false,
        }
    }

    pub fn is_const(&self, id: TypeId) -> bool {
        self.has_qualifier(id, "const")
    }

    pub fn is_volatile(&self, id: TypeId) -> bool {
        self.has_qualifier(id, "volatile")
    }

    /// Whether it has this name, or is another name for a type that has.
    pub fn is_named(&self, id: TypeId, wanted: &str) -> bool {
        match &self.list[id] {
            Type::Alias(name, inner) => name == wanted || self.is_named(*inner, wanted),
            Type::Qualified(_, inner) => self.is_named(*inner, wanted),
            Type::Base { name, .. } => name == wanted,
            Type::Record(record) => record.tag.as_deref() == Some(wanted),
            _ => false,
        }
    }

    pub fn class(&self, id: TypeId) -> Option<Class> {
        match *self.real(id) {
            Type::Base { class, .. } => Some(class),
            Type::Enum { is_signed: true, .. } => Some(Class::Signed),
            Type::Enum { .. } => Some(Class::Unsigned),
            _ => None,
        }
    }

    /// The type as which the search edits a number. One of over 64 bits is edited as one of 64.
    pub fn scalar(&self, id: TypeId) -> Option<Scalar> {
        let bytes = self.size(id).min(8) as u8;
        match self.class(id)? {
            Class::Bool => Some(Scalar::Bool),
            Class::Signed => Some(Scalar::Int { bytes, signed: true }),
            Class::Unsigned => Some(Scalar::Int { bytes, signed: false }),
            Class::Real if bytes == 4 => Some(Scalar::Float),
            Class::Real => Some(Scalar::Double),
            Class::Complex(_) | Class::Other => None,
        }
    }

    /// Whether it is an integer that is neither an enum nor a truth value.
    pub fn is_integer(&self, id: TypeId) -> bool {
        matches!(self.real(id), Type::Base { class: Class::Signed | Class::Unsigned, .. })
    }

    /// Whether it is an `__int128`, of which [`Self::scalar`] holds only the lower half.
    pub fn is_wide_integer(&self, id: TypeId) -> bool {
        self.is_integer(id) && self.size(id) > 8
    }

    pub fn is_byte(&self, id: TypeId) -> bool {
        self.is_integer(id) && self.size(id) == 1
    }

    pub fn is_char(&self, id: TypeId) -> bool {
        matches!(self.real(id), Type::Base { name, .. } if name == "char")
    }

    pub fn is_void(&self, id: TypeId) -> bool {
        self.identity(id) == VOID
    }

    pub fn is_byte_or_void(&self, id: TypeId) -> bool {
        self.is_byte(id) || self.is_void(id)
    }

    /// Whether it is the `FILE` of libc.
    pub fn is_stream(&self, id: TypeId) -> bool {
        self.record(id).is_some_and(|record| record.tag.as_deref() == Some("_IO_FILE"))
    }

    /// Whether it is a `va_list`. As a parameter on x86-64, that is a pointer to a record. On 32-bit
    /// x86 it is a `char *`, which only its name tells from any other.
    pub fn is_va_list(&self, id: TypeId) -> bool {
        if self.is_named(id, "__builtin_va_list") || self.is_named(id, "__gnuc_va_list") {
            return true;
        }
        let record = self.record(self.target(id).unwrap_or(id));
        record.and_then(|record| record.tag.as_ref()).is_some_and(|tag| tag.contains("__va_list"))
    }

    /// Whether it is a record such as a `jmp_buf` or a mutex, whose members only libc may touch.
    pub fn belongs_to_libc(&self, id: TypeId) -> bool {
        let members = self.members(id);
        let has_reserved_names = members.iter().all(|member| member.name.starts_with("__"));
        self.is_stream(id) || (!members.is_empty() && has_reserved_names)
    }

    /// It is 0 where the size is not known.
    pub fn size(&self, id: TypeId) -> usize {
        match self.real(id) {
            Type::Base { size, .. } | Type::Enum { size, .. } => *size,
            Type::Record(record) => record.size.unwrap_or(0),
            Type::Pointer(_) => self.pointer_size,
            Type::Array(element, count) => self.size(*element).saturating_mul(count.unwrap_or(0)),
            _ => 0,
        }
    }

    pub fn has_pointers(&self, id: TypeId) -> bool {
        match self.real(id) {
            Type::Pointer(_) => true,
            Type::Array(element, _) => self.has_pointers(*element),
            Type::Record(record) => record.members.iter().any(|each| self.has_pointers(each.of)),
            _ => false,
        }
    }

    /// The index of a record's last member, if that is an array with no stated length.
    pub fn flexible_member(&self, id: TypeId) -> Option<usize> {
        let members = self.members(id);
        matches!(self.real(members.last()?.of), Type::Array(_, None)).then(|| members.len() - 1)
    }

    /// Whether two types are the same apart from their names and qualifiers.
    pub fn are_alike(&self, one: TypeId, other: TypeId) -> bool {
        match (self.real(one), self.real(other)) {
            (Type::Pointer(one), Type::Pointer(other)) => self.are_alike(*one, *other),
            (Type::Array(one, count), Type::Array(other, other_count)) => {
                count == other_count && self.are_alike(*one, *other)
            }
            (Type::Function(one), Type::Function(other)) => self.signatures_agree(one, other),
            _ => self.identity(one) == self.identity(other),
        }
    }

    pub fn signatures_agree(&self, one: &Signature, other: &Signature) -> bool {
        let points_to_const = |id| self.target(id).is_some_and(|target| self.is_const(target));
        let mut pairs = one.parameters.iter().zip(&other.parameters);
        one.parameters.len() == other.parameters.len()
            && one.is_variadic == other.is_variadic
            && self.are_alike(one.result, other.result)
            && pairs.all(|(one, other)| {
                self.are_alike(one.of, other.of)
                    && points_to_const(one.of) == points_to_const(other.of)
            })
    }
}
