//! Writes named steps as C.

use super::identifiers;
use super::named::{COMPLEX_PARTS, Expected, FOLLOW, Part, Probe, ResultVariable, Step, Value};
use super::step::StreamMode;
use crate::sys::text::{Text, c_literal};

/// What a variable is aligned to if the library looks at its address.
pub const EXACT_ALIGNMENT: usize = 64;

/// One statement of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Statement(String),
    /// Each test framework has its own words for this.
    Check(Assertion),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    pub kind: AssertionKind,
    pub actual: String,
    /// It is empty for a kind that has no operand.
    pub expected: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssertionKind {
    Int,
    Uint,
    Real,
    Null,
    NotNull,
    Pointer,
    String,
    /// It compares this many bytes.
    Bytes(usize),
    True,
    False,
}

impl Line {
    pub fn check(
        kind: AssertionKind,
        actual: impl Into<String>,
        expected: impl Into<String>,
    ) -> Self {
        Self::Check(Assertion { kind, actual: actual.into(), expected: expected.into() })
    }
}

/// The line with the macros of plain C tests, such as `CHECK_INT`.
impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Assertion { kind, actual, expected } = match self {
            Self::Statement(text) => return f.write_str(text),
            Self::Check(assertion) => assertion,
        };
        match kind {
            AssertionKind::Int => write!(f, "CHECK_INT({actual}, {expected});"),
            AssertionKind::Uint => write!(f, "CHECK_UINT({actual}, {expected});"),
            AssertionKind::Real => write!(f, "CHECK_REAL({actual}, {expected});"),
            AssertionKind::Null => write!(f, "CHECK_NULL({actual});"),
            AssertionKind::NotNull => write!(f, "CHECK_NOT_NULL({actual});"),
            AssertionKind::Pointer => write!(f, "CHECK_POINTER({actual}, {expected});"),
            AssertionKind::String => write!(f, "CHECK_STRING({actual}, {expected});"),
            AssertionKind::Bytes(size) => write!(f, "CHECK_BYTES({actual}, {expected}, {size});"),
            AssertionKind::True => write!(f, "CHECK_TRUE({actual});"),
            AssertionKind::False => write!(f, "CHECK_FALSE({actual});"),
        }
    }
}

/// The steps as plain C, one statement to a line.
pub fn text(steps: &[Step]) -> String {
    lines(steps).iter().map(|line| format!("{line}\n")).collect()
}

pub fn lines(steps: &[Step]) -> Vec<Line> {
    let mut lines = Vec::new();
    // A call whose result is only checked is written within that check.
    let mut call_to_check = None;
    for (index, step) in steps.iter().enumerate() {
        if let Step::Check { that, is } = step {
            lines.extend(check_of(call_to_check.take().unwrap_or_else(|| actual(that)), that, is));
            continue;
        }
        if let Step::Call { function, arguments, .. } = step
            && is_result_only_checked(&steps[index..])
        {
            call_to_check = Some(format!("{function}({})", list(arguments)));
            continue;
        }
        let prints = matches!(step, Step::Call { .. }) && checks_output(&steps[index + 1..]);
        let mut texts = statements(step);
        if prints {
            texts.insert(0, "capture_output()".into());
            texts.push("end_capture()".into());
        }
        lines.extend(texts.into_iter().map(|text| Line::Statement(text + ";")));
    }
    lines
}

/// Whether the steps start with a call and a check of its result, which nothing else uses.
fn is_result_only_checked(steps: &[Step]) -> bool {
    let [
        Step::Call { result: Some(result), stops: false, .. },
        Step::Check { that: Probe::Place(checked), is },
        later @ ..,
    ] = steps
    else {
        return false;
    };
    *checked == [Part::Name(result.name.clone())]
        && *is != Expected::Anything
        && !result.of.is_empty()
        && !later.iter().any(|step| identifiers::variables_of(step).contains(&result.name))
        && !checks_output(&steps[1..])
}

