//! Turns each line of a transcript into a step.

use std::collections::BTreeMap;

use super::Read;
use super::answers::{Answer, Answers, with_new_names};
use super::cursor::{Cursor, as_value, is_in_word};
use super::values::Names;
use crate::model::api::{Api, NO_SLOT, TypeId};
use crate::model::calls::Located;
use crate::model::calls::named::{Expected, Probe, ResultVariable, Step, Value};
use crate::sys::text::Text;

const ALIGNED: &str = "__attribute__((aligned(64))) ";
const ANSWER_PREFIXES: [&str; 3] = ["stub_returns(\"", "stub_returns_real(\"", "stub_writes(\""];
/// A call printed something, and the transcript does not say what.
const UNCHECKED_OUTPUT: Step = Step::Check { that: Probe::Output, is: Expected::Anything };

/// The steps of a transcript. `types` are those of the library, by how the source `unit` spells them.
pub fn read(
    transcript: &str,
    api: &Api,
    types: &BTreeMap<String, TypeId>,
    unit: Option<usize>,
) -> Read<Vec<Step>> {
    let names = Names { api, unit, variables: BTreeMap::new(), callbacks: BTreeMap::new() };
    let mut reader = Reader { names, types, steps: Vec::new(), answers: BTreeMap::new() };
    for (index, rest) in transcript.lines().enumerate() {
        let mut line = Cursor { rest };
        let read = reader.statement(&mut line).and_then(|()| match line.rest {
            ";" => Ok(()),
            _ => Err(line.unexpected("the end of the statement")),
        });
        read.map_err(|why| format!("in line {}, {why}", index + 1))?;
    }
    Ok(reader.finish())
}

/// The transcript of a finding tells of each call before it is made, and so has the answers of its
/// stubs after it. This puts them before it, where those of a test are.
pub fn answers_before_calls(transcript: &str) -> String {
    let mut lines = Vec::new();
    for line in transcript.lines() {
        let is_answer = ANSWER_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
        let at = if is_answer { lines.len().saturating_sub(1) } else { lines.len() };
        lines.insert(at, line);
    }
    lines.join("\n")
}

struct Reader<'a> {
    names: Names<'a>,
    types: &'a BTreeMap<String, TypeId>,
    steps: Vec<Step>,
    /// The answers that stand before each step, by its index. They wait here, since the log that
    /// tells what they are for comes only after their call.
    answers: BTreeMap<usize, Vec<(String, Answer)>>,
}

