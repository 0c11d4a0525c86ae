//! What `bench` compares, and on which programs.

use std::path::Path;

use super::suites::ToolSuites;
use crate::commands::generate::{GenOptions, default_policy};
use crate::model::method::Method;
use crate::mutation::AnalysisOptions;
use crate::research::bench::table::Table;
use crate::research::bench::{Case, kills};
use crate::research::sampler::Range;
use crate::search::policy::PolicyKind;

pub struct BenchOptions {
    /// Files, and folders of files. Each file is a whole program.
    pub programs: Vec<String>,
    pub bounds: Vec<Option<u64>>,
    pub entrants: Vec<Entrant>,
    pub suites: Vec<ToolSuites>,
    pub seeds: Vec<u64>,
    /// Whether to make no suites, and to take the coverage that the workers saw.
    pub search_only: bool,
    pub mutation: Option<AnalysisOptions>,
    pub domains: Vec<Domain>,
    /// What all runs have in common. Its `out` is the folder of the whole comparison.
    pub common: GenOptions,
}

impl BenchOptions {
    /// The name of the entrant that the others are measured against.
    pub fn baseline(&self) -> &str {
        let uniform = self.entrants.iter().find(|entrant| entrant.policy == PolicyKind::Uniform);
        uniform.or(self.entrants.first()).map_or("", |entrant| &entrant.name)
    }

    pub(super) fn has_method_of_a_paper(&self) -> bool {
        self.entrants.iter().any(|entrant| entrant.method.keeps_every_input())
    }

    /// The tables of results, with the summary first.
    pub fn tables(&self, cases: &[Case]) -> Vec<Table> {
        let mut tables = Vec::new();
        if let Some(analysis) = &self.mutation {
            tables.push(kills::summary(cases, analysis.equivalents));
            tables.push(kills::by_program(cases, analysis.equivalents));
            tables.push(kills::mutants_by_kind(cases));
            tables.push(kills::rates_by_kind(cases));
        }
        let has_model = self.entrants.iter().any(|entrant| entrant.method.needs_model());
        if has_model || !self.suites.is_empty() {
            tables.push(Table::of_paper(cases));
        }
        tables.push(Table::of_policies(cases, self.baseline()));
        tables.push(Table::of_cases(cases, self.baseline()));
        tables.extend(Table::of_notes(cases));
        tables
    }
}

/// The ranges that a method samples from, for one program or for all.
#[derive(Clone)]
pub struct Domain {
    /// The end of the program's path.
    pub program: Option<String>,
    pub ranges: Vec<Range>,
}

impl Domain {
    pub fn is_for(&self, program: &str) -> bool {
        self.program.as_ref().is_none_or(|name| Path::new(program).ends_with(name))
    }

    /// A domain that names the program wins over one for all programs.
    pub fn for_program(domains: &[Self], program: &str) -> Vec<Range> {
        let fitting = domains.iter().filter(|domain| domain.is_for(program));
        let best = fitting.max_by_key(|domain| domain.program.is_some());
        best.map_or(Vec::new(), |domain| domain.ranges.clone())
    }
}

/// One of the things compared: a method with a policy.
pub struct Entrant {
    pub method: Method,
    pub policy: PolicyKind,
    /// The shortest name that tells it from the others.
    pub name: String,
}

impl Entrant {
    /// Each method with each of the policies, or with its default one if none are given.
    pub fn all(methods: &[Method], policies: &[PolicyKind]) -> Vec<Self> {
        let mut entrants: Vec<Self> = Vec::new();
        for &method in methods {
            let names_policy = method.has_policy() && !policies.is_empty();
            let policies = if names_policy { policies } else { &[default_policy(method)] };
            for &policy in policies {
                let name = if methods == [Method::Search] {
                    policy.name().into()
                } else if names_policy {
                    format!("{}:{}", method.name(), policy.name())
                } else {
                    method.name().into()
                };
                if entrants.iter().all(|known| known.name != name) {
                    entrants.push(Self { method, policy, name });
                }
            }
        }
        entrants
    }
}
