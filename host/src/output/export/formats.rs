//! The export formats. A new one is a variant of [`Format`], and an arm of [`export`].

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::c::Framework;
use super::files::{holds_other_kind, place_for_tests, refuse_other_kind, replace_same_kind};
use super::verify::{self, Verification};
use super::{c_tests, ci, forms, pytest};
use crate::frontend::Tools;
use crate::model::coverage::Line;
use crate::model::data_model::DataModel;
use crate::model::suite::{self, Suite};
use crate::output::details::{self, Details};
use crate::output::report::{RunContext, RunResults};
use crate::output::stored::{self, StoredSuite};
use crate::output::testcomp;
use crate::sys::error::bad_input;
use crate::sys::outdir;

/// This many bytes tell lcov, XML and JSON apart.
const CI_SIGNATURE_LENGTH: usize = 3;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// Tests in plain C
    C,
    /// Tests for cmocka
    Cmocka,
    /// Tests for Unity
    Unity,
    /// Tests for Ceedling, or for Unity's runner generator
    Ceedling,
    /// Tests of Python, for pytest
    Pytest,
    /// The zip of the Competition on Software Testing
    Testcomp,
    /// Coverage, for genhtml
    Lcov,
    /// Coverage, as Cobertura's XML
    Cobertura,
    /// Findings and untaken branches, for code scanning
    Sarif,
}

pub struct ExportOptions {
    /// The output folder of `gen`.
    pub folder: PathBuf,
    pub format: Format,
    pub out: PathBuf,
    pub cc: Option<String>,
    pub python: Option<String>,
    /// Whether the tests must run with no operating system.
    pub bare_metal: bool,
    /// Whether to build and run the tests once they are written.
    pub verifies: bool,
}

#[derive(Default)]
pub struct Exported {
    /// The number of tests, if the format holds tests.
    pub tests: Option<usize>,
    /// The command that builds and runs them, and what came of trying it.
    pub runnable: Option<(String, Verification)>,
    pub notes: Vec<String>,
}

pub fn export(options: &ExportOptions) -> Result<Exported> {
    if options.bare_metal && !matches!(options.format, Format::C | Format::Unity) {
        return Err(bad_input!("--bare-metal needs --format c or --format unity"));
    }
    match options.format {
        Format::C => c_tests::export(options, Framework::C),
        Format::Cmocka => c_tests::export(options, Framework::Cmocka),
        Format::Unity => c_tests::export(options, Framework::Unity),
        Format::Ceedling => c_tests::export(options, Framework::Ceedling),
        Format::Pytest => pytest_file(options),
        Format::Testcomp => testcomp_zip(options),
        Format::Lcov => coverage_file(options, ci::lcov),
        Format::Cobertura => coverage_file(options, ci::cobertura),
        Format::Sarif => sarif_file(options),
    }
}

pub(super) fn runnable_tests(
    options: &ExportOptions,
    tests: usize,
    command: String,
    verify: impl FnOnce() -> Result<Verification>,
) -> Result<Exported> {
    let verification = if options.verifies {
        verify()?
    } else {
        Verification::Skipped("--no-verify was given".into())
    };
    Ok(Exported { tests: Some(tests), runnable: Some((command, verification)), notes: Vec::new() })
}

fn pytest_file(options: &ExportOptions) -> Result<Exported> {
    let StoredSuite { mut suite, base, .. } = StoredSuite::open(&options.folder)?;
    let Some(modules) = &suite.subject.python else {
        return Err(bad_input!("pytest tests Python, and this suite does not. Use --format c"));
    };
    forms::settle_python(&mut suite.tests);
    let place = place_for_tests(&options.out, "py")?;
    let folder = if place.is_dir() { &place } else { place.parent().unwrap_or(&place) };
    let is_package = suite.subject.sources.len() > 1;
    if is_package && folder != place {
        return Err(bad_input!(
            "the suite tests several modules, and each gets a file. Give --out a folder"
        ));
    }
    // A folder of tests may well have a conftest.py of the user's own.
    let heading = pytest::HEADING.as_bytes();
    let may_share = !holds_other_kind(&folder.join(pytest::SHARED_FILE_NAME), heading);
    let mut files = Vec::new();
    for (name, text) in pytest::export(&suite, &base, folder, may_share)? {
        let path = if folder == place { folder.join(name) } else { place.clone() };
        refuse_other_kind(&path, heading)?;
        files.push((path, text));
    }
    for (path, text) in &files {
        outdir::replace_file(path, text.as_bytes())?;
    }
    let mut files: Vec<_> = files.into_iter().map(|(path, _)| path).collect();
    files.retain(|path| !path.ends_with(pytest::SHARED_FILE_NAME));

    let python = options.python.clone().unwrap_or_else(|| recorded_python(&options.folder, &base));
    let to_run = if is_package { &place } else { &files[0] };
    let relative = pathdiff::diff_paths(to_run, Path::new(".").canonicalize()?);
    let shown = Path::new(".").join(relative.as_ref().unwrap_or(to_run));
    let command = shlex::try_join([&python, "-m", "pytest", &shown.to_string_lossy()])?;
    let tests = suite.tests.len();
    runnable_tests(options, tests, command, || verify::of_python(&python, modules, &files, tests))
}

