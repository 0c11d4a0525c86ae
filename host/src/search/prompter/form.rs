//! The form that a language model fills in for each test: one entry for each input channel.
//!
//! A model gets inputs right more often if it need not format them. So for a subject that calls
//! `scanf("%d %d", &width, &height)`, it is asked for `{"stdin": {"width": 3, "height": 4}}`. The
//! form becomes a JSON schema, and the prompt templates describe it by the field names used here.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::exec::{Executor, Request};
use crate::model::input::{Channel, File, Input, InputChannels};
use crate::model::run::{Limits, Read, Token, Want};
use crate::model::value::Value;
use crate::services::llm::schema::{any_of, list, list_of_exactly, object, plain};
use crate::sys::text::Text;

/// A subject that reads more fields than this is offered a list instead of a record.
const MAX_FIELDS: usize = 12;

/// One thing that the subject reads from stdin.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Field {
    pub name: String,
    /// Its JSON type.
    pub kind: &'static str,
}

/// How a model may give stdin. Text and hexadecimal are always allowed too, so that it can write
/// bad input.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(tag = "form", rename_all = "lowercase")]
pub enum Stdin {
    #[default]
    Text,
    /// The same, for a subject that reads raw bytes.
    Bytes,
    /// As an object, for a subject that reads a fixed series of fields.
    Record { fields: Vec<Field> },
    /// As a list of this JSON type, for a subject that reads numbers in a loop.
    Numbers { kind: &'static str },
}

impl Stdin {
    fn schema(&self) -> Json {
        let structured = match self {
            Self::Text | Self::Bytes => return text_or_hex([]),
            Self::Record { fields } => {
                object(fields.iter().map(|field| (field.name.as_str(), plain(field.kind))))
            }
            Self::Numbers { kind } => list(plain(kind)),
        };
        text_or_hex([structured])
    }
}

/// A channel that the subject does not have is `None` or `false`.
#[derive(Clone, Default, Serialize)]
pub struct Form {
    pub stdin: Option<Stdin>,
    /// The JSON type of a value.
    pub values: Option<&'static str>,
    pub args: bool,
    pub files: bool,
}

impl Form {
    /// Works out the form, which takes one run of the subject if it reads stdin. `variables_of`
    /// gives the names of the variables that a read fills, where the source shows them.
    pub fn learn(
        channels: InputChannels,
        executor: &mut Executor,
        variables_of: impl Fn(&Read) -> Option<Vec<String>>,
    ) -> Result<Self> {
        let stdin = if channels.stdin { Some(learn_stdin(executor, variables_of)?) } else { None };
        let value_kind = if channels.real_values { "number" } else { "integer" };
        Ok(Self {
            stdin,
            values: channels.values.then_some(value_kind),
            args: channels.arguments,
            files: channels.files,
        })
    }

    pub fn takes_input(&self) -> bool {
        self.stdin.is_some() || self.values.is_some() || self.args || self.files
    }

    /// The JSON schema of a reply with `count` tests. A count of 0 leaves the number to the model.
    pub fn schema(&self, count: usize) -> Json {
        let mut members = Vec::new();
        if self.args {
            members.push(("args", list(text_or_hex([]))));
        }
        if self.files {
            members
                .push(("files", list(object([("name", string()), ("content", text_or_hex([]))]))));
        }
        if let Some(stdin) = &self.stdin {
            members.push(("stdin", stdin.schema()));
        }
        if let Some(kind) = self.values {
            members.push(("values", list(plain(kind))));
        }
        // This comes last, so that the model has written the input before it predicts the output.
        members.push(("expected_stdout", string()));
        let test = object(members);
        let tests = if count == 0 { list(test) } else { list_of_exactly(count, test) };
        object([("tests", tests)])
    }

