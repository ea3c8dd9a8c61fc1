//! What a gate must have ruled out before it passes, and what a headline mentions.

/// The smallest change that matters, unless the user sets another. A default run knows few of its
/// results better than this.
pub const DEFAULT_SMALLEST_CHANGE: f64 = 0.02;
/// Runs that leave room for a slowdown of this share have not been judged. The intervals of seven
/// rounds on a busy host mostly end below it.
pub const LARGE_SLOWDOWN: f64 = 0.5;
/// Identical runs on a quiet host differ by less than this in the control.
pub const NOTABLE_CONTROL: f64 = 0.07;
