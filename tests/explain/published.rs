//! Other people's profiles, which are not part of the project.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::fixture::RunFixture;
use crate::traces::{diff_of_files, total};

fn file(name: &str) -> PathBuf {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    env::var_os("HIPSIGHT_SHARED")
        .map_or(usual, PathBuf::from)
        .join("profiles/published")
        .join(name)
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn each_profile_gives_its_right_value() {
    assert_eq!(total(&file("torch-mi300x-bert.json.gz"), "kernels"), (60, 388.344));
    assert_eq!(total(&file("torch-h100-bert.json.gz"), "kernels"), (60, 307.197));
    let llama = file("rocprofv3-8060s-llama-prefill_kernel_trace.csv.gz");
    assert_eq!(total(&llama, "kernels"), (1128, 66_066.571));

    let fixture = RunFixture::new();
    fixture.run(&format!("import '{}'", file("nsys_api.EXCERPT.txt").display())).success();
    assert_eq!(fixture.bundle().results["nsys/cudaLaunchKernel"]["rounds"], json!([[3.8238]]));
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn two_vendors_kernels_pair_through_their_operators() {
    let diff =
        diff_of_files([&file("torch-h100-bert.json.gz"), &file("torch-mi300x-bert.json.gz")]);
    let entry = &diff["explanation"]["entries"][0];
    assert_eq!(
        [&entry["change"], &entry["operator"]],
        ["replaced", "aten::_flash_attention_forward"]
    );
    assert_eq!(entry["candidate_names"], json!(["attn_fwd"]));
}
