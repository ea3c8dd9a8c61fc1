//! The thresholds by which a slowdown is put down to kernels, copies, calls or the host.

/// The profiles of each side that show how much they scatter, and so allow a sure explanation.
pub const PROFILES: usize = 3;
/// The one-sided tail of the test of a growth against its rounds. It is low because a program has
/// dozens of kernels and calls that could pass by chance.
pub const GROWTH_TAIL: f64 = 0.01;
/// The least growth that counts if it passes that test, and if there are no rounds to test it by. A
/// kernel takes the same time in every start, within a percent or so.
pub const LEAST_GROWTH_ON_GPU: [f64; 2] = [0.02, 0.05];
/// The same for calls and the host, whose times differ by a quarter between identical starts.
pub const LEAST_GROWTH_ON_HOST: [f64; 2] = [0.1, 0.5];
/// A growth that fails the test is still listed, as not sure, from this size up.
pub const PLAIN_GROWTH: f64 = 0.5;
/// Unless the runs show no slowdown, a cause may be this share of the smallest change that matters: the
/// figure that is slower may cover only a small part of the program.
pub const SMALL_CAUSE: f64 = 0.1;
/// A second cause matters if it adds this share of what the first does.
pub const SECOND_CAUSE: f64 = 0.1;
/// An entry is listed if it makes this share of the time that the causes add.
pub const LISTED_SHARE: f64 = 0.02;
/// Counts of launches that differ by less than this share are the same.
pub const COUNT_TOLERANCE: f64 = 0.03;
/// The two sides did different amounts of work if the kernels that take this share of the time ran
/// more or less often by one factor.
pub const SHARE_OF_WORK: f64 = 0.9;
/// With fewer kernels than this, that factor may just as well be the slowdown.
pub const KERNELS_TO_SHOW_WORK: usize = 3;
/// Two steady times within this factor may be those of a program that runs for a fixed time.
pub const SAME_LENGTH: f64 = 1.25;
/// Start-up is the cause, and not one in the steady part, if it adds this many times as much.
pub const START_UP_LEAD: f64 = 20.0;
/// The most kernels that are taken to share the launches of one that they replaced.
pub const MOST_REPLACEMENTS: usize = 4;
/// The rounds of a built-in case that is to show a slow call. They take a second or so each, and get
/// no confirming rounds.
pub const CASE_ROUNDS: usize = 14;
