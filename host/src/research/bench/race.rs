//! How soon each policy reaches the coverage that a baseline ends with.

use super::case::{Case, Entrant};
use super::measurement::Measurement;
use super::statistics::{geometric_mean, median};

/// What one policy needed on one program, as a share of what the baseline needed.
#[derive(Clone, Copy)]
pub struct Pace {
    pub executions: f64,
    pub seconds: f64,
    /// Whether most of its runs reached the goal. If not, the shares are only lower bounds.
    pub reached: bool,
}

/// One policy over all programs.
pub struct Standing {
    pub programs: usize,
    /// The number of programs on which it reached the goal.
    pub reached: usize,
    /// Geometric means of the paces.
    pub executions: f64,
    pub seconds: f64,
}

/// What it took to reach a number of branches, as medians over the runs.
struct Effort {
    executions: f64,
    seconds: f64,
    /// Whether most runs got there. One that did not is charged its whole search.
    reached: bool,
}

fn effort(runs: &[Measurement], goal: usize) -> Effort {
    let mut executions = Vec::new();
    let mut seconds = Vec::new();
    let mut arrivals = 0;
    for run in runs {
        if let Some(point) = run.growth.iter().find(|point| point.branches_taken >= goal) {
            arrivals += 1;
            executions.push(point.executions as f64);
            seconds.push(point.seconds);
        } else {
            executions.push(run.executions as f64);
            seconds.push(run.search_seconds);
        }
    }
    Effort {
        executions: median(executions),
        seconds: median(seconds),
        reached: 2 * arrivals > runs.len(),
    }
}

/// A pace for each of covhound's own entrants, or `None` if the baseline is not among them. The goal is the greatest
/// number of branches that over half of the baseline's searches took.
pub fn paces(policies: &[Entrant], baseline: &str) -> Option<Vec<Pace>> {
    let baseline_runs = &policies.iter().find(|policy| policy.name == baseline)?.runs;
    let mut ends: Vec<_> = baseline_runs.iter().map(Measurement::final_branches).collect();
    ends.sort_unstable();
    let goal = ends[(ends.len() - 1) / 2];

    let baseline_effort = effort(baseline_runs, goal);
    let mut paces = Vec::new();
    for policy in policies.iter().filter(|policy| policy.is_own) {
        let Effort { executions, seconds, reached } = effort(&policy.runs, goal);
        paces.push(Pace {
            executions: ratio(executions, baseline_effort.executions),
            seconds: ratio(seconds, baseline_effort.seconds),
            reached,
        });
    }
    Some(paces)
}

/// It is always positive and finite, so that it has a logarithm.
fn ratio(cost: f64, baseline_cost: f64) -> f64 {
    cost.max(f64::EPSILON) / baseline_cost.max(f64::EPSILON)
}

/// A standing for each of covhound's own entrants.
pub fn standings(cases: &[Case], baseline: &str) -> Vec<Standing> {
    let races: Vec<_> = cases.iter().filter_map(|case| paces(case.entrants(), baseline)).collect();
    let mut standings = Vec::new();
    for index in 0..races.first().map_or(0, Vec::len) {
        let paces: Vec<_> = races.iter().map(|paces| paces[index]).collect();
        standings.push(Standing {
            programs: races.len(),
            reached: paces.iter().filter(|pace| pace.reached).count(),
            executions: geometric_mean(paces.iter().map(|pace| pace.executions)),
            seconds: geometric_mean(paces.iter().map(|pace| pace.seconds)),
        });
    }
    standings
}

#[cfg(test)]
mod tests {
    use super::super::measurement::Point;
    use super::*;

    /// A search of 1,000 executions that took a branch at each of these.
    fn search(gains: &[u64]) -> Measurement {
        let point = |(&executions, branches_taken)| Point {
            executions,
            seconds: executions as f64 / 100.0,
            branches_taken,
        };
        let growth = gains.iter().zip(1..).map(point).collect();
        Measurement { executions: 1000, search_seconds: 10.0, growth, ..Measurement::default() }
    }

    fn case(uniform: [&[u64]; 3], other: [&[u64]; 3]) -> Case {
        let policies = vec![
            Entrant::own("other".into(), other.map(search).into()),
            Entrant::own("uniform".into(), uniform.map(search).into()),
        ];
        Case { program: String::new(), bound: None, outcome: Ok(policies) }
    }

    #[test]
    fn a_policy_that_never_arrives_is_charged_its_whole_search() {
        let quick = case([&[1, 400], &[1, 800, 900], &[1]], [&[1, 50], &[1, 100], &[1, 900]]);
        let stuck = case([&[1, 500]; 3], [&[1], &[1], &[1, 2]]);
        let [other, uniform] = &standings(&[quick, stuck], "uniform")[..] else { panic!() };
        assert_eq!((uniform.reached, uniform.executions), (2, 1.0));
        assert_eq!((other.reached, other.programs), (1, 2));
        let expected = (100.0_f64 / 800.0 * 1000.0 / 500.0).sqrt();
        assert!(
            (other.executions - expected).abs() < 1e-9 && (other.seconds - expected).abs() < 1e-9
        );
    }
}
