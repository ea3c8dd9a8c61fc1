//! `report --redact` leaves no name and no secret, and changes nothing else.

use serde_json::{Value, json};

use crate::folder::Folder;

/// A run on `host`, with these members added.
fn run(host: &str, members: Value) -> Value {
    let time = |suite, name, params| {
        json!({"suite": suite, "name": name, "params": params, "unit": "us", "better": "lower",
               "status": "ok", "rounds": [[1.0], [1.1], [1.2]]})
    };
    let mut run = json!({
        "schema": 1, "id": "a", "host": host, "source": {"kind": "measured"},
        "device": {"name": "NVIDIA H100"}, "environment": {"os.kernel": "6.8.0", "cpu.model": "Grace"},
        "results": [
            time("scaling", "matmul_matrix", json!({"n": 64})),
            time("pcie", "latency", json!({"direction": "h2d", "mode": "sync"})),
            time("mine", "decode", json!({"flags": "max_tokens=128"})),
            {"suite": "scaling", "name": "matmul_matrix_full", "status": "skipped",
             "reason": "it has no matrix cores"},
        ],
    });
    run.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    run
}

/// All that would be shared, in lower case, and the bundle that the report holds.
fn share(run: &Value, flags: &[&str]) -> (String, Value) {
    let folder = Folder::new();
    folder.write("a.json", run.to_string());
    let mut report = folder.hipsight("report");
    let report = report.env("HOME", "/data/me").args(["a.json", "-o", "r.html"]).args(flags);
    let summary = String::from_utf8(report.assert().success().get_output().stdout.clone()).unwrap();
    folder.import(&["r.html"]).success();
    ((folder.read("r.html") + &summary).to_lowercase(), folder.bundle().json)
}

#[track_caller]
fn redact(run: &Value, gone: &[&str]) -> Value {
    let (shared, bundle) = share(run, &["--redact"]);
    let original = run.to_string().to_lowercase();
    for name in gone {
        assert!(original.contains(name) && !shared.contains(name), "{name} in {bundle}");
    }
    bundle
}

#[test]
fn a_home_goes_however_it_is_nested() {
    let notes = [
        "/global/homes/q/quokka/rocm",
        "/home/users/wombat/rocm",
        "/home1/04711/numbat/rocm",
        "/afs/site/user/d/di/dingo/rocm",
        "/u/echidna/rocm",
        "~bilby/rocm",
        "/Users/potoroo/rocm",
        "/root/rocm",
        "/data/me/rocm",
    ];
    let more = ["-L/home/galah/lib:/opt/root:/data/meta", "/pscratch/sd/k/kakapo/x", "ask quokka"];
    let run = run("node7", json!({"notes": ([&notes[..], &more].concat())}));
    let names = "quokka wombat numbat dingo echidna bilby potoroo galah kakapo";
    let bundle = redact(&run, &Vec::from_iter(names.split(' ')));
    let redacted = bundle["notes"].as_array().unwrap();
    assert_eq!(redacted[..notes.len()], ["~/rocm"; 9]);
    assert_eq!(redacted[notes.len()], "-L~/lib:/opt/root:/data/meta");
}

#[test]
fn a_domain_goes_with_every_host_in_it() {
    let notes = ["mounted from filer3.hpc.initech.example", "see wiki.initech.example", "node70"];
    let bundle = redact(
        &run("NODE7.hpc.initech.example", json!({"notes": notes})),
        &["initech", "filer3", "node7."],
    );
    assert_eq!(bundle["notes"][2], "node70");
    let notes = ["node7.hpc.initech.example is slow", "mail from initech.example", "node7.log"];
    let bundle = redact(&run("node7", json!({"notes": notes})), &["initech", "node7"]);
    assert_eq!(bundle["notes"][2], "redacted-host-1.log");
}

#[test]
fn a_login_goes_whatever_its_address() {
    let wrappers = [
        "ssh quokka@203.0.113.7",
        "ssh wombat@[2001:db8::7]",
        "ssh -p 2222 -l numbat bastion9",
        "srun -N 2 -w rack4a,rack4b",
        "env PEER=192.168.4.17",
        "spack load hip@6.2.1",
    ];
    let command: Vec<&str> = wrappers.iter().flat_map(|wrapper| ["--wrap", wrapper]).collect();
    let run = run("node7", json!({"run": {"command": command}}));
    let names = "quokka 203.0.113.7 wombat 2001:db8 numbat bastion9 rack4a rack4b 192.168.4.17";
    let bundle = redact(&run, &Vec::from_iter(names.split(' ')));
    assert_eq!(bundle["run"]["command"][11], "spack load hip@6.2.1");
}

