//! One problem in one run: the agents write, each test is run, each variant makes its suite, and all is saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::architecture::{Author, Variant};
use super::assembly::{Assembled, assemble};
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
use crate::sys::process::all_at_once;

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
    /// From 1.
    pub run: u64,
}

impl Trial<'_> {
    /// The inner error is why the implementation cannot be imported. That is found before any call.
    pub fn hold(&self) -> Result<Result<Record, String>> {
        let Self { study: &Study { model, sandbox, variants, out, test_limit }, problem, run } =
            *self;
        let runner = Runner { sandbox, problem, limit: test_limit };
        let conditions = self.conditions();
        let earlier = Record::outcomes_in(
            &out.path().join(self.in_folder(record::FILE_NAME)),
            conditions.as_deref(),
        )?;
        let statements = match runner.statements()? {
            Ok(statements) => problem.has_solution().then_some(statements),
            Err(why) => return Ok(Err(why)),
        };

        let panel = Panel {
            model,
            specification: &problem.specification,
            label: format!("{}/run-{run}", problem.id),
        };
        let drafts = authors::write(
            &panel,
            sandbox,
            &variants.iter().flat_map(|variant| variant.authors()).collect(),
        )?;
        let outcomes =
            runner.run(drafts.values().flat_map(|draft| &draft.tests).collect(), &earlier)?;
        let assembled = all_at_once(variants, |&variant| {
            let entry = |author: &Author| (author.name(), &drafts[author].tests[..]);
            assemble(variant, variant.authors().iter().map(entry).collect(), &panel, &outcomes)
        })?;
        Ok(Ok(Record { conditions, statements, ..self.record(&drafts, outcomes, assembled) }))
    }

    fn conditions(&self) -> Option<String> {
        let Source::Text(source) = &self.problem.source else { return None };
        let python = &self.study.sandbox.interpreter;
        let tools =
            (env!("CARGO_PKG_VERSION"), python.version(), &python.coverage, self.study.test_limit);
        let conditions = format!("{:?}", (tools, source, &self.problem.specification));
        Some(hex::encode(&Sha256::digest(conditions)[..8]))
    }

    /// Relative to the output folder.
    fn in_folder(&self, name: &str) -> String {
        format!("{}/run-{}/{name}", self.problem.folder(), self.run)
    }

    /// pytest wants a name of its own for each file, and collects only those that start with `test`.
    fn suite_file(&self, prefix: &str, name: &str) -> String {
        self.in_folder(&format!(
            "{prefix}_{}_{}_{}.py",
            self.problem.slug,
            name.replace(['-', '+'], "_"),
            self.run
        ))
    }

    fn record(
        &self,
        drafts: &BTreeMap<Author, Draft>,
        outcomes: BTreeMap<Test, Outcome>,
        assembled: Vec<Assembled>,
    ) -> Record {
        let tests: Vec<_> =
            outcomes.into_iter().map(|(test, outcome)| Tried { test, outcome }).collect();
        let suite = |prefix: &str, name: String, members: &[Test]| Suite {
            file: self.suite_file(prefix, &name),
            tests: members
                .iter()
                .map(|test| tests.partition_point(|tried| tried.test < *test))
                .collect(),
            name,
        };
        let mut calls = BTreeMap::new();
        let deliveries = self.study.variants.iter().zip(assembled).map(|(variant, made)| {
            let authors = variant.authors();
            let own: Vec<_> = authors
                .iter()
                .flat_map(|author| &drafts[author].calls)
                .chain(&made.calls)
                .collect();
            calls.extend(own.iter().map(|&call| (call.agent.clone(), call.clone())));
            Delivery {
                suite: suite("test", variant.name(), &made.tests),
                runs_solution: variant.runs_solution(),
                authors: authors.iter().map(Author::name).collect(),
                usage: own.iter().map(|call| call.usage).sum(),
                second_tries: own.iter().filter(|call| call.is_second_try).count(),
                judgement: made.judgement,
            }
        });
        Record {
            format: record::FORMAT,
            problem: self.problem.id.clone(),
            run: self.run,
            conditions: None,
            statements: None,
            variants: deliveries.collect(),
            authors: drafts
                .iter()
                .map(|(author, draft)| suite("draft", author.name(), &draft.tests))
                .collect(),
            calls: calls.into_values().collect(),
            tests,
        }
    }

    /// Writes the variants' suites, every author's draft, and the record.
    pub fn save(&self, record: &Record) -> Result<()> {
        let (out, problem) = (self.study.out, self.problem);
        let mut files =
            vec![(self.in_folder(record::FILE_NAME), serde_json::to_string_pretty(record)? + "\n")];
        let root = match &problem.source {
            Source::File { root, .. } => {
                let folder = out.path().canonicalize()?.join(self.in_folder(""));
                pathdiff::diff_paths(root, folder)
                    .context("no path leads from --out to the source")?
            }
            Source::Text(source) => {
                files.push((
                    format!("{}/{}.py", problem.folder(), problem.solution_module()),
                    source.clone(),
                ));
                PathBuf::from("..")
            }
        };
        let drafts = record.authors.iter().map(|suite| (suite, false));
        for (suite, ran_solution) in
            drafts.chain(record.variants.iter().map(|made| (&made.suite, made.runs_solution)))
        {
            files.push((suite.file.clone(), self.pytest_file(record, suite, ran_solution, &root)?));
        }
        out.commit(
            files
                .iter()
                .map(|(name, text)| out.stage(name, text.as_bytes()))
                .collect::<Result<_>>()?,
        )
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
        remarks.extend(ran_solution.then(|| {
            "Not black-box: the solution was run to filter or choose these tests.".into()
        }));
        let marked = suite.tests.iter().map(|&at| {
            let Tried { test, outcome: Outcome { verdict, detail, .. } } = &record.tests[at];
            let disagreement = format!("Disagrees with the implementation: {detail}");
            let mark = match verdict {
                Verdict::Passed | Verdict::NotRun => None,
                Verdict::Failed => Some(Mark::Remark(disagreement)),
                Verdict::TimedOut | Verdict::Crashed => Some(Mark::Skip(disagreement)),
                Verdict::Invalid => Some(Mark::Remark(format!("Invalid: {detail}"))),
            };
            (test, mark)
        });
        pytest::suite(self.problem, root, &remarks, &marked.collect::<Vec<_>>())
    }
}
