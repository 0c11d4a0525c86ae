//! Makes calls, and values of a shape.

use std::sync::Arc;

use super::examples::Examples;
use crate::model::python::{Api, Call, Callable, Parameter, Passing, Real, Shape, Value};
use crate::model::value::{Number, Scalar};
use crate::search::corpus::Corpus;
use crate::search::strategies::dictionary::Dictionary;
use crate::sys::rng::Rng;

/// From this depth on, containers are empty and optional arguments are left out.
const SHALLOW: usize = 4;
/// An object that needs others more deeply than this cannot be made.
const DEEPEST: usize = 7;

pub struct Drawer<'a> {
    pub api: &'a Api,
    pub corpus: &'a Corpus,
    pub examples: &'a Examples,
    pub dictionary: &'a Dictionary,
    pub rng: Rng,
}

/// Where a value is to go.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// The nearest of the project's functions. Its constants are the likeliest to matter.
    pub function: &'a Callable,
    pub parameter: Option<&'a Parameter>,
    pub depth: usize,
}

impl Destination<'_> {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

impl Drawer<'_> {
    /// A call of a function with all that it needs, and with some of what it can do without.
    pub fn call(&mut self, function: &Arc<Callable>, outer: Option<Destination>) -> Option<Call> {
        let is_own = function.defined_as.is_some();
        let to = Destination {
            function: outer.filter(|_| !is_own).map_or(function, |outer| outer.function),
            parameter: None,
            depth: outer.map_or(0, |outer| outer.depth + 1),
        };
        if to.depth > DEEPEST {
            return None;
        }
        let mut call = Call::of(function);
        if let Some(receiver) = &function.receiver {
            call.on = Some(self.receiver(function, receiver, to)?);
        }
        let example =
            self.rng.below(4 * function.parameters.first().map_or(0, |it| it.examples.len()));
        let odds = self.rng.one_of([2, 4, 4, 12]);
        for parameter in &function.parameters {
            if let Some([value]) = parameter.examples.get(example).map(Vec::as_slice) {
                self.pass(&mut call, parameter, value.clone(), to);
            } else if !parameter.is_optional {
                let value = self.argument(parameter, to)?;
                self.pass(&mut call, parameter, value, to);
            } else if to.depth < SHALLOW && self.rng.one_in(odds) {
                for _ in 0..=self.rng.small(3) * usize::from(parameter.kind == Passing::Rest) {
                    let value = self.argument(parameter, to)?;
                    self.pass(&mut call, parameter, value, to);
                }
            }
        }
        Some(call)
    }

    /// An object for a method. If possible, it is one whose class has not overridden that.
    fn receiver(&mut self, method: &Callable, shape: &Shape, to: Destination) -> Option<Value> {
        let object = self.value(shape, to)?;
        let (Shape::Object(class), true) = (shape, method.is_overridden_for(maker_of(&object)))
        else {
            return Some(object);
        };
        let fits =
            |maker: &&Arc<Callable>| !method.is_overridden_for(Some(maker)) && !maker.is_entered;
        let makers: Vec<_> = self.api.makers_of(class).iter().filter(fits).collect();
        let maker = self.rng.pick(&makers).copied();
        Some(maker.and_then(|maker| self.call(maker, Some(to))).map_or(object, Value::call))
    }

    /// Adds an argument that the call lacks. An optional one goes by its name if it can.
    pub fn pass(&mut self, call: &mut Call, parameter: &Parameter, value: Value, to: Destination) {
        let function = Arc::clone(&call.function);
        let positional = || function.parameters.iter().filter(|each| each.has_position());
        let position = positional().take_while(|each| each.name != parameter.name).count();
        let has_name = parameter.is_optional || parameter.is_named || position != call.args.len();
        match parameter.kind {
            Passing::Keywords => {
                let word = String::from_utf8_lossy(&self.text(to)).into_owned();
                let is_name =
                    word.len() > 8 && word.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
                // No keyword of Python is that long.
                let name =
                    if is_name { word } else { self.rng.one_of(["key", "name", "size"]).into() };
                let is_free = function.parameters.iter().all(|each| each.name != name);
                if is_free && call.keywords.iter().all(|(known, _)| *known != name) {
                    call.keywords.push((name, value));
                }
            }
            Passing::Keyword => call.keywords.push((parameter.name.clone(), value)),
            Passing::Either if has_name => call.keywords.push((parameter.name.clone(), value)),
            _ => {
                // All that come before it must then go by their positions too.
                for earlier in positional().take(position).skip(call.args.len()) {
                    let named = call.keywords.iter().position(|(name, _)| *name == earlier.name);
                    let filler = named.map(|at| call.keywords.remove(at).1);
                    call.args
                        .push(filler.or_else(|| self.argument(earlier, to)).unwrap_or(Value::None));
                }
                call.args.push(value);
            }
        }
    }

    pub fn argument(&mut self, parameter: &Parameter, to: Destination) -> Option<Value> {
        let to = Destination { parameter: Some(parameter), ..to };
        if self.rng.one_in(4)
            && let Some(known) = self.examples.argument(&parameter.name, &mut self.rng)
            && parameter.shape.admits(known, maker_of(known))
        {
            return Some(known.clone());
        }
        let is_free = parameter.is_guessed && self.rng.one_in(8);
        self.value(if is_free { &Shape::Unknown } else { &parameter.shape }, to)
    }

    /// It is `None` for an object that nothing makes.
    pub fn value(&mut self, shape: &Shape, to: Destination) -> Option<Value> {
        Some(match shape {
            Shape::Unknown => self.anything(to),
            Shape::None => Value::None,
            Shape::Bool => Value::Bool(self.rng.one_in(2)),
            Shape::Int => Value::Int(self.number(Scalar::INT, to).int() as i64),
            Shape::Float => Value::Float(Real::new(self.number(Scalar::Double, to).real())),
            Shape::Str => Value::Text(self.text(to)),
            Shape::Bytes => Value::Bytes(self.bytes(to)),
            Shape::Range(least, most, is_real) => {
                // The ends of a range are where faults are likeliest, so they get half the draws.
                let inside = self.rng.below(1000);
                let share = self.rng.one_of([0, 1000, inside, inside]);
                let number = least.get() + (most.get() - least.get()) * share as f64 / 1000.0;
                if *is_real { Value::Float(Real::new(number)) } else { Value::Int(number as i64) }
            }
            Shape::Choice(options) | Shape::Like(options) => self.rng.pick(options)?.clone(),
            Shape::List(item) => Value::List(self.several(item, to)),
            Shape::Set(item) => Value::Set(self.several(item, to)),
            Shape::Tuple(item) => Value::Tuple(self.several(item, to)),
            Shape::Fixed(shapes) => Value::Tuple(
                shapes.iter().map(|shape| self.value(shape, to.deeper())).collect::<Option<_>>()?,
            ),
            Shape::Dict(shapes) => {
                Value::Dict((0..self.length(to)).filter_map(|_| self.pair(shapes, to)).collect())
            }
            Shape::Record(fields) => {
                let mut pairs = Vec::new();
                for (key, shape) in fields {
                    let value = self.value(shape, to.deeper()).filter(|_| !self.rng.one_in(8));
                    pairs.extend(value.map(|value| [Value::text(key), value]));
                }
                Value::Dict(pairs)
            }
            // A key or a converter must give something that depends on its argument.
            Shape::Function(result) if matches!(**result, Shape::Unknown) && self.rng.one_in(2) => {
                Value::Name(format!("builtins:{}", self.rng.one_of(["abs", "str", "len"])))
            }
            Shape::Function(result) => Value::Lambda(Box::new(self.value(result, to.deeper())?)),
            Shape::Union(options) => {
                // A linked structure must come to an end.
                let can_end = to.depth >= SHALLOW && shape.admits(&Value::None, None);
                let start = self.rng.below(options.len());
                let mut options = options.iter().cycle().skip(start).take(options.len());
                if can_end {
                    Value::None
                } else {
                    options.find_map(|option| self.value(option, to))?
                }
            }
            Shape::Object(class) => self.object(class, to)?,
            Shape::Made(function) => Value::call(self.call(function, Some(to))?),
        })
    }

    fn length(&mut self, to: Destination) -> usize {
        match self.rng.below(8) {
            _ if to.depth >= SHALLOW => 0,
            0 => 0,
            1 if to.depth == 0 => self.rng.small(16),
            _ => 1 + self.rng.below(3),
        }
    }

    fn several(&mut self, item: &Shape, to: Destination) -> Vec<Value> {
        // The items of one container are mostly of one type.
        let guess = self.rng.one_of([&Shape::Int, &Shape::Int, &Shape::Str, &Shape::Float, item]);
        let item = if matches!(item, Shape::Unknown) { guess } else { item };
        (0..self.length(to)).filter_map(|_| self.value(item, to.deeper())).collect()
    }

    pub fn pair(&mut self, [key, value]: &[Shape; 2], to: Destination) -> Option<[Value; 2]> {
        let guess = self.rng.one_of([&Shape::Str, &Shape::Str, &Shape::Int]);
        let key = if matches!(key, Shape::Unknown) { guess } else { key };
        Some([self.value(key, to.deeper())?, self.value(value, to.deeper())?])
    }

    fn object(&mut self, class: &str, to: Destination) -> Option<Value> {
        if !self.rng.one_in(4)
            && let Some(known) = self.examples.object(class, &mut self.rng)
        {
            return Some(known.clone());
        }
        // A maker that needs no object of its own is the likelier to lead anywhere.
        let makers = self.api.makers_of(class);
        let drawbacks = |maker: &&Arc<Callable>| {
            (maker.is_entered, maker.is_last_resort, maker.receiver.is_some())
        };
        let count = if self.rng.one_in(4) && to.depth == 0 { 1 } else { 6 };
        let maker = (0..count).filter_map(|_| self.rng.pick(makers)).min_by_key(drawbacks)?;
        self.call(maker, Some(to)).filter(|_| !maker.is_entered).map(Value::call)
    }

    /// A value of one of the commonest types.
    pub fn anything(&mut self, to: Destination) -> Value {
        let unknown = || Box::new(Shape::Unknown);
        let shape = match self.rng.below(24) {
            0..6 => Shape::Int,
            6..12 => Shape::Str,
            12..14 => Shape::Float,
            14 => Shape::None,
            15 => Shape::Bool,
            16..20 => Shape::List(unknown()),
            20 => Shape::Tuple(unknown()),
            21 => Shape::Dict(Box::default()),
            22 => Shape::Bytes,
            _ => {
                let class = self.rng.pick(&self.api.callables).and_then(|each| each.makes.first());
                class.map_or(Shape::None, |class| Shape::Object(class.clone()))
            }
        };
        self.value(&shape, to).unwrap_or(Value::None)
    }

    /// Mostly a small number, or one that the code near its destination holds.
    pub fn number(&mut self, scalar: Scalar, to: Destination) -> Number {
        if self.rng.one_in(3) {
            let group = to.function.constants.get(self.rng.small(to.function.constants.len()));
            let constant =
                group.and_then(|&group| self.rng.pick(&self.api.constants[group].numbers));
            if let Some(&constant) = constant {
                return constant.plus(Number::Int(self.rng.one_of([0, 0, 1, -1])));
            }
        }
        self.dictionary.number(scalar, &mut self.rng)
    }
}

/// The function whose result a value is that needs no earlier step.
pub fn maker_of(value: &Value) -> Option<&Callable> {
    match value {
        Value::Call(call) => Some(&call.function),
        _ => None,
    }
}
