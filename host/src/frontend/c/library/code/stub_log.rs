//! The code with which a stub writes its arguments to the log of calls.

use super::stubs::{StubWriter, argument};
use crate::model::api::{Class, ParameterRole, Promoted, TypeId, Types, VariadicRole};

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
        let members = stub.behaviour.logged_members.as_ref().and_then(|all| all.get(&index));
        let members: Vec<_> = members.into_iter().flatten().map(String::as_str).collect();
        match (stub.behaviour.parameters.get(index), const_target) {
            (Some(ParameterRole::Bits), _) if types.is_integer(of) => {
                self.add("0x%02llx", format!("(unsigned long long){own}"));
            }
            _ if types.scalar(of).is_some() => self.add_value(types, &own, of, &[]),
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
                if !members.is_empty() {
                    self.add_value(types, &own, of, &members);
                    self.format += " ";
                }
                let [data, length] = [data, length].map(|member| &types.members(of)[member].name);
                self.add("%s", format!("{bytes}({own}.{data}, (__SIZE_TYPE__){own}.{length})"));
            }
            _ if types.is_va_list(of) => self.add("%s", format!("((void){own}, \"pointer\")")),
            (_, None) if !members.is_empty() => self.add_value(types, &own, of, &members),
            (_, Some(target)) if !members.is_empty() || (is_whole && is_number(types, target)) => {
                let mut inner = Self::default();
                inner.add_value(types, &format!("(*{own})"), target, &members);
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

    /// Adds a number, a pointer, an array of numbers, or those of a struct that lie at `paths`.
    fn add_value(&mut self, types: &Types, place: &str, of: TypeId, paths: &[&str]) {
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
                let split: Vec<_> =
                    paths.iter().map(|path| path.split_once('.').unwrap_or((path, ""))).collect();
                for (index, within) in split.chunk_by(|one, next| one.0 == next.0).enumerate() {
                    let (name, _) = within[0];
                    let Some(member) = types.member_at(of, name) else { continue };
                    let rests: Vec<_> = within.iter().map(|(_, rest)| *rest).collect();
                    self.format += &format!("{}{name} = ", if index > 0 { ", " } else { "" });
                    self.add_value(types, &format!("{place}.{name}"), member, &rests);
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
