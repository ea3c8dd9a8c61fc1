//! How much time each kernel, copy and call adds, and the host.

use itertools::Itertools;

use super::groups::{Groups, Item, Rounds};
use super::{Amount, Cause, Change, Entry};
use crate::bundle::profile::{Kind, Total, is_wait};
use crate::stats::growth::{Growth, growth};
use crate::stats::thresholds::explain::{
    LEAST_GROWTH_ON_GPU, LEAST_GROWTH_ON_HOST, LISTED_SHARE, SECOND_CAUSE,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Steady,
    StartUp,
}

/// What one phase of the candidate adds.
pub struct Assessment<'a> {
    groups: &'a Groups<'a>,
    pub phase: Phase,
    /// For each [`Cause`].
    pub added: [f64; 4],
    pub growths: [Growth; 4],
    /// By how much the GPU idles longer while the program waits for it, if that has grown.
    pub idle_in_waits: Option<f64>,
    parts: Vec<Part<'a>>,
}

/// A group that may be a cause. A wait for the GPU is none.
struct Part<'a> {
    items: &'a [Item<'a>],
    /// By how much its durations grew, and by how much of that the program is slower.
    grown: f64,
    added: f64,
    growth: Growth,
}

impl Part<'_> {
    fn kind(&self) -> Kind {
        self.items[0].kind
    }
}

impl<'a> Assessment<'a> {
    pub fn new(groups: &'a Groups, phase: Phase) -> Self {
        let has_timeline = groups.has_timeline();
        let duration = move |total: &Total, work: f64| match (phase, has_timeline) {
            (Phase::Steady, true) => (total.total_us - total.start_up_us) / work,
            (Phase::Steady, false) => total.total_us / work,
            (Phase::StartUp, true) => total.start_up_us,
            (Phase::StartUp, false) => 0.0,
        };
        let share = |total: &Total, work: f64| match phase {
            Phase::Steady if has_timeline => total.steady_us / work,
            _ => duration(total, work),
        };
        let is_waiting = |items: &&Vec<Item>| items[0].kind == Kind::Call && is_wait(items[0].name);
        let part = |items: &'a Vec<Item<'a>>| {
            let durations = groups.rounds(items, duration);
            let added = groups.rounds(items, share).added();
            Part { items, grown: durations.added(), added, growth: test(&durations, items[0].kind) }
        };
        let mut parts = groups.groups.iter().filter(|it| !is_waiting(it)).map(part).collect_vec();

        let (host, host_growth) = match host_rounds(groups, phase) {
            Some([share, outside]) => {
                let [share, grown] = [share.added(), outside.added()];
                // The host's work shows or hides as the GPU idles or works. Only its own growth counts.
                let own = share.clamp(grown.min(0.0), grown.max(0.0));
                blame_blocking_calls(&mut parts, share - own);
                (own, test(&outside, Kind::Call))
            }
            None if has_timeline => (0.0, Growth::None),
            None => {
                let waits =
                    groups.rounds(groups.groups.iter().filter(is_waiting).flatten(), duration);
                discount_waiting(&mut parts, waits.added());
                (0.0, Growth::None)
            }
        };

        let of_kind = |kind| parts.iter().filter(move |part| part.kind() == kind);
        let added = Cause::KINDS.map(|kind| of_kind(kind).fold(0.0, |sum, part| sum + part.added));
        let growths = [0, 1, 2].map(|index| {
            let kind = Cause::KINDS[index];
            let items = || of_kind(kind).flat_map(|part| part.items);
            // Kernels that overlap less take more of the time, though none of them is slower.
            let together = match kind {
                Kind::Call => groups.rounds(items(), duration),
                _ => groups.rounds(items(), share),
            };
            // A few that make most of the added time may grow surely, while the sum of all does not.
            let makes_most = |least: &Growth| {
                let grown = of_kind(kind).filter(|part| part.growth >= *least);
                added[index] > 0.0 && grown.map(|part| part.added).sum::<f64>() > added[index] / 2.0
            };
            let by_parts = [Growth::Sure, Growth::Likely].into_iter().find(makes_most);
            test(&together, kind).max(by_parts.unwrap_or(Growth::None))
        });
        let idle = groups.rounds(groups.groups.iter().filter(is_waiting).flatten(), share);
        let is_idler = has_timeline && test(&idle, Kind::Call) > Growth::None;
        Self {
            groups,
            phase,
            idle_in_waits: is_idler.then(|| idle.added()),
            added: [added[0], added[1], added[2], host],
            growths: [growths[0], growths[1], growths[2], host_growth],
            parts,
        }
    }

    /// The cause that adds the most, of those that have grown and add more than `floor`.
    pub fn largest(&self, floor: f64) -> Option<Cause> {
        let added = |cause: &Cause| self.added[*cause as usize];
        self.causes(floor).max_by(|a, b| added(a).total_cmp(&added(b)))
    }

    /// The same for a `floor` so low that only a test tells calls and the host from their noise.
    pub fn largest_certain(&self, floor: f64) -> Option<Cause> {
        let is_certain = |cause: &Cause| {
            matches!(cause, Cause::Kernels | Cause::Copies)
                || self.growths[*cause as usize] == Growth::Sure
        };
        let added = |cause: &Cause| self.added[*cause as usize];
        self.causes(floor).filter(is_certain).max_by(|a, b| added(a).total_cmp(&added(b)))
    }

