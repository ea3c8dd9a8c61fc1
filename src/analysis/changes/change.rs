//! What a change is.

use super::Shape;
use crate::analysis::compare::{Row, Verdict};
use crate::store::Definition;

/// A change of one result. Its numbers are positions among the runs, or among the versions.
#[derive(Clone, Debug)]
pub struct Change {
    pub definition: Definition,
    /// Its figures before and after. A change that is not sure is an inconclusive suspect.
    pub row: Row,
    pub shape: Shape,
    /// The last run that is known not to have it.
    pub baseline: usize,
    /// The likeliest first run that has it.
    pub at: usize,
    /// The first run that has it may be any from `earliest` to `latest`. Creep grows over them all.
    pub earliest: usize,
    pub latest: usize,
    pub recovery: Recovery,
    /// The standard errors of the logarithms of its two figures.
    pub(super) errors: [f64; 2],
}

/// What has become of a change for the worse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recovery {
    None,
    /// `figure` is where it stands since. Unless it `is_sure`, that may be its old level after all.
    Partial {
        at: usize,
        figure: f64,
        is_sure: bool,
    },
    Full {
        at: usize,
    },
}

impl Change {
    /// One that surely began at `at`, or after the `baseline` if runs between them lack the result.
    pub(super) fn new(definition: &Definition, row: Row, baseline: usize, at: usize) -> Self {
        Self {
            definition: definition.clone(),
            row,
            shape: Shape::Step,
            baseline,
            at,
            earliest: baseline + 1,
            latest: at,
            recovery: Recovery::None,
            errors: [0.0; 2],
        }
    }

    pub fn is_sure(&self) -> bool {
        !self.row.suspect
    }

    /// It is for the worse, and something of it is left or may be.
    pub fn remains(&self) -> bool {
        self.row.is_worse() && self.undone_at().is_none()
    }

    /// It remains, and that is sure.
    pub fn is_open(&self) -> bool {
        self.remains()
            && self.is_sure()
            && !matches!(self.recovery, Recovery::Partial { is_sure: false, .. })
    }

    pub fn undone_at(&self) -> Option<usize> {
        match self.recovery {
            Recovery::Full { at } => Some(at),
            _ => None,
        }
    }

    /// Its figure before, and the one that is left of it.
    pub fn remaining(&self) -> Option<[f64; 2]> {
        let before = self.row.baseline?;
        Some(match self.recovery {
            Recovery::None => [before, self.row.candidate?],
            Recovery::Partial { figure, .. } => [before, figure],
            Recovery::Full { .. } => [before; 2],
        })
    }

    /// What is left of `steps` together, from the first one's place. They are of one result, in order.
    pub fn total(steps: &[Self]) -> Option<Self> {
        let mut total = steps.first()?.clone();
        for further in &steps[1..] {
            let [first, so_far] = total.remaining()?;
            let [before, after] = further.remaining()?;
            let last = if before == 0.0 { after } else { so_far * after / before };
            (total.row.candidate, total.row.change) = (Some(last), Some(last / first - 1.0));
            (total.recovery, total.shape, total.row.interval) = (Recovery::None, Shape::Step, None);
        }
        Some(total)
    }

    /// A run that lacks it, and one that has all of it.
    pub fn sides(&self) -> [usize; 2] {
        [self.baseline, if self.shape == Shape::Creep { self.latest } else { self.at }]
    }

    /// Whether both may have begun at the same run.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.earliest <= other.latest && other.earliest <= self.latest
    }

    pub(super) fn make_unsure(&mut self) {
        self.row.verdict = Verdict::Inconclusive;
        self.row.suspect = true;
    }
}

/// A row of medians without any figures.
pub(super) fn row(definition: &Definition, verdict: Verdict) -> Row {
    Row {
        unit: definition.about.unit.clone(),
        better: definition.about.better,
        ..Row::new(&definition.id, verdict)
    }
}
