//! `--try`: gives the settings rounds until each is known to help or not.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::analysis::trials;
use crate::bundle::{Bundle, Trial};
use crate::runner::{Finished, Request, Runner, Variant};
use crate::stats::thresholds::TRIAL_LOOKS;

/// `variants`, and one more for each setting, made of the last of them.
pub fn with_trials(mut variants: Vec<Variant>, settings: &[String]) -> Vec<Variant> {
    let Some(last) = variants.last_mut().filter(|_| !settings.is_empty()) else { return variants };
    let trials: Vec<Variant> = settings.iter().map(|setting| last.trying(setting)).collect();
    if last.name.is_empty() {
        last.name = "no --try".into();
    }
    [variants, trials].concat()
}

/// Doubles the rounds that all sides have `taken`, for as long as a setting may yet prove to help.
pub fn take_rounds(
    runner: &mut Runner,
    mut taken: usize,
    smallest_change: f64,
    deadline: Option<Instant>,
) -> Result<()> {
    for _ in 1..TRIAL_LOOKS {
        let trials = trials::judge(&runner.bundles(), smallest_change);
        let Some((Trial { result, .. }, _)) = trials.iter().find(|(_, is_open)| *is_open) else {
            break;
        };
        // A command gives all its figures at once, but the suites need measure only this case.
        let is_command = runner.bundles().iter().any(|run| !run.run.program.is_empty());
        let is_wanted = |id: &str, _| is_command || id == result;
        if runner.take_further_rounds(taken, &is_wanted, deadline)? < taken {
            break;
        }
        taken *= 2;
    }
    Ok(())
}

/// Writes the settings' outcomes into the run of the side that they were tried on, and into their own.
pub fn record(runs: &mut [Finished], smallest_change: f64) {
    if runs.iter().all(|run| run.bundle.side.iter().all(|side| side.tried.is_none())) {
        return;
    }
    let bundles: Vec<Bundle> = runs.iter().map(|run| run.bundle.clone()).collect();
    let trials: Vec<Trial> =
        trials::judge(&bundles, smallest_change).into_iter().map(|it| it.0).collect();
    for run in runs.iter_mut().skip(trials::split(&bundles).0.len().saturating_sub(1)) {
        run.bundle.trials.clone_from(&trials);
    }
}

/// A request for two of the variants of `all`, with the settings tried on the second.
pub fn request_for(all: &Request, pair: [usize; 2], settings: &[String]) -> Request {
    let variants = with_trials(pair.map(|build| all.variants[build].clone()).into(), settings);
    Request { variants, ..all.clone() }
}

/// A whole run that is only about its settings. It begins with `rounds`.
pub fn measure(
    mut runner: Runner,
    rounds: usize,
    smallest_change: f64,
    budget: Duration,
) -> Result<Vec<Finished>> {
    runner.take_first_rounds()?;
    take_rounds(&mut runner, rounds, smallest_change, Instant::now().checked_add(budget))?;
    let mut runs = runner.finish(false);
    record(&mut runs, smallest_change);
    Ok(runs)
}
