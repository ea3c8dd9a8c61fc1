//! How a default run shares its time among its results.

/// The rounds of every result. With fewer, one outlier cannot be told from the rest.
pub const ROUNDS_OF_ALL: usize = 5;
/// A result gets no more rounds once its mean is known this well, as it is after five rounds that
/// agree within 1.5%. Two such runs show a change to be under 2%.
pub const SETTLED_ERROR: f64 = 0.003;
/// The most rounds that follow the first ones. The error falls too slowly to pay for more processes.
pub const MOST_FURTHER_ROUNDS: usize = 7;
/// The results of a headline metric are key results if it has no more than this, as the three graph
/// launches are. A sweep over sizes would take all the time.
pub const MOST_KEY_RESULTS: usize = 3;
/// The time that the further rounds take together, in rounds of every result. `docs/performance.md`
/// says what that time buys.
pub const FURTHER_TIME: f64 = 1.5;
/// `--precision` takes no more rounds than this. A result that needs more is too noisy for it.
pub const MOST_PRECISE_ROUNDS: usize = 100;