    /// What has grown within `main`, and within the other causes that matter beside it.
    pub fn entries(&self, main: Cause) -> Vec<Entry> {
        let floor = SECOND_CAUSE * self.added[main as usize];
        let all: f64 = self.causes(floor).map(|cause| self.added[cause as usize]).sum();
        let kinds = self.causes(floor).filter_map(|it| Cause::KINDS.get(it as usize)).collect_vec();
        let listed = self.parts.iter().filter(|part| {
            kinds.contains(&&part.kind())
                && part.growth > Growth::None
                && part.added > LISTED_SHARE * all
        });
        let entries = listed.sorted_by(|a, b| b.added.total_cmp(&a.added)).map(|it| self.entry(it));
        // A total without calls stands for the rows that a table left out.
        entries.filter(|entry| entry.amount.calls[1] > 0.0).collect()
    }

    fn causes(&self, floor: f64) -> impl Iterator<Item = Cause> {
        Cause::ALL.into_iter().filter(move |&cause| {
            self.growths[cause as usize] > Growth::None && self.added[cause as usize] > floor
        })
    }

    fn entry(&self, part: &Part) -> Entry {
        let amount = self.groups.amount_of(part.items);
        let of_side = |side: usize| {
            let amounts = part.items.iter().map(|item| (item, item.amount(self.groups.work)));
            let is_shown = |it: &Amount| match part.items.len() {
                1 => it.calls[side] > 0.0,
                _ => it.calls[side] > it.calls[1 - side],
            };
            let shown = amounts.filter(|(_, amount)| is_shown(amount));
            let sorted = shown.sorted_by(|a, b| b.1.time[side].total_cmp(&a.1.time[side]));
            sorted.map(|(item, _)| item).collect_vec()
        };
        let items = [0, 1].map(of_side);
        let factor = |[before, after]: [f64; 2]| after / before;
        let change = match () {
            _ if items[0].is_empty() => Change::New,
            _ if part.items.len() > 1 => Change::Replaced,
            // The count makes more of the growth than the time of one call does.
            _ if factor(amount.calls).powi(2) > factor(amount.time) => Change::MoreCalls,
            _ => Change::Slower,
        };
        Entry {
            kind: part.kind(),
            change,
            names: items.each_ref().map(|side| side.iter().map(|it| it.name.into()).collect()),
            amount,
            added: part.added,
            sure: part.growth == Growth::Sure,
            operator: items[1].first().and_then(|item| item.operator(1)).map(String::from),
            resources: [0, 1]
                .map(|at| items[at].first().map(|it| it.resources(at)).unwrap_or_default()),
        }
    }
}

fn test(Rounds([before, after]): &Rounds, kind: Kind) -> Growth {
    let least = if kind == Kind::Call { LEAST_GROWTH_ON_HOST } else { LEAST_GROWTH_ON_GPU };
    growth(before, after, least)
}

/// The host's share of the time, and all its time outside calls. Without the calls, idle time may
/// just as well be theirs.
fn host_rounds(groups: &Groups, phase: Phase) -> Option<[Rounds; 2]> {
    let rounds = match phase {
        Phase::Steady => [
            groups.timeline(|it, work| it.host_steady_us / work)?,
            groups.timeline(|it, work| it.outside_calls_us / work)?,
        ],
        Phase::StartUp => {
            let host = groups.timeline(|it, _| it.host_start_up_us)?;
            [host.clone(), host]
        }
    };
    groups.has_calls.then_some(rounds)
}

/// A call that begins to block keeps the host from working while the GPU does. The host's work that
/// so comes to light is due to the calls that grew behind the GPU's work, up to that growth.
fn blame_blocking_calls(parts: &mut [Part], uncovered: f64) {
    let is_call = |part: &&mut Part| part.kind() == Kind::Call && part.growth > Growth::None;
    let mut calls = parts.iter_mut().filter(is_call).collect_vec();
    let hidden = |part: &Part| (part.grown - part.added).max(0.0);
    let all: f64 = calls.iter().map(|part| hidden(part)).sum();
    if uncovered > 0.0 && all > 0.0 {
        calls.iter_mut().for_each(|part| part.added += hidden(part) * (uncovered / all).min(1.0));
    }
}

/// Sums do not show when the GPU was at work. Its added time that the waits do not account for was
/// spent in calls that block, such as a copy, whose growth is then an effect.
fn discount_waiting(parts: &mut [Part], in_waits: f64) {
    let (mut calls, on_gpu): (Vec<_>, Vec<_>) =
        parts.iter_mut().partition(|it| it.kind() == Kind::Call);
    let elsewhere = on_gpu.iter().map(|part| part.added).sum::<f64>() - in_waits.max(0.0);
    calls.retain(|part| part.added > 0.0);
    let all: f64 = calls.iter().map(|part| part.added).sum();
    let kept = 1.0 - (elsewhere / all).clamp(0.0, 1.0);
    calls.iter_mut().for_each(|part| part.added *= kept);
}
