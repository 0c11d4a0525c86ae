//! A library's functions, globals, constants and assertions.

use std::collections::{BTreeMap, BTreeSet};

use super::stubs::StubEffect;
use super::stubs::{Stub, StubId};
use super::types::{Scope, Signature, Type, TypeId, Types};
use super::usage::{Lifecycle, SlotId, Usage};
use crate::model::coverage::Place;
use crate::model::input::MAX_TEXT;

/// An index into [`Api::functions`].
pub type FunctionId = usize;
/// An index into [`Api::globals`].
pub type GlobalId = usize;

#[derive(Debug)]
pub struct Api {
    /// The names of the sources, and then those of the user's support files. An index into this
    /// list is called a *unit*.
    pub units: Vec<String>,
    pub types: Types,
    pub usages: Vec<Usage>,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub stubs: Vec<Stub>,
    pub constants: Vec<Constant>,
    pub assertions: Vec<Assertion>,
    /// The types of *handles*, which are objects that only the library can bring into a valid
    /// state. Each is a record, or the typedef of a pointer to bytes. See [`Self::handle_of`].
    pub handles: BTreeSet<TypeId>,
    /// Those handles that a caller declares, and then has a function open.
    pub opened_handles: BTreeSet<TypeId>,
    /// Every name that a function, a type, a global or a macro has. A variable must not hide one.
    pub names: BTreeSet<String>,
    /// The types that a test needs although no source may name them.
    pub byte_type: TypeId,
    pub int_type: TypeId,
    /// How many pointers deep an argument is built.
    pub depth: usize,
    /// It calls a function of libc that can write or remove a file.
    pub changes_files: bool,
    /// No test may be white-box.
    pub is_public_only: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    pub result_slot: SlotId,
    /// The source that defines it. For a macro, it is that of the function which the macro calls.
    pub unit: usize,
    pub scope: Scope,
    /// No header declares it, so a test that is compiled apart from its source declares it itself.
    pub needs_prototype: bool,
    /// The library's users may call it. Any other function is called only by white-box tests.
    pub is_public: bool,
    /// It is not public, and its callers know better than covhound which arguments are valid.
    pub is_internal: bool,
    /// The user wants it tested. Other functions are called only on the way to such a one.
    pub is_target: bool,
    /// It lies in one of the user's support files.
    pub is_support: bool,
    /// If it is a macro, the function that it calls.
    pub wraps: Option<FunctionId>,
    /// Why a test cannot call it, if none can.
    pub obstacle: Option<Obstacle>,

    /// The functions that it calls or takes the address of.
    pub callees: Vec<FunctionId>,
    pub success: Success,
    pub variadic: Option<Variadic>,
    /// It returns a new object, and not one that lies in another.
    pub creates: bool,
    /// It tells something about the handles that it is given, and leaves them as they are.
    pub is_getter: bool,
    /// It sets up a module whose state is global.
    pub sets_up_module: bool,
    /// Its result is a comparison, whose two outcomes are worth a test each although gcov sees no
    /// branch.
    pub returns_comparison: bool,

    // What follows holds for the function together with all that it calls.
    /// It depends on a global, a register or a stub.
    pub has_state: bool,
    /// It has a loop that only a stub can end.
    pub is_endless: bool,
    /// It uses the content of a register as a pointer.
    pub follows_register: bool,
    /// It reads something volatile, and so may wait for ever for hardware that is not there.
    pub may_poll: bool,
    pub globals_read: Vec<GlobalId>,
    pub globals_written: Vec<GlobalId>,
    /// The slots of the members that it reads, in rising order.
    pub members_read: Vec<SlotId>,
    pub stubs_called: Vec<StubId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    InHeader,
    Excluded,
    TakesVaList,
    OddType,
    NamelessType,
    BadCall,
}

