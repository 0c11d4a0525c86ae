//! `covhound export`: a suite in another tool's format.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::check::open_suite;
use crate::frontend::c::toolchain::Toolchain;
use crate::frontend::c::{Build, plain_program};
use crate::model::suite::{self, Suite};
use crate::output::details::Details;
use crate::output::export::c::{self, Framework, Places};
use crate::output::export::verify::{self, Verification};
use crate::output::export::{ci, pytest};
use crate::output::report::Context;
use crate::output::testcomp;
use crate::sys::error::bad_input;
use crate::sys::outdir;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// Tests in plain C
    C,
    /// Tests for cmocka
    Cmocka,
    /// Tests for Unity
    Unity,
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
    pub folder: PathBuf,
    pub format: Format,
    pub out: PathBuf,
    pub cc: Option<String>,
    pub python: Option<String>,
    /// Whether to build and run tests once they are written.
    pub verifies: bool,
}

impl ExportOptions {
    fn verification(&self, verify: impl FnOnce() -> Result<Verification>) -> Result<Verification> {
        if self.verifies {
            verify()
        } else {
            Ok(Verification::Skipped("--no-verify was given".into()))
        }
    }
}

#[derive(Default)]
pub struct Exported {
    pub tests: Option<usize>,
    /// The command that builds and runs them, and what came of trying that.
    pub runnable: Option<(String, Verification)>,
}

pub fn run(settings: &ExportOptions) -> Result<Exported> {
    let ExportOptions { folder, format, out, .. } = settings;
    match format {
        Format::C => to_tests(settings, Framework::C),
        Format::Cmocka => to_tests(settings, Framework::Cmocka),
        Format::Unity => to_tests(settings, Framework::Unity),
        Format::Pytest => to_pytest(settings),
        Format::Testcomp => Ok(Exported { tests: Some(to_testcomp(folder, out)?), runnable: None }),
        Format::Lcov | Format::Cobertura | Format::Sarif => {
            let (details, context) = (Details::load(folder)?, Context::load(folder)?);
            let base = Context::base_folder(context.as_ref(), folder, &[]).canonicalize()?;
            let text = match format {
                Format::Lcov => ci::lcov(&details, &base)?,
                Format::Cobertura => ci::cobertura(&details, &base)?,
                _ => ci::sarif(&details, &context.unwrap_or_default().findings)?,
            };
            replace_its_like(out, &text, text.len().min(3))?;
            Ok(Exported::default())
        }
    }
}

/// Refuses to replace a file that does not start with the same `start` bytes.
pub fn replace_its_like(path: &Path, text: &str, start: usize) -> Result<()> {
    refuse_other(path, &text.as_bytes()[..start])?;
    outdir::replace_file(path, text.as_bytes())
}

fn refuse_other(path: &Path, start: &[u8]) -> Result<()> {
    match path.is_file()
        && std::fs::read(path).is_ok_and(|old| !old.is_empty() && !old.starts_with(start))
    {
        true => Err(bad_input!(
            "{} exists and holds something else. Choose another place",
            path.display()
        )),
        false => Ok(()),
    }
}

/// `out` as an absolute path whose folder exists. It names a file if it has the extension.
fn place_for_tests(out: &Path, extension: &str) -> Result<PathBuf> {
    let out = std::path::absolute(out)?;
    let is_file = out.extension().is_some_and(|own| own == extension);
    let folder = out.parent().filter(|_| is_file).unwrap_or(&out);
    let folder = std::fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
    let folder = folder.map_err(|error| {
        bad_input!(
            "cannot use {}: {error}. Give --out a .{extension} file or a folder",
            out.display()
        )
    })?;
    Ok(if is_file { folder.join(out.file_name().unwrap_or_default()) } else { folder })
}

/// The interpreter that `gen` was given, which has the file's packages. A path in its name starts at `base`.
fn recorded_python(folder: &Path, base: &Path) -> String {
    let context = Context::load(folder).ok().flatten().unwrap_or_default();
    match context.compiler.into_iter().next() {
        Some(name) if !name.contains('/') => name,
        Some(path) if base.join(&path).exists() => {
            std::path::absolute(base.join(path)).unwrap_or_default().to_string_lossy().into_owned()
        }
        _ => "python3".into(),
    }
}

