//! The text of `show`.

use super::phrases::headline;
use crate::commands::show::{Item, Shown};
use crate::model::suite::Test;
use crate::sys::text::{quoted, visible, visible_lines};

pub fn item(shown: &Shown) -> Vec<String> {
    let title = match &shown.item {
        Item::Finding(finding) => headline(finding),
        Item::Test(test) if test.white_box => format!("{} (white-box)", visible(&test.name)),
        Item::Test(test) => visible(&test.name),
    };
    let mut lines = vec![title];
    // A whole program has a command that runs it. A library's test has statements instead.
    match &shown.command {
        Some(command) => {
            lines.extend(input_and_expectations(&shown.item));
            lines.push(String::new());
            lines.push("To run it by hand:".into());
            lines.push(command.clone());
        }
        None => {
            lines.extend(statements(&shown.item).lines().map(|line| format!("  {line}")));
            lines.push(String::new());
            lines.push(
                "`covhound export` writes the tests, with all that such statements need.".into(),
            );
        }
    }
    lines
}

fn statements(item: &Item) -> String {
    let text = match item {
        Item::Finding(finding) => finding.statements(),
        Item::Test(test) => test.statements(),
    };
    visible_lines(text.unwrap_or_default())
}

fn input_and_expectations(item: &Item) -> Vec<String> {
    let input = match item {
        Item::Finding(finding) => &finding.input,
        Item::Test(test) => &test.input,
    };
    let mut lines: Vec<_> = input.parts().iter().map(|(label, value)| row(label, value)).collect();
    if let Item::Test(test) = item {
        lines.extend(expectations(test));
    }
    lines
}

fn expectations(test: &Test) -> Vec<String> {
    let expect = &test.expect;
    let end = if expect.any_status { "exit, with any status".into() } else { expect.end() };
    let stdout = match &expect.stdout {
        Some(stdout) => quoted(&stdout.0),
        None => "varies, and is not checked".into(),
    };
    let mut lines = vec![row("expects", &end), row("stdout", &stdout)];
    for (name, content) in &expect.files {
        lines.push(row("writes", &format!("{} to {}", quoted(&content.0), visible(name))));
    }
    if !test.covers.is_empty() {
        lines.push(row("covers", &visible(test.covers.join(", "))));
    }
    lines.extend(test.kills.iter().map(|kill| row("kills", &visible(kill))));
    lines
}

fn row(label: &str, value: &str) -> String {
    format!("  {label:<8} {value}")
}