/// The words follow "since".
impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::InHeader => "a header defines it",
            Self::Excluded => "it is excluded",
            Self::TakesVaList => "it takes a va_list",
            Self::OddType => {
                "it takes or returns a vector or another type whose values covhound cannot make"
            }
            Self::NamelessType => "one of its types has no name",
            Self::BadCall => "a call of it does not compile",
        })
    }
}

/// Which results tell that a function has done its job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Success {
    #[default]
    Any,
    Zero,
    NotZero,
    NotNegative,
}

/// What a variadic function takes after its named parameters.
#[derive(Clone, Debug)]
pub enum Variadic {
    /// What the format in the parameter `format` asks for. Each piece of a format, such as `%d`,
    /// comes with the types of the arguments that it takes.
    Format { format: usize, pieces: Vec<(String, Vec<TypeId>)> },
    /// Arguments of one type. The parameter `count` says how many, or else a zero ends them.
    Repeated { of: TypeId, count: Option<usize> },
}

#[derive(Clone, Debug, Default)]
pub struct Global {
    /// The C that names it. For a register that is an expression, such as `(*GPIOA)`.
    pub name: String,
    pub of: TypeId,
    pub slot: SlotId,
    /// The source in which its address is taken.
    pub unit: usize,
    pub scope: Scope,
    /// It is memory at a fixed address.
    pub is_register: bool,
    /// No source defines it, so covhound does.
    pub is_stub: bool,
    pub is_support: bool,
    /// A test that names it must declare it, since no header does.
    pub needs_declaration: bool,
}

/// A macro or an enumerator that stands for an integer.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub value: i128,
    pub scope: Scope,
}

#[derive(Clone, Debug)]
pub struct Assertion {
    pub place: Place,
    /// The parameters and members that its condition depends on.
    pub slots: Vec<SlotId>,
    /// It checks the library's own work. Any other assertion is a precondition, and checks its
    /// caller's.
    pub is_invariant: bool,
}

/// Something whose address the driver needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The generated function that makes a call of this one.
    Caller(FunctionId),
    Function(FunctionId),
    Stub(StubId),
    Global(GlobalId),
}

impl Api {
    /// No variable of a test is larger than this. runtime/library/platform.h has the same limit.
    pub const LARGEST_OBJECT: usize = 2 << 20;
    /// No array of a test has more elements than this.
    pub const LONGEST_ARRAY: usize = 4 * MAX_TEXT;

    /// The symbol's index in the driver's table of addresses.
    pub fn symbol_index(&self, symbol: Symbol) -> usize {
        let functions = self.functions.len();
        match symbol {
            Symbol::Caller(function) => function,
            Symbol::Function(function) => functions + function,
            Symbol::Stub(stub) => 2 * functions + stub,
            Symbol::Global(global) => 2 * functions + self.stubs.len() + global,
        }
    }

    /// The type of handle that a pointer of this type leads to, if it leads to one.
    pub fn handle_of(&self, mut pointer: TypeId) -> Option<TypeId> {
        loop {
            match self.types.list[pointer] {
                Type::Alias(..) if self.handles.contains(&pointer) => return Some(pointer),
                Type::Alias(_, inner) | Type::Qualified(_, inner) => pointer = inner,
                Type::Pointer(target) => {
                    let record = self.types.identity(target);
                    return self.handles.contains(&record).then_some(record);
                }
                _ => return None,
            }
        }
    }

    /// Whether it is a handle that callers never declare, but only get a pointer to.
    pub fn only_library_makes(&self, of: TypeId) -> bool {
        let record = self.types.identity(of);
        self.handles.contains(&record) && !self.opened_handles.contains(&record)
    }

    /// Whether a record has so few numbers and pointers in it that a test can check them all.
    pub fn is_small(&self, record: TypeId) -> bool {
        const MOST_LEAVES: usize = 12;
        self.leaf_count(record) <= MOST_LEAVES
    }

    /// Whether a device that stubs stand in for is one that gets erased.
    pub fn is_flash(&self, wanted: usize) -> bool {
        self.stubs.iter().any(|stub| {
            matches!(stub.behaviour.effect, Some(StubEffect::Erases { device, .. }) if device == wanted)
        })
    }

