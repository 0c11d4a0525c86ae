//! What the bare-metal support code must provide for one library and its tests. It takes no memory
//! and no part of the C library that those do not need.

use serde_json::{Value as Json, json};

use super::board::BareMetal;
use crate::frontend::scaffolding::LibraryScaffolding;
use crate::model::calls::StreamMode;
use crate::model::calls::named::{Expected, Probe, Step, Value};
use crate::model::suite::Test;

/// The support code has its own of these. A compiler turns one into another, so a library that
/// calls any of them gets them all.
const PRINTING: [&str; 12] = [
    "fflush", "fprintf", "fputc", "fputs", "fwrite", "perror", "printf", "putc", "putchar", "puts",
    "vfprintf", "vprintf",
];

/// These need an operating system, or give results that depend on the C library.
const UNAVAILABLE: &str = "\
    access alarm chdir chmod clearerr clock clock_gettime clock_nanosleep close closedir creat drand48 dup dup2 fclose fcntl \
    fdopen feof ferror fgetc fgetpos fgets fileno fmemopen fopen fork fread freopen fscanf fseek fseeko fsetpos fstat \
    fsync ftell ftello ftruncate getc getchar getcwd getdelim getline getpid getrandom gettimeofday getuid isatty kill \
    lrand48 lseek lstat mkdir mkstemp mmap munmap nanosleep open openat opendir pclose pipe poll popen pread putenv pwrite raise rand \
    random read readdir remove rename rewind rmdir scanf select setbuf setenv setvbuf sigaction signal sleep srand srand48 srandom stat \
    strerror sysconf system time timespec_get tmpfile tmpnam truncate ungetc unlink usleep vfscanf waitpid write";
const UNAVAILABLE_PREFIXES: [&str; 4] = ["pthread_", "sem_", "mtx_", "thrd_"];

pub fn unavailable_functions<'a>(library: &LibraryScaffolding<'a>) -> Vec<&'a str> {
    let is_unavailable = |name: &&str| {
        UNAVAILABLE.split(' ').any(|listed| listed == *name)
            || UNAVAILABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    library.needed.keys().copied().filter(is_unavailable).collect()
}

fn printing_functions(library: &LibraryScaffolding) -> Vec<&'static str> {
    let prints = PRINTING.iter().any(|name| library.needed.contains_key(name));
    PRINTING.into_iter().filter(|name| prints && !library.defined.contains(*name)).collect()
}

/// For each function of libc that the sources must not reach, the one that they get instead.
fn redirections(library: &LibraryScaffolding) -> Vec<Json> {
    let printing = printing_functions(library).into_iter().map(|name| (name, "tracked"));
    let unavailable = unavailable_functions(library).into_iter().map(|name| (name, "unavailable"));
    let describe = |(name, prefix): (&str, &str)| {
        let variant = library.needed.get(name).filter(|symbol| **symbol != name);
        json!({"name": name, "variant": variant, "to": format!("{prefix}_{name}")})
    };
    printing.chain(unavailable).map(describe).collect()
}

/// Why the support code cannot share a file with the source, if it cannot.
pub fn obstacle_to_one_file(library: &LibraryScaffolding) -> Option<&'static str> {
    if library.variables.iter().any(|variables| variables.has_hidden) {
        return Some(
            "a function has a static variable, which can be reset only if its source has a file of its own",
        );
    }
    library
        .neutral_prelude
        .map(|_| "the source's inline assembly is emptied, and the support code needs its own")
}

/// Whether the support code may have to turn a real into text.
pub fn formats_reals(library: &LibraryScaffolding) -> bool {
    let mut stubs = library.parts.iter().flat_map(|part| part.stubs.iter().chain(&part.callbacks));
    !printing_functions(library).is_empty()
        || stubs.any(|stub| stub.text.contains("%.17g") || stub.text.contains("stub_printed("))
}

/// What the templates know as `bare_metal`. `stems` has the name of each unit.
pub fn variables(
    bare_metal: &BareMetal,
    library: &LibraryScaffolding,
    stems: &[String],
    tests: &[&Test],
) -> Json {
    let units = || library.variables.iter().zip(stems);
    let with_variables =
        units().filter(|(variables, _)| variables.has_hidden || !variables.names.is_empty());
    let with_marks = units().filter(|(variables, _)| variables.has_hidden);

    let mut most_logged_calls = 0;
    let mut longest_output = 0;
    let mut passes_stdout = false;
    for step in tests.iter().flat_map(|test| &test.input.steps) {
        step.walk_values(&mut |value| {
            passes_stdout |= matches!(value, Value::Stream(StreamMode::Stdout, _))
        });
        let Step::Check { that, is } = step else { continue };
        let expected = match is {
            Expected::Equal(Value::Text(text) | Value::Bytes(text)) => &text.0[..],
            _ => &[],
        };
        match that {
            Probe::StubCall(nth) => most_logged_calls = most_logged_calls.max(*nth),
            // One call more than is expected must show too.
            Probe::StubCalls => {
                most_logged_calls =
                    most_logged_calls.max(expected.split(|&byte| byte == b';').count() + 1);
            }
            Probe::Output => longest_output = longest_output.max(expected.len()),
            _ => {}
        }
    }

    json!({
        "machine": bare_metal.machine,
        "is_trial": bare_metal.is_trial,
        "printing": printing_functions(library),
        "unavailable": unavailable_functions(library),
        "redirections": redirections(library),
        "formats_reals": formats_reals(library),
        "passes_stdout": passes_stdout,
        "most_logged_calls": most_logged_calls,
        "longest_output": longest_output,
        "stems_with_variables": with_variables.map(|(_, stem)| stem).collect::<Vec<_>>(),
        "stems_with_marks": with_marks.map(|(_, stem)| stem).collect::<Vec<_>>(),
    })
}
