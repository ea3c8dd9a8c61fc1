//! Real runtimes on a machine without a GPU. `.ci/runtimes` unpacks them into `HIPSIGHT_RUNTIMES`.

use std::path::PathBuf;

use predicates::prelude::*;
use predicates::str::contains;

use crate::fixture::RunFixture;

const OLDER_TARGETS: &str = "gfx90a,gfx942,gfx1030,gfx1100";

fn prefix(name: &str) -> PathBuf {
    let root = PathBuf::from(std::env::var("HIPSIGHT_RUNTIMES").expect("HIPSIGHT_RUNTIMES"));
    let is_unpacked = root.join(name).join(".complete").exists();
    assert!(is_unpacked, "{name} is not in {}: .ci/runtimes did not unpack it", root.display());
    root.join(name)
}

/// Debian's later suites need their own loader.
fn check_debian(name: &str, version: &str, has_batch: bool, targets: &str) {
    let libraries = prefix(name).join("usr/lib/x86_64-linux-gnu");
    let wrap = format!("{0}/ld-linux-x86-64.so.2 --library-path {0}", libraries.display());
    check(
        &format!("--rocm {} --wrap '{wrap}'", prefix(name).display()),
        version,
        has_batch,
        targets,
    );
}

fn check(flags: &str, version: &str, has_batch: bool, targets: &str) {
    let fixture = RunFixture::new();
    let said = compile(&fixture, flags, targets);
    assert!(said.contains(&format!("(HIP {version}")), "{said}");
    let lacks = said.lines().find_map(|line| line.trim().strip_prefix("lacks "));
    assert_eq!(lacks, (!has_batch).then_some("hipMemcpyBatchAsync"));

    let no_device = contains("finds no device").and(contains("this machine has no AMD GPU"));
    fixture.run(&format!("run {flags}")).code(2).stderr(no_device);
}

/// Every source compiles for every target that has the units that it needs.
fn compile(fixture: &RunFixture, flags: &str, targets: &str) -> String {
    let doctor = fixture.run(&format!("doctor {flags} --compile {targets}")).success();
    let said = String::from_utf8_lossy(&doctor.get_output().stdout).into_owned();
    for line in said.lines().filter(|line| line.contains(".hip: ")) {
        assert!(line.ends_with(": compiles") || line.contains(" has no "), "{said}");
    }
    let count = targets.split(',').count();
    assert_eq!(said.matches("basic.hip: compiles").count(), count, "{said}");
    let with_matrix_cores = count - targets.matches("gfx1030").count();
    assert_eq!(said.matches("matmul_matrix.hip: compiles").count(), with_matrix_cores, "{said}");
    said
}

#[test]
#[ignore = "needs the runtimes that .ci/runtimes unpacks"]
fn hip_5_7() {
    check_debian("hip-5.7", "5.7.", false, OLDER_TARGETS);
}

#[test]
#[ignore = "needs the runtimes that .ci/runtimes unpacks"]
fn hip_6_3() {
    let flags = format!("--rocm {}", prefix("hip-6.3").display());
    check(&flags, "6.3.42134)", false, &format!("{OLDER_TARGETS},gfx908,gfx1201"));
}

#[test]
#[ignore = "needs the runtimes that .ci/runtimes unpacks"]
fn hip_7() {
    check_debian("hipcc-7", "7.", true, &format!("{OLDER_TARGETS},gfx950,gfx1201"));
}

#[test]
#[ignore = "needs the runtimes that .ci/runtimes unpacks"]
fn nvrtc_12_and_13() {
    for name in ["nvrtc-12", "nvrtc-13"] {
        let home = prefix(name).display().to_string();
        let fixture = RunFixture::new().with("CUDA_HOME", &home).with("LD_LIBRARY_PATH", "");
        assert!(compile(&fixture, "", "sm_75,sm_90").contains(&home));
    }
}
