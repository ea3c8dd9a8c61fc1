//! Keeps a fair sample of any number of values, in bounded memory.

use anyhow::Result;
use itertools::Itertools;

/// Of one result in one round.
const MOST_STORED: usize = 5_000;
/// Up to this many values are all held, so that the quantiles of what is stored are exact.
const MOST_HELD: usize = 200_000;

/// A reservoir: each value that was added is held with the same chance, whatever its position.
pub struct Sampler<T> {
    /// Each with its position.
    held: Vec<(u64, T)>,
    added: u64,
    random: fastrand::Rng,
}

impl<T: Copy> Sampler<T> {
    pub fn new(seed: u64) -> Self {
        Self { held: Vec::new(), added: 0, random: fastrand::Rng::with_seed(seed) }
    }

    pub fn add(&mut self, value: T) {
        let entry = (self.added, value);
        self.added += 1;
        if self.held.len() < MOST_HELD {
            self.held.push(entry);
        } else if let Some(slot) = self.held.get_mut(self.random.u64(..self.added) as usize) {
            *slot = entry;
        }
    }

    /// The numbers that are to be stored, in their order.
    pub fn take(&mut self, number: impl FnMut(T) -> Result<f64>) -> Result<Vec<f64>> {
        self.held.sort_unstable_by_key(|&(position, _)| position);
        let numbers = self.held.drain(..).map(|(_, value)| value).map(number);
        Ok(thinned(numbers.try_collect()?))
    }
}

/// Of too many values, those at evenly spaced ranks, in their order. Every quantile stays, which
/// evenly spaced positions would not ensure: they can fall in step with a slow every second sample.
pub fn thinned(values: Vec<f64>) -> Vec<f64> {
    if values.len() <= MOST_STORED {
        return values;
    }
    let by_rank =
        (0..values.len()).sorted_by(|&a, &b| values[a].total_cmp(&values[b])).collect_vec();
    let ranks = (0..MOST_STORED).map(|at| (2 * at + 1) * values.len() / (2 * MOST_STORED));
    ranks.map(|rank| by_rank[rank]).sorted().map(|position| values[position]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(count: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sampler = Sampler::new(1);
        (0..count).for_each(|position| sampler.add(value(position)));
        sampler.take(Ok).unwrap()
    }

    #[test]
    fn a_periodic_value_keeps_its_share() {
        for period in [2, 4, 10] {
            let kept = sample(20_000, |position| f64::from(position % period == 1));
            assert_eq!(kept.iter().sum::<f64>(), (MOST_STORED / period) as f64);
        }
    }

    #[test]
    fn early_and_late_values_have_the_same_chance_and_keep_their_order() {
        let count = 3 * MOST_HELD;
        let kept = sample(count, |position| position as f64 / count as f64);
        assert!(kept.len() == MOST_STORED && kept.is_sorted());
        for share in [0.1, 0.5, 0.9] {
            assert!((kept[(share * MOST_STORED as f64) as usize] - share).abs() < 0.005);
        }
    }
}
