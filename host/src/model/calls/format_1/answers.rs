//! Deals out the answers of a stub.
//!
//! In a transcript each stub has one queue. A call takes from it once for each pointer that it
//! writes through, unless that is null, and then once for its result. Now each parameter has a queue
//! of its own. The log of the stubs' calls tells which pointers were null.

use std::collections::{BTreeMap, VecDeque};

use super::cursor::as_value;
use super::values::Names;
use crate::model::api::{ParameterRole, Stub, StubEffect, Types};
use crate::model::calls::named::{Part, Step, Value};
use crate::model::value::{self, Number};
use crate::sys::text::Text;

/// A stub that returned a pointer gave a new block of this many bytes, if its answer was not 0.
const BLOCK_SIZE: usize = 1024;

pub enum Answer {
    Number(Number),
    Bytes(Vec<u8>),
}

/// One call in a log such as `read(3, pointer); put('a, b')`.
#[derive(Debug, PartialEq)]
struct LoggedCall<'a> {
    stub: &'a [u8],
    arguments: Vec<&'a [u8]>,
}

pub struct Answers<'a> {
    names: &'a Names<'a>,
    blocks_made: usize,
}

impl<'a> Answers<'a> {
    pub fn new(names: &'a Names<'a>) -> Self {
        Self { names, blocks_made: 0 }
    }

    /// The steps for the answers that one call of the library takes. Each comes after the name of
    /// its stub.
    pub fn deal(&mut self, given: Vec<(String, Answer)>, log: &[u8]) -> Vec<Step> {
        let api = self.names.api;
        let id_of = |name: &str| self.names.callbacks.get(name).copied().or(api.stub_named(name));
        let mut steps = Vec::new();
        let mut queues: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
        for (name, answer) in given {
            match id_of(&name) {
                Some(id) => queues.entry(id).or_default().push_back(answer),
                // Binding this step fails, and so reports the stub by its name.
                None => steps.push(Step::StubReturns { stub: name, value: Value::Null }),
            }
        }

        let calls = parse_log(log);
        for (id, mut queue) in queues {
            let is_own = |call: &&LoggedCall| {
                str::from_utf8(call.stub).is_ok_and(|name| id_of(name) == Some(id))
            };
            let mut own_calls = calls.iter().filter(is_own);
            // A search that starts from an old test may have a real allocator in this stub's place.
            while !queue.is_empty() && api.stubs[id].takes_answers() {
                let before = queue.len();
                let arguments = own_calls.next().map(|call| &call.arguments[..]);
                steps.extend(self.outputs(&api.stubs[id], arguments.unwrap_or(&[]), &mut queue));
                steps.extend(self.result(&api.stubs[id], &mut queue));
                if arguments.is_none() && queue.len() == before {
                    // The stub has changed, and has no use for the rest. The test's checks will
                    // tell whether that matters.
                    break;
                }
            }
        }
        steps
    }

    /// What one call writes through its pointers.
    fn outputs(&self, stub: &Stub, arguments: &[&[u8]], queue: &mut VecDeque<Answer>) -> Vec<Step> {
        let types = &self.names.api.types;
        let mut steps = Vec::new();
        let parameters = stub.signature.parameters.iter().zip(&stub.behaviour.parameters);
        for (index, (slot, role)) in parameters.enumerate() {
            let is_written = matches!(role, ParameterRole::Fills(_) | ParameterRole::FillsBytes(_));
            if !is_written || arguments.get(index).is_some_and(|shown| shown == b"NULL") {
                continue;
            }
            let target = types.target(slot.of).or(types.elements(slot.of).map(|(of, _)| of));
            let is_buffer = matches!(role, ParameterRole::Fills(_))
                && target.is_some_and(|target| types.size(target) <= 1);
            // Without a log, as in a finding, only this tells that a pointer was null.
            let is_for_result = queue.len() == 1 && takes_result(stub, types);
            let bytes = match (queue.front(), target.and_then(|target| types.scalar(target))) {
                (Some(Answer::Bytes(bytes)), _) => bytes.clone(),
                (Some(Answer::Number(number)), Some(scalar)) if !is_buffer && !is_for_result => {
                    value::Value::new(scalar, *number).memory().collect()
                }
                _ => continue,
            };
            queue.pop_front();
            let value = Value::Bytes(Text(bytes));
            steps.push(Step::StubWrites { stub: stub.name.clone(), parameter: index + 1, value });
        }
        steps
    }

