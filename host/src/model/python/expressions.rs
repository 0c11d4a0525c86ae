//! Values as Python, and the names under which a test knows the modules that they come from.

use std::collections::BTreeMap;

use super::layout::Layout;
use super::value::{Call, Value};
use crate::sys::text::as_identifier;

/// The modules that an exported file imports at its top. Any other is a fixture, and so is imported
/// anew for each test. `covhound` stands for the helpers that the file defines.
const STANDARD: &str = "asyncio builtins collections copy covhound datetime decimal fractions io \
    itertools logging math operator os pathlib pickle random re types uuid";

/// Python's keywords, the built-in names that tests use or that a linter guards, and what pytest and
/// the exported file define.
const TAKEN: &str = "and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with \
    yield abs all any bool bytearray bytes callable complex dict dir divmod filter float format \
    frozenset getattr hash id input int isinstance iter len list map max min next object open print \
    range repr reversed round set slice str sum tuple type vars zip async_with capsys collect \
    fresh_imports give_stdin given_file monkeypatch own_variables pytest raised recorded_world \
    request result self stream sys virtual_time cache caplog tmp_path";

pub fn is_standard(module: &str) -> bool {
    STANDARD.split(' ').any(|name| name == module)
}

pub(super) fn is_taken(name: &str) -> bool {
    is_standard(name) || TAKEN.split(' ').any(|taken| taken == name)
}

/// The name of a module's fixture in the tests of the module `own`.
pub fn alias_of(module: &str, own: &str) -> String {
    let plain = |name: &str| as_identifier(name).trim_matches('_').to_owned();
    let of_own = plain(own.rsplit('.').next().unwrap_or_default());
    let wanted = if module == own { of_own.clone() } else { plain(&module.replace("._", ".")) };
    // pytest would take a fixture whose name starts with `test` for a test.
    if !wanted.starts_with(char::is_alphabetic) || wanted.starts_with("test") {
        format!("module_{wanted}")
    } else if module != own && wanted == of_own {
        format!("{wanted}_package")
    } else if is_taken(&wanted) {
        format!("{wanted}_module")
    } else {
        wanted
    }
}

/// Writes the values of one test.
pub(super) struct Writer<'a> {
    /// The module that the test is about.
    own: &'a str,
    /// The names that have been written, each with the module that it is or is from.
    pub imports: BTreeMap<String, String>,
    /// The variable of each step so far, if it has one.
    pub variables: Vec<Option<String>>,
}

/// A value that needs no earlier step, on one line.
pub fn written(value: &Value, own_module: &str) -> String {
    Writer::new(own_module).value(value).on_one_line()
}

impl<'a> Writer<'a> {
    pub fn new(own: &'a str) -> Self {
        Self { own, imports: BTreeMap::new(), variables: Vec::new() }
    }

    /// A name such as `datetime:date` as the test writes it.
    pub fn name(&mut self, name: &str) -> String {
        match name.split_once(':').unwrap_or(("builtins", name)) {
            ("builtins", path) => path.into(),
            ("covhound", helper) => {
                self.imports.insert(helper.into(), "covhound".into());
                helper.into()
            }
            (module, path) => {
                let is_plain = is_standard(module) && module != self.own;
                let alias = if is_plain { module.into() } else { alias_of(module, self.own) };
                self.imports.insert(alias.clone(), module.into());
                format!("{alias}.{path}")
            }
        }
    }

    fn all(&mut self, values: &[Value]) -> Vec<Layout> {
        values.iter().map(|value| self.value(value)).collect()
    }

    pub fn value(&mut self, value: &Value) -> Layout {
        match value {
            Value::None => "None".into(),
            Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
            Value::Int(int) => int.to_string().into(),
            Value::LongInt(digits) => digits.into(),
            Value::Float(real) if real.get().is_finite() => String::from(*real).into(),
            Value::Float(real) => format!("float(\"{}\")", String::from(*real)).into(),
            Value::Text(text) => text_layout(text),
            Value::Bytes(bytes) => {
                literal("b", bytes.contains(&b'"'), bytes.iter().map(|&byte| byte.into()))
            }
            Value::List(items) => Layout::Brackets("[", self.all(items), "]"),
            Value::Tuple(items) => {
                Layout::Brackets("(", self.all(items), if items.len() == 1 { ",)" } else { ")" })
            }
            Value::Set(items) if items.is_empty() => "set()".into(),
            Value::Set(items) => Layout::Brackets("{", self.all(items), "}"),
            Value::Dict(pairs) => {
                let pair = |[key, value]: &[Value; 2]| {
                    Layout::Row(vec![self.value(key), ": ".into(), self.value(value)])
                };
                Layout::Brackets("{", pairs.iter().map(pair).collect(), "}")
            }
            Value::Name(name) => self.name(name).into(),
            Value::Lambda(result) => {
                Layout::Row(vec!["lambda *_, **__: ".into(), self.value(result)])
            }
            Value::Result(step) => self.variables[*step].clone().unwrap_or_default().into(),
            Value::Call(call) => {
                let operands = self.operands(call);
                self.call(call, operands)
            }
        }
    }

