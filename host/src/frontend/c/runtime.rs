//! The C files of runtime/, carried inside the binary.

use std::path::Path;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../runtime/", $name)))),*]
    };
}

/// What a build by hand needs, beside subject.def.
pub const HARNESS: &[(&str, &str)] =
    embed!["conventions.c", "conventions.h", "values.c", "include/klee/klee.h"];

const OTHERS: &[(&str, &str)] = embed![
    "clock.h",
    "library/arguments.c",
    "library/calls.c",
    "library/checks.c",
    "library/driver.c",
    "library/in_process.c",
    "library/in_worker.c",
    "library/neutral.h",
    "library/objects.c",
    "library/platform.h",
    "library/relabelled.h",
    "library/scalars.c",
    "library/stubs.c",
    "library/stubs.h",
    "library/tables.h",
    "library/text.c",
    "library/tracking.h",
    "mutants.h",
    "path.c",
    "path.h",
    "replay.c",
    "schedule.c",
    "subject.h",
    "variation.c",
    "worker/comparisons.c",
    "worker/cpp.c",
    "worker/files.c",
    "worker/library.c",
    "worker/memory.c",
    "worker/mutants.c",
    "worker/printing.c",
    "worker/reads.c",
    "worker/record.c",
    "worker/signals.c",
    "worker/snapshots.c",
    "worker/state.h",
    "worker/streams.c",
    "worker/wire.h",
    "worker/worker.c",
    "worker/world.c",
];

/// The text of one of these files.
pub fn text(name: &str) -> &'static str {
    HARNESS.iter().chain(OTHERS).find(|(known, _)| *known == name).map_or("", |(_, text)| text)
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, bytes)
}

pub fn unpack(folder: &Path) -> std::io::Result<()> {
    HARNESS
        .iter()
        .chain(OTHERS)
        .try_for_each(|(name, text)| write(&folder.join(name), text.as_bytes()))
}
