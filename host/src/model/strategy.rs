//! The eight ways to propose inputs, which are the policy's actions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    BoundaryValues,
    BranchExplorer,
    EdgeCases,
    ErrorPaths,
    LoopBounds,
    DataTypes,
    Paths,
    Fuzz,
}

impl Strategy {
    /// In the order of the policy's actions.
    pub const ALL: [Self; policy_core::ACTIONS] = [
        Self::BoundaryValues,
        Self::BranchExplorer,
        Self::EdgeCases,
        Self::ErrorPaths,
        Self::LoopBounds,
        Self::DataTypes,
        Self::Paths,
        Self::Fuzz,
    ];

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::BoundaryValues => "bva",
            Self::BranchExplorer => "bce",
            Self::EdgeCases => "ech",
            Self::ErrorPaths => "epe",
            Self::LoopBounds => "lbt",
            Self::DataTypes => "dts",
            Self::Paths => "pcm",
            Self::Fuzz => "fuzz",
        }
    }

    /// What its name stands for.
    pub fn description(self) -> &'static str {
        match self {
            Self::BoundaryValues => "boundary values",
            Self::BranchExplorer => "branch explorer",
            Self::EdgeCases => "edge cases",
            Self::ErrorPaths => "error paths",
            Self::LoopBounds => "loop bounds",
            Self::DataTypes => "data types",
            Self::Paths => "paths",
            Self::Fuzz => "random changes",
        }
    }
}
