//! The prompt templates: the built-in ones, or the user's in their place.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};

use crate::sys::error::bad_input;

/// By their file names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Templates(BTreeMap<String, String>);

impl Templates {
    pub fn built_in() -> Self {
        Self(
            covhound_prompts::TEMPLATES
                .iter()
                .map(|&(name, text)| (name.into(), text.into()))
                .collect(),
        )
    }

    /// An older recording has no copy of the templates that came later.
    pub fn add_missing(&mut self) {
        self.0 = Self::built_in().0.into_iter().chain(std::mem::take(&mut self.0)).collect();
    }

    /// Each `.txt` file of the folder replaces the template of its name.
    pub fn replace_from(&mut self, folder: &Path) -> Result<()> {
        let unreadable = |path: &Path, error| {
            bad_input!("cannot read {}: {error}. Check --prompts", path.display())
        };
        let names = covhound_prompts::TEMPLATES.iter().map(|(name, _)| *name).collect::<Vec<_>>();
        let mut replaced = 0;
        for entry in std::fs::read_dir(folder).map_err(|error| unreadable(folder, error))? {
            let path = entry.map_err(|error| unreadable(folder, error))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with('.') || !name.ends_with(".txt") {
                continue;
            } else if !names.contains(&name.as_str()) {
                return Err(bad_input!(
                    "{} is no prompt that covhound uses. The names are {}",
                    path.display(),
                    names.join(", ")
                ));
            }
            let text = std::fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
            self.0.insert(name, text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
            replaced += 1;
        }
        if replaced == 0 {
            return Err(bad_input!(
                "{} holds no prompt. The names are {}",
                folder.display(),
                names.join(", ")
            ));
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Prompts(Environment<'static>);

fn mistake(error: minijinja::Error) -> anyhow::Error {
    bad_input!("a prompt has a mistake: {error}. docs/models.md lists what each can use")
}

impl Prompts {
    pub fn compile(templates: &Templates) -> Result<Self> {
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        // A recording holds only the templates of its own release.
        for (name, text) in Templates::built_in().0.into_iter().chain(templates.0.clone()) {
            environment.add_template_owned(name, text).map_err(mistake)?;
        }
        Ok(Self(environment))
    }

    /// `name` has no extension. What `facts` holds is inserted as text, and never read as a template.
    pub fn render(&self, name: &str, facts: &impl Serialize) -> Result<String> {
        let template = self.0.get_template(&format!("{name}.txt")).map_err(mistake)?;
        Ok(template.render(Serde(facts)).map_err(mistake)?.trim_end().to_owned())
    }
}
