//! Each format of a profile, whole and damaged.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use predicates::prelude::*;
use predicates::str::contains;
use rusqlite::Connection;
use serde_json::json;

use crate::fixture::RunFixture;
use crate::traces::{Trace, assert_says, diff, diff_of_rounds, total};

const KERNELS_CSV: &str =
    "\"Kind\",\"Thread_Id\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\"
\"KERNEL_DISPATCH\",1,\"saxpy(int, float*)\",1000,4000
\"KERNEL_DISPATCH\",1,\"saxpy(int, float*)\",5000,9000
";

/// As rocprofv3 writes it: `launches` graph launches of this length, each with one kernel of 10 µs.
pub fn rocprof_json(launches: u64, launch_ns: u64) -> String {
    let start = |index: u64| 1_000_000 + index * (launch_ns + 11_000);
    let call = |index| json!({"kind": 1, "operation": 1, "thread_id": 7, "start_timestamp": start(index), "end_timestamp": start(index) + launch_ns});
    let kernel = |index| {
        json!({"start_timestamp": start(index) + launch_ns, "end_timestamp": start(index) + launch_ns + 10_000, "dispatch_info": {
            "kernel_id": 4, "private_segment_size": 0, "workgroup_size": {"x": 64, "y": 1, "z": 1}, "grid_size": {"x": 640, "y": 1, "z": 1}
        }})
    };
    let copy =
        json!({"kind": 2, "operation": 1, "start_timestamp": 500_000, "end_timestamp": 502_000});
    let records = json!({
        "kernel_dispatch": Vec::from_iter((0..launches).map(kernel)),
        "hip_api": Vec::from_iter((0..launches).map(call)),
        "memory_copy": [copy],
    });
    let kinds = json!([
        {"kind": "NONE", "operations": []},
        {"kind": "HIP_RUNTIME_API", "operations": ["hipFree", "hipGraphLaunch"]},
        {"kind": "MEMORY_COPY", "operations": ["MEMORY_COPY_NONE", "MEMORY_COPY_HOST_TO_DEVICE"]},
    ]);
    let symbols = json!([{"kernel_id": 4, "kernel_name": "_Z5saxpyiPf.kd", "arch_vgpr_count": 16}]);
    format!(
        r#"{{"rocprofiler-sdk-tool":[{{"strings":{{"buffer_records":{kinds}}},"kernel_symbols":{symbols},"buffer_records":{records}}}]}}"#
    )
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn totals(contents: impl AsRef<[u8]>) -> [(u64, f64); 3] {
    let fixture = RunFixture::new();
    fixture.write("file", contents);
    ["kernels", "copies", "calls"].map(|kind| total(&fixture.path("file"), kind))
}

fn database(statements: &str) -> Vec<u8> {
    let fixture = RunFixture::new();
    Connection::open(fixture.path("db")).unwrap().execute_batch(statements).unwrap();
    std::fs::read(fixture.path("db")).unwrap()
}

#[test]
fn rocprofv3_s_json_is_read_and_a_bundle_keeps_only_its_totals() {
    assert_eq!(totals(rocprof_json(3, 2000)), [(3, 30.0), (1, 2.0), (3, 6.0)]);
    let fixture = RunFixture::new();
    fixture.write("trace.json.gz", gzip(rocprof_json(2000, 2000).as_bytes()));
    fixture.run("import trace.json.gz").success();
    fixture
        .run("show trace.json.gz")
        .success()
        .stdout(contains("kernel_time").or(contains("kernel time")));
    let bundle = fixture.bundle().json;
    let kernel = &bundle["profiles"][0]["totals"][2];
    assert_eq!(
        [&kernel["name"], &kernel["registers"], &kernel["blocks"]],
        [&json!("saxpy(int, float*)"), &json!(16), &json!(10)]
    );
    assert!(bundle.to_string().len() < 2000);
}

#[test]
fn a_csv_trace_is_read_however_it_was_saved_and_its_parts_join() {
    let spreadsheet = format!(
        "\u{feff}{}",
        KERNELS_CSV
            .replace("\",", "\";")
            .replace("1,\"", "1;\"")
            .replace("0,", "0;")
            .replace('\n', "\r\n")
    );
    let utf_16 = spreadsheet.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let titled = format!("Kernels of Monday\n\n{KERNELS_CSV}").into_bytes();
    let gzipped = gzip(KERNELS_CSV.as_bytes());
    for saved in [KERNELS_CSV.into(), spreadsheet.into_bytes(), utf_16, titled, gzipped] {
        assert_eq!(totals(saved)[0], (2, 7.0));
    }
    let calls = |end| {
        format!(
            "Domain,Function,Thread_Id,Start_Timestamp,End_Timestamp\nHIP_RUNTIME_API,hipFree,1,9000,{end}\n"
        )
    };
    let diff = diff_of_rounds([10_000, 19_000].map(|end| vec![KERNELS_CSV.into(), calls(end)]));
    assert_eq!(
        [&diff["explanation"]["cause"], &diff["explanation"]["profiles"]],
        [&json!("calls"), &json!([1, 1])]
    );
}

#[test]
fn the_databases_of_rocprofv3_and_nsys_are_read() {
    let rocpd = database(
        "CREATE TABLE kernels (name, start, end, scratch_size); INSERT INTO kernels VALUES ('saxpy', 1000, 6000, 0);
         CREATE TABLE regions (name, start, end, tid); INSERT INTO regions VALUES ('hipFree', 0, 3000, 1), ('my range', 0, 9000, 1);
         CREATE TABLE memory_copies (name, start, end); INSERT INTO memory_copies VALUES ('MEMORY_COPY_DEVICE_TO_HOST', 7000, 8000);",
    );
    let nsys = database(
        "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value); INSERT INTO StringIds VALUES (1, 'saxpy'), (2, 'cudaFree_v3020');
         CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, demangledName); INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1000, 6000, 1);
         CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, nameId); INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 3000, 1, 2);
         CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, copyKind); INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (7000, 8000, 2);",
    );
    for file in [gzip(&rocpd), rocpd, nsys] {
        assert_eq!(totals(file), [(1, 5.0), (1, 1.0), (1, 3.0)]);
    }
    let whole_graphs = database(
        "CREATE TABLE StringIds (id, value);
         CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end); INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (1000, 9000);",
    );
    assert_eq!(totals(whole_graphs)[0], (1, 8.0));
}

