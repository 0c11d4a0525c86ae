//! The options that concern a microcontroller, and the text of the commands that are about one.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use policy_core::link::Costs;

use super::summary::counted;
use crate::commands::costs::{Measured, OnBoard, Unit};
use crate::commands::replay::Replayed;
use crate::services::device::{self, Address, LogSink, MACHINES, Traffic};

#[derive(Args)]
#[command(next_help_heading = "Microcontroller")]
pub struct DeviceOptions {
    /// Run the policy on the board at this serial port, or on qemu:microbit or qemu:stm32f405
    #[arg(long, value_name = "PORT", value_parser = Address::parse)]
    device: Option<Address>,
    /// The board's firmware: QEMU runs it, and it explains the board's log
    #[arg(long, value_name = "ELF", requires = "device")]
    firmware: Option<PathBuf>,
}

impl DeviceOptions {
    pub fn into_settings(self, log: LogSink) -> Option<device::DeviceConfig> {
        Some(device::DeviceConfig { address: self.device?, firmware: self.firmware, log })
    }
}

pub fn list() -> Result<Vec<String>> {
    let mut rows = device::ports()?;
    let none = rows.is_empty().then(|| "No serial port was found.".into());
    let needs =
        if device::has_qemu() { "" } else { " and qemu-system-arm, which is not installed" };
    rows.extend(MACHINES.iter().map(|machine| {
        (machine.name.into(), format!("emulated {}; needs --firmware{needs}", machine.board))
    }));
    let width = rows.iter().map(|(name, _)| name.chars().count()).fold(0, usize::max);
    Ok(rows.iter().map(|(name, what)| format!("{name:<width$}  {what}")).chain(none).collect())
}

pub fn of_traffic(traffic: &Traffic) -> String {
    let Traffic { port, board, round_trips, repeats, resets } = traffic;
    let counts = [(round_trips, "round trip"), (repeats, "repeat"), (resets, "reset")];
    let counts = counts.iter().filter(|(count, _)| **count > 0);
    let counts: Vec<_> = counts.map(|(count, noun)| counted(**count as usize, noun)).collect();
    format!("device    {board} on {port}: {}", counts.join(", "))
}

pub fn of_replay(replayed: &Replayed) -> Vec<String> {
    let mut lines = vec![format!("policy    {}", replayed.policy)];
    lines.extend(replayed.device.as_ref().map(of_traffic));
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

pub fn of_costs(Measured { unit, paper, ppo, board }: &Measured) -> Vec<String> {
    let target = board.as_ref().map_or("this host", |board| &board.description.board);
    let (counted_in, scale) = match *unit {
        Unit::Nanoseconds => ("nanoseconds".into(), 1.0),
        Unit::Cycles { hertz } => {
            (format!("cycles, {} to the millisecond", HumanCount((hertz / 1000).into())), 1.0)
        }
        Unit::Instructions { per_tick } => {
            ("instructions under an emulator, not cycles".into(), per_tick)
        }
        Unit::Ticks => (
            "an emulator's timer ticks, which say nothing of a board; use --device qemu:BOARD"
                .into(),
            1.0,
        ),
    };
    let row = |label: &str, pair: [u32; 2], scale: f64| {
        let [fixed, float] =
            pair.map(|cost| HumanCount((f64::from(cost) * scale).round() as u64).to_string());
        format!(
            "{label:<36}{fixed:>12}{float:>12}{:>8.2}",
            f64::from(pair[0]) / f64::from(pair[1].max(1))
        )
    };
    let update = |name: &str, settings: policy_core::Settings, costs: &[Costs; 2]| {
        let label =
            format!("update, {name} (window {}, epochs {})", settings.window, settings.epochs);
        row(&label, costs.map(|costs| costs.update), scale)
    };
    let mut lines = vec![
        format!("target      {target}"),
        format!("costs in    {counted_in}"),
        format!("\n{:<36}{:>12}{:>12}{:>8}", "", "fixed point", "f32", "ratio"),
        row("forward pass", paper.map(|costs| costs.forward), scale),
        row("decision", paper.map(|costs| costs.decision), scale),
        update("paper", policy_core::Settings::PAPER, paper),
        update("ppo", policy_core::Settings::PPO, ppo),
    ];
    if let Some(OnBoard { description, round_trip }) = board {
        let bytes = |count: u32| format!("{} bytes", HumanCount(count.into()));
        let (statics, stack) = (description.static_ram, description.peak_stack);
        lines.extend([
            row("stack of an update, in bytes", ppo.map(|costs| costs.peak_stack), 1.0),
            format!(
                "\nround trip  {:.1} ms of real time, the median for an episode",
                round_trip.as_secs_f64() * 1e3
            ),
            format!("flash       {}, with both number types", bytes(description.flash)),
            format!("static RAM  {}", bytes(statics)),
            format!("peak stack  {}", bytes(stack)),
            format!("RAM in all  {}", bytes(statics.saturating_add(stack))),
        ]);
    }
    lines
}
