//! The C that an operand stands for, so that a proof's reason can speak of `item->size` and not of
//! `_12`. It is `None` where that would be long or would mislead.

use super::builder::Builder;
use super::names::variable_of;
use crate::frontend::c::gimple::syntax::{Base, Callee, Expression, Operand, Reference, Step};
use crate::frontend::c::gimple::tokens::declared_name;
use crate::model::program::Kind;

const LONGEST: usize = 80;

/// A variable's name without the number that gcc adds to a static one.
pub fn source_name(word: &str) -> &str {
    let name = declared_name(word).unwrap_or_default();
    name.split('.').next().unwrap_or(name)
}

/// Puts a text in parentheses, unless it is a single operand.
fn enclosed(text: String) -> String {
    let mut depth = 0;
    let has_operator = text.chars().any(|letter| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        depth == 0 && letter == ' '
    });
    if has_operator { format!("({text})") } else { text }
}

impl<'a> Builder<'a> {
    /// Remembers what a temporary was computed from.
    pub fn describe(&mut self, name: &'a str, expression: &Expression<'a>) {
        if let Some(text) = self.expression_text(expression).filter(|text| text.len() <= LONGEST) {
            self.texts.insert(name, text);
        }
    }

    pub fn text(&mut self, operand: &Operand<'a>) -> Option<String> {
        match *operand {
            Operand::Name { name, .. } => match variable_of(name) {
                variable if variable.is_empty() || variable.contains('.') => {
                    self.texts.get(name).cloned()
                }
                variable => Some(variable.into()),
            },
            Operand::Integer { value: 0, .. } if self.type_of(operand).kind == Kind::Pointer => {
                Some("NULL".into())
            }
            Operand::Integer { value, .. } => Some(value.to_string()),
            Operand::Real { is_negative, digits } => Some(format!(
                "{}{:?}",
                if is_negative { "-" } else { "" },
                digits.parse::<f64>().ok()?
            )),
            Operand::Address(ref reference @ Reference { base: Base::Text(_), .. })
            | Operand::Memory(ref reference) => self.reference_text(reference),
            Operand::Address(ref reference) => {
                Some(format!("&{}", self.reference_text(reference)?))
            }
        }
    }

    pub fn binary_text(
        &mut self,
        operator: &str,
        [left, right]: [&Operand<'a>; 2],
    ) -> Option<String> {
        let is_pointer = self.type_of(left).kind == Kind::Pointer;
        let (left, right) = (enclosed(self.text(left)?), enclosed(self.text(right)?));
        Some(match (operator, right.strip_prefix('-')) {
            ("+", Some(amount)) => format!("{left} - {amount}"),
            // gcc has turned the index into a number of bytes.
            ("+", None) if is_pointer => {
                let index = right.strip_prefix('(').and_then(|scaled| scaled.rsplit_once(" * "));
                format!("{left} + {}", index.map_or(&*right, |(index, _)| index))
            }
            ("/[ex]", _) => left,
            ("unord" | "__UNORDERED", _) if left == right => format!("isnan({left})"),
            _ if operator.contains(char::is_alphabetic) => return None,
            _ => format!("{left} {operator} {right}"),
        })
    }

    fn expression_text(&mut self, expression: &Expression<'a>) -> Option<String> {
        match expression {
            Expression::Plain(operand) | Expression::Cast(_, operand) => self.text(operand),
            Expression::Unary("~", operand) if self.type_of(operand).kind == Kind::Bool => {
                Some(format!("!{}", enclosed(self.text(operand)?)))
            }
            Expression::Unary(operator @ ("-" | "~"), operand) => {
                Some(format!("{operator}{}", enclosed(self.text(operand)?)))
            }
            Expression::Unary("__ABS", operand) => Some(format!("abs({})", self.text(operand)?)),
            Expression::Binary(operator, left, right) => self.binary_text(operator, [left, right]),
            Expression::Call(Callee::Operand(callee), arguments) => {
                let texts: Option<Vec<_>> = arguments.iter().map(|each| self.text(each)).collect();
                let list =
                    texts.map(|texts| texts.join(", ")).filter(|list| list.len() <= LONGEST / 2);
                Some(format!("{}({})", self.text(callee)?, list.as_deref().unwrap_or("...")))
            }
            _ => None,
        }
    }

    fn reference_text(&mut self, reference: &Reference<'a>) -> Option<String> {
        let mut is_pointer = false;
        let mut text = match &reference.base {
            Base::Declared(word) => {
                Some(source_name(word).to_owned()).filter(|name| !name.is_empty())?
            }
            Base::Text(text) => format!("\"{text}\""),
            Base::Pointed { pointer, offset: 0, .. } => {
                let pointer = self.text(pointer)?;
                match pointer.split_once(" + ") {
                    Some((array, index)) if !array.contains(['(', '[']) => {
                        format!("{array}[{index}]")
                    }
                    _ => {
                        is_pointer = true;
                        enclosed(pointer)
                    }
                }
            }
            Base::Pointed { .. } => return None,
        };
        for step in &reference.path {
            text = match (step, is_pointer) {
                (Step::Member(""), _) => continue,
                (Step::Member(name), true) => format!("{text}->{name}"),
                (Step::Member(name), false) => format!("{text}.{name}"),
                (Step::Index(index), true) => format!("(*{text})[{}]", self.text(index)?),
                (Step::Index(index), false) => format!("{text}[{}]", self.text(index)?),
            };
            is_pointer = false;
        }
        Some(if is_pointer { format!("*{text}") } else { text })
    }
}