fn to_pytest(settings @ ExportOptions { folder, out, .. }: &ExportOptions) -> Result<Exported> {
    let (suite, base) = open_suite(folder, &[])?;
    if suite.subject.python.is_none() {
        return Err(bad_input!("pytest tests Python, and this suite does not. Use --format c"));
    }
    let source = base.join(&suite.subject.sources[0]).canonicalize()?;
    let mut file = place_for_tests(out, "py")?;
    if file.is_dir() {
        file.push(pytest::file_name(&source));
    }
    replace_its_like(
        &file,
        &pytest::export(&suite, &source, file.parent().unwrap_or(&file))?,
        pytest::HEADING.len(),
    )?;
    let python = settings.python.clone().unwrap_or_else(|| recorded_python(folder, &base));
    let near = pathdiff::diff_paths(&file, Path::new(".").canonicalize()?).unwrap_or(file.clone());
    let near = Path::new(".").join(near);
    let command = shlex::try_join([&python, "-m", "pytest", &near.to_string_lossy()])?;
    let tests = suite.tests.len();
    let verification = settings.verification(|| verify::of_python(&python, &file, tests))?;
    Ok(Exported { tests: Some(tests), runnable: Some((command, verification)) })
}

fn to_tests(
    settings @ ExportOptions { folder, out, cc, .. }: &ExportOptions,
    framework: Framework,
) -> Result<Exported> {
    let (suite, base) = open_suite(folder, &[])?;
    if suite.subject.python.is_some() {
        return Err(bad_input!("the suite tests Python. Use --format pytest"));
    }
    let build = Build::prepare(&Toolchain::find(cc.as_deref())?, &suite.subject, &base)?;
    // Only the objects tell what the tests must set up, and which mangled names a harness must answer to.
    plain_program(&build)?;
    let (base, out) = (base.canonicalize()?, place_for_tests(out, "c")?);
    let exported = c::export(
        &build,
        &suite,
        framework,
        &Places { base: &base, suite: &folder.canonicalize()?, out: &out },
    )?;
    exported
        .files
        .iter()
        .try_for_each(|(path, text)| refuse_other(path, &text.as_bytes()[..c::HEADING.len()]))?;
    exported
        .files
        .iter()
        .try_for_each(|(path, text)| outdir::replace_file(path, text.as_bytes()))?;
    let move_there = (base != Path::new(".").canonicalize()?)
        .then(|| shlex::try_quote(&base.to_string_lossy()).map(|base| format!("cd {base} && ")));
    let command = move_there.transpose()?.unwrap_or_default() + &exported.commands.for_user();
    let tests = suite.tests.len();
    let verification = settings.verification(|| verify::of_c(&exported.commands, &base, tests))?;
    Ok(Exported { tests: Some(tests), runnable: Some((command, verification)) })
}

/// Writes a Test-Comp zip, and gives the number of its tests.
fn to_testcomp(folder: &Path, out: &Path) -> Result<usize> {
    let Suite { subject: spec, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    let unfit = "Test-Comp's format holds only the nondet values of a program in one file. Use suite.json as it is";
    if spec.tests_functions() {
        return Err(bad_input!("the suite calls functions, but {unfit}"));
    } else if let Some((test, obstacle)) =
        tests.iter().find_map(|test| Some((test, testcomp::obstacle(test)?)))
    {
        return Err(bad_input!("{} needs {obstacle}, but {unfit}", test.name));
    }
    let [source] = &spec.sources[..] else {
        return Err(bad_input!("the suite has {} sources, but {unfit}", spec.sources.len()));
    };
    let context = Context::load(folder).ok().flatten();
    let (name, path) = match spec.derived.get(source) {
        Some(copy) => (copy, folder.join(copy)),
        None => {
            (source, Context::base_folder(context.as_ref(), folder, &spec.sources).join(source))
        }
    };
    let program = std::fs::read(path).map_err(|error| {
        bad_input!(
            "cannot read {name}, whose hash the zip must hold: {error}. Run this where `gen` ran"
        )
    })?;
    if std::fs::read(out).is_ok_and(|old| !old.is_empty() && !old.starts_with(b"PK")) {
        return Err(bad_input!("{} exists and is not a zip. Choose another --out", out.display()));
    }
    outdir::replace_file(out, &testcomp::write(&tests, name, &program)?)?;
    Ok(tests.len())
}
