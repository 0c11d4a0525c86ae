//! The text of `export`.

use anyhow::anyhow;

use super::phrases::counted;
use crate::commands::export::{ExportOptions, Exported, Format};
use crate::output::export::verify::Verification;

const FAILURES_LISTED: usize = 20;

/// For tests, the last line is the command that runs them.
pub fn summary(settings: &ExportOptions, exported: &Exported) -> Vec<String> {
    let what = exported.tests.map_or(String::new(), |tests| counted(tests, "test") + " to ");
    let mut lines = vec![format!("Wrote {what}{}", settings.out.display())];
    lines.extend(exported.notes.iter().map(|note| format!("note: {note}")));
    let Some((command, verification)) = &exported.runnable else { return lines };
    lines.push(match verification {
        Verification::Passed => "They were run once, and pass.".into(),
        Verification::Skipped(why) => format!("covhound did not check them, because {why}."),
        Verification::Failed(_) => "They were run once, and do not all pass.".into(),
    });
    let lead = match settings.format {
        Format::Ceedling if !command.contains("$UNITY") => "Build and run them:",
        Format::Unity | Format::Ceedling => {
            "Build and run them, with UNITY set to Unity's src folder:"
        }
        Format::Pytest => "Run them:",
        _ => "Build and run them:",
    };
    lines.extend([lead.into(), command.clone()]);
    lines
}

/// The error for exported tests that failed when they were run once.
pub fn failure(exported: &Exported) -> Option<anyhow::Error> {
    let Some((_, Verification::Failed(failures))) = &exported.runnable else { return None };
    let mut listed: String =
        failures.iter().take(FAILURES_LISTED).map(|line| format!("  {line}\n")).collect();
    if failures.len() > FAILURES_LISTED {
        listed += &format!("  and {} more\n", failures.len() - FAILURES_LISTED);
    }
    Some(anyhow!(
        "the exported tests fail here:\n{listed}The files were kept. If the code has changed since `gen`, or an earlier \
         release made the suite, see `covhound check` or run `gen` again. Otherwise this is a fault in covhound"
    ))
}
