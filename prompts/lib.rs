//! covhound's prompts, as [MiniJinja](https://docs.rs/minijinja) templates. This crate only carries the files.

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!($name))),*]
    };
}

/// Each template's file name and text.
#[doc(hidden)]
pub const TEMPLATES: &[(&str, &str)] = embed![
    "source.txt",
    "bva.txt",
    "bce.txt",
    "ech.txt",
    "epe.txt",
    "lbt.txt",
    "dts.txt",
    "pcm.txt",
    "fuzz.txt",
    "general.txt",
    "boundary.txt",
    "tail.txt",
    "rewriter.txt",
    "rewrite.txt",
];
