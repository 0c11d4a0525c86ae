//! The code with which a stub writes its arguments to the log of calls.

use super::stubs::{StubWriter, argument};
use crate::model::api::{Class, ParameterRole, Promoted, TypeId, Types, VariadicRole};

/// A struct is shown if it has at most this many numbers, pointers and arrays in it.
const MOST_MEMBERS: usize = 12;

/// The arguments of `stub_call`.
#[derive(Default)]
pub struct LogEntry {
    /// The statements that must come first.
    pub before: Vec<String>,
    pub format: String,
    pub values: Vec<String>,
}

impl LogEntry {
    pub fn of(writer: &StubWriter) -> Self {
        let StubWriter { stub, .. } = writer;
        let count = stub.signature.parameters.len();
        let mut entry = Self::default();
        for index in 0..count {
            if index > 0 {
                entry.format += ", ";
            }
            match &stub.behaviour.variadic {
                Some(role) if index + 1 == count && stub.signature.is_variadic => {
                    entry.add_variadic(writer, index, role);
                }
                _ => entry.add_parameter(writer, index),
            }
        }
        entry
    }

    fn add(&mut self, format: &str, value: String) {
        self.format += format;
        self.values.push(value);
    }

    fn add_parameter(&mut self, writer: &StubWriter, index: usize) {
        let StubWriter { types, stub } = writer;
        let own = argument(index);
        let of = stub.signature.parameters[index].of;
        let is_whole = stub.behaviour.logs_contents;
        let bytes = if is_whole { "stub_data" } else { "stub_bytes" };
        let const_target = types.target(of).filter(|&target| types.is_const(target));
        match (stub.behaviour.parameters.get(index), const_target) {
            (Some(ParameterRole::Bits), _) if types.is_integer(of) => {
                self.add("0x%02llx", format!("(unsigned long long){own}"));
            }
            _ if types.scalar(of).is_some() => self.add_value(types, &own, of),
            (Some(ParameterRole::Text), _) => {
                let text = if is_whole { "stub_string" } else { "stub_text" };
                self.add("%s", format!("{text}((const char *){own})"));
            }
            (Some(ParameterRole::Sends(_) | ParameterRole::SendsBytes(_)), _) => {
                let size = writer.buffer_size(index).unwrap_or_default();
                self.add("%s", format!("{bytes}({own}, {size})"));
            }
            (Some(&ParameterRole::SendsSlice(data, length)), _)
                if types.members(of).len() > data.max(length) =>
            {
                let is_only_slice = !is_whole || types.members(of).len() == 2;
                if !is_only_slice && is_shown(writer, of) {
                    self.add_value(types, &own, of);
                    self.format += " ";
                }
                let [data, length] = [data, length].map(|member| &types.members(of)[member].name);
                self.add("%s", format!("{bytes}({own}.{data}, (__SIZE_TYPE__){own}.{length})"));
            }
            _ if types.is_va_list(of) => self.add("%s", format!("((void){own}, \"pointer\")")),
            (_, None) if is_whole && is_shown(writer, of) => self.add_value(types, &own, of),
            (_, Some(target))
                if is_whole && (is_shown(writer, target) || is_number(types, target)) =>
            {
                let mut inner = Self::default();
                inner.add_value(types, &format!("(*{own})"), target);
                let text =
                    format!("stub_format(\"&{}\", {})", inner.format, inner.values.join(", "));
                self.add(
                    "%s",
                    format!(
                        "{own} ? {} : \"NULL\"",
                        text.replace(&format!("(*{own})."), &format!("{own}->"))
                    ),
                );
            }
            _ if types.target(of).is_some()
                || (types.elements(of).is_some() && types.class(of).is_none()) =>
            {
                self.add("%s", format!("{own} ? \"pointer\" : \"NULL\""));
            }
            _ => self.add("%s", format!("((void){own}, \"value\")")),
        }
    }

