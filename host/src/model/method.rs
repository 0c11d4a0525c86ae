//! The methods. Each is a choice of who proposes inputs, what a model reads, and which tests are
//! kept. docs/models.md describes them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The built-in search alone.
    Search,
    /// The built-in search, and a model when that stalls.
    Assisted,
    /// A policy chooses which of eight prompts a model gets, as in the PPO-LLM paper.
    PpoLlm,
    /// That paper's baseline, which gives a model one fixed prompt.
    KsLlm,
    /// `KsLlm` on the reduced source.
    KsLlmPlus,
    /// One prompt of the boundary-value study.
    OnePrompt { aims_at_boundaries: bool, names_a_count: bool },
    /// Samples a domain at random.
    Random,
    /// Samples near the boundaries that a classifier has learnt.
    Mlbva,
}

/// What the default method searches for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Objective {
    /// Every line and branch, in the smallest suite
    Branches,
    /// Every line and branch, and as many mutants as up to twice the tests can kill
    #[default]
    Balanced,
    /// Every line and branch, and two tests for each condition that show it to matter (MC/DC)
    Mcdc,
    /// Every line, branch and mutant, in the strongest suite
    Mutants,
}

impl Method {
    pub const ALL: [Self; 11] = [
        Self::Search,
        Self::Assisted,
        Self::PpoLlm,
        Self::KsLlm,
        Self::KsLlmPlus,
        Self::OnePrompt { aims_at_boundaries: true, names_a_count: false },
        Self::OnePrompt { aims_at_boundaries: false, names_a_count: false },
        Self::OnePrompt { aims_at_boundaries: true, names_a_count: true },
        Self::OnePrompt { aims_at_boundaries: false, names_a_count: true },
        Self::Random,
        Self::Mlbva,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Assisted => "assisted",
            Self::PpoLlm => "ppo-llm",
            Self::KsLlm => "ks-llm",
            Self::KsLlmPlus => "ks-llm++",
            Self::OnePrompt { aims_at_boundaries: true, names_a_count: false } => "boundary-llm",
            Self::OnePrompt { aims_at_boundaries: false, names_a_count: false } => "general-llm",
            Self::OnePrompt { aims_at_boundaries: true, names_a_count: true } => "boundary-llm-n",
            Self::OnePrompt { aims_at_boundaries: false, names_a_count: true } => "general-llm-n",
            Self::Random => "random",
            Self::Mlbva => "mlbva",
        }
    }

    pub fn needs_model(self) -> bool {
        self != Self::Search && !self.samples()
    }

    /// Whether it draws its inputs from a domain.
    pub fn samples(self) -> bool {
        matches!(self, Self::Random | Self::Mlbva)
    }

    /// Whether each unique input becomes a test as it is, as in the papers. The built-in generators
    /// then propose nothing.
    pub fn keeps_every_input(self) -> bool {
        !matches!(self, Self::Search | Self::Assisted)
    }

    /// Whether it is done after one episode.
    pub fn has_one_round(self) -> bool {
        self.samples() || matches!(self, Self::OnePrompt { .. })
    }

    /// Whether a policy chooses among the eight strategies.
    pub fn has_policy(self) -> bool {
        matches!(self, Self::Search | Self::Assisted | Self::PpoLlm)
    }

    /// Whether the model reads the source without what is safely removable.
    pub fn strips_source(self) -> bool {
        self == Self::Assisted || self.rewrites_source()
    }

    /// Whether the model first rewrites the source's functions.
    pub fn rewrites_source(self) -> bool {
        matches!(self, Self::PpoLlm | Self::KsLlmPlus)
    }
}
