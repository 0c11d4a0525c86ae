//! Tests in C that build without covhound: plain, for cmocka, or for Unity.

mod cases;
mod command;
mod trial;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};

use self::cases::{Case, cases};
pub use self::command::Commands;
use crate::frontend::c::library::{TRACKED, prelude_text};
use crate::frontend::c::{Build, HARNESS_FOLDER, Source, Symbols, runtime_text};
use crate::model::document::words;
use crate::model::input::MAX_VARIABLES;
use crate::model::suite::{Suite, Test};
use crate::output::templates::render;
use crate::sys::error::bad_input;

/// Each exported file of tests starts with this.
pub const HEADING: &str = "/* Tests of ";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    C,
    Cmocka,
    Unity,
}

#[derive(Default, Serialize)]
struct Unit {
    source: String,
    /// A name for it in C.
    stem: String,
    include: String,
    definitions: Vec<String>,
    preludes: Vec<String>,
    stubs: Vec<String>,
    registers: Vec<String>,
    /// Names that the source shares with the support or its headers.
    clashes: BTreeSet<String>,
    /// Macros of the source that would change the support's text.
    macros: BTreeSet<String>,
    /// Warnings that the source draws on its own.
    silenced: BTreeSet<String>,
    is_relabelled: bool,
    tests: Vec<Case>,
}

/// Where things lie. All are absolute.
pub struct Places<'a> {
    /// The folder that the sources' paths and flags start from.
    pub base: &'a Path,
    pub suite: &'a Path,
    /// A `.c` file, or a folder.
    pub out: &'a Path,
}

pub struct Exported {
    pub files: Vec<(PathBuf, String)>,
    pub commands: Commands,
}

impl Places<'_> {
    fn is_one_file(&self) -> bool {
        self.out.extension().is_some_and(|extension| extension == "c")
    }

    fn folder(&self) -> &Path {
        self.out.parent().filter(|_| self.is_one_file()).unwrap_or(self.out)
    }

    fn of_source(&self, source: &Source) -> PathBuf {
        source.derived_name.as_ref().map_or(source.path.clone(), |name| self.suite.join(name))
    }
}

/// A source's own `-D` and `-U` as lines, so that one command serves all sources.
fn as_directive(flag: &str) -> Option<String> {
    let definition =
        flag.strip_prefix("-D").map(|rest| rest.split_once('=').unwrap_or((rest, "1")));
    definition
        .map(|(name, value)| format!("#define {name} {value}"))
        .or(flag.strip_prefix("-U").map(|name| format!("#undef {name}")))
}

fn stem(source: &Source, earlier: &[Unit]) -> String {
    let stem = source
        .path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if earlier.iter().any(|unit| unit.stem == stem) {
        format!("{stem}_{}", earlier.len() + 1)
    } else {
        stem
    }
}

fn units(
    build: &Build,
    tests: &[Test],
    framework: Framework,
    places: &Places,
) -> Result<Vec<Unit>> {
    let Some(library) = &build.library else {
        let (source, tests) =
            (&build.sources[0], cases(&Vec::from_iter(tests), &BTreeSet::new(), framework));
        return Ok(vec![Unit {
            source: source.name.clone(),
            stem: stem(source, &[]),
            tests,
            ..Unit::default()
        }]);
    };
    let mut units = Vec::new();
    for (index, ((source, part), facts)) in
        build.sources.iter().zip(&library.parts).zip(&library.interface.units).enumerate()
    {
        let is_own = |test: &&Test| {
            test.input.values.first().and_then(|first| library.interface.unit_of(first))
                == Some(index)
        };
        let functions = facts.functions.iter().map(|function| function.name.as_str()).collect();
        let tests = cases(&tests.iter().filter(is_own).collect::<Vec<_>>(), &functions, framework);
        let used: BTreeSet<_> = tests
            .iter()
            .flat_map(|test| &test.lines)
            .flat_map(|line| words(line.as_bytes()))
            .collect();
        let callbacks =
            part.callbacks.iter().filter(|callback| used.contains(callback.name.as_str()));
        let include = pathdiff::diff_paths(places.of_source(source), places.folder())
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if include.contains(['"', '\n']) {
            return Err(bad_input!(
                "C cannot include {include}, which has a quote or a line break in its path. Rename it"
            ));
        }
        let prelude = |name: &&str| {
            if places.is_one_file() {
                prelude_text(name).into()
            } else {
                format!("#include \"{name}\"")
            }
        };
        units.push(Unit {
            source: source.name.clone(),
            stem: stem(source, &units),
            include,
            definitions: source.flags.iter().filter_map(|flag| as_directive(flag)).collect(),
            preludes: part.preludes.iter().map(prelude).collect(),
            stubs: part.stubs.iter().chain(callbacks).map(|stub| stub.text.clone()).collect(),
            registers: part.registers.clone(),
            is_relabelled: part.preludes.contains(&"relabelled.h"),
            tests,
            ..Unit::default()
        });
    }
    Ok(units)
}

