//! The languages of subjects.

use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    #[default]
    C,
    Cpp,
    Python,
}

impl Language {
    /// By the name of a file. What is no other is C.
    pub fn of(file: impl AsRef<Path>) -> Self {
        match file.as_ref().extension().and_then(|extension| extension.to_str()) {
            Some("cc" | "cpp" | "cxx" | "c++" | "C" | "hh" | "hpp" | "hxx") => Self::Cpp,
            Some("py") => Self::Python,
            _ => Self::C,
        }
    }

    /// C with C++ is C++.
    pub fn of_all(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        files.into_iter().map(Self::of).max().unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        ["C", "C++", "Python"][self as usize]
    }
}
