//! The ways to arrange agents: which of them write tests, and how their drafts become one suite.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Architecture {
    /// One agent, with no examples
    SingleZeroShot,
    /// One agent, with examples
    SingleFewShot,
    /// One agent, with rules and examples
    SingleRules,
    /// An architect plans, and a generator writes tests from the plan
    Qaagent,
    /// Three architects with a generator each, and all their tests
    CollaborativeConcat,
    /// The same, less repeats and the tests that do not pass (runs the solution)
    CollaborativeValidate,
    /// The same, less the tests that the model drops
    CollaborativeLlm,
    /// The one suite of the three that covers the most lines (runs the solution)
    CompetitiveCoverage,
    /// The one that the model scores highest
    CompetitiveScorer,
    /// The one that the model ranks first
    CompetitiveSelector,
    /// Each of these that the input allows
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum GeneratorPrompt {
    /// Examples
    Standard,
    /// Rules and examples
    Rules,
}

fn name_of(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map_or(String::new(), |value| value.get_name().into())
}

/// The architects' prompts: chain of thought with examples and without, and ReAct. QAagent uses
/// only the first.
const ARCHITECTS: [&str; 3] = ["architect-few-shot", "architect-zero-shot", "architect-react"];

/// An agent that writes tests. Both fields name prompts.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Author {
    /// The architect whose plan it works from, if it has one.
    pub architect: Option<&'static str>,
    pub prompt: String,
}

impl Author {
    pub fn name(&self) -> String {
        self.architect
            .map_or(self.prompt.clone(), |architect| format!("{architect}-{}", self.prompt))
    }
}

/// An architecture with its generators' prompt. A single agent has no generator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variant {
    pub architecture: Architecture,
    generator: Option<GeneratorPrompt>,
}

impl Variant {
    /// Each architecture with each prompt, without repeats. [`Architecture::All`] leaves out those
    /// that run the solution if there is none.
    pub fn all(
        architectures: &[Architecture],
        generators: &[GeneratorPrompt],
        has_solutions: bool,
    ) -> Vec<Self> {
        let mut variants = Vec::new();
        for named in architectures {
            let is_all = *named == Architecture::All;
            let expanded =
                if is_all { Architecture::value_variants() } else { std::slice::from_ref(named) };
            for &architecture in expanded.iter().filter(|&&one| one != Architecture::All) {
                for &generator in generators {
                    let variant = Self::new(architecture, generator);
                    let is_left_out = is_all && variant.runs_solution() && !has_solutions;
                    if !is_left_out && !variants.contains(&variant) {
                        variants.push(variant);
                    }
                }
            }
        }
        variants
    }

    fn new(architecture: Architecture, generator: GeneratorPrompt) -> Self {
        use Architecture::{SingleFewShot, SingleRules, SingleZeroShot};
        let generator = match architecture {
            SingleZeroShot | SingleFewShot | SingleRules => None,
            _ => Some(generator),
        };
        Self { architecture, generator }
    }

    pub fn name(self) -> String {
        let generator =
            self.generator.map_or(String::new(), |prompt| format!("+{}", name_of(&prompt)));
        name_of(&self.architecture) + &generator
    }

    /// Whether it runs the implementation to filter or choose tests, and so is not black-box.
    pub fn runs_solution(self) -> bool {
        matches!(
            self.architecture,
            Architecture::CollaborativeValidate | Architecture::CompetitiveCoverage
        )
    }

    pub fn authors(self) -> Vec<Author> {
        let Some(generator) = self.generator else {
            return vec![Author { architect: None, prompt: name_of(&self.architecture) }];
        };
        let count = if self.architecture == Architecture::Qaagent { 1 } else { ARCHITECTS.len() };
        let prompt = format!("generator-{}", name_of(&generator));
        let author = |&architect| Author { architect: Some(architect), prompt: prompt.clone() };
        ARCHITECTS[..count].iter().map(author).collect()
    }

    /// The most calls that one problem can take: for each author a plan, two tries and a score.
    pub fn most_calls(self) -> usize {
        4 * self.authors().len()
    }
}
