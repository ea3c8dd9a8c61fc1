//! The processor alone: the control that tells a slower machine from a slower runtime.

use std::hint::black_box;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::metrics;
use crate::harness::buffer_pool::ensure_host_memory;
use crate::harness::contents::{self, Differences};
use crate::harness::problem::{Kind, Problem, SMALL};
use crate::harness::sampling::wall_time;
use crate::harness::threads::{self, PARTS};
use crate::harness::{Bench, Case, Plan, Samples};
use crate::units::{KIB, MIB};

const PAGE: usize = 4 * KIB;
const TILE: usize = 32;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let bytes = plan.pick(128 * MIB, 32 * MIB, 64 * KIB);
    let result = metrics::MEMCPY.result().with_param("bytes", bytes);
    let mut cases = vec![Case::new(result, move |bench| memcpy(bench, bytes))];
    for problem in SMALL {
        for &threads in plan.pick(&[1, 2, 3, 4, 5, 6, 7, 8][..], &[1, 2, 4, 8], &[1, 2]) {
            let result = metrics::of(problem.kind).result().with_param("n", problem.n);
            let result = result.with_param("threads", threads);
            cases.push(Case::new(result, move |bench| compute(bench, problem, threads)));
        }
    }
    cases
}

fn memcpy(bench: &Bench, bytes: usize) -> Result<Samples> {
    ensure_host_memory(2 * bytes)?;
    let (mut from, mut to) = (vec![0; bytes], vec![0; bytes]);
    contents::write(&mut from, 0, &contents::pattern());
    // Touches every page, so that no page fault is timed.
    contents::write(&mut to, 0, &|_, block: &mut [u8]| black_box(block).fill(0));
    let samples = bench.sample(3..=10, || {
        wall_time(|| {
            black_box(&mut to).copy_from_slice(black_box(&from));
            Ok(())
        })
    })?;
    Differences::between(&to, 0, &contents::pattern()).ensure_none(bytes)?;
    Ok(samples.moving(bytes))
}

fn compute(bench: &Bench, problem: Problem, threads: usize) -> Result<Samples> {
    // The arrays start on pages. Their offsets within a page decide which loads wait for a store,
    // so they are not left to the allocator.
    let mut memory = vec![f32::NAN; 3 * problem.elements() + PAGE];
    let start = memory.as_ptr().align_offset(PAGE);
    let (inputs, c) =
        memory[start..][..3 * problem.elements()].split_at_mut(2 * problem.elements());
    for (which, array) in inputs.chunks_mut(problem.elements()).enumerate() {
        array.iter_mut().enumerate().for_each(|(at, it)| *it = problem.input(which, at));
    }
    let (a, b) = inputs.split_at(problem.elements());
    let length = c.len() / PARTS;

    /// On cache lines of its own, so that threads do not contend for each other's locks.
    #[repr(align(128))]
    struct Part<'a>(Mutex<&'a mut [f32]>);
    let parts: Vec<Part> = c.chunks_mut(length).map(|part| Part(Mutex::new(part))).collect();
    // About a millisecond a sample on one thread.
    let repeats = match problem.kind {
        Kind::VectorAdd => 300,
        Kind::Tiled => 4,
        Kind::Matrix => 20,
    };
    let samples = threads::time(bench, threads, 7, repeats, |thread| {
        for part in threads::share(thread, threads) {
            let mut to = parts[part].0.lock().unwrap_or_else(PoisonError::into_inner);
            solve_part(problem, black_box(&a[part * length..][..length]), b, part, &mut to);
        }
        Ok(())
    })?;
    drop(parts);
    problem.verify(c)?;
    Ok(samples)
}

/// `a` and `c` are part `part` of their arrays, and `b` is whole. Inlining would let its caller change
/// its code.
#[inline(never)]
fn solve_part(Problem { kind, n }: Problem, a: &[f32], b: &[f32], part: usize, c: &mut [f32]) {
    match kind {
        Kind::VectorAdd => {
            for ((sum, a), b) in c.iter_mut().zip(a).zip(&b[part * a.len()..]) {
                *sum = a + b;
            }
        }
        Kind::Tiled => {
            for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(n)) {
                for (index, tile) in c_row.as_chunks_mut().0.iter_mut().enumerate() {
                    *tile = product_tile(a_row, b, index);
                }
            }
        }
        Kind::Matrix => {
            for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(n)) {
                c_row.iter_mut().zip(b.chunks(n)).for_each(|(c, column)| *c = dot(a_row, column));
            }
        }
    }
}

/// Tile `index` of a row's product with `b`. Lengths that are known to the compiler keep the sums in
/// vector registers. Left to its guess, the same loop has been ten times as slow.
#[inline(never)]
fn product_tile(row: &[f32], b: &[f32], index: usize) -> [f32; TILE] {
    let tiles = b.as_chunks::<TILE>().0[index..].iter().step_by(row.len() / TILE);
    let add = |sums: [f32; TILE], (a, b): (&f32, &[f32; TILE])| {
        std::array::from_fn(|at| sums[at] + a * b[at])
    };
    row.iter().zip(tiles).fold([0.0; TILE], add)
}

/// In eight running sums, which the compiler keeps in vector registers.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}
