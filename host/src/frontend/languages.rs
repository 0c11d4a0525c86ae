//! The one place that picks a front end by language.

use std::path::PathBuf;

use anyhow::Result;

use super::c::CFrontend;
use super::interface::Frontend;
use super::python::PythonFrontend;
use crate::model::language::Language;

/// The tools that the user named. Each front end has a default for those that are `None`.
#[derive(Clone, Default)]
pub struct Tools {
    pub cc: Option<String>,
    pub gcov: Option<PathBuf>,
    pub python: Option<String>,
}

/// Returns the front end for a language, or an error if its compiler or interpreter is missing.
pub fn find(language: Language, tools: &Tools) -> Result<Box<dyn Frontend>> {
    Ok(match language {
        Language::C | Language::Cpp => {
            Box::new(CFrontend::find(tools.cc.as_deref(), tools.gcov.clone())?)
        }
        Language::Python => Box::new(PythonFrontend::find(tools.python.as_deref())?),
    })
}

/// The front end for the commands that work only on compiled languages so far, such as `reduce`. It
/// refuses any other source with a message that says so.
pub fn find_compiler(tools: &Tools) -> Result<Box<dyn Frontend>> {
    find(Language::C, tools)
}

/// The program and the options that run a source file from a shell, if the language needs no
/// compiler. No tool has to be installed for this answer, so `show` works on any machine.
pub fn script_interpreter(language: Language) -> Option<(&'static str, &'static str)> {
    match language {
        Language::C | Language::Cpp => None,
        Language::Python => Some(("python3", "-X utf8")),
    }
}
