//! A run that was named on the command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::analysis::compare::pairing;
use crate::bundle::{self, Bundle, Document};

pub struct Run {
    pub document: Document,
    /// The bundle's own file, beside which its attachments lie.
    pub path: Option<PathBuf>,
}

impl Run {
    pub fn open(path: &Path) -> Result<Self> {
        let document = bundle::read_text(path).and_then(Document::parse);
        let document = document.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { document, path: Some(path.into()) })
    }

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
