//! One run of a tool, while a format's reader fills it in.

use std::collections::{BTreeSet, HashMap};

use super::command::Options;
use super::date::{self, Date};
use super::heading::Headings;
use super::json::Object;
use super::limits;
use super::line::{Line, excerpt};
use super::number::{Unit, is_valid};
use super::text::Text;
use crate::bundle::{Better, Bundle, Measurement, SCHEMA, Source, SourceKind, Status};

/// A damaged file can have a fault on every line, and the first few are enough.
const MAX_NOTES: usize = 20;
const MAX_FACTS: usize = 1000;

pub const TOKENS_PER_S: Unit = Unit::new("tokens/s", Better::Higher);

pub struct Draft {
    /// The tool's name, without its version.
    pub tool: &'static str,
    /// The MPI rank or host that printed it.
    pub rank: Option<String>,
    pub headings: Headings,
    /// An id may come more than once in `results`: `merge` makes rounds of those.
    pub bundle: Bundle,
    /// The options of its command that may change its figures. If a reader sets none, all do.
    pub options: Option<Options>,
    /// Of each id that takes samples.
    places: HashMap<String, Place>,
    round: usize,
}

struct Place {
    /// In `results`.
    index: usize,
    /// The last round that gave it a sample.
    round: Option<usize>,
}

/// A quantity with no figure yet, in the unit that it is stored in.
#[derive(Clone)]
pub struct Quantity {
    case: Measurement,
    unit: Unit,
}

impl Quantity {
    /// `unit` is the one that its figures are printed in.
    pub fn new(case: Measurement, unit: Unit) -> Self {
        Self { case: case.with_unit(unit.name, unit.better), unit }
    }

    /// Says that the tool had reduced its samples to a `peak`, a `mean` or the like.
    pub fn reduced_to(mut self, aggregate: &str) -> Self {
        self.case.aggregate = Some(aggregate.into());
        self
    }

    /// With its one figure. A time or a bandwidth of zero means that the measurement failed.
    pub fn measured(self, printed: f64) -> Measurement {
        let value = self.unit.convert(printed);
        if is_valid(value, !self.unit.may_be_zero) {
            Measurement { rounds: vec![vec![value]], ..self.case }
        } else {
            self.failed(&format!("the figure is {printed}"))
        }
    }

    pub fn failed(self, reason: &str) -> Measurement {
        without_figure(self.case, Status::Failed, reason)
    }

    pub fn skipped(self, reason: &str) -> Measurement {
        without_figure(self.case, Status::Skipped, reason)
    }
}

/// Tells apart the cases that a tool lists twice in one run, which are not each other's repeats.
#[derive(Default)]
pub struct Instances(HashMap<String, usize>);

impl Instances {
    /// The second case of an id gets the param `instance=2`, and so on.
    pub fn number(&mut self, case: Measurement) -> Measurement {
        match *self.0.entry(case.id()).and_modify(|count| *count += 1).or_insert(1) {
            1 => case,
            count => case.with_param("instance", count),
        }
    }
}

pub fn without_figure(case: Measurement, status: Status, reason: &str) -> Measurement {
    Measurement { status, reason: Some(reason.into()), ..case }
}

impl Draft {
    pub fn new(tool: &'static str) -> Self {
        let source =
            Source { kind: SourceKind::Imported, tool: Some(tool.into()), ..Source::default() };
        let bundle = Bundle { schema: SCHEMA, source, ..Bundle::default() };
        Self {
            tool,
            rank: None,
            headings: Headings::default(),
            bundle,
            options: None,
            places: HashMap::new(),
            round: 0,
        }
    }

    pub fn add(&mut self, result: Measurement) {
        // One more than the limit is enough to have the file refused.
        if self.bundle.results.len() <= limits::RESULTS.most {
            // Revisions count changes to hipsight's methods, not to another program's.
            self.bundle.results.push(Measurement { revision: None, ..result });
        }
    }

    /// Adds a repetition from the same process, which is a sample of its round and not a round.
    pub fn add_sample(&mut self, result: Measurement) {
        let results = &mut self.bundle.results;
        if results.len() > limits::RESULTS.most {
            return;
        }
        let first = Place { index: results.len(), round: None };
        let place = self.places.entry(result.id()).or_insert(first);
        let starts_round =
            !result.rounds.is_empty() && place.round.replace(self.round) != Some(self.round);
        let is_same_kind = |earlier: &&mut Measurement| {
            earlier.unit == result.unit && earlier.better == result.better
        };
        let Some(earlier) = results.get_mut(place.index).filter(is_same_kind) else {
            return self.add(result);
        };
        match earlier.rounds.last_mut().filter(|_| !starts_round) {
            Some(samples) => samples.extend(result.rounds.into_iter().flatten()),
            None => earlier.rounds.extend(result.rounds),
        }
        if result.status == Status::Failed {
            earlier.status = result.status;
            earlier.reason = result.reason;
        }
    }

