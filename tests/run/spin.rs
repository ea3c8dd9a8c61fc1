//! The spinning kernel's own source, compiled for the host with a clock that the test sets.

use std::fs;

use assert_cmd::Command;

/// Prints the clock's reading when `spin(400)` returns. It ticks every `argv[1]` reads, or never.
const HARNESS: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#define __device__ static
#define __global__
#define atomicAdd(sum, value) (*(sum) += (value))
static struct { unsigned x; } blockIdx, blockDim, gridDim, threadIdx;
static long reads, reads_a_tick;
static long reading(void) { return reads_a_tick ? reads / reads_a_tick : 0; }
static long wall_clock64(void) {
  if (++reads > 1000000) exit(1);
  return reading();
}
#include "basic.h"
int main(int count, char** words) {
  reads_a_tick = atol(words[count - 1]);
  spin(400);
  printf("%ld", reading());
}
"#;

#[test]
fn it_lasts_its_ticks_and_ends_on_a_clock_that_stands_still() {
    let folder = tempfile::tempdir().unwrap();
    let kernels = include_str!("../../src/harness/kernels/basic.hip").replace("extern \"C\"", "");
    fs::write(folder.path().join("basic.h"), kernels).unwrap();
    fs::write(folder.path().join("spin.c"), HARNESS).unwrap();
    Command::new("cc").current_dir(&folder).args(["spin.c", "-o", "spin"]).assert().success();
    for (reads_a_tick, end) in [("120", "400"), ("0", "0")] {
        Command::new(folder.path().join("spin")).arg(reads_a_tick).assert().success().stdout(end);
    }
}
