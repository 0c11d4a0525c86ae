//! The entry point of the export to C, and what the templates of all subjects are told.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::command::Commands;
use super::target::{Framework, Places, Style};
use super::{library, program};
use crate::frontend::Build;
use crate::frontend::scaffolding::Scaffolding;
use crate::model::input::MAX_VARIABLES;
use crate::model::suite::Test;

/// Each exported file of tests starts with one of these. The first is the shorter.
pub const HEADINGS: [&str; 2] = ["/* Tests of ", "/* White-box tests of "];

pub struct RenderedTests {
    pub files: Vec<(PathBuf, String)>,
    /// The files of tests that an earlier export to this place may have written, and this one lacks.
    pub obsolete: Vec<PathBuf>,
    /// Those of the tests' functions.
    pub names: Vec<String>,
    pub commands: Commands,
}

pub fn render_tests(
    build: &dyn Build,
    tests: &[Test],
    style: Style,
    places: &Places,
) -> Result<RenderedTests> {
    let scaffolding =
        build.scaffolding().context("tests in C cannot be built with this subject")?;
    let manual = build.manual_build();
    match &scaffolding.library {
        Some(library) => library::render(&manual, &scaffolding, library, tests, style, places),
        None => program::render(&manual, &scaffolding, tests, style.framework, places),
    }
}

/// The variables that the templates of a program and of a library have in common.
pub fn common_variables(scaffolding: &Scaffolding, framework: Framework) -> Value {
    json!({
        "framework": framework,
        "is_unity": matches!(framework, Framework::Unity | Framework::Ceedling),
        "is_library": scaffolding.library.is_some(),
        "most_variables": MAX_VARIABLES,
        "has_excess_precision": scaffolding.data_model.excess_precision,
        "uses_time_zone": scaffolding.uses_time_zone,
        "stems_with_registers": [],
        "runners": [],
        "optional_runners": [],
    })
}
