//! The tests in a model's reply. A server may ignore the schema, so near spellings count too.

use serde_json::Value as Json;

use super::form::{Field, Form, Stdin};
use crate::model::field::parse_numeral;
use crate::model::input::{File, Input};
use crate::model::suite::is_plain_file_name;
use crate::model::value::{Number, Scalar, Value};
use crate::services::llm::{Object, salvage};

const PREDICTIONS: [&str; 5] = ["expectedstdout", "expectedoutput", "stdout", "output", "expected"];

pub struct Proposal {
    pub input: Input,
    /// The stdout that the model expects.
    pub prediction: Option<String>,
}

pub fn proposals(reply: &str, form: &Form) -> Vec<Proposal> {
    salvage(reply, |object| test(object, form))
}

/// The first of the keys that is there, whatever its case and punctuation.
fn member<'a>(object: &'a Object, keys: &[&str]) -> Option<&'a Json> {
    let is = |key: &str, wanted: &str| key.to_lowercase().replace(['_', '-', ' '], "") == wanted;
    keys.iter().find_map(|wanted| {
        Some(object.iter().find(|(key, value)| is(key, wanted) && !value.is_null())?.1)
    })
}

fn test(object: &Object, form: &Form) -> Option<Proposal> {
    let fields = match &form.stdin {
        Some(Stdin::Record { fields }) => &fields[..],
        _ => &[],
    };
    let bare = is_record(object, fields).then(|| Json::Object(object.clone()));
    // What is only called the input goes to the subject's first way in.
    let mut unnamed = member(object, &["input"]).or(bare.as_ref());
    let mut part = |is_taken: bool, keys: &[&str]| {
        is_taken.then(|| unnamed.take()).and_then(|unnamed| member(object, keys).or(unnamed))
    };
    let parts @ [stdin, values, arguments, files] = [
        part(form.stdin.is_some(), &["stdin"]),
        part(form.values.is_some(), &["values"]),
        part(form.args, &["args", "arguments"]),
        part(form.files, &["files"]),
    ];
    let prediction = member(object, &PREDICTIONS).and_then(Json::as_str).map(String::from);
    let takes_input = form.stdin.is_some() || form.values.is_some() || form.args || form.files;
    if parts.iter().all(Option::is_none) && (takes_input || prediction.is_none()) {
        return None;
    }
    let mut input = Input {
        variables: Vec::new(),
        stdin: stdin.map_or(Some(Vec::new()), |stdin| read_stdin(stdin, fields))?,
        values: items(values, |item| value(&text(item)?))?,
        arguments: items(arguments, text)?,
        files: files.map_or(Some(Vec::new()), read_files)?,
    };
    input.make_runnable();
    Some(Proposal { input, prediction })
}

/// By the fields' names, or else by their number.
fn is_record(object: &Object, fields: &[Field]) -> bool {
    let by_name = fields.iter().all(|field| object.contains_key(&field.name));
    !fields.is_empty()
        && (by_name || object.len() == fields.len() && object.values().all(Json::is_number))
}

fn text(json: &Json) -> Option<Vec<u8>> {
    match json {
        Json::String(text) => Some(text.clone().into()),
        // An integer beyond 64 bits arrives as a float, and must not turn into an exponent.
        Json::Number(number) => match number
            .as_f64()
            .filter(|real| number.is_f64() && (1e18..1e30).contains(&real.abs()))
        {
            Some(real) => Some(format!("{real:.0}").into()),
            None => Some(number.to_string().into()),
        },
        Json::Bool(flag) => Some(u8::from(*flag).to_string().into()),
        Json::Object(object) => hex::decode(object.get("hex")?.as_str()?.replace(' ', "")).ok(),
        Json::Null | Json::Array(_) => None,
    }
}

/// The items of a list, the words of a string, or a lone one. `None` if one of them is unreadable.
fn items<T>(json: Option<&Json>, read: impl Fn(&Json) -> Option<T>) -> Option<Vec<T>> {
    match json {
        None => Some(Vec::new()),
        Some(Json::Array(items)) => items.iter().map(read).collect(),
        Some(Json::String(words)) => {
            words.split_whitespace().map(|word| read(&word.into())).collect()
        }
        Some(lone) => Some(vec![read(lone)?]),
    }
}

/// The subject converts it to the type that it asks for. Beyond 64 bits, a whole number means the limit.
fn value(numeral: &[u8]) -> Option<Value> {
    let is_whole = numeral.strip_prefix(b"-").unwrap_or(numeral).iter().all(u8::is_ascii_digit);
    Some(match parse_numeral(numeral)? {
        Number::Real(real) if is_whole => {
            Value::new(Scalar::LONG, Number::Int((real as i64).into()))
        }
        number @ Number::Int(_) => Value::new(Scalar::LONG, number),
        number => Value::new(Scalar::Double, number),
    })
}

fn read_stdin(json: &Json, fields: &[Field]) -> Option<Vec<u8>> {
    let words: Vec<_> = match json {
        Json::Array(items) => items.iter().collect(),
        Json::Object(object) if is_record(object, fields) => {
            let named: Option<_> = fields.iter().map(|field| object.get(&field.name)).collect();
            named.unwrap_or_else(|| object.values().collect())
        }
        _ => return text(json),
    };
    let words: Vec<_> = words.into_iter().map(text).collect::<Option<_>>()?;
    Some([words.join(&b' '), b"\n".into()].concat())
}

fn read_files(json: &Json) -> Option<Vec<File>> {
    let named: Vec<_> = match json {
        Json::Object(files) => {
            files.iter().map(|(name, content)| (name.as_str(), content)).collect()
        }
        _ => json
            .as_array()?
            .iter()
            .map(|file| Some((file["name"].as_str()?, &file["content"])))
            .collect::<Option<_>>()?,
    };
    let mut files: Vec<File> = Vec::new();
    for (name, content) in named {
        let is_free = is_plain_file_name(name) && files.iter().all(|file| file.name != name);
        files.push(File { name: is_free.then(|| name.into())?, content: text(content)? });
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
    fn each_way_in_is_read_and_a_test_with_an_unusable_part_is_dropped() {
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
    fn a_bare_input_goes_to_the_only_way_in() {
        let form = Form { values: Some("integer"), ..Form::default() };
        assert_eq!(
            read(r#"{"input": "1 2"} {"Input": [3]} {"stdin": "4"}"#, &form),
            [r#"{"values":[1,2]}"#, r#"{"values":[3]}"#]
        );
    }
}
