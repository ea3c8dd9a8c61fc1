//! Compiles the library that profiles a CUDA program, which the binary then holds.

use std::env;
use std::path::Path;

const SOURCE: &str = "src/profile/record/cupti.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
    compiler.args(["-shared", "-fPIC", "-pthread", "-s", SOURCE, "-ldl", "-o"]);
    compiler.arg(Path::new(&folder).join("libhipsight_cupti.so"));
    let status = compiler.status().expect("a C compiler is installed, as the linker needs one too");
    assert!(status.success(), "cannot compile {SOURCE}");
}
