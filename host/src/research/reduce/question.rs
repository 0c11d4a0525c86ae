//! The prompt that asks a model to shorten a function, and the reading of its reply.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::frontend::SourceEditor;
use crate::model::document::{Document, Fragment, filled_lines};
use crate::services::llm::{Object, Prompts, Question, schema};

const SYSTEM_PROMPT: &str = "rewriter";
const USER_PROMPT: &str = "rewrite";

/// The variables that the two templates can use.
#[derive(Default, Serialize)]
pub struct TemplateVariables {
    pub name: String,
    pub function: String,
    pub dependencies: Vec<String>,
    pub count: u64,
    pub rejected: Vec<Rejected>,
}

/// An earlier proposal, shown to the model so that it can do better.
#[derive(Clone, Serialize)]
pub struct Rejected {
    pub code: String,
    pub reason: String,
}

pub struct Proposal {
    pub code: String,
    /// How good the model thinks it is. The best is tried first.
    pub score: f64,
}

impl TemplateVariables {
    /// Renders the question. While that takes more than `room` tokens, rejected proposals are left
    /// out, and then the longest dependencies.
    pub fn fit(mut self, prompts: &Prompts, room: u64) -> Result<Question> {
        let proposal = schema::object([
            ("code", schema::plain("string")),
            ("score", schema::plain("integer")),
        ]);
        let schema =
            schema::object([("rewrites", schema::list_of_exactly(self.count as usize, proposal))]);
        loop {
            let question = Question {
                system: prompts.render(SYSTEM_PROMPT, &self)?,
                user: prompts.render(USER_PROMPT, &self)?,
                schema: schema.clone(),
            };
            let longest =
                (0..self.dependencies.len()).max_by_key(|&at| self.dependencies[at].len());
            if question.tokens() <= room {
                return Ok(question);
            } else if self.rejected.len() > 1 {
                self.rejected.pop();
            } else if let Some(longest) = longest {
                self.dependencies.remove(longest);
            } else {
                return Ok(question);
            }
        }
    }
}

impl Proposal {
    /// Reads one object of a reply, without the comments or the Markdown fence in its code.
    pub fn read(editor: &dyn SourceEditor, object: &Object) -> Option<Self> {
        let lines = object.get("code")?.as_str()?.split(['\n', '\r']);
        let unfenced = lines.filter(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n");
        let code = editor.compact(&editor.without_comments(unfenced.as_bytes()));
        filled_lines(&code).next()?;
        Some(Self {
            code: String::from_utf8_lossy(&code).trim().to_owned(),
            score: object.get("score").and_then(Value::as_f64).unwrap_or(0.0),
        })
    }
}

pub fn code_of(editor: &dyn SourceEditor, document: &Document, fragment: &Fragment) -> String {
    let code = editor.compact(&document.text[fragment.bytes.clone()]);
    String::from_utf8_lossy(&code).trim_end().to_owned()
}

/// What a model must see to understand a function: the declarations that it needs, directly or
/// through others, and the headings of the functions that it calls.
pub fn dependencies(
    editor: &dyn SourceEditor,
    documents: &[Document],
    function: &Fragment,
) -> Vec<String> {
    let used = names_used_by(function, documents);
    let used_code = |fragments_of: fn(&Document) -> &[Fragment]| {
        let mut code = Vec::new();
        for document in documents {
            let fragments = fragments_of(document).iter().filter(|each| defines_any(each, &used));
            code.extend(fragments.map(|fragment| code_of(editor, document, fragment)));
        }
        code
    };
    let mut dependencies = used_code(|document| &document.outline.declarations);
    dependencies.extend(used_code(|document| &document.outline.prototypes));
    for callee in used_code(|document| &document.outline.functions) {
        let heading = callee.split('{').next().unwrap_or_default();
        dependencies.push(format!("{};", heading.trim()));
    }
    dependencies
}

fn defines_any(fragment: &Fragment, names: &BTreeSet<String>) -> bool {
    fragment.names.iter().any(|name| names.contains(name))
}

/// The names in a function, then the names in their declarations, and so on.
fn names_used_by(function: &Fragment, documents: &[Document]) -> BTreeSet<String> {
    let mut used = function.uses.clone();
    loop {
        let count_before = used.len();
        for declaration in documents.iter().flat_map(|document| &document.outline.declarations) {
            if defines_any(declaration, &used) {
                used.extend(declaration.uses.iter().cloned());
            }
        }
        if used.len() == count_before {
            used.remove(function.name());
            return used;
        }
    }
}

/// Renders the templates once, so that a mistake in a user's template shows before any work is done.
pub fn try_prompts(prompts: &Prompts) -> Result<()> {
    let variables = TemplateVariables {
        dependencies: vec![String::new()],
        rejected: vec![Rejected { code: String::new(), reason: String::new() }],
        ..TemplateVariables::default()
    };
    for name in [SYSTEM_PROMPT, USER_PROMPT] {
        prompts.render(name, &variables)?;
    }
    Ok(())
}
