//! Mutation analysis: which small faults a suite would notice.

mod alone;
mod equivalence;
pub mod report;
pub mod runner;
mod together;

use anyhow::Result;

use self::alone::Need;
use self::report::Report;
use self::runner::{Effect, MutantRunner};
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::c::Build;
use crate::frontend::c::mutants::{Fit, Plan};
use crate::model::run::Limits;
use crate::model::suite::Test;
use crate::sys::error::bad_input;
use crate::sys::process::in_lanes;
use crate::sys::text::visible;

#[derive(Clone, Copy, Debug, Default)]
pub struct AnalysisOptions {
    /// How many mutants to draw, and with which seed.
    pub sample: Option<(usize, u64)>,
    /// Build and run each mutant on its own.
    pub one_by_one: bool,
    /// Look for survivors with the original's optimised code.
    pub equivalents: bool,
}

/// What a suite did to one mutant. Tests are known by their index.
#[derive(Clone, Copy, Default)]
struct Verdict {
    does_not_compile: bool,
    is_reached: bool,
    /// The first test that it fails, and how.
    by_output: Option<(usize, Effect)>,
    by_path: Option<usize>,
    /// In output, and in path.
    is_equivalent: [bool; 2],
}

impl Verdict {
    fn is_settled(&self) -> bool {
        self.by_output.is_some() && self.by_path.is_some()
    }

    fn note(&mut self, index: usize, test: &Test, effect: Effect, in_path: bool) {
        self.by_output = self.by_output.or((effect != Effect::None).then_some((index, effect)));
        // A fragile test's path differs from run to run anyway.
        let in_path = in_path && !test.fragile || effect == Effect::TimedOut;
        self.by_path = self.by_path.or(in_path.then_some(index));
        self.is_reached |= in_path || effect != Effect::None;
    }
}

/// A mutant that prints more than this is stopped, and has failed the test.
fn most_output(test: &Test) -> u64 {
    let beyond_expected =
        |stdout: &crate::sys::text::Text| stdout.0.len() as u64 + Limits::QUICK.output;
    test.expect.stdout.as_ref().map_or(u64::MAX, beyond_expected).min(Limits::FULL.output)
}

/// `announce` hears how many of how many mutants have been built alone.
pub fn analyse(
    build: &Build,
    subject: &Subject,
    tests: &[Test],
    settings: AnalysisOptions,
    announce: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report> {
    refuse_failing(subject, tests)?;
    let mut runner = MutantRunner::new(
        Plan::new(build, settings.sample)?,
        subject,
        crate::sys::process::cores(),
    )?;
    let (mut verdicts, mut undecided) =
        together::judge(&mut runner, subject, tests, settings.one_by_one)?;
    let plan = &runner.plan;
    for (mutant, fit) in plan.fits.iter().enumerate() {
        verdicts[mutant].does_not_compile = *fit == Fit::DoesNotCompile;
        // Nothing tells whether a mutant outside a schema was reached, unless it is killed.
        verdicts[mutant].is_reached |= *fit == Fit::Alone;
        undecided.extend(
            (*fit == Fit::Alone || settings.one_by_one).then_some((mutant, Need::Everything)),
        );
    }
    let undecided = Vec::from_iter(undecided);
    for (&(mutant, need), alone) in
        undecided.iter().zip(alone::judge(plan, &undecided, tests, announce)?)
    {
        let Verdict { is_reached, by_path, .. } = verdicts[mutant];
        let by_path = if need == Need::Output { by_path } else { alone.by_path };
        verdicts[mutant] = Verdict { is_reached: is_reached || alone.is_reached, by_path, ..alone };
    }
    if settings.equivalents {
        equivalence::mark(plan, &mut verdicts)?;
    }
    Ok(Report::new(plan, tests, &verdicts, settings, undecided.len()))
}

/// Every mutant would fail such a suite too.
fn refuse_failing(subject: &Subject, tests: &[Test]) -> Result<()> {
    let passes = in_lanes(&mut Replayer::one_for_each_core()?, tests, |replayer, test| {
        Ok(replayer.run(&subject.plain, &test.input, 0)?.meets(&test.expect))
    })?;
    let failing: Vec<_> = tests.iter().zip(passes).filter(|(_, passes)| !passes).collect();
    failing.first().map_or(Ok(()), |(first, _)| {
        Err(bad_input!(
            "the suite fails on the program as it is: {} of {} tests, first {}. See `covhound check`, and mend the program or run `covhound gen` again",
            failing.len(),
            tests.len(),
            visible(&first.name)
        ))
    })
}
