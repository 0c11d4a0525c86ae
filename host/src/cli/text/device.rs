//! The text of `devices`, and the line about the traffic to a device.

use super::phrases::counted;
use crate::services::device::{MACHINES, Traffic};

/// The serial `ports`, each a name and a description, and then the boards that QEMU can emulate.
pub fn list(ports: Vec<(String, String)>, has_qemu: bool) -> Vec<String> {
    let has_ports = !ports.is_empty();
    let also_needs = if has_qemu { "" } else { " and qemu-system-arm, which is not installed" };
    let mut rows = ports;
    for machine in MACHINES.iter() {
        let description = format!("emulated {}; needs --firmware{also_needs}", machine.board);
        rows.push((machine.name.into(), description));
    }
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let mut lines: Vec<_> =
        rows.iter().map(|(name, description)| format!("{name:<width$}  {description}")).collect();
    if !has_ports {
        lines.push("No serial port was found.".into());
    }
    lines
}

pub fn traffic(traffic: &Traffic) -> String {
    let Traffic { port, board, round_trips, repeats, resets } = traffic;
    let mut counts = Vec::new();
    for (&count, noun) in [(round_trips, "round trip"), (repeats, "repeat"), (resets, "reset")] {
        if count > 0 {
            counts.push(counted(count as usize, noun));
        }
    }
    format!("device    {board} on {port}: {}", counts.join(", "))
}
