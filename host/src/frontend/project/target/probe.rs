//! Asks a cross compiler about its target, by compiling runtime/target_probe.c.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use memchr::memmem;

use super::facts::Target;
use crate::sys::temporary;
use crate::sys::tool::run_tool;

const PROBE: &str = include_str!("../../../../runtime/target_probe.c");
const MARK: &[u8] = b"covhound target\0";

/// Where a compiler that takes gcc's options is installed. A database may name any program, so no
/// other kind is ever run.
pub fn installed(program: &str) -> Option<PathBuf> {
    let name = file_name(program);
    let without_version =
        name.trim_end_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter));
    if !matches!(without_version.rsplit('-').next(), Some("gcc" | "cc" | "clang" | "armclang")) {
        return None;
    }
    let at_its_path = Path::new(program).is_absolute().then(|| which::which(program).ok());
    at_its_path.flatten().or_else(|| which::which(name).ok())
}

/// The name of a program whose path may be from Windows.
pub fn file_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
    name.strip_suffix(".exe").or(name.strip_suffix(".EXE")).unwrap_or(name)
}

/// `None` if the compiler does not take the flags. The size of `time_t` is 0 if it has no C library.
pub fn ask(compiler: &Path, flags: &[String]) -> Result<Option<Target>> {
    let folder = temporary::build_folder()?;
    std::fs::write(folder.path().join("probe.c"), PROBE)?;
    let mut command = Command::new(compiler);
    command.args(flags).args(["-w", "-c", "probe.c", "-o", "probe.o"]).current_dir(folder.path());
    if !run_tool(&mut command)?.succeeded() {
        return Ok(None);
    }
    Ok(answers_in(&std::fs::read(folder.path().join("probe.o")).unwrap_or_default()))
}

fn answers_in(object: &[u8]) -> Option<Target> {
    let answers = &object[memmem::find(object, MARK)? + MARK.len()..];
    let (&[int, long, pointer, double, long_double, wide_char, fast_byte, time], rest) =
        answers.split_first_chunk()?;
    let (&wide_alignment, rest) = rest.split_first()?;
    let [unsigned_char, short_enums, excess_precision, is_big_endian, has_linux] =
        rest.first_chunk()?.map(|answer| answer != 0);
    Some(Target {
        int,
        long,
        pointer,
        double,
        long_double,
        wide_char,
        fast_byte,
        time,
        wide_alignment,
        unsigned_char,
        short_enums,
        excess_precision,
        is_big_endian,
        has_linux,
    })
}
