//! Builds and runs exported tests once, as their user will, but inside the confinement.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::c::{Commands, Framework};
use crate::frontend::diagnostics;
use crate::model::python::Modules;
use crate::sys::confine::{Addresses, Confinement, OnRefusal};
use crate::sys::interpreter::Interpreter;
use crate::sys::process::{self, Ending, Finished};
use crate::sys::temporary;
use crate::sys::text::visible_lines;
use crate::sys::tool::{is_secret, run_tool};

/// A developer's shell has these variables, but a bare CI job may not. The tests must pass with them.
const USUAL_VARIABLES: [(&str, &str); 3] = [("HOME", "/"), ("LANG", "C.UTF-8"), ("TZ", "JST-9")];
/// Variables with these prefixes would change the output that is parsed here.
const REPORTING_PREFIXES: [&str; 3] = ["CMOCKA_", "PYTEST_ADDOPTS", "PY_COLORS"];
const RUN_PYTEST: &str = include_str!("../../../runtime/python/run_pytest.py");
const MOST_OUTPUT: usize = 256 << 20;
const STOPPED: &str = "the confinement stopped it";
const NO_COMPLAINT: &str = "it ended early";
/// Without an operating system, the support code itself says why a test has ended early.
const BARE_METAL_COMPLAINTS: [&str; 5] =
    ["the heap ", "the processor ", "the code under test ", "it calls ", "it does not end"];
/// Two of pytest's exit codes.
const BAD_USAGE: i32 = 4;
const NO_TESTS: i32 = 5;

pub enum Verification {
    Passed,
    /// The tests were not run, for this reason.
    Skipped(String),
    /// It holds a line for each test that failed, or else for what kept them all from running.
    Failed(Vec<String>),
}

/// Runs exported tests confined, but with the user's own environment variables.
struct ConfinedRun {
    confinement: Confinement,
    folder: tempfile::TempDir,
}

impl ConfinedRun {
    fn new(on_refusal: OnRefusal) -> Result<Self> {
        let folder = temporary::build_folder()?;
        Ok(Self { confinement: Confinement::new(&[folder.path()], on_refusal)?, folder })
    }

    fn command(&self, program: &Path, addresses: Addresses) -> Result<Command> {
        let mut command = self.confinement.command(program, addresses)?;
        command.arg0(program).envs(USUAL_VARIABLES);
        for (name, value) in std::env::vars_os() {
            let is_for_reports =
                REPORTING_PREFIXES.iter().any(|start| name.to_string_lossy().starts_with(start));
            if !is_secret(&name) && !is_for_reports {
                command.env(name, value);
            }
        }
        command.env("TMPDIR", std::path::absolute(self.folder.path())?);
        Ok(command)
    }

    /// The time limit grows with the tests, because a test of a whole program may sleep for a second.
    fn run(&self, command: &mut Command, tests: usize) -> Result<Finished> {
        process::run(command, &[], Duration::from_secs(120 + 2 * tests as u64), MOST_OUTPUT)
    }

    fn build_c(&self, commands: &Commands, base: &Path) -> Result<Finished> {
        shell(&commands.building(&std::path::absolute(self.folder.path())?), base)
    }

    fn run_c(&self, commands: &Commands, tests: usize) -> Result<Finished> {
        // Like a sanitizer, an emulator reserves far more addresses than it uses.
        let needs_room =
            commands.emulation_tools().is_some() || commands.for_user().contains("-fsanitize=");
        let addresses = if needs_room { Addresses::Sanitized } else { Addresses::Random };
        let mut command = self.command(Path::new("/bin/sh"), addresses)?;
        command.args(["-c", &format!("exec {} 2>&1", commands.running())]);
        self.run(command.current_dir(std::path::absolute(self.folder.path())?), tests)
    }

    fn verdict(&self, finished: &Finished, mut failures: Vec<String>) -> Verification {
        let refusals = BTreeSet::from_iter(self.confinement.take_refusals());
        if failures.is_empty() && !finished.succeeded() {
            failures.push(match finished.ending {
                Ending::Status(status) => {
                    format!("the run ended with {status}: {}", last_line(finished))
                }
                Ending::TimedOut => "the run did not end in time".into(),
                Ending::TooMuchOutput => "the run printed without end".into(),
            });
        }
        // Only the first failures are printed, and these explain the others.
        failures.splice(0..0, refusals.iter().map(|attempt| format!("a test tried to {attempt}")));
        if failures.is_empty() { Verification::Passed } else { Verification::Failed(failures) }
    }
}

