//! Made-up runs that give the site each kind of page and `diff` each kind of row. The recorded
//! addresses follow from them, so they must not change.

use serde_json::{Value, json};

pub fn all() -> Vec<Value> {
    let mut runs: Vec<Value> = (1..=12).map(nightly).collect();
    runs.extend((0..3).map(variant));
    runs.extend((0..3).map(gpu_of_a_node));
    runs.push(run("an id/that is no file name", "elm", 1, vec![launch(8.0)]));
    let mut partial = run("partial", "oak", 2, vec![launch(8.0)]);
    partial["run"] = json!({"partial": true});
    runs.push(partial);
    runs
}

/// From night 7 on, ROCm is newer, a launch is slower and a check fails.
fn nightly(night: u32) -> Value {
    let is_later = night >= 7;
    let pick = |before: f64, after: f64| if is_later { after } else { before };
    let status = |is_ok: bool| if is_ok { "ok" } else { "failed" };
    let results = vec![
        launch(pick(8.0, 12.0)),
        time("graph", "rk4_launch", json!({"method": "graph"}), pick(30.0, 20.0)),
        time("pcie", "latency", json!({"bytes": 1, "direction": "h2d", "mode": "sync"}), 5.0),
        time("mine", if is_later { "new" } else { "old" }, json!({}), 3.0),
        json!({"suite": "coherency", "name": "zero_copy", "status": status(!is_later)}),
        json!({"suite": "coherency", "name": "same_stream", "status": status(is_later)}),
        json!({"suite": "coherency", "name": "cross_stream", "status": "failed", "reason": "stale"}),
        json!({"suite": "coherency", "name": "peer_copy", "status": "skipped", "reason": "one GPU"}),
    ];
    let mut run = run(&format!("night-{night:02}"), "ash", night + 10, results);
    run["label"] = "nightly".into();
    run["runtime"]["version"] = if is_later { "7.2.0" } else { "7.1.0" }.into();
    run
}

fn variant(index: u32) -> Value {
    let mut run = run(&format!("variant-{index}"), "ash", 3, vec![launch(f64::from(8 + index))]);
    run["experiment"] = json!({"id": "trial", "index": index, "variant": format!("A={index}")});
    run
}

fn gpu_of_a_node(index: u32) -> Value {
    let mut run = run(&format!("gpu-{index}"), "fir", 4, vec![launch(8.0)]);
    run["device"] = json!({
        "name": "AMD Instinct MI250X", "arch": "gfx90a", "compute_units": 110,
        "partition": "SPX/NPS1", "pci_address": format!("0000:0{index}:00.0"), "index": index,
    });
    run
}

fn run(id: &str, host: &str, day: u32, results: Vec<Value>) -> Value {
    json!({
        "schema": 1, "id": id, "started": format!("2026-01-{day:02}T02:00:00Z"), "host": host,
        "source": {"kind": "measured"},
        "device": {"name": "AMD Instinct MI300X", "arch": "gfx942"},
        "runtime": {"platform": "rocm", "version": "7.1.0"},
        "environment": {"os.kernel": "6.8.0"},
        "results": results,
    })
}

fn launch(value: f64) -> Value {
    time("graph", "launch_call", json!({"graph": "graph_3"}), value)
}

/// Seven rounds within 0.3% of `value`.
fn time(suite: &str, name: &str, params: Value, value: f64) -> Value {
    let rounds = [997.0, 998.0, 999.0, 1000.0, 1001.0, 1002.0, 1003.0].map(|x| [value * x / 1e3]);
    json!({
        "suite": suite, "name": name, "params": params, "unit": "us", "better": "lower",
        "status": "ok", "rounds": rounds,
    })
}
