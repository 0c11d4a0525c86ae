//! The prompt templates: the built-in ones, or the user's in their place.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};

use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

/// The text of each template, by its file name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Templates(BTreeMap<String, String>);

impl Templates {
    pub fn built_in() -> Self {
        let templates = covhound_prompts::TEMPLATES.iter();
        Self(templates.map(|&(name, text)| (name.into(), text.into())).collect())
    }

    /// Adds the built-in templates that are missing, as they are from a recording that an earlier
    /// release made.
    pub fn add_missing(&mut self) {
        for (name, text) in Self::built_in().0 {
            self.0.entry(name).or_insert(text);
        }
    }

    /// Each `.txt` file of the folder replaces the template of its name.
    pub fn replace_from(&mut self, folder: &Path) -> Result<()> {
        let names: Vec<_> = covhound_prompts::TEMPLATES.iter().map(|(name, _)| *name).collect();
        let mut has_replaced = false;
        for entry in std::fs::read_dir(folder).map_err(|error| unreadable(folder, error))? {
            let path = entry.map_err(|error| unreadable(folder, error))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with('.') || !name.ends_with(".txt") {
                continue;
            }
            if !names.contains(&name.as_str()) {
                return Err(bad_input!(
                    "{} is no prompt that covhound uses. The names are {}",
                    path.display(),
                    names.join(", ")
                ));
            }
            self.0.insert(name, read_template(&path)?);
            has_replaced = true;
        }
        if !has_replaced {
            return Err(bad_input!(
                "{} holds no prompt. The names are {}",
                folder.display(),
                names.join(", ")
            ));
        }
        Ok(())
    }
}

fn read_template(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
    let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(path.display()))?;
    let text = std::io::read_to_string(content).map_err(|error| unreadable(path, error))?;
    Ok(text.replace("\r\n", "\n"))
}

fn unreadable(path: &Path, error: std::io::Error) -> anyhow::Error {
    bad_input!("cannot read {}: {error}. Check --prompts", path.display())
}

/// The templates, compiled.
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
        let mut templates = templates.clone();
        templates.add_missing();
        for (name, text) in templates.0 {
            environment.add_template_owned(name, text).map_err(mistake)?;
        }
        Ok(Self(environment))
    }

    /// Fills in a template, whose `name` is given without its extension. What `facts` holds is
    /// inserted as text, and never read as a template.
    pub fn render(&self, name: &str, facts: &impl Serialize) -> Result<String> {
        let template = self.0.get_template(&format!("{name}.txt")).map_err(mistake)?;
        Ok(template.render(Serde(facts)).map_err(mistake)?.trim_end().to_owned())
    }
}
