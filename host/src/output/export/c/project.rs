//! The file with which CMake or Ceedling builds a folder of tests.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::command::Executable;
use super::flags::{self, PATH_OPTIONS};
use super::render::RenderedTests;
use super::target::{Framework, Places};
use crate::model::data_model::WIDE_TIME_FLAGS;
use crate::model::language::Language;
use crate::output::templates;
use crate::sys::text::as_identifier;

/// Such a file starts with this.
pub const PROJECT_HEADING: &str = "# Builds the tests in this folder, made by covhound.";

/// One argument of the compiler.
struct Argument {
    option: String,
    /// It follows the option, and starts from the folder of the tests.
    path: Option<String>,
}

impl Argument {
    fn starts_with_any(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.option.starts_with(start))
    }

    /// A library must follow the objects that need it.
    fn is_library(&self) -> bool {
        self.option.is_empty() || self.starts_with_any(&["-l"])
    }

    fn is_only_for_linker(&self) -> bool {
        self.is_library() || self.starts_with_any(&["-L", "-Wl,"])
    }

    fn is_for_linker(&self) -> bool {
        self.is_only_for_linker() || self.starts_with_any(&["-f", "-m", "-pthread", "--coverage"])
    }
}

/// The path and the text of the file. A single exported file has none.
pub fn project_file(
    rendered: &RenderedTests,
    places: &Places,
) -> Result<Option<(PathBuf, String)>> {
    if places.is_one_file() {
        return Ok(None);
    }
    let commands = &rendered.commands;
    let is_for_ceedling = commands.framework == Framework::Ceedling;
    let write = if is_for_ceedling { for_ceedling } else { for_cmake };
    let describe = |executable: &Executable| -> Value {
        let mut words = [&commands.compiler[1..], &executable.flags].concat();
        words.retain(|word| !(commands.is_bare_metal && chooses_machine(word)));
        let flags = arguments(&words, places);
        let written = |is_meant: fn(&Argument) -> bool| -> Vec<_> {
            flags.iter().filter(|each| is_meant(each)).map(write).collect()
        };
        json!({
            "files": arguments(&executable.files, places).iter().map(write).collect::<Vec<_>>(),
            "is_cpp": Language::of_all(&executable.files) == Language::Cpp,
            "compile": written(|each| !each.is_only_for_linker()),
            "link": written(|each| each.is_for_linker() && !each.is_library()),
            "link_only": written(|each| each.starts_with_any(&["-L", "-Wl,"])),
            "libraries": written(Argument::is_library),
        })
    };
    let tests = if is_for_ceedling { &all_together(&commands.tests) } else { &commands.tests };
    let folder = places.out.file_name().unwrap_or_default().to_string_lossy();
    let variables = json!({
        "heading": PROJECT_HEADING,
        "framework": commands.framework,
        "target": format!("covhound_{}", as_identifier(&folder)),
        "program": commands.program.as_ref().map(describe),
        "tests": describe(tests),
        "apart": tests.apart.iter().map(describe).collect::<Vec<_>>(),
        "names": rendered.names,
    });
    let name = if is_for_ceedling { "project.yml" } else { "CMakeLists.txt" };
    let template = if commands.is_bare_metal { "bare_metal/CMakeLists.txt" } else { name };
    Ok(Some((places.out.join(name), templates::render(template, &variables)?)))
}

/// A board's own project chooses the processor and the C library.
fn chooses_machine(flag: &str) -> bool {
    flag.starts_with("-m") || flag.starts_with("--specs") || WIDE_TIME_FLAGS.contains(&flag)
}

/// Ceedling gives all files the same flags.
fn all_together(tests: &Executable) -> Executable {
    let lists = tests.apart.iter().map(|group| &group.flags).chain([&tests.flags]);
    Executable { flags: flags::merged(lists), ..Executable::default() }
}

/// Joins each option with its argument. A word that is no option is a path.
fn arguments(words: &[String], places: &Places) -> Vec<Argument> {
    let from_tests = |path: &str| match Path::new(path).is_absolute() {
        true => path.to_owned(),
        false => {
            let path = pathdiff::diff_paths(places.base.join(path), places.out).unwrap_or_default();
            if path.as_os_str().is_empty() {
                ".".into()
            } else {
                path.to_string_lossy().into_owned()
            }
        }
    };
    let mut arguments = Vec::new();
    for word in flags::joined_to_arguments(words) {
        let known = PATH_OPTIONS.iter().find(|option| word.starts_with(**option));
        let (option, rest) = word.split_at(known.map_or(0, |option| option.len()));
        arguments.push(if known.is_some() || !word.starts_with('-') {
            Argument { option: option.into(), path: Some(from_tests(rest)) }
        } else {
            Argument { option: word, path: None }
        });
    }
    arguments
}

/// A quoted argument of CMake, in which none of the user's text has a meaning.
fn for_cmake(Argument { option, path }: &Argument) -> String {
    let escaped = |text: &str| {
        let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
        text.replace(';', "\\;").replace('\n', "\\n")
    };
    let folder = match path {
        Some(path) if !path.starts_with('/') => "${CMAKE_CURRENT_SOURCE_DIR}/",
        _ => "",
    };
    format!("\"{}{folder}{}\"", escaped(option), escaped(path.as_deref().unwrap_or_default()))
}

/// A string of YAML, which holds a word of the shell. Ceedling would also run `#{...}` as Ruby.
fn for_ceedling(Argument { option, path }: &Argument) -> String {
    let text = format!("{option}{}", path.as_deref().unwrap_or_default());
    let parts = text.split_inclusive('#').map(|part| shlex::try_quote(part).unwrap_or_default());
    json!(parts.collect::<String>()).to_string()
}
