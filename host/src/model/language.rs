//! The languages of subjects.

use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    #[default]
    C,
    Cpp,
    Python,
}

fn extension(file: &Path) -> &str {
    file.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

impl Language {
    /// The language that a file's extension stands for. An unknown extension is taken for C.
    pub fn of(file: impl AsRef<Path>) -> Self {
        match extension(file.as_ref()) {
            "cc" | "cpp" | "CPP" | "cxx" | "c++" | "C" | "hh" | "hpp" | "hxx" => Self::Cpp,
            python if python.eq_ignore_ascii_case("py") => Self::Python,
            _ => Self::C,
        }
    }

    /// A note on which language a file is taken for, if the user may expect another.
    pub fn extension_note(file: &str) -> Option<String> {
        match (extension(Path::new(file)), Self::of(file)) {
            ("C", _) => Some(format!(
                "{file} is taken for C++, because that is what the extension `.C` means to gcc. If it is C, rename it to end in `.c`"
            )),
            ("c" | "h" | "i", _) | (_, Self::Cpp | Self::Python) => None,
            (_, Self::C) => Some(format!(
                "{file} is taken for C, because its extension is not that of C++ or Python"
            )),
        }
    }

    /// The language of a subject with these sources. A mix of C and C++ counts as C++.
    pub fn of_all(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        files.into_iter().map(Self::of).max().unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::C => "C",
            Self::Cpp => "C++",
            Self::Python => "Python",
        }
    }
}
