//! The one model of what is wrong now. It feeds `check`, the site's pages and its feed.
//!
//! A problem is open until it is undone or accepted, however old it is. Each module finds the
//! occurrences of some kinds of problem, and this one merges those that are the same on many hosts.

mod accept;
mod cases;
mod id;
mod model;
mod obstacles;
mod one_cause;
mod outliers;
mod presence;
mod regressions;

use std::cmp::Ordering;
use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::group::group_by;
use super::history::fleet::{Fleet, cases_skipped_by_all, fleets};
use super::history::{Archive, IdleSetting, Series};
use super::order::natural;
use crate::catalog;
pub use crate::config::ProblemKind as Kind;
pub use cases::budgets_in;
pub use model::{Evidence, Incident, Occurrence, Problem};
pub use obstacles::Obstacle;
use presence::Deadline;

/// What a user asks for beyond the stored runs and `hipsight.toml`.
#[derive(Clone, Copy, Default)]
pub struct Criteria {
    /// For each host.
    pub expected_gpus: Option<usize>,
    /// The time now, and the age that the newest run of a series may have.
    pub max_age: Option<(DateTime<Utc>, TimeDelta)>,
}

pub struct Assessment<'a> {
    /// The series that were judged.
    pub series: Vec<&'a Series<'a>>,
    /// The worst first.
    pub open: Vec<Problem<'a>>,
    /// Regressions that are not sure. They open no problem.
    pub watched: Vec<Problem<'a>>,
    pub accepted: Vec<Problem<'a>>,
    /// Why nobody can say that all is well.
    pub obstacles: Vec<Obstacle<'a>>,
    /// Those of two GPUs or more.
    pub fleets: Vec<Fleet<'a>>,
    pub idle_settings: Vec<IdleSetting<'a>>,
    /// By the position of a series, whether it has an obstacle. An unreadable bundle may be any's.
    is_unjudged: Vec<bool>,
    /// By host, the GPUs that are not missing.
    gpu_counts: HashMap<Option<&'a str>, usize>,
    pub criteria: Criteria,
    /// For each series that was judged, by its position, the kind of each of its open problems.
    kinds: HashMap<usize, Vec<Kind>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Problems,
    CannotJudge,
    Ok,
}

/// How one host fares.
pub struct Node<'a> {
    pub host: Option<&'a str>,
    pub series: Vec<&'a Series<'a>>,
    pub gpus: usize,
    /// Its occurrences of the open problems, the worst first.
    pub problems: Vec<&'a Occurrence<'a>>,
    pub outcome: Outcome,
}

impl<'a> Assessment<'a> {
    /// Judges the series that `is_wanted`. The others still count as members of their fleets.
    /// `unreadable` has a sentence for each bundle that could not be read.
    pub fn new(
        archive: &'a Archive<'a>,
        unreadable: Vec<String>,
        criteria: Criteria,
        is_wanted: impl Fn(&Series) -> bool,
    ) -> Self {
        let series = archive.series.iter().filter(|series| is_wanted(series)).collect_vec();
        let fleets = fleets(&archive.series);
        let deadline = deadline(archive, criteria);
        let hosts = by_host(&archive.series);
        let present: HashMap<_, _> =
            hosts.iter().map(|(name, host)| (*name, presence::present(host, deadline))).collect();
        let mut found = of_results(archive);
        found.extend(fleets.iter().flat_map(outliers::find));
        found.extend(hosts.iter().flat_map(|(_, host)| presence::find(host, deadline)));
        found.extend(presence::too_few_gpus(
            &series,
            &present,
            criteria.expected_gpus.unwrap_or(0),
        ));

        let mut idle_settings = archive.idle_settings();
        idle_settings.extend(accept::apply(archive, &mut found));
        found.retain(|occurrence| is_wanted(occurrence.series));
        let (accepted, others): (_, Vec<_>) =
            one_cause::fold(found).into_iter().partition(|it| it.acceptance.is_some());
        let (watched, open) = others.into_iter().partition(Occurrence::is_watched);
        let obstacles = obstacles::find(archive, criteria.max_age.map(|(now, _)| now));
        let is_unjudged =
            obstacles.iter().map(|it| it.is_some() || !unreadable.is_empty()).collect();
        let unjudged = series.iter().filter_map(|series| obstacles[series.position].clone());
        let [mut open, mut watched, mut accepted] = [open, watched, accepted].map(merge);
        let sure = open.iter_mut().chain(&mut accepted);
        let oldest_first = sure.sorted_by_key(|it| it.first_run().map(|run| run.head.started));
        id::assign(oldest_first.chain(&mut watched));
        let mut kinds: HashMap<_, _> = series.iter().map(|it| (it.position, Vec::new())).collect();
        for occurrence in
            open.iter().flat_map(|problem| &problem.occurrences).filter(|it| !it.is_of_host())
        {
            kinds.entry(occurrence.series.position).or_default().push(occurrence.kind());
        }
        Self {
            kinds,
            obstacles: unreadable.into_iter().map(Obstacle::Unreadable).chain(unjudged).collect(),
            open,
            watched,
            accepted,
            idle_settings,
            series,
            fleets: fleets.into_iter().filter(|fleet| fleet.members.len() > 1).collect(),
            is_unjudged,
            gpu_counts: present.into_iter().map(|(host, gpus)| (host, gpus.len())).collect(),
            criteria,
        }
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::new(!self.open.is_empty(), self.series.is_empty() || !self.obstacles.is_empty())
    }

