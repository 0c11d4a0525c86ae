//! A model behind a local program, which reads the prompt on stdin and writes the reply to stdout.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::exchange::{
    Ending, LARGEST_REPLY, MEBIBYTE, Question, Reply, RequestOptions, Unanswered,
};
use super::meter::Meter;
use super::server_error::shortened;
use super::tokens::{estimate_tokens, first_tokens};
use crate::sys::confine;
use crate::sys::error::bad_input;
use crate::sys::process::{self, Finished};

/// A program that is silent for too long gets as many more attempts as a server does.
const RETRIES: usize = 2;
const STDERR_LINES_SHOWN: usize = 5;

#[derive(Clone)]
pub struct Program {
    /// As the user wrote it.
    command_line: String,
    words: Vec<String>,
    timeout: Duration,
}

impl Program {
    /// The command line is split into words as a shell would split it, but no shell runs it.
    pub fn find(command_line: &str, timeout: Duration) -> Result<Self> {
        let words =
            shlex::split(command_line).filter(|words| !words.is_empty()).ok_or_else(|| {
                bad_input!("cannot split command:{command_line} into words. Close its quotes")
            })?;
        if which::which(&words[0]).is_err() {
            return Err(bad_input!(
                "there is no program {} that can be run. In --model command:PROGRAM, give a \
                 program on the PATH or the path of an executable file, in quotes if it has spaces",
                words[0]
            ));
        }
        Ok(Self { command_line: command_line.into(), words, timeout })
    }

    /// Blocks until there is a reply, until the retries run out, or until `abandon` returns true.
    pub fn ask(
        &self,
        question: &Question,
        options: RequestOptions,
        meter: &Meter,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Reply, Unanswered> {
        let prompt = format!("{}\n\n{}\n", question.system, question.user);
        for attempt in 0..=RETRIES {
            if attempt > 0 {
                meter.set_doing(Some(format!("retry {attempt} of {RETRIES}")));
            }
            let finished = self.run(&prompt, abandon);
            let why = match finished.as_ref().map(|finished| finished.ending) {
                Ok(process::Ending::Status(status)) if status.success() => {
                    return Ok(reply(&finished?.stdout, options));
                }
                _ if abandon() => return Err(Unanswered::Abandoned),
                Ok(process::Ending::TimedOut) => continue,
                Ok(process::Ending::TooMuchOutput) => {
                    format!("its reply is larger than {} MiB", LARGEST_REPLY / MEBIBYTE)
                }
                Ok(process::Ending::Status(status)) => {
                    let ending = match (status.code(), status.signal().unwrap_or_default()) {
                        (Some(code), _) => format!("it exited with {code}"),
                        (None, signal) => format!("it was killed by signal {signal}"),
                    };
                    format!("{ending}: {}", complaint(&finished?))
                }
                Err(error) => format!("{error:#}"),
            };
            return Err(anyhow!("command:{} failed: {why}", self.command_line).into());
        }
        Err(Unanswered::Failed(anyhow!(
            "command:{} failed, after {} attempts: no whole reply within {} s. For a slow model, \
             raise --model-timeout",
            self.command_line,
            RETRIES + 1,
            self.timeout.as_secs_f64()
        )))
    }

    fn run(&self, prompt: &str, abandon: &dyn Fn() -> bool) -> Result<Finished> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        confine::kill_when_thread_ends(&mut command);
        let started = Instant::now();
        let is_overdue = || abandon() || started.elapsed() > self.timeout;
        process::run_while_wanted(&mut command, prompt.as_bytes(), LARGEST_REPLY, &is_overdue)
    }
}

/// A program cannot be told the limit on its reply, so the reply is cut there afterwards.
fn reply(stdout: &[u8], options: RequestOptions) -> Reply {
    let whole = String::from_utf8_lossy(stdout);
    let text = first_tokens(&whole, options.most_written());
    Reply {
        text: text.into(),
        ending: if text.len() < whole.len() { Ending::CutOff } else { Ending::Complete },
        input_tokens: None,
        output_tokens: Some(estimate_tokens(text)),
        context: None,
    }
}

/// The last lines that a program wrote before it failed. Some write their errors to stdout.
fn complaint(finished: &Finished) -> String {
    let stderr = finished.stderr.trim_ascii();
    let said = if stderr.is_empty() { finished.stdout.trim_ascii() } else { stderr };
    let said = String::from_utf8_lossy(said);
    let lines: Vec<_> = said.lines().collect();
    shortened(&lines[lines.len().saturating_sub(STDERR_LINES_SHOWN)..].join("\n"))
}
