//! Whether changed sources behave like the original: on a generated suite, and under a search for a difference.

use std::ops::Range;

use anyhow::Result;

use super::strip::unless_refused;
use crate::exec::Executor;
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::Subject;
use crate::frontend::c::{Build, document, plain_program, with_boundary_branches};
use crate::frontend::flow::Goals;
use crate::model::document::Document;
use crate::model::finding::FindingKind;
use crate::model::input::Input;
use crate::model::language::Language;
use crate::model::run::End;
use crate::model::suite::StoredInput;
use crate::search::corpus::Corpus;
use crate::search::differential::DifferentialTester;
use crate::search::policy::{self, Policy};
use crate::search::{self, Search};
use crate::sys::error::BadInput;
use crate::sys::process::in_lanes;
use crate::sys::text::quoted;

/// For the search that makes the suite, and for each search for a difference.
const EXECUTIONS: u64 = 40_000;
const PATIENCE: u64 = 300_000_000;
const DISTURBANCE: u8 = 0x5b;
const SHOWN_OUTPUT: usize = 200;

pub enum Objection {
    /// The compiler's message.
    DoesNotBuild(String),
    /// The counter-example, and what each version did with it.
    Differs { input: StoredInput, original: String, changed: String },
}

pub struct Comparison<'a> {
    build: &'a Build,
    subject: &'a Subject<'a>,
    jobs: usize,
    seed: u64,
    suite: Vec<Input>,
    /// What the suite's steady inputs reach in the original.
    pub reached: Goals,
    status_is_junk: bool,
}

fn described(seen: &Observation) -> String {
    let shown = |bytes: &[u8]| quoted(&bytes[..bytes.len().min(SHOWN_OUTPUT)]);
    let stderr = Some(&seen.stderr).filter(|stderr| !stderr.is_empty());
    let stderr =
        stderr.map_or(String::new(), |stderr| format!(", writes {} to stderr", shown(stderr)));
    format!("prints {}{stderr} and {}", shown(&seen.stdout), FindingKind::describe(seen.end).1)
}

impl<'a> Comparison<'a> {
    /// Generates the suite. `sources` behave like the build's own.
    pub fn new(
        build: &'a Build,
        subject: &'a Subject,
        sources: &[Document],
        jobs: usize,
        seed: u64,
    ) -> Result<Self> {
        let reached = subject.flow.no_goals();
        let mut comparison =
            Self { build, subject, jobs, seed, suite: Vec::new(), reached, status_is_junk: false };
        let plain = comparison.search(subject, None)?;
        let steady = plain.entries.iter().filter(|entry| !entry.doubtful);
        steady
            .filter_map(|entry| entry.goals.as_ref())
            .for_each(|goals| comparison.reached.union_with(goals));
        comparison.suite = covering(&plain);

        let mut replayer = Replayer::new()?;
        for input in comparison.suite.iter().take(8).map(Input::stored) {
            let (one, other) = (
                replayer.run(&subject.plain, &input, 0)?,
                comparison.rerun(&mut replayer, &input)?,
            );
            comparison.status_is_junk |=
                matches!((one.end, other.end), (End::Exit(a), End::Exit(b)) if a != b);
        }
        let guided = |source: &Document| {
            let functions: Vec<_> =
                source.outline.functions.iter().map(|function| function.bytes.clone()).collect();
            with_boundary_branches(&source.text, Language::of(&source.name), &functions)
        };
        if let Some(corpus) = comparison.search_texts(sources.iter().map(guided).collect(), None)? {
            comparison.suite.extend(covering(&corpus));
        }
        Ok(comparison)
    }

    pub fn suite_size(&self) -> usize {
        self.suite.len()
    }

    fn search(&self, subject: &Subject, twin: Option<&mut DifferentialTester>) -> Result<Corpus> {
        let settings = search::SearchLimits {
            seed: self.seed,
            executions: Some(EXECUTIONS),
            patience: Some(PATIENCE),
            ..search::SearchLimits::default()
        };
        let (mut executor, mut policy) = (
            Executor::of(subject, self.jobs)?,
            Policy::new(&policy::PolicyConfig::default(), self.seed, None)?,
        );
        let search = Search {
            given: self.suite.clone(),
            twin,
            ..Search::new(subject, &mut executor, &mut policy, settings)
        };
        Ok(search.run(|_, _| Ok(()))?.corpus)
    }

