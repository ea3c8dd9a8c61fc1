//! Why a gate cannot judge, and why a row has no verdict.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};

use super::label;
use crate::analysis::compare::{Obstacle, Reason};
use crate::bundle::Bundle;
use crate::stats::thresholds::MIN_ROUNDS;
use crate::store::Ambiguity;
use crate::units;

/// A clause, to follow "the gate cannot judge:".
impl Display for Obstacle {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Doubt(doubt) => doubt.fmt(f),
            Self::PartialRun => write!(f, "a run is partial"),
            Self::SameRun(id) => write!(f, "both sides are the same run, {}", id.escape_debug()),
            Self::NoGpuResults => write!(f, "the candidate has none of the baseline's GPU results"),
            Self::AllGpuCasesFail => {
                write!(f, "every case fails in both runs, apart from any control")
            }
            Self::Lost(count, first) => write!(
                f,
                "the candidate skips or lacks {} that the baseline ran, such as {}",
                label::count(*count, "case"),
                first.escape_debug()
            ),
            Self::NothingJudged => write!(
                f,
                "no row has {MIN_ROUNDS} comparable rounds in both runs, the control apart"
            ),
            Self::NotCompared(count, row) => write!(
                f,
                "{} could not be compared, such as {} ({})",
                label::count(*count, "result"),
                row.id.escape_debug(),
                row.reason.as_ref().map(Reason::to_string).unwrap_or_default()
            ),
            Self::TooNoisy(row) => {
                let [low, high] = row.interval.unwrap_or_default().map(units::signed_percent);
                write!(
                    f,
                    "the rounds are too noisy to rule out a large slowdown: {} may have changed by \
                     {low} to {high}",
                    row.id.escape_debug()
                )
            }
            Self::IdleFilter(glob) => write!(f, "the filter `{glob}` matches no result"),
            Self::LostGpu(run) => {
                write!(f, "the GPU of {} was not measured with the candidate", run_name(run))
            }
            Self::Ambiguous(name, ambiguity) => f.write_str(&ambiguous(name, ambiguity)),
            Self::NoBaseline => write!(f, "no earlier run is in its series"),
            Self::Elsewhere(run, obstacle) => write!(f, "for {}, {obstacle}", run_name(run)),
        }
    }
}

fn ambiguous(name: &str, ambiguity: &Ambiguity) -> String {
    match ambiguity {
        Ambiguity::InTheFuture(id, started) => format!(
            "`{name}` is {}, which is dated in the future ({started}) and hides later runs",
            id.escape_debug()
        ),
        Ambiguity::Unreadable(path) => {
            format!("{} cannot be read, and may be newer than `{name}`", path.display())
        }
        Ambiguity::PassedOver(newest) => match &newest.experiment {
            Some(experiment) => format!(
                "the newest run is an experiment, which `latest` passes over: `hipsight diff {}` \
                 judges it",
                experiment.id.escape_debug()
            ),
            None => format!(
                "the newest run is {}, so `latest` passed over {}",
                label::caveats(newest).join(", "),
                newest.id.escape_debug()
            ),
        },
    }
}

/// Tells a run from the others that were measured with it.
pub fn run_name(run: &Bundle) -> String {
    let gpu = run.device.index.map(|index| format!(", GPU {index}")).unwrap_or_default();
    let program = label::program(run).map(|line| format!(", `{line}`")).unwrap_or_default();
    format!("{} ({}{gpu}{program})", run.id.escape_debug(), label::run(run))
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stated(text) => text,
            Self::UnitsDiffer(units) => {
                let [a, b] = units.each_ref().map(|unit| unit.as_deref().unwrap_or("none"));
                return write!(f, "the units differ: {a} and {b}");
            }
            Self::MethodChanged => "hipsight changed how this is measured between the two runs",
            Self::NoDirection | Self::DirectionsDiffer => {
                "the runs do not say, or do not agree, which way is better"
            }
            Self::TooFewRounds => "too few rounds",
            Self::OutOfRange => "a round is zero, negative or out of range",
        })
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
