//! Describes a test of a library: its main call, the circumstances of that, and its outcome.

use std::collections::BTreeMap;

use crate::model::api::{Api, Success};
use crate::model::calls::named::{Expected, Part, Probe, Step, Value, main_call};
use crate::model::calls::render::expression;
use crate::model::document::{Document, words};
use crate::model::suite::Test;
use crate::output::export::naming::{Description, in_words, ordinal, text_in_words};

/// A longer number says nothing to a reader.
const MOST_DIGITS: usize = 6;
/// With a longer name of a getter in it, a test's name may not fit a line.
const LONGEST_GETTER: usize = 30;

pub fn of_test(test: &Test, api: &Api, documents: &[Document]) -> Description {
    let mut description = of_steps(&test.input.steps, api);
    description.subject.insert_str(0, "test_");
    // Where nothing else tells two tests apart, the code that only one of them runs may.
    for place in test.covers.iter().chain(&test.kills) {
        let phrase = function_at(place, documents).map(|name| format!("through_{name}"));
        let is_news = |phrase: &String| {
            !description.circumstances.contains(phrase)
                && phrase["through_".len()..] != description.subject["test_".len()..]
        };
        description.circumstances.extend(phrase.filter(is_news));
    }
    description
}

/// The function around a place such as `a.c:7`, which more may follow.
fn function_at<'a>(place: &str, documents: &'a [Document]) -> Option<&'a str> {
    documents.iter().find_map(|document| {
        let number: usize = place.strip_prefix(&document.name)?.split(':').nth(1)?.parse().ok()?;
        // An outline counts lines from 0.
        let line = number.checked_sub(1)?;
        let function = document.outline.functions.iter().find(|each| each.lines.contains(&line))?;
        function.names.first().map(String::as_str)
    })
}

/// The subject is the name of the main call's function.
pub fn of_steps(steps: &[Step], api: &Api) -> Description {
    let main = main_call(steps);
    let mut describer = Describer { api, values: BTreeMap::new(), phrases: Vec::new() };
    for step in steps {
        if let Step::Make { name, value, count, .. } = step {
            describer.values.insert(name, (value.as_ref(), *count));
        }
    }
    let Some((Step::Call { function: name, arguments, result, .. }, at)) =
        main.map(|at| (&steps[at], at))
    else {
        // These are only declarations, of which a fixture may consist.
        describer.history(steps);
        let subject =
            describer.values.keys().next_back().map_or("library", |name| name).to_string();
        return Description {
            subject,
            circumstances: describer.circumstances(),
            outcome: String::new(),
        };
    };
    // A negative result of a calculation is no failure.
    let function = api.functions_named(name).next().filter(|&id| !api.is_calculation(id));
    let success = function.map_or(Success::Any, |id| api.functions[id].success);
    describer.arguments(name, arguments, Weight::Argument);
    describer.history(&steps[..at]);
    let result = result.as_ref().map(|variable| variable.name.as_str());
    Description {
        subject: name.clone(),
        circumstances: describer.circumstances(),
        outcome: outcome(&steps[at + 1..], success, result),
    }
}

/// How much a circumstance tells, with the most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Fault,
    /// An argument that is null, empty or negative.
    Extreme,
    Argument,
    /// What a stub, a register or a member holds.
    Setting,
    EarlierCall,
    Number,
    /// A number such as shrinking gives to an argument that does not matter.
    SmallNumber,
    Detail,
}

struct Describer<'a> {
    api: &'a Api,
    /// By the name of each variable, its first value and its number of elements.
    values: BTreeMap<&'a str, (Option<&'a Value>, Option<usize>)>,
    phrases: Vec<(Weight, String)>,
}

