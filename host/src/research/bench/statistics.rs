//! Medians, means and correlation.

/// Below this sum of squared deviations, a figure is taken not to vary.
const LEAST_VARIATION: f64 = 1e-12;

#[derive(Debug, PartialEq)]
pub struct Spread {
    pub median: f64,
    pub least: f64,
    pub greatest: f64,
}

/// There must be at least one number.
pub fn spread(numbers: impl IntoIterator<Item = f64>) -> Spread {
    let mut sorted: Vec<_> = numbers.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let last = sorted.len() - 1;
    let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
    Spread { median, least: sorted[0], greatest: sorted[last] }
}

/// There must be at least one number.
pub fn median(numbers: impl IntoIterator<Item = f64>) -> f64 {
    spread(numbers).median
}

pub fn median_if_any(numbers: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut numbers = numbers.into_iter().peekable();
    numbers.peek()?;
    Some(median(numbers))
}

pub fn mean(numbers: impl IntoIterator<Item = f64>) -> f64 {
    let numbers: Vec<_> = numbers.into_iter().collect();
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

pub fn geometric_mean(numbers: impl IntoIterator<Item = f64>) -> f64 {
    mean(numbers.into_iter().map(f64::ln)).exp()
}

/// R squared of the least-squares line through points `(x, y)`. `None` if x or y never varies.
pub fn r_squared(points: &[(f64, f64)]) -> Option<f64> {
    let mean_x = mean(points.iter().map(|(x, _)| *x));
    let mean_y = mean(points.iter().map(|(_, y)| *y));
    let deviations = || points.iter().map(|(x, y)| (x - mean_x, y - mean_y));
    let xx: f64 = deviations().map(|(x, _)| x * x).sum();
    let yy: f64 = deviations().map(|(_, y)| y * y).sum();
    let xy: f64 = deviations().map(|(x, y)| x * y).sum();
    (xx.min(yy) > LEAST_VARIATION).then(|| xy.powi(2) / (xx * yy))
}

#[test]
fn the_median_of_an_even_count_lies_between_the_middle_two() {
    assert_eq!(spread([9.0, 1.0, 2.0]), Spread { median: 2.0, least: 1.0, greatest: 9.0 });
    assert_eq!(spread([9.0, 1.0, 2.0, 3.0]), Spread { median: 2.5, least: 1.0, greatest: 9.0 });
}

#[test]
fn r_squared_is_that_of_the_textbook() {
    assert!((r_squared(&[(1.0, 1.0), (2.0, 3.0), (3.0, 2.0)]).unwrap() - 0.25).abs() < 1e-12);
    assert_eq!(r_squared(&[(1.0, 1.0), (1.0, 3.0)]), None);
}
