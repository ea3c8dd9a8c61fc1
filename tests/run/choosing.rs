//! Which runtime is used, and what is said when none works.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::fixture::{RunFixture, double, double_without};

const ONE_CASE: &str = "run --smoke --no-site --filter 'pcie/d2d*'";

fn plug_in_amd_gpu(fixture: &RunFixture) {
    for (file, text) in [("vendor", "0x1002"), ("class", "0x120000")] {
        fixture.write(&format!("machine/sys/bus/pci/devices/0000:c0:00.0/{file}"), text);
    }
}

/// A copy of the double as this ROCm release.
fn install(fixture: &RunFixture, release: &str) -> String {
    let library = fs::read(double() + "/lib/libamdhip64.so.7").unwrap();
    fixture.write(&format!("{release}/lib/libamdhip64.so.7"), library);
    fixture.write(&format!("{release}/.info/version"), format!("{release}-9999\n"));
    fixture.path(release).display().to_string()
}

#[test]
fn without_a_gpu_it_says_so_and_measures_the_host() {
    let fixture = RunFixture::new();
    fixture.run("--smoke").success().stderr(contains("no AMD or NVIDIA GPU"));
    let run = fixture.bundle();
    assert!(run.results.keys().all(|id| id.starts_with("host/")));
    assert_eq!(run.with_status("ok").len(), 7);
    assert!(fixture.path("site/index.html").exists());
}

#[test]
fn a_runtime_that_was_asked_for_is_never_replaced() {
    let fixture = RunFixture::new().with("DOUBLE_DEVICES", "0");
    fixture.smoke("").code(2).stderr(contains("finds no device").and(contains("has no AMD GPU")));
    fixture.run("run --backend cuda").code(2).stderr(contains("NVIDIA"));
    fixture.run("run --rocm nowhere").code(2).stderr(contains("nowhere holds no libamdhip64.so"));
    fixture.write("broken/lib/libamdhip64.so.7", "not a library");
    fixture.run("run --rocm broken").code(2).stderr(contains("broken/lib/libamdhip64.so.7"));
    assert!(fixture.bundles().is_empty());
}

#[test]
fn a_gpu_whose_runtime_does_not_work_gets_the_cause_and_the_cure() {
    let fixture = RunFixture::new().with("ROCM_PATH", &double()).with("LD_LIBRARY_PATH", "");
    plug_in_amd_gpu(&fixture);
    let fixture = fixture.with("DOUBLE_FAIL", "hipInit").with("DOUBLE_CODE", "100");
    fixture.run("--smoke").code(2).stderr(contains("there is no /dev/kfd: load the amdgpu driver"));
    // A folder cannot be opened for writing, even by root.
    fixture.write("machine/dev/kfd/closed", "");
    fixture.run("--smoke").code(2).stderr(contains("join the `render` group"));
    fixture.run("doctor").success().stdout(contains("join the `render` group"));
    let fixture = fixture.with("DOUBLE_CODE", "35");
    fixture.run("--smoke").code(2).stderr(contains("the driver is too old"));
    let fixture = fixture.with("DOUBLE_CRASH", "hipInit");
    fixture.run("--smoke").code(2).stderr(contains("the runtime does not start"));
    assert!(fixture.bundles().is_empty());
}

#[test]
fn the_flag_comes_before_the_library_path_and_that_before_rocm_path() {
    let fixture = RunFixture::new();
    let [flag, path, variable] =
        ["7.1.0", "7.2.0", "7.14.0"].map(|release| install(&fixture, release));
    let release = |fixture: &RunFixture, flags: &str| {
        fixture.run(&format!("{ONE_CASE} {flags}")).success();
        let version = fixture.bundle().json["runtime"]["version"].clone();
        fs::remove_dir_all(fixture.path("results")).unwrap();
        version
    };
    let fixture = fixture.with("ROCM_PATH", &variable).with("LD_LIBRARY_PATH", "");
    assert_eq!(release(&fixture, ""), "7.14.0");
    let fixture = fixture.with("LD_LIBRARY_PATH", &(path + "/lib"));
    assert_eq!(release(&fixture, ""), "7.2.0");
    assert_eq!(release(&fixture, &format!("--rocm '{flag}'")), "7.1.0");
    let both = contains("ROCm 7.2.0 (HIP 7.2.53211)").and(contains("ROCm 7.14.0"));
    fixture.run("doctor").success().stdout(both.and(contains("0000:c1:00.0: GPU 1, Test Double")));
}

#[test]
fn a_locally_built_library_is_laid_over_an_install() {
    let fixture = RunFixture::new();
    let (rocm, patched) = (install(&fixture, "7.2.0"), double_without(&["hipGraphDebugDotPrint"]));
    let patched = patched + "/lib/libamdhip64.so.7";
    fixture
        .run(&format!("{ONE_CASE} --rocm '{rocm}' --hip-lib '' --hip-lib '{patched}'"))
        .success();
    let [stock, local] = &fixture.bundles()[..] else { panic!("two variants") };
    assert_eq!(local.json["runtime"]["version"], "7.2.0");
    assert_eq!(local.json["runtime"]["local_build"], true);
    assert!(stock.json["runtime"]["local_build"].is_null());
    assert_ne!(stock.fact("lib.amdhip64.sha256"), local.fact("lib.amdhip64.sha256"));
}

