//! The templates of exported tests and of the report's page, embedded in the binary.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment};
use serde_json::Value;

use crate::sys::text::visible;

const TEMPLATES: [(&str, &str); 15] = [
    ("conftest.py", include_str!("../../templates/conftest.py.jinja")),
    ("CMakeLists.txt", include_str!("../../templates/CMakeLists.txt")),
    ("cases.c", include_str!("../../templates/cases.c")),
    ("library.c", include_str!("../../templates/library.c")),
    ("library_support.c", include_str!("../../templates/library_support.c")),
    ("library_preamble.c", include_str!("../../templates/library_preamble.c")),
    ("preamble.inc", include_str!("../../templates/preamble.inc")),
    ("program.c", include_str!("../../templates/program.c")),
    ("project.yml", include_str!("../../templates/project.yml")),
    ("report.html", include_str!("../../templates/report.html")),
    ("support.c", include_str!("../../templates/support.c")),
    ("support.h", include_str!("../../templates/support.h")),
    ("tests.py", include_str!("../../templates/tests.py.jinja")),
    ("world.c", include_str!("../../templates/world.c")),
    ("world.py", include_str!("../../templates/world.py.jinja")),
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
        environment.add_template(name, text)?;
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
