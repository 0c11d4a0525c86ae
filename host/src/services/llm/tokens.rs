//! How many tokens a text will take, for any model.

const LETTERS_PER_TOKEN: usize = 3;
const SPACES_PER_TOKEN: usize = 4;

/// The estimate is high for source code, because budgets and contexts are hard limits. Each digit
/// and each punctuation mark counts as a token, and so do three letters or four spaces.
pub fn estimate_tokens(text: &str) -> u64 {
    text.as_bytes().chunk_by(in_same_run).map(tokens_in_run).sum::<usize>() as u64
}

/// As much of the start of a text as has at most this many tokens.
pub fn first_tokens(text: &str, most: u64) -> &str {
    let mut tokens = 0;
    let mut end = 0;
    for run in text.as_bytes().chunk_by(in_same_run) {
        tokens += tokens_in_run(run) as u64;
        if tokens > most {
            break;
        }
        end += run.len();
    }
    &text[..text.floor_char_boundary(end)]
}

fn in_same_run(one: &u8, next: &u8) -> bool {
    (one.is_ascii_alphabetic() && next.is_ascii_alphabetic()) || (*one == b' ' && *next == b' ')
}

fn tokens_in_run(run: &[u8]) -> usize {
    if run[0] == b' ' {
        // The last space joins the token of the word after it.
        (run.len() - 1).div_ceil(SPACES_PER_TOKEN)
    } else {
        run.len().div_ceil(LETTERS_PER_TOKEN)
    }
}

#[test]
fn letters_and_spaces_share_tokens_and_signs_do_not() {
    assert_eq!(estimate_tokens("        return x==10;\n"), 2 + 2 + 1 + 2 + 2 + 1 + 1);
    assert_eq!([1, 2, 3].map(|most| first_tokens("aé", most)), ["a", "a", "aé"]);
}
