//! What /proc tells about a process: its parent, its children, its memory, and whether it is blocked.

use rustix::process::Pid;

/// The first fields of /proc/PID/stat.
struct Stat {
    parent: Option<Pid>,
    is_blocked: bool,
}

impl Stat {
    /// `None` if the process is gone.
    fn read(process: Pid) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
        // The program's name stands in parentheses, and may itself hold spaces and parentheses.
        let after_name = String::from_utf8_lossy(stat.rsplit(|&byte| byte == b')').next()?);
        let mut fields = after_name.split_whitespace();
        let is_blocked = matches!(fields.next()?, "S" | "T");
        let parent = Pid::from_raw(fields.next()?.parse().ok()?);
        Some(Self { parent, is_blocked })
    }
}

pub fn parent_of(process: Pid) -> Option<Pid> {
    Stat::read(process)?.parent
}

/// Whether a process is asleep or stopped. One that waits for a processor or the disk is not.
pub fn is_blocked(process: Pid) -> bool {
    Stat::read(process).is_some_and(|stat| stat.is_blocked)
}

/// `None` if the process is gone.
pub fn resident_bytes(process: Pid) -> Option<u64> {
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero())).ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(size.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// Whether `process` is `ancestor` or one of its descendants.
pub fn descends_from(process: Pid, ancestor: Pid) -> bool {
    let mut lineage = std::iter::successors(Some(process), |&process| parent_of(process));
    lineage.any(|process| process == ancestor)
}

pub fn children_of(parent: Pid) -> Vec<Pid> {
    let Ok(entries) = std::fs::read_dir("/proc") else { return Vec::new() };
    entries
        .flatten()
        .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
        .filter(|&process| parent_of(process) == Some(parent))
        .collect()
}
