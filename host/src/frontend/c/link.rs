//! Links a subject's objects with the runtime.
//!
//! The sources are never edited. Instead objcopy renames symbols in their objects, so that a call
//! of `read`, say, goes to the runtime's `hook_read`. For a worker it also gathers the subject's
//! code and data in sections of their own, which the worker can restore between inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::compiler::Compiler;
use super::conventions::{ASSUMES, Conventions};
use super::folder::ProgramKind;
use super::object_file::with_object;
use super::runtime_objects::RuntimeObjects;
use super::symbols::{COUNTERS_PREFIX, Symbols, plain_name};
use super::{cpp, widths};
use crate::frontend::diagnostics;
use crate::sys::tool::tool_output;

pub const CODE_SECTION: &str = "covhound_text";
pub const DATA_SECTIONS: [&str; 2] = ["covhound_data", "covhound_bss"];

/// Links one program. It rewrites the objects in place, so it can be called only once for each.
pub fn link(runtime: RuntimeObjects, conventions: &Conventions, kind: ProgramKind) -> Result<()> {
    let compiler = runtime.compiler;
    let objects: Vec<_> =
        (0..compiler.sources.len()).map(|unit| compiler.folder.object(kind, unit)).collect();
    let runtime_objects = runtime.objects(kind);

    let units = read_symbols(&objects)?;
    let subject = Symbols::joined(&units);
    let mut runtime_symbols = Symbols::joined(&read_symbols(&runtime_objects)?);
    if kind.writes_counts() {
        runtime_symbols.needed.extend(needs_of_libgcov(compiler)?);
    }
    let renames = renames(compiler, kind, &subject, &runtime_symbols);
    for (unit, symbols) in units.iter().enumerate() {
        rewrite_object(compiler, kind, unit, symbols, &renames)?;
    }

    let mut command = compiler.command();
    command.args(&objects).args(&runtime_objects).args(&compiler.flags);
    command.args(["-fno-sanitize=all", "-lm", "-pthread", "-lrt", "-ldl"]);
    if runtime.is_library {
        command.arg(define_flag("tests_functions"));
    }
    if subject.uses_time_zone() {
        command.arg(define_flag("uses_time_zone"));
    }
    command.args(&conventions.aliases);
    if kind == ProgramKind::Trace {
        // C++ compares strings in inline functions of its library. The runtime's versions log that.
        for name in units.iter().flat_map(|unit| &unit.defined) {
            if let Some(traced) = cpp::traced_comparison(name) {
                command.arg(format!("-Wl,--defsym,{name}={traced}"));
            }
        }
    }
    if kind.is_worker() && compiler.data_model.is_32_bit() {
        // The usual address, 0x8048000, lies where many microcontrollers have their flash.
        command.arg("-Wl,-Ttext-segment=0x400000");
    }
    command.args(linker_flags(kind)).arg("-o").arg(compiler.folder.program(kind));
    compiler.run(&mut command, advice)?;
    Ok(())
}

/// The name of a function's counters in a worker. It holds the index of the source, because static
/// functions of two sources may share a name.
pub fn counter_symbol(unit: usize, function: &str) -> String {
    format!("{COUNTERS_PREFIX}{unit}.{function}")
}

fn read_symbols(objects: &[PathBuf]) -> Result<Vec<Symbols>> {
    objects.iter().map(|path| with_object(path, |file| Ok(Symbols::of(file)))).collect()
}

/// Tells the runtime a fact about the subject without compiling it again. runtime/subject.h asks
/// only whether the symbol is defined, so any address will do.
fn define_flag(fact: &str) -> String {
    format!("-Wl,--defsym,covhound_{fact}=hook_sleep")
}

fn linker_flags(kind: ProgramKind) -> &'static [&'static str] {
    match kind {
        // Binding every symbol at the start keeps the dynamic linker off the subject's stack.
        ProgramKind::Trace | ProgramKind::Search => {
            &["-no-pie", "-static-libgcc", "-Wl,-z,now,-z,relro"]
        }
        ProgramKind::Coverage | ProgramKind::Vectors => &["--coverage", "-Wl,-u,__gcov_dump"],
        ProgramKind::Sanitized => &["-fsanitize=address,undefined", "-Wl,--wrap=main"],
        ProgramKind::Plain | ProgramKind::PathLogging => &[],
    }
}

fn advice(linker_message: &str) -> String {
    if diagnostics::has_duplicate_symbol(linker_message) {
        return "If old code defines a variable in a header, add `-- -fcommon`".into();
    }
    "Name the other source files too, put the libraries that it needs after `--`, or get stubs \
     with `--function main`. Coverage is measured at -O0, where a plain `inline` function needs \
     `-- -fgnu89-inline`"
        .into()
}

