//! Pairs the totals of two runs' profiles.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Amount, replacements};
use crate::bundle::profile::{Kind, Profile, Resources, Timeline, Total};
use crate::stats::mean;
use crate::stats::thresholds::explain::{COUNT_TOLERANCE, KERNELS_TO_SHOW_WORK, SHARE_OF_WORK};

/// One figure for each profile, of the baseline and of the candidate.
#[derive(Clone)]
pub struct Rounds(pub [Vec<f64>; 2]);

impl Rounds {
    pub fn means(&self) -> [f64; 2] {
        self.0.each_ref().map(|side| mean(side).unwrap_or_default())
    }

    pub fn added(&self) -> f64 {
        let [before, after] = self.means();
        after - before
    }
}

/// One name, in each profile of each run.
pub struct Item<'a> {
    pub kind: Kind,
    pub name: &'a str,
    totals: [Vec<Option<&'a Total>>; 2],
    /// Its place in each run, in the order in which names first ran.
    pub order: [Option<usize>; 2],
}

impl<'a> Item<'a> {
    fn in_side(&self, side: usize) -> impl Iterator<Item = &'a Total> {
        self.totals[side].iter().flatten().copied()
    }

    /// For the same amount of work as the baseline's.
    pub fn amount(&self, work: f64) -> Amount {
        let mean = |side: usize, read: fn(&Total) -> f64| {
            let starts = self.totals[side].len() as f64 * if side == 0 { 1.0 } else { work };
            self.in_side(side).map(read).fold(0.0, |sum, value| sum + value) / starts
        };
        Amount {
            time: [0, 1].map(|side| mean(side, |it| it.total_us)),
            calls: [0, 1].map(|side| mean(side, |it| it.calls as f64)),
        }
    }

    pub fn operator(&self, side: usize) -> Option<&'a str> {
        self.in_side(side).find_map(|total| total.operator.as_deref())
    }

    pub fn resources(&self, side: usize) -> Resources {
        self.in_side(side).map(|total| total.resources).fold(Resources::default(), Resources::max)
    }
}

/// The names of both runs. A kernel stands in one group with those that replaced it, and every other
/// name in a group of its own.
pub struct Groups<'a> {
    profiles: [&'a [Profile]; 2],
    pub groups: Vec<Vec<Item<'a>>>,
    /// How many times as much work the candidate did.
    pub work: f64,
    pub has_calls: bool,
}

impl<'a> Groups<'a> {
    /// `None` unless both have a profile.
    pub fn new(profiles: [&'a [Profile]; 2]) -> Option<Self> {
        let both_have = |kind| profiles.iter().all(|side| side.iter().any(|it| it.has(kind)));
        let has_calls = both_have(Kind::Call);
        // What only one profiler was asked to record is no difference between the programs.
        let is_compared = |kind| match kind {
            Kind::Copy => both_have(Kind::Kernel) || both_have(Kind::Copy),
            Kind::Other => false,
            kind => both_have(kind),
        };
        let compared =
            super::Cause::KINDS.into_iter().filter(|&kind| is_compared(kind)).collect_vec();

        let mut items: IndexMap<(Kind, &str), Item> = IndexMap::new();
        for (side, starts) in profiles.into_iter().enumerate() {
            for (start, profile) in starts.iter().enumerate() {
                let totals = profile.totals.iter().enumerate();
                for (place, total) in totals.filter(|(_, total)| compared.contains(&total.kind)) {
                    let item = items.entry((total.kind, &total.name)).or_insert_with(|| Item {
                        kind: total.kind,
                        name: &total.name,
                        totals: profiles.map(|side| vec![None; side.len()]),
                        order: [None; 2],
                    });
                    item.totals[side][start] = Some(total);
                    item.order[side] = profile.timeline.map(|_| place);
                }
            }
        }
        let items = items.into_values().collect_vec();
        let work = work_by_steps(profiles).or_else(|| work_by_counts(&items)).unwrap_or(1.0);
        let groups = replacements::group(items, work);
        (!groups.is_empty()).then_some(Self { profiles, groups, work, has_calls })
    }

    pub fn profile_counts(&self) -> [usize; 2] {
        self.profiles.map(<[_]>::len)
    }

    pub fn has_timeline(&self) -> bool {
        self.profiles.iter().copied().flatten().all(|profile| profile.timeline.is_some())
    }

    /// `read` is also given the amount of work, by which a steady time is to be divided.
    pub fn timeline(&self, read: fn(&Timeline, f64) -> f64) -> Option<Rounds> {
        let of_side = |side: usize, work: f64| -> Option<Vec<f64>> {
            self.profiles[side].iter().map(|it| Some(read(it.timeline.as_ref()?, work))).collect()
        };
        Some(Rounds([of_side(0, 1.0)?, of_side(1, self.work)?]))
    }

    /// The sum over `items` in each profile. `read` is as for [`Self::timeline`].
    pub fn rounds<'b>(
        &self,
        items: impl IntoIterator<Item = &'b Item<'b>>,
        read: impl Fn(&Total, f64) -> f64,
    ) -> Rounds {
        let mut sums = self.profile_counts().map(|count| vec![0.0; count]);
        for item in items {
            for ((sums, totals), work) in sums.iter_mut().zip(&item.totals).zip([1.0, self.work]) {
                for (sum, total) in sums.iter_mut().zip(totals) {
                    *sum += total.map_or(0.0, |total| read(total, work));
                }
            }
        }
        Rounds(sums)
    }

    pub fn amount(&self, kind: Kind) -> Amount {
        self.amount_of(self.groups.iter().flatten().filter(|item| item.kind == kind))
    }

    pub fn amount_of<'b>(&self, items: impl IntoIterator<Item = &'b Item<'b>> + Clone) -> Amount {
        Amount {
            time: self.rounds(items.clone(), |it, work| it.total_us / work).means(),
            calls: self.rounds(items, |it, work| it.calls as f64 / work).means(),
        }
    }
}

fn work_by_steps(profiles: [&[Profile]; 2]) -> Option<f64> {
    let steps = |side: &[Profile]| {
        let steps: Option<Vec<f64>> = side.iter().map(|it| Some(it.steps? as f64)).collect();
        mean(&steps?).filter(|&steps| steps > 0.0)
    };
    Some(steps(profiles[1])? / steps(profiles[0])?)
}

/// The factor by which nearly all kernels ran more or less often, as when a program runs for a fixed
/// time.
fn work_by_counts(items: &[Item]) -> Option<f64> {
    let kernels =
        items.iter().filter(|item| item.kind == Kind::Kernel).map(|item| item.amount(1.0));
    let common = kernels.filter(|it| it.calls.iter().all(|&calls| calls > 0.0)).collect_vec();
    let ratio = |amount: &Amount| amount.calls[1] / amount.calls[0];
    let work = ratio(common.iter().max_by(|a, b| a.time[0].total_cmp(&b.time[0]))?);
    let alike = common.iter().filter(|it| (ratio(it) / work - 1.0).abs() <= COUNT_TOLERANCE);
    let alike = alike.map(|it| it.time[0]).collect_vec();
    let all: f64 = common.iter().map(|it| it.time[0]).sum();
    // Fewer launches are never what makes a program slower.
    let has_enough = alike.len() >= KERNELS_TO_SHOW_WORK || work < 1.0;
    let differs = (work - 1.0).abs() > COUNT_TOLERANCE;
    (differs && has_enough && alike.iter().sum::<f64>() >= SHARE_OF_WORK * all).then_some(work)
}
