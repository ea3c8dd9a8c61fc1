//! The archive as the site sees it: with the runs' files, and the colours of series.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::address;
use crate::analysis::history::Archive;
pub use crate::analysis::history::Series;
use crate::analysis::history::bisection::{self, Bisection};
use crate::analysis::problems::{Assessment, Incident, Problem};
use crate::bundle::Bundle;
use crate::chart::Palette;
use crate::config::{Config, Note};
use crate::store::{Record, Stored};

/// Any further problem has a report only from `report --problem`.
const MOST_REPORTS: usize = 300;

pub struct Site<'a> {
    pub archive: &'a Archive<'a>,
    pub assessment: &'a Assessment<'a>,
    pub config: &'a Config,
    pub smallest_change: f64,
    /// Oldest first.
    pub runs: Vec<Run<'a>>,
    pub series: &'a [Series<'a>],
    /// Each experiment's id and variants.
    pub experiments: &'a [(&'a str, Vec<&'a Record>)],
    /// Oldest first.
    pub bisections: Vec<Bisection<'a>>,
    /// The problems that have a report, by id. First come those that lead an incident.
    pub reports: IndexMap<&'a str, &'a Problem<'a>>,
    /// How many incidents are open.
    pub incidents: usize,
    /// By the id of a run, the problems that it was the first to show.
    starts: HashMap<&'a str, Vec<&'a Problem<'a>>>,
    /// What was wrong with files in the results folder.
    pub faults: Vec<String>,
}

pub struct Run<'a> {
    pub stored: &'a Stored,
    pub head: &'a Bundle,
    /// The stem of its files.
    pub slug: String,
    pub has_page: bool,
    /// Why `hipsight.toml` keeps it out of histories and rankings.
    pub excluded: Option<&'a str>,
    pub notes: &'a [&'a Note],
    /// What its diff page compares it with.
    pub baseline: Option<&'a Record>,
}

impl<'a> Site<'a> {
    /// `archive` was made from the records of `stored`, in the same order.
    pub fn new(
        stored: &'a [Stored],
        archive: &'a Archive<'a>,
        assessment: &'a Assessment<'a>,
        keep_pages: Option<usize>,
        faults: Vec<String>,
    ) -> Self {
        let first_with_page = keep_pages.map_or(0, |kept| stored.len().saturating_sub(kept));
        let runs =
            stored.iter().zip(&archive.runs).enumerate().map(|(position, (stored, run))| Run {
                stored,
                head: &stored.record.head,
                slug: address::slug(&stored.record.head.id),
                has_page: position >= first_with_page,
                excluded: run.excluded,
                notes: &run.notes,
                baseline: run.baseline,
            });
        let incidents = Incident::group(&assessment.open);
        let reported = incidents.iter().map(Incident::lead).chain(assessment.problems());
        let reports = reported.unique_by(|problem| &problem.id).take(MOST_REPORTS);
        let starts = assessment.problems().flat_map(|problem| {
            let runs = problem.occurrences.iter().filter_map(|it| it.first_run);
            runs.map(move |run| (run.head.id.as_str(), problem))
        });
        Self {
            bisections: bisection::find(archive),
            reports: reports.map(|problem| (problem.id.as_str(), problem)).collect(),
            incidents: incidents.len(),
            starts: starts.into_group_map(),
            archive,
            assessment,
            config: archive.config,
            smallest_change: archive.config.smallest_change(),
            runs: runs.collect(),
            series: &archive.series,
            experiments: &archive.experiments,
            faults,
        }
    }

    pub fn run(&self, record: &Record) -> &Run<'a> {
        &self.runs[self.archive.position(record)]
    }

    /// The problems that `run` was the first of its series to show, the open ones first.
    pub fn problems_at(&self, run: &Record) -> &[&'a Problem<'a>] {
        self.starts.get(run.head.id.as_str()).map_or(&[], Vec::as_slice)
    }

    pub fn bisection_of(&self, run: &Record) -> Option<&Bisection<'a>> {
        let id = &run.head.experiment.as_ref()?.bisection.as_ref()?.id;
        self.bisections.iter().find(|bisection| bisection.id == id)
    }

    pub fn series_of(&self, record: &Record) -> Option<&'a Series<'a>> {
        self.archive.series_of(record)
    }
}

impl Series<'_> {
    /// The same on every page, and in every later build.
    pub fn colour(&self) -> Palette {
        Palette::Series(self.position)
    }

    /// The stem of its files.
    pub fn slug(&self) -> String {
        address::series_slug(&self.full_name(), &self.key)
    }
}
