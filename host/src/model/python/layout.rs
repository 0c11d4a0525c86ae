//! Breaks a statement that is too long into lines, much as Python's formatters do.

/// An exported test is indented by four of its 120 columns.
const WIDTH: usize = 116;
const INDENT: usize = 4;

#[derive(Clone)]
pub enum Layout {
    Word(String),
    /// A string or bytes: its prefix and its quotes, and each of its characters as it is written.
    Literal(&'static str, char, Vec<String>),
    /// Items with commas between them, inside these brackets.
    Brackets(&'static str, Vec<Layout>, &'static str),
    Row(Vec<Layout>),
}

impl<T: Into<String>> From<T> for Layout {
    fn from(word: T) -> Self {
        Self::Word(word.into())
    }
}

impl Layout {
    pub fn call(function: impl Into<Self>, arguments: Vec<Self>) -> Self {
        Self::Row(vec![function.into(), Self::Brackets("(", arguments, ")")])
    }

    pub fn on_one_line(&self) -> String {
        match self {
            Self::Word(word) => word.clone(),
            Self::Literal(prefix, quote, letters) => {
                format!("{prefix}{quote}{}{quote}", letters.concat())
            }
            Self::Brackets(open, items, close) => format!("{open}{}{close}", joined(items)),
            Self::Row(parts) => parts.iter().map(Self::on_one_line).collect(),
        }
    }

    /// The statement at this depth of blocks, with a line feed at its end.
    pub fn statement(&self, depth: usize) -> String {
        let mut text = " ".repeat(INDENT * depth);
        self.write(&mut text, INDENT * depth, 0);
        text + "\n"
    }

    /// The width of its start, up to the first place where a line could end.
    fn lead(&self) -> (usize, bool) {
        match self {
            Self::Word(word) => (word.len(), false),
            Self::Literal(_, _, letters) if letters.len() < 24 => (self.on_one_line().len(), false),
            Self::Brackets(_, items, _) if items.is_empty() => (2, false),
            Self::Literal(..) | Self::Brackets(..) => (1, true),
            Self::Row(parts) => lead_of(parts),
        }
    }

    /// `reserved` is the room that must stay on its last line for what follows.
    fn write(&self, text: &mut String, indent: usize, reserved: usize) {
        let flat = self.on_one_line();
        let column = text.len() - text.rfind('\n').map_or(0, |at| at + 1);
        let inner = " ".repeat(indent + INDENT);
        let outer = &inner[..indent];
        if column + flat.len() + reserved <= WIDTH || !self.lead().1 {
            return text.push_str(&flat);
        }
        match self {
            Self::Word(_) => {}
            Self::Row(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    let (lead, can_break) = lead_of(&parts[index + 1..]);
                    part.write(text, indent, lead + if can_break { 0 } else { reserved });
                }
            }
            Self::Literal(prefix, quote, letters) => {
                text.push('(');
                for line in filled(letters, WIDTH.saturating_sub(inner.len() + 3), "") {
                    *text += &format!("\n{inner}{prefix}{quote}{line}{quote}");
                }
                *text += &format!("\n{outer})");
            }
            Self::Brackets(open, items, close) => {
                text.push_str(open);
                if items.iter().all(|item| item.on_one_line().len() < 12) {
                    let words: Vec<_> = items.iter().map(|item| item.on_one_line() + ",").collect();
                    for line in filled(&words, WIDTH.saturating_sub(inner.len()), " ") {
                        *text += &format!("\n{inner}{line}");
                    }
                } else {
                    for item in items {
                        *text += &format!("\n{inner}");
                        item.write(text, inner.len(), 1);
                        text.push(',');
                    }
                }
                // A tuple of one item has its comma by now.
                *text += &format!("\n{outer}{}", close.trim_start_matches(','));
            }
        }
    }
}

fn joined(items: &[Layout]) -> String {
    Vec::from_iter(items.iter().map(Layout::on_one_line)).join(", ")
}

fn lead_of(parts: &[Layout]) -> (usize, bool) {
    let mut width = 0;
    for part in parts {
        let (lead, can_break) = part.lead();
        width += lead;
        if can_break {
            return (width, true);
        }
    }
    (width, false)
}

/// As few lines of this width as hold the words.
fn filled(words: &[String], width: usize, separator: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + separator.len() + word.len() <= width => {
                *line += separator;
                *line += word;
            }
            _ => lines.push(word.clone()),
        }
    }
    lines
}

#[test]
fn only_what_does_not_fit_is_broken() {
    let text = |count| Layout::Literal("", '"', vec!["x".into(); count]);
    let check = |actual, expected| {
        Layout::Row(vec![
            "assert ".into(),
            Layout::call("f", vec![actual]),
            " == ".into(),
            expected,
        ])
    };
    assert_eq!(check(text(2), text(1)).statement(1), "    assert f(\"xx\") == \"x\"\n");
    let long = check(text(2), text(150)).statement(0);
    assert!(long.starts_with("assert f(\"xx\") == (\n    \"xxx") && long.ends_with("x\"\n)\n"));
    assert!(long.lines().all(|line| line.len() <= WIDTH) && long.matches('x').count() == 152);
    let one_item = Layout::Brackets("(", vec![text(110)], ",)");
    assert!(check(text(2), one_item).statement(0).ends_with("\n    ),\n)\n"));
}
