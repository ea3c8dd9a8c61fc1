//! The main job, when nothing goes wrong.

use std::collections::BTreeSet;

use predicates::str::contains;
use serde_json::{Value, json};

use crate::fixture::{RunFixture, double};

#[test]
fn every_case_passes_and_is_stored_and_rendered() {
    let fixture = RunFixture::new();
    let run = fixture.run(&format!("--smoke --rounds 2 --label first --rocm '{}'", double()));
    run.success().stdout(contains("Stored results/")).stderr(contains("Round 2 of 2"));

    let run = fixture.bundle();
    let listed = fixture.run("list --cases --smoke").success().get_output().stdout.clone();
    let listed = String::from_utf8(listed).unwrap();
    assert_eq!(BTreeSet::from_iter(run.with_status("ok").into_keys()), listed.lines().collect());
    assert_eq!(run.rounds("graph/launch_call[graph=graph_3]"), 2);
    assert_eq!(fixture.logged("start").len(), 3, "a probe, and a process for each round");
    assert_eq!(run.json["device"]["arch"], "gfx942");
    assert_eq!(run.json["runtime"], json!({"platform": "rocm", "version": "7.2.53211"}));
    assert!(run.fact("lib.amdhip64.path").unwrap().ends_with("double/lib/libamdhip64.so.7"));
    assert_eq!(run.fact("lib.amdhip64.sha256").unwrap().len(), 64);
    assert!(fixture.read("site/index.html").contains("Test Double"));
}

#[test]
fn what_is_stored_follows_the_schema() {
    let fixture =
        RunFixture::new().with("DOUBLE_FAULT", "negative_time_once").with("DOUBLE_DEVICES", "1");
    fixture.smoke("--vary A=1,2").success();
    let mut compiler = boon::Compiler::new();
    let mut schemas = boon::Schemas::new();
    let schema: Value =
        serde_json::from_str(include_str!("../../docs/bundle.schema.json")).unwrap();
    compiler.add_resource("bundle.json", schema).unwrap();
    let schema = compiler.compile("bundle.json", &mut schemas).unwrap();
    schemas.validate(&fixture.bundles()[0].json, schema).unwrap();
}

#[test]
fn a_rate_is_bytes_over_event_time_and_a_users_size_is_added() {
    let fixture = RunFixture::new().with("DOUBLE_COPY_NS", "2000");
    fixture.smoke("--size 5001 --filter 'pcie/h2d*[bytes=5001]' --filter 'pcie/d2d*'").success();
    let run = fixture.bundle();
    for name in ["h2d_sync", "h2d_async", "h2d_pageable"] {
        let rate = run.results[&format!("pcie/{name}[bytes=5001]")]["rounds"][0][0].as_f64();
        assert!((rate.unwrap() - 2.5).abs() < 0.002, "{name}");
    }
    assert_eq!(run.results["pcie/h2d_single[bytes=5001]"]["rounds"], json!([[2.0]]));
    let within = &run.results["pcie/d2d[bytes=4096]"];
    assert_eq!((&within["rounds"], &within["ceiling"]), (&json!([[4.096]]), &json!(5325.0)));
    assert_eq!(run.results.len(), 5);
}

#[test]
fn a_full_round_has_a_thousand_launches_and_a_pasted_id_selects_it() {
    let fixture = RunFixture::new();
    let id = "graph/launch_call[graph=graph_5]";
    fixture.run(&format!("run --no-site --rocm '{}' --filter {id}", double())).success();
    let run = fixture.bundle();
    assert_eq!((run.results.len(), run.rounds(id)), (1, 7));
    assert_eq!(run.results[id]["rounds"][6].as_array().unwrap().len(), 1000);
    fixture.smoke("--filter nothing").code(2).stderr(contains("list --cases"));
    let one_of_two = fixture.smoke("--filter 'pcie/d2d*' --filter 'grahp/*'");
    one_of_two.success().stderr(contains("the filter `grahp/*` matches no case"));
}

/// The double dumps each node with those that it waits for. 400 ticks are 4 µs of its clock.
#[test]
fn a_trace_keeps_the_log_and_the_graphs_have_the_edges_of_pyfr() {
    let fixture = RunFixture::new();
    fixture.run(&format!("run --trace --no-site --rocm '{}'", double())).success();
    let run = fixture.bundle();
    let kept = |name: &str| {
        let mut files = run.json["attachments"].as_array().unwrap().iter().flat_map(Value::as_str);
        let text = fixture.read(&format!("results/{}", files.find(|f| f.ends_with(name)).unwrap()));
        text.replace("spin(400)", "k").trim().replace('\n', "; ")
    };
    assert_eq!(
        kept("graph_3.dot"),
        "k; k 0; k 1; k; k 3; k 4; k 2 5; k 2 5; k 2 5; k 2 5; k 2 5; k 2 5; \
         empty 6 7 8; empty 9 10 11; k 12 13; k 12 13; k 12 13"
    );
    assert_eq!(kept("graph_5.dot"), "k; k 0; k; k 2");
    assert_eq!(kept("graph_7.dot"), "k; copy(18432) 0; k; copy(24576) 2; k 1 3; k 1 3; k 1 3");
    assert!(kept("runtime.log").contains("log level 5"));

    fixture.run("report latest -o report.html").success();
    assert!(fixture.read("report.html").contains("log level 5"));
}

