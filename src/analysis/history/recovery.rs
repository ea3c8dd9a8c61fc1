//! Which steps for the worse have since been undone.

use super::track::Track;
use crate::analysis::compare::Statistic;
use crate::stats::median;

/// The current level of a figure is the median of this many runs, where it has as many.
const RUNS_IN_A_LEVEL: usize = 10;

/// Sets `remaining` and `undone_at` on the steps of one result's `tracks`.
///
/// An improvement is set against the latest regression first. Only ratios are used, so one that was
/// measured by a later method can undo a regression that was measured by an earlier one.
pub fn mark(tracks: &mut [Track], smallest_change: f64) {
    let margin = smallest_change.ln_1p();
    for statistic in [Statistic::Median, Statistic::P99] {
        let mut tracks: Vec<&mut Track> =
            tracks.iter_mut().filter(|track| track.statistic == statistic).collect();
        let fading = tracks.last().and_then(|track| fading(track));
        let mut steps = Vec::new();
        for track in &mut tracks {
            for step in &mut track.steps {
                steps.push((track.metric.worsening(step.before, step.after), track.noise, step));
            }
        }
        steps.sort_by_key(|(.., step)| step.at);

        // Each with the remainder below which it cannot be told from nothing.
        let mut open = Vec::new();
        for (worsening, noise, step) in steps {
            if worsening > 0.0 {
                step.remaining = worsening;
                open.push((margin + (2.0 * noise).min(worsening / 4.0), step));
                continue;
            }
            let mut gain = -worsening;
            while let Some((negligible, regression)) = open.last_mut().filter(|_| gain > 0.0) {
                let spent = gain.min(regression.remaining);
                gain -= spent;
                regression.remaining -= spent;
                if regression.remaining <= *negligible {
                    regression.remaining = 0.0;
                    regression.undone_at = Some(step.at);
                    open.pop();
                }
            }
        }
        if let Some(((gain, last_run), (_, regression))) = fading.zip(open.last_mut())
            && regression.remaining - gain < margin.min(regression.remaining / 3.0)
        {
            regression.remaining = 0.0;
            regression.undone_at = Some(last_run);
        }
    }
}

/// How much better the figure has become since its last step without making another, and the
/// position of its last run.
fn fading(track: &Track) -> Option<(f64, usize)> {
    let level = median(&track.recent(RUNS_IN_A_LEVEL))?;
    Some((-track.metric.worsening(track.steps.last()?.after, level), track.values.last()?.0))
}
