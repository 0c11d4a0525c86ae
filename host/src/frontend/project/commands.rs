//! compile_commands.json: each source, with those of its flags that mean the same to the host's gcc.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

const WITH_A_PATH: [&str; 6] = ["-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I"];
const KEPT: [&str; 10] = [
    "-std=",
    "-ansi",
    "-fsigned-char",
    "-funsigned-char",
    "-fcommon",
    "-fwrapv",
    "-fshort-enums",
    "-fgnu89-inline",
    "-fms-extensions",
    "-pthread",
];
/// They choose a machine or its libraries. Flags for warnings, output and optimisation go without a word.
const FOR_THE_TARGET: [&str; 6] = ["-m", "--target", "-target", "--specs", "-specs", "--sysroot"];
const WITH_AN_ARGUMENT: [&str; 9] =
    ["-o", "-MF", "-MT", "-MQ", "-x", "-target", "--sysroot", "-Xclang", "-T"];
const NARROW_LONG: [&str; 10] =
    ["arm", "thumb", "cortex-m", "avr", "msp430", "riscv32", "rv32", "xtensa", "-m32", "i686"];
const UNSIGNED_CHAR: [&str; 8] =
    ["arm", "thumb", "cortex", "aarch64", "riscv", "rv32", "xtensa", "powerpc"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Project {
    pub sources: Vec<String>,
    /// For each source.
    pub flags: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

/// From the current folder where it lies in that, so that a suite can move with its project.
fn shown(path: &Path) -> String {
    let (path, here) = (
        path.canonicalize().unwrap_or(path.into()),
        Path::new(".").canonicalize().unwrap_or_default(),
    );
    let near = path.strip_prefix(here).unwrap_or(&path);
    if near.as_os_str().is_empty() { ".".into() } else { near.to_string_lossy().into_owned() }
}

/// The flags that are kept, each joined to its argument. Those for the target go to `dropped`.
fn translate(
    arguments: &[String],
    directory: &Path,
    dropped: &mut BTreeSet<String>,
) -> Vec<String> {
    let in_file = |argument: &String| {
        shlex::split(&std::fs::read_to_string(directory.join(argument.strip_prefix('@')?)).ok()?)
    };
    let mut words = arguments
        .iter()
        .skip(1)
        .flat_map(|argument| in_file(argument).unwrap_or(vec![argument.clone()]));
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let option = WITH_A_PATH
            .iter()
            .chain(&["-D", "-U"])
            .find_map(|option| Some((*option, word.strip_prefix(option)?)));
        if let Some((option, joined)) = option {
            let argument =
                if joined.is_empty() { words.next().unwrap_or_default() } else { joined.into() };
            let path = Some(directory.join(&argument))
                .filter(|path| WITH_A_PATH.contains(&option) && (path.exists() || option == "-I"));
            kept.push(format!("{option}{}", path.map_or(argument, |path| shown(&path))));
        } else if KEPT.iter().any(|start| word.starts_with(start)) {
            kept.push(word);
        } else {
            let argument =
                WITH_AN_ARGUMENT.contains(&word.as_str()).then(|| words.next()).flatten();
            let is_for_target = FOR_THE_TARGET.iter().any(|start| word.starts_with(start));
            dropped.extend(
                is_for_target
                    .then(|| [word].into_iter().chain(argument).collect::<Vec<_>>().join(" ")),
            );
        }
    }
    kept
}

/// `path` is the file or its folder. With no `wanted` files, all C sources are taken that are not `excluded`.
/// `common` are the flags that all sources get beside their own.
pub fn read(
    path: &Path,
    wanted: &[String],
    excluded: &[String],
    common: &[String],
) -> Result<Project> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.into() };
    let bytes = std::fs::read(&path).map_err(|error| {
        bad_input!("cannot read {}: {error}. CMake and Bear can write one", path.display())
    })?;
    let entries: Vec<Entry> = serde_json::from_slice(without_byte_order_mark(&bytes))
        .map_err(|error| bad_input!("{} is no compilation database: {error}", path.display()))?;
    let wanted: Vec<_> = wanted.iter().map(|name| shown(Path::new(name))).collect();
    let (mut project, mut dropped, mut compilers) =
        (Project::default(), BTreeSet::new(), BTreeSet::new());
    for Entry { directory, file, command, arguments } in entries {
        let directory = path.parent().unwrap_or(Path::new("")).join(directory);
        let name = shown(&directory.join(file));
        let is_excluded =
            excluded.iter().any(|start| Path::new(&name).starts_with(shown(Path::new(start))));
        if project.sources.contains(&name)
            || if wanted.is_empty() {
                is_excluded || !name.ends_with(".c")
            } else {
                !wanted.contains(&name)
            }
        {
            continue;
        }
        let arguments = arguments.or(command.as_deref().and_then(shlex::split));
        let arguments = arguments.ok_or_else(|| {
            bad_input!(
                "in {}, {name} has neither `arguments` nor a `command` that a shell could read",
                path.display()
            )
        })?;
        let compiler =
            arguments.iter().take_while(|word| !word.starts_with('-') && !word.ends_with(".c"));
        compilers.extend(compiler.filter_map(|word| word.rsplit('/').next().map(String::from)));
        project.flags.push(translate(&arguments, &directory, &mut dropped));
        project.sources.push(name);
    }
    if let Some(missing) = wanted.iter().find(|name| !project.sources.contains(name)) {
        return Err(bad_input!("{} has no entry for {missing}", path.display()));
    } else if project.sources.is_empty() {
        return Err(bad_input!("{} names no C source that is not excluded", path.display()));
    }
    let hints = |list: &[&str]| {
        compilers
            .iter()
            .chain(&dropped)
            .any(|word| !word.contains("armv8") && list.iter().any(|hint| word.contains(hint)))
    };
    let states_sign = project
        .flags
        .iter()
        .all(|flags| flags.iter().chain(common).any(|flag| flag.ends_with("signed-char")));
    let notes = [
        (!dropped.is_empty()).then(|| format!("flags for the target were dropped: {}", Vec::from_iter(dropped.iter().cloned()).join(" "))),
        hints(&NARROW_LONG).then(|| "`long` and pointers have 64 bits here and fewer on the target, so code that depends on that behaves otherwise".into()),
        (hints(&UNSIGNED_CHAR) && !states_sign && cfg!(target_arch = "x86_64"))
            .then(|| "`char` is signed here and unsigned on the target. Add `-- -funsigned-char` to match it".into()),
    ];
    project.notes.extend(notes.into_iter().flatten());
    Ok(project)
}
