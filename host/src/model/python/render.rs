//! A test as the body of a pytest function.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{Step, TestCase};
use super::expressions::{Writer, alias_of, bracketed, has_signs, is_taken, text_layout};
use super::layout::Layout;
use super::observation::{Check, Expected, Observation, Target, Then};
use super::value::{Call, Value};

/// driver.py reads as many items of an iterator.
const MOST_YIELDS: &str = "20";

pub struct Code {
    pub text: String,
    /// The names that it needs, each with the module that it is or is from.
    pub imports: BTreeMap<String, String>,
}

/// The name for an object of a class: `http_client` for `net:HTTPClient`.
pub fn variable_for(class: &str) -> String {
    let name: Vec<char> = class.rsplit([':', '.']).next().unwrap_or_default().chars().collect();
    let mut words = String::new();
    for (at, letter) in name.iter().enumerate() {
        let follows_a_word = at > 0 && name[at - 1].is_lowercase();
        let starts_a_word = at > 0 && name.get(at + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (follows_a_word || starts_a_word) {
            words.push('_');
        }
        words.extend(letter.to_lowercase());
    }
    words.trim_matches('_').into()
}

struct Renderer<'a> {
    case: &'a TestCase,
    /// One for each step, or none at all for a test that is written without its checks.
    seen: &'a [Observation],
    writer: Writer<'a>,
    names: BTreeSet<String>,
    /// The steps whose results later ones use.
    used: BTreeSet<usize>,
    /// For each step that opens a block, the one that leaves it.
    leaves: BTreeMap<usize, usize>,
    /// For each open block, the operands of its call, and the length of the text after its heading.
    blocks: Vec<(Vec<Layout>, usize)>,
    text: String,
}

impl TestCase {
    /// The test with the checks in `seen`, or without any if that is empty.
    pub fn code(&self, stdin: &[u8], seen: &[Observation]) -> Code {
        let own = self.module();
        let mut renderer = Renderer {
            case: self,
            seen,
            writer: Writer::new(own),
            names: self.modules().iter().map(|module| alias_of(module, own)).collect(),
            used: self.steps.iter().flat_map(Step::needs).collect(),
            leaves: BTreeMap::new(),
            blocks: Vec::new(),
            text: String::new(),
        };
        let mut open = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            match step {
                Step::Call(_) => {
                    open.extend(renderer.seen_at(index).opens_block().then_some(index))
                }
                Step::Leave(_) => renderer.leaves.extend(open.pop().map(|start| (start, index))),
            }
        }
        if !stdin.is_empty() {
            renderer.line(Layout::call("give_stdin", vec![text_layout(stdin)]));
        }
        for (index, step) in self.steps.iter().enumerate() {
            renderer.writer.variables.push(None);
            match step {
                Step::Call(call) => renderer.call(index, call),
                Step::Leave(exception) => renderer.leave(index, exception.as_deref()),
            }
        }
        renderer.close_block();
        Code { text: renderer.text, imports: renderer.writer.imports }
    }
}