/// The functions that libgcov calls. A subject that defines one of them must not capture the call.
fn needs_of_libgcov(compiler: &Compiler) -> Result<BTreeSet<String>> {
    let path = tool_output(compiler.command().arg("-print-file-name=libgcov.a"))?;
    let archive = std::fs::read(&*String::from_utf8_lossy(path.trim_ascii()))
        .context("cannot read this gcc's libgcov.a; install its development files")?;
    let mut members = Vec::new();
    for member in object::read::archive::ArchiveFile::parse(&*archive)?.members() {
        members.push(Symbols::of(&object::File::parse(member?.data(&*archive)?)?));
    }
    Ok(Symbols::joined(&members).needed)
}

/// Runs objcopy on the object of one source.
fn rewrite_object(
    compiler: &Compiler,
    kind: ProgramKind,
    unit: usize,
    symbols: &Symbols,
    renames: &Renames,
) -> Result<()> {
    let mut command = compiler.toolchain.objcopy();
    // The runtime's assume functions replace the subject's own.
    command.args(ASSUMES.map(|name| format!("--weaken-symbol={name}")));

    // The list starts with a symbol that no object has, so that objcopy never gets an empty file.
    let mut list = String::from("covhound_none covhound_nothing\n");
    for (new, old) in renames {
        writeln!(list, "{old} {new}")?;
    }
    if kind.is_worker() {
        for name in &symbols.counters {
            writeln!(list, "{name} {}", counter_symbol(unit, &name[COUNTERS_PREFIX.len()..]))?;
        }
        for name in &symbols.sections {
            if let Some(new) = worker_section(name) {
                command.arg(format!("--rename-section={name}={new}"));
            }
        }
    }
    let object = compiler.folder.object(kind, unit);
    let list_path = object.with_extension("renames");
    std::fs::write(&list_path, list)?;
    tool_output(command.arg("--redefine-syms").arg(list_path).arg(object))?;
    Ok(())
}

/// The section of a worker that a section of the subject moves to.
fn worker_section(name: &str) -> Option<&'static str> {
    // C++ gives each inline function a section. Those of the standard library are not the subject.
    let is_inline_function = name
        .strip_prefix(".text.")
        .is_some_and(|symbol| symbol.starts_with("_Z") && !cpp::is_standard(symbol));
    match name {
        // Priority 100 is that of gcov's own constructor and destructor, which a worker never runs.
        _ if name.ends_with(".00100") => Some("covhound_unused"),
        _ if name.starts_with(".init_array") => Some("covhound_init"),
        _ if name.starts_with(".fini_array") => Some("covhound_fini"),
        _ if is_inline_function => Some(CODE_SECTION),
        ".text" => Some(CODE_SECTION),
        ".data" => Some(DATA_SECTIONS[0]),
        ".bss" => Some(DATA_SECTIONS[1]),
        _ => None,
    }
}

/// The old name of a symbol, by its new one. objcopy refuses to give two symbols one name. So if a
/// subject calls two variants of a function, such as `fopen` and `fopen64`, only one is hooked.
type Renames<'a> = BTreeMap<String, &'a str>;

fn renames<'a>(
    compiler: &Compiler,
    kind: ProgramKind,
    subject: &'a Symbols,
    runtime: &Symbols,
) -> Renames<'a> {
    let mut renames = Renames::new();
    for name in &subject.needed {
        if let Some(hook) = hook_for(kind, name, runtime)
            && widths::fits_hook(compiler, name, plain_name(name))
        {
            renames.insert(hook, name);
        }
    }
    // If the subject defines its own `read` or `time`, the runtime must still get libc's. A worker
    // also has a `main` of its own.
    for name in &subject.defined {
        // The runtime's weak functions of C++ are meant to give way to the subject's.
        let clashes = runtime.needed.contains(name)
            || (runtime.defined.contains(name) && !cpp::is_mangled(name))
            || (name == "main" && kind.is_worker());
        // The tables in a library's epilogue are there for the runtime.
        if clashes && !name.starts_with("covhound_") && !ASSUMES.contains(&name.as_str()) {
            renames.insert(format!("covhound_own_{name}"), name);
        }
    }
    renames
}

/// The function that should get the subject's calls of `name`, if that is another.
fn hook_for(kind: ProgramKind, name: &str, runtime: &Symbols) -> Option<String> {
    let plain = plain_name(name);
    let hook = format!("hook_{plain}");
    let traced = format!("traced_{plain}");
    if runtime.defined.contains(&hook) {
        Some(hook)
    } else if kind == ProgramKind::Trace && runtime.defined.contains(&traced) {
        Some(traced)
    } else if kind.is_worker() && name.starts_with("__gcov_exec") {
        // gcc sends calls of exec to wrappers in libgcov, which a worker is not linked with.
        Some(plain.into())
    } else {
        None
    }
}
