//! Finds the complete JSON objects in a reply that may be chatty, broken or cut off.
//!
//! Nothing is guessed: a cut-off object or a number such as `007` is dropped, not repaired.

use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// After an object that does not parse, the search starts again just inside it. A flood of `{`
/// would then take quadratic time, so the search ends once it has scanned the reply this often.
const MOST_PASSES: usize = 64;

/// Offers each complete object to `read`, the outermost first, and collects what that returns. The
/// objects inside one that `read` accepts are not offered.
pub fn salvage<T>(reply: &str, mut read: impl FnMut(&Object) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    if let Ok(whole) = serde_json::from_str(reply) {
        offer(&whole, &mut read, &mut found);
        return found;
    }
    let mut rest = without_thinking(reply);
    let mut scanned = 0;
    while scanned <= MOST_PASSES * reply.len()
        && let Some(start) = rest.find('{')
    {
        let (size, json) = scan_object(&rest[start..]);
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
        Value::Array(items) => {
            for item in items {
                offer(item, read, found);
            }
        }
        Value::Object(object) => match read(object) {
            Some(accepted) => found.push(accepted),
            None => {
                for member in object.values() {
                    offer(member, read, found);
                }
            }
        },
        _ => {}
    }
}

/// A reply without the model's reasoning, which lies between `<think>` and `</think>`.
///
/// Either tag may be missing. A chat template may have written the first as part of the prompt, and
/// a reply that is cut off may never reach the second.
pub fn without_thinking(reply: &str) -> &str {
    let answer = reply.split_once("</think>").map_or(reply, |(_, answer)| answer);
    if answer.trim_start().starts_with("<think>") { "" } else { answer }
}

/// Returns the length of the object that `text` starts with, and its JSON if it is closed.
///
/// Two mistakes are corrected, since each can mean only one thing: a comma before a closing
/// bracket, and a raw line break or tab in a string.
fn scan_object(text: &str) -> (usize, Option<String>) {
    let mut json = String::new();
    let mut depth = 0;
    let mut in_string = false;
    let mut escaped = false;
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
                if let Some(before_comma) = json.trim_end().strip_suffix(',') {
                    json.truncate(before_comma.len());
                }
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
