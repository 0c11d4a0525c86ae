//! What a suite holds of Python modules, and of each of their tests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::case::{Step, TestCase};
use super::expressions::is_standard;
use super::observation::Observation;
use crate::sys::json;
use crate::sys::text::quoted;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Modules {
    /// The one source is run as a program.
    pub is_script: bool,
    /// The name of the first source's module.
    pub module: String,
    /// The names of the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_modules: Vec<String>,
    /// The functions whose coverage counts, or `None` if all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted: Option<Vec<String>>,
    /// The dependencies that try something which the confinement blocks as they are imported, and
    /// that do without it. They are imported before any test, so that no test is blamed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub early_imports: Vec<String>,
    /// In format 1, the name under which all tests know the module.
    #[serde(skip_serializing)]
    pub alias: Option<String>,
}

impl Modules {
    /// One for each source.
    pub fn names(&self) -> Vec<String> {
        [&self.module].into_iter().chain(&self.other_modules).cloned().collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredTest {
    /// The module that it is about, in whose file it is exported.
    pub module: String,
    /// The names that its code needs, each with the module that it is or is from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "json::on_one_line")]
    pub imports: BTreeMap<String, String>,
    /// A test of format 1 has none until its code has been read.
    #[serde(rename = "steps", serialize_with = "steps_one_to_a_line")]
    pub case: TestCase,
    /// Its calls and checks as Python, which a suite holds as its expected output. A fresh process
    /// runs this if it is there. Otherwise it records what the steps do.
    #[serde(skip)]
    pub code: Option<String>,
    /// What the steps did, if they have been recorded in this run.
    #[serde(skip)]
    pub seen: Vec<Observation>,
}

fn steps_one_to_a_line<S: serde::Serializer>(case: &TestCase, to: S) -> Result<S::Ok, S::Error> {
    json::one_to_a_line(&case.steps, to)
}

impl StoredTest {
    pub fn of(case: TestCase) -> Self {
        Self { module: case.module().into(), case, ..Self::default() }
    }

    /// A test of format 1, which is known only by its code.
    pub fn of_format_1(transcript: &str, modules: &Modules) -> Self {
        let code = super::format_1::as_code(transcript);
        let alias = modules.alias.clone().unwrap_or_default();
        let mut imports = BTreeMap::from([(alias, modules.module.clone())]);
        for module in ["asyncio", "itertools"] {
            if code.contains(&format!("{module}.")) {
                imports.insert(module.into(), module.into());
            }
        }
        Self { module: modules.module.clone(), imports, code: Some(code), ..Self::default() }
    }

    /// The test with the checks that its runs agreed on.
    pub fn recorded(mut case: TestCase, stdin: &[u8], seen: Vec<Observation>) -> Self {
        // An exception ends the steps, and the driver then leaves each block that is still open.
        let last = seen.iter().position(|step| step.raises.is_some()).unwrap_or(seen.len());
        case.steps.truncate(last + 1);
        case.steps.resize(seen.len(), Step::Leave(None));
        let code = case.code(stdin, &seen);
        Self { imports: code.imports, code: Some(code.text), seen, ..Self::of(case) }
    }

    /// The fixtures of the modules that its code needs, by their names.
    pub fn fixtures(&self) -> impl Iterator<Item = (&String, &String)> {
        self.imports.iter().filter(|(alias, module)| {
            *module != "covhound" && (!is_standard(module) || alias != module)
        })
    }

    /// What a fresh process is given.
    pub fn request(&self) -> Vec<u8> {
        let request = match &self.code {
            Some(code) => json!({"code": code, "imports": self.imports}),
            None => {
                json!({"steps": self.case, "flags": self.case.flags(), "modules": self.case.modules()})
            }
        };
        request.to_string().into_bytes()
    }

    /// The names in `imports` are written into source code as they are.
    pub fn flaw(&self) -> Option<String> {
        let is_name = |name: &&String| name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let odd = self.imports.keys().find(|name| !is_name(name));
        odd.map(|name| format!("{} is not a name", quoted(name.as_bytes())))
            .or_else(|| self.case.flaw())
    }
}
