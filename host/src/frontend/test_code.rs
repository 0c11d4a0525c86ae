//! Tests of functions as code in the subject's own language, which is how a model reads and writes
//! them. Code is only ever parsed here. What runs is the input that it has been read into.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::calls::StepOutcome;
use crate::model::input::Input;

/// In bytes. The code of a longer test is refused without being parsed.
pub const LONGEST_CODE: usize = 1 << 17;

pub trait TestCode {
    /// All that a test may use.
    fn declarations(&self) -> Result<Vec<Declaration>>;

    /// The calls of each input, without checks. An input comes with what became of its steps, if
    /// that is known.
    fn write(&self, tests: &[(&Input, &[StepOutcome])]) -> Result<Vec<String>>;

    /// Reads the code of each test.
    fn read(&self, tests: &[&str]) -> Result<Vec<ReadTest>>;
}

/// A function, a type, a constant or the like.
#[derive(Clone, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub text: String,
    pub role: Role,
    /// In a language whose functions fail by an exception, the counters of its returns.
    pub return_counters: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A function that brings an object into a state in which it can be used.
    SetsUp,
    /// A function that is given a text or bytes.
    TakesData,
    OtherFunction,
    /// Anything but a function under test.
    Support,
}

#[derive(Default)]
pub struct ReadTest {
    /// What could be read. There are several if the code holds calls that one input cannot.
    pub inputs: Vec<Input>,
    pub mistakes: Vec<Mistake>,
}

/// A statement that could not be read. Prompt templates use the names of these fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mistake {
    pub statement: String,
    pub reason: String,
}

impl Mistake {
    /// The statement is quoted on one line, and only its start if it is long.
    pub fn new(statement: &str, reason: impl Into<String>) -> Self {
        const LONGEST_QUOTE: usize = 120;
        let mut statement = statement.split_whitespace().collect::<Vec<_>>().join(" ");
        if statement.len() > LONGEST_QUOTE {
            statement.truncate(statement.floor_char_boundary(LONGEST_QUOTE));
            statement.push_str(" [...]");
        }
        Self { statement, reason: reason.into() }
    }
}

impl ReadTest {
    pub fn refused(code: &str, reason: impl Into<String>) -> Self {
        Self { inputs: Vec::new(), mistakes: vec![Mistake::new(code, reason)] }
    }
}