/// The interpreter that `gen` was given, which is the one that has the file's packages.
fn recorded_python(folder: &Path, base: &Path) -> String {
    let context = RunContext::load(folder).ok().flatten().unwrap_or_default();
    match context.compiler.into_iter().next() {
        Some(name) if !name.contains('/') => name,
        Some(path) if base.join(&path).exists() => {
            std::path::absolute(base.join(path)).unwrap_or_default().to_string_lossy().into_owned()
        }
        _ => "python3".into(),
    }
}

fn testcomp_zip(options: &ExportOptions) -> Result<Exported> {
    const LIMIT: &str = "Test-Comp's format holds only the nondet values of a program in one file. \
                         Use suite.json as it is";
    let ExportOptions { folder, out, .. } = options;
    let Suite { subject: spec, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    if spec.tests_functions() {
        return Err(bad_input!("the suite calls functions, but {LIMIT}"));
    }
    for test in &tests {
        if let Some(obstacle) = testcomp::obstacle(test) {
            return Err(bad_input!("{} needs {obstacle}, but {LIMIT}", test.name));
        }
    }
    let [source] = &spec.sources[..] else {
        return Err(bad_input!("the suite has {} sources, but {LIMIT}", spec.sources.len()));
    };

    // With `--bound`, the tests belong to the changed copy of the source.
    let (name, path) = match spec.derived.get(source) {
        Some(copy) => (copy, folder.join(copy)),
        None => (source, stored::base_folder(folder, &spec.sources).join(source)),
    };
    let program = std::fs::read(path).map_err(|error| {
        bad_input!(
            "cannot read {name}, whose hash the zip must hold: {error}. Run this where `gen` ran"
        )
    })?;
    if holds_other_kind(out, b"PK") {
        return Err(bad_input!("{} exists and is not a zip. Choose another --out", out.display()));
    }
    let pointer_bits = spec.data_model.unwrap_or(DataModel::HOST).pointer_bits;
    outdir::replace_file(out, &testcomp::write(&tests, name, &program, pointer_bits)?)?;
    Ok(Exported { tests: Some(tests.len()), ..Exported::default() })
}

/// `render` is given the lines, and the folder that their paths are relative to.
fn coverage_file(
    options: &ExportOptions,
    render: fn(&[Line], &Path) -> Result<String>,
) -> Result<Exported> {
    let tools = Tools { cc: options.cc.clone(), gcov: None, python: options.python.clone() };
    let measured = ci::current_coverage(&options.folder, &tools)?;
    write_for_ci(&options.out, &render(&measured.lines, &measured.checkout.root)?)?;
    Ok(Exported { notes: measured.notes, ..Exported::default() })
}

/// Only a search can tell the findings of edited sources, so these cannot just be measured again.
fn sarif_file(options: &ExportOptions) -> Result<Exported> {
    let StoredSuite { suite, base, .. } = StoredSuite::open(&options.folder)?;
    if !options.folder.join(details::FILE_NAME).exists() {
        return Err(bad_input!(
            "the folder has the suite, but not its findings and coverage. Run `covhound gen --keep` first"
        ));
    }
    let details = Details::load(&options.folder)?;
    let changed = suite.made_from.changed_files(&base);
    if !changed.is_empty() || !details.is_of(&suite) {
        return Err(bad_input!(
            "{} has changed since the findings and the coverage were recorded. Run `covhound gen --keep` first",
            changed.first().unwrap_or(&"the suite")
        ));
    }
    let RunResults { findings, untaken_branches } = RunResults::load(&options.folder)?;
    let checkout = ci::Checkout::new(&base.canonicalize()?, details.renumbered);
    let untaken = (details.lines, &details.untaken[..], untaken_branches.as_deref());
    let (text, note) = ci::sarif(&findings, untaken, &suite.subject.sources, checkout)?;
    write_for_ci(&options.out, &text)?;
    Ok(Exported { notes: Vec::from_iter(note), ..Exported::default() })
}

fn write_for_ci(out: &Path, text: &str) -> Result<()> {
    replace_same_kind(out, text, text.len().min(CI_SIGNATURE_LENGTH))
}
