//! Which kernels took the place of which.

use itertools::Itertools;

use super::groups::Item;
use crate::bundle::profile::Kind;
use crate::stats::thresholds::explain::{COUNT_TOLERANCE, MOST_REPLACEMENTS};

/// Counts are matched among this many kernels of each run, those that take the most time.
const MOST_MATCHED: usize = 16;

/// A kernel that one run launches more often than the other does.
struct Surplus<'a> {
    item: Item<'a>,
    /// The run that does.
    side: usize,
    launches: f64,
    time: f64,
    /// The other run does not launch it at all.
    is_whole: bool,
}

/// Kernels that one run launches in place of the other's form a group: by the operator that launched
/// them, or else by counts that add up, the nearest in order first. All else stands alone.
pub fn group(items: Vec<Item>, work: f64) -> Vec<Vec<Item>> {
    let mut groups = Vec::new();
    let mut open = Vec::new();
    for item in items {
        let amount = item.amount(work);
        let side = usize::from(amount.calls[1] > amount.calls[0]);
        let launches = (amount.calls[1] - amount.calls[0]).abs();
        if item.kind == Kind::Kernel && launches > COUNT_TOLERANCE * amount.calls[side] {
            let time = amount.time[side] * launches / amount.calls[side];
            open.push(Surplus {
                item,
                side,
                launches,
                time,
                is_whole: amount.calls[1 - side] == 0.0,
            });
        } else {
            groups.push(vec![item]);
        }
    }
    open.sort_by(|a, b| b.time.total_cmp(&a.time));

    let operator = |it: &Surplus<'_>| it.item.operator(it.side).map(String::from);
    let by_operator = open.iter().filter_map(|it| Some((operator(it)?, it.side))).into_group_map();
    let is_in_both = |name: &String| !by_operator[name].iter().all_equal();
    let paired = open.extract_if(.., |it| operator(it).is_some_and(|name| is_in_both(&name)));
    let paired = paired.into_group_map_by(operator).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    groups.extend(paired.map(|(_, group)| items_of(group)));

    let mut unmatched = Vec::new();
    for _ in 0..4 * MOST_MATCHED {
        let Some(first) = open.iter().position(|it| it.side == 0) else { break };
        match best_match(&open, first) {
            Some(places) => {
                let taken = places.into_iter().sorted().rev().map(|place| open.remove(place));
                groups.push(items_of(taken.collect()));
            }
            None => unmatched.push(open.remove(first)),
        }
    }

    // What is gone and what is new replaced each other, though it is not known one for one.
    let (whole, mut alone): (Vec<_>, Vec<_>) =
        unmatched.into_iter().chain(open).partition(|it| it.is_whole);
    match whole.iter().map(|it| it.side).all_equal() {
        true => alone.extend(whole),
        false => groups.push(items_of(whole)),
    }
    groups.extend(alone.into_iter().map(|it| vec![it.item]));
    groups
}

fn items_of(group: Vec<Surplus>) -> Vec<Item> {
    group.into_iter().map(|surplus| surplus.item).collect()
}

/// The places of the baseline's kernel at `own` and of the candidate's kernels that were launched as
/// often in all. Of several such sets it is the smallest, and then the nearest in order and in time.
fn best_match(open: &[Surplus], own: usize) -> Option<Vec<usize>> {
    let gone = &open[own];
    let others = open.iter().positions(|it| it.side == 1).take(MOST_MATCHED).collect_vec();
    let sum = |set: &[usize], read: fn(&Surplus) -> f64| -> f64 {
        set.iter().map(|&place| read(&open[place])).sum()
    };
    let adds_up = |set: &Vec<usize>| {
        (sum(set, |it| it.launches) / gone.launches - 1.0).abs() <= COUNT_TOLERANCE
    };
    let distance = |set: &[usize]| {
        let in_order =
            |&place: &usize| Some((open[place].item.order[1]? - gone.item.order[0]?).abs());
        let in_time = (sum(set, |it| it.time) / gone.time).ln().abs();
        set.iter().map(in_order).sum::<Option<f64>>().unwrap_or(in_time)
    };
    let mut best = (1..=MOST_REPLACEMENTS).find_map(|size| {
        let sets = others.iter().copied().combinations(size).filter(adds_up);
        sets.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    })?;
    best.push(own);
    Some(best)
}
