//! The runtime libraries that are really mapped into this process.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::system::name;
use super::{Facts, known};

const SIMULATOR: &str = "rocjitsu";
const NAMES: [&str; 8] =
    ["amdhip64", "hsa-runtime64", "hsakmt", "amd_comgr", "hiprtc", "cuda", "nvrtc", SIMULATOR];

/// The path of each mapped runtime library, by name. `overlay` is included whatever its file name.
fn mapped(overlay: Option<&Path>) -> BTreeMap<String, PathBuf> {
    let overlay = overlay.and_then(|path| fs::canonicalize(path).ok());
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let paths = maps.lines().filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])));
    paths
        .filter_map(|path| {
            let file = name(&path);
            let usual = NAMES.into_iter().find(|name| file.starts_with(&format!("lib{name}.so")));
            let name = usual.or((Some(&path) == overlay.as_ref()).then_some("overlay"))?;
            Some((name.to_owned(), path))
        })
        .collect()
}

/// Whether rocjitsu is loaded. Its library is the only sign, as it reports a real GPU's properties.
pub fn is_simulated() -> bool {
    mapped(None).contains_key(SIMULATOR)
}

/// The path and hash of each library that `recorded` does not have yet.
pub fn facts(overlay: Option<&Path>, recorded: &Facts) -> Facts {
    let entries = mapped(overlay).into_par_iter().flat_map_iter(|(name, path)| {
        let key = format!("lib.{name}.path");
        let shown = path.display().to_string();
        if recorded.get(&key) == Some(&shown) {
            return Facts::new();
        }
        known([(key, Some(shown)), (format!("lib.{name}.sha256"), sha256(&path))])
    });
    entries.collect()
}

fn sha256(path: &Path) -> Option<String> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(path).ok()?);
    let mut hash = Sha256::new();
    while let block @ [_, ..] = reader.fill_buf().ok()? {
        let length = block.len();
        hash.update(block);
        reader.consume(length);
    }
    Some(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
