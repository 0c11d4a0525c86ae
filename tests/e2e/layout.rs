//! The host crate keeps the layout that docs/design.md describes.

use std::path::{Path, PathBuf};

use covhound_tests::repository;

/// From the top down.
const LAYERS: [&str; 13] = [
    "cli", "commands", "research", "output", "minimize", "prove", "search", "mutation", "exec",
    "frontend", "services", "model", "sys",
];

fn sources() -> PathBuf {
    repository().join("host/src")
}

fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap()
}

/// The modules directly under the crate's root that a file names, as in `crate::sys::text` or
/// `crate::{minimize, mutation}`.
fn layers_named_in(code: &str) -> Vec<&str> {
    let mut layers = Vec::new();
    for path in code.split("crate::").skip(1) {
        let paths = match path.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![path],
        };
        for path in paths {
            let first = path.trim_start().split(|letter: char| !letter.is_alphabetic()).next();
            layers.extend(first.filter(|name| LAYERS.contains(name)));
        }
    }
    layers
}

#[test]
fn imports_point_down_only() {
    assert_eq!(
        layers_named_in("use crate::{cli, exec::Pool};\ncrate::sys::f()"),
        ["cli", "exec", "sys"]
    );

    let mut folders: Vec<_> =
        std::fs::read_dir(sources()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    folders.retain(|name| name != "main.rs" && !LAYERS.iter().any(|layer| name == layer));
    assert!(folders.is_empty(), "these have no place among the layers: {folders:?}");

    for (depth, layer) in LAYERS.iter().enumerate() {
        for file in crate::files_under(&sources().join(layer), "rs") {
            for imported in layers_named_in(&read(&file)) {
                assert!(
                    !LAYERS[..depth].contains(&imported),
                    "{} imports {imported}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn only_cli_prints() {
    for layer in &LAYERS[1..] {
        for file in crate::files_under(&sources().join(layer), "rs") {
            let code = read(&file);
            // A unit test may say what it skips.
            let product =
                code.split("#[test]").next().unwrap().split("#[cfg(test)]\nmod").next().unwrap();
            for printing in ["print!(", "println!(", "io::stdout()", "io::stderr()"] {
                assert!(!product.contains(printing), "{} uses {printing}", file.display());
            }
        }
    }
}

#[test]
fn each_folder_opens_with_an_index_of_its_modules() {
    let all = crate::files_under(&sources(), "rs");
    for index in all.iter().filter(|file| file.ends_with("mod.rs") || file.ends_with("main.rs")) {
        let text = read(index);
        let heading: String = text.lines().take_while(|line| line.starts_with("//!")).collect();
        let declarations =
            text.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
        for module in declarations {
            let is_listed = heading.contains(&format!("`{module}`]"))
                || heading.contains(&format!("@{module}"));
            assert!(is_listed, "{} does not list {module}", index.display());
        }
    }
}
