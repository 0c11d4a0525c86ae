//! Ends the loops with which embedded code halts.
//!
//! A failed assertion often ends in `for (;;);`. A worker would notice that only at the next tick of
//! its timer, a millisecond later, and most inputs that break a precondition get there. So in the
//! workers' builds, and only there, each such loop calls a function that ends the run.

use std::ops::Range;

const HALT: &[u8] = b"{ extern void covhound_spins(void); covhound_spins(); }";

/// The preprocessed code with a call in each loop that only spins, or `None` if it has no such loop.
pub fn end_spins(code: &[u8]) -> Option<Vec<u8>> {
    let ranges = tokens(code);
    let tokens: Vec<_> = ranges.iter().map(|range| &code[range.clone()]).collect();
    let mut changed = Vec::new();
    let mut copied = 0;
    for at in 0..tokens.len() {
        let Some(body) = endless_head(&tokens, at).map(|length| at + length) else { continue };
        if is_idle(&tokens[body..]) {
            // The call takes the place of a lone semicolon, and otherwise opens the block.
            let Range { start, end } = ranges[body];
            changed
                .extend_from_slice(&code[copied..if tokens[body] == b";" { start } else { end }]);
            changed.extend_from_slice(HALT);
            copied = end;
        }
    }
    (copied > 0).then(|| [&changed, &code[copied..]].concat())
}

/// The words, literals and single signs of the code, without its line markers.
fn tokens(code: &[u8]) -> Vec<Range<usize>> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(&first) = code.get(at) {
        let start = at;
        at += 1;
        if first == b'#' {
            at += code[at..].iter().take_while(|&&byte| byte != b'\n').count();
            continue;
        }
        if first == b'"' || first == b'\'' {
            while code.get(at).is_some_and(|&byte| byte != first) {
                at += if code[at] == b'\\' { 2 } else { 1 };
            }
            at = code.len().min(at + 1);
        } else if is_in_word(&first) {
            at += code[at..].iter().take_while(|byte| is_in_word(byte)).count();
        }
        if !first.is_ascii_whitespace() {
            found.push(start..at);
        }
    }
    found
}

/// The number of tokens in `for (;;)` or `while (1)`, if one of those starts here.
fn endless_head(tokens: &[&[u8]], at: usize) -> Option<usize> {
    match tokens[at..] {
        [b"for", b"(", b";", b";", b")", _, ..] => Some(5),
        [b"while", b"(", b"1" | b"1U" | b"1u" | b"true", b")", _, ..]
            if !ends_do_loop(&tokens[..at]) =>
        {
            Some(4)
        }
        _ => None,
    }
}

fn ends_do_loop(before: &[&[u8]]) -> bool {
    let mut depth = 0;
    for (at, token) in before.iter().enumerate().rev() {
        depth += i32::from(*token == b"}") - i32::from(*token == b"{");
        if depth <= 0 {
            return *token == b"{" && depth == 0 && at > 0 && before[at - 1] == b"do";
        }
    }
    false
}

/// Whether a statement does nothing, or only waits in inline assembly.
fn is_idle(statement: &[&[u8]]) -> bool {
    let is_idle_token = |token: &&[u8]| {
        matches!(
            *token,
            b";" | b"(" | b")" | b"asm" | b"__asm" | b"__asm__" | b"volatile" | b"__volatile__"
        ) || token.starts_with(b"\"")
    };
    match statement {
        [b";", ..] => true,
        [b"{", rest @ ..] => {
            rest.iter().find(|token| !is_idle_token(token)).is_some_and(|token| *token == b"}")
        }
        _ => false,
    }
}

#[test]
fn only_loops_that_do_nothing_are_ended() {
    let ended = |code: &str| {
        end_spins(code.as_bytes()).map(|code| {
            String::from_utf8(code).unwrap().replace(str::from_utf8(HALT).unwrap(), "HALT")
        })
    };
    assert_eq!(ended("if (x) for (;;) ; y;").as_deref(), Some("if (x) for (;;) HALT y;"));
    assert_eq!(
        ended("{} while (\n# 3 \"a.c\"\n1) { asm(\"wfi\"); }").as_deref(),
        Some("{} while (\n# 3 \"a.c\"\n1) {HALT asm(\"wfi\"); }")
    );
    for code in
        ["do { f(); } while (1);", "for (;;) { poll(); }", "puts(\"for (;;);\");", "while (x);"]
    {
        assert_eq!(ended(code), None, "{code}");
    }
}
