//! The functions with which a test scripts its surroundings, as exported tests do.

use tree_sitter::Node;

use super::reader::{Operand, Read, Reader};
use crate::model::api::{NO_SLOT, StubId};
use crate::model::calls::{Located, Place, Step, StreamMode, Value};

use crate::model::api::{Api, Stub};

const FOR_STUBS: [&str; 3] = [
    "void stub_returns(const char *stub, long long result); /* queues the stub's next result */",
    "void stub_writes(const char *stub, int parameter, const void *data, size_t size); \
     /* queues what it next writes through a parameter, counted from 1 */",
    "void fail_stub_call(const char *stub, int nth, long long result); \
     /* its nth call from now on does nothing but return this; several such plans may wait at once */",
];
const FOR_STREAMS: [&str; 2] = [
    "FILE *open_stream(const void *data, size_t size); /* a stream that holds these bytes */",
    "FILE *open_failing_stream(void);",
];
const FOR_ENDLESS_LOOPS: &str =
    "void stop_after_stub_calls(int calls); /* ends a next call that would never return */";
const FOR_STORAGE: &str = "void storage_write(int device, unsigned long block, unsigned long offset, \
     const void *data, size_t size); /* changes a simulated device behind the library's back */";
const FOR_THE_HEAP: &str =
    "void fail_allocation(int nth); /* the nth allocation from now on fails */";

/// The name and the declaration of each helper that a library with these stubs has a use for.
pub fn useful_helpers(
    api: &Api,
    stubs: &[&Stub],
    has_streams: bool,
) -> Vec<(&'static str, &'static str)> {
    let mut useful = vec![FOR_THE_HEAP];
    if stubs.iter().any(|stub| stub.takes_answers()) {
        useful.extend(FOR_STUBS);
    }
    if stubs.iter().any(|stub| stub.uses_storage()) {
        useful.push(FOR_STORAGE);
    }
    if api.functions.iter().any(|function| function.is_endless) {
        useful.push(FOR_ENDLESS_LOOPS);
    }
    if has_streams {
        useful.extend(FOR_STREAMS);
    }
    let name = |text: &'static str| text.split('(').next()?.rsplit([' ', '*']).next();
    useful.into_iter().filter_map(|text| Some((name(text)?, text))).collect()
}

impl<'a> Reader<'a> {
    /// It gives `None` if the name is not a helper's.
    pub fn call_helper(&mut self, name: &str, arguments: &[Node<'a>]) -> Read<Option<Operand>> {
        let stream = |mode, bytes| {
            Ok(Some(Operand::Value(Value::Stream(mode, Box::new(Value::Bytes(bytes, NO_SLOT))))))
        };
        let step = match (name, arguments) {
            ("open_stream", &[data, size]) => {
                return stream(StreamMode::Working, self.data(data, size)?);
            }
            ("open_failing_stream", []) => return stream(StreamMode::Failing, Vec::new()),
            ("open_full_stream", []) => return stream(StreamMode::Full, Vec::new()),
            ("standard_output", []) => return stream(StreamMode::Stdout, Vec::new()),
            ("heap_copy", &[object, _]) => {
                return Ok(Some(Operand::Value(Value::HeapCopy(self.whole_variable(object)?))));
            }
            ("stub_returns" | "stub_returns_real" | "stub_returns_pointer", &[stub, result]) => {
                let stub = self.stub(stub)?;
                Step::Answer { stub, parameter: None, value: self.stub_result(stub, result)? }
            }
            ("stub_returns_object", &[stub, object, _]) => {
                let value = Value::Address(Place::of_variable(self.whole_variable(object)?));
                Step::Answer { stub: self.stub(stub)?, parameter: None, value }
            }
            ("stub_writes", &[stub, parameter, data, size]) => {
                self.stub_writes(stub, parameter, data, size)?
            }
            ("fail_stub_call", &[stub, nth, result]) => {
                let stub = self.stub(stub)?;
                Step::FailStub {
                    stub,
                    nth: self.ordinal(nth)?,
                    result: self.stub_result(stub, result)?,
                }
            }
            ("fail_allocation", &[nth]) => Step::FailAllocation(self.ordinal(nth)?),
            ("stop_after_stub_calls", &[calls]) => Step::StopAfter(self.ordinal(calls)?),
            ("give_stdin", &[data, size]) => Step::Stdin(self.data(data, size)?),
            ("storage_write", &[device, block, offset, data, size]) => Step::Overwrite {
                device: self.device(device)?,
                block: self.number(block)?.int() as u64,
                offset: self.number(offset)?.int() as u64,
                bytes: Value::Bytes(self.data(data, size)?, NO_SLOT),
            },
            _ => return Ok(None),
        };
        self.memory.add_step(step)?;
        Ok(Some(Operand::Void))
    }

    fn ordinal(&mut self, node: Node<'a>) -> Read<usize> {
        Ok(Some(self.count(node)?).filter(|&nth| nth > 0).ok_or("calls count from 1")?)
    }

    fn device(&mut self, node: Node<'a>) -> Read<usize> {
        let device = self.count(node)?;
        let exists = self.api.stubs.iter().any(|stub| stub.device() == Some(device));
        Ok(exists.then_some(device).ok_or_else(|| format!("there is no device {device}"))?)
    }

    fn whole_variable(&mut self, pointer: Node<'a>) -> Read<usize> {
        match self.operand(pointer)? {
            Operand::Value(Value::Address(place)) if place.path.len() <= 1 => place.variable(),
            _ => None,
        }
        .ok_or_else(|| "the address of a variable is needed".into())
    }

    /// A stub is named by a string, or else as it is.
    fn stub(&self, node: Node) -> Read<StubId> {
        let name = self.text(node).trim_matches('"');
        let stub = self.api.stub_named(name).filter(|&id| self.api.stubs[id].takes_answers());
        Ok(stub.ok_or_else(|| format!("`{name}` is not a stub that a test can script"))?)
    }

    fn stub_result(&mut self, stub: StubId, node: Node<'a>) -> Read<Value> {
        let stub = &self.api.stubs[stub];
        let operand = self.operand(node)?;
        self.convert(operand, Located::of_type(stub.signature.result, stub.result_slot))
    }

    fn stub_writes(
        &mut self,
        stub: Node,
        parameter: Node<'a>,
        data: Node<'a>,
        size: Node<'a>,
    ) -> Read<Step> {
        let (stub, number) = (self.stub(stub)?, self.count(parameter)?);
        let parameter =
            number.checked_sub(1).filter(|&index| self.api.stubs[stub].may_write(index));
        if parameter.is_none() {
            return Err(format!("the stub does not write through its parameter {number}").into());
        }
        let value = match self.operand(data)? {
            Operand::Value(Value::Address(place))
                if !self.api.types.is_byte(self.memory.locate(&place)?.of) =>
            {
                Value::Address(Place::of_variable(self.whole_variable(data)?))
            }
            _ => Value::Bytes(self.data(data, size)?, NO_SLOT),
        };
        Ok(Step::Answer { stub, parameter, value })
    }
}
