//! The archive as the site sees it: with the runs' files, and the colours of series.

use super::address;
use crate::analysis::history::Archive;
pub use crate::analysis::history::Series;
use crate::analysis::problems::Assessment;
use crate::bundle::Bundle;
use crate::chart::Palette;
use crate::config::{Config, Note};
use crate::store::{Record, Stored};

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
        Self {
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
