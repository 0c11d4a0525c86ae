//! The order in which the passes run.

use anyhow::Result;

use super::customs::Customs;
use super::oracle::Oracle;
use super::shrinker::Shrinker;
use super::{calls, deletion, distinct, numbers, python, python_data, text};
use crate::model::input::Input;

/// One pass can enable another, as when a smaller count lets the items after it be deleted. So all
/// passes are repeated until nothing changes, but at most this often.
const MAX_ROUNDS: usize = 4;

/// Makes an input as short and as readable as the oracle allows.
///
/// Deletion comes first, because each part that it removes is one that the later passes need not
/// spend runs on. Numerals are normalised before they are rounded, so that the rounding sees the
/// same numbers as the subject. Layout comes last, because deletion would remove a final newline
/// that the subject does not need.
pub fn shrink(input: Input, oracle: &mut impl Oracle) -> Result<Input> {
    let mut shrinker = Shrinker::new(input, oracle);
    for _ in 0..MAX_ROUNDS {
        let before = shrinker.input().clone();
        shrinker.hastily(simplify_calls)?;
        shrinker.hastily(python::simplify)?;
        shrinker.hastily(delete_data)?;
        shrinker.hastily(simplify_data)?;
        if *shrinker.input() == before {
            break;
        }
    }
    text::tidy_layout(&mut shrinker)?;
    Ok(shrinker.into_input())
}

fn simplify_calls(shrinker: &mut Shrinker) -> Result<()> {
    calls::delete_steps(shrinker)?;
    calls::delete_members(shrinker)?;
    calls::drop_alignment(shrinker)?;
    calls::share_variables(shrinker)?;
    calls::shrink_guessed_arrays(shrinker)
}

fn delete_data(shrinker: &mut Shrinker) -> Result<()> {
    deletion::delete_loop_iterations(shrinker)?;
    deletion::delete_parts(shrinker)
}

fn simplify_data(shrinker: &mut Shrinker) -> Result<()> {
    text::normalise_numerals(shrinker)?;
    text::zero_arguments(shrinker)?;
    numbers::scale_down_together(shrinker)?;
    numbers::zero_in_groups(shrinker)?;
    calls::clear_flags(shrinker)?;
    numbers::round_each(shrinker)?;
    text::simplify_characters(shrinker)
}

/// Makes the data in a shrunk test of functions distinct and not zero, as far as the oracle allows.
pub fn make_distinct(input: Input, oracle: &mut impl Oracle) -> Result<Input> {
    let mut shrinker = Shrinker::new(input, oracle);
    distinct::make_distinct(&mut shrinker)?;
    python_data::make_distinct(&mut shrinker)?;
    Ok(shrinker.into_input())
}

/// Gives a shrunk test of a C library the set-up that most others have, as far as the oracle allows.
pub fn conform(input: Input, customs: &Customs, oracle: &mut impl Oracle) -> Result<Input> {
    let mut shrinker = Shrinker::new(input, oracle);
    customs.apply(&mut shrinker)?;
    calls::share_variables(&mut shrinker)?;
    Ok(shrinker.into_input())
}

/// Only deletes parts and zeroes numbers, so a number that matters stays as large as it was.
///
/// This is for an input that exceeds a limit, such as a hang. [`shrink`] would lower a loop's count
/// until it only just exceeds the search's quick limit, and it would then pass under the full one.
pub fn trim(input: Input, oracle: &mut impl Oracle) -> Result<Input> {
    let mut shrinker = Shrinker::new(input, oracle);
    calls::delete_steps(&mut shrinker)?;
    python::simplify(&mut shrinker)?;
    deletion::delete_parts(&mut shrinker)?;
    numbers::zero_each(&mut shrinker)?;
    Ok(shrinker.into_input())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::run::Read;

    struct Wants<F>(F);

    impl<F: Fn(&[f64]) -> bool> Oracle for Wants<F> {
        fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
            let is_good = |input: &Input| {
                let words = String::from_utf8_lossy(&input.stdin)
                    .split_whitespace()
                    .map_while(|word| word.parse().ok())
                    .collect::<Vec<_>>();
                self.0(&words)
            };
            Ok(candidates.iter().cloned().enumerate().find(|(_, input)| is_good(input)))
        }

        fn reads(&mut self, _: &Input) -> Result<Vec<Read>> {
            Ok(Vec::new())
        }

        fn is_spent(&self) -> bool {
            false
        }
    }

    fn shrunk(stdin: &str, wanted: impl Fn(&[f64]) -> bool) -> String {
        let input = Input { stdin: stdin.into(), ..Input::default() };
        String::from_utf8(shrink(input, &mut Wants(wanted)).unwrap().stdin).unwrap()
    }

    #[test]
    fn what_does_not_matter_goes_and_the_rest_is_rounded() {
        assert_eq!(
            shrunk("8121 \t-77 00042 9 junk\x01", |n| n.len() > 1 && n.contains(&42.0)),
            "0 42\n"
        );
        assert_eq!(shrunk("987654321", |n| matches!(n, [x] if *x > 4321.0)), "5000\n");
        assert_eq!(
            shrunk("12.2531879", |n| matches!(n, [x] if *x > 12.25 && *x < 12.26)),
            "12.253\n"
        );
        assert_eq!(shrunk("7717 7717", |n| matches!(n, [x, y] if x == y && *x > 0.0)), "1 1\n");
    }
}