#[test]
fn a_range_of_nodes_goes_with_each_node_in_it() {
    let members = json!({
        "environment": {"env.SLURM_JOB_NODELIST": "borealis[0123-0130,0140],gateway1", "env.SLURM_JOB_ACCOUNT": "xyz123"},
        "notes": ["mpirun on borealis0124 failed", "gateway1b is down", "/scratch/quokka/lib.so"],
    });
    redact(&run("node7", members), &["borealis", "gateway1", "xyz123", "quokka"]);
}

#[test]
fn what_only_resembles_a_home_or_a_login_stays() {
    let notes = [
        "python /usr/lib/user/bench.py",
        "/opt/u/llama/x",
        "--image rocm@latest",
        "/scratch/data/x",
    ];
    assert_eq!(redact(&run("node7", json!({"notes": notes})), &[])["notes"], json!(notes));
    let sentence = run("node7", json!({"notes": ["It is at /home/quokka. Next"]}));
    assert_eq!(redact(&sentence, &["quokka"])["notes"][0], "It is at ~. Next");
}

#[test]
fn paths_and_addresses_that_are_left_are_listed() {
    let notes =
        ["/lustre/proj/quokka/w from https://ci.initech.example/7 at 203.0.113.7", "/opt/rocm/lib"];
    let folder = Folder::new();
    folder.write("a.json", run("node7", json!({"notes": notes})).to_string());
    let listed = "for names: /lustre/proj/quokka/w, 203.0.113.7, ci.initech.example\n";
    let mut report = folder.hipsight("report");
    report
        .args(["a.json", "-o", "r.html", "--redact"])
        .assert()
        .stderr(predicates::str::contains(listed));
}

#[test]
fn a_name_goes_from_keys_too() {
    let members = json!({
        "environment": {"lib./home/quokka/libx.so": "1", "meta.node7.rack": "4", "os.kernel": "6"},
        "later": {"node7": {"wombat@bastion9": true}},
    });
    let bundle = redact(&run("node7", members), &["quokka", "node7", "wombat", "bastion9"]);
    let keys = Vec::from_iter(bundle["environment"].as_object().unwrap().keys());
    assert_eq!(keys[1..], ["meta.redacted-host-1.rack", "os.kernel"]);
}

#[test]
fn a_host_named_by_an_ordinary_word_goes_only_where_it_is_a_name() {
    for host in
        ["matrix", "latency", "sync", "scaling", "kernel", "grace", "decode", "h100", "results"]
    {
        let notes = [format!("ssh {host} failed"), format!("{host}:4711 timed out on {host}")];
        let original =
            run(host, json!({"id": format!("1-{host}-0"), "label": host, "notes": notes}));
        let bundle = redact(&original, &[]);
        for member in ["results", "device", "environment"] {
            assert_eq!(bundle[member], original[member], "{host}");
        }
        assert_eq!([&bundle["host"], &bundle["label"]], ["redacted-host-1"; 2]);
        assert_eq!(bundle["id"], "1-redacted-host-1-0");
        assert!(!bundle["notes"].to_string().contains(host), "{}", bundle["notes"]);
    }
    let note = "The matrix kernel is slow.";
    let (shared, _) = share(&run("matrix", json!({})), &["--redact", "--note", note]);
    assert!(shared.contains(&note.to_lowercase()));
}

#[test]
fn a_secret_that_release_1_stored_in_a_wrapper_is_never_shared() {
    let wrapper = "env HF_TOKEN=opensesame nice";
    let mut run = run(
        "node7",
        json!({
            "run": {"command": ["hipsight", "run", "--wrap", wrapper, format!("--wrap={wrapper}")]},
            "experiment": {"id": "e", "index": 0, "variant": format!("--wrap {wrapper}")},
            "environment": {"run.wrap": wrapper},
        }),
    );
    let (shared, bundle) = share(&run, &[]);
    assert!(!shared.contains("opensesame"));
    assert_eq!(bundle["environment"]["run.wrap"], "env 'HF_TOKEN=redacted' nice");

    run["results"][3]["reason"] = "401: opensesame has expired".into();
    redact(&run, &["opensesame"]);
}
