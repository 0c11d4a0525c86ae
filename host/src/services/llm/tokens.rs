//! How many tokens a text will take, for any model.

/// Errs high for source code, because budgets and contexts are hard limits: each sign and digit
/// counts as a token, and so do three letters or four spaces.
pub fn estimate_tokens(text: &str) -> u64 {
    let alike = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic() && next.is_ascii_alphabetic() || (*one, *next) == (b' ', b' ')
    };
    let tokens = |run: &[u8]| match run[0] {
        // A lone space joins the word after it.
        b' ' => (run.len() + 2) / 4,
        _ => run.len().div_ceil(3),
    };
    text.as_bytes().chunk_by(alike).map(tokens).sum::<usize>() as u64
}

#[test]
fn letters_and_spaces_share_tokens_and_signs_do_not() {
    assert_eq!(estimate_tokens("        return x==10;\n"), 2 + 2 + 1 + 2 + 2 + 1 + 1);
}
