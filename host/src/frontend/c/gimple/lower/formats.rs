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

impl Conversion<'_> {
    /// The most bytes that `printf` makes of it, in any locale.
    fn longest(&self) -> Option<i128> {
        /// Some locales have a decimal point of two bytes.
        const SIGN_POINT_AND_EXPONENT: i128 = "-..e-308".len() as i128;
        let modifiers = std::str::from_utf8(self.modifiers).ok()?;
        let numbers =
            modifiers.trim_start_matches(['+', '-', ' ', '#']).trim_end_matches(['h', 'l', 'z']);
        let (width, precision) =
            numbers.split_once('.').map_or((numbers, None), |(width, rest)| (width, Some(rest)));
        // Anything else, such as a `*` or a grouping of digits, is no number.
        let parsed = |digits: &str| {
            if digits.is_empty() { Some(0) } else { digits.parse::<u16>().ok().map(i128::from) }
        };
        let precision = match precision {
            Some(digits) => Some(parsed(digits)?),
            None => None,
        };
        let is_long = modifiers.ends_with(['l', 'z']);
        let digits = |of_int: i128, of_long| {
            precision.unwrap_or(0).max(if is_long { of_long } else { of_int })
        };
        let natural = match self.letter {
            b'd' | b'i' => 1 + digits(10, 19),
            b'u' => digits(10, 20),
            b'x' | b'X' => digits(8, 16) + if modifiers.contains('#') { 2 } else { 0 },
            b'g' | b'G' => precision.unwrap_or(6).max(1) + SIGN_POINT_AND_EXPONENT,
            b'e' | b'E' => precision.unwrap_or(6) + 1 + SIGN_POINT_AND_EXPONENT,
            b'c' if !is_long => 1,
            b's' if !is_long => precision?,
            _ => return None,
        };
        Some(natural.max(parsed(width)?))
    }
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
            "printf" | "fprintf" | "dprintf" => {
                self.print(site, usize::from(name != "printf"));
                Some(Value::Any)
            }
            "sprintf" => {
                let longest = self.print(site, 1);
                self.overwrite(
                    site.argument(0),
                    longest.map_or(Value::Any, |most| Value::Constant(most + 1)),
                );
                Some(self.printed_length(longest))
            }
            "snprintf" => {
                let longest = self.print(site, 2);
                self.overwrite(site.argument(0), self.size_argument(site, 1));
                Some(self.printed_length(longest))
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
        if object.storage != Storage::ReadOnly {
            return None;
        }
        object.content.as_ref()?.bytes.split(|&byte| byte == 0).next().map(<[u8]>::to_vec)
    }

    /// Only `%n` writes through an argument. Returns the most bytes that are printed, if that is known.
    fn print(&mut self, site: &CallSite, format_index: usize) -> Option<i128> {
        let format = self.constant_format(site.argument(format_index));
        let conversions = format.as_deref().and_then(conversions);
        if conversions
            .as_ref()
            .is_none_or(|all| all.iter().any(|conversion| conversion.letter == b'n'))
        {
            self.overwrite_arguments(site, format_index + 1);
        }
        let strings = conversions.iter().flatten().filter(|each| each.letter == b's').count();
        self.expose_printed_pointers(
            &site.arguments[site.arguments.len().min(format_index + 1)..],
            strings,
        );
        let mut longest = format.as_ref()?.len() as i128;
        for conversion in conversions? {
            longest += conversion.longest()? - (conversion.modifiers.len() as i128 + 2);
        }
        Some(longest)
    }

    /// If there are more pointers than strings to print, some pointer's own value is printed.
    fn expose_printed_pointers(&mut self, arguments: &[(Value, Type)], strings: usize) {
        let pointers: Vec<_> =
            arguments.iter().filter(|(_, of)| of.kind == Kind::Pointer).collect();
        if pointers.len() > strings {
            for &(pointer, _) in pointers {
                self.emit(Statement::Expose(pointer));
            }
        }
    }

    /// Printing to a string cannot fail if the text has a bound.
    fn printed_length(&mut self, longest: Option<i128>) -> Value {
        let length = self.convert(Value::Any, Type::INT);
        longest.map_or(length, |most| self.within(length, 0, Value::Constant(most), Type::INT))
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

#[test]
fn the_longest_text_of_a_conversion_is_known_only_where_it_has_a_bound() {
    let longest = |format: &str| conversions(format.as_bytes())?[0].longest();
    assert_eq!(longest("%d"), Some(i32::MIN.to_string().len() as i128));
    assert_eq!(longest("%lu"), Some(u64::MAX.to_string().len() as i128));
    assert_eq!(longest("%-30x"), Some(30));
    assert_eq!(longest("%.3s"), Some(3));
    for unbounded in ["%s", "%*d", "%'d", "%f", "%Lg", "%lc"] {
        assert_eq!(longest(unbounded), None);
    }
}
