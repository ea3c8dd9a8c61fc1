//! The names of series and links, and what stands in the way of a judgement.

use std::fmt::{self, Display, Formatter};

use crate::analysis::history::fleet::Link;
use crate::analysis::history::{IdleSetting, Series};
use crate::analysis::problems::Obstacle;
use crate::wording::{differences, label};

impl Series<'_> {
    /// `node12, GPU 3`, or `node12` where the host has one GPU of this model.
    pub fn place(&self) -> String {
        if self.has_siblings {
            label::place(&self.latest.head)
        } else {
            self.key.host.clone().unwrap_or("unknown host".into())
        }
    }

    /// The device, and the program if it is not the suites that were run.
    pub fn subject(&self) -> String {
        label::subject(&self.latest.head)
    }

    /// `node12, GPU 3 · AMD Instinct MI300X`.
    pub fn name(&self) -> String {
        format!("{} · {}", self.place(), self.subject())
    }

    /// A name for scripts, which is unique and the same in every build.
    pub fn full_name(&self) -> String {
        let device = &self.key.device;
        let parts = [
            self.key.host.clone(),
            Some(label::device_name(&self.latest.head)),
            device.arch.clone(),
            device.compute_units.map(|count| format!("{count} CUs")),
            self.key.pci_address.clone(),
            self.program(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// The command that was run in place of the suites.
    pub fn program(&self) -> Option<String> {
        label::program(&self.latest.head)
    }
}

/// `Gen4 x16`.
impl Display for Link {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let generation = |speed: f64| {
            let known = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0].iter().position(|&known| known == speed);
            known.map_or_else(|| format!("{speed} GT/s"), |index| format!("Gen{}", index + 1))
        };
        let parts = [self.speed.map(generation), self.lanes.map(|lanes| format!("x{lanes}"))];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

/// A clause, without a full stop.
impl Display for Obstacle<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Unreadable(message) => message.clone(),
            Self::NoSeries(folder, Some(query)) => {
                format!("no series in {} matches `{query}`", folder.display())
            }
            Self::NoSeries(folder, None) => {
                format!("{} holds no run that was measured outside an experiment", folder.display())
            }
            Self::Undated(run) => format!("the run {} has no date, so its age is unknown", run.id),
            Self::InTheFuture(run) => format!("the run {} is dated in the future", run.id),
            Self::YearsLater(run) => format!(
                "the run {} is dated years after all others, so its date may be wrong",
                run.id
            ),
            Self::InDoubt(run) => format!("in the run {}, {}", run.id, run.doubts[0]),
            Self::Continues(series, last) => {
                format!(
                    "{} {}",
                    series.name(),
                    differences::continuation(&series.runs[0].head, last)
                )
            }
            Self::AllSkipped(series) => {
                format!("{} has skipped every case, or has none", series.name())
            }
            Self::AllInterrupted(series) => {
                format!("every run of {} was interrupted", series.name())
            }
            Self::NotTimed(series) => format!(
                "{} has no timed run to compare with the others of its model",
                series.name()
            ),
            Self::SlowByNewMethod(series, result) => format!(
                "{} is far worse on {} since hipsight changed how it is measured",
                label::result(&result.about),
                series.place()
            ),
        })
    }
}

impl Display for IdleSetting<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("hipsight.toml: ")?;
        match self {
            Self::UnknownRun(name) => {
                write!(f, "`{name}` is not the id, or the start of the id, of any run")
            }
            Self::AmbiguousBaseline(name) => {
                write!(
                    f,
                    "the baseline `{name}` names several runs of one series, and so pins none of them"
                )
            }
            Self::BaselineInNoSeries(name) => write!(f, "the baseline `{name}` is in no series"),
            Self::Budget(pattern) => write!(f, "the budget `{pattern}` matches no result"),
            Self::Acceptance(entry) => write!(f, "the [[accept]] for `{entry}` matches no problem"),
        }
    }
}
