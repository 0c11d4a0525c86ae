//! The text of exported files: one for each module, and for a package one with their fixtures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::script::script_case;
use crate::model::document::words;
use crate::model::python::{alias_of, is_standard, string_literal as literal};
use crate::model::suite::{Suite, Test};
use crate::output::templates::render;
use crate::sys::text::as_identifier;

/// Each exported file starts with this.
pub const HEADING: &str = "# Tests of ";
pub const SHARED_FILE_NAME: &str = "conftest.py";

/// The functions that tests call beside the subject's, after the imports that they need.
const HELPERS: &str = include_str!("../../../../runtime/python/covhound_runtime/helpers.py");
const IMPORTS_OF_HELPERS: [(&str, &[&str]); 3] = [
    ("given_file", &["pathlib"]),
    ("collect", &["asyncio", "typing"]),
    ("async_with", &["asyncio", "contextlib", "typing"]),
];

/// One source, and its tests.
struct Module<'a> {
    name: String,
    /// Its name as the user gave it, and its absolute path.
    source: (&'a str, PathBuf),
    tests: Vec<&'a Test>,
}

/// The name and the text of each file, for the absolute `folder`. The suite's sources are relative to
/// `base`. If the files may `share` their fixtures, there is a [`SHARED_FILE_NAME`] among them.
pub fn export(
    suite: &Suite,
    base: &Path,
    folder: &Path,
    share: bool,
) -> Result<Vec<(String, String)>> {
    let names = suite.subject.python.clone().unwrap_or_default().names();
    let mut modules = Vec::new();
    for (name, source) in names.into_iter().zip(&suite.subject.sources) {
        modules.push(Module {
            name,
            source: (source, base.join(source).canonicalize()?),
            tests: Vec::new(),
        });
    }
    let indices: BTreeMap<_, _> =
        modules.iter().enumerate().map(|(at, each)| (each.name.clone(), at)).collect();
    for test in &suite.tests {
        let index = test.input.python.as_ref().and_then(|stored| indices.get(&stored.module));
        modules[index.copied().unwrap_or(0)].tests.push(test);
    }

    let is_package = modules.len() > 1;
    let mut world = world_of(&modules)?;
    world["is_script"] = (!suite.subject.tests_functions()).into();
    let mut files = Vec::new();
    if share && is_package {
        // Another package may be exported to the same folder, so this file serves any.
        let everything = ["has_event_loop", "uses_decimal", "uses_signal", "has_compiled_twin"];
        let mut shared = world.clone();
        everything.into_iter().for_each(|need| shared[need] = true.into());
        shared["imports"] = json!(imports_of_world(&shared));
        files.push((SHARED_FILE_NAME.to_owned(), render("conftest.py", &shared)?));
    }
    world["has_world"] = files.is_empty().into();
    for module in modules.iter().filter(|module| !is_package || !module.tests.is_empty()) {
        let mut name = module.file_name(is_package);
        while files.iter().any(|(taken, _)| *taken == name) {
            name = name.replace(".py", "_module.py");
        }
        files.push((name, module.text(world.clone(), folder, is_package)?));
    }
    Ok(files)
}

/// Which parts of the fixtures these modules need.
fn world_of(modules: &[Module]) -> Result<Value> {
    let mut mentioned = BTreeSet::new();
    let mut has_compiled_twin = false;
    for Module { source: (_, path), .. } in modules {
        mentioned.extend(words(&std::fs::read(path)?).map(String::from));
        has_compiled_twin |= has_extension_module(path)?;
    }
    Ok(json!({
        "has_compiled_twin": has_compiled_twin,
        "has_event_loop": mentioned.contains("async") || mentioned.contains("asyncio"),
        "uses_decimal": mentioned.contains("decimal"),
        "uses_signal": mentioned.contains("signal"),
    }))
}

fn imports_of_world(world: &Value) -> BTreeSet<&'static str> {
    let mut imports =
        BTreeSet::from(["contextlib", "io", "locale", "logging", "os", "sys", "time"]);
    for (need, modules) in [
        ("has_compiled_twin", &["importlib.machinery"][..]),
        ("has_event_loop", &["selectors", "threading"]),
        ("uses_decimal", &["decimal"]),
        ("uses_signal", &["signal"]),
    ] {
        imports.extend(modules.iter().filter(|_| world[need] == true));
    }
    imports
}

/// Whether mypyc or Cython has compiled the source to a module that Python would import instead.
fn has_extension_module(source: &Path) -> Result<bool> {
    let start = format!("{}.", source.file_stem().unwrap_or_default().display());
    let mut siblings = std::fs::read_dir(source.parent().unwrap_or(source))?.flatten();
    Ok(siblings.any(|sibling| {
        let name = sibling.file_name().to_string_lossy().into_owned();
        name.starts_with(&start) && name.ends_with(".so")
    }))
}

