//! What one comparison of two builds showed, without its samples.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use crate::analysis::compare::{Comparison, Diff, Row, Statistic, Verdict};
use crate::bundle::summary::Summary;
use crate::bundle::{Bundle, Failure, FlagKind, Measurement, Status, secrets};
use crate::catalog;
use crate::runner::LAST_OUTPUT;
use crate::stats::bisection::{Shift, Tally};
use crate::stats::median;
use crate::stats::paired::PairedEstimate;
use crate::stats::thresholds::bisect::ZERO;
use crate::wording::comparison::headline;

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub plan: Plan,
    pub seconds: f64,
    /// Why a build of the pair could not be measured at all.
    pub obstacles: [Option<Obstacle>; 2],
    /// The command loaded another runtime than the build's, as a sentence.
    pub no_effect: Option<String>,
    /// By id. The host's control is left out, unless it is all that was measured.
    pub results: BTreeMap<String, Observation>,
    /// The ids of the two stored runs.
    pub runs: Vec<String>,
    pub headline: Option<String>,
    pub notes: Vec<String>,
    pub has_improvement: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Obstacle {
    pub reason: String,
    /// How often in a row it failed. `None` if it says that it cannot be tested, which is believed
    /// at once and does not make it bad.
    pub failures: Option<usize>,
}

/// One result in both builds.
#[derive(Serialize, Deserialize)]
pub struct Observation {
    pub attempts: [Attempts; 2],
    pub is_broken: bool,
    /// One for each statistic that could be compared.
    pub figures: Vec<Figures>,
}

/// How a case fared in one build. With no attempt at all, the build skips the case or lacks it.
#[derive(Default, Serialize, Deserialize)]
pub struct Attempts {
    pub tally: Tally,
    /// Of the latest failure, or of the skip.
    pub reason: Option<String>,
    /// How it failed, if it went on failing until it was given up.
    pub given_up: Option<FailureKind>,
}

/// What two failures share if they have the same cause.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum FailureKind {
    /// How the user's command ended, or that a case of the suites hung.
    Ended(Failure),
    /// The reason without its counts and offsets, and without any output.
    Reported(String),
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub statistic: Statistic,
    pub values: [f64; 2],
    pub shift: Shift,
    pub is_regressed: bool,
}

impl Step {
    /// A step that has measured nothing.
    pub fn new(plan: &Plan) -> Self {
        Self {
            plan: plan.clone(),
            seconds: 0.0,
            obstacles: [None, None],
            no_effect: None,
            results: BTreeMap::new(),
            runs: Vec::new(),
            headline: None,
            notes: Vec::new(),
            has_improvement: false,
        }
    }

    /// `rounds` were begun, and a case was given up after `attempts` failures in a row.
    pub fn observed(
        plan: &Plan,
        runs: [&Bundle; 2],
        comparison: &Comparison,
        rounds: usize,
        attempts: usize,
    ) -> Self {
        let by_id = runs.map(|run| run.results.iter().map(|it| (it.id(), it)).collect());
        let by_id: [BTreeMap<String, &Measurement>; 2] = by_id;
        let only_control = comparison.rows.iter().all(Row::is_control);
        let rows = comparison.rows.iter().filter(|row| only_control || !row.is_control());
        let observe = |(id, rows): (&String, Vec<&Row>)| {
            let sides = by_id.each_ref().map(|results| results.get(id).copied());
            let of_side =
                |side: usize| Some(Attempts::of(sides[side]?, runs[side], rounds, attempts));
            let observation = Observation {
                attempts: [0, 1].map(|side| of_side(side).unwrap_or_default()),
                is_broken: rows.iter().any(|row| row.verdict == Verdict::Broken),
                figures: rows.iter().filter_map(|row| Figures::of(row, sides)).collect(),
            };
            (id.clone(), observation)
        };
        let is_gain = |row: &Row| matches!(row.verdict, Verdict::Improved | Verdict::Fixed);
        let stopped = || Some(Obstacle { reason: first_reason(runs[0]), failures: Some(attempts) });
        Self {
            // A second build in which nothing works may be just what is searched for.
            obstacles: [
                declined(runs[0]).or_else(|| stopped().filter(|_| !has_working_case(runs[0]))),
                declined(runs[1]),
            ],
            results: rows.into_group_map_by(|row| &row.id).into_iter().map(observe).collect(),
            runs: runs.map(|run| run.id.clone()).into(),
            headline: Some(
                headline(Diff { baseline: runs[0], candidate: runs[1], comparison }).to_string(),
            ),
            notes: runs.into_iter().flat_map(notes).unique().collect(),
            has_improvement: comparison.rows.iter().any(is_gain),
            ..Self::new(plan)
        }
    }

