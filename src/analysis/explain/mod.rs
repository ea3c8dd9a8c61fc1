//! From the profiles of two runs to the causes of a slowdown. See `docs/explaining.md`.

mod case;
mod causes;
mod groups;
mod replacements;

pub use self::case::{case_for, cases_of};
use self::causes::{Assessment, Phase};
use self::groups::Groups;
use super::compare::{Diff, Row};
use crate::bundle::SourceKind;
use crate::bundle::profile::{Kind, Resources};
use crate::bundle::summary::result_of;
use crate::figures::{PEAK_GPU_MEMORY, PEAK_MEMORY, WALL_TIME};
use crate::stats::growth::Growth;
use crate::stats::thresholds::explain::{PROFILES, SMALL_CAUSE, START_UP_LEAD};

/// Times are microseconds, and means over the profiles. A pair is the baseline's and the candidate's.
pub struct Explanation {
    /// `None` if nothing takes more time.
    pub cause: Option<Cause>,
    pub sure: bool,
    /// The cause lies in start-up, and so do the entries.
    pub in_start_up: bool,
    /// How many each run has.
    pub profiles: [usize; 2],
    /// How many times as much work the candidate did. Its figures are divided by this.
    pub work: f64,
    /// No steps are marked, so that factor is taken from the counts of launches.
    pub is_work_guessed: bool,
    /// Without a cause: by how much the GPU idles longer while the program waits for it, if that matters.
    pub idle_in_waits: Option<f64>,
    /// Kernels, copies and calls: the sums of their durations, whatever ran beside them.
    pub totals: [Amount; 3],
    /// Whether both runs recorded the runtime's calls.
    pub has_calls: bool,
    /// From the first event to the last, where both have a timeline.
    pub elapsed: Option<[f64; 2]>,
    pub split: Split,
    /// The causes, with the most time added first.
    pub entries: Vec<Entry>,
    /// A built-in case that measures the slow call, and is regressed too.
    pub case: Option<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Kernels,
    Copies,
    Calls,
    Host,
}

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub time: [f64; 2],
    pub calls: [f64; 2],
}

/// The time that each part adds. With a timeline they add up to the change of the elapsed time.
#[derive(Default)]
pub struct Split {
    /// In the order of [`Cause::ALL`], in the steady part.
    pub causes: [f64; 4],
    pub start_up: f64,
    pub unexplained: f64,
}

pub struct Entry {
    pub kind: Kind,
    pub change: Change,
    /// In each run, with the most time first.
    pub names: [Vec<String>; 2],
    pub amount: Amount,
    /// What it adds to the elapsed time, which leaves out what is hidden behind other work.
    pub added: f64,
    pub sure: bool,
    pub operator: Option<String>,
    /// Of the first of the names.
    pub resources: [Resources; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Slower,
    MoreCalls,
    Replaced,
    New,
}

impl Cause {
    pub const ALL: [Self; 4] = [Self::Kernels, Self::Copies, Self::Calls, Self::Host];
    /// What the first three are made of.
    pub const KINDS: [Kind; 3] = [Kind::Kernel, Kind::Copy, Kind::Call];
}

/// Whether a result is a command's peak of memory, whose growth is no slowdown.
pub fn is_memory(id: &str) -> bool {
    [PEAK_MEMORY, PEAK_GPU_MEMORY].contains(&result_of(id).name.as_str())
}

/// `None` unless both runs have a profile.
pub fn explain(diff: Diff) -> Option<Explanation> {
    let is_imported = diff.candidate.source.kind == SourceKind::Imported;
    let groups = Groups::new([&diff.baseline.profiles, &diff.candidate.profiles], is_imported)?;
    let steady = Assessment::new(&groups, Phase::Steady);
    let start_up = Assessment::new(&groups, Phase::StartUp);
    let timeline = |read| groups.timeline(read).map(|times| times.means());
    let elapsed = timeline(|it, work| it.steady_us / work + it.start_up_us);
    let start_up_time = timeline(|it, _| it.start_up_us).unwrap_or_default();
    let totals = Cause::KINDS.map(|kind| groups.amount(kind));

    // A cause has to add the smallest change that matters, of the part in which it lies.
    let on_gpu = totals[0].time[0] + totals[1].time[0];
    let whole = elapsed.map_or(on_gpu.max(totals[2].time[0]), |[baseline, _]| baseline);
    let smallest = diff.comparison.smallest_change;
    let floor = smallest * (whole - start_up_time[0]);
    let is_worse = |row: &&Row| row.is_worse() && row.change.is_some() && !is_memory(&row.id);
    let mut slower = diff.comparison.rows.iter().filter(is_worse);
    let is_slower = slower.clone().next().is_some();
    // What a program prints of itself seldom includes its start-up.
    let is_own_figure_slower =
        !is_imported && slower.any(|row| result_of(&row.id).name != WALL_TIME);
    // A slowdown that is known from rounds without the profiler has to lie somewhere.
    let is_host_left = is_slower && !is_imported && steady.added[Cause::Host as usize] > floor;
    let may_be_slower = is_slower || !diff.comparison.is_judged();
    let small = steady.largest_certain(SMALL_CAUSE * floor).filter(|_| may_be_slower);
    let found = match (steady.largest(floor), start_up.largest(smallest * whole)) {
        (Some(own), Some(cause))
            if !is_own_figure_slower
                && start_up.added[cause as usize] > START_UP_LEAD * steady.added[own as usize] =>
        {
            Some((cause, &start_up))
        }
        (Some(cause), _) => Some((cause, &steady)),
        (None, Some(cause)) => Some((cause, &start_up)),
        (None, None) => is_host_left.then_some(Cause::Host).or(small).map(|cause| (cause, &steady)),
    };

    let profiles = groups.profile_counts();
    let has_rounds = profiles.iter().all(|&count| count >= PROFILES);
    let entries = found.map(|(cause, phase)| phase.entries(cause)).unwrap_or_default();
    let start_up_added = start_up_time[1] - start_up_time[0];
    let idle_in_waits = steady.idle_in_waits.filter(|&idle| found.is_none() && idle > floor);
    let explained = steady.added.iter().sum::<f64>() + start_up_added;
    Some(Explanation {
        cause: found.map(|(cause, _)| cause),
        sure: !groups.is_work_guessed
            && match found {
                Some((cause, phase)) => phase.growths[cause as usize] == Growth::Sure,
                None => has_rounds && !is_slower && idle_in_waits.is_none(),
            },
        is_work_guessed: groups.is_work_guessed,
        idle_in_waits,
        in_start_up: found.is_some_and(|(_, phase)| phase.phase == Phase::StartUp),
        profiles,
        work: groups.work,
        totals,
        has_calls: groups.has_calls,
        elapsed,
        split: Split {
            causes: steady.added,
            start_up: start_up_added,
            unexplained: elapsed.map_or(0.0, |[before, after]| after - before - explained),
        },
        case: case::regressed(diff),
        entries,
    })
}