fn last_line(finished: &Finished) -> String {
    let text = visible_lines([&finished.stdout[..], &finished.stderr].concat());
    text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default().into()
}

fn shell(script: &str, folder: &Path) -> Result<Finished> {
    run_tool(Command::new("/bin/sh").args(["-c", script]).current_dir(folder))
}

/// Why the framework cannot be used here, if it cannot.
fn missing_framework(
    commands: &Commands,
    base: &Path,
    run: &ConfinedRun,
) -> Result<Option<&'static str>> {
    Ok(match commands.framework {
        Framework::C => None,
        Framework::Ceedling if commands.needs_ceedling() => Some("only Ceedling can build them"),
        Framework::Ceedling if !shell("command -v ruby", base)?.succeeded() => {
            Some("Unity's runner generator needs Ruby")
        }
        Framework::Unity | Framework::Ceedling => {
            let folder = std::env::var_os("UNITY").map(|folder| base.join(folder));
            let is_there = folder.is_some_and(|folder| folder.join("unity.c").is_file());
            (!is_there).then_some("UNITY does not name Unity's src folder")
        }
        Framework::Cmocka => {
            let probe = std::path::absolute(run.folder.path().join("probe"))?;
            let script = format!(
                "echo 'int main(void) {{}}' | {} -w -x c -o {} {} - -lcmocka",
                commands.compiler(),
                shlex::try_quote(&probe.to_string_lossy())?,
                "-include stdarg.h -include stddef.h -include stdint.h -include setjmp.h -include cmocka.h",
            );
            let why = match commands.compiler().contains(" -m32") {
                true => "cmocka is not installed for 32 bits (on Debian, libcmocka-dev:i386)",
                false => "cmocka is not installed",
            };
            (!shell(&script, base)?.succeeded()).then_some(why)
        }
    })
}

/// `base` is the folder that the commands start from.
pub fn of_c(commands: &Commands, base: &Path, tests: usize) -> Result<Verification> {
    let mut tools = commands.emulation_tools().into_iter().flatten();
    if let Some(tool) = tools.find(|tool| which::which(tool).is_err()) {
        return Ok(Verification::Skipped(format!("{tool} is not installed")));
    }
    // An emulator tries what the system offers, such as io_uring, and can do without.
    let is_emulated = commands.emulation_tools().is_some();
    let run = ConfinedRun::new(if is_emulated { OnRefusal::Fail } else { OnRefusal::Signal })?;
    if let Some(why) = missing_framework(commands, base, &run)? {
        return Ok(Verification::Skipped(why.into()));
    }
    let built = run.build_c(commands, base)?;
    if !built.succeeded() {
        return Ok(run.verdict(&built, build_errors(&built)));
    }
    let finished = run.run_c(commands, tests)?;
    if is_emulated {
        run.confinement.take_refusals();
    }
    Ok(run.verdict(&finished, failures_in_c(&visible_lines(&finished.stdout))))
}

/// What tests in C print, or else the first error that keeps them from building.
pub fn output_of_c(commands: &Commands, base: &Path, tests: usize) -> Result<String> {
    let run = ConfinedRun::new(OnRefusal::Signal)?;
    let built = run.build_c(commands, base)?;
    if !built.succeeded() {
        return Ok(build_errors(&built).into_iter().next().unwrap_or_else(|| last_line(&built)));
    }
    Ok(visible_lines(run.run_c(commands, tests)?.stdout))
}

fn build_errors(built: &Finished) -> Vec<String> {
    let messages = visible_lines(&built.stderr);
    let undefined: BTreeSet<_> = diagnostics::undefined_symbols(&messages).collect();
    let undefined =
        undefined.iter().map(|name| format!("they do not link, since nothing defines {name}"));
    let errors =
        diagnostics::errors(&messages).map(|error| format!("they do not build: {}", error.text));
    undefined.chain(errors).collect()
}

