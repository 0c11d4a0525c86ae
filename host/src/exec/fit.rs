//! Turns an imported test into an input, by running the subject to learn which types it asks for.

use anyhow::Result;

use super::binding::bind_python;
use super::executor::Executor;
use super::request::Request;
use crate::frontend::Build;
use crate::model::calls::{Binder, TestCase};
use crate::model::field::parse_numeral;
use crate::model::input::{File, Input, InputChannels, MAX_VALUES};
use crate::model::run::{End, Limits};
use crate::model::suite::StoredInput;
use crate::model::value::{Number, Part, Scalar, Value};
use crate::sys::text::quoted;

/// Each run corrects at least one type, and most correct all.
const MAX_RUNS: usize = 64;
/// A worker tells the type of an object only if there are enough values to fill it. So this many
/// zeros follow a test's own while its types are being learnt.
const SPARE_VALUES: usize = 4096;
const RAW_FILE_NAME: &str = "in.txt";

pub enum ImportedTest {
    Typed(Box<StoredInput>),
    /// A fuzzer's bytes, which mean whatever the subject reads.
    Raw(Vec<u8>),
    /// A test of KLEE, which has the memory of each object in place of values.
    Objects {
        objects: Vec<Object>,
        rest: Box<StoredInput>,
    },
}

/// The memory that one call of `klee_make_symbolic` fills, with the label that the call gives it.
#[derive(Debug, PartialEq)]
pub struct Object {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl ImportedTest {
    /// Whether it is a test of a C library or of a Python module.
    pub fn calls_functions(&self) -> bool {
        matches!(self, Self::Typed(stored) if stored.calls_c_library() || stored.python.is_some())
    }

