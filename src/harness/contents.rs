//! What a buffer should hold, as a function of the offset, so that no second copy of it is needed.

use anyhow::{Result, bail};
use bytemuck::Pod;
use rayon::prelude::*;

const BLOCK: usize = 64 * crate::units::KIB;

/// Writes the bytes that belong at an offset, which is a multiple of 8.
pub trait Contents: Fn(usize, &mut [u8]) + Sync {}
impl<F: Fn(usize, &mut [u8]) + Sync> Contents for F {}

/// An array whose element `i` is `item(i)`. It may end within an element.
pub fn array<T: Pod>(item: impl Fn(usize) -> T + Sync) -> impl Contents {
    move |offset: usize, bytes: &mut [u8]| {
        let first = offset / size_of::<T>();
        let whole = bytes.len() / size_of::<T>();
        let (body, tail) = bytes.split_at_mut(whole * size_of::<T>());
        for (index, place) in body.chunks_exact_mut(size_of::<T>()).enumerate() {
            place.copy_from_slice(bytemuck::bytes_of(&item(first + index)));
        }
        tail.copy_from_slice(&bytemuck::bytes_of(&item(first + whole))[..tail.len()]);
    }
}

/// Bits that look unrelated for any two numbers.
pub fn scramble(number: usize) -> u64 {
    let product = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Word `index` of every copy's source. Words differ, which shows a misplaced copy, and no byte is
/// zero as those of a cleared destination are, which shows a missing one.
pub fn pattern_word(index: usize) -> u64 {
    scramble(index) | 0x0101_0101_0101_0101
}

pub fn pattern() -> impl Contents {
    array(pattern_word)
}

pub fn repeated(byte: u8) -> impl Contents {
    move |_: usize, bytes: &mut [u8]| bytes.fill(byte)
}

/// Writes the contents that belong at `offset`.
pub fn write(bytes: &mut [u8], offset: usize, contents: &impl Contents) {
    (bytes.par_chunks_mut(BLOCK).enumerate())
        .for_each(|(index, block)| contents(offset + index * BLOCK, block));
}

/// Counts wrong bytes over the parts of a buffer.
#[derive(Default)]
pub struct Differences {
    count: usize,
    /// The offset, the byte found and the byte expected.
    first: Option<(usize, u8, u8)>,
}

impl Differences {
    pub fn between(bytes: &[u8], offset: usize, contents: &impl Contents) -> Self {
        let compare = |expected: &mut Vec<u8>, (index, block): (usize, &[u8])| {
            let start = offset + index * BLOCK;
            let expected = &mut expected[..block.len()];
            contents(start, expected);
            if block == expected {
                return Self::default();
            }
            let mut wrong = (0..block.len()).filter(|&at| block[at] != expected[at]);
            let count = wrong.clone().count();
            Self { count, first: wrong.next().map(|at| (start + at, block[at], expected[at])) }
        };
        (bytes.par_chunks(BLOCK).enumerate())
            .map_init(|| vec![0; BLOCK], compare)
            .reduce(Self::default, Self::then)
    }

    pub fn then(self, later: Self) -> Self {
        Self { count: self.count + later.count, first: self.first.or(later.first) }
    }

    pub fn ensure_none(self, total: usize) -> Result<()> {
        let Some((offset, found, expected)) = self.first else { return Ok(()) };
        bail!(
            "{} of {total} bytes are wrong; the first, at offset {offset}, is {found:#04x} instead \
             of {expected:#04x}",
            self.count
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_misplaced_part_shows() {
        let mut right = vec![0; 2 * BLOCK + 3];
        write(&mut right, 0, &pattern());
        let check = |bytes: &[u8]| Differences::between(bytes, 0, &pattern());
        assert_eq!(check(&right).count, 0);

        let mut missing = right.clone();
        missing[2 * BLOCK..].fill(0);
        assert_eq!(check(&missing).count, 3);
        assert_eq!(check(&missing).first.unwrap().0, 2 * BLOCK);

        let mut misplaced = right.clone();
        misplaced.copy_within(..4096, 4096);
        assert!(check(&misplaced).count > 4000);
    }
}
