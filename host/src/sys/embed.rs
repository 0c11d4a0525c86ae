//! Files of the package that are built into the binary.

/// Pairs the name of each file with its text. The folder is given from that of the package.
macro_rules! embed {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $folder, "/", $name)))),*]
    };
}

pub(crate) use embed;
