//! What a slowdown is put down to.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::fixture::RunFixture;
use crate::traces::{Trace, assert_says, diff, diff_of, diff_of_rounds};

/// Each step launches a kernel, waits for it, and then works on the host.
fn program(steps: u32, launch: f64, kernel: f64, host: f64) -> Trace {
    Trace::of_steps(steps, launch + kernel + host, |trace, start| {
        trace.call("cudaLaunchKernel", start, launch);
        trace.kernel("gemm", start + launch, kernel);
        trace.call("cudaDeviceSynchronize", start + launch, kernel);
    })
}

/// The kind, the change and the candidate's names of each entry.
fn entries(diff: &Value) -> Value {
    let entries = diff["explanation"]["entries"].as_array().unwrap().iter();
    entries.map(|it| json!([it["kind"], it["change"], it["candidate_names"]])).collect()
}

#[test]
fn a_slower_kernel_is_the_cause_and_the_wait_for_it_is_not() {
    let diff = diff_of(&program(10, 10.0, 100.0, 20.0), &program(10, 10.0, 150.0, 20.0));
    assert_eq!(entries(&diff), json!([["kernel", "slower", ["gemm"]]]));
    assert_eq!(
        diff["explanation"]["added_us"],
        json!({"kernels": 500, "copies": 0, "calls": 0, "host": 0, "start_up": 0, "unexplained": 0})
    );
    assert_eq!(
        [&diff["explanation"]["cause"], &diff["explanation"]["sure"]],
        [&json!("kernels"), &json!(false)]
    );
    assert_says(
        &diff,
        "Kernels take 500 µs longer: gemm takes 150 µs instead of 100 µs. That is not sure",
    );
}

#[test]
fn a_copy_that_blocks_behind_a_slower_kernel_is_no_cause_either() {
    let program = |kernel: f64| {
        Trace::of_steps(10, kernel + 10.0, |trace, start| {
            trace.kernel("gemm", start, kernel);
            trace.call("cudaMemcpy", start, kernel + 10.0);
            trace.add(
                "gpu_memcpy",
                "Memcpy DtoH (Device -> Pageable)",
                start + kernel,
                10.0,
                json!({}),
            );
        })
    };
    assert_eq!(
        entries(&diff_of(&program(100.0), &program(300.0))),
        json!([["kernel", "slower", ["gemm"]]])
    );

    let sums = |kernel| {
        format!(
            "kind,name,calls,total_ns\nkernel,gemm,10,{kernel}\ncall,hipMemcpy,10,{}\n",
            kernel + 900
        )
    };
    let diff = diff_of_rounds([vec![sums(10_000)], vec![sums(30_000)]]);
    assert_eq!(entries(&diff), json!([["kernel", "slower", ["gemm"]]]));
}

#[test]
fn more_calls_are_told_from_slower_ones() {
    let program = |count: u32, length: f64| {
        Trace::of_steps(5, 50.0 + f64::from(count) * length, |trace, start| {
            trace.kernel("gemm", start, 50.0);
            (0..count).for_each(|at| {
                trace.call("hipMalloc", start + 50.0 + f64::from(at) * length, length)
            });
        })
    };
    let more = diff_of(&program(2, 10.0), &program(20, 10.0));
    assert_eq!(entries(&more), json!([["call", "more_calls", ["hipMalloc"]]]));
    assert_says(&more, "hipMalloc is called 100 times instead of 10 times");
    assert_eq!(
        entries(&diff_of(&program(2, 10.0), &program(2, 40.0))),
        json!([["call", "slower", ["hipMalloc"]]])
    );
}

#[test]
fn a_launch_that_blocks_is_the_cause_of_the_host_s_work_that_it_uncovers() {
    let program = |launch: f64| {
        Trace::of_steps(10, launch + 90.0, |trace, start| {
            trace.call("cudaLaunchKernel", start, launch);
            trace.kernel("gemm", start + 10.0, 90.0);
        })
    };
    let explanation = &diff_of(&program(10.0), &program(105.0))["explanation"];
    assert_eq!(explanation["cause"], "calls");
    assert_eq!([&explanation["added_us"]["calls"], &explanation["added_us"]["host"]], [950, 0]);
}

#[test]
fn streams_that_overlap_are_counted_once() {
    let program = |kernel: f64, delay: f64| {
        Trace::of_steps(10, kernel + delay, |trace, start| {
            trace.kernel("left", start, kernel);
            trace.kernel("right", start + delay, kernel);
        })
    };
    let slower = diff_of(&program(100.0, 0.0), &program(150.0, 0.0));
    assert_eq!(slower["explanation"]["added_us"]["kernels"], 500);
    let in_turn = diff_of(&program(100.0, 0.0), &program(100.0, 100.0));
    assert_says(&in_turn, "Kernels take 1.00 ms longer, because they overlap less.");
}

