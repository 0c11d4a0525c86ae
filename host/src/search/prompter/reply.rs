//! Reads the tests in a language model's reply.
//!
//! The model is given a JSON schema, but a server may ignore it, and a reply has been paid for
//! either way. So anything is accepted whose meaning is clear: `{"Input": "1 2"}` does as well as
//! `{"values": [1, 2]}`. A test with a part that cannot be read is dropped whole.

use serde_json::Value as Json;

use super::form::{Field, Form, Stdin};
use crate::model::field::parse_numeral;
use crate::model::input::{File, Input};
use crate::model::suite::is_plain_file_name;
use crate::model::value::{Number, Scalar, Value};
use crate::services::llm::{Object, salvage};

/// The keys under which models put the output that they expect, in the form that [`member`] takes.
const PREDICTION_KEYS: [&str; 5] =
    ["expectedstdout", "expectedoutput", "stdout", "output", "expected"];
/// A JSON float of such a magnitude was most likely written as an integer too large for 64 bits.
const HUGE_INTEGERS: std::ops::Range<f64> = 1e18..1e30;

/// A test that a model proposed.
pub struct Proposal {
    pub input: Input,
    /// The stdout that the model expects.
    pub prediction: Option<String>,
}

pub fn proposals(reply: &str, form: &Form) -> Vec<Proposal> {
    salvage(reply, |object| read_test(object, form))
}

/// Returns `None` if the object is not a test, or if a part of it cannot be read.
fn read_test(object: &Object, form: &Form) -> Option<Proposal> {
    let fields = match &form.stdin {
        Some(Stdin::Record { fields }) => &fields[..],
        _ => &[],
    };
    // A model may leave out the key `stdin`, and give the record's fields as the test itself.
    let bare_record = is_record(object, fields).then(|| Json::Object(object.clone()));
    // Input that does not name a channel goes to the first one that the subject has.
    let mut unnamed = member(object, &["input"]).or(bare_record.as_ref());
    let mut part = |subject_has_it: bool, keys: &[&str]| {
        if !subject_has_it {
            return None;
        }
        let fallback = unnamed.take();
        member(object, keys).or(fallback)
    };
    let stdin = part(form.stdin.is_some(), &["stdin"]);
    let values = part(form.values.is_some(), &["values"]);
    let arguments = part(form.args, &["args", "arguments"]);
    let files = part(form.files, &["files"]);
    let prediction = member(object, &PREDICTION_KEYS).and_then(Json::as_str).map(String::from);

    let is_test = if form.takes_input() {
        stdin.is_some() || values.is_some() || arguments.is_some() || files.is_some()
    } else {
        prediction.is_some()
    };
    if !is_test {
        return None;
    }
    let mut input = Input::default();
    if let Some(stdin) = stdin {
        input.stdin = read_stdin(stdin, fields)?;
    }
    if let Some(values) = values {
        input.values = read_list(values, read_value)?;
    }
    if let Some(arguments) = arguments {
        input.arguments = read_list(arguments, read_text)?;
    }
    if let Some(files) = files {
        input.files = read_files(files)?;
    }
    input.make_runnable();
    Some(Proposal { input, prediction })
}

/// Looks up the first of `keys` that has a value other than null. The object's keys are compared in
/// lower case and without separators, so `expectedstdout` finds `Expected_Stdout`.
fn member<'a>(object: &'a Object, keys: &[&str]) -> Option<&'a Json> {
    for wanted in keys {
        for (key, value) in object {
            if key.to_lowercase().replace(['_', '-', ' '], "") == *wanted && !value.is_null() {
                return Some(value);
            }
        }
    }
    None
}

/// Whether the object holds the record's fields by name, or else holds just as many numbers.
fn is_record(object: &Object, fields: &[Field]) -> bool {
    let has_names = fields.iter().all(|field| object.contains_key(&field.name));
    let has_numbers = object.len() == fields.len() && object.values().all(Json::is_number);
    !fields.is_empty() && (has_names || has_numbers)
}

/// Reads a string, a number, a Boolean or `{"hex": "..."}` as the bytes that the subject gets.
fn read_text(json: &Json) -> Option<Vec<u8>> {
    match json {
        Json::String(text) => Some(text.clone().into()),
        Json::Number(number) => Some(numeral(number).into()),
        Json::Bool(flag) => Some(u8::from(*flag).to_string().into()),
        Json::Object(object) => hex::decode(object.get("hex")?.as_str()?.replace(' ', "")).ok(),
        Json::Null | Json::Array(_) => None,
    }
}

/// Writes a number out. A huge integer keeps its digits, because `%d` would read `1e23` as 1.
fn numeral(number: &serde_json::Number) -> String {
    match number.as_f64() {
        Some(real) if number.is_f64() && HUGE_INTEGERS.contains(&real.abs()) => {
            format!("{real:.0}")
        }
        _ => number.to_string(),
    }
}