impl Reader<'_> {
    fn statement(&mut self, line: &mut Cursor) -> Read<()> {
        if line.eat("capture_output()") {
            return Ok(());
        }
        if line.eat("end_capture()") {
            self.steps.push(UNCHECKED_OUTPUT);
            return Ok(());
        }
        if ANSWER_PREFIXES.iter().any(|prefix| line.rest.starts_with(prefix)) {
            return self.answer(line);
        }

        let step = if line.eat("CHECK_") {
            self.check(line)?
        } else if line.eat("fail_allocation(") {
            Step::FailAllocation(line.count()?)
        } else if line.eat("stop_after_stub_calls(") {
            Step::StopAfterStubCalls(line.count()?)
        } else if line.eat("give_stdin(") {
            Step::GiveStdin(Text(line.bytes()?))
        } else if line.eat("set_bytes(") {
            let (place, _) = self.names.place(line)?;
            line.expect(", ")?;
            Step::Set { place, value: Value::Bytes(Text(line.bytes()?)) }
        } else if line.eat("UNTIL_STOPPED(") {
            self.call(line, None, true)?
        } else {
            let step = self.assignment_or_call(line)?;
            self.steps.push(step);
            return Ok(());
        };
        self.steps.push(step);
        line.expect(")")
    }

    fn answer(&mut self, line: &mut Cursor) -> Read<()> {
        let is_bytes = line.word()? == "stub_writes";
        line.expect("(\"")?;
        let stub = line.word()?;
        line.expect("\", ")?;
        let answer =
            if is_bytes { Answer::Bytes(line.bytes()?) } else { Answer::Number(line.number()?) };
        self.answers.entry(self.steps.len()).or_default().push((stub.into(), answer));
        line.expect(")")
    }

    fn assignment_or_call(&mut self, line: &mut Cursor) -> Read<Step> {
        let before_literals = line.rest.split(['"', '\'']).next().unwrap_or_default();
        let Some((left, _)) = before_literals.split_once(" = ") else {
            return self.call(line, None, false);
        };
        let is_aligned = line.eat(ALIGNED);
        let Some(Declaration { name, of, count }) = declaration(left.trim_start_matches(ALIGNED))
            .filter(|_| self.names.place(&mut line.clone()).is_err())
        else {
            let (place, located) = self.names.place(line)?;
            line.expect(" = ")?;
            return Ok(Step::Set { place, value: self.names.value(line, located)? });
        };
        line.expect(left.trim_start_matches(ALIGNED))?;
        line.expect(" = ")?;

        let mut ahead = *line;
        if ahead.word().is_ok() && ahead.eat("(") {
            return self.call(line, Some(ResultVariable { name, of }), false);
        }
        let id = self.types.get(&of).ok_or_else(|| format!("there is no type {of}"))?;
        let located = Located { count, ..Located::of_type(*id, NO_SLOT) };
        let value = Some(self.names.value(line, located)?);
        self.names.variables.insert(name.clone(), located);
        Ok(Step::Make { name, of, count, aligned: is_aligned, flexible: false, value })
    }

    fn call(
        &mut self,
        line: &mut Cursor,
        result: Option<ResultVariable>,
        stops: bool,
    ) -> Read<Step> {
        let Names { api, unit, .. } = self.names;
        let name = line.word()?;
        let function = (api.functions_named(name).map(|id| &api.functions[id]))
            .min_by_key(|function| !function.scope.is_seen_from(unit))
            .ok_or_else(|| format!("there is no function {name}"))?;
        let parameters = &function.signature.parameters;
        let wrong_count = || format!("{name} takes {} arguments", parameters.len());

        line.expect("(")?;
        let mut arguments = Vec::new();
        for slot in parameters {
            if line.rest.starts_with(')') || (!arguments.is_empty() && !line.eat(", ")) {
                return Err(wrong_count());
            }
            arguments.push(self.names.value(line, Located::of_type(slot.of, slot.id))?);
        }
        line.expect(")").map_err(|_| wrong_count())?;

        if let Some(result) = &result {
            let located = Located::of_type(function.signature.result, function.result_slot);
            self.names.variables.insert(result.name.clone(), located);
        }
        Ok(Step::Call { function: name.into(), arguments, result, stops, reads_back: false })
    }

    /// Reads what follows `CHECK_`, up to the closing parenthesis.
    fn check(&mut self, line: &mut Cursor) -> Read<Step> {
        let kind = line.word()?;
        line.expect("(")?;
        let (that, is) = if line.eat("captured_output(), ") {
            if self.steps.last() == Some(&UNCHECKED_OUTPUT) {
                self.steps.pop();
            }
            // The size counts a NUL, so that longer output fails too.
            let mut output = line.bytes()?;
            output.pop();
            let value = if output.contains(&0) { Value::Bytes } else { Value::Text };
            (Probe::Output, Expected::Equal(value(Text(output))))
        } else if line.eat("stub_calls(), ") {
            (Probe::StubCalls, Expected::Equal(Value::Text(Text(line.string()?))))
        } else if line.eat("exit_status(), ") {
            (Probe::ExitStatus, Expected::Equal(as_value(line.number()?)))
        } else if line.eat("allocated_blocks(), ") {
            (Probe::AllocatedBlocks, Expected::Equal(as_value(line.number()?)))
        } else {
            let (place, located) = self.names.place(line)?;
            (Probe::Place(place), self.expected(kind, line, located)?)
        };
        Ok(Step::Check { that, is })
    }

    fn expected(&mut self, kind: &str, line: &mut Cursor, located: Located) -> Read<Expected> {
        match kind {
            "NULL" => return Ok(Expected::Equal(Value::Null)),
            "NOT_NULL" => return Ok(Expected::NotNull),
            "INT" if line.eat(" < 0, 1") => return Ok(Expected::Negative),
            "INT" if line.eat(" > 0, 1") => return Ok(Expected::Positive),
            _ => line.expect(", ")?,
        }
        Ok(match kind {
            "INT" | "REAL" => Expected::Equal(self.names.value(line, located)?),
            "UINT" => Expected::Unsigned(self.names.value(line, located)?),
            "POINTER" => Expected::Pointer(self.names.value(line, located)?),
            "STRING" => Expected::Equal(Value::Text(Text(line.string()?))),
            "BYTES" => Expected::Equal(Value::Bytes(Text(line.bytes()?))),
            _ => return Err(format!("there is no check CHECK_{kind}")),
        })
    }

    /// Puts the answers among the steps, and gives the callbacks in each log their new names.
    fn finish(mut self) -> Vec<Step> {
        let mut answers = Answers::new(&self.names);
        let mut steps = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            if let Some(given) = self.answers.remove(&index) {
                steps.extend(answers.deal(given, log_of_next_call(&self.steps[index..])));
            }
            steps.push(match as_log(step) {
                Some(log) => {
                    let log = Value::Text(Text(with_new_names(log, &self.names)));
                    Step::Check { that: Probe::StubCalls, is: Expected::Equal(log) }
                }
                None => step.clone(),
            });
        }
        steps
    }
}

