//! `--metric`: finds a figure in any text, and refuses one that it cannot read with certainty.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use regex::bytes::{Captures, Regex, RegexBuilder};

use super::notation::{Notation, Printed};
use super::number::is_valid;
use super::sampler::Sampler;
use super::scan::excerpt;
use super::spelled::{Conversion, Spelled};
use super::{OWN_RESULTS, SUITE};
use crate::bundle::{Measurement, MetricPattern, Status};

/// The name of the group that may capture a figure's unit.
const UNIT_GROUP: &str = "unit";

#[derive(Clone)]
pub struct Pattern {
    pub stored: MetricPattern,
    pub(super) regex: Regex,
    /// The number of the group around the figure.
    group: usize,
}

impl FromStr for Pattern {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text.parse()?)
    }
}

/// `^` and `$` match at each line. It must have a group.
pub(super) fn compile(pattern: &str) -> Result<Regex> {
    let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build()?;
    ensure!(regex.captures_len() > 1, NEEDS_GROUP);
    Ok(regex)
}

const NEEDS_GROUP: &str = "the pattern needs a group around the figure, as in `time: ([0-9.]+)`";

impl Pattern {
    pub fn new(stored: MetricPattern) -> Result<Self> {
        let name = stored.name.as_str();
        ensure!(!OWN_RESULTS.contains(&name), "hipsight measures `{name}`: choose another name");
        let regex = compile(&stored.pattern)?;
        let group = regex.capture_names().skip(1).position(|name| name != Some(UNIT_GROUP));
        Ok(Self { group: group.context(NEEDS_GROUP)? + 1, regex, stored })
    }

    /// Its result, without samples.
    pub fn result(&self) -> Measurement {
        Measurement::new(SUITE, &self.stored.name).with_unit(&self.stored.unit, self.stored.better)
    }

    /// Fails its `result` if nothing matched. `explained` may add to the sentence that says so.
    pub fn require_match(&self, result: &mut Measurement, explained: impl Fn(String) -> String) {
        if result.status == Status::Ok && result.rounds.is_empty() {
            let sentence = format!("`{}` matches nothing in the output", self.stored.pattern);
            result.status = Status::Failed;
            result.reason = Some(explained(sentence));
        }
    }
}

/// What a pattern has matched in the texts of one round.
pub(super) struct Matches<'a> {
    pattern: &'a Pattern,
    spelled: Spelled,
    pub notation: Notation,
    samples: Sampler<(Printed, Conversion)>,
    /// The first match whose value depends on the notation, with its line.
    ambiguous: Option<(Printed, String)>,
    /// Why the first match that failed did so.
    fault: Option<String>,
}

impl<'a> Matches<'a> {
    pub fn new(pattern: &'a Pattern, notation: Notation, seed: u64) -> Self {
        let spelled = Spelled::new(&pattern.stored.unit);
        Self {
            pattern,
            spelled,
            notation,
            samples: Sampler::new(seed),
            ambiguous: None,
            fault: None,
        }
    }

    pub fn add(&mut self, text: &[u8], found: &Captures) {
        let Some(group) = found.get(self.pattern.group).filter(|_| self.fault.is_none()) else {
            return;
        };
        let unit = found.name(UNIT_GROUP).map(|unit| String::from_utf8_lossy(unit.as_bytes()));
        if let Err(error) = self.read(text, group.range(), unit.as_deref()) {
            self.fault = Some(format!("{error}, in the line: {}", excerpt(text, group.start())));
        }
    }

    fn read(&mut self, text: &[u8], group: Range<usize>, unit: Option<&str>) -> Result<()> {
        let (number, conversion) = self.spelled.read(text, group.clone(), unit)?;
        let printed = self.notation.read(&number)?;
        let stated = &self.pattern.stored.unit;
        ensure!(
            is_valid(conversion.apply(printed.value), self.spelled.is_positive),
            "the figure is {number}, which no measurement in {stated} gives"
        );
        if printed.is_ambiguous() && self.ambiguous.is_none() {
            self.ambiguous = Some((printed, excerpt(text, group.start)));
        }
        self.samples.add((printed, conversion));
        Ok(())
    }

    /// Its result. That has no rounds if nothing matched. The error is about the notation, and so no
    /// fault of what was measured.
    pub fn finish(&mut self) -> Result<Measurement> {
        let result = self.pattern.result();
        if let Some(reason) = self.fault.take() {
            return Ok(Measurement { status: Status::Failed, reason: Some(reason), ..result });
        }
        let line = self.ambiguous.as_ref().map(|(_, line)| format!(", in the line: {line}"));
        let doubt =
            |error| anyhow!("--metric {}: {error}{}", result.name, line.unwrap_or_default());
        let notation = &mut self.notation;
        let samples = notation.check().and_then(|()| {
            self.samples
                .take(|(printed, conversion)| Ok(conversion.apply(notation.decide(printed)?)))
        });
        let samples = samples.map_err(doubt)?;
        Ok(Measurement {
            rounds: Vec::from_iter(Some(samples).filter(|it| !it.is_empty())),
            ..result
        })
    }
}
