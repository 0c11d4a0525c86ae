//! One problem in one run: the agents write drafts, each test is run, and each variant makes its
//! suite.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::architecture::{Author, Variant};
use super::assembly::{Assembled, Candidate, assemble};
use super::authors::{self, Draft};
use super::panel::Panel;
use super::problem::{Problem, Source};
use super::pytest::{self, Mark};
use super::record::{self, Delivery, Record, Suite, Tried};
use super::runner::{Outcome, Runner, Verdict};
use super::sandbox::Sandbox;
use super::specification::Test;
use crate::services::llm::SharedModel;
use crate::sys::outdir::OutDir;
use crate::sys::process::concurrent_map;

/// What all trials have in common.
pub struct Study<'a> {
    pub model: &'a SharedModel,
    pub sandbox: &'a Sandbox,
    pub variants: &'a [Variant],
    pub out: &'a OutDir,
    pub test_limit: Duration,
}

pub struct Trial<'a> {
    pub study: &'a Study<'a>,
    pub problem: &'a Problem,
    /// The number of the run, from 1.
    pub run: u64,
}

impl Trial<'_> {
    /// Runs the trial. The inner error says why the implementation cannot be imported, which is
    /// found out before any call to the model.
    pub fn run(&self) -> Result<Result<Record, String>> {
        let Self { study, problem, run } = *self;
        let Study { model, sandbox, variants, out, test_limit } = *study;
        let runner = Runner { sandbox, problem, limit: test_limit };
        let conditions = self.conditions();
        let record_path = out.path().join(self.in_folder(record::FILE_NAME));
        let earlier = Record::outcomes_in(&record_path, conditions.as_deref())?;
        let statements = match runner.statements()? {
            Ok(statements) => problem.has_solution().then_some(statements),
            Err(why) => return Ok(Err(why)),
        };

        let panel = Panel {
            model,
            specification: &problem.specification,
            label: format!("{}/run-{run}", problem.id),
        };
        let authors = variants.iter().flat_map(|variant| variant.authors()).collect();
        let drafts = authors::write(&panel, sandbox, &authors)?;
        let tests = drafts.values().flat_map(|draft| &draft.tests).collect();
        let outcomes = runner.run(tests, &earlier)?;
        let assembled = concurrent_map(variants, |&variant| {
            let candidates = variant
                .authors()
                .iter()
                .map(|author| Candidate { author: author.name(), tests: &drafts[author].tests })
                .collect();
            assemble(variant, candidates, &panel, &outcomes)
        })?;
        Ok(Ok(Record { conditions, statements, ..self.record(&drafts, outcomes, assembled) }))
    }

    /// See [`Record::conditions`].
    fn conditions(&self) -> Option<String> {
        let Source::Text(source) = &self.problem.source else { return None };
        let python = &self.study.sandbox.interpreter;
        let tools =
            (env!("CARGO_PKG_VERSION"), python.version(), &python.coverage, self.study.test_limit);
        let conditions = format!("{:?}", (tools, source, &self.problem.specification));
        Some(hex::encode(&Sha256::digest(conditions)[..8]))
    }

    /// The path of a file of this trial, relative to the output folder.
    fn in_folder(&self, name: &str) -> String {
        format!("{}/run-{}/{name}", self.problem.folder(), self.run)
    }

    /// pytest wants the names of its files to be unique even across folders. It collects only those
    /// whose `prefix` is `test`.
    fn suite_file(&self, prefix: &str, name: &str) -> String {
        let name = name.replace(['-', '+'], "_");
        self.in_folder(&format!("{prefix}_{}_{name}_{}.py", self.problem.slug, self.run))
    }

    /// `all` is sorted, and has each of the `members`.
    fn suite(&self, prefix: &str, name: String, members: &[Test], all: &[Tried]) -> Suite {
        let index_of = |test: &Test| all.partition_point(|tried| tried.test < *test);
        let file = self.suite_file(prefix, &name);
        Suite { name, file, tests: members.iter().map(index_of).collect() }
    }

    fn record(
        &self,
        drafts: &BTreeMap<Author, Draft>,
        outcomes: BTreeMap<Test, Outcome>,
        assembled: Vec<Assembled>,
    ) -> Record {
        let tests: Vec<_> =
            outcomes.into_iter().map(|(test, outcome)| Tried { test, outcome }).collect();
        let mut all_calls = BTreeMap::new();
        let mut variants = Vec::new();
        for (variant, assembled) in self.study.variants.iter().zip(assembled) {
            let authors = variant.authors();
            let authors_calls = authors.iter().flat_map(|author| &drafts[author].calls);
            let calls: Vec<_> = authors_calls.chain(&assembled.calls).collect();
            all_calls.extend(calls.iter().map(|&call| (call.agent.clone(), call.clone())));
            variants.push(Delivery {
                suite: self.suite("test", variant.name(), &assembled.tests, &tests),
                runs_solution: variant.runs_solution(),
                authors: authors.iter().map(Author::name).collect(),
                usage: calls.iter().map(|call| call.usage).sum(),
                second_tries: calls.iter().filter(|call| call.is_second_try).count(),
                judgement: assembled.judgement,
            });
        }
        let authors = drafts
            .iter()
            .map(|(author, draft)| self.suite("draft", author.name(), &draft.tests, &tests))
            .collect();
        Record {
            format: record::FORMAT,
            problem: self.problem.id.clone(),
            run: self.run,
            conditions: None,
            statements: None,
            variants,
            authors,
            calls: all_calls.into_values().collect(),
            tests,
        }
    }

    /// Writes the variants' suites, every author's draft, and the record.
    pub fn save(&self, record: &Record) -> Result<()> {
        let out = self.study.out;
        let problem = self.problem;
        let mut files =
            vec![(self.in_folder(record::FILE_NAME), serde_json::to_string_pretty(record)? + "\n")];
        // The path from the suites' folder to the one that they import the function from.
        let root = match &problem.source {
            Source::File { root, .. } => {
                let folder = out.path().canonicalize()?.join(self.in_folder(""));
                pathdiff::diff_paths(root, folder)
                    .context("no path leads from --out to the source")?
            }
            Source::Text(source) => {
                let name = format!("{}/{}.py", problem.folder(), problem.solution_module());
                files.push((name, source.clone()));
                PathBuf::from("..")
            }
        };
        for draft in &record.authors {
            files.push((draft.file.clone(), self.pytest_file(record, draft, false, &root)?));
        }
        for Delivery { suite, runs_solution, .. } in &record.variants {
            let text = self.pytest_file(record, suite, *runs_solution, &root)?;
            files.push((suite.file.clone(), text));
        }
        let staged = files.iter().map(|(name, text)| out.stage(name, text.as_bytes()));
        out.commit(staged.collect::<Result<_>>()?)
    }

    fn pytest_file(
        &self,
        record: &Record,
        suite: &Suite,
        ran_solution: bool,
        root: &Path,
    ) -> Result<String> {
        let mut remarks =
            vec![format!("{}, by {}, in run {}.", record.problem, suite.name, record.run)];
        if ran_solution {
            let remark = "Not black-box: the solution was run to filter or choose these tests.";
            remarks.push(remark.into());
        }
        let tests = suite.tests.iter().map(|&at| &record.tests[at]);
        let marked: Vec<_> = tests.map(|tried| (&tried.test, mark(&tried.outcome))).collect();
        pytest::suite(self.problem, root, &remarks, &marked)
    }
}

fn mark(Outcome { verdict, detail, .. }: &Outcome) -> Option<Mark> {
    let disagreement = format!("Disagrees with the implementation: {detail}");
    match verdict {
        Verdict::Passed | Verdict::NotRun => None,
        Verdict::Failed => Some(Mark::Remark(disagreement)),
        Verdict::TimedOut | Verdict::Crashed => Some(Mark::Skip(disagreement)),
        Verdict::Invalid => Some(Mark::Remark(format!("Invalid: {detail}"))),
    }
}
