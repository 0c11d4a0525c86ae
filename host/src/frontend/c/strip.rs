//! Removes what cannot affect a program: comments, line markers, and functions that nothing reaches.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use object::{Object, ObjectSymbol};

use super::blanking::{replace, without_comments, without_line_markers};
use super::compiler::Compiler;
use super::cpp;
use super::object_file::with_object;
use super::outline::document;
use crate::frontend::Stripped;
use crate::model::document::{Document, Fragment, words};
use crate::sys::error::unless_bad_input;

/// All functions of a library stay, since its tests may call any of them.
pub fn strip(compiler: &Compiler, originals: &[Document], is_library: bool) -> Result<Stripped> {
    let source_count = compiler.sources.len();
    let needs_line_numbers = originals.iter().any(|document| {
        words(&document.text).any(|word| matches!(word, "__LINE__" | "__builtin_LINE"))
    });
    let stripped = |documents, removed: BTreeSet<String>| Stripped {
        documents,
        source_count,
        removed_functions: removed.into_iter().collect(),
        needs_line_numbers,
    };

    let mut code = Vec::new();
    for original in originals {
        let mut text = without_comments(&original.text);
        if !needs_line_numbers {
            text = without_line_markers(&text);
        }
        code.push(document(&original.name, &text));
    }

    // A flag such as -s, or a library that is missing here, leaves the linker's view unknown.
    let linked = if is_library { None } else { unless_bad_input(linked_symbols(compiler))? };
    let unreachable = match linked {
        Some(linked) if linked.contains("main") => unreachable(&code, source_count, linked),
        _ => BTreeSet::new(),
    };
    let mut pruned = code.clone();
    for source in &mut pruned[..source_count] {
        let text = without(source, |fragment| unreachable.contains(fragment.name()));
        *source = document(&source.name, &text);
    }

    // tree-sitter may have misjudged where a function ends, so the compiler has the last word.
    Ok(if compiles(compiler, &pruned[..source_count])? {
        stripped(pruned, unreachable)
    } else if compiles(compiler, &code[..source_count])? {
        stripped(code, BTreeSet::new())
    } else {
        stripped(originals.to_vec(), BTreeSet::new())
    })
}

fn compiles(compiler: &Compiler, sources: &[Document]) -> Result<bool> {
    let texts = sources.iter().map(|source| source.text.clone()).collect();
    Ok(unless_bad_input(compiler.with_texts(texts)?.check_syntax())?.is_some())
}

/// The symbols that the linker keeps when it drops all that nothing refers to. That finds
/// constructors, pasted names and replacements of libc's functions, which the text does not show.
fn linked_symbols(compiler: &Compiler) -> Result<BTreeSet<String>> {
    let mut link = compiler.command();
    for (unit, source) in compiler.sources.iter().enumerate() {
        let object = compiler.folder.path(format!("Collected-{unit}.o"));
        let mut command = compiler.command_for(source);
        command.args(["-ffunction-sections", "-fdata-sections", "-c", "-o"]).arg(&object);
        compiler.compile(&mut command)?;
        link.arg(object);
    }
    let program = compiler.folder.path("Collected");
    link.args(&compiler.flags);
    link.args(["-fno-sanitize=all", "-lm", "-Wl,--gc-sections,--unresolved-symbols=ignore-all"]);
    compiler.compile(link.arg("-o").arg(&program))?;

    with_object(&program, |file| {
        let mut names = BTreeSet::new();
        for symbol in file.symbols().filter_map(|symbol| symbol.name().ok()) {
            names.extend(cpp::names_in(symbol));
            names.insert(symbol.into());
        }
        Ok(names)
    })
}

/// The document's text without the chosen functions and prototypes.
fn without(source: &Document, is_removed: impl Fn(&Fragment) -> bool) -> Vec<u8> {
    let fragments = source.outline.functions.iter().chain(&source.outline.prototypes);
    let mut removed: Vec<_> = fragments.filter(|fragment| is_removed(fragment)).collect();
    // Going from the end keeps the byte ranges of the others valid.
    removed.sort_by_key(|fragment| Reverse(fragment.bytes.start));
    let mut text = source.text.clone();
    for fragment in removed {
        replace(&mut text, fragment.bytes.clone(), b"");
    }
    text
}

/// A directive in a function, such as a `#define`, has effects beyond it. And C++ calls methods and
/// constructors without naming them.
fn must_stay(source: &Document, function: &Fragment) -> bool {
    let mut lines = source.text[function.bytes.clone()].split(|&byte| byte == b'\n');
    lines.any(|line| line.trim_ascii_start().starts_with(b"#")) || function.name().contains("::")
}

/// The functions of the sources that the linker drops, and that no remaining text mentions.
fn unreachable(
    documents: &[Document],
    source_count: usize,
    linked: BTreeSet<String>,
) -> BTreeSet<String> {
    let (sources, headers) = documents.split_at(source_count);
    let mut reached = linked;
    let mut unreached = Vec::new();
    for source in sources {
        let outside_functions = without(source, |_| true);
        reached.extend(words(&outside_functions).map(String::from));
        for function in &source.outline.functions {
            if must_stay(source, function) {
                reached.insert(function.name().into());
            }
            unreached.push(function);
        }
    }
    for header in headers {
        let prototypes = &header.outline.prototypes;
        let outside_prototypes = without(header, |fragment| {
            prototypes.iter().any(|prototype| prototype.bytes == fragment.bytes)
        });
        reached.extend(words(&outside_prototypes).map(String::from));
    }
    loop {
        let found: Vec<_> =
            unreached.extract_if(.., |function| reached.contains(function.name())).collect();
        if found.is_empty() {
            return unreached.iter().map(|function| function.name().to_owned()).collect();
        }
        reached.extend(found.into_iter().flat_map(|function| function.uses.iter().cloned()));
    }
}
