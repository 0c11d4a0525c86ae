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

    /// Its name on the command line and in files, and what it stands for.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::BoundaryValues => ("bva", "boundary values"),
            Self::BranchExplorer => ("bce", "branch explorer"),
            Self::EdgeCases => ("ech", "edge cases"),
            Self::ErrorPaths => ("epe", "error paths"),
            Self::LoopBounds => ("lbt", "loop bounds"),
            Self::DataTypes => ("dts", "data types"),
            Self::Paths => ("pcm", "paths"),
            Self::Fuzz => ("fuzz", "random changes"),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }
}