    /// The open problems, then the accepted ones and the watched ones.
    pub fn problems(&self) -> impl Iterator<Item = &Problem<'a>> {
        self.open.iter().chain(&self.accepted).chain(&self.watched)
    }

    /// The hosts that fail come first.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        let occurrences = self.open.iter().flat_map(|problem| &problem.occurrences);
        let mut problems = occurrences.into_group_map_by(|it| it.series.key.host.as_deref());
        let node = |(host, series): (Option<&'a str>, Vec<&'a Series<'a>>)| {
            let problems = problems.remove(&host).unwrap_or_default();
            let is_unjudged = series.iter().any(|series| self.is_unjudged[series.position]);
            let outcome = Outcome::new(!problems.is_empty(), is_unjudged);
            Node { host, gpus: self.gpu_counts[&host], series, problems, outcome }
        };
        let mut nodes = by_host(self.series.iter().copied()).into_iter().map(node).collect_vec();
        nodes.sort_by(|a, b| {
            let by_name = natural(a.host.unwrap_or_default(), b.host.unwrap_or_default());
            a.outcome.cmp(&b.outcome).then(by_name)
        });
        nodes
    }

    /// How many cases are skipped in the latest run of every series that lists them.
    pub fn cases_skipped_by_all(&self) -> usize {
        cases_skipped_by_all(self.series.iter().map(|series| series.latest))
    }

    /// Whether `series` is among those that were judged.
    pub fn covers(&self, series: &Series) -> bool {
        self.kinds.contains_key(&series.position)
    }

    /// The kind of each problem that is open in `series`, the gravest first.
    pub fn kinds_in(&self, series: &Series) -> &[Kind] {
        self.kinds.get(&series.position).map_or(&[], Vec::as_slice)
    }

    /// The open problems of one series, its watched ones and its accepted ones.
    pub fn of_series(&self, series: &Series) -> [Vec<Problem<'a>>; 3] {
        let is_own = |other: &Series| other.position == series.position;
        let has_open = !self.kinds_in(series).is_empty();
        let open = if has_open { self.open_in(is_own) } else { Vec::new() };
        let own = |all: &[Problem<'a>]| {
            all.iter().filter_map(|problem| problem.narrowed(is_own)).collect()
        };
        [open, own(&self.watched), own(&self.accepted)]
    }

    /// The open problems as they occur in only those series.
    pub fn open_in(&self, is_wanted: impl Fn(&Series) -> bool) -> Vec<Problem<'a>> {
        let problems = self.open.iter().filter_map(|problem| problem.narrowed(&is_wanted));
        problems.sorted_by(|a, b| worst_first(a.worst(), b.worst())).collect()
    }
}

impl Node<'_> {
    pub fn name(&self) -> &str {
        self.host.unwrap_or("unknown host")
    }

    /// The kind of each of its problems. One that several of its GPUs have counts once.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.problems.iter().map(|it| (it.kind(), it.id())).unique().map(|(kind, _)| kind)
    }
}

impl Outcome {
    fn new(has_problems: bool, is_unjudged: bool) -> Self {
        match (has_problems, is_unjudged) {
            (true, _) => Self::Problems,
            (false, true) => Self::CannotJudge,
            (false, false) => Self::Ok,
        }
    }
}

fn by_host<'a>(
    series: impl IntoIterator<Item = &'a Series<'a>>,
) -> Vec<(Option<&'a str>, Vec<&'a Series<'a>>)> {
    group_by(series, |series| series.key.host.as_deref())
}

/// No page reads the clock, so the newest run of any series stands for the present.
fn deadline(archive: &Archive, criteria: Criteria) -> Option<Deadline> {
    let newest = archive.series.iter().filter_map(|series| series.newest().head.started).max();
    let (now, max_age) = criteria.max_age.unzip();
    Some(Deadline { now: now.or(newest)?, max_age })
}

/// The problems that each series has by itself.
fn of_results<'a>(archive: &'a Archive<'a>) -> Vec<Occurrence<'a>> {
    let of_series = |series: &'a Series<'a>| {
        cases::find(series, archive.config).into_iter().chain(regressions::find(series))
    };
    archive.series.par_iter().flat_map_iter(of_series).collect()
}

/// One problem for each kind, result and cause, the worst first.
fn merge(occurrences: Vec<Occurrence>) -> Vec<Problem> {
    let causes = |it: &Occurrence| match &it.evidence {
        Evidence::Slow { causes, .. } => causes.clone(),
        _ => Vec::new(),
    };
    let groups = group_by(occurrences, |it| {
        (it.kind(), it.id(), causes(it), it.acceptance.map(std::ptr::from_ref))
    });
    let problem = |((kind, ..), mut occurrences): ((Kind, _, _, _), Vec<_>)| {
        if kind == Kind::Regressed {
            let by_series = group_by(occurrences, |it: &Occurrence| it.series.position);
            occurrences = by_series.iter().filter_map(|(_, it)| regressions::join(it)).collect();
        }
        occurrences.sort_by(worst_first);
        Problem { id: String::new(), occurrences }
    };
    let mut problems = groups.into_iter().map(problem).collect_vec();
    problems.sort_by(|a, b| worst_first(a.worst(), b.worst()));
    problems
}

/// By kind and then by size. A control or a p99 never leads while another figure of the kind can.
fn worst_first(a: &Occurrence, b: &Occurrence) -> Ordering {
    let rank = |it: &Occurrence| {
        let is_control = it.metric.is_some_and(|metric| catalog::is_control(&metric.about.suite));
        (it.kind(), !it.is_of_host(), is_control, it.is_of_p99())
    };
    rank(a).cmp(&rank(b)).then(b.magnitude().total_cmp(&a.magnitude()))
}
