//! Chooses the sources of a compile_commands.json, and gives the flags of each.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;

use super::database::{self, Compilation};
use super::flags::Translator;
use super::paths::portable_path;
use super::target;
use crate::frontend::{Tools, source};
use crate::model::suite::{BuildSpec, Database, Suite};
use crate::sys::error::bad_input;

/// A note names at most this many of the files that are not C.
const MOST_NAMED: usize = 10;

/// Which compilations of a database are wanted. By default all those of C are.
#[derive(Default)]
pub struct Choice<'a> {
    /// If there are any, only these sources are taken.
    pub files: &'a [String],
    /// If there are any, only the compilations for these targets are taken.
    pub targets: &'a [String],
    /// The files and folders to leave out, unless `files` names them.
    pub excluded: &'a [String],
}

/// Reads the database at `path`, which is the file or its folder, and gives `spec` its sources and
/// its data model.
/// Returns the notes on what was left out or changed.
pub fn read_into(
    spec: &mut BuildSpec,
    path: &Path,
    choice: &Choice,
    tools: &Tools,
) -> Result<Vec<String>> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.into() };
    let base = Path::new(".").canonicalize()?;
    let all = database::read(&path, &base)?;
    let (chosen, others) = choice.apply(&all, &path, &base)?;
    let mut left_out: Vec<_> =
        choice.excluded.iter().map(|name| portable_path(Path::new(name), &base)).collect();

    let mut notes = Vec::new();
    if let Some(relocation) = all.first().and_then(Compilation::relocation) {
        let [from, to] = [&relocation.from, &relocation.to].map(|each| each.display().to_string());
        let from = from.strip_prefix('/').filter(|rest| rest.contains(':')).unwrap_or(&from);
        notes
            .push(format!("the database is from another machine, and its {from} was read as {to}"));
    }
    let mut translator = Translator::default();
    let mut unusable = Vec::new();
    // A static and a shared library often repeat every source, so each difference gets one note.
    let mut second_builds = BTreeMap::<_, Vec<&str>>::new();
    for compilation in chosen {
        let name = &compilation.source;
        let words = match usable_words(compilation, &base) {
            Ok(words) => words,
            Err(why) if choice.files.is_empty() => {
                left_out.push(name.clone());
                unusable.push(format!("{name} is left out, since {why}"));
                continue;
            }
            Err(why) => return Err(bad_input!("{name} cannot be tested, since {why}")),
        };
        if let Some(earlier) = spec.sources.iter().position(|known| known == name) {
            let flags = Translator::default().translate(&words, compilation);
            if let Some(remark) = second_build(compilation, &spec.own_flags[earlier], &flags) {
                second_builds.entry(remark).or_default().push(name);
            }
            continue;
        }
        spec.sources.push(name.clone());
        spec.own_flags.push(translator.translate(&words, compilation));
        spec.targets.push(compilation.target().unwrap_or_default());
    }
    if spec.sources.is_empty() {
        let shown = path.display();
        return Err(match unusable.first() {
            Some(first) => bad_input!("no source of {shown} can be tested. {first}"),
            None => bad_input!("{shown} names no C source that is not excluded"),
        });
    }
    if spec.targets.iter().all(String::is_empty) {
        spec.targets.clear();
    }
    if choice.files.is_empty() {
        let path = portable_path(&path, &base);
        spec.database = Some(Database { path, targets: choice.targets.to_vec(), left_out });
    }

    for (remark, names) in second_builds {
        let verb = if names.len() == 1 { "is" } else { "are" };
        notes.push(format!("{} {verb} {remark}", names.join(", ")));
    }
    notes.extend(unusable);
    notes.extend(other_languages_note(&others));
    notes.extend(translator.notes());
    notes.extend(target::adopt(spec, &translator.compilers, tools)?);
    Ok(notes)
}

/// Gives a stored suite the sources that its database has gained, and takes away those that it has
/// lost. So the suite still builds when a function moves to a new file. Returns a note on each.
///
/// Without a database that can be read, as in a fresh checkout, the suite stays as it is.
pub fn follow_database(suite: &mut Suite, base: &Path) -> Result<Vec<String>> {
    let Some(Database { path, targets, left_out }) = &suite.subject.database else {
        return Ok(Vec::new());
    };
    let base = base.canonicalize()?;
    let path = base.join(path);
    let Ok(all) = database::read(&path, &base) else { return Ok(Vec::new()) };
    let choice = Choice { files: &[], targets, excluded: left_out };
    let Ok((chosen, _)) = choice.apply(&all, &path, &base) else { return Ok(Vec::new()) };

    let old = suite.subject.clone();
    let mut notes = Vec::new();
    let mut old_units = Vec::new();
    for (unit, name) in old.sources.iter().enumerate() {
        if base.join(name).exists() || chosen.iter().any(|each| each.source == *name) {
            old_units.push(Some(unit));
        } else {
            notes.push(format!("{name} is no longer in the project"));
        }
    }
    let mut added: Vec<(&Compilation, Vec<String>)> = Vec::new();
    for each in chosen.into_iter().filter(|each| !old.sources.contains(&each.source)) {
        if let Ok(words) = usable_words(each, &base)
            && added.iter().all(|(known, _)| known.source != each.source)
        {
            notes.push(format!("{} is new in the project, and is built too", each.source));
            added.push((each, Translator::default().translate(&words, each)));
        }
    }
    if notes.is_empty() || old_units.is_empty() && added.is_empty() {
        return Ok(Vec::new());
    }

    // The added sources get no units, which marks them as ones that may be left out.
    suite.renumber_units(&old_units);
    let spec = &mut suite.subject;
    let units = || old_units.iter().flatten().copied();
    spec.sources = units().map(|unit| old.sources[unit].clone()).collect();
    spec.own_flags =
        units().map(|unit| old.own_flags.get(unit).cloned().unwrap_or_default()).collect();
    spec.targets = units().map(|unit| old.targets.get(unit).cloned().unwrap_or_default()).collect();
    for (compilation, flags) in added {
        spec.sources.push(compilation.source.clone());
        spec.own_flags.push(flags);
        spec.targets.push(compilation.target().unwrap_or_default());
    }
    Ok(notes)
}

