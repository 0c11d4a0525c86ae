//! Turns a foreign test into an input, by running the subject to learn which types it asks for.

use anyhow::Result;

use super::{Executor, Request};
use crate::model::field::parse_numeral;
use crate::model::input::{File, Input, InputChannels};
use crate::model::run::Limits;
use crate::model::suite::StoredInput;
use crate::model::value::{Number, Scalar, Value};

/// Each run corrects at least one type, and most correct all.
const MOST_RUNS: usize = 64;
const RAW_FILE_NAME: &str = "in.txt";

pub enum ImportedTest {
    Typed(StoredInput),
    /// A fuzzer's bytes, which mean whatever the subject reads.
    Raw(Vec<u8>),
}

enum Supply {
    Number(Number),
    /// As many values as its bytes are enough for.
    Memory(Vec<u8>),
}

pub fn fit_input(
    test: &ImportedTest,
    channels: InputChannels,
    executor: &mut Executor,
) -> Result<Input> {
    let (mut input, mut supplies) = (Input::default(), Vec::new());
    match test {
        ImportedTest::Typed(stored) => {
            let supply = |value: &String| match value.strip_prefix("hex:") {
                Some(digits) => hex::decode(digits).ok().map(Supply::Memory),
                None => parse_numeral(value.as_bytes()).map(Supply::Number),
            };
            supplies.extend(stored.values.iter().filter_map(supply));
            input.stdin = stored.stdin.0.clone();
            input.arguments = stored.args.iter().map(|argument| argument.0.clone()).collect();
            input.files = stored
                .files
                .iter()
                .map(|(name, text)| File { name: name.clone(), content: text.0.clone() })
                .collect();
            for (name, value) in &stored.env {
                input.set_variable(name.as_bytes(), value.0.clone());
            }
        }
        ImportedTest::Raw(bytes) if channels.values => supplies.push(Supply::Memory(bytes.clone())),
        ImportedTest::Raw(bytes) if channels.stdin || !channels.arguments => {
            input.stdin = bytes.clone()
        }
        ImportedTest::Raw(bytes) if channels.files => {
            input.arguments.push(RAW_FILE_NAME.into());
            input.files.push(File { name: RAW_FILE_NAME.into(), content: bytes.clone() });
        }
        ImportedTest::Raw(bytes) => {
            let words = bytes
                .split(|&byte| byte == 0)
                .next()
                .unwrap_or_default()
                .split(|&byte| byte == b' ');
            input.arguments = words.filter(|word| !word.is_empty()).map(<[u8]>::to_vec).collect();
        }
    }

    let mut types = Vec::new();
    for _ in 0..if supplies.is_empty() { 0 } else { MOST_RUNS } {
        let mut tried = Input { values: values(&supplies, &types), ..input.clone() };
        tried.make_runnable();
        let request = Request { counts: true, ..Request::plain(Limits::FULL) };
        let run = executor.run_to_end(std::slice::from_ref(&tried), &request)?.remove(0);
        input.values = run.as_read(&tried).values;
        let asked: Vec<_> = input.values.iter().map(|value| value.scalar).collect();
        if types.starts_with(&asked) || run.types.is_none() {
            break;
        }
        types = asked;
    }
    Ok(input)
}

/// Where no type is known yet, memory is taken byte by byte, which gives the subject the most to ask for.
fn values(supplies: &[Supply], types: &[Scalar]) -> Vec<Value> {
    let mut values = Vec::new();
    for supply in supplies {
        match supply {
            Supply::Number(number @ Number::Int(_)) => {
                values.push(Value::new(Scalar::LONG, *number))
            }
            Supply::Number(number) => values.push(Value::new(Scalar::Double, *number)),
            Supply::Memory(bytes) => {
                let mut rest = &bytes[..];
                while let scalar = types.get(values.len()).copied().unwrap_or(Scalar::BYTE)
                    && let Some(memory) = rest.split_off(..usize::from(scalar.bytes()))
                {
                    values.push(Value::from_memory(scalar, memory));
                }
            }
        }
    }
    values
}