/// Compiles each unit as one file of plain C, and mends what the compiler objects to.
fn fit(
    units: &mut [Unit],
    build: &Build,
    suite: &Suite,
    places: &Places,
    facts: &Value,
) -> Result<()> {
    let Some(library) = &build.library else { return Ok(()) };
    let trial = build.path("Trial.c");
    let as_one_file = Places { out: &trial, ..*places };
    let mut facts = facts.clone();
    (facts["framework"], facts["is_one_file"]) = (json!(Framework::C), json!(true));
    facts["units"] = json!([]);
    let support = render("support.h", &facts)? + &render("support.c", &facts)?;
    let is_spared =
        |word: &&str| word.starts_with('_') || *word == "NULL" || TRACKED.contains(word);
    let support: BTreeSet<_> = words(support.as_bytes()).filter(|word| !is_spared(word)).collect();
    let plain_units = self::units(build, &suite.tests, Framework::C, &as_one_file)?;
    for (at, (unit, mut plain)) in units.iter_mut().zip(plain_units).enumerate() {
        let source = &build.sources[at];
        plain.include = places.of_source(source).to_string_lossy().into_owned();
        let macros = library.parts[at].macros.iter().filter(|name| support.contains(name.as_str()));
        let names_register = |name: &String| {
            plain
                .registers
                .iter()
                .flat_map(|register| words(register.as_bytes()))
                .any(|word| word == name)
        };
        unit.macros = macros.filter(|name| !names_register(name)).cloned().collect();
        plain.macros.clone_from(&unit.macros);
        let mut diagnose = |plain: &Unit| {
            (facts["unit"], facts["units"]) = (json!(plain), json!([plain]));
            std::fs::write(&trial, render("tests.c", &facts)?)?;
            build.diagnose(&trial, source)
        };
        let mut said = diagnose(&plain)?;
        let clashes = trial::clashing_names(&said);
        if !clashes.is_empty() {
            let functions = library.interface.units[at].functions.iter().map(|each| &*each.name);
            let stubs = library.parts.iter().flat_map(|part| &part.stubs).map(|stub| &*stub.name);
            let functions = functions.chain(stubs).collect();
            for each in [&mut *unit, &mut plain] {
                let lines = each.tests.iter_mut().flat_map(|test| &mut test.lines);
                for code in lines.chain(&mut each.stubs) {
                    *code = trial::with_own_names(code, &clashes, &functions);
                }
                each.clashes.clone_from(&clashes);
            }
            said = diagnose(&plain)?;
        }
        if let Some(error) = said.lines().find(|line| line.contains(" error: "))
            && places.is_one_file()
        {
            let cause = error.split_once(" error: ").map_or(error, |(_, cause)| cause);
            return Err(bad_input!(
                "{} does not compile in one file with what runs its tests: {cause}. Give --out a folder",
                source.name
            ));
        }
        unit.silenced = trial::warnings_elsewhere(&said, &trial.to_string_lossy());
    }
    Ok(())
}

