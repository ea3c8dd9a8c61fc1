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
    assert_eq!(bundle["notes"][2], "redacted-name-1", "it is not node7");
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
        "[pid:4711] main.cpp:1234 hipErrorNoDevice on gfx942 with ROCm 7.1.0, at 127.0.0.1",
        "https://github.com/ROCm/hip",
    ];
    assert_eq!(redact(&run("node7", json!({"notes": notes})), &[])["notes"], json!(notes));
    let sentence = run("node7", json!({"notes": ["It is at /home/quokka. Next"]}));
    assert_eq!(redact(&sentence, &["quokka"])["notes"][0], "It is at ~. Next");
}

#[test]
fn the_hosts_and_accounts_of_a_job_go() {
    let program = "srun --account=wombat -A numbat torchrun --master_addr dingo \
                   --rdzv-endpoint=bilby:29400 mpirun -H galah:8,kakapo:8 MASTER_ADDR=echidna train.py";
    let notes = ["srun: error: potoroo: task 0: Exited", "quoll:41234:41234 [0] NCCL INFO"];
    let program = Vec::from_iter(program.split(' '));
    let run = run("node7", json!({"run": {"program": program}, "notes": notes}));
    let names = "wombat numbat dingo bilby galah kakapo echidna potoroo quoll";
    let bundle = redact(&run, &Vec::from_iter(names.split(' ')));
    let program = bundle["run"]["program"].as_array().unwrap();
    assert_eq!([&program[0], &program[5], &program[12]], ["srun", "--master_addr", "train.py"]);
    assert!(program[7].as_str().unwrap().ends_with(":29400"));
}

#[test]
fn folders_and_addresses_go_wherever_they_are() {
    let notes = [
        "/lustre/proj/quokka/train.py",
        "/home/marsupials/wombat/rocm and /opt/initech/lib",
        "https://galah.kakapo.zz/7 at 203.0.113.7 and 2001:db8::7, by dingo.org, 0c:42:a1:7e:11:02",
    ];
    let names = "quokka marsupials wombat initech galah kakapo 203.0.113.7 2001:db8 dingo 0c:42";
    let bundle = redact(&run("node7", json!({"notes": notes})), &Vec::from_iter(names.split(' ')));
    let path = bundle["notes"][0].as_str().unwrap();
    assert!(path.starts_with("/lustre/proj/redacted-") && path.ends_with("/train.py"), "{path}");
}

#[test]
fn an_output_loses_what_looks_like_a_name_and_the_command_keeps_its_model() {
    let members = json!({
        "run": {"program": ["bench", "resnet50"]},
        "notes": ["resnet50 lost borealis17, gpu-07 and mi300x-3 in fp16"],
    });
    let bundle = redact(&run("node7", members), &["borealis17", "gpu-07", "mi300x-3"]);
    let note = "resnet50 lost redacted-name-1, redacted-name-2 and redacted-name-3 in fp16";
    assert_eq!(bundle["notes"][0], note);
}

#[test]
fn a_member_of_a_later_version_goes_whole() {
    let mut run = run("node7", json!({"later": {"quokka": ["wombat", 1650123456]}}));
    run["results"][0]["measured_by"] = "numbat".into();
    redact(&run, &["quokka", "wombat", "1650123456", "numbat"]);
}

#[test]
fn every_word_that_is_kept_and_may_be_a_name_is_listed() {
    let names: Vec<String> = ('a'..='z').map(|letter| format!("quokka{letter}")).collect();
    let members = json!({
        "label": names[0], "notes": [names[4..].join(" and ")],
        "environment": {format!("meta.{}", names[1]): names[2]}, "device": {"name": names[3]},
    });
    let folder = Folder::new();
    folder.write("a.json", run("node7", members).to_string());
    let output = folder.hipsight("report").args(["a.json", "-o", "r.html", "--redact"]).output();
    let warning = String::from_utf8(output.unwrap().stderr).unwrap();
    let (_, listed) = warning.trim().split_once("check them for names: ").unwrap();
    assert_eq!(listed, format!("meta.quokkab, mine, quokkaa, {}", names[2..].join(", ")));
}

#[test]
fn packages_and_libraries_are_listed_apart_from_what_a_person_wrote() {
    let facts = json!({"package.numbat": "1.0", "package.quokka": "2.0", "library.libwombat": "1"});
    let folder = Folder::new();
    folder.write(
        "a.json",
        run("node7", json!({"label": "quokka", "environment": facts})).to_string(),
    );
    let output = folder.hipsight("report").args(["a.json", "-o", "r.html", "--redact"]).output();
    let warnings = String::from_utf8(output.unwrap().stderr).unwrap();
    let lists = warnings.lines().filter_map(|line| Some(line.split_once("for names: ")?.1));
    assert_eq!(Vec::from_iter(lists), ["mine, quokka", "numbat", "libwombat"]);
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
