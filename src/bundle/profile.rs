//! The totals of one profiled start of a program. See `docs/explaining.md`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// What recorded it.
    pub tool: String,
    /// How many steps of work the trace marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u64>,
    /// Absent if the profiler gave only sums.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// One for each name. With a timeline, they are in the order in which each first ran.
    pub totals: Vec<Total>,
}

/// Each instant of a trace belongs to the kernels that run, or else to the copies, or else to the
/// runtime's calls, or else to the host. It is also either steady or part of start-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub steady_us: f64,
    pub start_up_us: f64,
    /// The host's share of each.
    pub host_steady_us: f64,
    pub host_start_up_us: f64,
    /// The steady time outside any call, also while the GPU works.
    pub outside_calls_us: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Total {
    pub kind: Kind,
    pub name: String,
    pub calls: u64,
    /// The sum of their durations, whatever ran beside them.
    pub total_us: f64,
    /// Its share of the timeline's steady time and of its start-up. What runs at once shares evenly.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub steady_us: f64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub start_up_us: f64,
    /// The framework's operator under which a kernel took most of its time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    #[serde(flatten)]
    pub resources: Resources,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Kernel,
    /// A copy or a memset, as the GPU carries it out.
    Copy,
    /// A function of the runtime.
    Call,
    /// A kind that a later version knows.
    #[serde(other)]
    Other,
}

/// The most that any launch of a kernel used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// For each thread, like `scratch_bytes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_bytes: Option<u64>,
    /// In the grid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<u64>,
}

impl Profile {
    pub fn has(&self, kind: Kind) -> bool {
        self.totals.iter().any(|total| total.kind == kind)
    }

    /// Adds it to the profiles of one run. A profiler may write its kernels and its calls into
    /// separate files, so one that shares no kind with an earlier one is a part of the same start.
    pub fn add_to(self, profiles: &mut Vec<Self>) {
        let is_other_part = |earlier: &&mut Self| {
            earlier.tool == self.tool && !self.totals.iter().any(|total| earlier.has(total.kind))
        };
        let Some(earlier) = profiles.iter_mut().find(is_other_part) else {
            return profiles.push(self);
        };
        // Each part's timeline knows nothing of what ran in the other.
        earlier.timeline = None;
        earlier.totals.extend(self.totals);
        for total in &mut earlier.totals {
            (total.steady_us, total.start_up_us) = (0.0, 0.0);
        }
    }
}

impl Resources {
    pub fn max(self, other: Self) -> Self {
        Self {
            registers: self.registers.max(other.registers),
            scratch_bytes: self.scratch_bytes.max(other.scratch_bytes),
            blocks: self.blocks.max(other.blocks),
        }
    }
}

/// Whether a function of the runtime does nothing but wait for the GPU, or ask whether it is done.
pub fn is_wait(call: &str) -> bool {
    ["Synchronize", "EventQuery", "StreamQuery"].iter().any(|ending| call.ends_with(ending))
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}
