//! The text of `bench`.

use crate::commands::bench::BenchOptions;
use crate::research::bench::Case;

pub fn summary(settings: &BenchOptions, cases: &[Case]) -> Vec<String> {
    let mut lines = Vec::new();
    // The summary is the first table, and goes last so that a terminal still shows it.
    for table in settings.tables(cases).iter().rev() {
        lines.push(table.plain().join("\n"));
        lines.push(String::new());
    }
    let files = if settings.mutation.is_some() {
        "results.md, results.csv, coverage.svg, kills*.svg and correlation*.svg"
    } else {
        "results.md, results.csv and coverage.svg"
    };
    lines.push(format!("Wrote {files} to {}", settings.common.out.display()));
    lines
}