impl Choice<'_> {
    /// Returns the wanted compilations, and the sources that would be wanted if they were C.
    fn apply<'c>(
        &self,
        all: &'c [Compilation],
        database: &Path,
        base: &Path,
    ) -> Result<(Vec<&'c Compilation>, BTreeSet<&'c str>)> {
        let shown = database.display();
        if let Some(unknown) =
            self.targets.iter().find(|name| !all.iter().any(|each| is_for(each, name)))
        {
            let known =
                Vec::from_iter(BTreeSet::from_iter(all.iter().filter_map(Compilation::target)));
            let hint = match known.is_empty() {
                true => "Name an object file of its commands, or a folder of those".into(),
                false => format!("Its targets are {}", known.join(", ")),
            };
            return Err(bad_input!("{shown} has no target {unknown}. {hint}"));
        }
        let portable = |names: &[String]| -> Vec<_> {
            names.iter().map(|name| portable_path(Path::new(name), base)).collect()
        };
        let files = portable(self.files);
        let excluded = portable(self.excluded);

        let mut chosen = Vec::new();
        let mut others = BTreeSet::new();
        for each in all {
            if !self.targets.is_empty() && !self.targets.iter().any(|name| is_for(each, name)) {
                continue;
            }
            if !files.is_empty() {
                chosen.extend(files.contains(&each.source).then_some(each));
            } else if excluded.iter().any(|start| Path::new(&each.source).starts_with(start)) {
                continue;
            } else if each.source.ends_with(".c") {
                chosen.extend((!is_exported(each, base)).then_some(each));
            } else {
                others.insert(each.source.as_str());
            }
        }
        if let Some(missing) =
            files.iter().find(|name| chosen.iter().all(|each| each.source != **name))
        {
            return Err(bad_input!("{shown} has no entry for {missing}"));
        }
        Ok((chosen, others))
    }
}

/// A build that has no names for its targets is told apart by its objects, or their folders.
fn is_for(compilation: &Compilation, target: &str) -> bool {
    compilation.target().is_some_and(|name| name == target)
        || compilation
            .output()
            .is_some_and(|output| output.ancestors().any(|each| each.ends_with(target)))
}

/// Once the exported tests are a part of the project's build, its database lists them too.
fn is_exported(compilation: &Compilation, base: &Path) -> bool {
    let first_line = std::fs::File::open(base.join(&compilation.source))
        .and_then(|file| BufReader::new(file).lines().next().transpose());
    compilation.target().is_some_and(|target| target.starts_with("covhound_"))
        || first_line.is_ok_and(|line| line.is_some_and(|line| line.contains("made by covhound")))
}

/// The command line of a compilation whose source can be read. An error follows the word "since".
fn usable_words(compilation: &Compilation, base: &Path) -> Result<Vec<String>, String> {
    let path = &base.join(&compilation.source);
    if !path.exists() {
        return Err("it does not exist. If the build generates it, build the project first".into());
    }
    source::read("it", path).map_err(|error| error.to_string())?;
    compilation.words()
}

/// What a note says of a source's second compilation, after the source's name and "is". A source
/// is tested once, but nothing is lost if its compilations all mean the same.
fn second_build(second: &Compilation, tested: &[String], left_out: &[String]) -> Option<String> {
    if tested == left_out {
        return None;
    }
    let only_in = |these: &[String], those: &[String]| {
        let flags = these.iter().filter(|flag| !those.contains(flag));
        flags.map(String::as_str).collect::<Vec<_>>().join(" ")
    };
    let difference = match (only_in(left_out, tested), only_in(tested, left_out)) {
        (added, _) if !added.is_empty() => format!("with {added}"),
        (_, missing) if !missing.is_empty() => format!("without {missing}"),
        _ => "with its flags in another order".into(),
    };
    let target = second.target().or_else(|| Some(second.output()?.to_string_lossy().into_owned()));
    let remedy = target.map_or(String::new(), |target| {
        format!(". To test that one, make a second suite with --target {target}")
    });
    Some(format!("also built {difference}, and that build is left out{remedy}"))
}

fn other_languages_note(sources: &BTreeSet<&str>) -> Option<String> {
    let named: Vec<_> = sources.iter().copied().take(MOST_NAMED).collect();
    let more = match sources.len() - named.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!named.is_empty())
        .then(|| format!("sources that are not C are left out: {}{more}", named.join(", ")))
}
