//! The programs that build and judge a subject.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::frontend::c::toolchain::Toolchain;
use crate::frontend::{Code, c, python};
use crate::model::language::Language;
use crate::model::suite::BuildSpec;
use crate::sys::interpreter::Interpreter;

/// What to build, judge and run with.
#[derive(Clone)]
pub struct Tools {
    pub cc: Option<String>,
    pub gcov: Option<PathBuf>,
    pub python: Option<String>,
    pub jobs: usize,
}

impl Tools {
    /// The compiler, and its gcov.
    pub fn find(&self) -> Result<(Toolchain, PathBuf)> {
        let toolchain = Toolchain::find(self.cc.as_deref())?;
        let gcov = toolchain.find_gcov(self.gcov.as_deref())?;
        Ok((toolchain, gcov))
    }

    /// `base` is the folder that the spec's paths and flags are relative to.
    pub fn prepare(&self, spec: &BuildSpec, base: &Path) -> Result<Code> {
        Ok(match spec.language() {
            Language::Python => Code::Python(Box::new(python::Build::prepare(
                Interpreter::find(self.python.as_deref())?,
                spec,
                base,
            )?)),
            _ => Code::C(Box::new(c::Build::prepare(
                &Toolchain::find(self.cc.as_deref())?,
                spec,
                base,
            )?)),
        })
    }
}
