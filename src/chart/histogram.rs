//! The outline of a histogram of samples.

use std::ops::Range;

use crate::stats::percentile;

/// With fewer samples, a histogram would show only noise.
pub const FEWEST_SAMPLES: usize = 30;

pub struct Histogram {
    /// From the least sample to the percentile at which it is cut.
    pub range: Range<f64>,
    counts: Vec<usize>,
}

impl Histogram {
    /// Samples above the percentile `cut` are left out, or one stall would flatten the rest.
    pub fn of(samples: &[f64], cut: usize) -> Option<Self> {
        if samples.len() < FEWEST_SAMPLES {
            return None;
        }
        let range = samples.iter().copied().reduce(f64::min)?..percentile(samples, cut)?;
        let mut counts = vec![0; samples.len().isqrt().clamp(6, 40)];
        let per_unit = counts.len() as f64 / (range.end - range.start);
        let last = counts.len() - 1;
        for sample in samples.iter().filter(|&&sample| sample <= range.end) {
            counts[(((sample - range.start) * per_unit) as usize).min(last)] += 1;
        }
        (!range.is_empty()).then_some(Self { range, counts })
    }

    /// The corners of its bars, which stand on `base`. The tallest reaches `top`.
    pub fn outline(&self, base: f64, top: f64) -> Vec<(f64, f64)> {
        let Range { start, end } = self.range;
        let edge = |bin: usize| start + (end - start) * bin as f64 / self.counts.len() as f64;
        let tallest = self.counts.iter().copied().max().unwrap_or(1) as f64;
        let tops = self.counts.iter().enumerate().flat_map(|(bin, &count)| {
            let height = base + (top - base) * count as f64 / tallest;
            [(edge(bin), height), (edge(bin + 1), height)]
        });
        [(start, base)].into_iter().chain(tops).chain([(end, base)]).collect()
    }
}
