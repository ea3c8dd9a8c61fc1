//! The thresholds of when runs were made, and when they were due.

use chrono::TimeDelta;

/// A series is overdue after this many of its usual gaps between runs,
pub const GAPS_ALLOWED: i32 = 3;
/// but never sooner than this,
pub const SHORTEST_ALLOWANCE: TimeDelta = TimeDelta::hours(36);
/// and after this if it has no usual gap.
pub const DEFAULT_ALLOWANCE: TimeDelta = TimeDelta::days(7);
/// The usual gap is the median of this many of the latest gaps.
pub const RECENT_GAPS: usize = 10;
/// Runs that are closer than this were made in one sitting, and show no schedule.
pub const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(30);
/// One command measures all the GPUs of a host within this time.
pub const LONGEST_SWEEP: TimeDelta = TimeDelta::hours(6);
/// The clocks of different machines may disagree by this much.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::hours(1);
/// Without the time of day, a run or two this long after all others are taken to be misdated.
pub const UNLIKELY_GAP: TimeDelta = TimeDelta::days(2 * 365);
/// An event is recent for this long after it.
pub const RECENT_EVENTS: TimeDelta = TimeDelta::days(14);
/// Runs of two hosts that are no further apart than this are of the same night.
pub const SAME_NIGHT: TimeDelta = TimeDelta::hours(12);
/// The commands of one job, such as a night's or a pull request's, are measured within this time.
pub const LONGEST_JOB: TimeDelta = TimeDelta::hours(12);
