//! A run that was named on the command line.

use std::path::PathBuf;

use crate::analysis::compare::pairing;
use crate::bundle::{Bundle, Document};

pub struct Run {
    pub document: Document,
    /// The bundle's own file, beside which its attachments lie.
    pub path: Option<PathBuf>,
}

impl Run {
    pub fn bundle(&self) -> &Bundle {
        &self.document.bundle
    }
}

/// Each run's bundle, with the results of logs paired, and the text that it came from.
pub fn unpack(runs: impl IntoIterator<Item = Run>) -> (Vec<Bundle>, Vec<String>) {
    let (mut bundles, sources): (Vec<_>, _) =
        runs.into_iter().map(|run| (run.document.bundle, run.document.json)).unzip();
    pairing::pair(&mut bundles);
    (bundles, sources)
}
