//! The options that say what is tested: files, a compilation database, a configuration and functions.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::commands::generate;
use crate::frontend::project::commands;
use crate::frontend::project::config::Config;

#[derive(Args)]
pub struct SubjectOptions {
    /// The C or C++ sources, or one Python file. If C or Python has no main, their functions are tested
    #[arg(required_unless_present = "project", value_name = "FILE")]
    pub files: Vec<String>,
    /// Test this function, even beside a main; repeat it for several, or end it in * for all that start so
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Test the functions of a compile_commands.json's sources, or of the FILEs among them
    #[arg(short, long, value_name = "PATH")]
    project: Option<PathBuf>,
    /// Flags, ranges, lengths and exclusions [default: covhound.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Test every Nth function from the Kth on; `covhound merge` joins the results
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(own, all)| own.parse().ok().zip(all.parse().ok()));
    numbers
        .filter(|&(own, all)| (1..=all).contains(&own))
        .ok_or("give K/N with K from 1 to N, such as 2/4")
}

impl SubjectOptions {
    pub fn added_to(self, mut settings: generate::GenOptions) -> Result<generate::GenOptions> {
        let config = Config::load(self.config.as_deref())?;
        settings.tests_functions =
            !self.function.is_empty() || self.project.is_some() || self.shard.is_some();
        let spec = &mut settings.spec;
        spec.flags.splice(..0, config.flags.iter().cloned());
        match self.project {
            Some(path) => {
                let project =
                    commands::read(&path, &self.files, &config.exclude_files, &spec.flags)?;
                (spec.sources, spec.own_flags, settings.notes) =
                    (project.sources, project.flags, project.notes);
            }
            None => spec.sources = self.files,
        }
        let interface = spec.library.insert(config.interface());
        (interface.selection.named, interface.selection.shard) = (self.function, self.shard);
        Ok(settings)
    }
}
