//! Sources that are known to build, in any language.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Sites, Subject, c, python};
use crate::model::document::Document;
use crate::model::suite::BuildSpec;

pub enum Code {
    /// Or C++.
    C(Box<c::Build>),
    Python(Box<python::Build>),
}

impl Code {
    /// `gcov` is the only one tried, if it is given.
    pub fn subject(&self, gcov: Option<&Path>) -> Result<Subject<'_>> {
        match self {
            Self::C(build) => Subject::of_c(build, build.toolchain.find_gcov(gcov)?),
            Self::Python(build) => Subject::of_python(build),
        }
    }

    pub fn as_c(&self) -> Option<&c::Build> {
        match self {
            Self::C(build) => Some(build),
            Self::Python(_) => None,
        }
    }

    /// Builds only what a replay needs.
    pub fn plain_program(&self) -> Result<PathBuf> {
        match self {
            Self::C(build) => c::plain_program(build),
            Self::Python(build) => Ok(build.plain_program()),
        }
    }

    pub fn documents(&self) -> Result<Vec<Document>> {
        match self {
            Self::C(build) => build.documents(),
            Self::Python(build) => Ok(vec![build.document()]),
        }
    }

    pub fn notes(&self) -> &[String] {
        match self {
            Self::C(build) => &build.notes,
            Self::Python(build) => &build.notes,
        }
    }

    /// The spec that a suite stores.
    pub fn as_built(&self, spec: BuildSpec) -> BuildSpec {
        match self {
            Self::C(build) => build.as_built(spec),
            Self::Python(build) => build.as_built(spec),
        }
    }

    /// The words that start the compiler or the interpreter, and its version.
    pub fn tool(&self) -> (Vec<String>, String) {
        match self {
            Self::C(build) => (build.toolchain.words(), build.toolchain.version()),
            Self::Python(build) => {
                let interpreter = &build.interpreter;
                let judge = interpreter.coverage.as_deref().unwrap_or_default();
                (
                    vec![interpreter.name.clone()],
                    format!("{}, coverage.py {judge}", interpreter.version()),
                )
            }
        }
    }

    /// The line of each comparison in the subject's tracing worker.
    pub fn traced_sites(&self, subject: &Subject) -> Result<Sites<'_>> {
        match self {
            Self::C(build) => c::traced_sites(build, &subject.trace.program),
            Self::Python(build) => Ok(build.sites()),
        }
    }
}