/// The files of a run's harness as one text, if it has one.
fn harness(suite: &Path) -> Option<String> {
    let texts = ["conventions.h", "values.c", "conventions.c", "subject.def"]
        .map(|name| std::fs::read(suite.join(HARNESS_FOLDER).join(name)).ok());
    let whole = String::from_utf8_lossy(&texts.into_iter().collect::<Option<Vec<_>>>()?.concat())
        .into_owned();
    let lines = whole
        .lines()
        .filter(|line| !line.starts_with("#include \"") && *line != "#define _GNU_SOURCE");
    Some(["#define _GNU_SOURCE"].into_iter().chain(lines).collect::<Vec<_>>().join("\n"))
}

/// The text of the virtual clocks, standing in for libc's, if a library sleeps or reads the time.
fn clock(symbols: &Symbols) -> Option<String> {
    let mut text = runtime_text("clock.h").trim_end().to_owned();
    let hooks =
        words(runtime_text("clock.h").as_bytes()).filter_map(|word| word.strip_prefix("hook_"));
    let names: BTreeSet<_> = hooks.filter(|name| !symbols.defined.contains(*name)).collect();
    for name in &names {
        text = text.replace(&format!("hook_{name}("), &format!("{name}("));
    }
    names.iter().any(|name| symbols.needed.contains(*name)).then_some(text)
}

/// The build must have been made.
pub fn export(
    build: &Build,
    suite: &Suite,
    framework: Framework,
    places: &Places,
) -> Result<Exported> {
    let (mut units, is_library) =
        (units(build, &suite.tests, framework, places)?, build.library.is_some());
    if places.is_one_file() && units.len() > 1 {
        return Err(bad_input!(
            "the suite tests {} sources, and each needs a file of its own. Give --out a folder",
            units.len()
        ));
    }
    let is_one_file = places.is_one_file() || !is_library;
    let path_of = |unit: &Unit| {
        if places.is_one_file() {
            places.out.into()
        } else {
            places.out.join(format!("test_{}.c", unit.stem))
        }
    };
    let support = (!is_one_file).then(|| places.out.join("support.c"));
    let own: Vec<_> = units.iter().map(path_of).chain(support.clone()).collect();
    let harness = harness(places.suite).filter(|_| !is_library);
    let commands = Commands::new(build, framework, places, &own, harness.is_some());
    let symbols = build.symbols().context("the subject has not been built")?;

    let has_registers = units.iter().any(|unit| !unit.registers.is_empty());
    let mut facts = json!({
        "framework": framework,
        "command": commands.for_user(),
        "is_library": is_library,
        "is_one_file": is_one_file,
        "most_variables": MAX_VARIABLES,
        "uses_time_zone": symbols.uses_time_zone(),
        "clock": clock(symbols).filter(|_| is_library),
        "asks_for_terminal": is_library && symbols.needed.contains("isatty"),
        "has_constructors": is_library && symbols.sections.iter().any(|name| name.starts_with(".init_array")),
        "own_prefix": trial::OWN_PREFIX,
        "has_registers": has_registers,
        "harness": harness,
        "stub_interface": prelude_text("stubs.h").trim_end(),
        "renamed": TRACKED.iter().chain(&["main"]).filter(|_| is_library).collect::<Vec<_>>(),
    });
    fit(&mut units, build, suite, places, &facts)?;
    facts["units"] = json!(units);
    let mut files = Vec::new();
    for unit in &units {
        facts["unit"] = json!(unit);
        files.push((path_of(unit), render("tests.c", &facts)?));
    }
    if let Some(support) = support {
        let preludes = BTreeSet::from_iter(
            build.library.iter().flat_map(|library| &library.parts).flat_map(|part| &part.preludes),
        );
        files.extend(
            preludes.into_iter().map(|name| (places.out.join(name), prelude_text(name).into())),
        );
        files.push((places.out.join("support.h"), render("support.h", &facts)?));
        files.push((
            support,
            format!(
                "/* Runs the tests. */\n#define _GNU_SOURCE\n#include \"support.h\"\n\n{}",
                render("support.c", &facts)?
            ),
        ));
    }
    Ok(Exported { files, commands })
}