impl Renderer<'_> {
    fn seen_at(&self, index: usize) -> Observation {
        let is_entered = self.case.steps[index].call().is_some_and(|call| call.function.is_entered);
        let unseen =
            || Observation { then: is_entered.then_some(Then::Enter), ..Observation::default() };
        self.seen.get(index).cloned().unwrap_or_else(unseen)
    }

    fn line(&mut self, statement: Layout) {
        self.text += &statement.statement(self.blocks.len());
    }

    fn nested_line(&mut self, statement: Layout) {
        self.text += &statement.statement(self.blocks.len() + 1);
    }

    fn new_name(&mut self, wanted: &str) -> String {
        let is_free =
            |name: &String| !self.names.contains(name) && (!is_taken(name) || name == "result");
        let is_a_module =
            wanted != "result" && !is_free(&wanted.into()) && !self.is_variable(wanted);
        let start = if is_a_module { format!("my_{wanted}") } else { wanted.into() };
        let numbered = (2..).map(|number| format!("{start}_{number}"));
        let name = std::iter::once(start.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.names.insert(name.clone());
        name
    }

    fn is_variable(&self, name: &str) -> bool {
        let own = self.case.module();
        self.names.contains(name)
            && self.case.modules().iter().all(|each| alias_of(each, own) != name)
    }

    /// Gives a variable to each operand that is checked afterwards, or that a statement changes.
    fn operands(&mut self, index: usize, call: &Call) -> Vec<Layout> {
        let later = self.leaves.get(&index).map(|&leave| self.seen_at(leave));
        let checks: Vec<_> =
            [self.seen_at(index)].into_iter().chain(later).flat_map(|seen| seen.checks).collect();
        let is_statement = call.function.syntax.as_ref().is_some_and(|syntax| syntax.is_statement);
        let mut operands = self.writer.operands(call);
        for (at, value) in call.operands().enumerate() {
            let is_checked = checks.iter().any(|check| check.of == Target::Operand(at));
            if (is_checked || (is_statement && at == 0)) && !matches!(value, Value::Result(_)) {
                let class = self.case.maker_of(value).and_then(|maker| maker.makes.first());
                let name = match call.parameter_of(at) {
                    Some(parameter) => self.new_name(&parameter.name),
                    None => self.new_name(&variable_for(class.map_or("Subject", |class| class))),
                };
                let made = std::mem::replace(&mut operands[at], name.clone().into());
                self.line(Layout::Row(vec![format!("{name} = ").into(), made]));
            }
        }
        operands
    }

    fn finished(&mut self, made: Layout, then: Option<Then>) -> Layout {
        match then {
            None | Some(Then::Enter) => made,
            Some(Then::Await) => Layout::call(self.writer.name("asyncio:run"), vec![made]),
            Some(Then::List) => Layout::call("list", vec![made]),
            Some(Then::ListStart) => {
                let islice = self.writer.name("itertools:islice");
                Layout::call("list", vec![Layout::call(islice, vec![made, MOST_YIELDS.into()])])
            }
            Some(Then::Collect) => Layout::call(self.writer.name("covhound:collect"), vec![made]),
            Some(Then::EnterAsync) => {
                Layout::call(self.writer.name("covhound:async_with"), vec![made])
            }
        }
    }

    /// The context manager that expects a step's exception.
    fn expectation_of(&mut self, seen: &Observation) -> Option<String> {
        let exception = self.writer.name(seen.raises.as_ref()?);
        let is_checked = seen.checks_of(Target::Raised).next().is_some();
        Some(format!("pytest.raises({exception}){}", if is_checked { " as raised" } else { "" }))
    }

    fn call(&mut self, index: usize, call: &Call) {
        let seen = self.seen_at(index);
        let operands = self.operands(index, call);
        let made = self.writer.call(call, operands.clone());
        let made = self.finished(made, seen.then);
        let is_entered = matches!(seen.then, Some(Then::Enter | Then::EnterAsync));
        match self.expectation_of(&seen) {
            Some(expectation) if is_entered => {
                self.line(Layout::Row(vec![
                    format!("with {expectation}, ").into(),
                    made,
                    ":".into(),
                ]));
                self.nested_line("pass".into());
            }
            Some(expectation) => {
                self.line(format!("with {expectation}:").into());
                self.nested_line(made);
            }
            None if is_entered => self.enter(index, call, made, operands.clone()),
            None => self.use_result(index, call, made),
        }
        self.other_checks(&seen, &operands);
    }

    /// The checks of a result that say something.
    fn result_checks(&self, index: usize, call: &Call) -> Vec<Check> {
        let seen = self.seen_at(index);
        let mut checks: Vec<_> = seen.checks_of(Target::Result).cloned().collect();
        let is_main = self.case.main_call().is_some_and(|(main, _)| main == index);
        let is_none = checks
            .iter()
            .any(|check| check.way.is_empty() && check.expected == Expected::Is(Value::None));
        let is_statement = call.function.syntax.as_ref().is_some_and(|syntax| syntax.is_statement);
        let only_prepares =
            !is_main && (is_none || (self.used.contains(&index) && !seen.opens_block()));
        if is_statement || only_prepares || (is_none && checks.len() < seen.checks.len()) {
            checks.clear();
        }
        checks
    }

    fn result_name(&mut self, index: usize, call: &Call) -> String {
        let is_object = self.used.contains(&index) || call.function.is_constructor;
        let class = call.function.makes.first().filter(|_| is_object);
        let name = self.new_name(&class.map_or("result".into(), |class| variable_for(class)));
        self.writer.variables[index] = Some(name.clone());
        name
    }

    fn use_result(&mut self, index: usize, call: &Call, made: Layout) {
        let checks = self.result_checks(index, call);
        match &checks[..] {
            [] if !self.used.contains(&index) => self.line(made),
            [only] if !self.used.contains(&index) => {
                let is_loose = has_signs(call) && self.seen_at(index).then.is_none();
                let is_comparison = is_loose
                    && call.function.syntax.as_ref().is_some_and(|syntax| {
                        ["<", "<=", "==", "!=", ">", ">=", "in"]
                            .contains(&syntax.template.split(' ').nth(1).unwrap_or_default())
                    });
                let starts_with_suffix =
                    only.way.first().is_some_and(|part| part.starts_with(['.', '[']));
                if is_comparison
                    && only.way.is_empty()
                    && only.expected == Expected::Is(Value::Bool(true))
                {
                    self.line(Layout::Row(vec!["assert ".into(), made]));
                } else if (is_comparison && only.way.is_empty()) || (is_loose && starts_with_suffix)
                {
                    self.check(only, bracketed(made));
                } else {
                    self.check(only, made);
                }
            }
            _ => {
                let name = self.result_name(index, call);
                self.line(Layout::Row(vec![format!("{name} = ").into(), made]));
                for check in &checks {
                    self.check(check, name.clone().into());
                }
            }
        }
    }

    fn enter(&mut self, index: usize, call: &Call, made: Layout, operands: Vec<Layout>) {
        let leaving = self.leaves.get(&index).map(|&leave| self.seen_at(leave));
        let expectation = leaving.and_then(|seen| self.expectation_of(&seen));
        let checks = self.result_checks(index, call);
        let mut heading = vec![
            format!("with {}", expectation.map_or(String::new(), |it| it + ", ")).into(),
            made,
        ];
        let mut name = String::new();
        if self.used.contains(&index) || !checks.is_empty() {
            name = self.new_name("entered");
            self.writer.variables[index] = Some(name.clone());
            heading.push(format!(" as {name}").into());
        }
        heading.push(":".into());
        self.line(Layout::Row(heading));
        self.blocks.push((operands, self.text.len()));
        for check in &checks {
            self.check(check, name.clone().into());
        }
    }

    /// Returns the operands of the call that opened it.
    fn close_block(&mut self) -> Vec<Layout> {
        if self.blocks.last().is_some_and(|(_, length)| *length == self.text.len()) {
            self.line("pass".into());
        }
        self.blocks.pop().map_or(Vec::new(), |(operands, _)| operands)
    }

    fn leave(&mut self, index: usize, exception: Option<&str>) {
        if let Some(exception) = exception {
            let exception = self.writer.name(exception);
            self.line(format!("raise {exception}").into());
        }
        let operands = self.close_block();
        self.other_checks(&self.seen_at(index), &operands);
    }

    fn other_checks(&mut self, seen: &Observation, operands: &[Layout]) {
        for check in &seen.checks {
            match check.of {
                Target::Result => {}
                Target::Operand(at) => self.check(check, operands[at].clone()),
                Target::Raised => self.check(check, "raised.value".into()),
                Target::Printed => self.check(check, "capsys.readouterr().out".into()),
            }
        }
    }

    fn check(&mut self, check: &Check, start: Layout) {
        let actual =
            check.way.iter().fold(start, |so_far, part| match part.starts_with(['.', '[']) {
                true => Layout::Row(vec![so_far, part.into()]),
                false => Layout::call(part, vec![so_far]),
            });
        let mut compared =
            |sign: &str, value| vec![actual.clone(), sign.into(), self.writer.value(value)];
        let mut condition = match &check.expected {
            Expected::Equals(value) => compared(" == ", value),
            Expected::Is(value) => compared(" is ", value),
            Expected::IsNot(value) => compared(" is not ", value),
            Expected::Approx(value) => {
                let mut arguments = vec![self.writer.value(value)];
                if value.number().is_some_and(|number| number.real().is_nan()) {
                    arguments.push("nan_ok=True".into());
                }
                vec![actual, " == ".into(), Layout::call("pytest.approx", arguments)]
            }
            Expected::IsA(class) => {
                vec![Layout::call("isinstance", vec![actual, self.writer.value(class)])]
            }
            Expected::Anything => return self.line("capsys.readouterr()".into()),
        };
        condition.insert(0, "assert ".into());
        self.line(Layout::Row(condition));
    }
}

#[test]
fn a_variable_is_named_for_its_class() {
    let names = ["net:HTTPClient", "a:_Base", "a:Outer.UTF8", "a:URL"].map(variable_for);
    assert_eq!(names, ["http_client", "base", "utf8", "url"]);
}