/// Whether one of the checks with which the steps start looks at what a call printed.
fn checks_output(steps: &[Step]) -> bool {
    let mut checks = steps.iter().take_while(|step| matches!(step, Step::Check { .. }));
    checks.any(|step| matches!(step, Step::Check { that: Probe::Output, .. }))
}

/// The statements of a step that is no check, without their semicolons.
fn statements(step: &Step) -> Vec<String> {
    let statement = match step {
        Step::Make { name, of, count, aligned, flexible, value } => {
            let storage = if *flexible { "static " } else { "" };
            let alignment = match aligned {
                true => format!("__attribute__((aligned({EXACT_ALIGNMENT}))) "),
                false => String::new(),
            };
            // C has no empty array.
            let brackets = count.map_or(String::new(), |count| format!("[{}]", count.max(1)));
            if *value == Some(Value::Pattern) {
                let of = declaration(of, "");
                format!("{alignment}DECLARE_OUTPUT({}{brackets}, {name})", of.trim_end())
            } else {
                let value = value.as_ref().map_or("{0}".into(), expression);
                format!("{storage}{alignment}{}{brackets} = {value}", declaration(of, name))
            }
        }
        Step::Set { place: target, value } => return assignments(&place(target), value),
        Step::Call { function, arguments, result, stops, .. } => {
            let call = format!("{function}({})", list(arguments));
            match result {
                _ if *stops => format!("UNTIL_STOPPED({call})"),
                Some(ResultVariable { name, of }) => format!("{} = {call}", declaration(of, name)),
                None => call,
            }
        }
        Step::StubReturns { stub, value } => {
            format!("{}({}, {})", returning_function(value), c_literal(stub), expression(value))
        }
        Step::StubWrites { stub, parameter, value } => {
            let content = match value {
                Value::Bytes(bytes) => device_data(bytes),
                _ => expression(value),
            };
            format!("stub_writes({}, {parameter}, {content})", c_literal(stub))
        }
        Step::StubFails { stub, call, returns } => {
            format!("fail_stub_call({}, {call}, {})", c_literal(stub), expression(returns))
        }
        Step::FailAllocation(nth) => format!("fail_allocation({nth})"),
        Step::OverwriteStorage { device, block, offset, bytes } => {
            let block = integer((*block).into());
            let offset = if *offset < 10 { offset.to_string() } else { format!("{offset:#x}") };
            format!("storage_write({device}, {block}, {offset}, {})", device_data(bytes))
        }
        Step::StopAfterStubCalls(calls) => format!("stop_after_stub_calls({calls})"),
        Step::GiveStdin(bytes) => format!("give_stdin({})", literal_and_size(bytes)),
        Step::Check { .. } => return Vec::new(),
    };
    vec![statement]
}

fn returning_function(value: &Value) -> &'static str {
    match value {
        Value::Real(_) => "stub_returns_real",
        Value::Object(_) => "stub_returns_object",
        Value::Integer(_) | Value::Wide(_) | Value::Bits(_) => "stub_returns",
        Value::Character(_) | Value::Constants(_) => "stub_returns",
        _ => "stub_returns_pointer",
    }
}

/// A type that has brackets or a parameter list wraps around its name, which `__typeof__` avoids.
pub fn declaration(of: &str, name: &str) -> String {
    if of.is_empty() {
        name.into()
    } else if of.contains(['(', '[']) {
        format!("__typeof__({of}) {name}")
    } else if of.ends_with('*') {
        format!("{of}{name}")
    } else {
        format!("{of} {name}")
    }
}

/// C can assign neither an array nor a part of a struct at once.
fn assignments(target: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Members(members) => members
            .iter()
            .flat_map(|(name, each)| assignments(&member(target, name), each))
            .collect(),
        Value::Elements(elements) => {
            let indexed = elements.iter().enumerate();
            indexed
                .flat_map(|(index, each)| assignments(&format!("{target}[{index}]"), each))
                .collect()
        }
        Value::Bytes(bytes) => vec![format!("set_bytes({target}, {})", literal_and_size(bytes))],
        Value::Pattern => vec![format!("fill_with_pattern(&{target}, sizeof {target})")],
        _ => vec![format!("{target} = {}", expression(value))],
    }
}

