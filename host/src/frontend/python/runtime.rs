//! The files of runtime/python/, embedded in the binary.

use std::path::Path;

use crate::sys::embed::embed;

const PACKAGE: &[(&str, &str)] = embed!["runtime/python/covhound_runtime":
    "__init__.py",
    "analyse.py",
    "api.py",
    "chance.py",
    "comparisons.py",
    "constants.py",
    "driver.py",
    "examples.py",
    "exports.py",
    "fences.py",
    "helpers.py",
    "hints.py",
    "instrument.py",
    "launcher.py",
    "literals.py",
    "matching.py",
    "mutants.py",
    "mutating.py",
    "observing.py",
    "operators.py",
    "outline.py",
    "parameters.py",
    "patterns.py",
    "probes.py",
    "project.py",
    "reading.py",
    "replay.py",
    "running.py",
    "shapes.py",
    "sources.py",
    "standard.py",
    "state.py",
    "streams.py",
    "subject.py",
    "usage.py",
    "values.py",
    "variation.py",
    "verdict.py",
    "verifying.py",
    "worker.py",
    "world.py"
];

/// Writes the package `covhound_runtime` into `folder`, with the script that launches it.
pub fn unpack(folder: &Path) -> std::io::Result<()> {
    let package = folder.join("covhound_runtime");
    std::fs::create_dir(&package)?;
    for (name, text) in PACKAGE {
        std::fs::write(package.join(name), text)?;
    }
    std::fs::write(folder.join("launch.py"), include_str!("../../../runtime/python/launch.py"))
}
