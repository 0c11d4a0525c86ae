//! Finds the code of each test in a model's reply.
//!
//! The model is asked for `{"tests": [{"code": "..."}]}`. A reply in which each test is a fenced
//! block does as well, and is what a model writes if its server ignores the schema.

use serde_json::Value as Json;

use crate::services::llm::{Object, salvage, without_thinking};

const CODE_KEYS: [&str; 3] = ["code", "calls", "test"];
const FENCE: &str = "```";

/// It is empty if the reply has neither form.
pub fn pieces_of_code(reply: &str) -> Vec<String> {
    let answer = without_thinking(reply);
    let blocks = fenced_blocks(answer);
    // Code may itself hold JSON, as a test of a JSON parser does. So blocks of code come first.
    let is_code = |block: &String| !is_json(block);
    let code: Vec<_> = blocks.into_iter().filter(is_code).collect();
    if !code.is_empty() {
        return code;
    }
    let found =
        salvage(reply, |object| listed_code(object).or_else(|| Some(vec![code_in(object)?])));
    let without_fence = |code: String| fenced_blocks(&code).pop().unwrap_or(code);
    found.into_iter().flatten().map(without_fence).collect()
}

fn is_json(block: &str) -> bool {
    let start: String = block.chars().filter(|letter| !letter.is_whitespace()).take(3).collect();
    start.starts_with("{\"") || start == "[{\""
}

/// Reads `{"tests": ["f(1);", "f(2);"]}`.
fn listed_code(object: &Object) -> Option<Vec<String>> {
    strings(object.get("tests")?)
}

/// The code is one string, or a list of its lines.
fn code_in(object: &Object) -> Option<String> {
    let code = CODE_KEYS.iter().find_map(|key| object.get(*key))?;
    code.as_str().map(String::from).or_else(|| Some(strings(code)?.join("\n")))
}

fn strings(list: &Json) -> Option<Vec<String>> {
    list.as_array()?.iter().map(|item| item.as_str().map(String::from)).collect()
}

/// A block that is never closed has been cut off, and is left out.
fn fenced_blocks(text: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut open: Option<Vec<&str>> = None;
    for line in text.lines() {
        match (line.trim_start().starts_with(FENCE), &mut open) {
            (true, None) => open = Some(Vec::new()),
            (true, Some(_)) => blocks.extend(open.take().map(|lines| lines.join("\n"))),
            (false, Some(lines)) => lines.push(line),
            (false, None) => {}
        }
    }
    blocks
}

#[test]
fn code_is_found_in_json_and_in_fences_but_not_in_reasoning_or_a_block_that_is_cut_off() {
    for (reply, pieces) in [
        (
            r#"{"tests": [{"code": "f(1);"}, {"calls": ["g();", "h();"]}, {"code": "f("#,
            &["f(1);", "g();\nh();"][..],
        ),
        ("Here:\n```json\n{\n  \"tests\": [\"f(1);\", \"f(2);\"]\n}\n```", &["f(1);", "f(2);"]),
        (r#"{"tests": [{"code": "```c\nf(1);\n```"}]}"#, &["f(1);"]),
        (
            "```c\r\nf(1);\r\nf(2);\r\n```\r\nand\r\n```\r\ng();\r\n```\r\n```c\r\nh(",
            &["f(1);\nf(2);", "g();"],
        ),
        ("```python\nload({\"code\": \"x\"})\n```", &["load({\"code\": \"x\"})"]),
        ("<think>\n```c\nf(1);\n```\n</think>No.", &[]),
    ] {
        assert_eq!(pieces_of_code(reply), pieces, "{reply}");
    }
}