fn literal_and_size(bytes: &Text) -> String {
    format!("{}, {}", data_literal(&bytes.0), bytes.0.len())
}

/// What a device gives is seldom a text, even where a few of its bytes happen to be letters.
fn device_data(bytes: &Text) -> String {
    const SHORTEST_TEXT: usize = 4;
    let is_text = bytes.0.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    if is_text && bytes.0.len() >= SHORTEST_TEXT {
        return literal_and_size(bytes);
    }
    format!("{}, {}", hexadecimal_literal(&bytes.0), bytes.0.len())
}

/// A string literal for bytes. If many of them are no text, all are written in hexadecimal.
pub fn data_literal(bytes: &[u8]) -> String {
    if is_mostly_text(bytes) { c_literal(bytes) } else { hexadecimal_literal(bytes) }
}

fn hexadecimal_literal(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
}

pub fn is_mostly_text(bytes: &[u8]) -> bool {
    // A NUL at the end is that of a string.
    let text = bytes.strip_suffix(&[0]).filter(|text| !text.is_empty()).unwrap_or(bytes);
    let odd = text.iter().filter(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace());
    4 * odd.count() <= text.len()
}

fn list(values: &[Value]) -> String {
    values.iter().map(expression).collect::<Vec<_>>().join(", ")
}

/// The pointer that an expression such as `(*port)` follows.
fn followed(expression: &str) -> Option<&str> {
    let inner = expression.strip_prefix("(*")?.strip_suffix(')')?;
    // The first parenthesis must be closed by the last, which it is not in `(*a)[1].b(c)`.
    let mut depth = 0;
    for letter in inner.chars() {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        if depth < 0 {
            return None;
        }
    }
    let is_cast = inner.starts_with('(') && !inner.ends_with(')');
    (!is_cast).then_some(inner)
}

fn member(record: &str, name: &str) -> String {
    match followed(record) {
        Some(pointer) => format!("{pointer}->{name}"),
        None => format!("{record}.{name}"),
    }
}

