//! With 32 bits, glibc has two forms of each function that takes a time or a file offset. Macros
//! choose between them, and its headers then send a call of `stat` to `stat64`, for example.

use std::collections::BTreeSet;

use anyhow::Result;

use super::compiler::Compiler;
use super::symbols::{is_listed, plain_name};
use crate::model::data_model::WIDE_TIME_FLAGS;
use crate::sys::process::parallel_map;
use crate::sys::tool::run_tool;

const WIDE_OFFSETS: &[&str] = &["-D_FILE_OFFSET_BITS=64"];
const WIDE_TIMES: &[&str] = &WIDE_TIME_FLAGS;

/// The functions that the runtime has hooks for, and whose arguments differ with wide offsets.
const TAKE_OFFSETS: &str = "fstat getrlimit lstat mmap readdir stat statvfs";

/// The widest choice that any source makes, by its flags or in its own text.
pub fn macros_of(compiler: &Compiler) -> Result<&'static [&'static str]> {
    if compiler.data_model.time_bits == 64 {
        return Ok(WIDE_TIMES);
    }
    let chosen = parallel_map(&compiler.sources, |source| {
        // A source that does not preprocess gives its error when it is built.
        let macros = run_tool(compiler.command_for(source).args(["-E", "-dM"]))?.stdout;
        let macros = String::from_utf8_lossy(&macros);
        Ok(
            match ["_TIME_BITS", "_FILE_OFFSET_BITS"]
                .map(|name| macros.contains(&format!("#define {name} 64\n")))
            {
                [true, _] => WIDE_TIMES,
                [false, true] => WIDE_OFFSETS,
                [false, false] => &[],
            },
        )
    })?;
    Ok(chosen.into_iter().max_by_key(|macros| macros.len()).unwrap_or_default())
}

/// Whether the runtime's hook for the function `plain` takes the same arguments as `symbol` does.
/// It does not if a source calls `stat64` by that name, where the others call `stat`.
pub fn fits_hook(compiler: &Compiler, symbol: &str, plain: &str) -> bool {
    let can_differ = compiler.data_model.is_32_bit() && is_listed(plain, TAKE_OFFSETS);
    !can_differ || (symbol == plain) == compiler.width_macros.is_empty()
}

/// `-malign-double` also moves the members of libc's own structs, although libc was built without it.
/// Returns a note if the subject calls a function that fills such a struct.
pub fn note_on_moved_members(compiler: &Compiler, linked: &BTreeSet<String>) -> Option<String> {
    const AFFECTED: &str = "fstat fstatat fstatfs fstatvfs lstat stat statfs statvfs";
    let model = compiler.data_model;
    let is_wide =
        |symbol: &&String| symbol.ends_with("64") && is_listed(plain_name(symbol), AFFECTED);
    let symbol =
        linked.iter().find(is_wide).filter(|_| model.is_32_bit() && model.wide_alignment == 8)?;
    Some(format!(
        "warning: with the target's alignment, the sources misread the struct that your PC's `{}` fills. Add `-- -mno-align-double`",
        plain_name(symbol)
    ))
}

/// The name that a source has for a symbol which takes a 64-bit time, or else the symbol itself.
pub fn without_wide_time(symbol: &str) -> &str {
    const REENTRANT: [(&str, &str); 3] = [
        ("__ctime64_r", "ctime_r"),
        ("__gmtime64_r", "gmtime_r"),
        ("__localtime64_r", "localtime_r"),
    ];
    const WITH_TIMES: &str = "\
        clock_getres clock_gettime clock_nanosleep clock_settime ctime difftime fcntl fstat fstatat getitimer \
        getrusage getsockopt gettimeofday gmtime ioctl localtime lstat mktime nanosleep ppoll pselect recvmsg \
        select sendmsg setitimer setsockopt settimeofday stat thrd_sleep time timegm timespec_get utime utimes";
    if let Some((_, name)) = REENTRANT.iter().find(|(wide, _)| *wide == symbol) {
        return name;
    }
    let Some(name) = symbol.strip_prefix("__").and_then(|name| name.strip_suffix("64")) else {
        return symbol;
    };
    let name = name.strip_suffix("_time").unwrap_or(name);
    let name = name.strip_suffix("64").unwrap_or(name);
    if is_listed(name, WITH_TIMES) { name } else { symbol }
}

#[test]
fn each_spelling_of_a_wide_time_gives_the_name_in_the_source() {
    let symbols =
        ["__time64", "__stat64_time64", "__ioctl_time64", "__gmtime64_r", "__my_crc64", "time"];
    assert_eq!(
        symbols.map(without_wide_time),
        ["time", "stat", "ioctl", "gmtime_r", "__my_crc64", "time"]
    );
}
