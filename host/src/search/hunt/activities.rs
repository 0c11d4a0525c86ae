//! Shares the hunt's work between its activities, by what each has killed lately.
//!
//! Which of them pays depends on the subject. Sweeping kills much of a parser, and nothing of a
//! driver.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// Edits the leads of living mutants.
    Aim,
    /// Looks for inputs that take a branch with a new outcome.
    Explore,
    /// Tries all values of a byte.
    Sweep,
    /// Tries to mend the end of each outcome's examples.
    Mend,
}

/// Each activity, and the share of the work that it gets if all pay alike.
const ALL: [(Activity, f64); 4] =
    [(Activity::Aim, 2.0), (Activity::Explore, 1.0), (Activity::Sweep, 1.0), (Activity::Mend, 2.0)];
/// An activity's record reaches back over about this much of its work.
const MEMORY: f64 = 500_000_000.0;
/// An activity that kills nothing still counts as this good, compared with the best one.
const LEAST_YIELD: f64 = 0.1;

#[derive(Clone, Copy, Default)]
struct Record {
    recent_kills: f64,
    recent_work: f64,
    /// All its work, each batch divided by the activity's share at that time.
    weighted_work: f64,
}

impl Record {
    /// Its kills per unit of work. An activity that has not had its chance yet counts as good.
    fn recent_yield(&self) -> f64 {
        (self.recent_kills + 0.5) / (self.recent_work + 1_000_000.0)
    }
}

#[derive(Default)]
pub struct Activities([Record; ALL.len()]);

impl Activities {
    /// The activity that is furthest behind its share.
    pub fn next(&self) -> Activity {
        let work = |activity: Activity| self.0[activity as usize].weighted_work;
        let all = ALL.into_iter().map(|(activity, _)| activity);
        all.min_by(|&one, &other| work(one).total_cmp(&work(other))).unwrap_or(Activity::Aim)
    }

    pub fn record(&mut self, activity: Activity, kills: usize, work: u64) {
        // A batch that found nothing to run must still use up its turn.
        let work = work.max(1_000_000) as f64;
        let record = &mut self.0[activity as usize];
        let kept = MEMORY / (MEMORY + work);
        record.recent_kills = kept * record.recent_kills + kills as f64;
        record.recent_work = kept * record.recent_work + work;

        let best = self.0.iter().map(Record::recent_yield).fold(0.0, f64::max);
        let record = &mut self.0[activity as usize];
        let share = ALL[activity as usize].1 * (record.recent_yield() / best).max(LEAST_YIELD);
        record.weighted_work += work / share;
    }
}

#[test]
fn the_activity_that_kills_gets_most_of_the_work_and_the_others_get_some() {
    let mut activities = Activities::default();
    let mut turns = [0; 4];
    for _ in 0..1500 {
        let activity = activities.next();
        turns[activity as usize] += 1;
        activities.record(activity, if activity == Activity::Sweep { 5 } else { 0 }, 20_000_000);
    }
    let [aim, explore, sweep, _] = turns;
    assert!(sweep > 900 && aim > explore && explore > 50, "{turns:?}");
}
