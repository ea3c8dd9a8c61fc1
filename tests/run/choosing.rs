//! Which runtime is used, and what is said when none works.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::lab::{Lab, double, double_without};

const ONE_CASE: &str = "run --smoke --no-site --filter 'pcie/d2d*'";

fn plug_in_amd_gpu(lab: &Lab) {
    for (file, text) in [("vendor", "0x1002"), ("class", "0x120000")] {
        lab.write(&format!("machine/sys/bus/pci/devices/0000:c0:00.0/{file}"), text);
    }
}

/// A copy of the double as this ROCm release.
fn install(lab: &Lab, release: &str) -> String {
    let library = fs::read(double() + "/lib/libamdhip64.so.7").unwrap();
    lab.write(&format!("{release}/lib/libamdhip64.so.7"), library);
    lab.write(&format!("{release}/.info/version"), format!("{release}-9999\n"));
    lab.path(release).display().to_string()
}

#[test]
fn without_a_gpu_it_says_so_and_measures_the_host() {
    let lab = Lab::new();
    lab.run("--smoke").success().stderr(contains("no AMD or NVIDIA GPU"));
    let run = lab.bundle();
    assert!(run.results.keys().all(|id| id.starts_with("host/")));
    assert_eq!(run.with_status("ok").len(), 7);
    assert!(lab.path("site/index.html").exists());
}

#[test]
fn a_runtime_that_was_asked_for_is_never_replaced() {
    let lab = Lab::new().with("DOUBLE_DEVICES", "0");
    lab.smoke("").code(2).stderr(contains("finds no device").and(contains("has no AMD GPU")));
    lab.run("run --backend cuda").code(2).stderr(contains("NVIDIA"));
    lab.run("run --rocm nowhere").code(2).stderr(contains("nowhere holds no libamdhip64.so"));
    lab.write("broken/lib/libamdhip64.so.7", "not a library");
    lab.run("run --rocm broken").code(2).stderr(contains("broken/lib/libamdhip64.so.7"));
    assert!(lab.bundles().is_empty());
}

#[test]
fn a_gpu_whose_runtime_does_not_work_gets_the_cause_and_the_cure() {
    let lab = Lab::new().with("ROCM_PATH", &double()).with("LD_LIBRARY_PATH", "");
    plug_in_amd_gpu(&lab);
    let lab = lab.with("DOUBLE_FAIL", "hipInit").with("DOUBLE_CODE", "100");
    lab.run("--smoke").code(2).stderr(contains("there is no /dev/kfd: load the amdgpu driver"));
    // A folder cannot be opened for writing, even by root.
    lab.write("machine/dev/kfd/closed", "");
    lab.run("--smoke").code(2).stderr(contains("join the `render` group"));
    lab.run("doctor").success().stdout(contains("join the `render` group"));
    let lab = lab.with("DOUBLE_CODE", "35");
    lab.run("--smoke").code(2).stderr(contains("the driver is too old"));
    let lab = lab.with("DOUBLE_CRASH", "hipInit");
    lab.run("--smoke").code(2).stderr(contains("the runtime does not start"));
    assert!(lab.bundles().is_empty());
}

#[test]
fn the_flag_comes_before_the_library_path_and_that_before_rocm_path() {
    let lab = Lab::new();
    let [flag, path, variable] = ["7.1.0", "7.2.0", "7.14.0"].map(|release| install(&lab, release));
    let release = |lab: &Lab, flags: &str| {
        lab.run(&format!("{ONE_CASE} {flags}")).success();
        let version = lab.bundle().json["runtime"]["version"].clone();
        fs::remove_dir_all(lab.path("results")).unwrap();
        version
    };
    let lab = lab.with("ROCM_PATH", &variable).with("LD_LIBRARY_PATH", "");
    assert_eq!(release(&lab, ""), "7.14.0");
    let lab = lab.with("LD_LIBRARY_PATH", &(path + "/lib"));
    assert_eq!(release(&lab, ""), "7.2.0");
    assert_eq!(release(&lab, &format!("--rocm '{flag}'")), "7.1.0");
    let both = contains("ROCm 7.2.0 (HIP 7.2.53211)").and(contains("ROCm 7.14.0"));
    lab.run("doctor").success().stdout(both.and(contains("0000:c1:00.0: GPU 1, Test Double")));
}

#[test]
fn a_locally_built_library_is_laid_over_an_install() {
    let lab = Lab::new();
    let (rocm, patched) = (install(&lab, "7.2.0"), double_without(&["hipGraphDebugDotPrint"]));
    let patched = patched + "/lib/libamdhip64.so.7";
    lab.run(&format!("{ONE_CASE} --rocm '{rocm}' --hip-lib '' --hip-lib '{patched}'")).success();
    let [stock, local] = &lab.bundles()[..] else { panic!("two variants") };
    assert_eq!(local.json["runtime"]["version"], "7.2.0");
    assert_eq!(local.json["runtime"]["local_build"], true);
    assert!(stock.json["runtime"]["local_build"].is_null());
    assert_ne!(stock.fact("lib.amdhip64.sha256"), local.fact("lib.amdhip64.sha256"));
}

#[test]
fn doctor_warns_of_variables_that_distort_timings() {
    let doctor = format!("doctor --rocm '{}' --compile gfx1030", double());
    Lab::new().run(&doctor).success().stdout(contains("No warnings").and(contains("has no MFMA")));
    let lab =
        Lab::new().with("HIP_LAUNCH_BLOCKING", "1").with("DOUBLE_FAIL", "hiprtcCompileProgram");
    lab.run(&doctor)
        .code(1)
        .stdout(contains("HIP_LAUNCH_BLOCKING=1 waits for every launch: unset it"));
}

#[test]
fn doctor_warns_of_a_runtime_that_cannot_compile() {
    let doctor = format!("doctor --rocm '{}'", double_without(&["hiprtcCompileProgram"]));
    let warning = "can run no case with a kernel: this runtime has no hiprtcCompileProgram";
    Lab::new().run(&doctor).success().stdout(contains(warning));
}
