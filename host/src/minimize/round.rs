//! Which numbers a reader finds plainer than others.

use crate::model::value::{Number, Scalar};

/// Numbers that read better than this one, the best first.
pub fn rounder(number: Number) -> Vec<Number> {
    let (int, real) = (number.int(), number.real());
    let mut ints = vec![0, 1, 2, 3, -1, int.abs(), Scalar::INT.wrap(int), Scalar::BYTE.wrap(int)];
    for unit in (0..20).map(|digits| 10i128.pow(digits)).take_while(|&unit| unit / 10 <= int.abs())
    {
        ints.extend(
            [unit, 2 * unit, 5 * unit, int.abs() / unit * unit, (int.abs() / unit + 1) * unit]
                .map(|n| n * int.signum()),
        );
    }
    ints.extend([int / 2, int - int / 4, int - int.signum()]);
    let reals = (1..=6)
        .map(|digits| 10f64.powi(digits))
        .flat_map(|scale| [f64::floor, f64::ceil].map(|round| round(real * scale) / scale));
    let magnitudes =
        [0, 2].into_iter().filter_map(|digits| format!("{real:.digits$e}").parse().ok());
    let reals =
        reals.chain(magnitudes).filter(|_| matches!(number, Number::Real(_))).map(Number::Real);

    // Short before long, then few significant digits, then small.
    let ugliness = |number: &Number| {
        let spelled = number.to_string();
        let length = if number.real().is_finite() { spelled.len() } else { usize::MAX };
        (length, spelled.trim_end_matches('0').len(), number.real().abs().to_bits())
    };
    // 3.0 is as plain as 3, so it gives way to nothing worse than that.
    let limit = ugliness(&if int as f64 == real && real.is_sign_positive() == (int >= 0) {
        Number::Int(int)
    } else {
        number
    });
    let mut numbers: Vec<_> = ints
        .into_iter()
        .map(Number::Int)
        .chain(reals)
        .filter(|number| ugliness(number) <= limit)
        .collect();
    numbers.sort_by_cached_key(ugliness);
    numbers.dedup();
    numbers
}

#[test]
fn a_whole_real_is_as_plain_as_its_integer() {
    assert_eq!(rounder(Number::Real(0.0)), [Number::Int(0)]);
}
