//! The thresholds by which a GPU is an outlier in its fleet.

/// An outlier is this much worse than the fleet in every round of a headline figure,
pub const HEADLINE_SHORTFALL: f64 = 0.1;
/// or this much in every round of another,
pub const OTHER_SHORTFALL: f64 = 0.25;
/// and lies this many of the fleet's standard deviations from the fleet's median.
pub const DEVIATIONS: f64 = 5.0;
/// However widely a fleet scatters, this much worse in every round is too much.
pub const CERTAIN_SHORTFALL: f64 = 0.5;
/// A fleet is two groups if the best of one is this much worse than the worst of the other.
pub const GAP_BETWEEN_GROUPS: f64 = 0.3;
/// Of two GPUs that differ, nobody can say which is the odd one.
pub const SMALLEST_FLEET: usize = 3;
/// A result may have two speeds. The chance that any sound GPU of a fleet is at an outlier's speed
/// in every round, going by how often the sound GPUs' own rounds are, must be below this.
pub const FALSE_FLEETS: f64 = 0.01;
/// The rounds of a run move together, and count as no more than this many independent ones.
pub const INDEPENDENT_ROUNDS: usize = 3;

/// No PCIe link carries more GB/s than this, so a higher bandwidth is that of the GPU's own memory.
pub const FASTEST_LINK: f64 = 130.0;
/// A time of fewer microseconds than this is mostly the processor's.
pub const LONGEST_CALL: f64 = 100.0;
