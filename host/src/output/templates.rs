//! The templates of exported tests and of the report's page, embedded in the binary.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment};
use serde_json::Value;

use crate::sys::embed::embed;
use crate::sys::text::visible;

/// A template goes by the name of its file, less any `.jinja`.
const TEMPLATES: &[(&str, &str)] = embed!["templates":
    "CMakeLists.txt",
    "bare_metal/CMakeLists.txt",
    "bare_metal/console.c",
    "bare_metal/format.c",
    "bare_metal/libc.c",
    "bare_metal/log.c",
    "bare_metal/marks.h",
    "bare_metal/memory.c",
    "bare_metal/qemu.c",
    "bare_metal/support.c",
    "bare_metal/trial.c",
    "bare_metal/variables.c",
    "cases.c",
    "conftest.py.jinja",
    "library.c",
    "library_preamble.c",
    "library_support.c",
    "preamble.inc",
    "program.c",
    "project.yml",
    "report.html",
    "runners.c",
    "stopping.c",
    "support.c",
    "support.h",
    "tests.py.jinja",
    "world.c",
    "world.py.jinja",
];

/// Fills in the template called `name`. If that ends in `.html`, every value is escaped.
pub fn render(name: &str, variables: &Value) -> Result<String> {
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;
    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_auto_escape_callback(|name| {
        if name.ends_with(".html") { AutoEscape::Html } else { AutoEscape::None }
    });
    environment.add_filter("comment", for_c_comment);
    for (name, text) in TEMPLATES {
        environment.add_template(name.trim_end_matches(".jinja"), text)?;
    }
    Ok(environment.get_template(name)?.render(for_template(variables))?)
}

/// Makes text safe inside a C comment: it cannot close the comment, open another or form a
/// trigraph.
fn for_c_comment(text: String) -> String {
    visible(text).replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
}

/// Converts JSON without going through serde. A dependency turns on serde_json's
/// `arbitrary_precision`, under which serde would hand each number to the template as a map.
fn for_template(value: &Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().into(),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(for_template).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (name.clone(), for_template(value)));
            BTreeMap::from_iter(fields).into()
        }
    }
}
