//! What each file of the last build was made from, so that the next build can skip it.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;

use super::output::Output;
use crate::store::{FEWEST_RUNS, seal, unseal};

const FILE: &str = ".hipsight/cache";
const GIT_IGNORE: &str = ".hipsight/.gitignore";

/// For each file, the hash of its inputs and its size.
pub type Stamps = BTreeMap<String, (u64, u64)>;

/// Reads the stamps and removes them, since they are wrong from the first write until the build is
/// done.
pub fn take(output: &Output) -> Result<Stamps> {
    let stamps = fs::read(output.folder().join(FILE)).ok().and_then(|bytes| unseal(&bytes));
    output.remove(FILE)?;
    Ok(stamps.unwrap_or_default())
}

pub fn put(output: &Output, runs: usize, stamps: &Stamps) -> Result<()> {
    if runs < FEWEST_RUNS {
        return output.remove(GIT_IGNORE);
    }
    output.write(GIT_IGNORE, b"/cache\n")?;
    output.write(FILE, &seal(stamps)?)
}
