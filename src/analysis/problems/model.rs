//! What a problem is.

use chrono::TimeDelta;

use crate::analysis::changes::Change;
use crate::analysis::compare::Statistic;
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::history::fleet::{Cause, Link};
use crate::analysis::order::natural;
use crate::config::{Acceptance, ProblemKind as Kind};
use crate::store::{Definition, Record};

/// One thing that is wrong, on every GPU that has it.
pub struct Problem<'a> {
    pub id: String,
    /// The worst first, and never empty. All are of one kind and one result.
    pub occurrences: Vec<Occurrence<'a>>,
}

/// A problem in one series.
#[derive(Clone)]
pub struct Occurrence<'a> {
    pub series: &'a Series<'a>,
    /// Absent where the problem is the whole GPU's.
    pub metric: Option<&'a Definition>,
    /// Absent where the problem is that there is no run.
    pub first_run: Option<&'a Record>,
    pub evidence: Evidence<'a>,
    pub acceptance: Option<&'a Acceptance>,
    /// The other results of its GPU that are worse for the same cause.
    pub along: Vec<&'a Definition>,
    /// The changes that its regression is the total of, once they are joined.
    pub(super) joined: Vec<Change>,
}

#[derive(Clone)]
pub enum Evidence<'a> {
    Regressed(Box<Change>),
    Failed {
        reason: Option<&'a str>,
    },
    /// It passed last time, but keeps failing.
    Intermittent {
        reason: Option<&'a str>,
        failures: usize,
        runs: usize,
    },
    /// It used to run, and is now skipped.
    Skipped {
        reason: Option<&'a str>,
    },
    /// It used to run, and is no longer among the results.
    Gone,
    OverBudget {
        value: f64,
        budget: f64,
    },
    /// It is slower than the other GPUs of its model.
    Slow {
        value: f64,
        fleet: f64,
        causes: Vec<Cause>,
    },
    /// It skips a case that other GPUs of its model run.
    SkippedHere {
        reason: Option<&'a str>,
    },
    SlowLink {
        link: Link,
        expected: Link,
    },
    /// `last` is its last regular run. It may have made lesser ones since.
    Overdue {
        last: &'a Record,
        age: TimeDelta,
    },
    /// A later run on its host found no GPU at all.
    NoGpuFound,
    /// The GPU at its address has the same name, but other properties.
    Changed {
        now: &'a Record,
    },
    /// The other GPUs of its host have been measured since, without it.
    LeftOut,
    TooFewGpus {
        found: usize,
        expected: usize,
        /// The numbers of the GPUs that it lacks, as far as other hosts tell, and their addresses.
        empty_slots: Vec<(usize, Option<String>)>,
    },
}

impl<'a> Occurrence<'a> {
    pub fn of_gpu(series: &'a Series<'a>, evidence: Evidence<'a>) -> Self {
        Self {
            series,
            metric: None,
            first_run: None,
            evidence,
            acceptance: None,
            along: Vec::new(),
            joined: Vec::new(),
        }
    }

    pub fn of_result(
        series: &'a Series<'a>,
        metric: &'a Definition,
        first_run: &'a Record,
        evidence: Evidence<'a>,
    ) -> Self {
        Self { metric: Some(metric), first_run: Some(first_run), ..Self::of_gpu(series, evidence) }
    }

    pub fn kind(&self) -> Kind {
        match self.evidence {
            Evidence::Regressed(_) => Kind::Regressed,
            Evidence::Failed { .. } | Evidence::Intermittent { .. } => Kind::Broken,
            Evidence::Skipped { .. } | Evidence::Gone => Kind::Vanished,
            Evidence::OverBudget { .. } => Kind::OverBudget,
            Evidence::Slow { .. } | Evidence::SkippedHere { .. } | Evidence::SlowLink { .. } => {
                Kind::Outlier
            }
            Evidence::Overdue { .. } => Kind::Overdue,
            Evidence::LeftOut
            | Evidence::NoGpuFound
            | Evidence::Changed { .. }
            | Evidence::TooFewGpus { .. } => Kind::Missing,
        }
    }

