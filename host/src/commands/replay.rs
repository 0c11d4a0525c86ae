//! `covhound policy replay`: feeds a run's trace to a new policy, which must decide and learn as
//! the run's own did.

use std::path::{Path, PathBuf};

use anyhow::Result;
use policy_core::{Fixed, State};
use serde::Deserialize;

use crate::model::strategy::Strategy;
use crate::output::report;
use crate::search;
use crate::search::policy::{Learner, PolicyKind, Record, save_weights};
use crate::services::device::{self, Board, Timer, Traffic, TrainerConfig};
use crate::sys::error::{Interrupted, bad_input};
use crate::sys::{interrupt, json};

pub struct ReplayOptions {
    pub folder: PathBuf,
    pub device: Option<device::DeviceConfig>,
    /// Where to save the final weights.
    pub out: Option<PathBuf>,
}

pub struct Replayed {
    pub policy: &'static str,
    /// The number of episodes that agreed.
    pub episodes: usize,
    pub device: Option<Traffic>,
    /// The checksum of the final weights, or the first difference.
    pub verdict: Result<u32, String>,
}

/// The part of report.json that a replay needs.
#[derive(Deserialize)]
struct RecordedRun {
    seed: u64,
    policy: Option<String>,
    episodes: usize,
    learner: Option<Record>,
}

#[derive(Deserialize)]
struct RecordedEpisode {
    strategy: String,
    state: State,
    reward: Fixed,
    weights_checksum: u32,
}

pub fn run(options: &ReplayOptions, announce: impl FnMut(usize, usize)) -> Result<Replayed> {
    let report_path = options.folder.join(report::FILE_NAME);
    let run: RecordedRun = json::read_json(&report_path, report::FORMAT)?;
    let kind = PolicyKind::all().find(|kind| Some(kind.name()) == run.policy.as_deref());
    let Some((kind, network)) = kind.and_then(|kind| Some((kind, kind.network()?))) else {
        return Err(bad_input!(
            "the run in {} used no network. Replay one of --policy ppo or paper",
            options.folder.display()
        ));
    };
    let record = match run.learner {
        Some(record) if run.episodes > 0 => record,
        _ => {
            return Err(bad_input!(
                "{} records no episode of a network, so there is nothing to replay",
                report_path.display()
            ));
        }
    };
    let weights = record.start().map_err(|cause| {
        bad_input!(
            "the start_weights in {} are unusable: {cause}. Restore the file",
            report_path.display()
        )
    })?;
    let trace = read_trace(&options.folder.join(search::TRACE_FILE_NAME), run.episodes)?;

    let connect = |device| Board::connect(device, Timer::RealTime);
    let board = options.device.as_ref().map(connect).transpose()?;
    let mut learner = Learner::new(
        TrainerConfig { settings: network, seed: run.seed, weights },
        record.feature_set,
        board,
    )?;
    let (episodes, mut verdict) = replay(&mut learner, &trace, &record, announce)?;
    if verdict.is_ok() {
        let weights = learner.weights()?;
        if let Some(difference) = checksum_difference(record.weights_checksum, weights.checksum()) {
            verdict = Err(format!("the end differs: {difference}"));
        } else if let Some(out) = &options.out {
            save_weights(&weights, out)?;
        }
    }
    Ok(Replayed { policy: kind.name(), episodes, device: learner.traffic(), verdict })
}

/// Returns the number of episodes that agreed, and [`Replayed::verdict`].
fn replay(
    learner: &mut Learner,
    trace: &[RecordedEpisode],
    record: &Record,
    mut announce: impl FnMut(usize, usize),
) -> Result<(usize, Result<u32, String>)> {
    for (index, episode) in trace.iter().enumerate() {
        announce(index, trace.len());
        let next_state = trace.get(index + 1).map_or(&record.final_state, |next| &next.state);
        if let Some(difference) = difference(learner, episode, next_state)? {
            return Ok((index, Err(format!("episode {} differs: {difference}", index + 1))));
        }
    }
    Ok((trace.len(), Ok(record.weights_checksum)))
}

fn difference(
    learner: &mut Learner,
    episode: &RecordedEpisode,
    next: &State,
) -> Result<Option<String>> {
    if interrupt::must_stop() {
        return Err(Interrupted.into());
    }
    let chosen = Strategy::ALL[learner.choose(&episode.state)?].name();
    if chosen != episode.strategy {
        return Ok(Some(format!("the run chose {}, and the replay {chosen}", episode.strategy)));
    }
    learner.learn(episode.reward, next)?;
    Ok(learner.checksum().and_then(|now| checksum_difference(episode.weights_checksum, now)))
}

fn checksum_difference(recorded: u32, now: u32) -> Option<String> {
    (recorded != now).then(|| {
        format!("the run's weights had the checksum {recorded}, and the replay's have {now}")
    })
}

fn read_trace(path: &Path, episodes: usize) -> Result<Vec<RecordedEpisode>> {
    let remedy = "Restore it, or run `covhound gen` again";
    let bytes = std::fs::read(path)
        .map_err(|error| bad_input!("cannot read {}: {error}. {remedy}", path.display()))?;
    let parse = |line: (usize, &[u8])| {
        json::refuse_newer(path, line.1, search::TRACE_FORMAT)?;
        json::parse_line(path, line, remedy)
    };
    let trace: Vec<_> = json::json_lines(&bytes).map(parse).collect::<Result<_>>()?;
    if trace.len() != episodes {
        return Err(bad_input!(
            "{} holds {} episodes, but the run had {episodes}. {remedy}",
            path.display(),
            trace.len()
        ));
    }
    Ok(trace)
}
