//! The templates of exported tests and of the report's page, embedded in the binary.

use anyhow::Result;
use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use serde_json::Value;

const TEMPLATES: [(&str, &str); 6] = [
    ("report.html", include_str!("../../templates/report.html")),
    ("support.c", include_str!("../../templates/support.c")),
    ("support.h", include_str!("../../templates/support.h")),
    ("tests.py", include_str!("../../templates/tests.py.jinja")),
    ("tests.c", include_str!("../../templates/tests.c")),
    ("world.c", include_str!("../../templates/world.c")),
];

/// Through serde a number would arrive as a map, since a dependency turns on serde_json's `arbitrary_precision`.
fn for_template(value: &Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(for_template).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (name.clone(), for_template(value)));
            std::collections::BTreeMap::from_iter(fields).into()
        }
    }
}

/// In a page, every value is escaped.
pub fn render(name: &str, facts: &Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.add_filter("comment", |text: String| {
        crate::sys::text::visible(text)
            .replace("*/", "* /")
            .replace("/*", "/ *")
            .replace("??", "? ?")
    });
    TEMPLATES.iter().try_for_each(|(name, text)| environment.add_template(name, text))?;
    Ok(environment.get_template(name)?.render(for_template(facts))?)
}
