//! A run's results for other readers: tests in C, a page for people, and the formats of other tools.

pub mod details;
pub mod html;
pub mod tests;
pub mod tools;

use anyhow::Result;
use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde::Serialize;

const TEMPLATES: [(&str, &str); 4] = [
    ("report.html", include_str!("../../templates/report.html")),
    ("support.c", include_str!("../../templates/support.c")),
    ("support.h", include_str!("../../templates/support.h")),
    ("tests.c", include_str!("../../templates/tests.c")),
];

/// In a page, every value is escaped.
fn render(name: &str, facts: &impl Serialize) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.add_filter("comment", |text: String| {
        crate::text::visible(text).replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
    });
    TEMPLATES.iter().try_for_each(|(name, text)| environment.add_template(name, text))?;
    Ok(environment.get_template(name)?.render(Serde(facts))?)
}
