//! What runs have recorded of the processor's cores.

use crate::bundle::Bundle;
use crate::environment::machine::{CLOCK_KEY, LOOP_KEY, UNDISTURBED_KEY};
use crate::stats::median;
use crate::stats::thresholds::{MAX_CLOCK_GAP, NOTABLE_CLOCK_RATIO, UNEQUAL_DISTURBANCE};

/// The share of a run's timed blocks that had their core to themselves.
pub fn undisturbed_share(run: &Bundle) -> Option<f64> {
    reading(run, UNDISTURBED_KEY).filter(|share| (0.0..=1.0).contains(share))
}

/// The best loop of the machine on which `run` is being taken, from those of these runs that had the
/// same processors. It is their median, so that one run on other hardware spoils no later one.
pub fn known_best_loop(run: &Bundle, earlier: &[Bundle]) -> Option<f64> {
    let is_alike = |other: &&Bundle| {
        let same = |key| other.environment.get(key) == run.environment.get(key);
        other.host == run.host && same("cpu.model") && same("run.wrap")
    };
    let bests = earlier.iter().filter(is_alike).filter_map(|other| reading(other, LOOP_KEY));
    median(&bests.filter(|cycles| *cycles > 0.0).collect::<Vec<_>>())
}

/// Both runs' undisturbed shares, if one was disturbed much more than the other.
pub fn unequal_disturbance(baseline: &Bundle, candidate: &Bundle) -> Option<[f64; 2]> {
    let shares = [undisturbed_share(baseline)?, undisturbed_share(candidate)?];
    ((shares[0] - shares[1]).abs() >= UNEQUAL_DISTURBANCE).then_some(shares)
}

/// The mean clock of the processor while a run was timed, in GHz.
pub fn clock(run: &Bundle) -> Option<f64> {
    reading(run, CLOCK_KEY).filter(|clock| *clock > 0.0)
}

/// Both runs' clocks if they differ, and whether they are near enough to be compared as one.
pub fn unequal_clocks(baseline: &Bundle, candidate: &Bundle) -> Option<([f64; 2], bool)> {
    let clocks = [clock(baseline)?, clock(candidate)?];
    let gap = (clocks[0] / clocks[1]).ln().abs();
    (gap >= NOTABLE_CLOCK_RATIO.ln()).then_some((clocks, gap <= MAX_CLOCK_GAP))
}

fn reading(run: &Bundle, key: &str) -> Option<f64> {
    run.environment
        .get(key)?
        .split(' ')
        .next()?
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(model: &str, cycles: &str) -> Bundle {
        let facts = [("cpu.model", model), (LOOP_KEY, cycles)];
        let environment = facts.map(|(key, value)| (key.into(), value.into())).into();
        Bundle { environment, ..Bundle::default() }
    }

    #[test]
    fn the_best_loop_is_the_usual_one_of_the_same_processor() {
        let earlier = [("a", "2.0"), ("a", "1.2"), ("a", "3.6"), ("b", "1.0"), ("a", "NaN")];
        let earlier = earlier.map(|(model, cycles)| run(model, cycles));
        assert_eq!(known_best_loop(&run("a", ""), &earlier), Some(2.0));
        assert_eq!(known_best_loop(&run("c", ""), &earlier), None);
    }
}