    /// `None` if the texts do not build.
    fn search_texts(
        &self,
        texts: Vec<Vec<u8>>,
        twin: Option<&mut DifferentialTester>,
    ) -> Result<Option<Corpus>> {
        let build = self.build.with_texts(texts)?;
        let subject = unless_refused(Subject::of_c(&build, self.subject.judge.tool().into()))?;
        subject.map(|subject| self.search(&subject, twin)).transpose()
    }

    /// `changed` names a source and a function in it, at whose boundaries the search then aims.
    pub fn object_to(
        &self,
        texts: Vec<Vec<u8>>,
        changed: Option<(usize, &str)>,
    ) -> Result<Option<Objection>> {
        let build = self.build.with_texts(texts.clone())?;
        let program = match plain_program(&build) {
            Ok(program) => program,
            Err(error) => {
                return Ok(Some(Objection::DoesNotBuild(error.downcast::<BadInput>()?.0)));
            }
        };
        if let Some(objection) = self.first_difference(&program, &self.suite)? {
            return Ok(Some(objection));
        }

        let mut guided = texts.clone();
        if let Some((unit, name)) = changed {
            let source = document(&self.build.sources[unit].name, &texts[unit]);
            let functions =
                source.outline.functions.iter().filter(|function| function.name() == name);
            let ranges: Vec<Range<usize>> =
                functions.map(|function| function.bytes.clone()).collect();
            guided[unit] =
                with_boundary_branches(&source.text, Language::of(&source.name), &ranges);
        }
        let mut twin =
            DifferentialTester::new(Executor::of(self.subject, self.jobs)?, !self.status_is_junk)?;
        let corpus = match self.search_texts(guided, Some(&mut twin))? {
            Some(corpus) => Some(corpus),
            None => self.search_texts(texts, Some(&mut twin))?,
        };
        let Some(corpus) = corpus else {
            return Ok(Some(Objection::DoesNotBuild("it does not build with coverage".into())));
        };
        let suspects = Executor::of(self.subject, 1)?.with_types(&twin.suspects)?;
        let suspects = suspects.into_iter().map(|(input, _)| input);
        self.first_difference(&program, &suspects.chain(covering(&corpus)).collect::<Vec<_>>())
    }

    /// The original again, in another build and with another clock, to show what varies anyway.
    fn rerun(&self, replayer: &mut Replayer, input: &StoredInput) -> Result<Observation> {
        replayer.run(&self.subject.judge.program(), input, DISTURBANCE)
    }

    /// Of those inputs on which fresh processes differ, the smallest.
    fn first_difference(
        &self,
        program: &std::path::Path,
        inputs: &[Input],
    ) -> Result<Option<Objection>> {
        let mut inputs: Vec<_> = inputs.iter().collect();
        inputs.sort_by_key(|input| input.size());
        let mut replayers = Replayer::one_for_each_core()?;
        // A few at a time, since each may cost a time-out.
        for few in inputs.chunks(replayers.len()) {
            let found = in_lanes(&mut replayers, few, |replayer, input| {
                self.difference(replayer, program, input.stored())
            })?;
            if let Some(objection) = found.into_iter().flatten().next() {
                return Ok(Some(objection));
            }
        }
        Ok(None)
    }

    fn difference(
        &self,
        replayer: &mut Replayer,
        program: &std::path::Path,
        input: StoredInput,
    ) -> Result<Option<Objection>> {
        let original = replayer.run(&self.subject.plain, &input, 0)?;
        if matches!(original.end, End::Over(_)) {
            return Ok(None);
        }
        let unlike = |other: &Observation| {
            let exits = matches!((original.end, other.end), (End::Exit(_), End::Exit(_)));
            // A failed assert prints its line, which may have moved.
            [
                original.end != other.end && !(exits && self.status_is_junk),
                original.stdout != other.stdout,
                exits && original.stderr != other.stderr,
            ]
        };
        let changed = replayer.run(program, &input, 0)?;
        if unlike(&changed) == [false; 3] {
            return Ok(None);
        }
        let varies = unlike(&self.rerun(replayer, &input)?);
        let differs =
            unlike(&changed).into_iter().zip(varies).any(|(differs, varies)| differs && !varies);
        Ok(differs.then(|| Objection::Differs {
            input,
            original: described(&original),
            changed: described(&changed),
        }))
    }
}

fn covering(corpus: &Corpus) -> Vec<Input> {
    corpus
        .entries
        .iter()
        .filter(|entry| entry.goals.is_some())
        .map(|entry| entry.input.clone())
        .collect()
}