    /// Its reasons quote what a command printed, and go into the journal and the answer.
    pub fn masked(&self) -> serde_json::Result<Self> {
        serde_json::from_str(&secrets::mask_new_bundle(&serde_json::to_string(self)?))
    }

    /// Whether both builds ran.
    pub fn is_complete(&self) -> bool {
        !self.runs.is_empty() && self.obstacles.iter().all(Option::is_none)
    }

    pub fn figures(&self, id: &str, statistic: Statistic) -> Option<&Figures> {
        self.results.get(id)?.figures.iter().find(|figures| figures.statistic == statistic)
    }

    /// The results that are regressed or broken in the second build.
    pub fn worse(&self) -> impl Iterator<Item = &String> {
        let is_worse =
            |it: &Observation| it.is_broken || it.figures.iter().any(|it| it.is_regressed);
        self.results.iter().filter(move |(_, result)| is_worse(result)).map(|(id, _)| id)
    }
}

impl Attempts {
    fn of(result: &Measurement, run: &Bundle, rounds: usize, attempts: usize) -> Self {
        let retried = result.flags.iter().filter(|flag| flag.kind == FlagKind::Retried);
        let retried: Vec<&String> = retried.map(|flag| &flag.detail).collect();
        let has_failed = result.status == Status::Failed;
        let has_passed = result.is_check() && result.status == Status::Ok;
        let tally = Tally {
            worked: if has_passed { rounds } else { result.rounds.len() },
            // A result that a failed start never printed has no flags of its own.
            failed: if has_failed { attempts.max(retried.len() + 1) } else { retried.len() },
        };
        Self {
            tally,
            reason: result.reason.as_ref().or(retried.last().copied()).cloned(),
            given_up: has_failed.then(|| FailureKind::of(result, run)),
        }
    }
}

impl FailureKind {
    fn of(result: &Measurement, run: &Bundle) -> Self {
        if let Some(failure) = run.run.failure {
            return Self::Ended(failure);
        }
        let reason = result.reason.as_deref().unwrap_or_default();
        let cause = reason.split(LAST_OUTPUT).next().unwrap_or_default();
        // A signal or an error code ends in a bracket.
        let stays =
            |word: &&str| word.ends_with(')') || !word.contains(|c: char| c.is_ascii_digit());
        Self::Reported(cause.split(' ').filter(stays).join(" "))
    }

    pub fn is_timeout(&self) -> bool {
        *self == Self::Ended(Failure::Timeout)
    }
}

impl Figures {
    fn of(row: &Row, sides: [Option<&Measurement>; 2]) -> Option<Self> {
        let values = [row.baseline?, row.candidate?];
        let summaries = [Summary::of(sides[0]?), Summary::of(sides[1]?)];
        let zero = (ZERO * values[0].max(values[1])).max(f64::MIN_POSITIVE);
        let [first, second] = [0, 1].map(|side| {
            let rounds = row.statistic.rounds(&summaries[side]);
            // The row has both figures in one unit, which the rounds need not be in.
            let factor =
                median(rounds).filter(|&own| own > 0.0).map_or(1.0, |own| values[side] / own);
            let positive = |value: &f64| if *value > 0.0 { value * factor } else { zero };
            rounds.iter().map(positive).collect_vec()
        });
        let estimate =
            PairedEstimate::new(&first, &second, row.sign()).filter(|_| row.is_judged())?;
        Some(Self {
            statistic: row.statistic,
            values,
            shift: Shift { mean: estimate.shift, error: estimate.error, freedom: estimate.freedom },
            is_regressed: row.verdict == Verdict::Regressed,
        })
    }
}

fn notes(run: &Bundle) -> impl Iterator<Item = String> {
    run.doubts.iter().map(|doubt| format!("{doubt}.")).chain(run.notes.clone())
}

fn declined(run: &Bundle) -> Option<Obstacle> {
    let obstacle = || Obstacle { reason: first_reason(run), failures: None };
    (run.run.failure == Some(Failure::SKIP)).then(obstacle)
}

/// The control works on any build, so it counts only where it is all that was measured.
fn has_working_case(run: &Bundle) -> bool {
    let is_control = |result: &Measurement| catalog::is_control(&result.suite);
    let only_control = run.results.iter().all(is_control);
    let mut counted = run.results.iter().filter(|result| only_control || !is_control(result));
    counted.any(|result| result.status == Status::Ok || !result.rounds.is_empty())
}

fn first_reason(run: &Bundle) -> String {
    let reason =
        |result: &Measurement| Some(format!("{}: {}", result.id(), result.reason.as_ref()?));
    run.results.iter().find_map(reason).unwrap_or_default()
}
