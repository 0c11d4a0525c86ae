//! Exports a suite as tests in C: builds its subject, writes the files, and runs them once.

use std::path::Path;

use anyhow::{Result, bail};

use super::c::bare_metal::{self, BareMetal, LeftOut};
use super::c::{self, Framework, Places, Style};
use super::files::{holds_other_kind, place_for_tests, refuse_other_kind, remove_same_kind};
use super::formats::{ExportOptions, Exported, runnable_tests};
use super::{forms, verify};
use crate::exec::binding::bind_all;
use crate::frontend::{self, Build, Tools};
use crate::model::suite::Test;
use crate::output::stored::StoredSuite;
use crate::sys::error::bad_input;
use crate::sys::{outdir, temporary};

pub fn export(options: &ExportOptions, framework: Framework) -> Result<Exported> {
    let StoredSuite { mut suite, base, mut notes } = StoredSuite::open(&options.folder)?;
    if suite.subject.python.is_some() {
        return Err(bad_input!("the suite tests Python. Use --format pytest"));
    }
    if options.bare_metal && suite.subject.library.is_none() {
        return Err(bad_input!(
            "the suite tests a whole program, which takes a process. For bare metal, test its functions with `gen --function` or `gen -p`"
        ));
    }
    let mut cc = options.cc.clone();
    let bare_metal = options.bare_metal.then(|| BareMetal::choose(&suite.subject, &mut cc));
    // Only the objects tell what the tests must set up, so the subject is built first.
    let tools = Tools { cc, ..Tools::default() };
    let build = frontend::find_compiler(&tools)?.build_plain(&suite.subject, &base)?;
    bind_all(&*build, &suite.made_from, &mut suite.tests)?;
    forms::settle_stored(&*build, &mut suite.tests)?;

    let base = base.canonicalize()?;
    let out = place_for_tests(&options.out, "c")?;
    let places = Places { base: &base, suite: &options.folder.canonicalize()?, out: &out };
    if let Some(bare_metal) = &bare_metal {
        let left_out: Vec<_> =
            leave_out_for_bare_metal(&*build, &mut suite.tests, &places)?.notes().collect();
        if suite.tests.is_empty() && !left_out.is_empty() {
            return Err(bad_input!("no test can run on bare metal:\n{}", left_out.join("\n")));
        }
        notes.extend(left_out);
        notes.extend(bare_metal.notes(&suite.subject));
    }
    let style = Style { framework, bare_metal: bare_metal.as_ref() };
    let rendered = c::render_tests(&*build, &suite.tests, style, &places)?;
    // Every file is checked before the first is written.
    for (path, text) in &rendered.files {
        refuse_other_kind(path, &text.as_bytes()[..c::HEADINGS[0].len()])?;
    }
    for (path, text) in &rendered.files {
        outdir::replace_file(path, text.as_bytes())?;
    }

    for path in &rendered.obsolete {
        remove_same_kind(path, &c::HEADINGS)?;
    }

    // A folder of tests may well have a build file of the user's own.
    if let Some((path, text)) = c::project_file(&rendered, &places)? {
        if holds_other_kind(&path, c::PROJECT_HEADING.as_bytes()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            notes.push(format!("the folder has a {name} of your own, which was left as it is"));
        } else {
            outdir::replace_file(&path, text.as_bytes())?;
        }
    }

    if rendered.commands.needs_ceedling() && rendered.commands.has_files_apart() {
        let note = "the sources need different flags, and project.yml gives each file all of them. \
                    If a test fails for that, use --format unity";
        notes.push(note.into());
    }

    let mut command = rendered.commands.for_user();
    if base != Path::new(".").canonicalize()? {
        command = format!("cd {} && {command}", shlex::try_quote(&base.to_string_lossy())?);
    }
    let tests = suite.tests.len();
    let verify = || verify::of_c(&rendered.commands, &base, tests);
    Ok(Exported { notes, ..runnable_tests(options, tests, command, verify)? })
}

/// Takes out the tests that cannot run without an operating system.
fn leave_out_for_bare_metal(
    build: &dyn Build,
    tests: &mut Vec<Test>,
    places: &Places,
) -> Result<LeftOut> {
    let mut left_out = LeftOut::default();
    left_out.take_from(tests, |test| bare_metal::plain_need(test).map(String::from));

    let library = build.scaffolding().and_then(|scaffolding| scaffolding.library);
    if !library.as_ref().is_some_and(bare_metal::may_need_trial) {
        return Ok(left_out);
    }
    let folder = temporary::build_folder()?;
    let places = Places { out: &folder.path().canonicalize()?, ..*places };
    let style = Style { framework: Framework::C, bare_metal: Some(&BareMetal::for_trial()) };
    let trial = c::render_tests(build, tests, style, &places)?;
    for (path, text) in &trial.files {
        std::fs::write(path, text)?;
    }
    let output = verify::output_of_c(&trial.commands, places.base, tests.len())?;
    let needs = bare_metal::needs_in_trial(&output);
    if tests.iter().any(|test| !needs.contains_key(test.exported_name())) {
        bail!(
            "cannot tell which tests need a register or an operating system, since a trial run of them ended early: {}",
            output.lines().last().unwrap_or_default()
        );
    }
    left_out.take_from(tests, |test| needs[test.exported_name()].clone());
    Ok(left_out)
}
