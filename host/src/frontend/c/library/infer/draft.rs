//! The API while it is being worked out, with the facts that only the inference needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::c::library::examine::debug_info::Declared;
use crate::frontend::c::library::examine::headers::Headers;
use crate::frontend::c::library::examine::missing::Missing;
use crate::frontend::c::library::examine::source::Examined;
use crate::frontend::c::library::examine::type_table::TypeTable;
use crate::model::api::{
    Assertion, Constant, Function, FunctionId, Global, GlobalId, Promoted, Signature, SlotId, Stub,
    TypeId, Types, Usage,
};
use crate::model::interface::Interface;

/// What the compiler has said about the sources. Each list has one item for each unit.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub examined: &'a [Examined],
    pub declared: &'a [Declared],
    /// The units from this one on are the user's support files.
    pub first_support: usize,
    pub headers: &'a Headers,
    pub missing: &'a Missing,
    pub interface: &'a Interface,
    /// Turns a path that gcc reports into the name that the user sees.
    pub name_file: &'a (dyn Fn(&str) -> String + Sync),
}

pub struct Draft<'a> {
    pub sources: Sources<'a>,
    pub table: TypeTable,
    pub functions: Vec<Function>,
    /// One for each function.
    pub bodies: Vec<Body>,
    /// For each unit, what the names in its code stand for.
    pub scopes: Vec<UnitNames>,
    pub globals: Vec<Global>,
    pub constants: Vec<Constant>,
    pub assertions: Vec<Assertion>,
    pub stubs: Vec<Stub>,
    /// The functions that the sources call and do not define, whether or not they get stubs.
    pub externals: BTreeMap<String, External>,
    pub flows: Vec<Flow>,
    /// The slots of members and globals, which outlast a call.
    pub lasting: BTreeSet<SlotId>,
    /// For a result or a local variable, the constants that it is given.
    pub given: BTreeMap<SlotId, BTreeSet<i128>>,
    pub member_facts: MemberFacts,
    pub handles: BTreeSet<TypeId>,
    pub opened_handles: BTreeSet<TypeId>,
}

#[derive(Default)]
pub struct UnitNames {
    pub functions: BTreeMap<String, FunctionId>,
    pub globals: BTreeMap<String, GlobalId>,
    /// Indices into [`Draft::constants`].
    pub constants: BTreeMap<String, usize>,
}

pub struct External {
    /// Its parameters have slots, and the names that a prototype gives them.
    pub signature: Signature,
    pub result_slot: SlotId,
    /// The first unit that uses it.
    pub unit: usize,
    pub never_returns: bool,
    /// Some call of it lies outside the branch on which an assertion fails.
    pub is_called_normally: bool,
    pub is_called_by_assertion: bool,
    /// What calls point to in their variable arguments, after each one's index.
    pub variadic_outputs: Vec<(usize, TypeId)>,
    /// The variable arguments that all calls start with. It is `None` until one has been seen.
    pub variadic_values: Option<Vec<Promoted>>,
    /// Some call passes a literal with a `%` in it as the last named argument.
    pub is_given_format: bool,
}

/// The value of one slot is assigned or passed to another.
#[derive(Clone, Copy)]
pub struct Flow {
    pub from: SlotId,
    pub to: SlotId,
    /// It is not the pointer `from` that flows, but something that it points to.
    pub is_of_element: bool,
    /// `from` points to a record, which `to` takes for something else, such as bytes.
    pub changes_type: bool,
}

/// How the library's own code treats members, as sets of their slots.
#[derive(Default)]
pub struct MemberFacts {
    /// It adds to them or steps them on.
    pub updated: BTreeSet<SlotId>,
    /// It fills them in a local variable, and so acts as a caller would.
    pub filled_locally: BTreeSet<SlotId>,
    /// It tests them for null where it names them.
    pub tested: BTreeSet<SlotId>,
    /// It takes their addresses.
    pub addressed: BTreeSet<SlotId>,
}

/// What one function's own body does.
#[derive(Default)]
pub struct Body {
    /// It lies in a header, so it is analysed only for the sake of its callers.
    pub is_in_header: bool,
    pub is_static: bool,
    pub never_returns: bool,
    /// What it does to records and which functions it calls, in the order of the text.
    pub actions: Vec<Action>,
    /// The functions that it calls or takes the address of.
    pub callees: BTreeSet<FunctionId>,
    pub externals: BTreeSet<String>,
    /// The slots of the function pointers that it calls through.
    pub pointers_called: BTreeSet<SlotId>,
    pub members_read: BTreeSet<SlotId>,
    pub globals_read: BTreeSet<GlobalId>,
    pub globals_written: BTreeSet<GlobalId>,
    pub has_static_local: bool,
    pub is_endless: bool,
    pub reads_volatile: bool,
    pub follows_register: bool,
    /// What it returns when nothing has gone wrong, if that is a constant.
    pub usual_result: Option<i128>,
    /// The types that it takes with `va_arg`, each after the `case` label that this is under.
    pub variable_arguments: Vec<(Option<i128>, TypeId)>,
    /// Indices into [`Draft::assertions`].
    pub assertions: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Action {
    Read {
        record: TypeId,
        member: SlotId,
    },
    Write {
        record: TypeId,
        member: SlotId,
    },
    /// It assigns to all of a record, or clears it with `memset`.
    WriteWhole {
        record: TypeId,
    },
    Call(FunctionId),
}

impl Draft<'_> {
    pub fn types(&self) -> &Types {
        &self.table.types
    }

    pub fn usage(&self, slot: SlotId) -> &Usage {
        &self.table.usages[slot]
    }

    pub fn usage_mut(&mut self, slot: SlotId) -> &mut Usage {
        &mut self.table.usages[slot]
    }

    /// A function, and all that it calls directly or through others.
    pub fn reach_of(&self, function: FunctionId) -> BTreeSet<FunctionId> {
        let mut reached = BTreeSet::new();
        let mut waiting = vec![function];
        while let Some(next) = waiting.pop() {
            if reached.insert(next) {
                waiting.extend(&self.bodies[next].callees);
            }
        }
        reached
    }

    /// The functions that another function calls or takes the address of.
    pub fn called_functions(&self) -> BTreeSet<FunctionId> {
        let mut called = BTreeSet::new();
        for (id, body) in self.bodies.iter().enumerate() {
            called.extend(body.callees.iter().filter(|&&callee| callee != id));
        }
        called
    }

    /// The ids of all records that have members.
    pub fn records(&self) -> Vec<TypeId> {
        let types = self.types();
        let is_own = |&id: &TypeId| types.identity(id) == id && !types.members(id).is_empty();
        (0..types.list.len()).filter(is_own).collect()
    }
}
