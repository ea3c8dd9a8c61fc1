//! The thresholds of `--try`, of stopping long rounds early, of a command's first start, and of a series
//! that continues another.

use std::time::Duration;

use chrono::TimeDelta;

/// Bounds the chance that `--try` names any setting that helps by no more than the smallest change.
/// It is shared equally by the settings and by the looks at each.
pub const TRIAL_ERROR: f64 = 0.04;
/// The settings are looked at after the first rounds, and after each doubling of them up to this many
/// looks. Every further round starts the command once for each setting.
pub const TRIAL_LOOKS: usize = 4;
/// A setting gets no more rounds once it is this unlikely to win back `WORTHWHILE_SHARE` of the
/// slowdown. Dropping a setting cannot cause a false claim.
pub const TRIAL_DROP_TAIL: f64 = 0.02;
/// A setting that wins back less than this is no workaround that is worth more rounds.
pub const WORTHWHILE_SHARE: f64 = 1.0 / 3.0;

/// Below this time for a round of all sides, stopping early saves too little to give up rounds for.
pub const LONG_ROUND: Duration = Duration::from_secs(2);
/// The chance, at each look and for each figure, of stopping for a verdict that is wrong. Seven rounds
/// have four looks before their last, so stopping adds at most 0.2% to a figure's error.
pub const STOPPING_TAIL: f64 = 0.0005;

/// A first start that takes this many times as long as any other has paid a cost of its own. Starts of
/// one command on a busy machine differ by up to about two.
pub const START_UP_FACTOR: f64 = 3.0;
/// In seconds. A smaller cost is that of reading the program from disk.
pub const LEAST_START_UP: f64 = 0.1;

/// A run belongs to a later job than a series' last run if it comes after this part of that series'
/// interval. A nightly job of several commands takes less than a quarter of a day.
pub const SHARE_OF_INTERVAL: i32 = 4;
/// The same for a series of one run, as each hosted runner has.
pub const ANOTHER_JOB: TimeDelta = TimeDelta::hours(6);