    /// Adds a number, a pointer, an array of numbers, or a struct of those.
    fn add_value(&mut self, types: &Types, place: &str, of: TypeId) {
        match types.class(of) {
            Some(Class::Real) => self.add("%.17g", format!("(double){place}")),
            Some(Class::Signed) => self.add("%lld", format!("(long long){place}")),
            Some(Class::Unsigned | Class::Bool) => {
                self.add("%llu", format!("(unsigned long long){place}"));
            }
            _ if types.target(of).is_some() => {
                self.add("%s", format!("{place} ? \"pointer\" : \"NULL\""));
            }
            _ if types.record(of).is_none() => {
                self.add("%s", format!("stub_data({place}, sizeof {place})"));
            }
            _ => {
                self.format += "{";
                for (index, member) in types.members(of).iter().enumerate() {
                    self.format +=
                        &format!("{}{} = ", if index > 0 { ", " } else { "" }, member.name);
                    self.add_value(types, &format!("{place}.{}", member.name), member.of);
                }
                self.format += "}";
            }
        }
    }

    /// Adds the last named parameter, and the variable arguments after it.
    fn add_variadic(&mut self, writer: &StubWriter, last: usize, role: &VariadicRole) {
        let own = argument(last);
        self.before.push("__builtin_va_list extras;".into());
        self.before.push(format!("__builtin_va_start(extras, {own});"));
        match role {
            VariadicRole::Format => {
                self.before.push(format!("const char *text = stub_printed({own}, extras);"));
                self.add("%s", "text".into());
            }
            VariadicRole::Values(values) => {
                self.add_parameter(writer, last);
                for (promoted, number) in values.iter().zip(last + 1..) {
                    let name = argument(number);
                    let (of, format, value) = match promoted {
                        Promoted::Int => ("int", ", %d", name.clone()),
                        Promoted::LongLong => ("long long", ", %lld", name.clone()),
                        Promoted::Double => ("double", ", %.17g", name.clone()),
                        Promoted::Text => ("const char *", ", %s", format!("stub_string({name})")),
                        Promoted::Pointer => {
                            ("void *", ", %s", format!("{name} ? \"pointer\" : \"NULL\""))
                        }
                    };
                    let space = if of.ends_with('*') { "" } else { " " };
                    self.before
                        .push(format!("{of}{space}{name} = __builtin_va_arg(extras, {of});"));
                    self.add(format, value);
                }
            }
        }
        self.before.push("__builtin_va_end(extras);".into());
    }
}

/// A byte is left out, since a pointer to one mostly leads to a buffer of unknown length.
fn is_number(types: &Types, of: TypeId) -> bool {
    types.scalar(of).is_some() && !types.is_byte(of)
}

/// Whether a type is a struct that the log shows. One with callbacks is a configuration, which
/// would be the same in every call.
fn is_shown(writer: &StubWriter, of: TypeId) -> bool {
    writer.types.record(of).is_some()
        && count_shown(writer, of).is_some_and(|count| count <= MOST_MEMBERS)
}

/// How many values show a type, or `None` if some part of it cannot be shown.
fn count_shown(writer: &StubWriter, of: TypeId) -> Option<usize> {
    let StubWriter { types, stub } = writer;
    if let Some((element, count)) = types.elements(of) {
        let is_array_of_numbers = types.class(of).is_none() && types.scalar(element).is_some();
        return (is_array_of_numbers && count.is_some_and(|count| count > 0)).then_some(1);
    }
    if types.record(of).is_none() {
        let is_data_pointer = types.target(of).is_some() && types.pointed_signature(of).is_none();
        return (is_data_pointer || types.scalar(of).is_some()).then_some(1);
    }
    let members = types.members(of);
    let is_known = types.scopes[types.identity(of)].is_seen_from(Some(stub.unit));
    if members.is_empty()
        || !is_known
        || types.belongs_to_libc(of)
        || members.iter().any(|each| each.overlaps)
    {
        return None;
    }
    members.iter().map(|member| count_shown(writer, member.of)).sum()
}