    /// Each is in brackets if it would otherwise bind to its neighbours.
    pub fn operands(&mut self, call: &Call) -> Vec<Layout> {
        let template = call.function.syntax.as_ref().map(|syntax| &syntax.template[..]);
        let mut operands = Vec::new();
        for (index, value) in call.operands().enumerate() {
            let is_beside_a_sign = match template {
                Some(template) => is_infix(template),
                None => index == 0 && call.on.is_some(),
            };
            let needs_brackets = match value {
                Value::Call(inner) => has_signs(inner),
                Value::Int(..0) => template.is_some_and(|template| template.contains("**")),
                other => matches!(other, Value::Lambda(_)),
            };
            let is_index =
                index == 1 && template.is_some_and(|template| template.contains("[{1}]"));
            let written = if is_index { self.index(value) } else { self.value(value) };
            operands.push(if is_beside_a_sign && needs_brackets {
                bracketed(written)
            } else {
                written
            });
        }
        operands
    }

    /// A value between square brackets, where a slice has a syntax of its own.
    fn index(&mut self, value: &Value) -> Layout {
        if let Value::Call(call) = value
            && call.function.name == "builtins:slice"
            && let [start, stop] = &call.args[..]
        {
            return Layout::Row(vec![self.value(start), ":".into(), self.value(stop)]);
        }
        self.value(value)
    }

    /// The call with these in the place of its operands.
    pub fn call(&mut self, call: &Call, mut operands: Vec<Layout>) -> Layout {
        if let Some(syntax) = &call.function.syntax {
            self.imports
                .extend(syntax.imports.iter().map(|module| (module.clone(), module.clone())));
            // The pieces of a template alternate between its own text and the number of an operand.
            let pieces = syntax.template.split(['{', '}']).enumerate();
            let fill = |(index, piece): (usize, &str)| match piece.parse::<usize>() {
                Ok(operand) if index % 2 == 1 => operands[operand].clone(),
                _ => piece.into(),
            };
            return Layout::Row(pieces.map(fill).collect());
        }
        let function = match (&call.on, call.function.member()) {
            (None, _) => self.name(&call.function.name).into(),
            (Some(_), "__call__") => operands.remove(0),
            (Some(_), member) => Layout::Row(vec![operands.remove(0), format!(".{member}").into()]),
        };
        for ((name, _), operand) in call.keywords.iter().zip(&mut operands[call.args.len()..]) {
            *operand = Layout::Row(vec![format!("{name}=").into(), operand.clone()]);
        }
        Layout::call(function, operands)
    }
}

fn is_infix(template: &str) -> bool {
    !template.ends_with(')') && template != "{0}"
}

/// Whether it is written with an operator that binds less tightly than a dot does.
pub(super) fn has_signs(call: &Call) -> bool {
    call.function.syntax.as_ref().is_some_and(|syntax| {
        is_infix(&syntax.template)
            && !syntax.template.starts_with("{0}.")
            && !syntax.template.ends_with(']')
    })
}

pub(super) fn bracketed(inner: Layout) -> Layout {
    Layout::Row(vec!["(".into(), inner, ")".into()])
}

pub(super) fn text_layout(text: &[u8]) -> Layout {
    // Bytes that are not UTF-8 become what `surrogateescape` makes of them.
    let codes = text.utf8_chunks().flat_map(|chunk| {
        let invalid = chunk.invalid().iter().map(|&byte| 0xdc00 + u32::from(byte));
        chunk.valid().chars().map(u32::from).chain(invalid)
    });
    literal("", text.contains(&b'"') && !text.contains(&b'\''), codes)
}

/// A Python string literal, on one line.
pub fn string_literal(text: &[u8]) -> String {
    text_layout(text).on_one_line()
}

fn literal(prefix: &'static str, has_quotes: bool, codes: impl Iterator<Item = u32>) -> Layout {
    let quote = if has_quotes { '\'' } else { '"' };
    let escaped = |code: u32| match char::from_u32(code) {
        Some('\n') => "\\n".into(),
        Some('\t') => "\\t".into(),
        Some('\r') => "\\r".into(),
        Some(letter) if letter == quote || letter == '\\' => format!("\\{letter}"),
        Some(letter @ ' '..='~') => letter.to_string(),
        _ if code <= 0xff => format!("\\x{code:02x}"),
        _ if code <= 0xffff => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    };
    Layout::Literal(prefix, quote, codes.map(escaped).collect())
}

#[test]
fn a_literal_keeps_any_bytes() {
    assert_eq!(string_literal(b"a'\"\0\n\xff\xe2\x82\xac"), r#""a'\"\x00\n\udcff\u20ac""#);
    assert_eq!(written(&Value::Bytes(b"\"'\xff".into()), ""), r#"b'"\'\xff'"#);
}

#[test]
fn no_alias_hides_a_name_that_a_test_needs() {
    for (module, own, alias) in [
        ("tomli._parser", "tomli._parser", "parser"),
        ("shop.account", "shop.rules", "shop_account"),
        ("slugify", "slugify.slugify", "slugify_package"),
        ("shop.datetime", "shop.datetime", "datetime_module"),
        ("testing", "testing", "module_testing"),
        ("3d-view", "3d-view", "module_3d_view"),
    ] {
        assert_eq!(alias_of(module, own), alias);
    }
}