    /// The id of its result.
    pub fn id(&self) -> Option<&'a str> {
        Some(&self.metric?.id)
    }

    pub fn regression(&self) -> Option<&Change> {
        match &self.evidence {
            Evidence::Regressed(regression) => Some(regression),
            _ => None,
        }
    }

    /// The changes that make up its regression, in order.
    pub fn steps(&self) -> &[Change] {
        &self.joined
    }

    /// Whether its regression is from one method's figure to another's.
    pub fn came_with_method(&self) -> bool {
        self.regression().is_some_and(|change| {
            let before = self.series.history.runs[change.baseline].find(&change.definition.id);
            before.is_some_and(|(old, _)| old.factor_to(&change.definition).is_none())
        })
    }

    /// Whether its result has since been measured by another method, whose figures cannot undo it.
    pub fn is_of_earlier_method(&self) -> bool {
        let Some(own) = self.metric else { return false };
        let latest = self.series.latest.find(&own.id);
        latest.is_some_and(|(it, reading)| reading.value.is_some() && own.factor_to(it).is_none())
    }

    /// It is a regression that is not sure.
    pub fn is_watched(&self) -> bool {
        self.regression().is_some_and(|change| !change.is_open())
    }

    /// It is about a host, and its series is only one of that host's.
    pub fn is_of_host(&self) -> bool {
        matches!(self.evidence, Evidence::TooFewGpus { .. })
    }

    pub fn is_of_p99(&self) -> bool {
        self.regression().is_some_and(|regression| regression.row.statistic == Statistic::P99)
    }

    /// The figure against its earlier level, its budget or its fleet: 0.2 is a fifth more.
    pub fn change(&self) -> Option<f64> {
        match self.evidence {
            Evidence::Regressed(ref change) => {
                change.remaining().map(|[before, now]| now / before - 1.0)
            }
            Evidence::OverBudget { value, budget: reference }
            | Evidence::Slow { value, fleet: reference, .. } => Some(value / reference - 1.0),
            _ => None,
        }
        .filter(|change| change.is_finite())
    }

    /// The size of its change, alike for a doubling and a halving.
    pub(super) fn magnitude(&self) -> f64 {
        self.change().map_or(0.0, |change| change.ln_1p().abs())
    }
}

impl<'a> Problem<'a> {
    pub fn worst(&self) -> &Occurrence<'a> {
        &self.occurrences[0]
    }

    pub fn kind(&self) -> Kind {
        self.worst().kind()
    }

    /// The occurrence that began first.
    pub fn earliest(&self) -> &Occurrence<'a> {
        let start = |occurrence: &&Occurrence<'a>| {
            let run = occurrence.first_run.unwrap_or(occurrence.series.latest);
            (run.head.started, &run.head.id)
        };
        self.occurrences.iter().min_by_key(start).unwrap_or(self.worst())
    }

    /// The first run that shows it, on any host.
    pub fn first_run(&self) -> Option<&'a Record> {
        self.earliest().first_run
    }

    /// In natural order. A run that does not name its host adds none.
    pub fn hosts(&self) -> Vec<&'a str> {
        let hosts = self.occurrences.iter().filter_map(|it| it.series.key.host.as_deref());
        let mut hosts: Vec<&str> = hosts.collect();
        hosts.sort_by(|a, b| natural(a, b));
        hosts.dedup();
        hosts
    }

    /// The same problem in only those series, if it is in any of them.
    pub fn narrowed(&self, is_wanted: impl Fn(&Series) -> bool) -> Option<Self> {
        let wanted = self.occurrences.iter().filter(|occurrence| is_wanted(occurrence.series));
        let occurrences: Vec<_> = wanted.cloned().collect();
        (!occurrences.is_empty()).then(|| Self { id: self.id.clone(), occurrences })
    }
}

/// The problems that began with one run, which are likely to have one cause.
pub struct Incident<'a> {
    /// The worst first, and never empty.
    pub problems: Vec<&'a Problem<'a>>,
}

impl<'a> Incident<'a> {
    /// Keeps the order of `problems`. Those without a first run are grouped by their kind.
    pub fn group(problems: &'a [Problem<'a>]) -> Vec<Self> {
        let key = |problem: &&'a Problem<'a>| {
            problem.first_run().map(|run| &run.head.id).ok_or(problem.kind())
        };
        group_by(problems, key).into_iter().map(|(_, problems)| Self { problems }).collect()
    }

    pub fn lead(&self) -> &'a Problem<'a> {
        self.problems[0]
    }
}
