//! The values that a test passes and expects. docs/formats.md shows their form in JSON.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::api::{Callable, Parameter};

/// A float that is equal to itself, even if it is NaN. In JSON it is text, which loses nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Real(u64);

impl Real {
    pub fn new(real: f64) -> Self {
        Self(if real.is_nan() { f64::NAN } else { real }.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl TryFrom<String> for Real {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self::new)
    }
}

impl From<Real> for String {
    fn from(real: Real) -> Self {
        crate::model::value::Number::Real(real.get()).to_string()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Float(Real),
    /// The digits of an integer that has more than 64 bits.
    #[serde(rename = "int")]
    LongInt(String),
    Bytes(#[serde(with = "hex")] Vec<u8>),
    Tuple(Vec<Value>),
    Set(Vec<Value>),
    Dict(Vec<[Value; 2]>),
    /// Something that a module holds, such as `datetime:timezone.utc` or `units:Unit.GRAM`.
    Name(String),
    /// A function that takes anything, and always gives this.
    Lambda(Box<Value>),
    /// The result of an earlier step.
    Result(usize),
    Call(Box<Call>),
    #[serde(untagged)]
    None,
    #[serde(untagged)]
    Bool(bool),
    #[serde(untagged)]
    Int(i64),
    /// A `str` as UTF-8. An edit may break that for a moment, until the test is made runnable.
    #[serde(untagged)]
    Text(#[serde(with = "utf8")] Vec<u8>),
    #[serde(untagged)]
    List(Vec<Value>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// Only its name is stored. The rest is known once the test is bound to an API.
    #[serde(with = "by_name")]
    pub function: Arc<Callable>,
    /// The object of a method or an operator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keywords: Vec<(String, Value)>,
}

impl Call {
    pub fn of(function: &Arc<Callable>) -> Self {
        Self { function: Arc::clone(function), on: None, args: Vec::new(), keywords: Vec::new() }
    }

    /// The object, the arguments and the values of the keywords, in this order.
    pub fn operands(&self) -> impl Iterator<Item = &Value> {
        self.on.iter().chain(&self.args).chain(self.keywords.iter().map(|(_, value)| value))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let keywords = self.keywords.iter_mut().map(|(_, value)| value);
        self.on.iter_mut().chain(&mut self.args).chain(keywords)
    }

    /// The parameter that gets an operand. The object has none.
    pub fn parameter_of(&self, operand: usize) -> Option<&Parameter> {
        let position = operand.checked_sub(self.on.iter().len())?;
        match position.checked_sub(self.args.len()) {
            None => self.function.parameter_at(position),
            Some(keyword) => self.function.parameter_named(&self.keywords.get(keyword)?.0),
        }
    }

    /// The arguments that have a parameter, each with that.
    pub fn arguments(&self) -> impl Iterator<Item = (&Parameter, &Value)> {
        let operands = self.operands().enumerate();
        operands.filter_map(|(index, value)| Some((self.parameter_of(index)?, value)))
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn call(call: Call) -> Self {
        Self::Call(Box::new(call))
    }

    /// The items of a list, a tuple or a set.
    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => Some(items),
            _ => None,
        }
    }

    /// Visits the values that lie directly within it. For a dictionary, keys and values alternate.
    pub fn for_each_part<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => {
                items.iter().for_each(visit)
            }
            Self::Dict(pairs) => pairs.iter().flatten().for_each(visit),
            Self::Lambda(result) => visit(result),
            Self::Call(call) => call.operands().for_each(visit),
            _ => {}
        }
    }

    pub fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => items.iter_mut().collect(),
            Self::Dict(pairs) => pairs.iter_mut().flatten().collect(),
            Self::Lambda(result) => vec![result],
            Self::Call(call) => call.operands_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// Visits it, and then all within it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.for_each_part(&mut |part| part.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        for part in self.parts_mut() {
            part.walk_mut(visit);
        }
    }

    pub fn any(&self, holds: impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |value| found = found || holds(value));
        found
    }

    /// Whether it needs no earlier step, and so can be copied into any test.
    pub fn stands_alone(&self) -> bool {
        !self.any(|value| matches!(value, Self::Result(_)))
    }

    pub fn depth(&self) -> usize {
        let mut deepest = 0;
        self.for_each_part(&mut |part| deepest = deepest.max(part.depth()));
        1 + deepest
    }
}

mod utf8 {
    use super::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(text: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&String::from_utf8_lossy(text))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        String::deserialize(from).map(String::into_bytes)
    }
}

mod by_name {
    use super::{Arc, Callable, Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(function: &Arc<Callable>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&function.name)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Callable>, D::Error> {
        String::deserialize(from).map(|name| Arc::new(Callable { name, ..Callable::default() }))
    }
}

#[test]
fn every_kind_of_value_is_read_as_it_was_written() {
    let json = r#"[null,true,-3,"é",{"float":"nan"},{"int":"18446744073709551616"},{"bytes":"00ff"},{"tuple":[{"set":[1]}]},{"dict":[["a",{"lambda":0}]]},{"call":{"function":"a:B.c","on":{"result":0},"args":[{"name":"a:E.X"}],"keywords":[["k","tuple"]]}}]"#;
    let value: Value = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!((value.depth(), value.stands_alone()), (4, false));
}
