//! Two published profiles that are too large to keep with the other samples.

use std::env;
use std::path::PathBuf;

use crate::traces::total;

/// The folder holds `tests/rocprof/908_results.json.gz` of AMD-AGI/TraceLens, and
/// `tests/fixtures/mfu_2gpu_before.sqlite` of GindaChen/nsys-ai.
#[test]
#[ignore = "needs the two files, in the folder $HIPSIGHT_LARGE_PROFILES"]
fn each_gives_its_right_value() {
    let folder = PathBuf::from(env::var_os("HIPSIGHT_LARGE_PROFILES").unwrap());
    assert_eq!(total(&folder.join("908_results.json.gz"), "kernels").0, 43_915);
    assert_eq!(total(&folder.join("mfu_2gpu_before.sqlite"), "kernels"), (4010, 535_200.650));
}
