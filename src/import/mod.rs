//! Other tools' output as bundles. See `docs/importing.md`.
//!
//! `text` undoes how a file was saved. Each module of `formats` then reads the plain lines into
//! drafts, one for each run of its tool, and `merge` joins the drafts that are of one machine.

/// A regular expression that ignores letter case, compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!("(?i)", $source)).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}

mod command;
mod date;
mod draft;
mod facts;
mod formats;
mod json;
mod limits;
mod line;
mod matrix;
mod merge;
mod notation;
mod number;
mod prefix;
mod program;
#[cfg(test)]
mod properties;
mod refusal;
mod table;
mod text;
mod unread;

use anyhow::{Result, bail, ensure};

use crate::bundle::{self, Bundle, Document};
use draft::{Draft, add_note};
use text::Text;

pub use date::parse as parse_date;
pub use facts::{Facts, parse_runtime};
pub use merge::as_rounds;
pub use notation::parse_number;
pub use program::results;

/// What a file turned out to hold.
pub enum Contents {
    /// Bundles that hipsight wrote, which are never changed.
    Own(Vec<Document>),
    /// Other tools' figures: one bundle, or one for each device, version or setting in it.
    Foreign(Vec<Bundle>),
}

/// Reads a file of any format that `hipsight import` knows, and stores nothing. A foreign bundle's
/// `notes` say what the file lacks, and should be shown as warnings.
pub fn contents(file: &str) -> Result<Contents> {
    if let Ok(bundle) = bundle::parse(file) {
        return Ok(Contents::Own(vec![Document { bundle, json: file.into() }]));
    }
    if let Some(documents) = bundle::embedded(file) {
        return documents.map(Contents::Own);
    }
    let streams = text::streams(file)?;
    let own = pasted_bundles(&streams)?;
    if !own.is_empty() {
        return Ok(Contents::Own(own));
    }
    let drafts = read_streams(&streams)?;
    if !drafts.iter().any(Draft::has_measurement) {
        bail!(refusal::explain(file, &drafts));
    }
    let mut bundles = merge::by_machine(drafts)?;
    let unread = unread::parts(&streams, &bundles);
    if let Some(last) = bundles.last_mut() {
        unread.into_iter().for_each(|sentence| add_note(last, sentence));
    }
    bundles.iter_mut().for_each(facts::name);
    Ok(Contents::Foreign(bundles))
}

/// hipsight's own bundles inside a fence, a quote or a log.
fn pasted_bundles(streams: &[Text]) -> Result<Vec<Document>> {
    let is_bundle = |value: &serde_json::Value| {
        value["schema"].is_number() && (value["id"].is_string() || value["results"].is_array())
    };
    let objects = streams.iter().flat_map(|stream| &stream.objects);
    objects
        .filter(|object| is_bundle(&object.value))
        .map(|object| {
            ensure!(!object.is_cut, "it is a hipsight bundle that is cut off or damaged");
            Document::parse(object.value.to_string())
        })
        .collect()
}

fn read_streams(streams: &[Text]) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    let mut results = 0;
    for stream in streams {
        let mut found = |mut draft: Draft| {
            results += draft.bundle.results.len();
            draft.add_context(stream);
            drafts.push(draft);
            limits::RESULTS.check(results).and(limits::RUNS.check(drafts.len()))
        };
        formats::READERS.iter().try_for_each(|read| read(stream, &mut found))?;
    }
    Ok(drafts)
}
