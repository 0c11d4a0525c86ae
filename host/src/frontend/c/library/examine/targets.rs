//! Keeps apart the names that several targets of a project define.
//!
//! A project builds several programs, or one for each board, and each may have its own `main` or
//! `led_level`. covhound links all sources into one program. So a macro gives each such definition
//! a name of its own, such as `led_level_of_board_a`, in the sources that define or use it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::source::Examined;
use crate::frontend::c::library::described::MAIN_PREFIX;
use crate::frontend::c::sources::Source;
use crate::model::document::words;
use crate::sys::text::as_identifier;

/// The driver is the `main`, so each source's own gets another name.
pub fn rename_mains(sources: &mut [Source]) {
    let has_main = |&unit: &usize| words(&sources[unit].text).any(|word| word == "main");
    let units: Vec<_> = (0..sources.len()).filter(has_main).collect();
    let with_main: Vec<_> = units.iter().map(|&unit| &sources[unit]).collect();
    for (unit, label) in units.iter().zip(labels(&with_main, [stem, target, folder])) {
        sources[*unit].renames.insert("main".into(), format!("{MAIN_PREFIX}{label}"));
    }
}

/// The index of a source that repeats another by including it, as the source of a test program or
/// of a unity build does. The name of the included one follows.
pub fn second_copy(examined: &[Examined]) -> Option<(usize, String)> {
    for definers in clashes(examined).values() {
        for &unit in definers {
            let files = &examined[unit].preprocessed.files;
            let mut others = definers
                .iter()
                .filter(|&&other| other != unit)
                .map(|&other| &examined[other].source);
            if let Some(included) =
                others.find(|other| files.iter().any(|file| file.path == other.path))
            {
                return Some((unit, included.name.clone()));
            }
        }
    }
    None
}

/// Old code may define one variable in several sources of a program, which gcc took for one before
/// version 10. This gives such sources the flag for that, and returns a note if there are any.
pub fn share_variables(examined: &[Examined], sources: &mut [Source]) -> Option<String> {
    let mut shared = Vec::new();
    for (name, definers) in clashes(examined) {
        let targets: BTreeSet<_> =
            definers.iter().filter_map(|&unit| examined[unit].source.target.as_ref()).collect();
        let is_function = examined[definers[0]].symbols.exclusive[name];
        if is_function || targets.len() == definers.len() {
            continue;
        }
        shared.push(name);
        for unit in definers {
            let flags = &mut sources[unit].flags;
            if !flags.iter().any(|flag| flag == "-fcommon") {
                flags.push("-fcommon".into());
            }
        }
    }
    let note = format!("-fcommon was added, since several sources define {}", shared.join(", "));
    (!shared.is_empty()).then_some(note)
}

/// Renames what several sources define, and returns a note if there is any such name. A definition
/// keeps its name if it is the only one in a library, and all the others are in programs.
pub fn rename_clashes(examined: &[Examined], sources: &mut [Source]) -> Option<String> {
    let mut renamed = Vec::new();
    for (name, definers) in clashes(examined) {
        let in_libraries: Vec<_> =
            definers.iter().filter(|&&unit| !is_in_program(examined, unit)).collect();
        let defining: Vec<_> = definers.iter().map(|&unit| &examined[unit].source).collect();
        let mut new_names = BTreeMap::new();
        for (unit, label) in definers.iter().zip(labels(&defining, [target, folder, stem])) {
            if in_libraries != [unit] {
                new_names.insert(*unit, format!("{name}_of_{label}"));
                renamed.push(format!(
                    "{name} of {} is {name}_of_{label}",
                    examined[*unit].source.name
                ));
            }
        }
        for (unit, each) in examined.iter().enumerate() {
            let meant = if each.symbols.needed.contains(name) {
                nearest(examined, unit, &definers)
            } else {
                unit
            };
            sources[unit]
                .renames
                .extend(new_names.get(&meant).map(|new| (name.into(), new.clone())));
        }
    }
    let note =
        format!("several sources define the same name, so in the tests {}", renamed.join(", "));
    (!renamed.is_empty()).then_some(note)
}

/// Each name that several sources define, with those sources.
fn clashes(examined: &[Examined]) -> BTreeMap<&str, Vec<usize>> {
    let mut definers = BTreeMap::<_, Vec<_>>::new();
    for (unit, each) in examined.iter().enumerate() {
        for name in each.symbols.exclusive.keys() {
            definers.entry(name.as_str()).or_default().push(unit);
        }
    }
    definers.retain(|_, units| units.len() > 1);
    definers
}

fn is_in_program(examined: &[Examined], unit: usize) -> bool {
    let has_main = |each: &Examined| {
        each.source.renames.get("main").is_some_and(|name| each.symbols.defined.contains(name))
    };
    let own = &examined[unit];
    let mut of_target = examined.iter().filter(|each| each.source.target == own.source.target);
    has_main(own) || (own.source.target.is_some() && of_target.any(has_main))
}

/// The definer that a source is linked with in its own build. That is one of the same target, or
/// else a library's, or else the one whose path and flags are most like the source's.
fn nearest(examined: &[Examined], user: usize, definers: &[usize]) -> usize {
    let own = &examined[user].source;
    let likeness = |&&unit: &&usize| {
        let other = &examined[unit].source;
        (
            own.target.is_some() && own.target == other.target,
            !is_in_program(examined, unit),
            own.path.iter().zip(&other.path).take_while(|(ours, theirs)| ours == theirs).count(),
            own.flags == other.flags,
            Reverse(unit),
        )
    };
    definers.iter().max_by_key(likeness).copied().unwrap_or(user)
}

fn stem(source: &Source) -> Option<String> {
    Some(source.path.file_stem()?.to_string_lossy().into_owned())
}

fn folder(source: &Source) -> Option<String> {
    let folder = std::path::Path::new(&source.name).parent()?.file_name()?;
    Some(folder.to_string_lossy().into_owned())
}

fn target(source: &Source) -> Option<String> {
    source.target.clone()
}

/// A different identifier for each source, by the first of the `ways` that tells them all apart.
fn labels(sources: &[&Source], ways: [fn(&Source) -> Option<String>; 3]) -> Vec<String> {
    for way in ways {
        let labels: Vec<_> =
            sources.iter().filter_map(|each| Some(as_identifier(&way(each)?))).collect();
        if BTreeSet::from_iter(&labels).len() == sources.len() {
            return labels;
        }
    }
    let numbered = sources.iter().zip(1..);
    numbered
        .map(|(each, number)| {
            format!("{}_{number}", as_identifier(&stem(each).unwrap_or_default()))
        })
        .collect()
}
