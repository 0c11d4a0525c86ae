//! Checks whether changed sources behave like the original: first on a generated suite, and then
//! under a search for a difference.

use std::path::Path;

use anyhow::Result;

use super::reduction::Reduction;
use crate::exec::Executor;
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::{SourceEditor, Subject, diagnostics};
use crate::model::finding::FindingKind;
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::End;
use crate::model::suite::StoredInput;
use crate::search::corpus::Corpus;
use crate::search::differential::DifferentialTester;
use crate::search::evaluator::Evaluator;
use crate::search::policy::{Policy, PolicyConfig};
use crate::search::strategies::Generators;
use crate::search::{Search, SearchLimits};
use crate::sys::error::{BadInput, unless_bad_input};
use crate::sys::process::parallel_map_with;
use crate::sys::text::quoted;

/// The limits of the search that makes the suite, and of each search for a difference.
const EXECUTIONS: u64 = 40_000;
const PATIENCE: u64 = 300_000_000;
/// Any disturbance will do, as long as it is not 0.
const DISTURBANCE: u8 = 0x5b;
const INPUTS_TO_CHECK_STATUS: usize = 8;
const OUTPUT_BYTES_SHOWN: usize = 200;
const ERRORS_SHOWN: usize = 3;

/// Why changed sources cannot stand for the original.
pub enum Objection {
    /// It holds the compiler's message.
    DoesNotBuild(String),
    /// It holds the counter-example, and what each version did with it.
    Differs { input: Box<StoredInput>, original: String, changed: String },
}

impl std::fmt::Display for Objection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::DoesNotBuild(message) => {
                // This goes into the next prompt, which must be the same in every run. The locations
                // would hold the random name of a temporary folder.
                let errors = diagnostics::errors(message).take(ERRORS_SHOWN);
                let errors: Vec<_> = errors.map(|error| error.without_location()).collect();
                write!(f, "it does not build: {}", errors.join("; "))
            }
            Self::Differs { input, original, changed } => {
                write!(
                    f,
                    "with {}, the original {original}, but the rewrite {changed}",
                    input.brief()
                )
            }
        }
    }
}

/// The one function that differs. The search for a difference aims at its boundaries.
pub struct ChangedFunction<'a> {
    /// The index of its source.
    pub unit: usize,
    pub name: &'a str,
}

pub struct Comparison<'a> {
    subject: &'a Subject,
    editor: &'a dyn SourceEditor,
    source_names: Vec<String>,
    jobs: usize,
    seed: u64,
    suite: Vec<Input>,
    /// What the suite's sound inputs reach in the original.
    pub reached: GoalSet,
    /// The exit status differs between two builds of the original, so it is not compared.
    status_is_junk: bool,
}

impl<'a> Comparison<'a> {
    /// Generates the suite. `reduction` must not hold any rewrite yet.
    pub fn new(
        subject: &'a Subject,
        reduction: &Reduction<'a>,
        jobs: usize,
        seed: u64,
    ) -> Result<Self> {
        let editor = reduction.editor;
        let mut comparison = Self {
            subject,
            editor,
            source_names: reduction.sources().iter().map(|source| source.name.clone()).collect(),
            jobs,
            seed,
            suite: Vec::new(),
            reached: GoalSet::default(),
            status_is_junk: false,
        };
        let corpus = comparison.search(subject, None)?;
        let sound = corpus.entries.iter().filter(|entry| !entry.doubtful);
        comparison.reached = GoalSet::union_of(sound.filter_map(|entry| entry.goals.as_ref()));
        comparison.suite = covering_inputs(&corpus);
        comparison.status_is_junk = comparison.does_status_vary()?;

        // A second search adds inputs on the boundary of every comparison in the original.
        let mut texts = Vec::new();
        for source in reduction.sources() {
            let functions = source.outline.functions.iter();
            let ranges: Vec<_> = functions.map(|function| function.bytes.clone()).collect();
            texts.push(editor.with_boundary_branches(source, &ranges));
        }
        if let Some(corpus) = comparison.build_and_search(texts, None)? {
            comparison.suite.extend(covering_inputs(&corpus));
        }
        Ok(comparison)
    }

    pub fn suite_size(&self) -> usize {
        self.suite.len()
    }

    /// Returns `None` if no difference from the original was found. `texts` holds one for each source.
    pub fn object_to(
        &self,
        texts: Vec<Vec<u8>>,
        changed: Option<ChangedFunction>,
    ) -> Result<Option<Objection>> {
        let build = match self.editor.rebuild_plain(texts.clone()) {
            Ok(build) => build,
            Err(error) => {
                return Ok(Some(Objection::DoesNotBuild(error.downcast::<BadInput>()?.0)));
            }
        };
        let program = build.plain_program();
        if let Some(objection) = self.smallest_difference(&program, &self.suite)? {
            return Ok(Some(objection));
        }

        // The changed sources are searched, and the original runs every input too. If the extra
        // branches keep them from building, they are searched without.
        let original = Executor::of(self.subject, self.jobs)?;
        let mut tester = DifferentialTester::new(original, !self.status_is_junk)?;
        let with_branches = self.with_boundary_branches(texts.clone(), changed);
        let mut corpus = self.build_and_search(with_branches, Some(&mut tester))?;
        if corpus.is_none() {
            corpus = self.build_and_search(texts, Some(&mut tester))?;
        }
        let Some(corpus) = corpus else {
            return Ok(Some(Objection::DoesNotBuild("it does not build with coverage".into())));
        };

        let suspects = Executor::of(self.subject, 1)?.with_types(&tester.suspects)?;
        let mut inputs: Vec<_> = suspects.into_iter().map(|(input, _)| input).collect();
        inputs.extend(covering_inputs(&corpus));
        self.smallest_difference(&program, &inputs)
    }

