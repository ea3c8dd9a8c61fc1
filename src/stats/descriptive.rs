//! The middle and the spread of some values.

/// The middle value, or the mean of the middle two.
pub fn median(values: &[f64]) -> Option<f64> {
    // Most calls are for a handful of rounds or samples, which are not worth an allocation.
    let mut few = [0.0; 16];
    let mut many;
    let copy = match few.get_mut(..values.len()) {
        Some([]) => return None,
        Some(few) => {
            few.copy_from_slice(values);
            few
        }
        None => {
            many = values.to_vec();
            &mut many[..]
        }
    };
    let (below, &mut upper, _) = copy.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if values.len() % 2 == 1 {
        return Some(upper);
    }
    below.iter().copied().max_by(f64::total_cmp).map(|lower| upper.midpoint(lower))
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The sample standard deviation, which takes two values.
pub fn standard_deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    Some((squares / (values.len() - 1) as f64).sqrt())
}

/// The nearest-rank percentile, indexed as in hip-tests: p99 of 1,000 samples is the 990th.
pub fn percentile(values: &[f64], percent: usize) -> Option<f64> {
    let index = values.len().checked_sub(1)? * percent.min(100) / 100;
    Some(*values.to_vec().select_nth_unstable_by(index, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_use_the_nearest_rank() {
        let samples: Vec<f64> = (0..1000).rev().map(f64::from).collect();
        assert_eq!([50, 99].map(|p| percentile(&samples, p)), [Some(499.0), Some(989.0)]);
        assert_eq!(percentile(&[], 99), None);
    }
}
