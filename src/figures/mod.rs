//! Numbers and units in text. A command's output, a log and a CSV are all read through here, with one
//! rule for what is a valid figure.

/// A regular expression that ignores letter case, compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!("(?i)", $source)).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}

mod answer;
pub mod notation;
pub mod number;
mod pattern;
mod reader;
mod sampler;
mod scan;
mod spelled;
#[cfg(test)]
mod tests;

pub use self::answer::{AnswerPattern, disagreement};
pub use self::pattern::Pattern;
pub use self::reader::{Notations, Reader};
pub use self::sampler::thinned;
pub use self::scan::{read_block, shortened, without_escapes};

/// The suite of the figures that patterns find, and of those that hipsight measures of any command.
pub const SUITE: &str = "program";
pub const WALL_TIME: &str = "wall_time";
pub const PEAK_MEMORY: &str = "peak_memory";
pub const PEAK_GPU_MEMORY: &str = "peak_gpu_memory";
pub const SAME_ANSWER: &str = "same_answer";
pub const OWN_RESULTS: [&str; 4] = [WALL_TIME, PEAK_MEMORY, PEAK_GPU_MEMORY, SAME_ANSWER];
