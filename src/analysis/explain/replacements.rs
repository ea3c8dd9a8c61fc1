//! Which kernels took the place of which.

use std::cmp::Ordering;

use itertools::Itertools;

use super::groups::Item;
use crate::bundle::profile::Kind;
use crate::stats::thresholds::explain::{COUNT_TOLERANCE, MOST_REPLACEMENTS};

/// Counts are matched among this many kernels of each run, those that take the most time.
const MOST_MATCHED: usize = 16;
const MOST_PASSES: usize = 4;

/// A kernel that one run launches more often than the other does.
struct Surplus<'a> {
    item: Item<'a>,
    /// The run that does.
    side: usize,
    launches: f64,
    time: f64,
    /// The other run does not launch it at all.
    is_whole: bool,
    /// When it first ran, where the profiles say.
    position: Option<Position>,
}

/// A place in the order of first launches, which means the same in both runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    /// How many of the kernels that both runs launch as often came before it.
    after_common: usize,
    /// How many other kernels have come since the last of those.
    rank: usize,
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
            let is_whole = amount.calls[1 - side] == 0.0;
            open.push(Surplus { item, side, launches, time, is_whole, position: None });
        } else {
            groups.push(vec![item]);
        }
    }
    set_positions(&mut open, &groups);
    open.sort_by(|a, b| b.time.total_cmp(&a.time));

    let operator = |it: &Surplus<'_>| it.item.operator(it.side).map(String::from);
    let by_operator = open.iter().filter_map(|it| Some((operator(it)?, it.side))).into_group_map();
    let is_in_both = |name: &String| !by_operator[name].iter().all_equal();
    let paired = open.extract_if(.., |it| operator(it).is_some_and(|name| is_in_both(&name)));
    let paired = paired.into_group_map_by(operator).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    groups.extend(paired.map(|(_, group)| items_of(group)));

    // Each pass makes room among the most matched for the next.
    for _ in 0..MOST_PASSES {
        let matches = matches(&open);
        if matches.is_empty() {
            break;
        }
        let mut slots = open.into_iter().map(Some).collect_vec();
        for places in matches {
            if places.iter().all(|&place| slots[place].is_some()) {
                groups.push(items_of(places.iter().filter_map(|&at| slots[at].take()).collect()));
            }
        }
        open = slots.into_iter().flatten().collect();
    }

    // What is gone and what is new replaced each other, though it is not known one for one.
    let (whole, mut alone): (Vec<_>, Vec<_>) = open.into_iter().partition(|it| it.is_whole);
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

fn set_positions(open: &mut [Surplus], others: &[Vec<Item>]) {
    for side in 0..2 {
        let common = others.iter().flatten().filter(|item| item.kind == Kind::Kernel);
        let common = common.filter_map(|item| Some((item.order[side]?, None)));
        let own = open.iter_mut().filter(|it| it.side == side);
        let own = own.filter_map(|it| Some((it.item.order[side]?, Some(it))));
        let mut next = Position { after_common: 0, rank: 0 };
        for (_, surplus) in common.chain(own).sorted_by_key(|(order, _)| *order) {
            match surplus {
                Some(surplus) => {
                    surplus.position = Some(next);
                    next.rank += 1;
                }
                None => next = Position { after_common: next.after_common + 1, rank: 0 },
            }
        }
    }
}

/// The places of each kernel and of any set of the other run's that was launched as often in all, with
/// the likeliest replacement first.
fn matches(open: &[Surplus]) -> Vec<Vec<usize>> {
    let places = [0, 1]
        .map(|side| open.iter().positions(|it| it.side == side).take(MOST_MATCHED).collect_vec());
    let mut found = Vec::new();
    for (side, size) in (0..2).cartesian_product(1..=MOST_REPLACEMENTS) {
        for set in places[1 - side].iter().copied().combinations(size) {
            let members = set.iter().map(|&place| &open[place]).collect_vec();
            let launches: f64 = members.iter().map(|it| it.launches).sum();
            let adds_up =
                |&&one: &&usize| (launches / open[one].launches - 1.0).abs() <= COUNT_TOLERANCE;
            for &one in places[side].iter().filter(adds_up) {
                found.push((unlikeliness(&open[one], &members), [&set[..], &[one]].concat()));
            }
        }
    }
    found.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
    found.into_iter().map(|(_, places)| places).collect()
}

/// The first of a set runs where the kernel that stands for it does, and the others may come at any later
/// time. After that, a smaller set is likelier, then one of kernels that the other run lacks, and then the
/// nearer in order. Without an order, the kernels that take the most time are paired first.
fn unlikeliness(one: &Surplus, set: &[&Surplus]) -> (usize, usize, usize, f64) {
    let partial = set.iter().filter(|it| !it.is_whole).count() + usize::from(!one.is_whole);
    match one.position.zip(set.iter().filter_map(|it| it.position).min()) {
        Some((own, first)) => {
            let gap = own.after_common.abs_diff(first.after_common);
            (gap, set.len(), partial, own.rank.abs_diff(first.rank) as f64)
        }
        None => (0, 0, partial, -one.time * set.iter().map(|it| it.time).sum::<f64>()),
    }
}
