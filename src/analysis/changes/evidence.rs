//! How much evidence a change needs at each place.
//!
//! Noise gets a chance at every place of every result of every series, so the demand grows with
//! their number. It is lower where the place is known beforehand: because a recorded fact changed
//! there, or because related results or other hosts change there too.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Shape, Timeline, Track};
use crate::analysis::compare::Statistic;
use crate::bundle::summary::metric_of;
use crate::catalog;
use crate::stats::shifts::{self, Demands, Runs, Shift};
use crate::stats::thresholds::{
    CONTROL_COST, CREEP_FACTOR, HEADLINE_WEIGHT, HOST_COST, P99_WEIGHT, PLACE_LEEWAY, SAME_NIGHT,
    SUPPORTED_EVIDENCE,
};
use crate::store::Record;

pub struct Needs<'a> {
    /// For each run: whether a change there is expected, and among how many such places.
    places: Vec<(bool, usize)>,
    /// By metric, how many looks each of its medians counts as.
    looks: HashMap<&'a str, f64>,
    least_step: f64,
    least_creep: f64,
    excess: f64,
}

/// What other results and hosts say about the places of one timeline.
#[derive(Default)]
pub struct Support<'a> {
    /// The runs at which any result surely changed.
    events: Vec<usize>,
    /// By metric, the runs at which one of its results did.
    related: HashMap<&'a str, Vec<usize>>,
    /// By id, the runs at which other hosts see it change, and the evidence that each lends.
    hosts: HashMap<&'a str, Vec<(usize, f64)>>,
    /// The runs at which the host control became slower.
    doubted: Vec<usize>,
}

impl<'a> Needs<'a> {
    /// Each metric gets a share of the false alarms, which its results divide among them. So a sweep
    /// of a hundred sizes does not make the three graph launches harder to judge.
    pub fn new(
        timeline: &Timeline<'a>,
        pinned: Option<usize>,
        series: usize,
        smallest_change: f64,
    ) -> Self {
        let is_known =
            |at: usize| !timeline.facts[at].is_empty() || pinned.is_some_and(|it| it + 1 == at);
        let count = timeline.runs.len();
        let known = (0..count).filter(|&at| is_known(at)).count();
        let judged = timeline.tracks().filter(|track| track.is_judged());
        let metrics = judged.into_group_map_by(|track| metric_of(&track.definition.id));
        let weight = |tracks: &[&Track]| {
            let about = &tracks[0].definition.about;
            if catalog::is_headline(&about.suite, &about.name) { HEADLINE_WEIGHT } else { 1.0 }
        };
        let total = series as f64 * metrics.values().map(|tracks| weight(tracks)).sum::<f64>();
        let looks = |tracks: &[&Track]| {
            total / weight(tracks) * tracks.iter().map(|it| share(it)).sum::<f64>()
        };
        let least_step = smallest_change.ln_1p();
        Self {
            places: (0..count)
                .map(|at| if is_known(at) { (true, known) } else { (false, count - 1) })
                .collect(),
            looks: metrics.iter().map(|(&metric, tracks)| (metric, looks(tracks))).collect(),
            least_step,
            least_creep: if pinned.is_some() { least_step } else { CREEP_FACTOR * least_step },
            excess: 1.0,
        }
    }

    /// Finds the shifts of each track by itself.
    pub fn look(&mut self, timeline: &mut Timeline) {
        let tracks = judged(timeline);
        let runs: Vec<Runs> = tracks.par_iter().map(|track| track.runs()).collect();
        self.excess = shifts::excess(&runs);
        (tracks, runs)
            .into_par_iter()
            .for_each(|(track, runs)| self.find(track, runs, &self.at_each_run(track)));
    }

    /// Finds them again where `support` bears on them.
    pub fn look_again(&self, timeline: &mut Timeline, support: &Support) {
        let is_control = timeline.control();
        judged(timeline).into_par_iter().filter(|it| !is_control(it.definition)).for_each(
            |track| {
                let id = track.definition.id.as_str();
                let related = support.related.get(metric_of(id));
                let hosts = support.hosts.get(id);
                let is_blips = |it: &Shift| !it.is_sure && matches!(it.shape, Shape::Recurring(_));
                if track.shifts.iter().all(is_blips) && related.is_none() && hosts.is_none() {
                    return;
                }
                let mut needed = self.at_each_run(track);
                let events = support.events.iter().map(|&at| (at, PLACE_LEEWAY));
                let related = related.into_iter().flatten().map(|&at| (at, f64::INFINITY));
                for (at, lent) in events.chain(related).chain(hosts.into_iter().flatten().copied())
                {
                    needed[at] = (needed[at] - lent).max(SUPPORTED_EVIDENCE.min(needed[at]));
                }
                support.doubted.iter().for_each(|&at| needed[at] += CONTROL_COST);
                self.find(track, track.runs(), &needed);
            },
        );
    }

    fn at_each_run(&self, track: &Track) -> Vec<f64> {
        let looks = self.looks[metric_of(&track.definition.id)] / share(track);
        let needed = |(is_known, places)| shifts::needed_evidence(looks, places, is_known);
        let alike = self.places.iter().copied().dedup_with_count();
        alike.flat_map(|(count, place)| std::iter::repeat_n(needed(place), count)).collect()
    }