/// The log of stubs' calls that a step expects, if it is such a check.
fn as_log(step: &Step) -> Option<&[u8]> {
    match step {
        Step::Check { that: Probe::StubCalls, is: Expected::Equal(Value::Text(log)) } => {
            Some(&log.0)
        }
        _ => None,
    }
}

/// It is empty if the test does not check it.
fn log_of_next_call(steps: &[Step]) -> &[u8] {
    let after_call = steps.iter().skip_while(|step| !matches!(step, Step::Call { .. })).skip(1);
    let mut checks = after_call.take_while(|step| matches!(step, Step::Check { .. }));
    checks.find_map(as_log).unwrap_or_default()
}

#[derive(Debug, PartialEq)]
struct Declaration {
    name: String,
    /// Its type, or for an array that of an element.
    of: String,
    count: Option<usize>,
}

/// The name is the first word that stands before a bracket, before a closing parenthesis or at the
/// end. Only the parameters of a function can hold others like it, and those come later.
fn declaration(text: &str) -> Option<Declaration> {
    let end = text.find(['[', ')']).unwrap_or(text.len());
    let before = text[..end].trim_end_matches(is_in_word);
    let name = &text[before.len()..end];
    if name.is_empty() || !before.contains(' ') || !(Cursor { rest: before }).is_at_word() {
        return None;
    }
    let mut after = Cursor { rest: &text[end..] };
    let mut count = None;
    if after.eat("[") {
        count = Some(after.count().ok()?);
        after.expect("]").ok()?;
    }
    let of = format!("{before}{}", after.rest).trim_end().into();
    Some(Declaration { name: name.into(), of, count })
}

#[test]
fn a_declaration_is_split_into_its_name_and_its_type() {
    let split = |text| declaration(text).map(|found| (found.name, found.of, found.count));
    let of = |name: &str, of: &str, count| Some((name.to_owned(), of.to_owned(), count));
    assert_eq!(split("const char *result_2"), of("result_2", "const char *", None));
    assert_eq!(split("unsigned char bytes[5]"), of("bytes", "unsigned char", Some(5)));
    assert_eq!(split("int grid[2][3]"), of("grid", "int [3]", Some(2)));
    assert_eq!(split("int (*hooks[2])(int)"), of("hooks", "int (*)(int)", Some(2)));
    assert_eq!(split("table[1].size"), None);
    assert_eq!(split("(*(volatile int *)0x40)"), None);
}

#[test]
fn the_answers_of_a_finding_move_before_their_call() {
    let (first, second) = ("stub_returns(\"a\", 1);", "stub_writes(\"b\", \"\", 0);");
    let moved = answers_before_calls(&format!("f();\ng();\n{first}\n{second}\n"));
    assert_eq!(moved, format!("f();\n{first}\n{second}\ng();"));
}
