//! Which results get fresh rounds, and for how long.

use super::LOOKS;

/// How many results are confirmed for their suspicion alone.
pub const MOST_CHOSEN: usize = 10;
/// Rows that are marked as suspects join those, up to this many in all.
pub const MOST_WITH_SUSPECTS: usize = 20;
/// After each look, a result goes on only while all its rounds together still put it this many
/// standard errors beyond the smallest change. Dropping a result cannot cause a false alarm.
pub const STILL_PROMISING: [f64; LOOKS.len() - 1] = [1.8, 2.2, 2.5, 2.7, 2.8, 3.0];
/// A single run gives its suspects as many fresh rounds as a default run has.
pub const FRESH_ROUNDS: usize = 7;
