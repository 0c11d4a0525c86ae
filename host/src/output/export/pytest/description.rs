//! What the name of a test of Python says: its function, what that is given, and what comes of it.

use super::{format_1, script};
use crate::model::python::{
    Call, Callable, Check, Expected, Observation, Step, StoredTest, Target, Value, variable_for,
    written,
};
use crate::model::suite::Test;
use crate::output::export::naming::{Description, in_words, text_in_words};

/// Python's linters want a function's name in lower case.
pub fn describe(test: &Test) -> Description {
    let description = match &test.input.python {
        None => script::script_case(test).description,
        Some(stored) => describe_steps(stored, &test.input.stdin.0)
            .unwrap_or_else(|| format_1::describe(stored.code.as_deref().unwrap_or_default())),
    };
    Description {
        subject: description.subject.to_lowercase(),
        circumstances: description.circumstances.iter().map(|each| each.to_lowercase()).collect(),
        outcome: description.outcome.to_lowercase(),
    }
}

/// It is `None` unless the steps have been recorded in this run.
fn describe_steps(StoredTest { case, seen, .. }: &StoredTest, stdin: &[u8]) -> Option<Description> {
    let (main, call) = case.main_call()?;
    let mut circumstances = Vec::new();
    if case.steps.iter().any(|step| matches!(step, Step::Leave(Some(_)))) {
        circumstances.push("with_an_exception_in_its_block".into());
    }
    // An object that has a variable is described by the call that made it.
    let made = |value: &Value| match value {
        Value::Result(step) => case.steps[*step].call().cloned().map_or(Value::None, Value::call),
        other => other.clone(),
    };
    let mut phrases: Vec<_> = call
        .arguments()
        .map(|(parameter, value)| in_phrases(&parameter.name, &made(value)))
        .collect();
    // An option that a test sets is what that test is about.
    let positional = call.args.len().min(phrases.len());
    phrases.rotate_left(positional);
    phrases.extend(call.on.iter().map(|object| match made(object) {
        Value::Call(maker) => of_arguments(&maker),
        other => in_phrases("value", &other),
    }));
    phrases.extend((!stdin.is_empty()).then(|| text_in_words("stdin", stdin)));
    circumstances.extend(best_first(phrases).map(|phrase| format!("with_{phrase}")));

    let earlier =
        case.calls().rev().filter(|(index, call)| *index < main && !call.function.is_constructor);
    let mut after: Vec<_> =
        earlier.map(|(_, call)| format!("after_{}", member_in_words(&call.function))).collect();
    after.dedup();
    circumstances.splice(..0, after);

    let words = [variable_for(call.function.class()), member_in_words(&call.function)];
    let subject = format!("test_{}", words.join("_").trim_start_matches('_'));
    let raising = seen.iter().find(|step| step.raises.is_some());
    Some(Description {
        subject,
        circumstances,
        outcome: outcome(call, raising.or(seen.get(main))?),
    })
}

/// The first phrase of each list, then the second of each, and so on.
fn best_first(lists: Vec<Vec<String>>) -> impl Iterator<Item = String> {
    let mut ranked: Vec<_> =
        lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, phrase)| phrase)
}

fn member_in_words(function: &Callable) -> String {
    match function.member().trim_matches('_').rsplit_once('.') {
        Some((property, "setter")) => format!("setting_{property}"),
        Some((property, _)) => format!("deleting_{property}"),
        None => variable_for(operator_in_words(function.member())),
    }
}

/// Python's names for its special methods are mostly abbreviations.
fn operator_in_words(member: &str) -> &str {
    const WORDS: &str = "lt:less_than le:at_most eq:equal ne:not_equal gt:greater_than ge:at_least \
        add:plus sub:minus mul:times truediv:divided floordiv:floor_divided mod:modulo pow:power \
        radd:added_to rsub:subtracted_from rmul:multiplying iadd:add_in_place \
        isub:subtract_in_place imul:multiply_in_place neg:negated pos:unary_plus len:length \
        getitem:get_item setitem:set_item delitem:delete_item getattr:get_attribute \
        setattr:set_attribute iter:iterated aiter:iterated enter:entered aenter:entered \
        getstate:pickled reduce:pickled setstate:unpickled";
    let special = member.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    let pairs = WORDS.split_whitespace().filter_map(|pair| pair.split_once(':'));
    pairs.into_iter().find(|(name, _)| Some(*name) == special).map_or(member, |(_, words)| words)
}

fn of_arguments(call: &Call) -> Vec<String> {
    best_first(
        call.arguments().map(|(parameter, value)| in_phrases(&parameter.name, value)).collect(),
    )
    .collect()
}