    /// Makes the samples that follow another round.
    pub fn next_round(&mut self) {
        self.round += 1;
    }

    pub fn set_version(&mut self, version: &str) {
        let version = version.trim_start_matches(['v', 'V']);
        self.bundle.source.tool = Some(format!("{} {version}", self.tool));
    }

    pub fn set_date(&mut self, date: Date) {
        self.bundle.started = Some(date.moment);
        if !date.has_zone {
            self.note("The file's time has no known zone, and is read as UTC.".into());
        }
    }

    /// A date that may be spelled in an order which cannot be told.
    pub fn set_printed_date(&mut self, printed: &str) {
        match date::year_first(printed) {
            Some(date) => self.set_date(date),
            None => self.note(format!("The date {printed:?} is ambiguous; give it with --date.")),
        }
    }

    pub fn set_platform(&mut self, platform: &str) {
        self.bundle.runtime.platform = Some(platform.to_ascii_lowercase());
    }

    /// A run over several kinds of GPU is named after them all.
    pub fn set_gpus(&mut self, names: &[&str]) {
        if !names.is_empty() {
            let kinds = Vec::from_iter(BTreeSet::from_iter(names.iter().copied()));
            self.bundle.device.name = Some(kinds.join(" + "));
            self.set_fact("gpu.count", &names.len().to_string());
        }
    }

    /// From CUDA's own numbering, in which 12040 is 12.4.
    pub fn set_cuda_version(&mut self, number: u32) {
        self.bundle.runtime.platform = Some("cuda".into());
        self.bundle.runtime.version = Some(format!("{}.{}", number / 1000, number % 1000 / 10));
    }

    pub fn set_fact(&mut self, key: &str, value: &str) {
        if self.bundle.environment.len() < MAX_FACTS {
            self.bundle.environment.insert(key.into(), value.into());
        }
    }

    /// One of the tool's own settings. `merge` lists the tools that have any.
    pub fn set_setting(&mut self, name: &str, value: &str) {
        self.set_fact(&format!("{}.{name}", self.tool.to_lowercase()), value);
    }

    /// The kernel that a library chose for `case`. A slowdown often comes with another one.
    pub fn set_solution(&mut self, case: &Measurement, solution: &str) {
        let id = case.id();
        self.set_fact(
            &format!("solution.{}", id.split_once('/').map_or(&*id, |(_, rest)| rest)),
            solution,
        );
    }

    pub fn note(&mut self, sentence: String) {
        add_note(&mut self.bundle, sentence);
    }

    /// Says what is missing, and marks the run as partial.
    pub fn lacks(&mut self, sentence: String) {
        self.bundle.run.partial = true;
        self.note(sentence);
    }

    pub fn note_if_cut(&mut self, object: &Object) {
        if object.is_cut {
            self.lacks(format!("The JSON that starts at line {} is cut off.", object.line));
        }
    }

    pub fn leave_out(&mut self, line: &Line) {
        let number = line.number;
        let text = excerpt(&line.flat);
        self.lacks(format!("Line {number} is cut off or garbled, and was left out: {text}"));
    }

    /// Whether anything was measured or checked. Errors and waived cases alone are no run.
    pub fn has_measurement(&self) -> bool {
        let counts = |result: &Measurement| {
            !result.rounds.is_empty() || (result.is_check() && result.status != Status::Skipped)
        };
        self.bundle.results.iter().any(counts)
    }

    /// Takes what the log around the output says: who printed it, when, and why it stopped.
    pub fn add_context(&mut self, text: &Text) {
        self.rank.clone_from(&text.rank);
        self.headings.clone_from(&text.headings);
        self.options.get_or_insert_with(|| text.options.clone());
        if let Some(date) =
            text.started.filter(|_| self.bundle.started.is_none() && self.has_measurement())
        {
            self.set_date(date);
        }
        if let Some(fault) = &text.fault
            && (self.bundle.run.partial || !self.has_measurement())
        {
            self.note(format!("The log says: {fault}"));
        }
    }
}

pub fn add_note(bundle: &mut Bundle, sentence: String) {
    if bundle.notes.len() < MAX_NOTES && !bundle.notes.contains(&sentence) {
        bundle.notes.push(sentence);
    }
}
