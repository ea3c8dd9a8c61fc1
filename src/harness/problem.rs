//! The three computations that both the GPU and the processor are given: their inputs, and
//! how a result is checked. Inputs are small whole numbers, so every right result is exact.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::contents::{Contents, Differences, array, scramble};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    VectorAdd,
    /// In fp32, with both inputs row-major.
    Tiled,
    /// With fp16 inputs, the second column-major.
    Matrix,
}

#[derive(Clone, Copy)]
pub struct Problem {
    pub kind: Kind,
    pub n: usize,
}

/// The problems that threads share. Their sizes are those of rocjitsu's own scaling test.
pub const SMALL: [Problem; 3] = [
    Problem { kind: Kind::VectorAdd, n: 16_384 },
    Problem { kind: Kind::Tiled, n: 128 },
    Problem { kind: Kind::Matrix, n: 64 },
];

impl Problem {
    /// The length of each input, and of the result.
    pub fn elements(self) -> usize {
        if self.kind == Kind::VectorAdd { self.n } else { self.n * self.n }
    }

    /// Element `index`, as stored, of input 0 or 1.
    pub fn input(self, which: usize, index: usize) -> f32 {
        let bits = if self.kind == Kind::VectorAdd { 20 } else { 4 };
        // A 32-bit hash vectorises, which matters because each round makes gigabytes of input.
        let product = ((2 * index + which) as u32).wrapping_mul(0x9e37_79b1);
        ((product ^ product >> 15).wrapping_mul(0x85eb_ca6b).cast_signed() >> (32 - bits)) as f32
    }

    /// The result of the vector addition.
    pub fn sums(self) -> impl Contents {
        array(move |index| self.input(0, index) + self.input(1, index))
    }

    pub fn verify(self, result: &[f32]) -> Result<()> {
        if self.kind == Kind::VectorAdd {
            let bytes: &[u8] = bytemuck::cast_slice(result);
            return Differences::between(bytes, 0, &self.sums()).ensure_none(bytes.len());
        }
        // Freivalds' check compares C x with A (B x), which covers every element in n^2 steps. All
        // sums are whole and below 2^53, so they are exact and one wrong element is detected.
        let n = self.n;
        let multiply =
            |matrix: &(dyn Fn(usize, usize) -> f32 + Sync), vector: &[f64]| -> Vec<f64> {
                let row = |row| (0..n).map(|k| f64::from(matrix(row, k)) * vector[k]).sum();
                (0..n).into_par_iter().map(row).collect()
            };
        let (row_stride, column_stride) = if self.kind == Kind::Matrix { (1, n) } else { (n, 1) };
        let x: Vec<f64> = (0..n).map(|index| (1 + (scramble(index) >> 48)) as f64).collect();
        let bx =
            multiply(&|row, column| self.input(1, row * row_stride + column * column_stride), &x);
        let expected = multiply(&|row, column| self.input(0, row * n + column), &bx);
        let found = multiply(&|row, column| result[row * n + column], &x);
        let wrong: Vec<usize> = (0..n).filter(|&row| found[row] != expected[row]).collect();
        ensure!(
            wrong.is_empty(),
            "{} of {n} rows are wrong; the first is {}",
            wrong.len(),
            wrong[0]
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_element_of_a_product_is_detected() {
        let problem = Problem { kind: Kind::Tiled, n: 16 };
        let term =
            |at: usize, k| problem.input(0, at / 16 * 16 + k) * problem.input(1, k * 16 + at % 16);
        let mut product: Vec<f32> = (0..256).map(|at| (0..16).map(|k| term(at, k)).sum()).collect();
        problem.verify(&product).unwrap();
        assert!(Problem { kind: Kind::Matrix, ..problem }.verify(&product).is_err());
        product[100] += 1.0;
        let error = problem.verify(&product).unwrap_err();
        assert_eq!(error.to_string(), "1 of 16 rows are wrong; the first is 6");
    }
}