impl Module<'_> {
    /// In a package, `shop.cart.price` has the file `test_cart_price.py`.
    fn file_name(&self, is_package: bool) -> String {
        let stem = self.source.1.file_stem().unwrap_or_default().to_string_lossy();
        let within_package = self.name.split_once('.').map_or(&self.name[..], |(_, rest)| rest);
        let name = if is_package { within_package } else { &stem };
        format!("test_{}.py", as_identifier(name))
    }

    /// How many packages enclose it: 2 for `a.b.c`, and also for `a.b` in `a/b/__init__.py`.
    fn depth(&self) -> usize {
        let is_in_package = self.source.1.with_file_name("__init__.py").exists();
        let depth =
            self.name.matches('.').count() + usize::from(self.source.1.ends_with("__init__.py"));
        if is_in_package { depth } else { 0 }
    }

    fn text(&self, mut variables: Value, folder: &Path, is_package: bool) -> Result<String> {
        let is_script = variables["is_script"] == true;
        // A script is run by its path, so Python looks for imports beside it, and not in a package.
        let depth = if is_script { 0 } else { self.depth() };
        let stored = || self.tests.iter().filter_map(|test| test.input.python.as_ref());
        let named = BTreeMap::from_iter(stored().flat_map(|stored| &stored.imports));
        let mut fixtures = BTreeMap::from_iter(stored().flat_map(|stored| stored.fixtures()));
        let own_alias = alias_of(&self.name, &self.name);
        if fixtures.is_empty() && !is_script {
            fixtures.insert(&own_alias, &self.name);
        }

        let mut imports = BTreeSet::new();
        if variables["has_world"] == true {
            imports = imports_of_world(&variables);
        }
        let is_imported =
            |(name, module): &(&&String, &&String)| name == module && is_standard(module);
        imports.extend(named.iter().filter(is_imported).map(|(name, _)| name.as_str()));
        let mut helpers = Vec::new();
        for (name, needs) in IMPORTS_OF_HELPERS {
            if named.iter().any(|(each, module)| *each == name && *module == "covhound") {
                imports.extend(needs);
                helpers.extend(
                    HELPERS
                        .split("\n\n\n")
                        .find(|code| code.contains(&format!("def {name}(")))
                        .map(str::trim),
                );
            }
        }
        let gives_stdin = is_script
            || stored().any(|it| it.code.as_ref().is_some_and(|code| code.contains("give_stdin(")));
        imports.extend(["io", "sys"].into_iter().filter(|_| gives_stdin));
        let is_loaded_by_path = depth == 0 && !is_package;
        if !is_script {
            imports.insert(if is_loaded_by_path { "importlib.util" } else { "importlib" });
        }

        let (source, path) = &self.source;
        let path = pathdiff::diff_paths(path, folder).unwrap_or(path.clone());
        let fixture = |(alias, module): (&String, &String)| {
            let by_path = is_loaded_by_path && *module == self.name;
            json!({"alias": alias, "module": literal(module.as_bytes()), "by_path": by_path})
        };
        let package = if is_script { "" } else { self.name.split('.').next().unwrap_or_default() };
        let own = json!({
            "source": source,
            "path": literal(path.as_os_str().as_encoded_bytes()),
            "depth": depth,
            "package": literal(package.as_bytes()),
            "writes_files": self.tests.iter().any(|test| !test.expect.files.is_empty()),
            "gives_stdin": gives_stdin,
            "imports": imports,
            "helpers": helpers,
            "fixtures": Vec::from_iter(fixtures.into_iter().map(fixture)),
            "tests": Vec::from_iter(self.tests.iter().map(|test| test_function(test))),
        });
        for (name, value) in own.as_object().into_iter().flatten() {
            variables[name] = value.clone();
        }
        render("tests.py", &variables)
    }
}

/// What the template needs for one test.
fn test_function(test: &Test) -> Value {
    let (lines, fixtures) = match &test.input.python {
        None => (script_case(test).lines, vec!["run"]),
        Some(stored) => {
            let code = stored.code.as_deref().unwrap_or("pass");
            // The module under test is imported first, as it was when the test was made.
            let mut modules: Vec<_> = stored.fixtures().collect();
            modules.sort_by_key(|(_, module)| **module != stored.module);
            let capsys = code.contains("capsys.").then_some("capsys");
            let fixtures =
                capsys.into_iter().chain(modules.into_iter().map(|(alias, _)| alias.as_str()));
            (code.lines().map(String::from).collect(), fixtures.collect())
        }
    };
    json!({
        "name": test.exported_name(),
        "fixtures": fixtures.join(", "),
        "variables": environment(test),
        "lines": lines,
    })
}

/// A test's environment variables as a Python dictionary, if it has any.
fn environment(test: &Test) -> Option<String> {
    let mut entries = Vec::new();
    for (name, value) in &test.input.env {
        entries.push(format!("{}: {}", literal(name.as_bytes()), literal(&value.0)));
    }
    (!entries.is_empty()).then(|| format!("{{{}}}", entries.join(", ")))
}
