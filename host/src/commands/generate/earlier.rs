//! Finds the suite whose tests a run of `gen` is to keep.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::options::{GenOptions, Renewal};
use crate::model::data_model::DataModel;
use crate::model::finding::Finding;
use crate::model::interface::Interface;
use crate::model::suite::{self, BuildSpec, Suite};
use crate::output::report::{self, RunContext};
use crate::output::stored;
use crate::sys::error::{bad_input, unless_bad_input};
use crate::sys::json;

/// The subfolder in which a run leaves the suite that it started from, so that it can be repeated.
pub const FOLDER: &str = "earlier";

pub struct Earlier {
    /// Its tests and its units are numbered by the sources of this run.
    pub suite: Suite,
    pub findings: Vec<Finding>,
    pub sources_have_changed: bool,
    /// The files for [`FOLDER`].
    pub copies: Vec<(String, Vec<u8>)>,
}

impl Earlier {
    /// It must already be settled whether the sources are a library. Unless the user has chosen, a
    /// suite is kept if it is of these sources, and they have been edited since.
    pub fn find(options: &mut GenOptions) -> Result<Option<Self>> {
        let is_demanded = matches!(options.renewal, Renewal::Keep(_));
        let folder = match &options.renewal {
            Renewal::Keep(Some(folder)) => folder.clone(),
            Renewal::Fresh => return Ok(None),
            _ if options.method.keeps_every_input() => return Ok(None),
            _ if options.out.join(suite::FILE_NAME).exists() => options.out.clone(),
            Renewal::Keep(None) => {
                options.notes.push("the output folder held no suite to keep".into());
                return Ok(None);
            }
            Renewal::KeepAfterEdits => return Ok(None),
        };
        let loaded = stored::load(&folder);
        let Some(mut suite) = (if is_demanded { Some(loaded?) } else { unless_bad_input(loaded)? })
        else {
            options
                .notes
                .push("the earlier suite is damaged, so none of its tests was kept".into());
            return Ok(None);
        };
        let base = stored::base_folder(&folder, &suite.subject.sources);
        let Some(old_units) = old_units(&suite.subject, &base, &options.spec) else {
            if is_demanded {
                return Err(bad_input!(
                    "the suite in {} tests other sources, or tests them in another way. Give `gen` its files too, or leave out --keep",
                    folder.display()
                ));
            }
            return Ok(None);
        };

        // A project that gains a file has been edited, but a longer list of files is another choice.
        let has_new_source = old_units.contains(&None);
        let is_package = suite.subject.python.is_some() && suite.subject.sources.len() > 1;
        let is_project = is_package || suite.subject.database.is_some();
        let sources_have_changed = suite.made_from.is_empty()
            || !suite.made_from.changed_files(&base).is_empty()
            || (has_new_source && is_project);
        if !sources_have_changed && !is_demanded {
            return Ok(None);
        }

        let context = RunContext::load(&folder).ok().flatten().unwrap_or_default();
        let copies = copies(&suite, &context, &base, &options.out)?;
        suite.renumber_units(&old_units);
        inherit(&mut options.spec, &suite);
        options.notes.extend(keep_data_model(&mut options.spec, &suite.subject));
        let sources_have_changed = sources_have_changed || has_new_source;
        Ok(Some(Self { suite, findings: context.findings, sources_have_changed, copies }))
    }
}

/// For each of the `new` sources, its index among the `old` ones if it is there. It returns `None`
/// unless the new ones have each old one that still exists, and are tested in the same way.
fn old_units(old: &BuildSpec, old_base: &Path, new: &BuildSpec) -> Option<Vec<Option<usize>>> {
    let real = |base: &Path, names: &[String]| -> Vec<Option<PathBuf>> {
        names.iter().map(|name| base.join(name).canonicalize().ok()).collect()
    };
    let old_paths = real(old_base, &old.sources);
    let new_paths = real(Path::new("."), &new.sources);
    let units: Vec<_> = new_paths
        .iter()
        .map(|path| old_paths.iter().position(|old| old.is_some() && old == path))
        .collect();

    // A database may drop a source that stays on the disk.
    let is_same_project = old
        .database
        .as_ref()
        .zip(new.database.as_ref())
        .is_some_and(|(old, new)| old.targets == new.targets);
    let has_all =
        is_same_project || old_paths.iter().all(|path| path.is_none() || new_paths.contains(path));
    let is_same_kind = old.python.is_some() || old.library.is_some() == new.library.is_some();
    (has_all && is_same_kind && units.iter().any(Option::is_some)).then_some(units)
}

/// The stubs and the registers must mean to the kept tests what they did.
fn inherit(spec: &mut BuildSpec, earlier: &Suite) {
    if let (Some(new), Some(old)) = (&mut spec.library, earlier.subject.library.clone()) {
        let Interface {
            stubs, units, has_plain_stubs, allocators, assertions, public_only, ..
        } = old;
        new.public_only |= public_only;
        new.units = units;
        new.has_plain_stubs = has_plain_stubs;
        // These settings are there to correct what the stubs do.
        if (&allocators, &assertions) == (&new.allocators, &new.assertions) {
            new.stubs = stubs;
        }
    }
    spec.mcdc |= earlier.subject.mcdc;
    spec.python.clone_from(&earlier.subject.python);
}

/// Under another data model the kept tests would get other results, although the code is the same.
/// So the suite's own stays, and the note that is returned tells how to get the project's.
fn keep_data_model(spec: &mut BuildSpec, earlier: &BuildSpec) -> Option<String> {
    // Where no database has given a data model, the user's flags do, and those may change at any time.
    if spec.cross_compiler.is_empty() {
        spec.cross_compiler.clone_from(&earlier.cross_compiler);
    }
    if spec.cross_compiler.is_empty() {
        return None;
    }
    let [wanted, kept] = [spec.data_model, earlier.data_model]
        .map(|model| model.unwrap_or(DataModel::HOST).with_flags(&spec.flags));
    spec.data_model = Some(kept);
    (kept != wanted).then(|| {
        format!("the kept tests were made with another data model than this build would have, which is {wanted}. Use --fresh to get that")
    })
}

fn copies(
    suite: &Suite,
    context: &RunContext,
    base: &Path,
    out: &Path,
) -> Result<Vec<(String, Vec<u8>)>> {
    let suite = Suite::new(suite.subject.clone(), suite.tests.clone(), suite.made_from.clone());
    let way_back = pathdiff::diff_paths(base.canonicalize()?, out.canonicalize()?.join(FOLDER));
    let report = serde_json::json!({"format": report::FORMAT, "base": way_back, "findings": context.findings});
    Ok(vec![
        (format!("{FOLDER}/{}", suite::FILE_NAME), json::pretty(&suite)?),
        (format!("{FOLDER}/{}", report::FILE_NAME), json::pretty(&report)?),
    ])
}
