//! Gets sources ready to build: loads them, and finds the flags under which they compile.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::compiler::{Compiler, OLD_C_FLAGS};
use super::decisions::Probed;
use super::library::{self, Library};
use super::sources::{self, BOUND};
use super::toolchain::Toolchain;
use super::{blanking, cpp, widths};
use crate::model::data_model::DataModel;
use crate::model::document::words;
use crate::model::language::Language;
use crate::model::suite::BuildSpec;
use crate::sys::error::bad_input;
use crate::sys::tool::run_tool;

/// Sources with the flags and the driver that they need, ready to be built.
pub struct Prepared {
    pub compiler: Compiler,
    /// `None` for a whole program.
    pub library: Option<Arc<Library>>,
    pub notes: Vec<String>,
    /// Present once the sources have probes for MC/DC.
    pub probed: Option<Probed>,
}

fn load(toolchain: &Toolchain, spec: &BuildSpec, base: &Path) -> Result<Compiler> {
    let sources = sources::load(spec, base)?;
    let data_model = spec.data_model.unwrap_or(toolchain.data_model).with_flags(&spec.flags);
    // A 64-bit build for the host is described by the user's flags alone.
    let imposed = if data_model.is_32_bit() || spec.data_model.is_some() {
        data_model
    } else {
        DataModel::HOST
    };
    Compiler::new(toolchain, base.canonicalize()?, sources, spec.flags.clone(), imposed)
}

pub fn prepare(toolchain: &Toolchain, spec: &BuildSpec, base: &Path) -> Result<Prepared> {
    let mut compiler = load(toolchain, spec, base)?;
    if compiler.data_model.is_32_bit() {
        if let Some(obstacle) = toolchain.obstacle_to_32_bits(compiler.language())? {
            bail!("the subject is built with 32 bits, but {obstacle}");
        }
        compiler.width_macros = widths::macros_of(&compiler)?;
    }
    if let Some(bound) = spec.bound {
        compiler.flags.push(format!("-D{BOUND}={bound}"));
    }
    let mut notes = Vec::new();
    if spec.data_model.is_some()
        && spec.library.as_ref().is_some_and(|library| !library.is_stored())
    {
        notes.push(format!("the data model is {}", compiler.data_model));
    }
    let mut library = None;
    if compiler.language() == Language::Cpp {
        if spec.library.is_some() {
            return Err(no_cpp_libraries(spec));
        }
        compiler.flags.push(cpp::LIBRARY.into());
    } else if let Some(interface) = &spec.library {
        library = Some(Arc::new(library::attach(&mut compiler, interface.clone(), &mut notes)?));
    } else {
        choose_dialect(&mut compiler, &mut notes)?;
    }
    if let Some(bound) = spec.bound {
        check_bound(&compiler, bound, &mut notes)?;
    }
    Ok(Prepared { compiler, library, notes, probed: None })
}

/// Whether any source has a `main` that `#if` leaves in.
pub fn has_main(toolchain: &Toolchain, spec: &BuildSpec, base: &Path) -> Result<bool> {
    let compiler = load(toolchain, spec, base)?;
    for source in &compiler.sources[..spec.sources.len()] {
        let preprocessed = run_tool(compiler.command_for(source).args(["-E", "-P"]))?;
        // A source that does not preprocess is read as it is. Its error comes when it is built.
        let text = if preprocessed.succeeded() {
            preprocessed.stdout
        } else {
            blanking::without_comments(&source.text)
        };
        if words(&blanking::without_literals(&text)).any(|word| word == "main") {
            return Ok(true);
        }
    }
    Ok(false)
}

fn no_cpp_libraries(spec: &BuildSpec) -> anyhow::Error {
    let notes = spec.sources.iter().filter_map(|name| Language::extension_note(name));
    let notes: String = notes.map(|note| note + ". ").collect();
    bad_input!(
        "{notes}C++ is tested as a whole program. Name the source that has `main`, and leave \
         out --function, -p and --shard"
    )
}

/// Adds the flags for old C if the sources compile only with them.
fn choose_dialect(compiler: &mut Compiler, notes: &mut Vec<String>) -> Result<()> {
    let Err(first_error) = compiler.check_syntax() else { return Ok(()) };
    // They go first, so that a standard which the user chose still wins.
    compiler.flags.splice(..0, OLD_C_FLAGS.map(String::from));
    if compiler.check_syntax().is_err() {
        return Err(first_error);
    }
    notes.push(format!(
        "gcc {} refuses this C as it is, so it was built with {}",
        compiler.toolchain.version(),
        OLD_C_FLAGS.join(" ")
    ));
    Ok(())
}

/// Makes sure that `--bound` takes effect. A definition in a header would silently win over `-D`.
fn check_bound(compiler: &Compiler, bound: u64, notes: &mut Vec<String>) -> Result<()> {
    let definition = format!("#define {BOUND} ");
    let mut is_mentioned = false;
    for source in &compiler.sources {
        let macros = compiler.compile(compiler.command_for(source).args(["-E", "-dM"]))?;
        let macros = String::from_utf8_lossy(&macros);
        if let Some(value) = macros.lines().find_map(|line| line.strip_prefix(&definition))
            && value.trim() != bound.to_string()
        {
            return Err(bad_input!(
                "--bound has no effect on {}: a header defines {BOUND} as {value}. Put that \
                 definition under `#ifndef {BOUND}`",
                source.name
            ));
        }
        is_mentioned |= source.text.windows(BOUND.len()).any(|word| word == BOUND.as_bytes());
    }
    if !is_mentioned {
        notes.push(format!("--bound sets the macro {BOUND}, which the sources do not mention"));
    }
    Ok(())
}
