//! The form in which a model is asked for a test: the subject's ways in, as a JSON schema and in words.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::exec::{Executor, Request};
use crate::model::input::{Channel, Input, InputChannels};
use crate::model::run::{Limits, Read, Token, Want};
use crate::services::llm::schema::{either, list, list_of_exactly, object, plain};
use crate::sys::text::Text;

const MOST_FIELDS: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Field {
    pub name: String,
    /// Its JSON type.
    pub kind: &'static str,
}

/// What stdin can be given as, beside plain text.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(tag = "form", rename_all = "lowercase")]
pub enum Stdin {
    #[default]
    Text,
    Bytes,
    Record {
        fields: Vec<Field>,
    },
    Numbers {
        kind: &'static str,
    },
}

#[derive(Clone, Default, Serialize)]
pub struct Form {
    pub stdin: Option<Stdin>,
    /// The JSON type of a value.
    pub values: Option<&'static str>,
    pub args: bool,
    pub files: bool,
}

impl Form {
    /// `targets` names the variables that a read fills.
    pub fn learn(
        channels: InputChannels,
        executor: &mut Executor,
        targets: impl Fn(&Read) -> Option<Vec<String>>,
    ) -> Result<Self> {
        Ok(Self {
            stdin: channels.stdin.then(|| learn_stdin(executor, targets)).transpose()?,
            values: channels.values.then_some(if channels.real_values {
                "number"
            } else {
                "integer"
            }),
            args: channels.arguments,
            files: channels.files,
        })
    }

    /// A count of 0 leaves the number of tests to the model.
    pub fn schema(&self, count: usize) -> Value {
        let text = || plain("string");
        let stdin = self.stdin.as_ref().map(|stdin| match stdin {
            Stdin::Text => text(),
            Stdin::Bytes => either(text(), object([("hex", text())])),
            Stdin::Record { fields } => {
                either(object(fields.iter().map(|field| (&*field.name, plain(field.kind)))), text())
            }
            Stdin::Numbers { kind } => either(list(plain(kind)), text()),
        });
        let members = [
            ("args", self.args.then(|| list(text()))),
            ("files", self.files.then(|| list(object([("name", text()), ("content", text())])))),
            ("stdin", stdin),
            ("values", self.values.map(|kind| list(plain(kind)))),
            // Last, so that the model has written the input before it predicts.
            ("expected_stdout", Some(text())),
        ];
        let test = object(members.into_iter().filter_map(|(name, schema)| Some((name, schema?))));
        object([("tests", if count == 0 { list(test) } else { list_of_exactly(count, test) })])
    }

    /// An input as a model would write it.
    pub fn spell(&self, input: &Input) -> String {
        let text = |bytes: &[u8]| json!(Text(bytes.to_vec()));
        let number = |value: &crate::model::value::Value| {
            serde_json::from_str(&value.decimal()).unwrap_or_else(|_| json!(value.decimal()))
        };
        let file = |file: &crate::model::input::File| json!({"name": file.name, "content": text(&file.content)});
        let members: [(_, Option<Value>); 4] = [
            (
                "args",
                self.args.then(|| input.arguments.iter().map(|argument| text(argument)).collect()),
            ),
            ("files", self.files.then(|| input.files.iter().map(file).collect())),
            ("stdin", self.stdin.as_ref().map(|_| text(&input.stdin))),
            (
                "values",
                self.values.map(|_| input.values.iter().map(number).collect::<Vec<Value>>().into()),
            ),
        ];
        Value::Object(
            members.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect(),
        )
        .to_string()
    }
}

/// The JSON type of each field of a format whose fields only spaces part.
fn kinds(read: &Read) -> Option<Vec<&'static str>> {
    let Want::Format(tokens) = &read.want else { return None };
    let kind = |token: &Token| match token {
        Token::Integer { radix: 10 } => Some("integer"),
        Token::Real => Some("number"),
        Token::Word { .. } => Some("string"),
        _ => None,
    };
    tokens.iter().filter(|token| **token != Token::Space).map(kind).collect()
}

/// Answers every field with a 3, and watches the reads. A count of 3 shows a loop for what it is.
fn learn_stdin(
    executor: &mut Executor,
    targets: impl Fn(&Read) -> Option<Vec<String>>,
) -> Result<Stdin> {
    let probe = Input { stdin: b"3\n".repeat(2 * MOST_FIELDS), ..Input::default() };
    let request = Request { reads: true, ..Request::plain(Limits::QUICK) };
    let mut reads = executor.run_to_end(&[probe], &request)?.remove(0).reads;
    reads.retain(|read| read.channel == Channel::Stdin);
    let Some(formats) =
        reads.iter().map(kinds).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    else {
        let takes_bytes = reads.iter().any(|read| matches!(read.want, Want::Bytes(_)));
        return Ok(if takes_bytes { Stdin::Bytes } else { Stdin::Text });
    };
    let (all, sites) = (formats.concat(), BTreeSet::from_iter(reads.iter().map(|read| read.site)));
    if sites.len() < reads.len() || all.len() > MOST_FIELDS {
        return Ok(match () {
            () if all.contains(&"string") => Stdin::Text,
            () => {
                Stdin::Numbers { kind: if all.contains(&"number") { "number" } else { "integer" } }
            }
        });
    }
    let mut fields: Vec<Field> = Vec::new();
    for (read, kinds) in reads.iter().zip(formats) {
        let names = targets(read).filter(|names| names.len() == kinds.len()).unwrap_or_default();
        for (at, kind) in kinds.into_iter().enumerate() {
            let is_free = |name: &&String| {
                !matches!(name.as_str(), "" | "hex")
                    && fields.iter().all(|field| field.name != **name)
            };
            let name = names
                .get(at)
                .filter(is_free)
                .cloned()
                .unwrap_or_else(|| format!("field {}", fields.len() + 1));
            fields.push(Field { name, kind });
        }
    }
    Ok(Stdin::Record { fields })
}