impl Describer<'_> {
    fn circumstances(mut self) -> Vec<String> {
        self.phrases.sort_by_key(|(weight, _)| *weight);
        let mut circumstances = Vec::new();
        for (_, phrase) in self.phrases {
            if !circumstances.contains(&phrase) {
                circumstances.push(phrase);
            }
        }
        circumstances
    }

    fn arguments(&mut self, function: &str, arguments: &[Value], least: Weight) {
        let api = self.api;
        let Some(id) = api.functions_named(function).next() else { return };
        for (slot, argument) in api.functions[id].signature.parameters.iter().zip(arguments) {
            self.value(&api.usages[slot.id].variable_name, argument, least, 0);
        }
    }

    /// Adds what there is to say of a value named `what`. Only of the main call's own arguments may
    /// that weigh more than `least`.
    fn value(&mut self, what: &str, value: &Value, least: Weight, depth: usize) {
        const DEEPEST: usize = 3;
        let mut add = |weight: Weight, phrase: String| {
            let weight = if least == Weight::Argument { weight } else { weight.max(least) };
            self.phrases.push((weight, format!("with_{phrase}")));
        };
        match value {
            Value::Null => add(Weight::Extreme, format!("null_{what}")),
            Value::Constants(names) => add(Weight::Argument, names.join("_and_")),
            Value::Text(text) | Value::Bytes(text) => {
                let weight = if text.is_empty() { Weight::Extreme } else { Weight::Argument };
                // Only the first few say more than the calls before do.
                for (phrase, nth) in text_in_words(what, &text.0).into_iter().zip(0..) {
                    add(if nth < 3 { weight } else { Weight::Detail }, phrase);
                }
            }
            Value::Integer(..0) => add(Weight::Extreme, format!("negative_{what}")),
            Value::Integer(small @ 2..=20) => add(Weight::SmallNumber, format!("{what}_{small}")),
            Value::Integer(_)
            | Value::Bits(_)
            | Value::Wide(_)
            | Value::Real(_)
            | Value::Character(_) => {
                add(
                    Weight::Number,
                    short(value)
                        .map_or(format!("large_{what}"), |number| format!("{what}_{number}")),
                );
            }
            Value::Stream(mode, _) => {
                add(Weight::Argument, format!("{mode:?}_{what}").to_lowercase())
            }
            Value::Cast(_, inner) => self.value(what, inner, least, depth),
            Value::Members(members) => {
                for (name, member) in members {
                    self.value(name, member, least.max(Weight::Setting), depth);
                }
            }
            Value::Elements(elements) => add(Weight::Number, elements_in(what, elements.len())),
            Value::AddressOf(place) | Value::ValueOf(place) if depth < DEEPEST => {
                let Some(Part::Name(root)) = place.first() else { return };
                match self.values.get(root.as_str()).copied() {
                    Some((Some(Value::Pattern) | None, Some(count))) => {
                        add(Weight::Number, format!("room_for_{count}_in_{what}"));
                    }
                    Some((Some(Value::Elements(_)), Some(count))) => {
                        add(Weight::Number, elements_in(what, count));
                    }
                    Some((Some(value), _)) => self.value(what, value, least, depth + 1),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Adds what the steps before the main call do, with the latest first.
    fn history(&mut self, steps: &[Step]) {
        let mut calls = BTreeMap::new();
        for step in steps.iter().rev() {
            let mut add = |weight: Weight, phrase: String| self.phrases.push((weight, phrase));
            match step {
                Step::FailAllocation(1) => add(Weight::Fault, "without_memory".into()),
                Step::FailAllocation(nth) => {
                    add(Weight::Fault, format!("when_{}_allocation_fails", ordinal(*nth)))
                }
                Step::StubFails { stub, call: 1, .. } => {
                    add(Weight::Fault, format!("when_{}_fails", stub_name(self.api, stub)))
                }
                Step::StubFails { stub, call, .. } => {
                    add(
                        Weight::Fault,
                        format!("when_{}_{}_fails", ordinal(*call), stub_name(self.api, stub)),
                    );
                }
                Step::StubReturns { stub, value } => {
                    let value = short(value).unwrap_or_else(|| "a_value".into());
                    add(
                        Weight::Setting,
                        format!("when_{}_returns_{value}", stub_name(self.api, stub)),
                    );
                }
                Step::StubWrites { stub, .. } => {
                    add(Weight::Setting, format!("with_data_from_{}", stub_name(self.api, stub)))
                }
                Step::OverwriteStorage { block: 0, offset, .. } => {
                    add(Weight::Setting, format!("with_data_at_{offset:#x}"))
                }
                Step::OverwriteStorage { block, .. } => {
                    add(Weight::Setting, format!("with_changed_block_{block}"))
                }
                Step::GiveStdin(text) => {
                    self.value("input", &Value::Text(text.clone()), Weight::Setting, 0)
                }
                Step::Set { place, value } => {
                    self.value(&last_name(place), value, Weight::Setting, 0)
                }
                Step::Make { name, value: Some(value), .. } => {
                    self.value(name, value, Weight::Detail, 0)
                }
                Step::Call { function, arguments, .. } => {
                    add(Weight::EarlierCall, format!("after_{function}"));
                    *calls.entry(function).or_insert(0) += 1;
                    self.arguments(function, arguments, Weight::Detail);
                }
                _ => {}
            }
        }
        for (function, count) in calls.into_iter().filter(|(_, count)| *count > 1) {
            self.phrases.push((Weight::EarlierCall, format!("after_{count}_calls_of_{function}")));
        }
    }
}

fn elements_in(what: &str, count: usize) -> String {
    format!("{count}_{}_in_{what}", if count == 1 { "element" } else { "elements" })
}

/// A callback goes by its member's name alone.
fn stub_name<'a>(api: &'a Api, stub: &'a str) -> &'a str {
    let id = api.stub_named(stub);
    let holder = api.usages.iter().find(|usage| usage.callback.is_some() && usage.callback == id);
    holder.map(|usage| &*usage.variable_name).filter(|name| !name.is_empty()).unwrap_or(stub)
}

/// The innermost member, or else the variable.
fn last_name(place: &[Part]) -> String {
    let names = place.iter().rev().filter_map(|part| match part {
        Part::Name(name) => words(name.as_bytes()).last(),
        _ => None,
    });
    names.into_iter().next().unwrap_or("value").trim_matches('_').into()
}

/// A number or a constant in words, if those are few.
fn short(value: &Value) -> Option<String> {
    match value {
        Value::Constants(names) => Some(names.join("_and_")),
        Value::Null => Some("null".into()),
        Value::Real(digits) if !digits.parse().is_ok_and(f64::is_finite) => {
            Some(in_words(&expression(value)))
        }
        Value::Integer(_) | Value::Bits(_) | Value::Real(_) | Value::Character(_) => {
            let written = expression(value).replace('.', " point ");
            let words = in_words(written.strip_suffix(" point 0").unwrap_or(&written));
            let digits = words.bytes().filter(u8::is_ascii_digit).count();
            (!words.is_empty() && digits <= MOST_DIGITS).then_some(words)
        }
        _ => None,
    }
}

/// `steps` are those after the main call, whose result is in the variable `result`.
fn outcome(steps: &[Step], success: Success, result: Option<&str>) -> String {
    let checks = steps.iter().map_while(|step| match step {
        Step::Check { that, is } => Some((that, is)),
        _ => None,
    });
    let checks: Vec<_> = checks.filter(|(_, is)| **is != Expected::Anything).collect();
    let is_output = |(that, _): &&(&Probe, _)| {
        matches!(that, Probe::Output | Probe::File(_) | Probe::Stream(_))
    };
    let says_more = |(that, _): &&(&Probe, _)| **that != Probe::StubCallCount;
    let check = checks.iter().find(is_output).or(checks.iter().find(says_more)).or(checks.first());
    let Some(&(that, is)) = check else { return outcome_of_getter(steps) };

    let value = match is {
        Expected::Equal(value) | Expected::Unsigned(value) => Some(value),
        _ => None,
    };
    let text = match value {
        Some(Value::Text(text) | Value::Bytes(text)) => Some(&text.0[..]),
        _ => None,
    };
    let said =
        text.map(|text| in_words(&String::from_utf8_lossy(text))).filter(|words| !words.is_empty());
    let number = value.and_then(short);
    match that {
        Probe::Output if text == Some(b"") => "prints_nothing".into(),
        Probe::Output => format!("prints_{}", said.unwrap_or_else(|| "text".into())),
        Probe::Stream(_) | Probe::File(_) if text == Some(b"") => "writes_nothing".into(),
        Probe::Stream(_) | Probe::File(_) => {
            format!("writes_{}", said.unwrap_or_else(|| "data".into()))
        }
        Probe::FileSize(_) if value == Some(&Value::Integer(-1)) => "removes_a_file".into(),
        Probe::FileSize(_) => "leaves_a_file".into(),
        Probe::ExitStatus => format!("exits_with_{}", number.unwrap_or_default()),
        Probe::AllocatedBlocks if value == Some(&Value::Integer(0)) => "leaves_no_blocks".into(),
        Probe::AllocatedBlocks => format!("leaves_{}_blocks", number.unwrap_or_default()),
        Probe::StubCallCount if value == Some(&Value::Integer(0)) => "calls_no_stub".into(),
        Probe::StubCallCount => "calls_stubs".into(),
        Probe::StubCalls | Probe::StubCall(_) => {
            format!("calls_{}", text.and_then(|log| words(log).next()).unwrap_or("no_stub"))
        }
        Probe::Place(place) if matches!(&place[..], [Part::Name(root)] if Some(root.as_str()) == result) => {
            returned(is, said, number, success)
        }
        Probe::Place(place) => {
            let member = last_name(place);
            match (is, number) {
                (Expected::True, _) => format!("leaves_{member}_true"),
                (Expected::False, _) => format!("leaves_{member}_false"),
                (_, Some(number)) => format!("leaves_{member}_{number}"),
                (_, None) => format!("sets_{member}"),
            }
        }
    }
}

/// For a call that shows nothing by itself, what the first getter after it gives.
fn outcome_of_getter(steps: &[Step]) -> String {
    for (at, step) in steps.iter().enumerate() {
        if let Step::Call { function, result, .. } = step {
            let result = result.as_ref().map(|variable| variable.name.as_str());
            let getter = if function.len() > LONGEST_GETTER { "getter" } else { function };
            return format!("then_{getter}_{}", outcome(&steps[at + 1..], Success::Any, result));
        }
    }
    "ends_normally".into()
}

fn returned(
    is: &Expected,
    said: Option<String>,
    number: Option<String>,
    success: Success,
) -> String {
    let what = match (is, success) {
        (
            Expected::Equal(Value::Integer(..0)) | Expected::Negative,
            Success::NotNegative | Success::Zero,
        ) => {
            return "fails".into();
        }
        (Expected::Equal(Value::Integer(0)), Success::Zero) => return "succeeds".into(),
        (Expected::Equal(Value::Integer(..0)) | Expected::Negative, _) => {
            "a_negative_number".into()
        }
        (Expected::Positive, _) => "a_positive_number".into(),
        (Expected::True, _) => "true".into(),
        (Expected::False, _) => "false".into(),
        (Expected::NotNull, _) => "an_object".into(),
        (Expected::Pointer(pointer), _) => {
            pointer.place().map_or("an_object".into(), |place| last_name(place))
        }
        (Expected::Equal(Value::Text(_)), _) => said.unwrap_or_else(|| "a_text".into()),
        _ => number.unwrap_or_else(|| "a_large_number".into()),
    };
    format!("returns_{what}")
}
