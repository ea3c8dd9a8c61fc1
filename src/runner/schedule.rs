//! The order of variants within a round.

/// The variants in the order of round `round`. Each order is followed by its mirror image, so that
/// steady drift hits all variants alike, and the next pair starts with another variant: AB BA BA AB.
pub fn order(variants: usize, round: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..variants).collect();
    order.rotate_left(round / 2 % variants);
    if round % 2 == 1 {
        order.reverse();
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_a_pair_of_rounds_every_variant_has_the_same_mean_time() {
        for (variants, first) in (1..6).flat_map(|variants| [0, 2, 4].map(|r| (variants, r))) {
            let times = [order(variants, first), order(variants, first + 1)].concat();
            for variant in 0..variants {
                let sum: usize = (0..times.len()).filter(|&time| times[time] == variant).sum();
                assert_eq!(sum, 2 * variants - 1);
            }
        }
        assert_eq!([0, 1, 2, 3].map(|round| order(2, round)[0]), [0, 1, 1, 0]);
    }
}
