//! The parsers of single values. clap shows an error after the name of the option and its value.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::commands::bench::{Domain, ToolSuites};
use crate::model::method::Method;
use crate::research::sampler::Range;
use crate::search::policy::{PolicyKind, RewardWeights};
use crate::services::llm::ModelName;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("give a number of seconds above 0, such as 10 or 0.5"),
    }
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(number @ 0.0..=100.0) => Ok(number),
        _ => Err("give a number from 0 to 100"),
    }
}

pub fn top_p(text: &str) -> Result<f64, &'static str> {
    finite_number(text)
        .filter(|&share| share > 0.0 && share <= 1.0)
        .ok_or("give a number above 0, up to 1")
}

pub fn temperature(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(number @ 0.0..=2.0) => Ok(number),
        _ => Err("give a number from 0 to 2"),
    }
}

/// Reads `K/N`.
pub fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    if let Some((number, count)) = text.split_once('/')
        && let Ok(number) = number.parse()
        && let Ok(count) = count.parse()
        && (1..=count).contains(&number)
    {
        return Ok((number, count));
    }
    Err("give K/N with K from 1 to N, such as 2/4")
}

/// Reads ranges such as `1..12,-0.5..0.5`, which `FILE=` may lead.
pub fn domain(text: &str) -> Result<Domain, &'static str> {
    let (program, ranges) = match text.rsplit_once('=') {
        Some((program, ranges)) => (Some(program.into()), ranges),
        None => (None, text),
    };
    let ranges: Option<_> = ranges.split(',').map(Range::parse).collect();
    let ranges = ranges.ok_or("give ranges from low to high, such as 1..12,-0.5..0.5")?;
    Ok(Domain { program, ranges })
}

/// Reads `NAME=PATH`. The name heads a column and labels a curve, so it must be one short line.
pub fn tool_suites(text: &str) -> Result<ToolSuites, &'static str> {
    let (name, pattern) = text.split_once('=').unwrap_or_default();
    if name.trim().is_empty() || pattern.is_empty() {
        return Err("give NAME=PATH, such as KLEE=klee/{program}");
    }
    if name.chars().count() > 40 || name.contains(char::is_control) {
        return Err("give a name of at most 40 printable characters");
    }
    Ok(ToolSuites { name: name.into(), pattern: pattern.into() })
}

pub fn reward_weights(text: &str) -> Result<RewardWeights, &'static str> {
    const ADVICE: &str = "give five numbers with commas between them";
    let weights: Option<Vec<f64>> = text.split(',').map(finite_number).collect();
    weights.ok_or(ADVICE)?.try_into().map(RewardWeights).map_err(|_| ADVICE)
}

fn finite_number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().parse().ok()?;
    number.is_finite().then_some(number)
}

pub fn model_name(text: &str) -> Result<ModelName, &'static str> {
    ModelName::try_from(text.to_owned())
}

pub fn policy() -> impl TypedValueParser<Value = PolicyKind> {
    PossibleValuesParser::new(PolicyKind::all().map(PolicyKind::name))
        .try_map(|name| PolicyKind::all().find(|kind| kind.name() == name).ok_or("no such policy"))
}

pub fn method() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| {
        Method::ALL.into_iter().find(|method| method.name() == name).ok_or("no such method")
    })
}