    /// Whether a function only works out a result from the numbers that it is given.
    pub fn is_calculation(&self, id: FunctionId) -> bool {
        let function = &self.functions[id];
        let parameters = &function.signature.parameters;
        function.globals_written.is_empty()
            && function.stubs_called.is_empty()
            && !parameters.is_empty()
            && parameters.iter().all(|slot| self.types.scalar(slot.of).is_some())
    }

    fn leaf_count(&self, of: TypeId) -> usize {
        let members = self.types.members(of);
        members.iter().map(|member| self.leaf_count(member.of)).sum::<usize>().max(1)
    }

    /// The index of the parameter whose handle a function opens, prepares or closes.
    pub fn parameter_with(&self, function: FunctionId, lifecycle: Lifecycle) -> Option<usize> {
        let parameters = &self.functions[function].signature.parameters;
        parameters.iter().position(|slot| self.usages[slot.id].lifecycle == lifecycle)
    }

    /// The functions of this name. Static functions of several sources may share one.
    pub fn functions_named(&self, name: &str) -> impl Iterator<Item = FunctionId> {
        (0..self.functions.len()).filter(move |&id| self.functions[id].name == name)
    }

    /// Says of each function whether it is one of these, or can get to one through its calls.
    pub fn leading_to(&self, names: &BTreeSet<String>) -> Vec<bool> {
        let mut callers = vec![Vec::new(); self.functions.len()];
        for (id, function) in self.functions.iter().enumerate() {
            for &callee in &function.callees {
                callers[callee].push(id);
            }
        }
        let mut leads = vec![false; self.functions.len()];
        let mut waiting: Vec<_> =
            (0..leads.len()).filter(|&id| names.contains(&self.functions[id].name)).collect();
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut leads[id], true) {
                waiting.extend(&callers[id]);
            }
        }
        leads
    }

    /// Whether one call of a function can affect another through something that no argument holds.
    pub fn touches_world(&self, function: FunctionId) -> bool {
        let function = &self.functions[function];
        let uses_storage = |&stub: &StubId| self.stubs[stub].uses_storage();
        function.has_state
            || !function.globals_written.is_empty()
            || function.stubs_called.iter().any(uses_storage)
    }

    /// Whether a function could serve as one of the library's callbacks.
    pub fn may_be_callback(&self, function: FunctionId) -> bool {
        let signature = &self.functions[function].signature;
        let mut callbacks = self.stubs.iter().filter(|stub| stub.is_callback);
        callbacks.any(|stub| self.types.signatures_agree(&stub.signature, signature))
    }

    pub fn stub_named(&self, name: &str) -> Option<StubId> {
        self.stubs.iter().position(|stub| stub.name == name)
    }

    pub fn assertion_at(&self, place: &Place) -> Option<&Assertion> {
        self.assertions.iter().find(|assertion| assertion.place == *place)
    }

    /// Every type that has a spelling, by that spelling.
    pub fn types_by_spelling(&self, unit: Option<usize>) -> BTreeMap<String, TypeId> {
        let mut found = BTreeMap::new();
        for id in 0..self.types.list.len() {
            let Some(spelling) = self.types.spell(id, "", unit) else { continue };
            // Two sources may each have a struct of one name. The one that is seen from here wins.
            let is_seen = self.types.scopes[id].is_seen_from(unit);
            // An enum that has no name here is spelled as an integer, and must not hide the real one.
            let wins = found.get(&spelling).is_none_or(|&earlier| {
                match [id, earlier].map(|each| self.types.is_made_of_enum(each)) {
                    [false, true] => true,
                    [true, false] => false,
                    _ => is_seen,
                }
            });
            if wins {
                found.insert(spelling, id);
            }
        }
        found
    }

    pub fn is_support_file(&self, name: &str) -> bool {
        self.functions.iter().any(|each| each.is_support && self.units[each.unit] == name)
    }
}
