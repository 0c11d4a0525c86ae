//! What `printf`, `scanf` and their relatives write through their arguments.

use super::builder::Builder;
use super::calls::CallSite;
use crate::model::program::{Kind, Source, Statement, Storage, Type, Value};

/// One conversion of a format, such as `%5ld`.
struct Conversion<'f> {
    /// All that stands between the `%` and the letter.
    modifiers: &'f [u8],
    letter: u8,
}

/// The conversions other than `%%`. It is `None` for a format whose arguments are not in its order,
/// and for one with a set such as `%[^%]`, inside which a `%` starts nothing.
fn conversions(mut format: &[u8]) -> Option<Vec<Conversion<'_>>> {
    let mut found = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        let rest = &format[start + 1..];
        let length = rest.iter().position(|byte| !b"0123456789.*#+-' hlqjztLI".contains(byte))?;
        match rest[length] {
            b'$' | b'[' | b'm' | b'w' => return None,
            b'%' => {}
            letter => found.push(Conversion { modifiers: &rest[..length], letter }),
        }
        format = &rest[length + 1..];
    }
    Some(found)
}

impl Builder<'_> {
    pub fn format_function(&mut self, name: &str, site: &CallSite) -> Option<Value> {
        match name {
            "printf" => self.print(site, 0),
            "fprintf" | "dprintf" => self.print(site, 1),
            "sprintf" => {
                self.overwrite(site.argument(0), Value::Any);
                self.print(site, 1)
            }
            "snprintf" => {
                self.overwrite(site.argument(0), self.size_argument(site, 1));
                self.print(site, 2)
            }
            "scanf" => self.scan(site, 0, true),
            "fscanf" => self.scan(site, 1, site.is_stdin(0)),
            "sscanf" => self.scan(site, 1, false),
            _ => None,
        }
    }

    /// The text of a format that is a string literal.
    fn constant_format(&self, format: Value) -> Option<Vec<u8>> {
        let Value::Object(id) = format else { return None };
        let object = &self.linkage.program.objects[id];
        let content = object.content.as_ref().filter(|_| object.storage == Storage::ReadOnly)?;
        content.bytes.split(|&byte| byte == 0).next().map(<[u8]>::to_vec)
    }

    /// Only `%n` writes through an argument.
    fn print(&mut self, site: &CallSite, format_index: usize) -> Option<Value> {
        let format = self.constant_format(site.argument(format_index));
        let conversions = format.as_deref().and_then(conversions);
        if conversions.is_none_or(|all| all.iter().any(|conversion| conversion.letter == b'n')) {
            self.overwrite_arguments(site, format_index + 1);
        }
        Some(Value::Any)
    }

    fn overwrite_arguments(&mut self, site: &CallSite, first: usize) {
        for &(pointer, of) in site.arguments.iter().skip(first) {
            if of.kind == Kind::Pointer {
                let to = self.at(pointer);
                self.emit(Statement::Overwrite {
                    to,
                    length: Value::Any,
                    with: Value::Foreign,
                    source: None,
                });
            }
        }
    }

    /// A conversion that fails leaves its variable as it was, which is one of the values that it can
    /// get anyway.
    fn scan(&mut self, site: &CallSite, format_index: usize, is_stdin: bool) -> Option<Value> {
        let format = self.constant_format(site.argument(format_index));
        let Some(mut conversions) = format.as_deref().and_then(conversions) else {
            self.overwrite_arguments(site, format_index + 1);
            return Some(Value::Any);
        };
        conversions.retain(|conversion| !conversion.modifiers.contains(&b'*'));
        for (conversion, index) in conversions.iter().zip(format_index + 1..) {
            let mut to = self.at(site.argument(index));
            // A null pointer does no harm if the conversion fails, so this must not count as a trap.
            if to.traps_null() {
                to.offset = self.convert(Value::Constant(0), self.size_type());
            }
            match self.scanned_type(conversion) {
                Some((of, source)) => {
                    let value = if is_stdin { self.new_input(of, source) } else { Value::Any };
                    self.emit(Statement::Store { to, value, of });
                }
                None => {
                    let source = (is_stdin && conversion.letter == b's').then_some(Source::Line);
                    self.emit(Statement::Overwrite {
                        to,
                        length: Value::Any,
                        with: Value::Foreign,
                        source,
                    });
                }
            }
        }
        let all = Value::Constant(conversions.len() as i128);
        let count = self.unless_failed(all, Value::Any, Type::INT);
        Some(self.within(count, -1, all, Type::INT))
    }

    /// The type of a conversion that writes one integer, and how a test gives that.
    fn scanned_type(&self, conversion: &Conversion) -> Option<(Type, Source)> {
        let bits = match conversion.modifiers {
            b"" if conversion.letter == b'c' => return Some((Type::BYTE, Source::Bytes)),
            b"hh" => 8,
            b"h" => 16,
            b"" => 32,
            b"l" | b"z" => self.layouts.pointer.bits,
            b"ll" => 64,
            _ => return None,
        };
        match conversion.letter {
            b'd' | b'i' => Some((Type::signed(bits), Source::Decimal)),
            b'u' => Some((Type::unsigned(bits), Source::Decimal)),
            _ => None,
        }
    }
}
