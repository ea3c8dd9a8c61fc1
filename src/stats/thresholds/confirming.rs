//! Which results get fresh rounds, and for how long.

use super::LOOKS;

/// How many results are confirmed for their suspicion alone.
pub const MOST_CHOSEN: usize = 10;
/// Suspects, and key results that look slower, join those, up to this many in all.
pub const MOST_WITH_SUSPECTS: usize = 20;
/// After each look, a result goes on only while all its rounds together still put it this many
/// standard errors beyond the smallest change. Dropping a result cannot cause a false alarm.
pub const STILL_PROMISING: [f64; LOOKS.len() - 1] = [1.8, 2.2, 2.5, 2.7, 2.8, 3.0, 3.2, 3.4];
/// A key result that looks slower needs this many fewer. Its rounds are cheap, and a slowdown of 5%
/// lies only two standard errors beyond the smallest change after the first ones.
pub const KEY_ALLOWANCE: f64 = 1.2;
/// A single run gives its suspects this many fresh rounds.
pub const FRESH_ROUNDS: usize = 7;