    fn with_boundary_branches(
        &self,
        mut texts: Vec<Vec<u8>>,
        changed: Option<ChangedFunction>,
    ) -> Vec<Vec<u8>> {
        if let Some(ChangedFunction { unit, name }) = changed {
            let source = self.editor.parse(&self.source_names[unit], &texts[unit]);
            let functions = source.outline.functions.iter().filter(|each| each.name() == name);
            let ranges: Vec<_> = functions.map(|function| function.bytes.clone()).collect();
            texts[unit] = self.editor.with_boundary_branches(&source, &ranges);
        }
        texts
    }

    /// Returns `None` if the texts do not build.
    fn build_and_search(
        &self,
        texts: Vec<Vec<u8>>,
        tester: Option<&mut DifferentialTester>,
    ) -> Result<Option<Corpus>> {
        let Some(subject) = unless_bad_input(self.editor.rebuild(texts))? else { return Ok(None) };
        Ok(Some(self.search(&subject, tester)?))
    }

    /// A short search with the built-in generators, which starts from the suite.
    fn search(&self, subject: &Subject, tester: Option<&mut DifferentialTester>) -> Result<Corpus> {
        let limits = SearchLimits {
            executions: Some(EXECUTIONS),
            patience: Some(PATIENCE),
            ..SearchLimits::default()
        };
        let mut executor = Executor::of(subject, self.jobs)?;
        let mut evaluator = Evaluator::new(subject, &mut executor, limits.start_budget())?;
        if let Some(tester) = tester {
            evaluator.compare_with(tester);
        }
        let search = Search {
            subject,
            evaluator,
            policy: &mut Policy::new(&PolicyConfig::default(), self.seed, None)?,
            proposers: vec![&mut Generators::default()],
            limits,
            seed: self.seed,
            opening: Some(self.suite.clone()),
            reduction_percent: 0.0,
        }
        .run(|_, _| Ok(()))?;
        Ok(search.corpus)
    }

    fn does_status_vary(&self) -> Result<bool> {
        let mut replayer = Replayer::new(&*self.subject.build)?;
        for input in self.suite.iter().take(INPUTS_TO_CHECK_STATUS).map(Input::stored) {
            let first = replayer.run(&self.subject.plain, &input, 0)?;
            let second = self.rerun_original(&mut replayer, &input)?;
            if matches!((first.end, second.end), (End::Exit(a), End::Exit(b)) if a != b) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs the original in another build and with another clock, to show what varies anyway.
    fn rerun_original(&self, replayer: &mut Replayer, input: &StoredInput) -> Result<Observation> {
        replayer.run(&self.subject.judge.program_for_goals(), input, DISTURBANCE)
    }

    /// Finds the smallest input on which `program` and the original differ in fresh processes.
    fn smallest_difference(&self, program: &Path, inputs: &[Input]) -> Result<Option<Objection>> {
        let mut inputs: Vec<_> = inputs.iter().collect();
        inputs.sort_by_key(|input| input.size());
        let mut replayers = Replayer::one_for_each_core(&*self.subject.build)?;
        // They run a few at a time, since each may have to wait for a time-out.
        for few in inputs.chunks(replayers.len()) {
            let objections = parallel_map_with(&mut replayers, few, |replayer, input| {
                self.difference(replayer, program, input.stored())
            })?;
            if let Some(objection) = objections.into_iter().flatten().next() {
                return Ok(Some(objection));
            }
        }
        Ok(None)
    }

    fn difference(
        &self,
        replayer: &mut Replayer,
        program: &Path,
        input: StoredInput,
    ) -> Result<Option<Objection>> {
        let original = replayer.run(&self.subject.plain, &input, 0)?;
        if matches!(original.end, End::Over(_)) {
            return Ok(None);
        }
        let changed = replayer.run(program, &input, 0)?;
        let mut aspects = self.differing_aspects(&original, &changed);
        if !aspects.is_empty() {
            let varying =
                self.differing_aspects(&original, &self.rerun_original(replayer, &input)?);
            aspects.retain(|aspect| !varying.contains(aspect));
        }
        if aspects.is_empty() {
            return Ok(None);
        }
        Ok(Some(Objection::Differs {
            input: Box::new(input),
            original: describe(&original),
            changed: describe(&changed),
        }))
    }

    fn differing_aspects(&self, original: &Observation, other: &Observation) -> Vec<Aspect> {
        let both_exit = matches!((original.end, other.end), (End::Exit(_), End::Exit(_)));
        let mut aspects = Vec::new();
        if original.end != other.end && !(both_exit && self.status_is_junk) {
            aspects.push(Aspect::End);
        }
        if original.stdout != other.stdout {
            aspects.push(Aspect::Stdout);
        }
        // A failed assert prints its line number, which a rewrite may have moved.
        if both_exit && original.stderr != other.stderr {
            aspects.push(Aspect::Stderr);
        }
        aspects
    }
}

/// A way in which two runs can differ.
#[derive(PartialEq)]
enum Aspect {
    End,
    Stdout,
    Stderr,
}

fn describe(seen: &Observation) -> String {
    let shown = |bytes: &[u8]| quoted(&bytes[..bytes.len().min(OUTPUT_BYTES_SHOWN)]);
    let mut text = format!("prints {}", shown(&seen.stdout));
    if !seen.stderr.is_empty() {
        text += &format!(", writes {} to stderr", shown(&seen.stderr));
    }
    let (_, end) = FindingKind::describe(seen.end);
    format!("{text} and {end}")
}

fn covering_inputs(corpus: &Corpus) -> Vec<Input> {
    let covering = corpus.entries.iter().filter(|entry| entry.goals.is_some());
    covering.map(|entry| entry.input.clone()).collect()
}