#[test]
fn the_sums_of_nsys_are_read_as_text_and_as_csv() {
    let text = " Time (%)  Total Time (ns)  Num Calls  Avg (ns)     Name
 --------  ---------------  ---------  --------  ----------
    100.0        1,003,000      1,000   1,003.0  cudaFree

 ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):

 Time (%)  Total Time (ns)  Instances  Avg (ns)     Name
 --------  ---------------  ---------  --------  ----------
    100.0            5,000          2   2,500.0  saxpy(int, float *)

";
    assert_eq!(totals(text), [(2, 5.0), (0, 0.0), (1000, 1003.0)]);
    let csv = "Time (%),Total Time (ns),Instances,Avg (ns),Name\n100.0,5000,2,2500.0,\"saxpy(int, float *)\"\n";
    assert_eq!(totals(csv)[0], (2, 5.0));
}

#[test]
fn rocprof_s_statistics_say_which_kernel_replaced_which() {
    let stats = |name, total: u64| {
        let header = r#""Name","Calls","TotalDurationNs","AverageNs","Percentage""#;
        format!(
            "{header}\n\"{name}\",100,{total},{},90\n\"relu\",100,10000000,100000,10\n",
            total / 100
        )
    };
    let fixture = RunFixture::new();
    fixture.write("old.csv", stats("conv_winograd", 100_000_000));
    fixture.write("new.csv", stats("conv_naive", 4_000_000_000));
    assert_says(
        &diff(&fixture, "old.csv new.csv"),
        "Kernels take 36 times as long: conv_naive replaced conv_winograd.",
    );
}

#[test]
fn rocpd_s_summary_gives_the_time_of_a_call() {
    let fixture = RunFixture::new();
    let header = r#""Name","Calls","Duration (Nsec)","Average (Nsec)","Percent (Inc)","Min (Nsec)","Max (Nsec)","Std_Dev""#;
    fixture.write(
        "a.csv",
        format!("{header}\n\"saxpy(int)\",4,50002,12500.5,80.25,12000,13000,400.1\n"),
    );
    fixture.run("import a.csv").success();
    assert_eq!(fixture.bundle().results["rocprof/saxpy(int)"]["rounds"], json!([[12.5005]]));
}

#[test]
fn a_trace_that_is_cut_off_or_empty_is_refused_with_its_name() {
    let pytorch =
        Trace::of_steps(2000, 10.0, |trace, start| trace.kernel("gemm", start, 5.0)).json();
    let rocpd = database(
        "CREATE TABLE kernels (name, start, end); INSERT INTO kernels VALUES (hex(randomblob(9000)), 1, 2);",
    );
    let files = [
        gzip(pytorch.as_bytes()),
        pytorch.into(),
        rocprof_json(50, 10).into(),
        KERNELS_CSV.into(),
        rocpd,
    ];
    let fixture = RunFixture::new();
    for file in files {
        fixture.write("cut", &file[..file.len() * 3 / 4]);
        fixture
            .run("diff cut cut")
            .code(2)
            .stderr(contains("cannot read cut").and(contains("cut off")));
    }
    fixture.write("cpu.json", Trace::of_steps(1, 10.0, |_, _| {}).json());
    fixture.run("import cpu.json").code(2).stderr(contains("holds no kernel"));
}

#[test]
fn a_trace_comes_through_a_pipe_too() {
    let fixture = RunFixture::new();
    let mut import = assert_cmd::Command::from_std(fixture.command("import -"));
    import.write_stdin(gzip(rocprof_json(3, 2000).as_bytes())).assert().success();
    assert_eq!(fixture.bundle().results["profile/kernel_time"]["rounds"], json!([[30.0]]));
}
