//! The output of programs that run models and simulations.

use serde_json::json;

use crate::folder::{Bundle, fixture, import};

/// Each result's id with its samples, a line each.
fn figures(bundle: &Bundle) -> Vec<String> {
    let line = |(id, result): (&String, &serde_json::Value)| match result.get("rounds") {
        Some(rounds) => format!("{id} {rounds} {}", result["unit"].as_str().unwrap()),
        None => format!("{id} {}", result["status"].as_str().unwrap()),
    };
    bundle.results.iter().map(line).collect()
}

#[track_caller]
fn assert_figures(text: &str, expected: &[&str]) -> Bundle {
    let bundle = import(text);
    assert_eq!(figures(&bundle), expected);
    bundle
}

#[test]
fn llama_cli_gives_its_two_rates_and_its_build() {
    let expected = ["llama-cli/eval [[62.5]] tokens/s", "llama-cli/prompt_eval [[400.0]] tokens/s"];
    let bundle = assert_figures(&fixture("llama_cli.txt"), &expected);
    assert_eq!(bundle.json["source"]["tool"], "llama.cpp b4100");
    assert_eq!(bundle.json["environment"]["version.llama.cpp"], "abc1234d");
    assert_figures("[ Prompt: 400,0 t/s | Generation: 62,5 t/s ]\n", &expected);
}

#[test]
fn a_servers_requests_are_samples_and_a_second_process_is_a_round() {
    let request = |tokens, rate| {
        format!(
            "prompt eval time = 9.00 ms / {tokens} tokens ( 1.00 ms per token, {rate} tokens per second)\n"
        )
    };
    let served = [request(9, "100.00"), request(1, "3.00"), request(9, "110.00")].concat();
    assert_figures(&served, &["llama-cli/prompt_eval [[100.0,110.0]] tokens/s"]);
    let first = fixture("llama_cli.txt");
    let twice = import(first.clone() + &first.replace("62.50", "63.50"));
    assert_eq!(twice.rounds("llama-cli/eval"), [[62.5], [63.5]]);
}

#[test]
fn llama_batched_bench_gives_the_same_ids_as_a_table_and_as_json() {
    let expected = [
        "llama-batched-bench/generation[batch=1,pp=128,tg=64] [[64.0]] tokens/s",
        "llama-batched-bench/generation[batch=4,pp=128,tg=64] [[160.0]] tokens/s",
        "llama-batched-bench/prompt[batch=1,pp=128,tg=64] [[1280.0]] tokens/s",
        "llama-batched-bench/prompt[batch=4,pp=128,tg=64] [[2048.0]] tokens/s",
    ];
    let bundle = assert_figures(&fixture("llama_batched_bench.txt"), &expected);
    assert_eq!(bundle.json["environment"]["llama-batched-bench.n_ubatch"], "512");
    let line = |batch, prompt, generation| json!({"pp": 128, "tg": 64, "pl": batch, "speed_pp": prompt, "speed_tg": generation});
    assert_figures(&format!("{}\n{}\n", line(1, 1280, 64), line(4, 2048, 160)), &expected);
}

#[test]
fn ollama_gives_its_two_rates() {
    let expected = ["ollama/eval [[42.5]] tokens/s", "ollama/prompt_eval [[250.0]] tokens/s"];
    assert_figures(&fixture("ollama.txt"), &expected);
    let reply = json!({"model": "toy", "eval_count": 102, "eval_duration": 2_400_000_000u64});
    assert_figures(&reply.to_string(), &["ollama/eval[model=toy] [[42.5]] tokens/s"]);
}

#[test]
fn vllm_serve_gives_the_same_ids_as_text_and_as_json() {
    let expected = [
        "vllm/output_throughput[concurrency=8] [[320.25]] tokens/s",
        "vllm/request_throughput[concurrency=8] [[2.5]] requests/s",
        "vllm/requests_succeed[concurrency=8] ok",
        "vllm/total_throughput[concurrency=8] [[1570.25]] tokens/s",
        "vllm/tpot_median[concurrency=8] [[24250.0]] us",
        "vllm/ttft_mean[concurrency=8] [[120500.0]] us",
        "vllm/ttft_p99[concurrency=8] [[310750.0]] us",
    ];
    assert_figures(&fixture("vllm_serve.txt"), &expected);
    assert_figures(&fixture("vllm_serve.json"), &expected);
    assert_figures(&fixture("vllm_serve.txt").replace("Serving Benchmark Result", ""), &expected);
    assert_figures(&(fixture("tqdm.txt") + &fixture("vllm_serve.txt")), &expected);
}

#[test]
fn a_sweep_of_concurrencies_is_not_pooled_and_failed_requests_fail() {
    let first = fixture("vllm_serve.txt");
    let second = first.replace("concurrency: 8", "concurrency: 16").replace("  0\n", "  3\n");
    let bundle = import(first + &second);
    assert_eq!(bundle.rounds("vllm/output_throughput[concurrency=16]"), [[320.25]]);
    assert_eq!(bundle.result("vllm/requests_succeed[concurrency=16]")["status"], "failed");
}

