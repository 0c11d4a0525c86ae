//! The files of runtime/python/, embedded in the binary.

use std::path::Path;

/// Pairs the name of each module of the package with its text.
macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../runtime/python/covhound_runtime/", $name)))),*]
    };
}

const PACKAGE: &[(&str, &str)] = embed![
    "__init__.py",
    "analyse.py",
    "comparisons.py",
    "drawing.py",
    "driver.py",
    "encoding.py",
    "examples.py",
    "fences.py",
    "instrument.py",
    "interface.py",
    "literals.py",
    "outline.py",
    "probes.py",
    "reading.py",
    "replay.py",
    "running.py",
    "shapes.py",
    "spelling.py",
    "streams.py",
    "subject.py",
    "usage.py",
    "variation.py",
    "verdict.py",
    "worker.py",
    "world.py",
    "writing.py"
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
