//! Takes out of a result's rounds what the processor did to them. `static/clock.js` repeats it.

use std::borrow::Cow;

use crate::bundle::summary::{Cores, Summary};
use crate::stats::clock::{ClockFit, ClockedRounds};
use crate::stats::thresholds::{MIN_ROUNDS, SHARED_CORE_FACTOR};

/// One result in two runs, as if the processor had kept one clock throughout, and the standard error
/// that this adds to their change. A result without clocks stays as it is.
pub fn at_one_clock<'a>(runs: [Cow<'a, Summary>; 2]) -> ([Cow<'a, Summary>; 2], f64) {
    let Some(fit) = fit(&[&runs[0], &runs[1]]) else { return (runs, 0.0) };
    (runs.map(|run| Cow::Owned(applied(&fit, run.into_owned()))), fit.error())
}

/// How one result of any number of runs depends on the clock, from its undisturbed rounds.
pub fn fit(runs: &[&Summary]) -> Option<ClockFit> {
    let mut groups = Vec::new();
    for run in runs {
        let cores = run.cores.as_deref()?;
        let first = [&run.medians, &cores.clocks];
        groups
            .push(first.map(|rounds| undisturbed(rounds, cores).unwrap_or_else(|| rounds.clone())));
        if cores.confirming_clocks.len() >= MIN_ROUNDS {
            groups.push([run.confirming_medians.clone(), cores.confirming_clocks.clone()]);
        }
    }
    let groups = groups.iter().map(|[values, clocks]| ClockedRounds { values, clocks });
    ClockFit::new(&groups.collect::<Vec<_>>(), runs.first()?.sign())
}

pub fn applied(fit: &ClockFit, mut run: Summary) -> Summary {
    let Summary { medians, p99s, confirming_medians, confirming_p99s, cores, .. } = &mut run;
    if let Some(Cores { clocks, confirming_clocks, .. }) = cores.as_deref() {
        let first = [medians, p99s].map(|rounds| (rounds, clocks));
        let fresh = [confirming_medians, confirming_p99s].map(|rounds| (rounds, confirming_clocks));
        for (rounds, clocks) in first.into_iter().chain(fresh) {
            rounds.iter_mut().zip(clocks).for_each(|(it, &clock)| *it = fit.apply(*it, clock));
        }
    }
    run
}

/// The rounds of two runs that are compared, and the most that disturbed ones can add to the shift.
///
/// Disturbed rounds are left out while both runs have enough others. Otherwise all count, and the one of
/// two separate runs that has more of them may be slower for that alone. Sides that alternated met the
/// same machine, so a side that is disturbed more disturbs itself.
pub fn deciding_rounds(runs: [(&Summary, &[f64]); 2], alternated: bool) -> ([Vec<f64>; 2], f64) {
    let clean = runs.map(|(run, rounds)| match run.cores.as_deref() {
        Some(cores) => undisturbed(rounds, cores),
        None => Some(rounds.to_vec()),
    });
    if let [Some(a), Some(b)] = clean {
        return ([a, b], 0.0);
    }
    let [a, b] = runs.map(|(run, rounds)| {
        run.cores.as_ref().map_or(0, |cores| cores.disturbed.len()) as f64 / rounds.len() as f64
    });
    let bias = if alternated { 0.0 } else { SHARED_CORE_FACTOR.ln() * (b - a) };
    (runs.map(|(_, rounds)| rounds.to_vec()), bias)
}

/// One run's medians at its own mean clock, without the disturbed ones if it has enough others.
pub fn own_rounds(run: Summary) -> Vec<f64> {
    let run = match fit(&[&run]) {
        Some(fit) => applied(&fit, run),
        None => run,
    };
    run.cores.and_then(|cores| undisturbed(&run.medians, &cores)).unwrap_or(run.medians)
}

/// `None` if too few are left.
fn undisturbed(rounds: &[f64], cores: &Cores) -> Option<Vec<f64>> {
    let is_clean = |(round, _): &(usize, &f64)| cores.disturbed.binary_search(round).is_err();
    let clean: Vec<f64> = rounds.iter().enumerate().filter(is_clean).map(|(_, &it)| it).collect();
    (clean.len() >= MIN_ROUNDS).then_some(clean)
}
