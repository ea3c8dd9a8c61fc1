//! Pairs the totals of two runs' profiles.

use indexmap::IndexMap;
use itertools::{Itertools, izip};

use super::{Amount, replacements};
use crate::bundle::profile::{Kind, Profile, Resources, Timeline, Total};
use crate::stats::mean;
use crate::stats::thresholds::explain::{
    COUNT_TOLERANCE, KERNELS_TO_SHOW_WORK, SAME_LENGTH, SHARE_OF_WORK,
};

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
    /// No steps are marked, so that factor is taken from the counts of launches.
    pub is_work_guessed: bool,
    /// The same factor for each profile, against the mean of the baseline's.
    works: Rounds,
    pub has_calls: bool,
}

impl<'a> Groups<'a> {
    /// `None` unless both have a profile, and for a trace against a table whose names are cut short.
    /// Profiles that `are_imported` may be of any two stretches of a program.
    pub fn new(profiles: [&'a [Profile]; 2], are_imported: bool) -> Option<Self> {
        let all = || profiles.into_iter().flatten();
        let has_cut_name = all().flat_map(|it| &it.totals).any(|total| total.name.ends_with("..."));
        if has_cut_name && all().any(|profile| profile.timeline.is_some()) {
            return None;
        }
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
        let by_steps = work_by_steps(profiles);
        let guess = match by_steps {
            Some(_) => None,
            None => work_by_counts(&items, are_equally_long(profiles), are_imported),
        };
        let factors = [1.0, guess.unwrap_or(1.0)];
        let works = by_steps
            .unwrap_or_else(|| Rounds([0, 1].map(|at| vec![factors[at]; profiles[at].len()])));
        let work = works.means()[1];
        let groups = replacements::group(items, work);
        (!groups.is_empty()).then_some(Self {
            profiles,
            groups,
            work,
            is_work_guessed: guess.is_some(),
            works,
            has_calls,
        })
    }

    pub fn profile_counts(&self) -> [usize; 2] {
        self.profiles.map(<[_]>::len)
    }

    pub fn has_timeline(&self) -> bool {
        self.profiles.iter().copied().flatten().all(|profile| profile.timeline.is_some())
    }

    /// `read` is also given the amount of work, by which a steady time is to be divided.
    pub fn timeline(&self, read: fn(&Timeline, f64) -> f64) -> Option<Rounds> {
        let of_side = |side: usize| -> Option<Vec<f64>> {
            let profiles = self.profiles[side].iter().zip(&self.works.0[side]);
            profiles.map(|(it, &work)| Some(read(it.timeline.as_ref()?, work))).collect()
        };
        Some(Rounds([of_side(0)?, of_side(1)?]))
    }

    /// The sum over `items` in each profile. `read` is as for [`Self::timeline`].
    pub fn rounds<'b>(
        &self,
        items: impl IntoIterator<Item = &'b Item<'b>>,
        read: impl Fn(&Total, f64) -> f64,
    ) -> Rounds {
        let mut sums = self.profile_counts().map(|count| vec![0.0; count]);
        for item in items {
            for (sums, totals, works) in izip!(&mut sums, &item.totals, &self.works.0) {
                for (sum, total, &work) in izip!(sums, totals, works) {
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

fn work_by_steps(profiles: [&[Profile]; 2]) -> Option<Rounds> {
    let steps = |side: &[Profile]| -> Option<Vec<f64>> {
        side.iter().map(|it| Some(it.steps.filter(|&steps| steps > 0)? as f64)).collect()
    };
    let steps = [steps(profiles[0])?, steps(profiles[1])?];
    let usual = mean(&steps[0])?;
    Some(Rounds(steps.map(|side| side.iter().map(|steps| steps / usual).collect())))
}

/// Whether the two steady times may be those of a program that runs for a fixed time.
fn are_equally_long(profiles: [&[Profile]; 2]) -> bool {
    let [before, after] = profiles.map(|side| {
        mean(&side.iter().map(|it| Some(it.timeline?.steady_us)).collect::<Option<Vec<_>>>()?)
    });
    before.zip(after).is_some_and(|(before, after)| (after / before).ln().abs() <= SAME_LENGTH.ln())
}

/// The factor by which nearly all kernels ran more or less often. It is the amount of work where a program
/// runs for a fixed time, or was recorded for longer, and otherwise a change of the program.
fn work_by_counts(items: &[Item], are_equally_long: bool, are_imported: bool) -> Option<f64> {
    let kernels =
        items.iter().filter(|item| item.kind == Kind::Kernel).map(|item| item.amount(1.0));
    let common = kernels.filter(|it| it.calls.iter().all(|&calls| calls > 0.0)).collect_vec();
    let ratio = |amount: &Amount| amount.calls[1] / amount.calls[0];
    let work = ratio(common.iter().max_by(|a, b| a.time[0].total_cmp(&b.time[0]))?);
    let alike = common.iter().filter(|it| (ratio(it) / work - 1.0).abs() <= COUNT_TOLERANCE);
    let alike = alike.map(|it| it.time[0]).collect_vec();
    let all: f64 = common.iter().map(|it| it.time[0]).sum();
    let is_work = match alike.len() >= KERNELS_TO_SHOW_WORK {
        true => are_equally_long || are_imported,
        // Fewer launches are never what makes a program slower.
        false => are_equally_long && work < 1.0,
    };
    let differs = (work - 1.0).abs() > COUNT_TOLERANCE;
    (differs && is_work && alike.iter().sum::<f64>() >= SHARE_OF_WORK * all).then_some(work)
}
