//! Which values a parameter takes.

use std::sync::Arc;

use serde::Deserialize;

use super::api::Callable;
use super::expressions::written;
use super::value::{Real, Value};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Unknown,
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    /// The least and the greatest number, and whether it is a float. No test leaves this range.
    Range(Real, Real, bool),
    /// One of these, and nothing else.
    Choice(Vec<Value>),
    /// One of these, or another value of the same type.
    Like(Vec<Value>),
    List(Box<Shape>),
    Set(Box<Shape>),
    /// A tuple of any length.
    Tuple(Box<Shape>),
    /// A tuple with one item of each shape.
    Fixed(Vec<Shape>),
    Dict(Box<[Shape; 2]>),
    /// A dictionary with these keys.
    Record(Vec<(String, Shape)>),
    /// A function with such a result.
    Function(Box<Shape>),
    Union(Vec<Shape>),
    /// An object of the class with this key, or of a subclass. The API says what makes one.
    Object(String),
    /// The result of this function, which is not the project's own.
    Made(Arc<Callable>),
}

impl Shape {
    /// Whether a type checker would let the value pass, as far as its outermost level goes.
    /// `maker` is the function whose result it is, if it is one.
    pub fn admits(&self, value: &Value, maker: Option<&Callable>) -> bool {
        match (self, value) {
            (Self::Unknown, _) => true,
            (Self::Union(options), _) => options.iter().any(|each| each.admits(value, maker)),
            (Self::Choice(options), _) => options.contains(value),
            (Self::Like(examples), _) => {
                let kind = std::mem::discriminant(value);
                examples.iter().any(|example| std::mem::discriminant(example) == kind)
            }
            (Self::Made(function), _) => maker.is_some_and(|maker| {
                maker.name == function.name || maker.module() == function.module()
            }),
            (Self::Object(class), _) => maker.is_some_and(|maker| maker.makes.contains(class)),
            (Self::Fixed(shapes), Value::Tuple(items)) => shapes.len() == items.len(),
            (Self::None, Value::None)
            | (Self::Bool, Value::Bool(_))
            | (Self::Int | Self::Float | Self::Range(..), Value::Int(_))
            | (Self::Int, Value::LongInt(_))
            | (Self::Float | Self::Range(_, _, true), Value::Float(_))
            | (Self::Str, Value::Text(_))
            | (Self::Bytes, Value::Bytes(_))
            | (Self::List(_), Value::List(_))
            | (Self::Set(_), Value::Set(_))
            | (Self::Tuple(_), Value::Tuple(_))
            | (Self::Dict(_) | Self::Record(_), Value::Dict(_))
            | (Self::Function(_), Value::Lambda(_) | Value::Name(_)) => true,
            _ => false,
        }
    }

    /// The shape of a container's part with this index, in the order of [`Value::for_each_part`].
    pub fn of_part(&self, container: &Value, index: usize) -> &Self {
        const UNKNOWN: &Shape = &Shape::Unknown;
        match (self, container) {
            (Self::Union(options), _) => options
                .iter()
                .find(|option| option.admits(container, None))
                .map_or(UNKNOWN, |option| option.of_part(container, index)),
            _ if !self.admits(container, None) => UNKNOWN,
            (Self::List(item) | Self::Set(item) | Self::Tuple(item) | Self::Function(item), _) => {
                item
            }
            (Self::Fixed(shapes), _) => &shapes[index],
            (Self::Dict(shapes), _) => &shapes[index % 2],
            (Self::Record(_), _) if index.is_multiple_of(2) => &Self::Str,
            (Self::Record(fields), Value::Dict(pairs)) => {
                let field = fields.iter().find(|(key, _)| pairs[index / 2][0] == Value::text(key));
                field.map_or(UNKNOWN, |(_, shape)| shape)
            }
            _ => UNKNOWN,
        }
    }

    /// Whether it, or any shape within it, is one of those that `is_meant` picks.
    pub fn holds(&self, is_meant: &dyn Fn(&Self) -> bool) -> bool {
        is_meant(self)
            || match self {
                Self::List(item) | Self::Set(item) | Self::Tuple(item) => item.holds(is_meant),
                Self::Fixed(shapes) | Self::Union(shapes) => {
                    shapes.iter().any(|each| each.holds(is_meant))
                }
                Self::Dict(shapes) => shapes.iter().any(|each| each.holds(is_meant)),
                _ => false,
            }
    }

    /// The shape as a type hint, for a model to read. `module` is the one that is under test.
    pub fn hint(&self, module: &str) -> String {
        let hints = |shapes: &[Self], separator| {
            let mut hints: Vec<_> = shapes.iter().map(|shape| shape.hint(module)).collect();
            hints.dedup();
            hints.join(separator)
        };
        match self {
            Self::Unknown => "Any".into(),
            Self::None => "None".into(),
            Self::Bool => "bool".into(),
            Self::Int => "int".into(),
            Self::Float => "float".into(),
            Self::Str => "str".into(),
            Self::Bytes => "bytes".into(),
            Self::Range(least, most, is_real) => {
                let kind = if *is_real { "float" } else { "int" };
                format!("{kind} from {} to {}", least.get(), most.get())
            }
            Self::Choice(options) => {
                let options: Vec<_> = options.iter().map(|each| written(each, module)).collect();
                format!("Literal[{}]", options.join(", "))
            }
            Self::Like(examples) if matches!(examples[..], [Value::Int(_), ..]) => "int".into(),
            Self::Like(_) => "str".into(),
            Self::List(item) => format!("list[{}]", item.hint(module)),
            Self::Set(item) => format!("set[{}]", item.hint(module)),
            Self::Tuple(item) => format!("tuple[{}, ...]", item.hint(module)),
            Self::Fixed(shapes) => {
                let items: Vec<_> = shapes.iter().map(|shape| shape.hint(module)).collect();
                format!("tuple[{}]", items.join(", "))
            }
            Self::Dict(shapes) => {
                format!("dict[{}, {}]", shapes[0].hint(module), shapes[1].hint(module))
            }
            Self::Record(fields) => {
                let field =
                    |(key, shape): &(String, Self)| format!("{key:?}: {}", shape.hint(module));
                format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(", "))
            }
            Self::Function(result) => format!("Callable[..., {}]", result.hint(module)),
            Self::Union(options) => hints(options, " | "),
            Self::Object(class) => class.rsplit(':').next().unwrap_or_default().into(),
            Self::Made(function) if function.receiver.is_some() => "datetime.date".into(),
            Self::Made(function) => written(&Value::Name(function.name.clone()), module),
        }
    }
}
