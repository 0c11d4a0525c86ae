//! The C files of runtime/, embedded in the binary.

use std::path::Path;

use crate::sys::embed::embed;

/// The files that a user needs, beside subject.def, to build a subject that uses the value
/// conventions without covhound.
pub const HARNESS: &[(&str, &str)] =
    embed!["runtime": "conventions.c", "conventions.h", "values.c", "include/klee/klee.h"];

const OTHERS: &[(&str, &str)] = embed!["runtime":
    "clock.h",
    "launch/fork_server.c",
    "launch/launcher.c",
    "launch/requests.h",
    "library/calling.c",
    "library/doubles/blocks.c",
    "library/doubles/log.c",
    "library/doubles/outputs.c",
    "library/doubles/storage.c",
    "library/doubles/streams.c",
    "library/doubles/stubs.c",
    "library/doubles/stubs.h",
    "library/driver.c",
    "library/events.c",
    "library/in_process.c",
    "library/in_worker.c",
    "library/integers.c",
    "library/machine.c",
    "library/neutral.h",
    "library/platform.h",
    "library/program.h",
    "library/relabelled.h",
    "library/report.c",
    "library/state.c",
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
    "worker/cpp_streams.c",
    "worker/files.c",
    "worker/library.c",
    "worker/memory.c",
    "worker/mutants.c",
    "worker/printing.c",
    "worker/written.c",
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

fn all_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    HARNESS.iter().chain(OTHERS).copied()
}

/// The text of the file at this path within runtime/. It is empty if there is no such file.
pub fn text(name: &str) -> &'static str {
    all_files().find(|(known, _)| *known == name).map_or("", |(_, text)| text)
}

/// Writes a file, after creating the folders above it.
pub fn write(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(path, bytes)
}

/// Writes all the files into `folder`.
pub fn unpack(folder: &Path) -> std::io::Result<()> {
    for (name, text) in all_files() {
        write(&folder.join(name), text.as_bytes())?;
    }
    Ok(())
}