#[test]
fn every_gpu_gets_a_bundle_of_its_own() {
    let fixture = RunFixture::new().with("DOUBLE_DEVICES", "3");
    fixture.smoke("--device all --suite pcie,coherency").success();
    let runs = fixture.bundles();
    let addresses: Vec<_> = runs.iter().map(|run| &run.json["device"]["pci_address"]).collect();
    assert_eq!(addresses, ["0000:c0:00.0", "0000:c1:00.0", "0000:c2:00.0"]);
    assert_eq!(runs[2].with_status("ok").keys().filter(|id| id.contains("/peer[")).count(), 4);
    assert!(runs[2].results.keys().all(|id| !id.contains("from=0,to=1")));
    fixture.smoke("--device 3").code(2).stderr(contains("there is no GPU 3"));
    fixture.smoke(&format!("--device {}", usize::MAX)).code(2).stderr(contains("a GPU's number"));
}

#[test]
fn variables_are_recorded_but_secrets_are_not() {
    let fixture = RunFixture::new().with("HSA_ENABLE_SDMA", "0").with("AMD_API_TOKEN", "hunter2");
    fixture.smoke("--suite coherency").success();
    let run = fixture.bundle();
    assert_eq!(run.fact("env.HSA_ENABLE_SDMA"), Some("0"));
    assert!(!run.json.to_string().contains("hunter2"));
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    let fixture = RunFixture::new();
    let completions = fixture.run("completions bash").success().get_output().stdout.clone();
    let completions = String::from_utf8(completions).unwrap();
    for command in "run bisect diff report site list show import doctor completions".split(' ') {
        let example = contains(format!("  hipsight {command}"));
        fixture.run(&format!("{command} --help")).success().stdout(example);
        assert!(completions.contains(&format!("hipsight,{command})")), "{command}");
    }
    fixture.run("--version").success().stdout(contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_wrappers_secret_reaches_the_worker_and_is_stored_nowhere() {
    let fixture = RunFixture::new();
    let body =
        r#"[ -e probed ] && echo "401 for $HF_TOKEN" >&2 && exit 1; touch probed; exec "$@""#;
    let wrap = format!("env HF_TOKEN=hunter2hunter2 {}", fixture.script("login", body));
    let line = format!("run --smoke --suite coherency --rocm '{}' --wrap ''", double());
    fixture.run(&format!("{line} --rocm '{}' --wrap '{wrap}'", double())).code(1);
    assert!(fixture.bundles()[1].json.to_string().contains("401 for redacted"));
    for file in ["results", "site"].map(|name| walkdir::WalkDir::new(fixture.path(name))) {
        for file in file.into_iter().flatten().filter(|file| file.file_type().is_file()) {
            let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
            assert!(!text.contains("hunter2"), "{}", file.path().display());
        }
    }
    for flag in ["--meta api_key=abcdef", "--meta args=--password=x", "--vary OPTS=HF_TOKEN=x,"] {
        fixture.smoke(flag).code(2).stderr(contains("looks like a secret"));
    }
}

#[test]
fn chosen_gpus_are_measured_in_turn_and_share_an_invocation() {
    let fixture = RunFixture::new().with("DOUBLE_DEVICES", "3");
    let run = fixture.smoke("--device 2,7,0 --filter 'pcie/d2d*' --meta 'commit=4f2=a, b'");
    run.code(2).stderr(contains("there is no GPU 7"));
    let [first, second] = &fixture.bundles()[..] else { panic!("two GPUs") };
    assert_eq!([&first.json["device"]["index"], &second.json["device"]["index"]], [0, 2]);
    assert!(first.json["run"]["invocation"].is_string());
    assert_eq!(first.json["run"]["invocation"], second.json["run"]["invocation"]);
    assert_eq!(second.fact("meta.commit"), Some("4f2=a, b"));

    let fixture = RunFixture::new();
    fixture.smoke("--device 1 --filter 'pcie/d2d*'").success();
    assert!(fixture.bundle().json["run"]["invocation"].is_null());
}

#[test]
fn a_filter_that_leaves_out_the_users_graph_draws_a_warning() {
    let fixture = RunFixture::new();
    fixture.write("own.dot", "digraph { a -> b }");
    let run = fixture.smoke("--graph own.dot --suite pcie --filter 'pcie/d2d*'");
    run.success().stderr(contains("--filter leaves out every case of --graph"));
}
