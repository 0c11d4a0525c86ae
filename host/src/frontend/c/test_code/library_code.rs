//! Writes a library's tests as C, and turns the C that has been read into tests.

use std::sync::Arc;

use anyhow::Result;
use tree_sitter::Node;

use super::declarations::declarations;
use super::reader::{Reader, children};
use super::statements::Next;
use super::type_names::TypeNames;
use crate::frontend::c::syntax::parse;
use crate::frontend::test_code::{Declaration, Mistake, ReadTest, TestCode};
use crate::model::api::{Api, NO_SLOT};
use crate::model::calls::{Binder, Call, Step, StepOutcome, TestCase, Value, named, render};
use crate::model::input::Input;
use crate::model::language::Language;

/// The most functions in one piece of code that are read as tests.
const MOST_FUNCTIONS: usize = 100;

pub struct LibraryCode {
    api: Arc<Api>,
    type_names: TypeNames,
}

impl LibraryCode {
    pub fn new(api: &Arc<Api>) -> Self {
        Self { api: Arc::clone(api), type_names: TypeNames::of(api) }
    }

    /// Code is either the statements of one test, or has a function for each of several.
    fn read_one(&self, code: &str, binder: &mut Binder) -> ReadTest {
        let source = format!("void test(void) {{\n{code}\n;}}");
        let tree = parse(source.as_bytes(), Language::C);
        let top = tree.as_ref().map(|tree| children(tree.root_node())).unwrap_or_default();
        let Some(body) = top
            .first()
            .and_then(|test| test.child_by_field_name("body"))
            .filter(|_| top.len() == 1)
        else {
            return ReadTest::refused(code, "it is not valid C, or its brackets do not match");
        };
        let (functions, statements): (Vec<_>, Vec<_>) =
            children(body).into_iter().partition(|node| node.kind() == "function_definition");
        if functions.len() > MOST_FUNCTIONS {
            return ReadTest::refused(code, format!("it has more than {MOST_FUNCTIONS} functions"));
        }

        let mut read = ReadTest::default();
        let mut bodies = Vec::new();
        for function in functions {
            let head = source[function.byte_range()].split('{').next().unwrap_or_default();
            if has_parameters(head) {
                let reason =
                    "a test cannot define a function with parameters. For a callback, pass a stub";
                read.mistakes.push(Mistake::new(head, reason));
            } else {
                bodies.push(function.child_by_field_name("body"));
            }
        }
        if bodies.is_empty() {
            bodies.push(None);
        }
        for body in bodies {
            self.read_test(&source, &statements, body, binder, &mut read);
        }
        if read.inputs.is_empty() && read.mistakes.is_empty() {
            return ReadTest::refused(code, "it calls no function of the library");
        }
        read
    }

    /// Reads the statements outside any function, and then the `body` of one.
    fn read_test<'a>(
        &'a self,
        source: &'a str,
        statements: &[Node<'a>],
        body: Option<Node<'a>>,
        binder: &mut Binder,
        read: &mut ReadTest,
    ) {
        let mut reader = Reader::new(&self.api, &self.type_names, source);
        if reader.statements(statements) != Next::End {
            reader.statements(body.as_slice());
        }
        let mut mistakes = reader.mistakes;
        let mut case = reader.memory.case;
        case.drop_unused();
        if !case.steps.is_empty() {
            let last_call =
                render::text(&case.named()).lines().last().unwrap_or_default().to_owned();
            match finish(case, binder) {
                Ok(case) => read.inputs.push(Input { calls: Some(case), ..Input::default() }),
                Err(why) => mistakes.push(Mistake::new(&last_call, why)),
            }
        }
        mistakes.retain(|mistake| !read.mistakes.contains(mistake));
        read.mistakes.extend(mistakes);
    }
}

