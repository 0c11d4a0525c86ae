//! The methods: each is a choice of who proposes inputs, what a model reads, and which tests are kept.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Search,
    /// The built-in search, and a model when that stalls.
    Assisted,
    PpoLlm,
    KsLlm,
    /// `KsLlm` on the reduced source.
    KsLlmPlus,
}

impl Method {
    pub const ALL: [Self; 5] =
        [Self::Search, Self::Assisted, Self::PpoLlm, Self::KsLlm, Self::KsLlmPlus];

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Assisted => "assisted",
            Self::PpoLlm => "ppo-llm",
            Self::KsLlm => "ks-llm",
            Self::KsLlmPlus => "ks-llm++",
        }
    }

    pub fn needs_model(self) -> bool {
        self != Self::Search
    }

    /// Only the model proposes inputs, and each unique one is kept as it is.
    pub fn is_model_only(self) -> bool {
        !matches!(self, Self::Search | Self::Assisted)
    }

    /// Whether a policy chooses among the eight strategies. Otherwise there is one fixed prompt.
    pub fn has_policy(self) -> bool {
        !matches!(self, Self::KsLlm | Self::KsLlmPlus)
    }

    /// Whether the model reads the source without what is safely removable.
    pub fn strips_source(self) -> bool {
        !matches!(self, Self::Search | Self::KsLlm)
    }

    /// Whether the model first rewrites the source's functions.
    pub fn rewrites_source(self) -> bool {
        matches!(self, Self::PpoLlm | Self::KsLlmPlus)
    }
}