#[test]
fn different_amounts_of_work_are_compared_by_the_step() {
    let [few, many] = [6, 15].map(|steps| program(steps, 10.0, 100.0, 20.0));
    let diff = diff_of(&few, &many);
    assert_eq!(
        [&diff["explanation"]["cause"], &diff["explanation"]["work"]],
        [&json!("none"), &json!(2.5)]
    );

    // A program that runs for a fixed time gets through fewer steps, and marks none.
    let diff = diff_of(&many.without_steps(), &program(5, 10.0, 300.0, 20.0).without_steps());
    assert_eq!(entries(&diff), json!([["kernel", "slower", ["gemm"]]]));
    assert_says(&diff, "launches nearly every kernel 0.333 times as often");
}

/// Three profiles, in which `time` scatters a little.
fn thrice(time: f64, trace: impl Fn(f64) -> Trace) -> Vec<String> {
    [0.999, 1.0, 1.001].map(|noise| trace(noise * time).json()).to_vec()
}

#[test]
fn an_amount_of_work_that_is_guessed_is_never_sure_and_makes_no_faster_program_slower() {
    let found = |count, kernel| {
        let side =
            |(count, kernel)| thrice(kernel, |it| program(count, 1.0, it, 0.0).without_steps());
        let diff = diff_of_rounds([(40, 1000.0), (count, kernel)].map(side));
        json!([diff["explanation"]["cause"], diff["explanation"]["sure"]])
    };
    assert_eq!(found(10, 3000.0), json!(["none", true]));
    assert_eq!(found(20, 2000.0), json!(["kernels", false]));
}

#[test]
fn each_profile_is_divided_by_its_own_steps() {
    let side = |kernel| [5, 10, 20].map(|steps| program(steps, 10.0, kernel, 20.0).json()).to_vec();
    let diff = diff_of_rounds([side(100.0), side(150.0)]);
    assert_eq!(entries(&diff), json!([["kernel", "slower", ["gemm"]]]));
    assert_eq!(diff["explanation"]["sure"], true);
}

#[test]
fn a_kernel_that_stays_hidden_behind_another_is_no_cause() {
    let program = |main: f64, side: f64| {
        Trace::of_steps(10, main, |trace, start| {
            trace.kernel("main", start, main);
            trace.kernel("side", start + 10.0, side);
        })
    };
    let diff = diff_of(&program(1000.0, 100.0), &program(1300.0, 1000.0));
    assert_eq!(entries(&diff), json!([["kernel", "slower", ["main"]]]));
}

#[test]
fn gaps_between_the_kernels_of_a_graph_are_told() {
    let program = |gap: f64| {
        Trace::of_steps(10, 20.0 + gap, |trace, start| {
            trace.call("hipStreamSynchronize", start, 20.0 + gap);
            trace.kernel("first", start, 10.0);
            trace.kernel("second", start + 10.0 + gap, 10.0);
        })
    };
    let diff = diff_of_rounds([thrice(1.0, program), thrice(31.0, program)]);
    assert_says(&diff, "The GPU idles 300 µs longer while the program waits for it");
    assert_eq!(diff["explanation"]["sure"], false);
}

#[test]
fn profiles_that_leave_room_for_a_doubling_pass_no_gate() {
    let side = |kernels: [f64; 3]| kernels.map(|it| program(10, 10.0, it, 0.0).json()).to_vec();
    let diff = diff_of_rounds([side([100.0; 3]), side([130.0, 200.0, 300.0])]);
    assert_eq!(diff["gate"], "cannot_judge");
}

#[test]
fn start_up_is_kept_apart() {
    let program = |load: f64, kernel: f64| {
        let mut trace = program(10, 10.0, kernel, 20.0).without_steps();
        trace.call("cuModuleLoadData", 1000.0 - load, load);
        trace
    };
    let steady = diff_of(&program(100.0, 100.0), &program(900.0, 120.0));
    assert_eq!(entries(&steady), json!([["kernel", "slower", ["gemm"]]]));
    assert_eq!(steady["explanation"]["added_us"]["start_up"], 800);
    let beside_a_trifle = diff_of(&program(100.0, 20.0), &program(900.0, 22.0));
    assert_eq!(beside_a_trifle["explanation"]["in_start_up"], true);
    let only = diff_of(&program(100.0, 100.0), &program(900.0, 100.0));
    assert_eq!(only["explanation"]["in_start_up"], true);
    assert_says(&only, "Start-up takes 800 µs longer: cuModuleLoadData takes 900 µs");
}

