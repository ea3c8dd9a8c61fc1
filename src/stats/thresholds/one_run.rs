//! The thresholds of what is said about one run, or one machine.

/// Two figures within this factor of each other are called alike.
pub const ALIKE: f64 = 1.1;
/// A link this much worse than most of its kind stands out.
pub const WEAK_LINK: f64 = 0.8;
/// Below this share of the typical value, a link is a concern. A path through another processor
/// socket stays above it, and a link that has lost half its lanes falls below.
pub const FAULTY_LINK: f64 = 0.55;
/// With fewer links than this, there is no typical value to compare one with.
pub const FEWEST_LINKS: usize = 4;
/// A host is called busy if a smaller share of its cores is free at a time. Busy hosts had a third,
/// and mildly loaded ones three quarters.
pub const BUSY_BELOW: f64 = 0.6;
