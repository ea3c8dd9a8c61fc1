//! The thresholds of `bisect`.

/// The highest chance that the evidence on which a build is named comes from an innocent one.
pub const NAMING_ERROR: f64 = 0.001;
/// From this probability up, a build counts as good or as bad. A stricter test of each build would
/// waste rounds, since later steps correct a wrong one.
pub const SURE: f64 = 0.95;
/// From this probability up, a build is compared with the one before it. That tells it from both of
/// its neighbours at once, so it pays before the search is sure.
pub const WORTH_CONFIRMING: f64 = 0.8;
/// The one-sided tail at which a slowdown between the ends is taken up, or ruled out. A failure
/// is followed while the probability that no build brought it is below this too.
pub const ENDS_TAIL: f64 = 0.01;
/// A step that makes less than this share of the ends' difference is said to be only a part of it.
pub const NEARLY_ALL: f64 = 0.8;
/// The user says that the ends differ, but may have seen noise.
pub const PRIOR_OF_NO_CHANGE: f64 = 0.1;
/// Builds on one side of a change also differ a little, by about this share of the change.
pub const BUILD_SPREAD: f64 = 0.1;
/// No step counts for more than these odds, since a disturbed machine can make any one of them wrong.
pub const MOST_ODDS: f64 = 1000.0;
/// The spread of all steps counts for so many rounds in the error of each.
pub const BORROWED_FREEDOM: f64 = 10.0;
/// Two estimates this many standard errors apart are not of the same size.
pub const DISAGREEMENT: f64 = 4.0;
/// The last comparison gets enough rounds to put the expected slowdown this many standard errors
/// beyond the smallest change, so that it rarely has to be repeated.
pub const CONFIRMING_ERRORS: f64 = 4.0;
/// A flaky command is started until so many failures in a row have no more than this chance.
pub const CHANCE_OF_FAILING_IN_A_ROW: f64 = 1e-4;
/// A failure is always repeated once. More attempts than the most would only make a build that
/// hangs very slow to test.
pub const ATTEMPTS: [usize; 2] = [2, 6];
/// A count may be zero, which has no logarithm. It is taken as this share of the largest figure.
pub const ZERO: f64 = 1e-3;

/// A search follows no more slowdowns than this, the clearest ones, and as many failures.
pub const MOST_FOLLOWED: usize = 5;
/// A test of one build takes the first number of rounds, and goes on while it is unclear.
pub const TEST_ROUNDS: [usize; 2] = [4, 60];
/// As many as `--rounds` allows.
pub const MOST_ROUNDS: usize = 1000;
/// A build that is still unclear after so many tests lies midway between the ends.
pub const MOST_TESTS_OF_A_BUILD: usize = 4;
/// After so many direct comparisons without an answer, the change is taken to be spread out.
pub const MOST_CONFIRMATIONS: usize = 5;
/// Of the ends. Each takes twice the rounds of the one before.
pub const MOST_COMPARISONS: usize = 12;
/// How many of the suites' results are measured again at the ends.
pub const MOST_MEASURED_AGAIN: usize = 20;
/// Unless the user chose the budget, ends that do not look different get no more rounds than this.
pub const PATIENCE: usize = 100;
/// So many starts of a command nearly always show a failure that comes in one start of ten.
pub const STARTS_TO_SEE_FAILURES: usize = 40;
/// The last comparison of a build that fails now and then is long enough for so many failures.
pub const FAILURES_TO_CONFIRM: f64 = 6.0;
