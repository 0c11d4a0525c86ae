//! The weights that `ppo` starts from, and the files that hold weights.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use policy_core::Weights;

use super::features::FEATURE_SET;
use crate::sys::error::bad_input;
use crate::sys::outdir;

/// The built-in weights. training/README.md gives the command that makes them.
const SHIPPED: &[u8] = include_bytes!("shipped.weights");

#[derive(Clone, Debug, Default)]
pub enum Start {
    #[default]
    Shipped,
    /// Weights made from the seed. They favour whichever strategy has paid lately, and no more.
    Untrained,
    File(PathBuf, Box<Weights>),
}

impl Start {
    pub fn load(path: PathBuf) -> Result<Self> {
        let weights = read(&path).map_err(|cause| {
            bad_input!(
                "cannot use {} as weights: {cause}. Give a file that `covhound policy train` wrote",
                path.display()
            )
        })?;
        Ok(Self::File(path, weights.into()))
    }

    /// Returns `None` if the weights are to be made from the seed.
    pub fn weights(&self) -> Result<Option<Weights>> {
        Ok(match self {
            Self::Shipped => Some(Weights::load(SHIPPED)?),
            Self::Untrained => None,
            Self::File(_, weights) => Some(Weights::clone(weights)),
        })
    }
}

fn read(path: &Path) -> Result<Weights> {
    let mut bytes = Vec::new();
    // One byte more than any weights take is enough to reject a huge file without reading it all.
    File::open(path)?.take(Weights::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let weights = Weights::load(&bytes)?;
    ensure!(
        weights.feature_set() <= FEATURE_SET,
        "they were trained on features of a newer covhound"
    );
    Ok(weights)
}

/// Writes weights to a file. It refuses to replace a file that holds anything other than weights.
pub fn save_weights(weights: &Weights, path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|old| old.len() > 0) && read(path).is_err() {
        return Err(bad_input!(
            "{} exists and does not hold weights that this covhound reads. Choose another --out",
            path.display()
        ));
    }
    outdir::replace_file(path, weights.save(&mut [0; Weights::MAX_BYTES])?)
}