#[test]
fn vllm_without_a_server_gives_the_same_ids_as_text_and_as_json() {
    let expected = [
        "vllm/batch_latency [[1625000.0]] us",
        "vllm/offline_request_throughput [[4.25]] requests/s",
        "vllm/offline_total_throughput [[2176.5]] tokens/s",
        "vllm/offline_output_throughput [[544.75]] tokens/s",
    ];
    assert_figures(&fixture("vllm_offline.txt"), &[0, 3, 1, 2].map(|at| expected[at]));
    let throughput =
        json!({"total_num_tokens": 9, "requests_per_second": 4.25, "tokens_per_second": 2176.5});
    let latency = json!({"avg_latency": 1.625, "percentiles": {"10": 1.5}});
    assert_figures(&format!("{throughput:#}\n{latency:#}\n"), &expected[..3]);
}

#[test]
fn sglang_serving_gives_the_same_ids_as_text_and_as_json() {
    let expected = [
        "sglang/e2e_mean[rate=4] [[30000500.0]] us",
        "sglang/input_throughput[rate=4] [[62.5]] tokens/s",
        "sglang/output_throughput[rate=4] [[31.25]] tokens/s",
        "sglang/request_throughput[rate=4] [[0.125]] requests/s",
    ];
    assert_figures(&fixture("sglang_serving.txt"), &expected);
    let line = json!({
        "request_rate": 4.0, "max_concurrency": null, "total_input_tokens": 5000, "request_throughput": 0.125,
        "input_throughput": 62.5, "output_throughput": 31.25, "mean_e2e_latency_ms": 30000.5,
    });
    assert_figures(&line.to_string(), &expected);
    let offline = import(fixture("sglang_serving.txt").replace("Serving", "Offline Throughput"));
    assert_eq!(offline.rounds("sglang/offline_output_throughput[rate=4]"), [[31.25]]);
}

#[test]
fn sglangs_warm_up_is_no_result() {
    let expected = [
        "sglang/batch_decode[batch=2] [[125.0]] tokens/s",
        "sglang/batch_prefill[batch=2] [[8192.0]] tokens/s",
        "sglang/batch_total[batch=2] [[4160.5]] tokens/s",
    ];
    assert_figures(&fixture("sglang_one_batch.txt"), &expected);
    let line = json!({
        "batch_size": 2, "prefill_throughput": 8192, "median_decode_throughput": 125, "overall_throughput": 4160.5,
    });
    assert_figures(&line.to_string(), &expected);
}

#[test]
fn gromacs_gives_its_rate_and_no_warning_of_its_other_tables() {
    let bundle =
        assert_figures(&fixture("gromacs.txt"), &["gromacs/performance [[172.825]] ns/day"]);
    assert_eq!(bundle.json["source"]["tool"], "GROMACS 2025.1");
    assert_eq!(bundle.json["device"]["name"], "Example GPU");
    assert_eq!(bundle.notes(), "null");
}

#[test]
fn each_run_of_a_lammps_script_is_a_result() {
    let expected = [
        "lammps/performance[atoms=32000,procs=4,steps=1002] [[250.5]] timesteps/s",
        "lammps/performance[atoms=32000,procs=4,steps=100] [[200.0]] timesteps/s",
    ];
    let bundle = assert_figures(&fixture("lammps.txt"), &expected);
    assert_eq!(bundle.json["source"]["tool"], "LAMMPS 29 Aug 2024 - Update 1");
}

#[test]
fn miopen_driver_gives_each_direction_with_its_solution() {
    let problem = "[H=56,W=56,c=64,k=64,n=8,op=conv,x=3,y=3]";
    let bundle = import(fixture("miopen_driver.txt") + "Forward Convolution FAILED: 0.5 > 0.01\n");
    assert_eq!(bundle.rounds(&format!("miopen/forward_conv{problem}")), [[125.0]]);
    assert_eq!(bundle.rounds(&format!("miopen/backward_data_conv{problem}")), [[2500.0]]);
    assert_eq!(bundle.result(&format!("miopen/verification{problem}"))["status"], "failed");
    assert_eq!(
        bundle.json["environment"][format!("solution.forward_conv{problem}")],
        "37/ConvWinograd"
    );
}

#[test]
fn a_progress_bar_gives_its_last_rate_in_either_spelling() {
    let expected =
        ["tqdm/epoch[steps=50] [[2.5,0.5]] it/s", "tqdm/progress[steps=8] [[12.25]] it/s"];
    assert_figures(&fixture("tqdm.txt"), &expected);
    let redrawn = "  0%|  | 0/4 [00:00<?, ?it/s]\r 50%|# | 2/4 [00:01<00:01, 9.00it/s]\r\
                   100%|##| 4/4 [00:01<00:00, 5.00it/s]\r100%|##| 4/4 [00:01<00:00, 4.00it/s]\n";
    assert_figures(redrawn, &["tqdm/progress[steps=4] [[4.0]] it/s"]);
    assert!(import(" 50%|# | 2/4 [00:01<00:01, 9.00it/s]").notes().contains("unfinished"));
}