#[test]
fn three_profiles_a_side_show_the_host_to_be_the_cause_or_to_be_noise() {
    let rounds = |hosts: [f64; 3]| hosts.map(|host| program(10, 10.0, 100.0, host).json()).to_vec();
    let found = |candidate| {
        let explanation =
            &diff_of_rounds([rounds([99.0, 100.0, 101.0]), rounds(candidate)])["explanation"];
        json!([explanation["cause"], explanation["sure"]])
    };
    assert_eq!(found([124.0, 125.0, 126.0]), json!(["host", true]));
    assert_eq!(found([90.0, 100.5, 185.0]), json!(["none", true]));
}

#[test]
fn replaced_kernels_are_paired_by_their_operator_or_else_by_their_counts() {
    let program = |kernels: &[(&str, u32, &str, f64)]| {
        Trace::of_steps(4, 1000.0, |trace, mut start| {
            for &(name, count, operator, length) in kernels {
                let id = json!({"External id": operator.len()});
                trace.add("cpu_op", operator, start, 1.0, id.clone());
                for _ in 0..count {
                    trace.add("kernel", name, start, length, id.clone());
                    start += length;
                }
            }
        })
    };
    let pairs = |diff: Value| -> Value {
        let entries = diff["explanation"]["entries"].as_array().unwrap().iter();
        entries.map(|it| json!([it["baseline_names"], it["candidate_names"]])).collect()
    };
    let before = program(&[("a", 1, "aten::mm", 10.0), ("b", 1, "aten::softmax", 20.0)]);
    let after = program(&[("c", 1, "aten::softmax", 300.0), ("d", 2, "aten::mm", 50.0)]);
    assert_eq!(pairs(diff_of(&before, &after)), json!([[["b"], ["c"]], [["a"], ["d"]]]));

    let before = program(&[("a", 5, "", 10.0), ("b", 1, "", 20.0)]);
    let after = program(&[("c", 2, "", 100.0), ("d", 3, "", 50.0), ("e", 1, "", 90.0)]);
    assert_eq!(pairs(diff_of(&before, &after)), json!([[["a"], ["c", "d"]], [["b"], ["e"]]]));

    // One kernel does the work of two, and three others are launched as often as the second of those.
    let [relu, add] = [("relu", 1, "", 1.0), ("add", 1, "", 1.0)];
    let before = [("a", 3, "", 9.0), relu, ("b", 1, "", 8.0), add, ("pow", 1, "", 1.0)];
    let before = program(&[&before[..], &[("c", 2, "", 9.0), ("d", 1, "", 9.0)]].concat());
    let after = [("w", 4, "", 90.0), relu, add, ("abs", 1, "", 1.0)];
    let after = program(&[&after[..], &[("x", 2, "", 90.0), ("y", 1, "", 90.0)]].concat());
    let diff = diff_of(&before, &after);
    assert_says(&diff, "w and 2 others replaced a and 3 others.");
    assert_eq!(pairs(diff), json!([[["a", "b"], ["w"]], [["c"], ["x"]], [["d"], ["y"]]]));
}

#[test]
fn a_spill_shows_in_every_format_and_a_name_stays_text() {
    let header = "Kind,Kernel_Name,Start_Timestamp,End_Timestamp,Scratch_Size,VGPR_Count";
    let name = "void ns::attention<Tile<64>, <script>>(float*)";
    let trace = |end, scratch, registers| {
        format!("{header}\nKERNEL_DISPATCH,\"{name}\",1000,{end},{scratch},{registers}\n")
    };
    let fixture = RunFixture::new();
    fixture.write("a.csv", trace(101_000, 0, 96));
    fixture.write("b.csv", trace(301_000, 512, 128));
    assert_eq!(
        diff(&fixture, "a.csv b.csv")["explanation"]["entries"][0]["candidate_names"],
        json!([name])
    );
    for format in ["text", "markdown", "jira", "html"] {
        let spill = contains("registers 96 → 128").and(contains("scratch bytes 0 → 512"));
        let ended = fixture.run(&format!("diff a.csv b.csv --format {format}")).success();
        ended.stdout(
            spill
                .and(contains("attention"))
                .and(contains("<script>>(").not().or(contains("application/json"))),
        );
    }
    fixture.run("report a.csv b.csv -o report.html").success();
    let page = fixture.read("report.html");
    assert!(
        page.contains("Where the time went")
            && page.contains("&#60;script&#62;")
            && !page.contains("<script>")
    );
}

#[test]
fn runs_without_profiles_have_no_explanation() {
    let plain = |value| vec![format!("name,value,unit\nstep,{value},ms\n")];
    assert_eq!(diff_of_rounds([plain(1), plain(2)])["explanation"], Value::Null);
}
