//! From a trace's events to its totals, with every instant counted once.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::events::{Event, Events};
use crate::bundle::profile::{Kind, Profile, Timeline, Total, is_wait};

/// An instant belongs to the first of these that has something running.
#[derive(Clone, Copy)]
enum Lane {
    Kernel,
    Copy,
    Call,
    Wait,
}

const LANES: usize = 4;

/// Nanoseconds of the steady part and of start-up.
type ByPhase = [f64; 2];

pub fn reduce(mut events: Events) -> Result<Profile> {
    ensure!(
        !events.list.is_empty(),
        "the trace holds no kernel, copy or call of the GPU's runtime: record it with the GPU's \
         activity turned on"
    );
    events.list.sort_unstable_by_key(|event| (event.start, Reverse(event.end)));
    drop_inner_calls(&mut events);
    name_operators(&mut events);
    let Events { tool, list, mut totals, steps, .. } = events;

    let ends = list.iter().map(|event| [event.start, event.end]).chain(steps.iter().copied());
    let span =
        ends.fold([i64::MAX, 0], |[first, last], [start, end]| [first.min(start), last.max(end)]);
    // Whoever marked steps has already chosen a steady part.
    let start_up = if steps.is_empty() { start_up(&list, &totals, span) } else { Vec::new() };
    let (shares, timeline) = Sweep::run(&list, &totals, span, start_up);

    let mut durations = vec![0.0; totals.len()];
    for event in &list {
        totals[event.total as usize].calls += 1;
        durations[event.total as usize] += (event.end - event.start) as f64;
    }
    let finish = |place: usize| Total {
        total_us: microseconds(durations[place]),
        steady_us: microseconds(shares[place][0]),
        start_up_us: microseconds(shares[place][1]),
        ..std::mem::take(&mut totals[place])
    };
    Ok(Profile {
        tool: tool.into(),
        steps: (!steps.is_empty()).then_some(steps.len() as u64),
        timeline: Some(timeline),
        totals: list.iter().map(|event| event.total as usize).unique().map(finish).collect(),
    })
}

fn microseconds(nanoseconds: f64) -> f64 {
    nanoseconds.round() / 1e3
}

/// A function that another one calls, as `cudaGraphLaunch` does `cuGraphLaunch`, is a part of that.
fn drop_inner_calls(Events { list, totals, .. }: &mut Events) {
    let mut busy_until: HashMap<u32, i64> = HashMap::new();
    list.retain(|event| {
        if totals[event.total as usize].kind != Kind::Call {
            return true;
        }
        let until = busy_until.entry(event.owner).or_default();
        let is_inner = event.start < *until && event.end <= *until;
        *until = event.end.max(*until);
        !is_inner
    });
}

fn name_operators(Events { list, totals, operators, operator_names, .. }: &mut Events) {
    operators.sort_unstable();
    let mut times: HashMap<(u32, u32), i64> = HashMap::new();
    for event in list.iter().filter(|it| totals[it.total as usize].kind == Kind::Kernel) {
        if let Ok(found) = operators.binary_search_by_key(&event.owner, |(id, _)| *id) {
            let time = times.entry((event.total, operators[found].1)).or_default();
            *time = time.saturating_add(event.end - event.start);
        }
    }
    for ((total, operator), _) in times.into_iter().sorted_by_key(|&(key, time)| (time, key)) {
        totals[total as usize].operator = Some(operator_names[operator as usize].clone());
    }
}

/// The starts and ends of start-up, in order: all before the first kernel, the idle time before each
/// other kernel's first launch, and all after the GPU's last work. Code is loaded and compiled when
/// it is first needed, so start-up does not end at any one instant.
fn start_up(list: &[Event], totals: &[Total], [first, last]: [i64; 2]) -> Vec<i64> {
    let mut edges = Vec::new();
    let mut has_run = vec![false; totals.len()];
    let mut busy_until = first;
    for event in list {
        let kind = totals[event.total as usize].kind;
        if kind == Kind::Kernel && !std::mem::replace(&mut has_run[event.total as usize], true) {
            let from = if edges.is_empty() { first } else { busy_until.min(event.start) };
            edges.extend([from, event.start]);
        }
        if kind != Kind::Call {
            busy_until = busy_until.max(event.end);
        }
    }
    if !edges.is_empty() {
        edges.extend([busy_until, last]);
    }
    edges
}

/// Walks through the events in order. Of those that run at once in a lane, the one that ends last gets
/// the time, since the others are hidden behind it.
struct Sweep {
    now: i64,
    /// The edges of start-up that lie ahead, the nearest last. Start-up is on while they are odd.
    edges: Vec<i64>,
    /// For each lane, the end and the total of the event that ends last.
    latest: [(i64, usize); LANES],
    shares: Vec<ByPhase>,
    elapsed: ByPhase,
    host: ByPhase,
    outside_calls: f64,
}