pub fn place(parts: &[Part]) -> String {
    let mut text = String::new();
    for part in parts {
        text = match part {
            Part::Name(name) if text.is_empty() => name.clone(),
            Part::Name(name) if name == FOLLOW => format!("(*{text})"),
            Part::Name(name) if COMPLEX_PARTS.contains(&name.as_str()) => format!("{name} {text}"),
            Part::Name(name) => member(&text, name),
            Part::Index(index) => format!("{text}[{index}]"),
            Part::Follow { r#as } => format!("(*(({}){text}))", declaration(r#as, "*")),
        };
    }
    text
}

fn address(parts: &[Part]) -> String {
    match parts {
        [array @ .., Part::Index(0)] => place(array),
        [array @ .., Part::Index(index)] => format!("{} + {index}", place(array)),
        _ => {
            let whole = place(parts);
            followed(&whole).map_or_else(|| format!("&{whole}"), String::from)
        }
    }
}

pub fn expression(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Integer(number) => integer((*number).into()),
        Value::Wide(digits) => integer(digits.parse().unwrap_or_default()),
        Value::Bits(digits) => digits.clone(),
        Value::Character(letter @ ('\'' | '\\')) => format!("'\\{letter}'"),
        Value::Character(letter) => format!("'{letter}'"),
        Value::Constants(names) => names.join(" | "),
        Value::Real(digits) => real(digits.parse().unwrap_or_default()),
        Value::Complex(parts) => {
            let [real, imaginary] = parts.each_ref().map(expression);
            format!("__builtin_complex((double){real}, (double){imaginary})")
        }
        Value::Text(text) => c_literal(&text.0),
        Value::Bytes(bytes) => byte_initialiser(&bytes.0),
        Value::Pattern => "{0}".into(),
        _ if value.is_empty_aggregate() => "{0}".into(),
        Value::Members(members) => {
            let members =
                members.iter().map(|(name, each)| format!(".{name} = {}", expression(each)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        Value::Elements(elements) => array_initialiser(elements),
        Value::AddressOf(parts) => address(parts),
        Value::ValueOf(parts) => place(parts),
        Value::Object(name) => format!("&{name}, sizeof {name}"),
        Value::Function(name) => name.clone(),
        Value::HeapCopyOf(name) => format!("heap_copy(&{name}, sizeof {name})"),
        Value::Stream(StreamMode::Working, bytes) => {
            format!("open_stream({})", literal_and_size(bytes))
        }
        Value::Stream(StreamMode::Failing, _) => "open_failing_stream()".into(),
        Value::Stream(StreamMode::Full, _) => "open_full_stream()".into(),
        Value::Stream(StreamMode::Stdout, _) => "standard_output()".into(),
        Value::Cast(to, inner) => match expression(inner) {
            sum if sum.contains(" + ") && !sum.starts_with(['"', '{']) => format!("({to})({sum})"),
            plain => format!("({to}){plain}"),
        },
    }
}

/// Leaves out empty elements, as in `{[2] = {.size = 3}}`, because gcc warns of missing braces at an
/// element `{0}` whose first member is itself a struct or an array. The last element is always
/// written, since it gives a flexible array its size.
fn array_initialiser(elements: &[Value]) -> String {
    let mut written = Vec::new();
    let mut has_skipped = false;
    for (index, element) in elements.iter().enumerate() {
        if element.is_empty_aggregate() && index + 1 < elements.len() {
            has_skipped = true;
        } else if has_skipped {
            written.push(format!("[{index}] = {}", expression(element)));
        } else {
            written.push(expression(element));
        }
    }
    format!("{{{}}}", written.join(", "))
}

/// A string literal is the shortest way to write many bytes. C drops its NUL if the array is full.
fn byte_initialiser(bytes: &[u8]) -> String {
    const LONGEST_LIST: usize = 12;
    if bytes.is_empty() {
        "{0}".into()
    } else if bytes.len() > LONGEST_LIST || is_mostly_text(bytes) || !bytes.is_ascii() {
        // A list would draw a warning for a byte that a signed `char` cannot hold.
        data_literal(bytes)
    } else {
        let listed: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        format!("{{{}}}", listed.join(", "))
    }
}

fn integer(integer: i128) -> String {
    const LEAST: [i128; 2] = [i32::MIN as i128, i64::MIN as i128];
    if LEAST.contains(&integer) {
        // C has no literal for the least integer of a type.
        format!("({} - 1)", integer + 1)
    } else if i64::try_from(integer).is_ok() {
        integer.to_string()
    } else if u64::try_from(integer).is_ok() {
        format!("{integer}u")
    } else {
        format!(
            "((unsigned __int128){:#x}u << 64 | {:#x}u)",
            (integer >> 64) as u64,
            integer as u64
        )
    }
}

/// The three values that are no numbers are written so that they need no header.
fn real(real: f64) -> String {
    let narrow = real as f32;
    if real.is_nan() {
        "(0.0 / 0.0)".into()
    } else if real.is_infinite() {
        format!("({:?} / 0.0)", real.signum())
    } else if f64::from(narrow) == real && format!("{narrow:?}") != format!("{real:?}") {
        format!("{narrow:?}f")
    } else {
        format!("{real:?}")
    }
}

/// The expression that a check looks at.
fn actual(that: &Probe) -> String {
    match that {
        Probe::Place(parts) => {
            let text = place(parts);
            followed(&text).map(|pointer| format!("*{pointer}")).unwrap_or(text)
        }
        Probe::Stream(name) => format!("stream_content({name})"),
        Probe::Output => "captured_output()".into(),
        Probe::File(name) => format!("file_content({})", c_literal(&name.0)),
        Probe::FileSize(name) => format!("file_size({})", c_literal(&name.0)),
        Probe::StubCalls => "stub_calls()".into(),
        Probe::StubCall(nth) => format!("nth_stub_call({nth})"),
        Probe::StubCallCount => "stub_call_count()".into(),
        Probe::AllocatedBlocks => "allocated_blocks()".into(),
        Probe::ExitStatus => "exit_status()".into(),
    }
}

/// `None` for a check that needs no statement.
fn check_of(actual: String, that: &Probe, is: &Expected) -> Option<Line> {
    let (kind, value) = match is {
        Expected::Anything if *that == Probe::StubCalls => {
            return Some(Line::Statement("forget_stub_calls();".into()));
        }
        Expected::Anything => return None,
        Expected::Negative => return Some(Line::check(AssertionKind::True, actual + " < 0", "")),
        Expected::Positive => return Some(Line::check(AssertionKind::True, actual + " > 0", "")),
        Expected::True => return Some(Line::check(AssertionKind::True, actual, "")),
        Expected::False => return Some(Line::check(AssertionKind::False, actual, "")),
        Expected::NotNull => return Some(Line::check(AssertionKind::NotNull, actual, "")),
        Expected::Equal(Value::Null) => return Some(Line::check(AssertionKind::Null, actual, "")),
        Expected::Equal(Value::Bytes(bytes)) => {
            let kind = AssertionKind::Bytes(bytes.0.len());
            return Some(Line::check(kind, actual, data_literal(&bytes.0)));
        }
        Expected::Equal(wide @ Value::Wide(digits))
        | Expected::Unsigned(wide @ Value::Wide(digits))
            if digits.parse::<u64>().is_err() =>
        {
            let claim = format!("(unsigned __int128){actual} == {}", expression(wide));
            return Some(Line::check(AssertionKind::True, claim, ""));
        }
        Expected::Pointer(value) => (AssertionKind::Pointer, value),
        Expected::Unsigned(value) => (AssertionKind::Uint, value),
        Expected::Equal(value @ Value::Text(_)) => (AssertionKind::String, value),
        Expected::Equal(value @ Value::Real(_)) => (AssertionKind::Real, value),
        Expected::Equal(value) => (AssertionKind::Int, value),
    };
    Some(Line::check(kind, actual, expression(value)))
}

#[test]
fn places_and_addresses_are_written_as_people_write_them() {
    let name = |name: &str| Part::Name(name.into());
    let cast = Part::Follow { r#as: "struct job".into() };
    assert_eq!(place(&[name("p"), name(FOLLOW), name("next"), name(FOLLOW)]), "(*p->next)");
    assert_eq!(place(&[name("(*GPIOA)"), name("MODER")]), "GPIOA->MODER");
    assert_eq!(place(&[name("c"), name("ctx"), cast, name("done")]), "((struct job *)c.ctx)->done");
    assert_eq!(address(&[name("(*GPIOA)")]), "GPIOA");
    assert_eq!(address(&[name("buffer"), Part::Index(0)]), "buffer");
    assert_eq!(address(&[name("port"), name("regs")]), "&port.regs");
}

#[test]
fn the_empty_structs_of_an_array_are_skipped() {
    let empty = Value::Members(Vec::new());
    let filled = Value::Members(vec![("size".into(), Value::Integer(3))]);
    assert_eq!(
        array_initialiser(&[filled.clone(), empty, filled]),
        "{{.size = 3}, [2] = {.size = 3}}"
    );
    assert_eq!(array_initialiser(&[Value::Integer(0), Value::Integer(1)]), "{0, 1}");
}

#[test]
fn numbers_are_written_so_that_c_reads_them_back() {
    assert_eq!(integer(i64::MIN.into()), "(-9223372036854775807 - 1)");
    assert_eq!(integer(1 << 64), "((unsigned __int128)0x1u << 64 | 0x0u)");
    assert_eq!([0.5, f64::from(0.1f32), 0.1].map(real), ["0.5", "0.1f", "0.1"]);
    assert_eq!(real(f64::NEG_INFINITY), "(-1.0 / 0.0)");
}
