//! The functions and variables that need stubs: those that nothing defines, and those that would
//! otherwise go to a function of libc which is not what the source means.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::debug_info::Declared;
use super::source::{DEBUG_FLAGS, Examined};
use super::type_table::TypeTable;
use crate::frontend::c::compiler::{Compiler, EPILOGUES};
use crate::frontend::c::runtime;
use crate::frontend::c::sources::Source;
use crate::frontend::diagnostics;
use crate::model::api::{Signature, Types};
use crate::model::interface::Interface;
use crate::sys::tool::run_tool;

/// These talk to a device or to another machine, which no test may do.
const DEVICE_CALLS: &str = "\
    ioctl tcgetattr tcsetattr tcflush tcdrain tcsendbreak socket connect bind listen accept send \
    recv sendto recvfrom sendmsg recvmsg setsockopt getsockopt shutdown";
/// These get stubs if the library has a device, since its descriptor is then not a real one.
const DESCRIPTOR_CALLS: &str = "open close read write pread pwrite lseek fcntl fsync poll select";
/// Together these declare the functions of libc that embedded code is likely to have a name of.
const LIBC_HEADERS: &str = "\
    ctype.h dirent.h err.h error.h fcntl.h math.h poll.h pthread.h search.h semaphore.h signal.h \
    stdio.h stdlib.h string.h strings.h sys/file.h sys/ioctl.h sys/mount.h sys/reboot.h \
    sys/select.h sys/socket.h sys/stat.h sys/time.h sys/wait.h syslog.h time.h unistd.h";

#[derive(Default)]
pub struct Missing {
    pub names: BTreeSet<String>,
    /// Those of them that libc has too.
    pub in_libc: BTreeSet<String>,
    /// The `inline` functions whose external definition lies in a file that was not named, each with
    /// a unit that has its body. They need no stub.
    pub inline: BTreeMap<String, usize>,
}

pub fn find(
    compiler: &Compiler,
    examined: &[Examined],
    (declared, types): (&[Declared], &Types),
    interface: &Interface,
) -> Result<Missing> {
    let is_defined =
        |name: &String| examined.iter().any(|each| each.symbols.defined.contains(name));
    let needed = examined.iter().flat_map(|each| &each.symbols.needed);
    let needed: BTreeSet<_> = needed.filter(|name| !is_defined(name)).cloned().collect();
    let mut names = unlinked(compiler, examined)?;
    let linked: BTreeSet<_> = needed.difference(&names).cloned().collect();
    // The linker lets a weak symbol be missing. It is the project's if the project declares it.
    let weak = linked.iter().filter(|name| {
        let is_weak = |each: &Examined| each.symbols.weak.contains(*name);
        examined.iter().any(|each| is_weak(each) && each.prototypes.declared_in.contains_key(*name))
    });

    let mut in_libc = BTreeSet::new();
    if interface.is_stored() {
        // A stored suite's tests were recorded with just these stubs.
        in_libc.extend(linked.iter().filter(|name| interface.stubs.contains_key(*name)).cloned());
    } else {
        names.extend(weak.cloned());
        in_libc.extend(linked.intersection(&interface.stubbed).cloned());
        in_libc.extend(device_calls(examined, &linked));
        in_libc.extend(namesakes(compiler, examined, (declared, types), &linked)?);
    }
    names.extend(in_libc.iter().cloned());
    let mut inline = BTreeMap::new();
    names.retain(|name| {
        let holder = examined.iter().position(|each| each.prototypes.defined.contains(name));
        inline.extend(holder.map(|unit| (name.clone(), unit)));
        holder.is_none()
    });
    Ok(Missing { names, in_libc, inline })
}

/// The symbols that neither the sources nor the libraries define.
fn unlinked(compiler: &Compiler, examined: &[Examined]) -> Result<BTreeSet<String>> {
    let mut command = compiler.command();
    command.args(examined.iter().map(|each| &each.object)).args(&compiler.flags);
    command.args(["-lm", "-pthread", "-lrt"]);
    command.arg("-Wl,--warn-once,--warn-unresolved-symbols,--allow-multiple-definition");
    let finished = run_tool(command.arg("-o").arg(compiler.folder.path("Examined")))?;
    let messages = String::from_utf8_lossy(&finished.stderr);
    let undefined = diagnostics::undefined_symbols(&messages);
    Ok(undefined.filter(|name| *name != "main").map(String::from).collect())
}

