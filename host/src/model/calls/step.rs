//! The steps of a test, and the values, places and checks in them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::api::{FunctionId, GlobalId, SlotId, StubId, Symbol, TypeId};
use crate::model::value;

/// It is unique within a test, and does not change when steps are added or dropped.
pub type VariableId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Declares a variable. Whatever its value leaves out is zero.
    Make(Variable, Value),
    /// Assigns to a place. A record assigns only the members that it lists.
    Set(Place, Value),
    Call(Call),
    /// Queues a stub's next result, or what it next writes through a parameter.
    Answer {
        stub: StubId,
        parameter: Option<usize>,
        value: Value,
    },
    /// The nth call of a stub from now on has no effect, and returns `result`.
    FailStub {
        stub: StubId,
        nth: usize,
        result: Value,
    },
    /// The nth allocation from now on fails.
    FailAllocation(usize),
    /// Puts bytes into the storage behind stubs, as a fault of a flash chip or a sensor's own
    /// update of a register would.
    Overwrite {
        device: usize,
        block: u64,
        offset: u64,
        bytes: Value,
    },
    /// The next call is stopped when it has called stubs this often.
    StopAfter(usize),
    /// Replaces whatever is left on stdin.
    Stdin(Vec<u8>),
    Check(Check),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub id: VariableId,
    /// The name that it would like. A number is added if another variable has that.
    pub name: Arc<str>,
    /// Its type, or for an array that of an element.
    pub of: TypeId,
    /// An array has at least this many elements, and more if its value has more.
    pub count: Option<usize>,
    /// The pointer that it was made for.
    pub slot: SlotId,
    /// The code looks at its address, so the test fixes its alignment.
    pub is_aligned: bool,
    /// Its size or its type is a guess, so a crash may be the test's fault.
    pub is_guessed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: FunctionId,
    pub arguments: Vec<Value>,
    /// The types of the arguments that follow a variadic function's named ones.
    pub extra_types: Vec<TypeId>,
    pub result: Option<Variable>,
    /// It passes a handle that is not open, to see that the function refuses it.
    pub ignores_lifecycle: bool,
    /// It ends by `exit` or is stopped, and so has no result.
    pub stops: bool,
    /// It only reads an object back, to show what the call before it did.
    pub reads_back: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A number that the strategies may change.
    Number(value::Value, SlotId),
    /// A number that must stay as it is, because other values depend on it or it has over 64 bits.
    Fixed(i128),
    /// The number of elements in an array variable, less those that are `skipped`. It follows the
    /// variable when that is resized. The NUL of a string is not counted.
    Length {
        of: VariableId,
        skipped: usize,
        slot: SlotId,
    },
    /// A pointer just past the last element of an array variable, or to the NUL of a string.
    End(VariableId),
    /// The number of elements in the flexible array of the record that this is a member of.
    FlexibleLength,
    /// A string: the content of an array of bytes, or as a pointer a literal.
    Text(Vec<u8>, SlotId),
    /// The first elements of an array of bytes.
    Bytes(Vec<u8>, SlotId),
    /// A string that must stay as it is, because the arguments after it fit it.
    Format(Vec<u8>),
    /// Members by their indices.
    Record(Vec<(usize, Value)>),
    /// The first elements of an array, or the two parts of a complex number.
    Array(Vec<Value>),
    /// A variable that the library is to write to. Each of its bytes is [`Value::PATTERN_BYTE`].
    Pattern,
    Null(SlotId),
    Address(Place),
    /// What a place holds at that moment.
    Load(Place),
    /// A pointer to a stub or a function.
    Function(Symbol),
    /// A pointer to a copy of a variable on the heap, for a function that frees its argument.
    HeapCopy(VariableId),
    /// A `FILE *`. The value is the bytes that it holds.
    Stream(StreamMode, Box<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StreamMode {
    /// It can be read and written.
    Working,
    /// Every read and every write fails.
    Failing,
    Stdout,
    /// It takes writes into its buffer, and fails when that is flushed, as a full disk does.
    Full,
}

/// A variable or a global, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Variable(VariableId),
    Global(GlobalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Member(usize),
    Index(usize),
    /// Follows a pointer, and takes what it finds to be of this type.
    Follow(TypeId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    pub probe: Probe,
    pub expected: Expected,
}

/// What a check looks at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Probe {
    Place(Place),
    /// What has been written to the stream in this variable.
    Stream(VariableId),
    /// What the last call printed.
    Output,
    /// Every file in the test's folder. A check looks at one of them, with the next two.
    Files,
    /// The start of the file with this name.
    File(Vec<u8>),
    FileSize(Vec<u8>),
    /// The whole log of stubs' calls, which is then emptied. Only a test of format 1 expects a text
    /// of it. Newer ones look at its entries, with the next two.
    StubCalls,
    /// One entry of that log, counted from 1.
    StubCall(usize),
    StubCallCount,
    /// The number of blocks that are allocated.
    LiveBlocks,
    /// How the last call ended, and with which status if that was by `exit`.
    ExitStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expected {
    /// The driver is to report what it finds.
    Unknown,
    /// The output or the calls of stubs are thrown away, so that they do not reach a later check.
    Anything,
    Integer(i128),
    Negative,
    Positive,
    /// The bits of an `f64`.
    Real(u64),
    Null,
    NotNull,
    /// A pointer that equals this one.
    Pointer(Value),
    /// A string, up to its NUL.
    Text(Vec<u8>),
    /// The first bytes of an array.
    Bytes(Vec<u8>),
}

impl Call {
    /// An ordinary call, which respects its handles' lifecycle and is expected to return.
    pub fn new(
        function: FunctionId,
        arguments: Vec<Value>,
        extra_types: Vec<TypeId>,
        result: Option<Variable>,
    ) -> Self {
        Self {
            function,
            arguments,
            extra_types,
            result,
            ignores_lifecycle: false,
            stops: false,
            reads_back: false,
        }
    }

    /// A variadic function gets at most this many integers and pointers, and as many reals.
    pub const MOST_EXTRAS: usize = 8;
    /// As many integers and as many doubles take at most this many words of a 32-bit stack.
    pub const MOST_STACK_WORDS: usize = 4 * Self::MOST_EXTRAS;
}

impl Place {
    pub fn of_variable(id: VariableId) -> Self {
        Self { root: Root::Variable(id), path: Vec::new() }
    }

    pub fn of_global(id: GlobalId) -> Self {
        Self { root: Root::Global(id), path: Vec::new() }
    }

    pub fn then(&self, access: Access) -> Self {
        Self { root: self.root, path: [&self.path[..], &[access]].concat() }
    }

    /// The variable that it lies in or is reached from.
    pub fn variable(&self) -> Option<VariableId> {
        match self.root {
            Root::Variable(id) => Some(id),
            Root::Global(_) => None,
        }
    }

    /// The variable, if the place is all of one.
    pub fn whole_variable(&self) -> Option<VariableId> {
        self.variable().filter(|_| self.path.is_empty())
    }
}

impl Value {
    /// The value that leaves a variable all zeros.
    pub const ZEROS: Self = Self::Record(Vec::new());
    /// runtime/library/doubles/outputs.c has the same number.
    pub const PATTERN_BYTE: u8 = 0xa5;

    /// Calls `visit` on this value and then on each that lies within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Record(members) => members.iter().for_each(|(_, member)| member.walk(visit)),
            Self::Array(elements) => elements.iter().for_each(|element| element.walk(visit)),
            Self::Stream(_, content) => content.walk(visit),
            _ => {}
        }
    }

    /// Like [`Self::walk`], in the same order.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::Record(members) => members.iter_mut().for_each(|(_, each)| each.walk_mut(visit)),
            Self::Array(elements) => elements.iter_mut().for_each(|each| each.walk_mut(visit)),
            Self::Stream(_, content) => content.walk_mut(visit),
            _ => {}
        }
    }

    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Address(place) | Self::Load(place) => Some(place),
            _ => None,
        }
    }

    /// The variable that this value itself refers to.
    pub fn variable(&self) -> Option<VariableId> {
        match self {
            Self::Length { of, .. } | Self::End(of) | Self::HeapCopy(of) => Some(*of),
            _ => self.place()?.variable(),
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(bytes, _) | Self::Bytes(bytes, _) | Self::Format(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// How many elements of an array it gives. The NUL of a string is one of them.
    pub fn element_count(&self) -> usize {
        match self {
            Self::Text(text, _) | Self::Format(text) => text.len() + 1,
            Self::Bytes(bytes, _) => bytes.len(),
            Self::Array(elements) => elements.len(),
            _ => 0,
        }
    }
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The variable that it declares.
    pub fn declared(&self) -> Option<&Variable> {
        match self {
            Self::Make(variable, _) => Some(variable),
            Self::Call(call) => call.result.as_ref(),
            _ => None,
        }
    }

    pub fn values(&self) -> &[Value] {
        match self {
            Self::Call(call) => &call.arguments,
            Self::Make(_, value)
            | Self::Set(_, value)
            | Self::Answer { value, .. }
            | Self::FailStub { result: value, .. }
            | Self::Overwrite { bytes: value, .. }
            | Self::Check(Check { expected: Expected::Pointer(value), .. }) => {
                std::slice::from_ref(value)
            }
            _ => &[],
        }
    }

    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Call(call) => &mut call.arguments,
            Self::Make(_, value)
            | Self::Set(_, value)
            | Self::Answer { value, .. }
            | Self::FailStub { result: value, .. }
            | Self::Overwrite { bytes: value, .. }
            | Self::Check(Check { expected: Expected::Pointer(value), .. }) => {
                std::slice::from_mut(value)
            }
            _ => &mut [],
        }
    }

    /// Calls `visit` on every value in the step.
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Value)) {
        for value in self.values() {
            value.walk(&mut visit);
        }
    }

    pub fn walk_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        for value in self.values_mut() {
            value.walk_mut(&mut visit);
        }
    }

    /// The place that it assigns to or checks.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Set(place, _) | Self::Check(Check { probe: Probe::Place(place), .. }) => {
                Some(place)
            }
            _ => None,
        }
    }

    /// Calls `visit` on each variable that it needs, perhaps several times.
    pub fn each_use(&self, mut visit: impl FnMut(VariableId)) {
        if let Some(id) = self.place().and_then(Place::variable) {
            visit(id);
        }
        if let Self::Check(Check { probe: Probe::Stream(id), .. }) = self {
            visit(*id);
        }
        self.walk(|value| {
            if let Some(id) = value.variable() {
                visit(id);
            }
        });
    }

    pub fn uses(&self, wanted: VariableId) -> bool {
        let mut is_used = false;
        self.each_use(|id| is_used |= id == wanted);
        is_used
    }

    /// Gives each variable that it declares or uses the id that `new_id` returns. Checks are not
    /// renumbered, since a test gets them only when it will change no more.
    pub fn renumber(&mut self, new_id: impl Fn(VariableId) -> VariableId) {
        match self {
            Self::Make(Variable { id, .. }, _)
            | Self::Call(Call { result: Some(Variable { id, .. }), .. })
            | Self::Set(Place { root: Root::Variable(id), .. }, _) => *id = new_id(*id),
            _ => {}
        }
        self.walk_mut(|value| match value {
            Value::Length { of: id, .. }
            | Value::End(id)
            | Value::HeapCopy(id)
            | Value::Address(Place { root: Root::Variable(id), .. })
            | Value::Load(Place { root: Root::Variable(id), .. }) => *id = new_id(*id),
            _ => {}
        });
    }
}
