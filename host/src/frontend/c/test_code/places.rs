//! Finds the variable, or the part of one, that an expression names.

use tree_sitter::Node;

use super::memory::split;
use super::reader::{Operand, Read, Reader, children, field};
use crate::frontend::c::syntax::operator;
use crate::model::api::Global;
use crate::model::calls::{Access, Place, Value};

impl<'a> Reader<'a> {
    pub fn place(&mut self, node: Node<'a>) -> Read<Place> {
        self.nested(|reader| reader.find_place(node))
    }

    fn find_place(&mut self, node: Node<'a>) -> Read<Place> {
        let text = self.text(node);
        if let Some(place) = self.place_named(text)? {
            return Ok(place);
        }
        match node.kind() {
            "identifier" => Err(format!("there is no variable `{text}`").into()),
            "parenthesized_expression" => {
                self.place(*children(node).first().ok_or("it is not valid C")?)
            }
            "pointer_expression" if operator(node) == "*" => {
                self.pointee(field(node, "argument")?, 0)
            }
            "subscript_expression" => {
                let index = self.count(field(node, "index")?)?;
                self.pointee(field(node, "argument")?, index)
            }
            "field_expression" => {
                let outer = field(node, "argument")?;
                let record =
                    if operator(node) == "->" { self.pointee(outer, 0) } else { self.place(outer) };
                self.member(&record?, self.text(field(node, "field")?))
            }
            "compound_literal_expression" => {
                let declared = self.described_type(field(node, "type")?)?;
                self.make_variable(&declared, Some(field(node, "value")?)).map(Place::of_variable)
            }
            _ => Err(format!("`{text}` is not understood here").into()),
        }
    }

    /// The place that lies `index` elements after the one that an expression points to.
    fn pointee(&mut self, pointer: Node<'a>, index: usize) -> Read<Place> {
        match self.operand(pointer)? {
            Operand::Value(Value::Address(place)) => {
                self.require_own_type(pointer, &place)?;
                self.moved(place, index as i128)
            }
            Operand::Text(text) => {
                let array = Place::of_variable(
                    self.memory.declare(self.api.byte_type, Some(text.len() + 1))?,
                );
                self.store(&array, Operand::Text(text))?;
                self.element(&array, index)
            }
            Operand::Value(Value::Load(place)) if index == 0 => {
                let declared = self.api.types.target(self.memory.locate(&place)?.of);
                let target = self.type_cast_to(pointer)?.or(declared);
                let target = target.filter(|&target| self.api.types.size(target) > 0);
                Ok(place.then(Access::Follow(target.ok_or("what it points to is not known")?)))
            }
            _ => {
                Err(format!("`{}` does not point to a variable of the test", self.text(pointer))
                    .into())
            }
        }
    }

    /// The reader knows a variable only by its own type. So it cannot follow or move a pointer to
    /// it that a cast or a declaration has given elements of another size.
    pub fn require_own_type(&self, mut pointer: Node, target: &Place) -> Read<()> {
        while let ("parenthesized_expression", &[inner]) = (pointer.kind(), &children(pointer)[..])
        {
            pointer = inner;
        }
        let stride = if pointer.kind() == "cast_expression" {
            let descriptor = field(pointer, "type")?;
            let is_one_star = self.text(descriptor).matches('*').count() == 1;
            self.size_named(self.text(field(descriptor, "type")?)).filter(|_| is_one_star)
        } else {
            self.size_behind(pointer)?
        };
        let own = self.memory.size_of(target)?;
        if stride.is_some_and(|stride| stride != 0 && stride != own) {
            return Err("a variable cannot be used as one of another type. Write its bytes one by one, or use memcpy".into());
        }
        Ok(())
    }

    /// The type that an expression such as `((struct job *)context)` points to.
    fn type_cast_to(&mut self, mut node: Node<'a>) -> Read<Option<usize>> {
        while let ("parenthesized_expression", &[inner]) = (node.kind(), &children(node)[..]) {
            node = inner;
        }
        if node.kind() != "cast_expression" {
            return Ok(None);
        }
        let pointer = self.described_type(field(node, "type")?)?.of;
        Ok(self.api.types.target(pointer))
    }

    /// A pointer may go up to just past the end of its array.
    pub fn moved(&self, place: Place, by: i128) -> Read<Place> {
        if by == 0 {
            return Ok(place);
        }
        if let Some((array, Access::Index(index))) = split(&place)
            && let Some((_, Some(count))) = self.memory.locate(&array)?.elements(self.api)
            && let Ok(moved) = usize::try_from(by.saturating_add(index as i128))
            && moved <= count
        {
            return Ok(array.then(Access::Index(moved)));
        }
        Err("a pointer or an index leaves its array".into())
    }

    pub fn member(&self, record: &Place, name: &str) -> Read<Place> {
        let located = self.memory.locate(record)?;
        let members =
            if located.count.is_some() { &[] } else { self.api.types.members(located.of) };
        match members.iter().position(|member| member.name == name) {
            Some(index) => Ok(record.then(Access::Member(index))),
            None => Err(format!("`{}` has no member `{name}`", self.spell(located.of)).into()),
        }
    }

    pub fn element(&self, array: &Place, index: usize) -> Read<Place> {
        const LONGEST_FLEXIBLE: usize = 4096;
        match self.memory.locate(array)?.elements(self.api) {
            Some((_, count))
                if index < count.filter(|&count| count > 0).unwrap_or(LONGEST_FLEXIBLE) =>
            {
                Ok(array.then(Access::Index(index)))
            }
            _ => Err(format!("the array has no element {index}").into()),
        }
    }

    pub fn place_named(&self, name: &str) -> Read<Option<Place>> {
        Ok(self.variable_named(name)?.map(Place::of_variable).or_else(|| self.global_named(name)))
    }

    /// The name of a register is an expression, such as `(*GPIOA)`.
    pub fn global_named(&self, name: &str) -> Option<Place> {
        let has_name =
            |global: &Global| global.name == name || self.api.usages[global.slot].key == name;
        let globals = self.api.globals.iter().enumerate().filter(|(_, global)| has_name(global));
        let (id, _) = globals.min_by_key(|(_, global)| !global.scope.in_headers)?;
        Some(Place::of_global(id))
    }
}