/// Reads the items of an array, the words of a string, or a single item.
fn read_list<T>(json: &Json, read_item: fn(&Json) -> Option<T>) -> Option<Vec<T>> {
    match json {
        Json::Array(items) => items.iter().map(read_item).collect(),
        Json::String(text) => text.split_whitespace().map(|word| read_item(&word.into())).collect(),
        item => Some(vec![read_item(item)?]),
    }
}

/// Reads a number as the widest type of its kind. The subject converts it to the type it asks for.
fn read_value(json: &Json) -> Option<Value> {
    let numeral = read_text(json)?;
    let is_integer = numeral.strip_prefix(b"-").unwrap_or(&numeral).iter().all(u8::is_ascii_digit);
    Some(match parse_numeral(&numeral)? {
        // An integer beyond 64 bits is taken to mean the largest or smallest one.
        Number::Real(real) if is_integer => {
            Value::new(Scalar::LONG, Number::Int((real as i64).into()))
        }
        number @ Number::Int(_) => Value::new(Scalar::LONG, number),
        number @ Number::Real(_) => Value::new(Scalar::Double, number),
    })
}

/// Reads stdin. An array or a record becomes one line, with spaces between its items.
fn read_stdin(json: &Json, fields: &[Field]) -> Option<Vec<u8>> {
    let items: Vec<_> = match json {
        Json::Array(items) => items.iter().collect(),
        Json::Object(object) if is_record(object, fields) => {
            let by_name: Option<_> = fields.iter().map(|field| object.get(&field.name)).collect();
            by_name.unwrap_or_else(|| object.values().collect())
        }
        _ => return read_text(json),
    };
    let words: Vec<_> = items.into_iter().map(read_text).collect::<Option<_>>()?;
    let mut line = words.join(&b' ');
    line.push(b'\n');
    Some(line)
}

/// Reads `[{"name": "a", "content": "x"}]` or `{"a": "x"}`. The names must be distinct, and must
/// not lead out of the test's folder.
fn read_files(json: &Json) -> Option<Vec<File>> {
    let named: Vec<_> = match json {
        Json::Object(files) => {
            files.iter().map(|(name, content)| (name.as_str(), content)).collect()
        }
        Json::Array(files) => files
            .iter()
            .map(|file| Some((file["name"].as_str()?, &file["content"])))
            .collect::<Option<_>>()?,
        _ => return None,
    };
    let mut files: Vec<File> = Vec::new();
    for (name, content) in named {
        if !is_plain_file_name(name) || files.iter().any(|file| file.name == name) {
            return None;
        }
        files.push(File { name: name.into(), content: read_text(content)? });
    }
    Some(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reply: &str, form: &Form) -> Vec<String> {
        proposals(reply, form).iter().map(|proposal| form.spell(&proposal.input)).collect()
    }

    #[test]
    fn each_channel_is_read_and_a_test_with_an_unusable_part_is_dropped() {
        let form =
            Form { stdin: Some(Stdin::Bytes), values: Some("number"), args: true, files: true };
        let reply = r#"{"tests": [
            {"args": ["-v", 7], "files": [{"name": "in", "content": "x"}], "stdin": {"hex": "a5 5a"},
             "values": [-1, 0.5, "nan", true, 99999999999999999999999]},
            {"files": [{"name": "../out", "content": ""}]}, {"values": ["many"]}, {"stdin": {"hex": "a"}},
            {"stdin": {"type": "string"}}]}"#;
        let kept = r#"{"args":["-v","7"],"files":[{"name":"in","content":"x"}],"stdin":{"hex":"a55a"},"values":[-1,0.5,"nan",1,9223372036854775807]}"#;
        assert_eq!(read(reply, &form), [kept]);
    }

    #[test]
    fn a_record_is_written_in_the_order_that_the_subject_reads_it() {
        let fields = ["plan", "age"].map(|name| Field { name: name.into(), kind: "string" }).into();
        let form = Form { stdin: Some(Stdin::Record { fields }), ..Form::default() };
        let reply = r#"[{"stdin": {"age": 9, "plan": "x"}}, {"plan": "y", "age": 1, "output": ""}, {"x": 1, "y": 2}, {"x": 1}]"#;
        assert_eq!(
            read(reply, &form),
            [r#"{"stdin":"x 9\n"}"#, r#"{"stdin":"y 1\n"}"#, r#"{"stdin":"1 2\n"}"#]
        );
    }

    #[test]
    fn a_bare_input_goes_to_the_only_channel() {
        let form = Form { values: Some("integer"), ..Form::default() };
        assert_eq!(
            read(r#"{"input": "1 2"} {"Input": [3]} {"stdin": "4"}"#, &form),
            [r#"{"values":[1,2]}"#, r#"{"values":[3]}"#]
        );
    }
}
