//! Other tools' output as bundles. See `docs/importing.md`.
//!
//! `text` undoes how a file was saved. Each module of `formats` then reads the plain lines into
//! drafts, one for each run of its tool, and `merge` joins the drafts that are of one machine.

mod command;
mod date;
mod destination;
mod draft;
mod facts;
mod formats;
mod heading;
mod json;
mod limits;
mod line;
mod matrix;
mod merge;
mod metric;
mod parts;
mod prefix;
mod program;
#[cfg(test)]
mod properties;
mod refusal;
mod table;
mod text;
mod unread;
mod versions;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use crate::bundle::{self, Bundle, Document};
use crate::figures::{Pattern, notation, number};
use crate::profile;
use draft::{Draft, add_note};
use formats::Reader;
use heading::Headings;
use text::Text;

pub use date::parse as parse_date;
pub use destination::{Folder, Rounds};
pub use facts::{Facts, label_by_file, parse_runtime};
pub use program::results;

pub const STANDARD_INPUT: &str = "-";

/// What a file turned out to hold. What hipsight wrote is never changed.
pub enum Contents {
    Bundle(Box<Document>),
    /// The bundles of a report, or those pasted into a log.
    Embedded(Vec<Document>),
    /// Other tools' figures: one bundle, or one for each heading, device, version or setting in it.
    Foreign(Vec<Bundle>),
}

/// Reads a file of any format that `hipsight import` knows, and stores nothing. A foreign bundle's
/// `notes` say what the file lacks, and should be shown as warnings. With `patterns`, only their
/// figures are taken from another tool's output.
pub fn read(path: &Path, patterns: &[Pattern]) -> Result<Contents> {
    let is_piped = path == STANDARD_INPUT;
    let mut input: Box<dyn Read> =
        if is_piped { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
    let mut head = Vec::new();
    input.by_ref().take(profile::HEAD_BYTES as u64).read_to_end(&mut head)?;
    let whole = head.chain(input);
    if patterns.is_empty() && profile::is_trace(&head) {
        return foreign(vec![profile::read(whole, (!is_piped).then_some(path))?]);
    }
    // A file's size is known beforehand, so one that is too large is refused at once.
    let is_file = !is_piped && path.is_file();
    let text = if is_file { bundle::read_text(path)? } else { bundle::read_limited(whole)? };
    contents(&text, patterns)
}

fn contents(file: &str, patterns: &[Pattern]) -> Result<Contents> {
    let refusal = match bundle::parse(file) {
        Ok(bundle) => {
            return Ok(Contents::Bundle(Box::new(Document { bundle, json: file.into() })));
        }
        Err(refusal) => refusal,
    };
    if let Some(documents) = bundle::embedded(file) {
        return documents.map(Contents::Embedded);
    }
    if !patterns.is_empty() {
        return foreign(merge::by_machine(metric::drafts(file, patterns)?)?);
    }
    // A faulty bundle gets its reader's own message, not a guess at some other format.
    let is_braced = file.trim_start().starts_with('{') && file.trim_end().ends_with('}');
    let is_bundle = is_braced && pattern!(r#""schema"\s*:\s*-?\d"#).is_match(file);
    foreign_contents(file).map_err(|error| if is_bundle { refusal } else { error })
}

fn foreign_contents(file: &str) -> Result<Contents> {
    let streams = text::streams(file)?;
    let own = pasted_bundles(&streams)?;
    if !own.is_empty() {
        return Ok(Contents::Embedded(own));
    }
    let mut drafts = read_sections(file, &streams, &formats::READERS)?;
    if drafts.is_empty() {
        drafts = read_sections(file, &streams, &formats::LAST_RESORTS)?;
    }
    if !drafts.iter().any(Draft::has_measurement) {
        bail!(refusal::explain(file, &drafts));
    }
    let mut bundles = merge::by_machine(drafts)?;
    let unread = unread::parts(&streams, &bundles);
    if let Some(last) = bundles.last_mut() {
        unread.into_iter().for_each(|sentence| add_note(last, sentence));
    }
    foreign(bundles)
}

/// An id is a hash of the contents, and must not depend on a secret.
fn foreign(bundles: Vec<Bundle>) -> Result<Contents> {
    let as_stored = |bundle: Bundle| {
        let mut masked = serde_json::from_str(&bundle::to_json(&bundle)?)?;
        facts::name(&mut masked);
        Ok(masked)
    };
    bundles.into_iter().map(as_stored).collect::<Result<_>>().map(Contents::Foreign)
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

/// Reads under each heading apart, unless that loses a figure: then a heading was a line of a tool's
/// own output.
fn read_sections(file: &str, streams: &[Text], readers: &[Reader]) -> Result<Vec<Draft>> {
    let whole = read_with(readers, streams)?;
    let sections = text::sections(file).unwrap_or_default();
    if sections.iter().all(|section| section.headings == Headings::default()) {
        return Ok(whole);
    }
    let figures = |drafts: &[Draft]| -> usize {
        let results = drafts.iter().flat_map(|draft| &draft.bundle.results);
        results.map(|result| result.rounds.iter().map(Vec::len).sum::<usize>().max(1)).sum()
    };
    let apart = read_with(readers, &sections).ok().filter(|it| figures(it) >= figures(&whole));
    Ok(apart.map(|apart| with_shared_device(apart, &whole)).unwrap_or(whole))
}

/// People paste the lines that name the GPU once, above all their headings.
fn with_shared_device(mut apart: Vec<Draft>, whole: &[Draft]) -> Vec<Draft> {
    let mut devices = whole.iter().map(|draft| &draft.bundle.device).filter(|it| it.name.is_some());
    if let Ok(device) = devices.all_equal_value()
        && apart.iter().all(|draft| draft.bundle.device.name.is_none())
    {
        apart.iter_mut().for_each(|draft| draft.bundle.device = device.clone());
    }
    apart
}

fn read_streams(streams: &[Text]) -> Result<Vec<Draft>> {
    read_with(&formats::READERS, streams)
}

fn read_with(readers: &[Reader], streams: &[Text]) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    let mut results = 0;
    for stream in streams {
        let first = drafts.len();
        let mut found = |mut draft: Draft| {
            results += draft.bundle.results.len();
            draft.add_context(stream);
            drafts.push(draft);
            limits::RESULTS.check(results).and(limits::RUNS.check(drafts.len()))
        };
        readers.iter().try_for_each(|read| read(stream, &mut found))?;
        versions::add(&stream.lines, &mut drafts[first..]);
    }
    Ok(drafts)
}
