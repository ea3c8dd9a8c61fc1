//! The thresholds of changes over runs in order. Evidence is the square of a normal score.

/// The evidence that a change needs where there is one result and one place to look. Twice the
/// logarithm of the number of looks is added to it.
pub const BASE_EVIDENCE: f64 = 3.0;
/// Fewer results count as this many, so that a lone one does not get all of the false alarms.
pub const FEWEST_RESULTS: f64 = 8.0;
/// Is added where no recorded fact changed, since most real changes come with one.
pub const UNEXPLAINED_COST: f64 = 2.0;
/// Is added where the host control slowed too, since the machine is then the likelier cause.
pub const CONTROL_COST: f64 = 4.0;
/// A metric that sums a run up gets this many times the share of false alarms that another gets.
pub const HEADLINE_WEIGHT: f64 = 4.0;
/// A p99 gets this much of its median's share, since its noise has heavier tails.
pub const P99_WEIGHT: f64 = 0.25;
/// Is enough where the result and the place are known beforehand: three standard errors.
pub const SUPPORTED_EVIDENCE: f64 = 9.0;
/// Each other host that shows the same change lends its evidence, less this for having been chosen.
pub const HOST_COST: f64 = 6.0;
/// A slowdown that lacks no more than this of the evidence it needs is watched.
pub const WATCHED_DISCOUNT: f64 = 8.0;
/// Less than this is not worth a closer look, or a word.
pub const WEAKEST_EVIDENCE: f64 = 7.0;
/// A place may be the first of a change if it fits no more than this worse than the best one.
pub const PLACE_LEEWAY: f64 = 6.0;

/// Fewer runs than this say little about their own noise.
pub const RUNS_FOR_NOISE: usize = 8;
/// The noise that the rounds lead us to expect counts like this many runs.
pub const PRIOR_RUNS: f64 = 10.0;
/// What a result is expected to vary by where its runs have too few rounds to say.
pub const NOISE_OF_ONE_ROUND: f64 = 0.1;
/// Whole runs on our recorded hosts vary about this many times as much as their rounds explain.
pub const USUAL_EXCESS: f64 = 2.0;
/// A real change to most results also looks like such an excess, and must still be found.
pub const MOST_EXCESS: f64 = 9.0;
/// A run that lies this many standard deviations from its level is an outlier.
pub const OUTLIER_DISTANCE: f64 = 4.0;
/// The order of a few runs cannot give much evidence, so it need give only this share.
pub const RUNS_SHARE: f64 = 0.5;
/// Two sides lie clearly apart if this share of the distance between their medians is empty.
pub const CLEAR_GAP: f64 = 0.25;
/// Runs that are further from a place than this add little to a test of their order but time.
pub const RANKED_RUNS: usize = 60;

/// Creep takes at least this many runs. Anything quicker is told as steps.
pub const SHORTEST_RAMP: usize = 4;
/// A ramp must fit this much better than one step, since it has one more end to choose.
pub const RAMP_COST: f64 = 8.0;
/// Each further step that a ramp replaces counts this much in its favour.
pub const STEP_COST: f64 = 6.0;
/// Machines drift a little over weeks. Without a pinned baseline, creep that makes no step must
/// therefore reach this many times the smallest change.
pub const CREEP_FACTOR: f64 = 2.0;

/// A level that this many runs show has lasted.
pub const RUNS_TO_LAST: usize = 3;
/// A shared core makes a call up to this much slower. More than that in every round is not noise.
pub const GROSS_SLOWDOWN: f64 = 0.8;
/// This many gross blips among the recent runs are a slowdown that comes and goes.
pub const BLIPS_THAT_RECUR: usize = 3;
/// As many blips of this size are watched. A busy host could make them, so they are never sure.
pub const WATCHED_BLIP: f64 = 0.25;
/// The latest runs, in which a fault that comes and goes is looked for.
pub const RECENT_RUNS: usize = 10;
/// A case that kept failing is sound again once it has passed this many times in a row.
pub const PASSES_TO_MEND: usize = 5;
/// What is left of a regression is watched from the first of these many standard errors, and stays
/// open from the second. Dozens of results may recover at once, so two would leave some open by chance.
pub const REMAINDER_ERRORS: [f64; 2] = [2.0, 3.0];
/// A p99 shows a change later than its median does. Within this many runs, it is the same change.
pub const P99_DELAY: usize = 7;
/// A figure this much worse than when it was accepted is a new problem.
pub const WORSE_THAN_ACCEPTED: f64 = 0.25;
/// One quick run says little beside full ones, but this many in a row must not go unjudged.
pub const LESSER_RUNS_TO_COUNT: usize = 2;
/// From this many full runs on, a series does not need its lesser ones.
pub const ENOUGH_FULL_RUNS: usize = 6;

/// The interval of a change between two variants is about this many standard errors wide.
pub const INTERVAL_ERRORS: f64 = 7.0;

/// A new method can double a figure. One that is this much worse may hide a real slowdown.
pub const NEW_METHOD_SLOWDOWN: f64 = 1.5;