    /// If the test depends on values, and a subject with these `channels` reads none, says so.
    pub fn misfit(&self, channels: InputChannels) -> Option<String> {
        match self {
            _ if channels.values => None,
            Self::Typed(stored) => {
                let only_values =
                    StoredInput { values: stored.values.clone(), ..Default::default() };
                let why = "it has only values, but the program calls no nondet function";
                (!stored.values.is_empty() && **stored == only_values).then(|| why.into())
            }
            Self::Objects { objects, .. } => Some(format!(
                "it has the object {}, but the program calls neither klee_make_symbolic nor a \
                 nondet function",
                quoted(objects.first()?.name.as_bytes())
            )),
            Self::Raw(_) => None,
        }
    }
}

/// What an imported test gives in place of values, whose types only the subject knows.
enum Untyped {
    Number(Number),
    /// As many values as these bytes are enough for.
    Memory(Vec<u8>),
}

impl Untyped {
    fn parse(value: &str) -> Option<Self> {
        match value.strip_prefix("hex:") {
            Some(digits) => hex::decode(digits).ok().map(Self::Memory),
            None => parse_numeral(value.as_bytes()).map(Self::Number),
        }
    }
}

/// The input that an imported test stands for, given the `channels` that the subject reads. The
/// inner error says why it does not fit the subject.
pub fn fit_input(
    test: &ImportedTest,
    channels: InputChannels,
    executor: &mut Executor,
) -> Result<Result<Input, String>> {
    if let Some(why) = test.misfit(channels) {
        return Ok(Err(why));
    }
    match test {
        ImportedTest::Typed(stored) => fit_stored(stored, executor).map(Ok),
        ImportedTest::Raw(bytes) if channels.values => {
            with_values(Input::default(), &[Untyped::Memory(bytes.clone())], executor).map(Ok)
        }
        ImportedTest::Raw(bytes) => Ok(Ok(as_text(bytes, channels))),
        ImportedTest::Objects { objects, rest } => {
            with_objects(without_values(rest), objects, executor)
        }
    }
}

/// The input that a stored one stands for. The steps of a test of a C library must have been bound.
pub fn fit_stored(stored: &StoredInput, executor: &mut Executor) -> Result<Input> {
    let untyped: Vec<_> = stored.values.iter().filter_map(|value| Untyped::parse(value)).collect();
    with_values(without_values(stored), &untyped, executor)
}

/// Whether it has more than a worker takes, so that the search can use only its beginning.
pub fn is_too_large(input: &Input) -> bool {
    let mut runnable = input.without_calls();
    runnable.make_runnable();
    runnable != input.without_calls()
}

/// An imported test as the search of a C library has it, which is without its checks. The inner
/// error says why it does not fit the library.
pub fn fit_calls(
    test: &ImportedTest,
    binder: &mut Binder,
    executor: &mut Executor,
) -> Result<Result<Input, String>> {
    let ImportedTest::Typed(stored) = test else {
        return Ok(Err(
            "it is a program's input, and a test of a C library is a list of calls".into()
        ));
    };
    let mut stored = stored.clone();
    if let Err(why) = stored.bind(binder) {
        // The suite may have been made from other sources, or from these in another order.
        let mut units = 0..binder.unit_count();
        let fits = |unit| {
            stored.compiled_with = Some(unit);
            stored.bind(binder).is_ok()
        };
        if !units.any(fits) {
            return Ok(Err(why));
        }
    }
    let calls = stored.bound.as_ref().map(TestCase::unrecorded);
    let mut input = Input { calls, ..without_values(&stored) };

    // A test that uses a handle which it has not opened would lose those calls, and their coverage.
    let run =
        executor.run_one(&input, &Request { counts: true, ..Request::plain(Limits::FULL) })?;
    let loses_steps = run.as_read(&input).calls != input.calls;
    if let Some(case) = &mut input.calls {
        case.is_unguarded = loses_steps && run.end == End::Exit(0);
    }
    Ok(Ok(input))
}

/// Imported tests as the search of a Python module has them. Each error says why one does not fit.
pub fn fit_python(
    tests: &[(String, ImportedTest)],
    build: &dyn Build,
) -> Vec<Result<Input, String>> {
    let stored = |(_, test): &(String, ImportedTest)| match test {
        ImportedTest::Typed(stored) => (**stored).clone(),
        _ => StoredInput::default(),
    };
    let mut inputs: Vec<_> = tests.iter().map(stored).collect();
    let misfits = bind_python(build, inputs.iter_mut().collect());
    let fitted = |(input, misfit): (&StoredInput, Option<String>)| match (&input.python, misfit) {
        (_, Some(why)) => Err(why),
        (None, _) => Err("it is no test of a Python module, which is a list of calls".into()),
        (Some(stored), _) if stored.case.is_empty() => Err("its calls cannot be read".into()),
        _ => Ok(without_values(input)),
    };
    inputs.iter().zip(misfits).map(fitted).collect()
}

fn without_values(stored: &StoredInput) -> Input {
    let files = stored
        .files
        .iter()
        .map(|(name, text)| File { name: name.clone(), content: text.0.clone() });
    let mut input = Input {
        stdin: stored.stdin.0.clone(),
        arguments: stored.args.iter().map(|argument| argument.0.clone()).collect(),
        files: files.collect(),
        calls: stored.bound.clone(),
        python: stored.python.as_ref().map(|stored| stored.case.clone()),
        ..Input::default()
    };
    for (name, value) in &stored.env {
        input.set_variable(name.as_bytes(), value.0.clone());
    }
    input
}

/// Gives raw bytes to a subject as its stdin, or else as a file, or else as its arguments.
fn as_text(bytes: &[u8], channels: InputChannels) -> Input {
    let mut input = Input::default();
    if channels.stdin || !channels.arguments {
        input.stdin = bytes.to_vec();
    } else if channels.files {
        input.arguments.push(RAW_FILE_NAME.into());
        input.files.push(File { name: RAW_FILE_NAME.into(), content: bytes.to_vec() });
    } else {
        let before_nul = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        let words = before_nul.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
        input.arguments = words.map(<[u8]>::to_vec).collect();
    }
    input
}

/// Adds the values to an input. Their types decide how memory is cut into values, and the values
/// decide what the subject asks for next. So the subject is run until its types stop changing.
fn with_values(mut input: Input, untyped: &[Untyped], executor: &mut Executor) -> Result<Input> {
    if untyped.is_empty() {
        return Ok(input);
    }
    let request = Request { counts: true, ..Request::plain(Limits::FULL) };
    let mut types = Vec::new();
    for _ in 0..MAX_RUNS {
        let mut tried = Input { values: values(untyped, &types), ..input.clone() };
        tried.make_runnable();
        let run = executor.run_one(&tried, &request)?;
        input.values = run.as_read(&tried).values;
        let asked: Vec<_> = input.values.iter().map(|value| value.scalar).collect();
        if types.starts_with(&asked) || run.types.is_none() {
            break;
        }
        types = asked;
    }
    Ok(input)
}

/// Beyond the known `types`, memory is taken byte by byte. That makes the most values, and so lets
/// the subject reveal the most types.
fn values(untyped: &[Untyped], types: &[Scalar]) -> Vec<Value> {
    let mut values = Vec::new();
    for item in untyped {
        match item {
            Untyped::Number(number @ Number::Int(_)) => {
                values.push(Value::new(Scalar::LONG, *number));
            }
            Untyped::Number(number) => values.push(Value::new(Scalar::Double, *number)),
            Untyped::Memory(bytes) => {
                let mut rest = &bytes[..];
                loop {
                    let scalar = types.get(values.len()).copied().unwrap_or(Scalar::BYTE);
                    let Some(memory) = rest.split_off(..usize::from(scalar.bytes())) else { break };
                    values.push(Value::from_memory(scalar, memory));
                }
            }
        }
    }
    values
}

/// Adds the values that KLEE's objects hold. Each object answers one request of the subject, so one
/// of another size than was asked for shows that the test was made for another program.
fn with_objects(
    mut input: Input,
    objects: &[Object],
    executor: &mut Executor,
) -> Result<Result<Input, String>> {
    if objects.is_empty() {
        return Ok(Ok(input));
    }
    let request = Request { counts: true, ..Request::plain(Limits::FULL) };
    let mut types: Vec<_> = objects.iter().map(likely_type).collect();
    // Each run settles the type of at least one more object.
    for _ in 0..=objects.len() {
        input.values = elements(objects, &types);
        if input.values.len() > MAX_VALUES {
            return Ok(Err(format!("its objects hold more than {MAX_VALUES} values")));
        }
        input.values.extend([Value::from_memory(Scalar::BYTE, &[0]); SPARE_VALUES]);
        let mut tried = input.clone();
        tried.make_runnable();
        let read = executor.run_one(&tried, &request)?.as_read(&tried).values;
        let requests: Vec<_> =
            read.chunk_by(|_, next| next.part == Part::InsideObject).take(objects.len()).collect();

        let mut is_settled = true;
        for ((object, scalar), request) in objects.iter().zip(&mut types).zip(&requests) {
            let asked = request[0].scalar;
            let size = request.len() * usize::from(asked.bytes());
            if size == object.bytes.len() {
                is_settled &= *scalar == asked;
                *scalar = asked;
            } else if is_settled {
                return Ok(Err(format!(
                    "its object {} has the size {}, where the program asks for the size {size}",
                    quoted(object.name.as_bytes()),
                    object.bytes.len()
                )));
            } else {
                // A wrong type before this object may have sent the subject another way.
                break;
            }
        }
        if is_settled {
            input.values = requests.concat();
            return Ok(Ok(input));
        }
    }
    Ok(Err("the program asks for other types each time that it runs".into()))
}

fn likely_type(object: &Object) -> Scalar {
    match object.bytes.len() {
        size @ (1 | 2 | 4 | 8) => Scalar::Int { bytes: size as u8, signed: true },
        _ => Scalar::BYTE,
    }
}

/// The values in the objects, if each is an array of its one of the `types`.
fn elements(objects: &[Object], types: &[Scalar]) -> Vec<Value> {
    let mut values = Vec::new();
    for (object, &scalar) in objects.iter().zip(types) {
        let memories = object.bytes.chunks(scalar.bytes().into());
        values.extend(memories.map(|memory| Value::from_memory(scalar, memory)));
    }
    values
}
