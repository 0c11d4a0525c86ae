//! The text of `policy train`, `policy replay` and `policy bench`.

use std::path::Path;

use indicatif::HumanCount;
use policy_core::Settings;
use policy_core::link::Costs;

use super::device;
use super::phrases::counted;
use crate::commands::costs::{Measured, OnBoard, Unit};
use crate::commands::replay::Replayed;
use crate::commands::train::Trained;

pub fn training(trained: &Trained, out: &Path) -> Vec<String> {
    let &Trained { programs, searches, episodes } = trained;
    vec![
        format!("programs  {programs}"),
        format!("searches  {}", HumanCount(searches)),
        format!("episodes  {}", HumanCount(episodes)),
        String::new(),
        format!("Wrote {}. Start from it with `covhound gen --weights`.", out.display()),
    ]
}

pub fn replay(replayed: &Replayed) -> Vec<String> {
    let mut lines = vec![format!("policy    {}", replayed.policy)];
    if let Some(traffic) = &replayed.device {
        lines.push(device::traffic(traffic));
    }
    let episodes = counted(replayed.episodes, "episode");
    lines.push(match &replayed.verdict {
        Ok(checksum) => {
            format!(
                "confirmed every action of {episodes}, and the final weights (checksum {checksum})"
            )
        }
        Err(difference) => format!("FAIL      {difference}"),
    });
    lines
}

/// A table of what each operation costs in fixed point and in floats.
pub fn costs(measured: &Measured) -> Vec<String> {
    let Measured { unit, paper, ppo, board } = measured;
    let target = board.as_ref().map_or("this host", |board| &board.description.board);
    let scale = match *unit {
        Unit::Instructions { per_tick } => per_tick,
        _ => 1.0,
    };
    let mut lines = vec![
        format!("target      {target}"),
        format!("costs in    {}", unit_name(unit)),
        String::new(),
        format!("{:<36}{:>12}{:>12}{:>8}", "", "fixed point", "f32", "ratio"),
        cost_row("forward pass", paper, |costs| costs.forward, scale),
        cost_row("decision", paper, |costs| costs.decision, scale),
        cost_row(&update_label("paper", Settings::PAPER), paper, |costs| costs.update, scale),
        cost_row(&update_label("ppo", Settings::PPO), ppo, |costs| costs.update, scale),
    ];
    if let Some(board) = board {
        lines.push(cost_row("stack of an update, in bytes", ppo, |costs| costs.peak_stack, 1.0));
        lines.push(String::new());
        lines.extend(board_figures(board));
    }
    lines
}

fn unit_name(unit: &Unit) -> String {
    match *unit {
        Unit::Nanoseconds => "nanoseconds".into(),
        Unit::Cycles { hertz } => {
            format!("cycles, {} to the millisecond", HumanCount((hertz / 1000).into()))
        }
        Unit::Instructions { .. } => "instructions under an emulator, not cycles".into(),
        Unit::Ticks => {
            "an emulator's timer ticks, which say nothing of a board; use --device qemu:BOARD"
                .into()
        }
    }
}

fn update_label(policy: &str, settings: Settings) -> String {
    format!("update, {policy} (window {}, epochs {})", settings.window, settings.epochs)
}

/// One `figure` in fixed point and in floats, each times `scale`, and their ratio.
fn cost_row(label: &str, costs: &[Costs; 2], figure: fn(Costs) -> u32, scale: f64) -> String {
    let [fixed, float] = costs.map(figure);
    let ratio = f64::from(fixed) / f64::from(float.max(1));
    let scaled = |cost: u32| HumanCount((f64::from(cost) * scale).round() as u64).to_string();
    format!("{label:<36}{:>12}{:>12}{ratio:>8.2}", scaled(fixed), scaled(float))
}

fn board_figures(board: &OnBoard) -> Vec<String> {
    let bytes = |count: u32| format!("{} bytes", HumanCount(count.into()));
    let milliseconds = board.round_trip.as_secs_f64() * 1e3;
    let static_ram = board.description.static_ram;
    let peak_stack = board.description.peak_stack;
    vec![
        format!("round trip  {milliseconds:.1} ms of real time, the median for an episode"),
        format!("flash       {}, with both number types", bytes(board.description.flash)),
        format!("static RAM  {}", bytes(static_ram)),
        format!("peak stack  {}", bytes(peak_stack)),
        format!("RAM in all  {}", bytes(static_ram.saturating_add(peak_stack))),
    ]
}
