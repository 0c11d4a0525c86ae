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
    "calls-source.txt",
    "calls.txt",
    "calls-setup.txt",
    "calls-format.txt",
    "calls-repair.txt",
    "calls-gaps.txt",
    "calls-rules.txt",
    "rewriter.txt",
    "rewrite.txt",
    "blackbox-architect-few-shot.txt",
    "blackbox-architect-react.txt",
    "blackbox-architect-zero-shot.txt",
    "blackbox-architect.txt",
    "blackbox-examples.txt",
    "blackbox-format.txt",
    "blackbox-generator-rules.txt",
    "blackbox-generator-standard.txt",
    "blackbox-judge.txt",
    "blackbox-merger.txt",
    "blackbox-rules.txt",
    "blackbox-scorer.txt",
    "blackbox-selector.txt",
    "blackbox-single-few-shot.txt",
    "blackbox-single-rules.txt",
    "blackbox-single-zero-shot.txt",
    "blackbox-task.txt",
    "blackbox-tester.txt",
];