/// What an argument is like, such as `count_3` or `empty_name`. The most telling comes first.
fn in_phrases(name: &str, value: &Value) -> Vec<String> {
    let name = name.trim_matches('_');
    let of_length = |length: usize| match length {
        0 => format!("empty_{name}"),
        _ => format!("{name}_of_length_{length}"),
    };
    match value {
        Value::Bytes(bytes) => text_in_words(name, bytes),
        Value::Text(text) if text.is_ascii() => text_in_words(name, text),
        Value::Text(text) => {
            let ascii: Vec<_> = text.iter().copied().filter(u8::is_ascii).collect();
            let rest = text_in_words(name, &ascii).into_iter().filter(|it| it.contains("_in_"));
            [format!("non_ascii_{name}")].into_iter().chain(rest).collect()
        }
        Value::Bool(true) => vec![name.into()],
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => {
            let listed: Vec<_> = items.iter().filter_map(scalar_in_words).collect();
            let whole = (matches!(items.len(), 1..=3) && listed.len() == items.len())
                .then(|| format!("{name}_{}", listed.join("_")));
            whole.into_iter().chain([of_length(items.len())]).collect()
        }
        Value::Dict(pairs) => {
            let keys = pairs.iter().filter_map(|[key, _]| scalar_in_words(key));
            keys.map(|key| format!("{key}_in_{name}")).chain([of_length(pairs.len())]).collect()
        }
        Value::Call(made) => {
            // A sum, such as that of today and a day, is named for what it starts from.
            let start = match &made.on {
                Some(Value::Call(object)) if made.function.defined_as.is_none() => object,
                _ => made,
            };
            let class = start.function.makes.first().unwrap_or(&start.function.name);
            // An object of the standard library that is made of one value, as a file is, is like that.
            let only = made.args.first().filter(|_| made.args.len() == 1);
            let named = made.keywords.iter().map(|(name, value)| in_phrases(name, value));
            let parts = made.args.iter().map(scalar_in_words).collect::<Option<Vec<_>>>();
            let whole = parts
                .filter(|parts| parts.len() > 1)
                .map(|parts| vec![format!("{name}_{}", parts.join("_"))]);
            let inner =
                only.map(|value| in_phrases(name, value)).into_iter().chain(whole).chain(named);
            let own = made.function.defined_as.is_some().then(|| of_arguments(made));
            let phrases = own.unwrap_or_else(|| best_first(inner.collect()).collect());
            phrases.into_iter().chain([format!("{}_as_{name}", variable_for(class))]).collect()
        }
        other => Vec::from_iter(scalar_in_words(other).map(|words| format!("{name}_{words}"))),
    }
}

/// It is `None` for a value that a few words do not give.
fn scalar_in_words(value: &Value) -> Option<String> {
    const MOST_DIGITS: usize = 8;
    let literal = || written(value, "");
    let words = match value {
        Value::Name(name) => variable_for(name),
        Value::Float(real) if !real.get().is_finite() => in_words(&String::from(*real)),
        Value::Int(_) | Value::Float(_) if literal().len() > MOST_DIGITS => return None,
        Value::Float(_) => in_words(&literal().trim_end_matches(".0").replace('.', " point ")),
        Value::None | Value::Bool(_) | Value::Int(_) => in_words(&literal()),
        // A text of more words would be cut short, and so say something that is not true.
        Value::Text(text)
            if text
                .split(|it| !it.is_ascii_alphanumeric())
                .filter(|word| !word.is_empty())
                .count()
                <= 4 =>
        {
            let text = str::from_utf8(text).ok().filter(|text| text.is_ascii())?;
            in_words(text)
        }
        _ => return None,
    };
    (!words.is_empty()).then_some(words)
}

fn outcome(call: &Call, seen: &Observation) -> String {
    if let Some(exception) = &seen.raises {
        return format!("raises_{}", variable_for(exception));
    }
    let returns_nothing = |check: &&Check| {
        check.of == Target::Result
            && check.way.is_empty()
            && check.expected == Expected::Is(Value::None)
    };
    let Some(check) =
        seen.checks.iter().find(|check| !returns_nothing(check)).or(seen.checks.first())
    else {
        return "ends_normally".into();
    };
    let value = match &check.expected {
        Expected::Equals(value) | Expected::Is(value) | Expected::Approx(value) => Some(value),
        _ => None,
    };
    match check.of {
        Target::Printed => {
            format!("prints_{}", value.and_then(scalar_in_words).unwrap_or("a_text".into()))
        }
        Target::Operand(at) => {
            let attribute = check.way.iter().find_map(|part| part.strip_prefix('.')).map(in_words);
            let parameter = call.parameter_of(at).map(|parameter| parameter.name.clone());
            format!("changes_{}", parameter.or(attribute).unwrap_or("it".into()))
        }
        _ if call.function.is_constructor => "is_made".into(),
        _ if call.function.member() == "__hash__" && value.is_some() => {
            "equals_that_of_a_twin".into()
        }
        _ => {
            let class = call.function.makes.first().map(|class| with_article(&variable_for(class)));
            let words = value.filter(|_| check.way.is_empty()).map(result_in_words);
            let verb = if seen.then.is_some() { "gives" } else { "returns" };
            format!("{verb}_{}", words.or(class).unwrap_or("a_value".into()))
        }
    }
}

fn with_article(noun: &str) -> String {
    format!("{}_{noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

fn result_in_words(value: &Value) -> String {
    let counted = |count: usize| match count {
        0 => "no_items".into(),
        1 => "one_item".into(),
        _ => format!("{count}_items"),
    };
    scalar_in_words(value).unwrap_or_else(|| match value {
        Value::Text(text) | Value::Bytes(text) if text.is_empty() => "empty".into(),
        Value::Text(_) => "a_text".into(),
        Value::Bytes(_) => "bytes".into(),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => counted(items.len()),
        Value::Dict(pairs) => counted(pairs.len()),
        Value::Call(made) => with_article(&variable_for(&made.function.name)),
        _ => "a_number".into(),
    })
}
