//! What `--try` found.

use itertools::Itertools;

use super::label;
use crate::bundle::Trial;
use crate::bundle::summary::result_of;
use crate::units;

/// "Workaround: X=1 wins back 97% of it. None of the other 5 settings is shown to help."
pub fn sentences(trials: &[Trial]) -> Vec<String> {
    let (helping, others): (Vec<&Trial>, Vec<&Trial>) =
        trials.iter().partition(|trial| trial.helps);
    let gain = |trial: &Trial| trial.change.map_or(f64::INFINITY, f64::abs);
    let best_first = helping.iter().sorted_by(|a, b| gain(b).total_cmp(&gain(a)));
    let found =
        best_first.map(|trial| format!("Workaround: {} {}.", setting(trial), effect(trial)));
    let rest = match (&others[..], helping.is_empty()) {
        ([], _) => None,
        ([only], _) => Some(format!("{} is not shown to help.", setting(only))),
        (_, true) => {
            Some(format!("None of the {} settings that were tried is shown to help.", others.len()))
        }
        (_, false) => {
            Some(format!("None of the other {} settings is shown to help.", others.len()))
        }
    };
    found.chain(rest).collect()
}

fn setting(trial: &Trial) -> String {
    match trial.setting.split_once('=') {
        Some((name, "")) => format!("Unsetting {name}"),
        _ => trial.setting.clone(),
    }
}

fn effect(trial: &Trial) -> String {
    let result = label::result(&result_of(&trial.result));
    match (trial.change, trial.recovered) {
        (None, _) => format!("makes {result} pass"),
        (_, Some(share)) => format!("wins back {} of the loss in {result}", units::percent(share)),
        (Some(change), None) => format!("makes {result} {} better", units::percent(change.abs())),
    }
}