/// `head` is a function's definition up to its brace. The parameters of `main` do no harm.
fn has_parameters(head: &str) -> bool {
    let (before, list) = head.split_once('(').unwrap_or_default();
    let is_main = before.split_whitespace().last() == Some("main");
    !is_main && !matches!(list.trim().trim_end_matches(')').trim(), "" | "void")
}

/// Binds the steps as it would stored ones, which checks them once more and ties each length to its
/// buffer. The test is then held to the rules for any other.
fn finish(mut case: TestCase, binder: &mut Binder) -> Result<TestCase, String> {
    if !case.settle_unit() {
        return Err("the test uses private names of two different sources".into());
    }
    let mut case = binder.bind(&case.named(), case.unit)?.unrecorded();
    if case.assigns_to_const() {
        return Err("the test assigns to something that is const".into());
    }
    if case.api.is_public_only && case.validity().is_white_box {
        return Err("the test may use only public functions, and set only public members".into());
    }
    case.make_runnable();
    name_variables(&mut case);
    doubt_unchecked_lengths(&mut case);
    Ok(case)
}

/// No name that a model chose gets into an exported test. Each is named as the search would name it.
fn name_variables(case: &mut TestCase) {
    let api = Arc::clone(&case.api);
    for index in 0..case.steps.len() {
        let (variable, fallback) = match case.step_mut(index) {
            Step::Make(variable, _) => (variable, "value"),
            Step::Call(Call { result: Some(result), .. }) => (result, "result"),
            _ => continue,
        };
        let name = &api.usages[variable.slot].variable_name;
        variable.name = if variable.slot == NO_SLOT || name.is_empty() {
            fallback.into()
        } else {
            name.clone()
        };
    }
}

/// A length that an earlier call gave could not be compared with its buffer, and the search may
/// change what that call gives. So a crash in such a test is not blamed on the library.
fn doubt_unchecked_lengths(case: &mut TestCase) {
    let api = Arc::clone(&case.api);
    let has_one = case.calls().any(|(_, call)| {
        let mut pairs =
            api.functions[call.function].signature.parameters.iter().zip(&call.arguments);
        pairs.any(|(slot, argument)| {
            api.usages[slot.id].is_length && matches!(argument, Value::Load(_))
        })
    });
    for index in (0..case.steps.len()).filter(|_| has_one) {
        if let Step::Make(variable, _) = case.step_mut(index) {
            variable.is_guessed |= variable.count.is_some();
        }
    }
}

/// Outputs start as zeros and not as a pattern, so that the code needs no macro.
fn write_one(case: &TestCase, outcomes: &[StepOutcome]) -> String {
    let mut lines = Vec::new();
    for (index, mut step) in case.named().into_iter().enumerate() {
        match &mut step {
            named::Step::Make { value, .. } if *value == Some(named::Value::Pattern) => {
                *value = None
            }
            named::Step::Set { value: named::Value::Pattern, .. } | named::Step::Check { .. } => {
                continue;
            }
            _ => {}
        }
        let has_failed = outcomes.get(index) == Some(&StepOutcome::Failed);
        let remark = if has_failed { " /* It reports a failure. */" } else { "" };
        lines.push(format!("{}{remark}", render::text(&[step]).trim_end()));
    }
    lines.join("\n")
}

impl TestCode for LibraryCode {
    fn declarations(&self) -> Result<Vec<Declaration>> {
        Ok(declarations(&self.api))
    }

    fn write(&self, tests: &[(&Input, &[StepOutcome])]) -> Result<Vec<String>> {
        let write = |(input, outcomes): &(&Input, &[StepOutcome])| {
            input.calls.as_ref().map(|case| write_one(case, outcomes))
        };
        Ok(tests.iter().map(|test| write(test).unwrap_or_default()).collect())
    }

    fn read(&self, tests: &[&str]) -> Result<Vec<ReadTest>> {
        let mut binder = Binder::new(&self.api);
        Ok(tests.iter().map(|code| self.read_one(code, &mut binder)).collect())
    }
}
