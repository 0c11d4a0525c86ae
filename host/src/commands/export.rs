//! `covhound export`: a suite in another tool's format.

use std::path::Path;

use anyhow::Result;

use super::check::open_suite;
use crate::error::bad_input;
use crate::exchange::testcomp;
use crate::export::details::Details;
use crate::export::tests::{self, Framework, Places};
use crate::export::tools;
use crate::outdir;
use crate::report::Context;
use crate::subject::c::Build;
use crate::suite::{self, Suite};
use crate::toolchain::Toolchain;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// Tests in plain C
    C,
    /// Tests for cmocka
    Cmocka,
    /// Tests for Unity
    Unity,
    /// The zip of the Competition on Software Testing
    Testcomp,
    /// Coverage, for genhtml
    Lcov,
    /// Coverage, as Cobertura's XML
    Cobertura,
    /// Findings and untaken branches, for code scanning
    Sarif,
}

#[derive(Default)]
pub struct Exported {
    pub tests: Option<usize>,
    /// Builds and runs them.
    pub command: Option<String>,
}

pub fn run(folder: &Path, format: Format, out: &Path, cc: Option<&str>) -> Result<Exported> {
    match format {
        Format::C => to_tests(folder, Framework::C, out, cc),
        Format::Cmocka => to_tests(folder, Framework::Cmocka, out, cc),
        Format::Unity => to_tests(folder, Framework::Unity, out, cc),
        Format::Testcomp => Ok(Exported { tests: Some(to_testcomp(folder, out)?), command: None }),
        Format::Lcov | Format::Cobertura | Format::Sarif => {
            let (details, context) = (Details::load(folder)?, Context::load(folder)?);
            let base = Context::base_folder(context.as_ref(), folder, &[]).canonicalize()?;
            let text = match format {
                Format::Lcov => tools::lcov(&details, &base)?,
                Format::Cobertura => tools::cobertura(&details, &base)?,
                _ => tools::sarif(&details, &context.unwrap_or_default().findings)?,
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

fn to_tests(folder: &Path, framework: Framework, out: &Path, cc: Option<&str>) -> Result<Exported> {
    let ((suite, base), toolchain) = (open_suite(folder, &[])?, Toolchain::find(cc)?);
    let build = Build::prepare(&toolchain, &suite.subject, &base)?;
    let (base, out) = (base.canonicalize()?, std::path::absolute(out)?);
    let is_file = out.extension().is_some_and(|extension| extension == "c");
    let own_folder = out.parent().filter(|_| is_file).unwrap_or(&out);
    let own_folder = std::fs::create_dir_all(own_folder).and_then(|()| own_folder.canonicalize());
    let own_folder = own_folder.map_err(|error| {
        bad_input!("cannot use {}: {error}. Give --out a .c file or a folder", out.display())
    })?;
    let out =
        if is_file { own_folder.join(out.file_name().unwrap_or_default()) } else { own_folder };
    let exported = tests::export(
        &build,
        &suite,
        framework,
        &Places { base: &base, suite: &folder.canonicalize()?, out: &out },
    )?;
    exported.files.iter().try_for_each(|(path, text)| {
        refuse_other(path, &text.as_bytes()[..tests::HEADING.len()])
    })?;
    exported
        .files
        .iter()
        .try_for_each(|(path, text)| outdir::replace_file(path, text.as_bytes()))?;
    let move_there = (base != Path::new(".").canonicalize()?)
        .then(|| shlex::try_quote(&base.to_string_lossy()).map(|base| format!("cd {base} && ")));
    Ok(Exported {
        tests: Some(suite.tests.len()),
        command: Some(move_there.transpose()?.unwrap_or_default() + &exported.command),
    })
}

/// Writes a Test-Comp zip, and gives the number of its tests.
fn to_testcomp(folder: &Path, out: &Path) -> Result<usize> {
    let Suite { subject: recipe, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    let unfit = "Test-Comp's format holds only the nondet values of a program in one file. Use suite.json as it is";
    if recipe.library.is_some() {
        return Err(bad_input!("the suite calls functions, but {unfit}"));
    } else if let Some((test, obstacle)) =
        tests.iter().find_map(|test| Some((test, testcomp::obstacle(test)?)))
    {
        return Err(bad_input!("{} needs {obstacle}, but {unfit}", test.name));
    }
    let [source] = &recipe.sources[..] else {
        return Err(bad_input!("the suite has {} sources, but {unfit}", recipe.sources.len()));
    };
    let context = Context::load(folder).ok().flatten();
    let (name, path) = match recipe.derived.get(source) {
        Some(copy) => (copy, folder.join(copy)),
        None => {
            (source, Context::base_folder(context.as_ref(), folder, &recipe.sources).join(source))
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