/// The framework first prints what was wrong, and then the runner prints the name of the test.
fn failures_in_c(output: &str) -> Vec<String> {
    let mut failures = Vec::new();
    let mut complaint = NO_COMPLAINT;
    for line in output.lines() {
        // Unity says it all in one line: the file, the line, the test, FAIL, and why.
        if let Some((test, why)) = line.split_once(":FAIL")
            && let Some((place, name)) = test.rsplit_once(':')
        {
            let why = if why.contains("Bad system call") {
                STOPPED
            } else {
                why.trim_start_matches([':', ' '])
            };
            failures.push(format!("{name}: {place}: {why}"));
        } else if let Some((_, rest)) = line.split_once("FAIL test_") {
            let (name, why) = rest.split_once(", ").unwrap_or((rest, complaint));
            let why = if why.contains("Bad system call") { STOPPED } else { why };
            failures.push(format!("test_{name}: {why}"));
            complaint = NO_COMPLAINT;
        } else if let Some(text) = line.strip_prefix("[  ERROR   ] --- ") {
            complaint = text;
        } else if is_complaint(line) {
            complaint = line;
        }
    }
    failures
}

fn is_complaint(line: &str) -> bool {
    let names_place = line.contains(".c:") && !line.starts_with('[') && !line.ends_with(":PASS");
    names_place || BARE_METAL_COMPLAINTS.iter().any(|start| line.starts_with(start))
}

/// It runs with the project's own configuration of pytest, since the user's command will.
pub fn of_python(
    python: &str,
    modules: &Modules,
    files: &[PathBuf],
    tests: usize,
) -> Result<Verification> {
    let run = ConfinedRun::new(OnRefusal::Signal)?;
    let interpreter = match Interpreter::find(Some(python)) {
        Ok(interpreter) => interpreter,
        Err(error) if error.is::<crate::sys::error::Interrupted>() => return Err(error),
        Err(_) => return Ok(Verification::Skipped(format!("`{python}` does not work as Python"))),
    };
    let mut command = run.command(&interpreter.program, Addresses::Random)?;
    command.args(["-B", "-u", "-c", RUN_PYTEST, &modules.early_imports.join(" ")]);
    command.args(["-p", "no:cacheprovider", "--verbosity=1", "-rfE"]);
    command.args(["--tb=line", "--color=no"]).args(files).env("COLUMNS", "400");
    let finished = run.run(&mut command, tests)?;
    if !modules.early_imports.is_empty() && !finished.was_killed_by(libc::SIGSYS) {
        // A refusal in a test would have ended pytest, so these are all from the early imports.
        run.confinement.take_refusals();
    }

    let text = visible_lines(&finished.stderr);
    Ok(match finished.ending {
        _ if text.contains("No module named pytest") => {
            Verification::Skipped(format!("`{python}` has no pytest"))
        }
        Ending::Status(status) if status.code() == Some(BAD_USAGE) => {
            let cause = text.lines().rfind(|line| line.contains("rror")).unwrap_or_default();
            Verification::Skipped(format!("pytest does not start in this project: {cause}"))
        }
        Ending::Status(status) if status.code() == Some(NO_TESTS) && tests == 0 => {
            Verification::Passed
        }
        _ => run.verdict(&finished, failures_in_python(&visible_lines(&finished.stdout))),
    })
}

/// pytest ends with a line for each failure. If it was killed, its last line names the test that
/// it had begun.
fn failures_in_python(output: &str) -> Vec<String> {
    let without_file = |line: &str| line.split_once("::").map_or(line, |(_, rest)| rest).to_owned();
    let summarised = output
        .lines()
        .filter_map(|line| line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ")));
    let mut failures: Vec<_> =
        summarised.map(|line| without_file(line).replacen(" - ", ": ", 1)).collect();
    if let Some(begun) =
        output.lines().last().filter(|line| line.contains("::") && line.ends_with(' '))
    {
        failures.push(format!("{}: it ended pytest's process", without_file(begun.trim_end())));
    }
    failures
}

#[test]
fn each_failed_test_in_c_gets_its_own_complaint() {
    let output = "noise\nt.c:7: result is 1, not 2\nFAIL test_a\nFAIL test_b, by a signal: Bad system call\n\
                  [  ERROR   ] --- 1 != 2\n[   LINE   ] --- t.c:9: error: Failure!\nFAIL test_c\n1 passed, 3 failed";
    assert_eq!(
        failures_in_c(output),
        [
            "test_a: t.c:7: result is 1, not 2",
            "test_b: the confinement stopped it",
            "test_c: 1 != 2"
        ]
    );
}
