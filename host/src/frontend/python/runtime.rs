//! The files of runtime/python/, carried inside the binary.

use std::path::Path;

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
    "examples.py",
    "fences.py",
    "instrument.py",
    "interface.py",
    "probes.py",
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
    "world.py"
];

pub fn unpack(folder: &Path) -> std::io::Result<()> {
    let package = folder.join("covhound_runtime");
    std::fs::create_dir(&package)?;
    PACKAGE.iter().try_for_each(|(name, text)| std::fs::write(package.join(name), text))?;
    std::fs::write(folder.join("launch.py"), include_str!("../../../runtime/python/launch.py"))
}