    /// Writes an input as a model would, so that a prompt can show it as an example.
    pub fn spell(&self, input: &Input) -> String {
        let mut members = Map::new();
        if self.args {
            let arguments = input.arguments.iter().map(|argument| text_to_json(argument));
            members.insert("args".into(), arguments.collect());
        }
        if self.files {
            members.insert("files".into(), input.files.iter().map(file_to_json).collect());
        }
        if self.stdin.is_some() {
            members.insert("stdin".into(), text_to_json(&input.stdin));
        }
        if self.values.is_some() {
            members.insert("values".into(), input.values.iter().map(value_to_json).collect());
        }
        Json::Object(members).to_string()
    }
}

/// The schema of a string.
fn string() -> Json {
    plain("string")
}

/// The schema of any bytes, or of one of the `other` forms that stand for some.
fn text_or_hex(other: impl IntoIterator<Item = Json>) -> Json {
    any_of(other.into_iter().chain([string(), object([("hex", string())])]))
}

fn text_to_json(bytes: &[u8]) -> Json {
    json!(Text(bytes.to_vec()))
}

fn file_to_json(file: &File) -> Json {
    json!({"name": file.name, "content": text_to_json(&file.content)})
}

/// JSON has no NaN or infinity, so those become strings.
fn value_to_json(value: &Value) -> Json {
    let decimal = value.decimal();
    serde_json::from_str(&decimal).unwrap_or(Json::String(decimal))
}

/// Finds out how the subject reads stdin, by running it on a series of 3s and watching its reads.
/// A 3 suits every kind of field. If it is taken as a count, it makes a loop show by repeating.
fn learn_stdin(
    executor: &mut Executor,
    variables_of: impl Fn(&Read) -> Option<Vec<String>>,
) -> Result<Stdin> {
    let probe = Input { stdin: b"3\n".repeat(2 * MAX_FIELDS), ..Input::default() };
    let request = Request { reads: true, ..Request::plain(Limits::QUICK) };
    let mut reads = executor.run_one(&probe, &request)?.reads;
    reads.retain(|read| read.channel == Channel::Stdin);
    if reads.is_empty() {
        return Ok(Stdin::Text);
    }
    let kinds_by_read: Option<Vec<_>> = reads.iter().map(field_kinds).collect();
    let Some(kinds_by_read) = kinds_by_read else {
        let takes_bytes = reads.iter().any(|read| matches!(read.want, Want::Bytes(_)));
        return Ok(if takes_bytes { Stdin::Bytes } else { Stdin::Text });
    };

    let kinds = kinds_by_read.concat();
    let sites: BTreeSet<_> = reads.iter().map(|read| read.site).collect();
    let has_loop = sites.len() < reads.len();
    Ok(if !has_loop && kinds.len() <= MAX_FIELDS {
        Stdin::Record { fields: name_fields(&reads, kinds_by_read, variables_of) }
    } else if kinds.contains(&"string") {
        Stdin::Text
    } else if kinds.contains(&"number") {
        Stdin::Numbers { kind: "number" }
    } else {
        Stdin::Numbers { kind: "integer" }
    })
}

/// The JSON type of each field that a read takes. Returns `None` unless the read is by a format of
/// decimal numbers and words with only white space between them.
fn field_kinds(read: &Read) -> Option<Vec<&'static str>> {
    let Want::Format(tokens) = &read.want else { return None };
    let mut kinds = Vec::new();
    for token in tokens.iter() {
        match token {
            Token::Space => {}
            Token::Integer { radix: 10 } => kinds.push("integer"),
            Token::Real => kinds.push("number"),
            Token::Word { .. } => kinds.push("string"),
            _ => return None,
        }
    }
    Some(kinds)
}

/// Names each field after the variable that it is read into, or else by its number.
fn name_fields(
    reads: &[Read],
    kinds_by_read: Vec<Vec<&'static str>>,
    variables_of: impl Fn(&Read) -> Option<Vec<String>>,
) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for (read, kinds) in reads.iter().zip(kinds_by_read) {
        let variables =
            variables_of(read).filter(|names| names.len() == kinds.len()).unwrap_or_default();
        for (index, kind) in kinds.into_iter().enumerate() {
            let name = match variables.get(index) {
                Some(variable) if is_free_name(variable, &fields) => variable.clone(),
                _ => format!("field {}", fields.len() + 1),
            };
            fields.push(Field { name, kind });
        }
    }
    fields
}

/// The name `hex` is reserved, because an object with that key stands for raw bytes.
fn is_free_name(name: &str, fields: &[Field]) -> bool {
    !name.is_empty() && name != "hex" && fields.iter().all(|field| field.name != name)
}