fn device_calls(examined: &[Examined], linked: &BTreeSet<String>) -> Vec<String> {
    let among = |list: &'static str| list.split(' ').filter(|name| linked.contains(*name));
    let names_a_device = |each: &Examined| {
        let code = String::from_utf8_lossy(&each.preprocessed.code);
        let mut paths = code.split("\"/dev/").skip(1);
        paths.any(|path| {
            !["null", "zero", "urandom", "random", "std"].iter().any(|own| path.starts_with(own))
        })
    };
    let opens_device = linked.contains("open") && examined.iter().any(names_a_device);
    if among(DEVICE_CALLS).next().is_none() && !opens_device {
        return Vec::new();
    }
    among(DEVICE_CALLS).chain(among(DESCRIPTOR_CALLS)).map(String::from).collect()
}

/// The functions that the project declares itself, with other types than libc's of that name have.
fn namesakes(
    compiler: &Compiler,
    examined: &[Examined],
    (declared, types): (&[Declared], &Types),
    linked: &BTreeSet<String>,
) -> Result<Vec<String>> {
    let mut own = Vec::new();
    for (each, declared) in examined.iter().zip(declared) {
        for name in linked.iter().filter(|name| each.prototypes.declared_in.contains_key(*name)) {
            own.extend(declared.function(name).filter(|function| function.signature.has_prototype));
        }
    }
    if own.is_empty() {
        return Ok(Vec::new());
    }

    // The file takes the address of each function, which puts its type in the debug information.
    // A name that these headers lack is an error, and is left out of the second try.
    let path = compiler.folder.path(format!("{EPILOGUES}/libc.c"));
    let object = compiler.folder.path("Libc.o");
    let source = Source { name: "libc.c".into(), path: path.clone(), ..Source::default() };
    let mut lines: Vec<_> =
        LIBC_HEADERS.split(' ').map(|name| format!("#include <{name}>")).collect();
    lines.extend(
        own.iter().enumerate().map(|(index, each)| format!("void *used_{index} = {};", each.name)),
    );
    for _ in 0..2 {
        runtime::write(&path, lines.join("\n").as_bytes())?;
        let mut command = compiler.command_for(&source);
        command.args(DEBUG_FLAGS).args(["-fno-builtin", "-fdiagnostics-plain-output", "-c", "-o"]);
        let finished = compiler.try_cached(command.arg(&object), std::slice::from_ref(&object))?;
        if finished.succeeded() {
            // These types must not mix with the library's, whose tags may be the same.
            let mut libc_table = TypeTable::new(compiler.data_model);
            let libc = Declared::read(&object, None, &mut libc_table)?;
            own.retain(|ours| {
                libc.function(&ours.name).is_some_and(|theirs| {
                    outline(&ours.signature, types) != outline(&theirs.signature, &libc_table.types)
                })
            });
            return Ok(own.into_iter().map(|function| function.name.clone()).collect());
        }
        let messages = String::from_utf8_lossy(&finished.stderr);
        for number in
            diagnostics::errors(&messages).filter_map(|each| each.line_in(&path.to_string_lossy()))
        {
            if let Some(line) = lines.get_mut(number.wrapping_sub(1)) {
                line.clear();
            }
        }
    }
    Ok(Vec::new())
}

/// For the result and each parameter, whether it is void and whether it is a pointer. Old code
/// declares libc's functions with `int` for `size_t`, so the sizes of integers are not compared.
fn outline(signature: &Signature, types: &Types) -> Vec<(bool, bool)> {
    let all = signature.parameters.iter().map(|slot| slot.of).chain([signature.result]);
    all.map(|of| (types.is_void(of), types.target(of).is_some())).collect()
}