    fn result(&mut self, stub: &Stub, queue: &mut VecDeque<Answer>) -> Vec<Step> {
        let types = &self.names.api.types;
        if !takes_result(stub, types) {
            return Vec::new();
        }
        // Any bytes that are left were for a buffer that the stub no longer fills.
        let number = loop {
            match queue.pop_front() {
                Some(Answer::Number(number)) => break number,
                Some(Answer::Bytes(_)) => {}
                None => return Vec::new(),
            }
        };
        let returns = |value| Step::StubReturns { stub: stub.name.clone(), value };
        if types.target(stub.signature.result).is_none() {
            return vec![returns(as_value(number))];
        }
        if number.int() == 0 {
            return vec![returns(Value::Null)];
        }
        let name = self.name_for_block();
        let address = Value::AddressOf(vec![Part::Name(name.clone()), Part::Index(0)]);
        let of = "unsigned char".into();
        let count = Some(BLOCK_SIZE);
        let block = Step::Make { name, of, count, aligned: true, flexible: false, value: None };
        vec![block, returns(address)]
    }

    fn name_for_block(&mut self) -> String {
        loop {
            self.blocks_made += 1;
            let name = format!("stub_block_{}", self.blocks_made);
            if !self.names.variables.contains_key(&name) {
                return name;
            }
        }
    }
}

/// A stub took no answer for a struct or a pointer to a function, nor if it never returns.
fn takes_result(stub: &Stub, types: &Types) -> bool {
    let of = stub.signature.result;
    let is_pointer = types.target(of).is_some() && types.pointed_signature(of).is_none();
    (is_pointer || types.scalar(of).is_some()) && stub.behaviour.effect != Some(StubEffect::Stops)
}

/// The log with today's names for its callbacks.
pub fn with_new_names(log: &[u8], names: &Names) -> Vec<u8> {
    let mut entries = Vec::new();
    let calls = parse_log(log);
    for LoggedCall { stub, arguments } in &calls {
        let callback = str::from_utf8(stub).ok().and_then(|name| names.callbacks.get(name));
        let name = callback.map_or(*stub, |&id| names.api.stubs[id].name.as_bytes());
        entries.push([name, b"(", &arguments.join(&b", "[..]), b")"].concat());
    }
    if calls.is_empty() { log.to_vec() } else { entries.join(&b"; "[..]) }
}

/// It gives no calls if the text is no log.
fn parse_log(mut log: &[u8]) -> Vec<LoggedCall<'_>> {
    let mut calls = Vec::new();
    while let Some(open) = log.iter().position(|&byte| byte == b'(') {
        let mut call = LoggedCall { stub: &log[..open], arguments: Vec::new() };
        log = &log[open + 1..];
        loop {
            let Some(end) = end_of_argument(log) else { return Vec::new() };
            call.arguments.push(&log[..end]);
            let is_last = log[end] == b')';
            log = &log[end + if is_last { 1 } else { 2 }..];
            if is_last {
                break;
            }
        }
        calls.push(call);
        log = log.strip_prefix(b"; ").unwrap_or(log);
    }
    calls
}

/// A log does not escape the text that it quotes, so that ends at the first quote which is followed
/// by what may follow an argument.
fn end_of_argument(log: &[u8]) -> Option<usize> {
    let is_text = log.starts_with(b"'");
    (0..log.len()).find(|&at| {
        let rest = &log[at..];
        let is_at_end = rest.starts_with(b", ") || rest.starts_with(b"); ") || rest == b")";
        is_at_end && (!is_text || (at > 1 && log[at - 1] == b'\''))
    })
}

#[test]
fn a_log_is_split_outside_its_quoted_text() {
    let call = |stub: &'static str, arguments: &[&'static str]| LoggedCall {
        stub: stub.as_bytes(),
        arguments: arguments.iter().map(|argument| argument.as_bytes()).collect(),
    };
    assert_eq!(
        parse_log(b"tick(); put('a, b); c(', NULL)"),
        [call("tick", &[""]), call("put", &["'a, b); c('", "NULL"])]
    );
    assert_eq!(parse_log(b"put('a"), []);
}