impl Sweep {
    fn run(
        list: &[Event],
        totals: &[Total],
        [first, last]: [i64; 2],
        mut edges: Vec<i64>,
    ) -> (Vec<ByPhase>, Timeline) {
        let lane = |total: &Total| match total.kind {
            Kind::Kernel => Lane::Kernel,
            Kind::Copy => Lane::Copy,
            _ if is_wait(&total.name) => Lane::Wait,
            _ => Lane::Call,
        };
        let lanes = totals.iter().map(lane).collect_vec();
        edges.reverse();
        let mut sweep = Self {
            now: first,
            edges,
            latest: [(i64::MIN, 0); LANES],
            shares: vec![[0.0; 2]; totals.len()],
            elapsed: [0.0; 2],
            host: [0.0; 2],
            outside_calls: 0.0,
        };
        for event in list {
            sweep.pass_time(event.start);
            let latest = &mut sweep.latest[lanes[event.total as usize] as usize];
            if event.end > latest.0 {
                *latest = (event.end, event.total as usize);
            }
        }
        sweep.pass_time(last);
        let [steady_us, start_up_us] = sweep.elapsed.map(microseconds);
        let [host_steady_us, host_start_up_us] = sweep.host.map(microseconds);
        let outside_calls_us = microseconds(sweep.outside_calls);
        let timeline =
            Timeline { steady_us, start_up_us, host_steady_us, host_start_up_us, outside_calls_us };
        (sweep.shares, timeline)
    }

    fn pass_time(&mut self, until: i64) {
        while self.now < until {
            while self.edges.pop_if(|edge| *edge <= self.now).is_some() {}
            let running = self.latest.map(|latest| Some(latest).filter(|(end, _)| *end > self.now));
            let ends = running.iter().flatten().map(|(end, _)| *end);
            let next = ends.chain(self.edges.last().copied()).fold(until, i64::min);
            let time = (next - self.now) as f64;
            let phase = self.edges.len() % 2;
            self.elapsed[phase] += time;
            match running.iter().flatten().next() {
                Some(&(_, total)) => self.shares[total][phase] += time,
                None => self.host[phase] += time,
            }
            if phase == 0 && running[Lane::Call as usize..].iter().all(Option::is_none) {
                self.outside_calls += time;
            }
            self.now = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::bundle::profile::Resources;

    /// Events whose names start with `k` are kernels, with `c` copies, and the others calls.
    fn profile(list: &[(&str, i64, i64)]) -> Profile {
        let mut events = Events::default();
        for &(name, start, end) in list {
            let times = [start * 1000, end * 1000];
            match &name[..1] {
                "k" => events.kernel(name, times, Resources::default(), 0),
                "c" => events.copy(name, times),
                _ => events.call(name, times, 0),
            }
            .unwrap();
        }
        reduce(events).unwrap()
    }

    #[test]
    fn what_ends_last_gets_the_time_and_a_call_gets_only_that_of_an_idle_gpu() {
        let profile = profile(&[
            ("hipInit", 0, 40),
            ("ka", 50, 70),
            ("kb", 60, 80),
            ("hipMemcpy", 65, 100),
            ("hsaInner", 70, 75),
            ("copy", 75, 90),
            ("ka", 110, 120),
            ("kc", 150, 160),
        ]);
        let figures = |it: &Total| (it.name.clone(), [it.total_us, it.steady_us, it.start_up_us]);
        let expected = [
            ("hipInit", [40.0, 0.0, 40.0]),
            ("ka", [30.0, 20.0, 0.0]),
            ("kb", [20.0, 20.0, 0.0]),
            ("hipMemcpy", [35.0, 10.0, 0.0]),
            ("copy", [15.0, 10.0, 0.0]),
            ("kc", [10.0, 10.0, 0.0]),
        ];
        assert_eq!(
            profile.totals.iter().map(figures).collect_vec(),
            expected.map(|(a, b)| (a.into(), b))
        );
        let Timeline { steady_us, start_up_us, host_steady_us, host_start_up_us, outside_calls_us } =
            profile.timeline.unwrap();
        assert_eq!([steady_us, host_steady_us, outside_calls_us], [80.0, 10.0, 45.0]);
        assert_eq!([start_up_us, host_start_up_us], [80.0, 40.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_instant_is_counted_once(list in prop::collection::vec((0..6usize, 0..300i64, 0..40i64), 1..40)) {
            let names = ["ka", "kb", "kc", "copy", "hipFree", "hipDeviceSynchronize"];
            let list = list.iter().map(|&(name, start, length)| (names[name], start, start + length)).collect_vec();
            let span = list.iter().map(|it| it.2).max().unwrap() - list.iter().map(|it| it.1).min().unwrap();
            let profile = profile(&list);
            let timeline = profile.timeline.unwrap();
            let shares: f64 = profile.totals.iter().map(|it| it.steady_us + it.start_up_us).sum();
            prop_assert_eq!(timeline.steady_us + timeline.start_up_us, span as f64);
            prop_assert!((shares + timeline.host_steady_us + timeline.host_start_up_us - span as f64).abs() < 0.01);
        }
    }
}
