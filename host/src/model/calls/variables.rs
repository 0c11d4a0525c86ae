//! The types of a test's variables, and of the places within them.

use super::case::TestCase;
use super::step::{Access, Place, Root, Step, Value, Variable, VariableId};
use crate::model::api::{Api, NO_SLOT, SlotId, TypeId, Types};

/// A table of a test's variables.
pub struct Variables<'a> {
    api: &'a Api,
    /// By id, the step that declares each.
    steps: Vec<Option<&'a Step>>,
}

/// What lies at a place.
#[derive(Clone, Copy, Debug)]
pub struct Located {
    /// Its type, or that of an element if `count` is set.
    pub of: TypeId,
    /// It is set for the whole of an array variable, whose type the library may not have.
    pub count: Option<usize>,
    /// The member or the global that it is, or that it is an element of.
    pub slot: SlotId,
    /// A bit-field starts this many bits into its first byte, and has this width.
    pub shift: usize,
    pub width: usize,
}

impl Located {
    pub fn of_type(of: TypeId, slot: SlotId) -> Self {
        Self { of, count: None, slot, shift: 0, width: 0 }
    }

    /// The type and the number of its elements, if it is an array.
    pub fn elements(&self, api: &Api) -> Option<(TypeId, Option<usize>)> {
        match self.count {
            Some(count) => Some((self.of, Some(count))),
            None => api.types.elements(self.of),
        }
    }

    /// What one access leads to, and how many bytes further on that lies. Following a pointer
    /// starts anew, and so gives 0.
    pub fn enter(&self, access: Access, api: &Api) -> Option<(Self, usize)> {
        match access {
            Access::Member(index) => {
                let member = api.types.members(self.of).get(index)?;
                let mut inner = Self::of_type(member.of, member.id);
                inner.shift = member.offset % 8;
                inner.width = member.width;
                Some((inner, member.offset / 8))
            }
            Access::Index(index) => {
                let (element, _) = self.elements(api)?;
                Some((Self::of_type(element, self.slot), index * api.types.size(element)))
            }
            Access::Follow(target) => Some((Self::of_type(target, NO_SLOT), 0)),
        }
    }
}

impl TestCase {
    pub fn variables(&self) -> Variables<'_> {
        let mut steps = vec![None; self.next_id()];
        for step in &self.steps {
            if let Some(variable) = step.declared() {
                steps[variable.id] = Some(&**step);
            }
        }
        Variables { api: &self.api, steps }
    }

    /// Whether a step assigns to something that is `const`, which C would not compile.
    pub fn assigns_to_const(&self) -> bool {
        let variables = self.variables();
        self.steps
            .iter()
            .any(|step| matches!(&**step, Step::Set(place, _) if variables.is_const(place)))
    }
}

impl<'a> Variables<'a> {
    /// The step that declares a variable.
    pub fn step(&self, id: VariableId) -> Option<&'a Step> {
        *self.steps.get(id)?
    }

    pub fn get(&self, id: VariableId) -> Option<&'a Variable> {
        self.step(id)?.declared()
    }

    /// The value that a variable starts with. The result of a call has none.
    pub fn first_value(&self, id: VariableId) -> Option<&'a Value> {
        match self.step(id)? {
            Step::Make(_, value) => Some(value),
            _ => None,
        }
    }

    /// The number of elements in an array variable.
    pub fn count(&self, id: VariableId) -> Option<usize> {
        let least = self.get(id)?.count?;
        Some(least.max(self.first_value(id).map_or(0, Value::element_count)))
    }

    /// What a [`Value::Length`] stands for.
    pub fn length(&self, id: VariableId, skipped: usize, slot: SlotId) -> i128 {
        let length = match self.first_value(id) {
            Some(Value::Text(text, _)) => text.len(),
            _ => self.count(id).unwrap_or(1),
        };
        // A length that its type cannot hold stands for the first elements only.
        let most = self.api.usages[slot].range.map_or(i128::MAX, |[_, most]| most as i128);
        most.min(length.saturating_sub(skipped) as i128)
    }

    /// The place that a [`Value::End`] points to.
    pub fn end(&self, id: VariableId) -> Place {
        Place::of_variable(id).then(Access::Index(self.length(id, 0, NO_SLOT) as usize))
    }

    /// The size of a variable in bytes.
    pub fn size(&self, id: VariableId) -> usize {
        let Some(variable) = self.get(id) else { return 0 };
        let types = &self.api.types;
        // C has no empty arrays.
        let size = types.size(variable.of).saturating_mul(self.count(id).unwrap_or(1).max(1));
        if let Some(index) = types.flexible_member(variable.of)
            && let Some(Value::Record(members)) = self.first_value(id)
            && let Some((_, tail)) = members.iter().find(|(member, _)| *member == index)
        {
            let member = &types.members(variable.of)[index];
            let element = types.elements(member.of).map_or(1, |(element, _)| types.size(element));
            return size.max(member.offset / 8 + element * tail.element_count());
        }
        size
    }

    pub fn locate_root(&self, root: Root) -> Option<Located> {
        match root {
            Root::Variable(id) => {
                let variable = self.get(id)?;
                Some(Located { count: self.count(id), ..Located::of_type(variable.of, NO_SLOT) })
            }
            Root::Global(id) => {
                let global = &self.api.globals[id];
                Some(Located::of_type(global.of, global.slot))
            }
        }
    }

    pub fn locate(&self, place: &Place) -> Option<Located> {
        let mut located = self.locate_root(place.root)?;
        for &access in &place.path {
            (located, _) = located.enter(access, self.api)?;
        }
        Some(located)
    }

    pub fn is_const(&self, place: &Place) -> bool {
        self.is_qualified(place, Types::is_const) == Some(true)
    }

    pub fn is_volatile(&self, place: &Place) -> bool {
        self.is_qualified(place, Types::is_volatile) == Some(true)
    }

    /// Whether a place has a qualifier. Its own type is not enough to tell: a member of a `const`
    /// struct is `const` too, although what such a member points to need not be.
    fn is_qualified(&self, place: &Place, has_it: fn(&Types, TypeId) -> bool) -> Option<bool> {
        let types = &self.api.types;
        let mut located = self.locate_root(place.root)?;
        let mut is_qualified = has_it(types, located.of);
        for &access in &place.path {
            if let Access::Follow(_) = access {
                is_qualified = has_it(types, types.target(located.of)?);
            }
            (located, _) = located.enter(access, self.api)?;
            is_qualified |= has_it(types, located.of);
        }
        Some(is_qualified)
    }
}
