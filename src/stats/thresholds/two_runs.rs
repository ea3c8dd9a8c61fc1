//! The thresholds of the verdict on two runs, which the Compare page's script shares.

/// Declares constants, and a function that gives them as a script.
macro_rules! shared_with_script {
    ($($(#[$doc:meta])* pub const $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: $type = $value;)*

        /// Each of these constants as a JavaScript declaration.
        pub fn script() -> String {
            [$(format!("const {} = {};\n", stringify!($name), serde_json::json!($name))),*].concat()
        }
    };
}

shared_with_script! {
    /// Two rounds say next to nothing about their spread.
    pub const MIN_ROUNDS: usize = 3;
    /// Rounds that agree better than this show a coarse timer, not a perfect machine.
    pub const MIN_SPREAD: f64 = 0.002;
    /// From this many rounds up, the rest can tell that one is an outlier.
    pub const ROUNDS_TO_WINSORIZE: usize = 5;
    /// How far beyond the other rounds an outlier may always lie.
    pub const OUTLIER_REACH: f64 = 0.1;
    /// With fewer rounds, trimming costs more degrees of freedom than it saves noise.
    pub const ROUNDS_TO_TRIM: usize = 8;
    /// The tenths of a run's rounds that are trimmed from the good end, and from the bad end.
    pub const TRIMMED_TENTHS: [usize; 2] = [1, 3];
    /// Trimming normal noise widens its standard error by about this factor.
    pub const TRIMMING_COST: f64 = 1.1;
    /// A quiet spell and a busy one do not differ by this factor in every round.
    pub const FAR_APART: f64 = 1.5;
    /// With fewer rows, their disagreement is more likely a real change than drift.
    pub const ROWS_FOR_DRIFT: usize = 8;
    /// Real changes to most rows also look like drift, and must still be found.
    pub const MAX_DRIFT: f64 = 3.0;
    /// The false discovery rate, in each direction.
    pub const FALSE_DISCOVERIES: f64 = 0.025;
    /// The one-sided tail that shows a change to be small. No interval is ever narrower.
    pub const EQUIVALENCE_TAIL: f64 = 0.05;
    /// The counts that are suggested for a further run.
    pub const ROUND_COUNTS: [usize; 12] = [3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000];

    /// The power of the clock with which a result is taken to go until its own rounds show better, and
    /// how far results differ from that. On recorded runs most lie between 0.3 and 1.
    pub const USUAL_CLOCK_POWER: f64 = 0.7;
    pub const USUAL_CLOCK_POWER_ERROR: f64 = 0.4;
    /// The power is fitted to pairs of rounds, so only this many rounds of a run are used.
    pub const CLOCK_FIT_ROUNDS: usize = 40;
    /// Turbo alone does not set the mean clocks of two runs further apart than this logarithm. A new
    /// governor or power limit does, and its effect must show.
    pub const MAX_CLOCK_GAP: f64 = 0.15;
    /// A shared core made calls up to this many times as slow, on the busiest recorded host.
    pub const SHARED_CORE_FACTOR: f64 = 1.8;

    /// The counts of pairs at which a suspect is tested, each with its share of the suspect's error.
    pub const LOOKS: [(usize, f64); 9] = [
        (4, 0.05), (7, 0.15), (10, 0.2), (14, 0.2), (21, 0.3),
        (30, 0.025), (42, 0.025), (60, 0.025), (84, 0.025),
    ];
    /// Bounds the chance that any suspect which is no worse than the smallest change is called
    /// regressed, and likewise for improved. A result that did not change at all is called so far more
    /// rarely.
    pub const TOTAL_ERROR: f64 = 0.1;
    /// One difference in this many is trimmed from each end.
    pub const TRIMMED: usize = 5;
    /// Is added to the error by which results are ranked for confirming, so that a large change ranks
    /// above a steady small one.
    pub const ADDED_ERROR: f64 = 0.015;
    /// A gain ranks this much lower than a slowdown, since users look for slowdowns.
    pub const GAIN_FACTOR: f64 = 0.6;

    /// The score from which a row is a suspect. Chosen on recorded runs: see `docs/statistics.md`.
    pub const SUSPECT_THRESHOLD: f64 = 1.65;
    /// There are many more results than metrics, so one result alone has to stand out further.
    pub const LONE_FACTOR: f64 = 0.45;
    /// Among the few results that got confirming rounds, it need not stand out as far.
    pub const CONFIRMED_FACTOR: f64 = 0.62;
    /// Whole runs differ by about this much beyond what their rounds show.
    pub const RUN_ERROR: f64 = 0.01;
    /// How strongly a result may be taken to follow its suite.
    pub const MAX_SLOPE: f64 = 1.5;

    /// A change of a metric that sums a run up leads a finding before one that is this many times as large.
    pub const HEADLINE_LEAD: f64 = 2.5;
    /// From this factor up, drift costs enough power to be worth a warning.
    pub const NOTABLE_DRIFT: f64 = 1.5;
    /// From this ratio of two runs' mean clocks, the reader is told that figures are at one clock.
    pub const NOTABLE_CLOCK_RATIO: f64 = 1.02;
    /// Two sides whose shares of undisturbed blocks are this far apart did not meet the same machine.
    pub const UNEQUAL_DISTURBANCE: f64 = 0.2;
}
