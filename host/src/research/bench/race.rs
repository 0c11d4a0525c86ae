//! How soon each policy reaches the coverage that a baseline ends with.

use super::{Case, Measurement, spread};

/// What one policy needed on one program, as a share of what the baseline needed.
#[derive(Clone, Copy)]
pub struct Pace {
    pub executions: f64,
    pub seconds: f64,
    /// If not, its whole search stands in, and the shares are lower bounds.
    pub reached: bool,
}

/// One policy over all programs.
pub struct Standing {
    pub policy: String,
    pub programs: usize,
    pub reached: usize,
    /// Geometric means of the paces.
    pub executions: f64,
    pub seconds: f64,
    /// The mean over the programs of the median share of branches taken.
    pub branch_share: f64,
}

/// The medians of the executions and seconds until `goal`, and whether most runs got there.
fn effort(runs: &[Measurement], goal: usize) -> ([f64; 2], bool) {
    let arrivals =
        || runs.iter().map(|run| run.growth.iter().find(|point| point.branches_taken >= goal));
    let costs = || {
        arrivals().zip(runs).map(|(point, run)| match point {
            Some(point) => [point.executions as f64, point.seconds],
            None => [run.executions as f64, run.search_seconds],
        })
    };
    let medians = [0, 1].map(|which| spread(costs().map(|cost| cost[which]))[0]);
    (medians, 2 * arrivals().flatten().count() > runs.len())
}

/// A pace for each policy. The goal is the most branches that over half of the baseline's searches took.
pub fn paces(policies: &[(String, Vec<Measurement>)], baseline: &str) -> Option<Vec<Pace>> {
    let (_, base) = policies.iter().find(|(policy, _)| *policy == baseline)?;
    let mut ends: Vec<_> = base.iter().map(|run| run.branches_after(u64::MAX)).collect();
    ends.sort_unstable();
    let goal = ends[(ends.len() - 1) / 2];
    let (par, _) = effort(base, goal);
    let pace = |(_, runs): &(_, Vec<_>)| {
        let (own, reached) = effort(runs, goal);
        let [executions, seconds] =
            [0, 1].map(|which| own[which].max(f64::EPSILON) / par[which].max(f64::EPSILON));
        Pace { executions, seconds, reached }
    };
    Some(policies.iter().map(pace).collect())
}

pub fn standings(cases: &[Case], baseline: &str) -> Vec<Standing> {
    let measured = cases.iter().filter_map(|case| case.outcome.as_ref().ok());
    let raced: Vec<_> =
        measured.filter_map(|policies| Some((policies, paces(policies, baseline)?))).collect();
    let standing = |(index, (policy, _)): (usize, &(String, _))| {
        let paces = || raced.iter().map(|(_, paces)| paces[index]);
        let mean = |terms: Vec<f64>| terms.iter().sum::<f64>() / terms.len() as f64;
        let geometric =
            |of: fn(Pace) -> f64| mean(paces().map(|pace| of(pace).ln()).collect()).exp();
        let share =
            |runs: &[Measurement]| spread(runs.iter().map(|run| run.coverage.branch_share()))[0];
        Standing {
            policy: policy.clone(),
            programs: raced.len(),
            reached: paces().filter(|pace| pace.reached).count(),
            executions: geometric(|pace| pace.executions),
            seconds: geometric(|pace| pace.seconds),
            branch_share: mean(
                raced.iter().map(|(policies, _)| share(&policies[index].1)).collect(),
            ),
        }
    };
    raced
        .first()
        .map_or(Vec::new(), |(policies, _)| policies.iter().enumerate().map(standing).collect())
}

#[cfg(test)]
mod tests {
    use super::super::Point;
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
            ("other".into(), other.map(search).into()),
            ("uniform".into(), uniform.map(search).into()),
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
