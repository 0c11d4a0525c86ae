//! Makes a variable from its declaration and from what stands after the `=`.

use tree_sitter::Node;

use super::memory::split;
use super::reader::{Operand, Read, Reader, children, field};
use super::type_names::{ArrayLength, Declared};
use crate::model::calls::{Access, Place, VariableId};

impl<'a> Reader<'a> {
    pub fn make_variable(
        &mut self,
        declared: &Declared<'a>,
        value: Option<Node<'a>>,
    ) -> Read<VariableId> {
        if self.api.types.size(declared.of) == 0 {
            let name = self.spell(declared.of);
            return Err(
                format!("`{name}` has no size, so only a pointer to it can be declared").into()
            );
        }
        let count = match (declared.length, value) {
            (ArrayLength::NoArray, _) => None,
            (ArrayLength::Stated(count), _) => Some(count),
            (ArrayLength::FromInitialiser, Some(value)) => Some(self.length_of(value)?),
            (ArrayLength::FromInitialiser, None) => return Err("the array needs a length".into()),
        };
        let id = self.memory.declare(declared.of, count)?;
        if count.is_none() {
            self.targets
                .extend(declared.target.or(self.api.types.target(declared.of)).map(|it| (id, it)));
        }
        // The initialiser may name the variable, as in `malloc(sizeof *box)`.
        if let Some(name) = declared.name {
            self.name_variable(name, Some(id));
        }
        if let Some(value) = value {
            self.initialise(&Place::of_variable(id), value)?;
        }
        Ok(id)
    }

    /// The number of elements that an initialiser gives to an array.
    fn length_of(&mut self, value: Node<'a>) -> Read<usize> {
        if value.kind() != "initializer_list" {
            return match self.operand(value)? {
                Operand::Text(text) => Ok(text.len() + 1),
                _ => Err("an array needs a string or a list in braces".into()),
            };
        }
        let mut next = 0;
        let mut length = 0;
        for item in children(value) {
            if let Some(designator) = item.child_by_field_name("designator") {
                next = self.index_in(designator)?;
            }
            next += 1;
            length = length.max(next);
        }
        Ok(length)
    }

    fn index_in(&mut self, designator: Node<'a>) -> Read<usize> {
        match children(designator)[..] {
            [index] if designator.kind() == "subscript_designator" => self.count(index),
            _ => Err("an index in brackets is needed".into()),
        }
    }

    fn initialise(&mut self, place: &Place, value: Node<'a>) -> Read<()> {
        if value.kind() != "initializer_list" {
            let operand = self.operand(value)?;
            return self.store(place, operand);
        }
        let items = children(value);
        if items.iter().all(|item| self.text(*item) == "0") {
            return Ok(());
        }
        let mut next = 0;
        for item in items {
            let mut target = place.clone();
            let mut value = item;
            if item.kind() == "initializer_pair" {
                for designator in item.children_by_field_name("designator", &mut item.walk()) {
                    target = self.designated(&target, designator)?;
                }
                value = field(item, "value")?;
            } else {
                target = self.nth_part(place, next)?;
            }
            if let Some(Access::Member(index) | Access::Index(index)) =
                target.path.get(place.path.len())
            {
                next = index + 1;
            }
            self.nested(|reader| reader.initialise(&target, value))?;
        }
        Ok(())
    }

    fn designated(&mut self, outer: &Place, designator: Node<'a>) -> Read<Place> {
        match children(designator)[..] {
            [name] if designator.kind() == "field_designator" => {
                self.member(outer, self.text(name))
            }
            _ => {
                let index = self.index_in(designator)?;
                self.element(outer, index)
            }
        }
    }

    fn nth_part(&self, outer: &Place, index: usize) -> Read<Place> {
        let located = self.memory.locate(outer)?;
        if located.elements(self.api).is_some() {
            self.element(outer, index)
        } else if index < self.api.types.members(located.of).len() {
            Ok(outer.then(Access::Member(index)))
        } else {
            Err("there are too many values in the braces".into())
        }
    }

    /// Assigns an operand to a place.
    pub fn store(&mut self, place: &Place, operand: Operand) -> Read<()> {
        if let Some((array, Access::Index(index))) = split(place) {
            self.element(&array, index)?;
        }
        let located = self.memory.locate(place)?;
        let usage = &self.api.usages[located.slot];
        if self.api.is_public_only && usage.is_private {
            return Err(format!("only the library may set `{}`", usage.key).into());
        }
        let target = place.whole_variable().and_then(|id| self.targets.get(&id)).copied();
        let value = match (operand, target) {
            // Two uses of a pointer to a literal must lead to the same bytes, so those get an array.
            (Operand::Text(text), Some(target)) if self.api.types.is_byte_or_void(target) => {
                self.array_with(text, target)?
            }
            (Operand::Block(size), Some(target)) => self.block(size, target)?,
            (operand, _) => self.convert(operand, located)?,
        };
        self.memory.write(place, value)
    }
}