    /// A change that shows at a run may have come at any run since the track's last figure.
    fn find(&self, track: &mut Track, runs: Runs, needed: &[f64]) {
        let pairs = track.values.iter().tuple_windows();
        let least =
            pairs.map(|(a, b)| needed[a.0 + 1..=b.0].iter().copied().fold(f64::MAX, f64::min));
        let evidence = &[0.0].into_iter().chain(least).collect_vec();
        let Self { least_step, least_creep, excess, .. } = *self;
        track.shifts = shifts::find(runs, &Demands { least_step, least_creep, evidence, excess });
    }
}

fn share(track: &Track) -> f64 {
    if track.statistic == Statistic::P99 { P99_WEIGHT } else { 1.0 }
}

fn judged<'a, 'b>(timeline: &'b mut Timeline<'a>) -> Vec<&'b mut Track<'a>> {
    let tracks = timeline.results.values_mut().flat_map(|result| &mut result.tracks);
    tracks.filter(|track| track.is_judged()).collect()
}

/// The steps that a timeline's tracks have shown by themselves, each with the position of its run.
fn steps<'a, 'b>(
    timeline: &'b Timeline<'a>,
) -> impl Iterator<Item = (usize, &'b Track<'a>, &'b Shift)> {
    timeline.tracks().flat_map(|track| {
        let steps = track.shifts.iter().filter(|shift| shift.shape == Shape::Step);
        steps.map(move |shift| (track.values[shift.at].0, track, shift))
    })
}

/// The support for each of `timelines`.
pub fn support<'a>(timelines: &[Timeline<'a>]) -> Vec<Support<'a>> {
    let mut all: Vec<Support> = timelines.par_iter().map(within).collect();
    let hosts = timelines.iter().map(|timeline| &timeline.runs[0].head.host).unique().count();
    let cost = HOST_COST + 2.0 * (hosts.max(2) as f64 - 1.0).ln();
    let slowdowns = timelines.iter().flat_map(|timeline| {
        let steps = steps(timeline)
            .filter(|(_, it, shift)| it.statistic == Statistic::Median && shift.size() > 0.0);
        steps.map(move |(at, track, shift)| (&timeline.runs[at - 1..=at], track.definition, shift))
    });
    // The GPUs of one host share its noise, so each host speaks once.
    let by_occasion =
        slowdowns.filter(|(.., shift)| shift.evidence > cost).into_group_map_by(|(runs, ..)| {
            (&runs[1].head.host, runs[1].head.started.map(|time| time.date_naive()))
        });
    let lend = |(timeline, support): (&Timeline, &mut Support<'a>)| {
        let others =
            by_occasion.iter().filter(|((host, _), _)| **host != timeline.runs[0].head.host);
        for (_, slowdowns) in others.sorted_by_key(|(occasion, _)| *occasion) {
            let Some(at) = same_occasion(&timeline.runs, slowdowns[0].0) else { continue };
            for (_, definition, shift) in slowdowns.iter().unique_by(|it| it.1) {
                support.hosts.entry(&definition.id).or_default().push((at, shift.evidence - cost));
            }
        }
    };
    (timelines, &mut all).into_par_iter().for_each(lend);
    all
}

/// The position among `runs` of the upgrade that another host made between `other`, its two runs,
/// or else of the same night.
fn same_occasion(runs: &[&Record], other: &[&Record]) -> Option<usize> {
    let [old, new] = [0, 1].map(|at| &other[at].head.runtime);
    let is_upgrade =
        |&at: &usize| runs[at].head.runtime == *new && runs[at - 1].head.runtime != *new;
    let time = other[1].head.started?;
    let is_that_night =
        |&at: &usize| runs[at].head.started.is_some_and(|it| (it - time).abs() <= SAME_NIGHT);
    (1..runs.len()).find(|at| if old == new { is_that_night(at) } else { is_upgrade(at) })
}

/// Noise scatters the steps of one cause over neighbouring runs, so each counts for the run in its
/// range that has the most evidence in all.
fn within<'a>(timeline: &Timeline<'a>) -> Support<'a> {
    let is_control = timeline.control();
    let (control, others): (Vec<_>, Vec<_>) = steps(timeline)
        .filter(|(.., shift)| shift.is_sure)
        .partition(|it| is_control(it.1.definition));
    let mut votes = vec![0.0; timeline.runs.len()];
    others.iter().for_each(|(at, _, shift)| votes[*at] += shift.evidence);
    let mut support = Support::default();
    for (at, track, shift) in others {
        let [earliest, latest] = track.range(shift);
        let at =
            (earliest..=latest).max_by(|&a, &b| f64::total_cmp(&votes[a], &votes[b])).unwrap_or(at);
        support.events.push(at);
        support.related.entry(metric_of(&track.definition.id)).or_default().push(at);
    }
    support.events = support.events.into_iter().unique().collect();
    support.related.values_mut().for_each(|runs| *runs = runs.iter().copied().unique().collect());
    support.doubted =
        control.iter().filter(|it| it.2.size() > 0.0).map(|it| it.0).unique().collect();
    support
}
