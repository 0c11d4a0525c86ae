//! In a recording of format 1, a model's test of a module is a list of numbers and lines of text.
//! The first number picked a function. The others, and the lines, were drawn on for its arguments.

use super::api::{Api, Passing};
use super::case::TestCase;
use super::shape::Shape;
use super::value::{Call, Real, Value};
use crate::model::input::Input;
use crate::model::value::Number;

const DEEPEST: usize = 4;

struct Supply<'a> {
    numbers: std::slice::Iter<'a, crate::model::value::Value>,
    lines: std::slice::Split<'a, u8, fn(&u8) -> bool>,
}

/// The first call that an input stood for. It is `None` if that needs an object, since what those
/// were drawn from is no longer known.
pub fn first_call(input: &Input, api: &Api) -> Option<TestCase> {
    let is_line_feed: fn(&u8) -> bool = |&byte| byte == b'\n';
    let mut supply =
        Supply { numbers: input.values.iter(), lines: input.stdin.split(is_line_feed) };
    let function = api.targets.get(supply.choose(api.targets.len()))?;
    let mut call = Call::of(function);
    for parameter in function.parameters.iter().filter(|each| each.kind != Passing::Keywords) {
        if parameter.kind == Passing::Rest {
            call.args.extend(supply.several(&parameter.shape, 0)?);
        } else if !parameter.is_optional || supply.goes_on() {
            let value = supply.value(&parameter.shape, 0)?;
            match parameter.kind {
                Passing::Positional => call.args.push(value),
                Passing::Either if !parameter.is_optional => call.args.push(value),
                _ => call.keywords.push((parameter.name.clone(), value)),
            }
        }
    }
    function.receiver.is_none().then(|| TestCase::of(call))
}

impl Supply<'_> {
    fn number(&mut self) -> Number {
        self.numbers.next().map_or(Number::Int(0), |value| value.number())
    }

    fn choose(&mut self, options: usize) -> usize {
        usize::from(self.number().int() as u8) % options.max(1)
    }

    fn goes_on(&mut self) -> bool {
        self.choose(256) != 0
    }

    /// A NUL stood for a line break.
    fn line(&mut self) -> Vec<u8> {
        let line = self.lines.next().unwrap_or_default();
        line.iter().map(|&byte| if byte == 0 { b'\n' } else { byte }).collect()
    }

    fn several(&mut self, shape: &Shape, depth: usize) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        while depth < DEEPEST && self.goes_on() {
            items.push(self.value(shape, depth + 1)?);
        }
        Some(items)
    }

    fn value(&mut self, shape: &Shape, depth: usize) -> Option<Value> {
        Some(match shape {
            Shape::None => Value::None,
            Shape::Bool => Value::Bool(self.choose(2) == 1),
            Shape::Int | Shape::Range(_, _, false) => Value::Int(self.number().int() as i64),
            Shape::Float | Shape::Range(..) => Value::Float(Real::new(self.number().real())),
            Shape::Str => Value::Text(self.line()),
            Shape::Bytes => Value::Bytes(self.line()),
            Shape::Choice(options) => options.get(self.choose(options.len()))?.clone(),
            Shape::Union(options) => {
                let option = options.get(self.choose(options.len()))?;
                self.value(option, depth)?
            }
            Shape::List(item) => Value::List(self.several(item, depth)?),
            Shape::Set(item) => Value::Set(self.several(item, depth)?),
            Shape::Tuple(item) => Value::Tuple(self.several(item, depth)?),
            Shape::Fixed(shapes) => Value::Tuple(
                shapes.iter().map(|shape| self.value(shape, depth + 1)).collect::<Option<_>>()?,
            ),
            Shape::Dict(shapes) => {
                let mut pairs = Vec::new();
                while depth < DEEPEST && self.goes_on() {
                    pairs.push([
                        self.value(&shapes[0], depth + 1)?,
                        self.value(&shapes[1], depth + 1)?,
                    ]);
                }
                Value::Dict(pairs)
            }
            Shape::Function(result) => Value::Lambda(Box::new(self.value(result, depth + 1)?)),
            _ => return None,
        })
    }
}