#[test]
fn doctor_warns_of_variables_that_distort_timings() {
    let doctor = format!("doctor --rocm '{}' --compile gfx1030", double());
    RunFixture::new()
        .run(&doctor)
        .success()
        .stdout(contains("No warnings").and(contains("has no MFMA")));
    let fixture = RunFixture::new()
        .with("HIP_LAUNCH_BLOCKING", "1")
        .with("DOUBLE_FAIL", "hiprtcCompileProgram");
    fixture
        .run(&doctor)
        .code(1)
        .stdout(contains("HIP_LAUNCH_BLOCKING=1 waits for every launch: unset it"));
}

#[test]
fn doctor_warns_of_a_runtime_that_cannot_compile() {
    let doctor = format!("doctor --rocm '{}'", double_without(&["hiprtcCompileProgram"]));
    let warning = "can run no case with a kernel: this runtime has no hiprtcCompileProgram";
    RunFixture::new().run(&doctor).success().stdout(contains(warning));
}

#[test]
fn under_wsl2_a_runtime_without_a_device_gets_the_advice_for_wsl2() {
    let fixture = RunFixture::new().with("ROCM_PATH", &double()).with("LD_LIBRARY_PATH", "");
    fixture.write("machine/dev/dxg", "");
    let doctor = fixture.run("doctor").success();
    doctor.stdout(contains("WSL2").and(contains("/dev/kfd").not()));
    let fixture = fixture.with("DOUBLE_DEVICES", "0");
    fixture.run("--smoke").code(2).stderr(contains("HSA_ENABLE_DXG_DETECTION=1"));
    assert!(fixture.bundles().is_empty());
}

#[test]
fn the_native_matrix_product_is_skipped_on_a_chip_without_one() {
    let native = |architecture: &str| {
        let fixture = RunFixture::new().with("DOUBLE_ARCH", architecture);
        fixture.smoke("--filter '*native*'");
        fixture.bundle().json["results"][0].clone()
    };
    assert_eq!(native("gfx950")["status"], "ok");
    let skipped = native("gfx1100");
    assert_eq!(skipped["status"], "skipped");
    assert!(skipped["reason"].as_str().unwrap().ends_with("but none for gfx1100"));
}

#[test]
fn doctor_reads_a_narrow_link_again_under_load_before_it_warns() {
    const GPU: &str = "machine/sys/bus/pci/devices/0000:c0:00.0";
    let fixture = RunFixture::new();
    plug_in_amd_gpu(&fixture);
    for (file, text) in [
        ("current_link_speed", "16.0 GT/s PCIe"),
        ("max_link_speed", "16.0 GT/s PCIe"),
        ("current_link_width", "2"),
        ("max_link_width", "16"),
    ] {
        fixture.write(&format!("{GPU}/{file}"), text);
    }
    let doctor = format!("doctor --rocm '{}'", double());
    let warning = "under load, its link is narrowed to 16 GT/s x2 of a possible 16 GT/s x16";
    fixture.run(&doctor).success().stdout(contains(warning));

    // The second worker is the one that copies, and for it the link wakes up.
    let wake = format!("[ -e seen ] && echo 16 >{GPU}/current_link_width; touch seen; exec \"$@\"");
    fixture.write("wake.sh", wake);
    let woken = contains("x2 now").and(contains("link under load: 16 GT/s x16"));
    let doctor = fixture.run(&format!("{doctor} --wrap 'sh wake.sh'")).success();
    doctor.stdout(woken.and(contains("reseat").not()));
}

#[test]
fn a_nightly_in_a_python_environment_is_named_by_its_manifest() {
    const WHEEL: &str = "venv/lib/python3.12/site-packages/_rocm_sdk_core";
    let fixture = RunFixture::new();
    let library = fs::read(double() + "/lib/libamdhip64.so.7").unwrap();
    fixture.write(&format!("{WHEEL}/lib/libamdhip64.so.7"), library);
    fixture.write(
        &format!("{WHEEL}/share/therock/therock_manifest.json"),
        r#"{"the_rock_commit": "0123abc", "rocm_version": "7.15.0",
            "rocm_package_version": "7.15.0a20260716", "submodules": []}"#,
    );
    fixture.run(&format!("{ONE_CASE} --rocm venv")).success();
    let run = fixture.bundle();
    assert_eq!(run.json["runtime"]["version"], "7.15.0");
    assert_eq!(run.json["runtime"]["build"], "7.15.0a20260716");
    assert_eq!(run.json["environment"]["runtime.commit"], "0123abc");
    fixture.run("doctor --rocm venv").success().stdout(contains("build 7.15.0a20260716"));
}

#[test]
fn a_partition_has_no_memory_ceiling() {
    let ceiling = |partition: &str| {
        let fixture = RunFixture::new();
        fixture
            .write("machine/sys/bus/pci/devices/0000:c0:00.0/current_compute_partition", partition);
        fixture.smoke("--filter 'scaling/vector_add_full*'").success();
        fixture.bundle().json["results"][0]["ceiling"].clone()
    };
    assert!(ceiling("SPX").is_number());
    assert!(ceiling("CPX").is_null());
}
