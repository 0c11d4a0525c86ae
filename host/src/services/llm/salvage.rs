//! Finds the complete JSON objects in a reply that may be chatty, broken or cut off.
//!
//! Nothing is guessed: a cut-off object or a number such as `007` is dropped, not repaired.

use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// Beyond this depth a reply is only noise, and each level would scan the rest again.
const DEEPEST: usize = 64;

/// Offers `read` each complete object, outermost first. It does not see into those that it takes.
pub fn salvage<T>(reply: &str, mut read: impl FnMut(&Object) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    if let Ok(whole) = serde_json::from_str(reply) {
        offer(&whole, &mut read, &mut found);
        return found;
    }
    let (mut rest, mut scanned) = (without_thinking(reply), 0);
    while let Some(start) = rest.find('{').filter(|_| scanned <= DEEPEST * reply.len()) {
        let (size, json) = closed_object(&rest[start..]);
        scanned += size;
        match json.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(object) => {
                offer(&object, &mut read, &mut found);
                rest = &rest[start + size..];
            }
            None => rest = &rest[start + 1..],
        }
    }
    found
}

fn offer<T>(value: &Value, read: &mut impl FnMut(&Object) -> Option<T>, found: &mut Vec<T>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| offer(item, read, found)),
        Value::Object(object) => match read(object) {
            Some(taken) => found.push(taken),
            None => object.values().for_each(|member| offer(member, read, found)),
        },
        _ => {}
    }
}

/// A chat template may have opened the block already, and a cut-off reply never closes it.
pub fn without_thinking(reply: &str) -> &str {
    match reply.split_once("</think>") {
        Some((_, answer)) => without_open_thought(answer),
        None => without_open_thought(reply),
    }
}

fn without_open_thought(text: &str) -> &str {
    if text.trim_start().starts_with("<think>") { "" } else { text }
}

/// How far the object at the start reaches, and its JSON if it is closed. Only spellings that can mean
/// just one thing are mended: a comma before a closing bracket, and a raw line break or tab in a string.
fn closed_object(text: &str) -> (usize, Option<String>) {
    let (mut json, mut depth, mut in_string, mut escaped) = (String::new(), 0, false, false);
    for (at, letter) in text.char_indices() {
        match letter {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' => in_string = !in_string,
            '\n' | '\r' | '\t' if in_string => {
                json.extend(letter.escape_default());
                continue;
            }
            '{' | '[' if !in_string => depth += 1,
            '}' | ']' if !in_string => {
                depth -= 1;
                json.truncate(json.trim_end().strip_suffix(',').map_or(json.len(), str::len));
            }
            _ => {}
        }
        json.push(letter);
        if depth == 0 {
            return (at + 1, Some(json));
        }
    }
    (text.len(), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(reply: &str) -> Vec<String> {
        salvage(reply, |object| Some(object.get("x")?.to_string()))
    }

    #[test]
    fn only_what_is_complete_and_plain_is_kept() {
        for (reply, kept) in [
            (r#"{"all": [{"x": 1}, {"x": 007}, {"x": 3,}, {"x": [4, 5"#, &["1", "3"][..]),
            (
                r#"An "odd { quote. {"x": "a,}\"{"} and {"x": {"x": 2}}"#,
                &[r#""a,}\"{""#, r#"{"x":2}"#],
            ),
            ("```json\n{\"x\": \"1\n2\"}\n```", &[r#""1\n2""#]),
            (r#"<think>{"x": 1}</think>{"x": 2}"#, &["2"]),
            (r#"{"x": 1} perhaps</think>{"x": 2}"#, &["2"]),
            (r#" <think>{"x": 1}"#, &[]),
            (r#"{"x": "</think>"}"#, &[r#""</think>""#]),
        ] {
            assert_eq!(marks(reply), kept, "{reply}");
        }
    }

    #[test]
    fn a_reply_cut_anywhere_keeps_just_the_objects_before_the_cut() {
        let reply = r#"{"all": [{"x": 10}, {"x": "é}"}, {"x": [1, {"y": 2}]}]}"#;
        let (whole, ends) =
            (marks(reply), ["10}", "\"}", "2}]}"].map(|end| reply.find(end).unwrap() + end.len()));
        for cut in (0..reply.len()).filter(|&cut| reply.is_char_boundary(cut)) {
            let complete = ends.iter().filter(|&&end| end <= cut).count();
            assert_eq!(marks(&reply[..cut]), whole[..complete], "{}", &reply[..cut]);
        }
    }

    #[test]
    fn a_flood_of_open_braces_is_given_up_on() {
        assert_eq!(marks(&"{".repeat(200_000)), [""; 0]);
    }
}
