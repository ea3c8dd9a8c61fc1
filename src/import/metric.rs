//! `--metric`: the figures that the user's patterns find in text of any kind.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::draft::Draft;
use super::text::{self, Text};
use super::versions;
use crate::bundle::{Measurement, Status, keys};
use crate::figures::notation::Notation;
use crate::figures::{Notations, Pattern, Reader};

const TOOL: &str = "--metric";

/// A draft for each heading that has a match under it. The patterns see the file as it is, so that
/// they match what they would in the program's own output.
pub fn drafts(file: &str, patterns: &[Pattern]) -> Result<Vec<Draft>> {
    let (whole, notations) = read(file, patterns, &Notations::new())?;
    if whole.iter().all(|result| result.rounds.is_empty()) {
        let reasons =
            whole.iter().filter_map(|it| Some(format!("{}: {}", it.name, it.reason.as_ref()?)));
        bail!("no measurement found. {}", reasons.format(". "));
    }
    let sections = text::sections(file)?;
    let parts = sections.chunk_by(|a, b| a.headings == b.headings).collect_vec();
    // A failure names its line, which is counted from the start of the text that was read.
    if parts.len() == 1 || whole.iter().any(|result| result.status == Status::Failed) {
        return Ok(vec![draft(
            whole,
            patterns,
            parts.first().copied().filter(|_| parts.len() == 1),
        )]);
    }
    let lines = text::lines(file).collect_vec();
    let starts = parts.iter().skip(1).map(|part| part[0].lines[0].number - 1);
    let bounds = [0].into_iter().chain(starts).chain([lines.len()]).tuple_windows();
    let mut drafts = Vec::new();
    for (part, (start, end)) in parts.iter().zip(bounds) {
        let (mut results, _) = read(&lines[start..end].concat(), patterns, &notations)?;
        results.retain(|result| !result.rounds.is_empty());
        drafts.extend((!results.is_empty()).then(|| draft(results, patterns, Some(part))));
    }
    Ok(drafts)
}

fn read(
    text: &str,
    patterns: &[Pattern],
    known: &Notations,
) -> Result<(Vec<Measurement>, Notations)> {
    let mut reader = Reader::new(patterns, None, known, &Notation::printed(true), 0);
    reader.read(text.as_bytes())?;
    let (mut results, _, notations) = reader.finish()?;
    for (pattern, result) in patterns.iter().zip(&mut results) {
        pattern.require_match(result, |sentence| sentence);
    }
    Ok((results, notations))
}

fn draft(results: Vec<Measurement>, patterns: &[Pattern], part: Option<&[Text]>) -> Draft {
    let mut draft = Draft::new(TOOL);
    draft.bundle.source.tool = None;
    results.into_iter().for_each(|result| draft.add(result));
    for Pattern { stored, .. } in patterns {
        draft.set_fact(&format!("{}{}", keys::METRIC, stored.name), &stored.pattern);
    }
    for text in part.unwrap_or_default() {
        draft.headings.clone_from(&text.headings);
        versions::add(&text.lines, std::slice::from_mut(&mut draft));
    }
    draft
}
