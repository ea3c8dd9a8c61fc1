//! Environments, commits, builds, images and servers as the sides of a run.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::fixture::{RunFixture, double, is_gone};

/// The figure is printed, and the filter keeps the machine's speed out of every verdict.
pub const TIME: &str = r"--no-site --metric 't:ms:lower=t=(\d+)' --filter 'program/t[*'";

/// A conda environment whose `bench` takes `time`.
pub fn environment(fixture: &RunFixture, name: &str, numpy: &str, time: u32) {
    fixture.script(&format!("{name}/bin/bench"), &format!("echo t={time}"));
    fixture.write(
        &format!("{name}/lib/python3.12/site-packages/NumPy-{numpy}.dist-info/METADATA"),
        "",
    );
    fixture.write(&format!("{name}/conda-meta/intel-mkl-2025.3-h1_0.json"), "{}");
}

pub fn git(fixture: &RunFixture, line: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]);
    let done =
        git.args(shlex::split(line).unwrap()).current_dir(fixture.path("")).assert().success();
    String::from_utf8_lossy(&done.get_output().stdout).trim().into()
}

/// A commit for each time, which `BUILD` turns into a program. A time of 0 does not compile.
pub fn repository(fixture: &RunFixture, times: &[u32]) {
    git(fixture, "init -q");
    for (number, time) in times.iter().enumerate() {
        fixture.write("time", format!("{time}\n"));
        git(fixture, "add time");
        git(fixture, &format!("commit -q --allow-empty -m 'Change {number}'"));
    }
}

pub const BUILD: &str = r#"--build 'cat time >>"$TMPDIR/built"; [ $(cat time) != 0 ] || { echo syntax error; exit 1; }; echo echo t=$(cat time) >bench'"#;

#[test]
fn an_environment_gives_the_command_a_short_name_and_its_packages() {
    let fixture = RunFixture::new();
    environment(&fixture, "envs/old", "1.26.4", 100);
    environment(&fixture, "envs/new", "2.1.0", 150);
    fixture.run(&format!("run {TIME} --rounds 4 --env envs/old --env envs/new -- bench")).success();
    let [old, new] = &fixture.bundles()[..] else { panic!("two sides") };
    assert_eq!(new.json["side"], json!({"name": "new", "env": fixture.path("envs/new")}));
    assert_eq!(new.named("t")["rounds"][0][0], 150.0);
    assert_eq!(new.fact("program.path"), fixture.path("envs/new/bin/bench").to_str());
    assert_ne!(old.fact("program.sha256").unwrap(), new.fact("program.sha256").unwrap());
    assert_eq!([old, new].map(|run| run.fact("package.numpy")), [Some("1.26.4"), Some("2.1.0")]);
    assert_eq!(new.fact("package.intel-mkl"), Some("2025.3"));
}

#[test]
fn a_side_that_does_not_exist_is_an_error_before_anything_runs() {
    let fixture = RunFixture::new();
    environment(&fixture, "old", "1", 1);
    repository(&fixture, &[1]);
    fixture.script("empty/bin/other", "");
    fixture.script("bin/bench", "touch ran");
    fixture.script("bin/docker", r#"[ "$3" = here ] || { echo not found >&2; exit 1; }"#);
    for (flags, cause) in [
        ("--env old --env typo", "typo: there is no such folder"),
        ("--env old --env empty", "empty has no bin/bench"),
        ("--git HEAD --git typo", "typo: there is no such commit"),
        ("--image here --image typo", "typo: there is no such image"),
        ("--vary PATH=old/bin:/bin,typo/bin:/bin", "there is no folder typo/bin"),
    ] {
        for command in ["run", "bisect"] {
            fixture.run(&format!("{command} {flags} -- bench")).code(2).stderr(contains(cause));
        }
    }
    fixture.run("run --env empty -- python3 -V").code(2).stderr(contains("no bin/python3"));
    assert!(!fixture.path("ran").exists() && fixture.bundles().is_empty());
}

#[test]
fn bisect_takes_environments() {
    let fixture = RunFixture::new();
    for (name, time) in [("a", 100), ("b", 100), ("c", 150), ("d", 150)] {
        environment(&fixture, name, "1", time);
    }
    assert_eq!(
        fixture.json(&format!("bisect a b c d {TIME} --format json -- bench"))["first_bad"],
        "c"
    );
}

#[test]
fn commits_are_built_apart_once_and_the_working_tree_stays() {
    let fixture = RunFixture::new();
    repository(&fixture, &[100, 150]);
    fixture.write("time", "uncommitted");
    for _ in 0..2 {
        fixture
            .run(&format!("run {TIME} --rounds 3 --git HEAD~ --git HEAD {BUILD} -- sh bench"))
            .success();
    }
    assert_eq!(fixture.read("built"), "100\n150\n");
    assert!(fixture.read("time") == "uncommitted" && !fixture.path("bench").exists());
    let new = fixture.bundles().pop().unwrap();
    let head = git(&fixture, "rev-parse HEAD");
    assert_eq!(new.json["side"]["name"], format!("{} Change 1", &head[..7]));
    assert_eq!([new.fact("git.commit"), new.fact("git.subject")], [Some(&*head), Some("Change 1")]);
    assert_eq!(new.named("t")["rounds"][0][0], 150.0);
}

#[test]
fn bisect_builds_only_the_commits_that_it_needs_and_skips_one_that_does_not_compile() {
    let fixture = RunFixture::new();
    let mut times = [[100; 20].as_slice(), &[115; 10]].concat();
    times[14..16].fill(0);
    repository(&fixture, &times);
    let run = fixture
        .run(&format!("bisect --git HEAD~29..HEAD {BUILD} {TIME} --format json -- sh bench"));
    let run = run.success().stderr(contains("syntax error").and(contains("Change 20")));
    let answer: serde_json::Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    assert_eq!(answer["first_bad"], git(&fixture, "rev-parse HEAD~9"));
    assert!(fixture.read("built").lines().count() <= 11, "{}", fixture.read("built"));
}

#[test]
fn what_a_build_installs_is_the_side_s_environment_or_its_rocm() {
    let fixture = RunFixture::new().with("DOUBLE", &double());
    fixture.script(
        "install",
        r#"cd $HIPSIGHT_PREFIX; mkdir -p bin; echo echo t=$V >bin/b; chmod +x bin/b"#,
    );
    fixture
        .run(&format!("run {TIME} --rounds 1 --vary V=7,9 --build ./install -- sh -c b"))
        .success();
    let times = fixture.bundles().into_iter().map(|run| run.named("t")["rounds"][0][0].clone());
    assert_eq!(Vec::from_iter(times), [7.0, 9.0]);

    let fetch = "--build 'cp -r $DOUBLE/lib $HIPSIGHT_PREFIX'";
    fixture
        .run(&format!("run --no-site --smoke --suite coherency --label suites {fetch}"))
        .success();
    let run = fixture.bundles().into_iter().find(|run| run.json["label"] == "suites").unwrap();
    assert!(run.fact("lib.amdhip64.path").unwrap().contains("/prefix/lib/"));
}

#[test]
fn builds_that_overwrite_each_other_are_refused_and_none_is_blamed() {
    let fixture = RunFixture::new();
    for command in ["run", "bisect"] {
        let line = format!("{command} --vary V=1,2,3 --build 'echo echo t=$V >bench' -- sh bench");
        let cause = contains("which V=1 would then run too").and(contains("$HIPSIGHT_PREFIX"));
        fixture.run(&line).code(2).stderr(cause).stdout("");
    }
}

#[test]
fn builds_that_install_a_library_for_all_are_refused() {
    let shared = tempfile::tempdir().unwrap();
    let folder = shared.path().to_str().unwrap();
    let fixture = RunFixture::new().with("LD_LIBRARY_PATH", folder);
    let line = format!("run --vary V=1,2 --build 'echo $V >{folder}/libwork.so' -- true");
    fixture.run(&line).code(2).stderr(contains("libwork.so, which V=1 would then run too"));
}

/// Puts a `python3` on the path whose packages are in `packages/`.
fn python(fixture: &RunFixture) {
    fixture.write("packages/other-1.dist-info", "");
    fixture.script("bin/python3", &format!("echo {}", fixture.path("packages").display()));
}

#[test]
fn commits_that_install_into_one_python_are_refused_also_the_second_time() {
    let fixture = RunFixture::new();
    repository(&fixture, &[100, 150]);
    python(&fixture);
    let build = "--build 'touch $TMPDIR/packages/mine-$(cat time).dist-info'";
    for _ in 0..2 {
        let run = fixture.run(&format!("run --git HEAD~ --git HEAD {build} -- true"));
        run.code(2).stderr(contains("packages/mine-150.dist-info, which"));
    }
}

#[test]
fn a_commit_runs_its_own_code_where_a_search_path_leads_into_the_working_tree() {
    let fixture = RunFixture::new();
    for folder in ["src", "flat/mine", "tools"] {
        fixture.write(&format!("{folder}/file"), "");
    }
    git(&fixture, "init -q");
    git(&fixture, "add .");
    repository(&fixture, &[100]);
    python(&fixture);
    let path = |name| fixture.path(name).display().to_string();
    fixture.write("packages/mine.pth", path("src") + "\n/usr/lib\n");
    let finder = format!("MAPPING = {{'mine': '{}'}}", path("flat/mine"));
    fixture.write("packages/__editable___mine_finder.py", &finder);
    let shows = r#"-- sh -c 'echo $PYTHONPATH | sed "s|$PWD/|OWN/|g" >$TMPDIR/seen'"#;
    let mut run = fixture.command(&format!("run --no-site --rounds 1 --git HEAD {shows}"));
    run.env("PYTHONPATH", path("tools")).assert().success();
    assert_eq!(fixture.read("seen"), format!("OWN/tools:OWN/flat:OWN/src:{}\n", path("tools")));

    fixture.write("packages/_mine_editable_loader.py", finder);
    run.assert().code(2).stderr(contains("every commit would run that code"));
}

#[test]
fn a_conda_environment_is_activated_and_a_side_s_own_variable_stays() {
    let fixture = RunFixture::new();
    environment(&fixture, "env", "1", 1);
    fixture.write("env/etc/conda/activate.d/mkl.sh", "echo hello; export MKL_A=7 OMP_B=100");
    let line = format!("run {TIME} --rounds 1 --env env --vary OMP_B=1,2");
    fixture.run(&format!("{line} -- sh -c 'echo t=$MKL_A$OMP_B'")).success();
    let second = &fixture.bundles()[1];
    assert_eq!(second.named("t")["rounds"][0][0], 72.0);
    assert_eq!([second.fact("env.MKL_A"), second.fact("env.OMP_B")], [Some("7"), Some("2")]);
}

/// A stand-in for a container engine. It logs its words, and runs those after the image with no
/// variables but `T`, the image's tag.
fn engine(fixture: &RunFixture, name: &str) {
    let script = r#"
        echo "$*" >>"$TMPDIR/engine.log"
        case $1 in
        image) [ -e "$TMPDIR/pulled-${3##*:}" ] && echo '[{"Id": "sha256:1", "RepoDigests": ["r/i@sha256:'${3##*:}'"]}]' ;;
        pull) touch "$TMPDIR/pulled-${2##*:}" ;;
        run | exec)
            until case $1 in r/i:* | *.sif) ;; *) false ;; esac do shift; done
            tag=${1##*:}; shift
            exec env -i PATH=/usr/bin:/bin HIPSIGHT_SYSROOT=/none T=${tag%.sif} "$@" ;;
        esac"#;
    fixture.script(&format!("bin/{name}"), script);
}

#[test]
fn an_image_gets_the_gpus_the_folder_and_the_settings_from_each_engine() {
    let amd = "--device /dev/kfd --device /dev/dri --group-add";
    for (name, device, images, flags) in [
        ("docker", "kfd", "r/i:100 --image r/i:150", &*format!("seccomp=unconfined {amd}")),
        ("docker", "nvidiactl", "r/i:100 --image r/i:150", "--gpus all"),
        ("podman", "kfd", "r/i:100 --image r/i:150", &format!("label=disable {amd} keep-groups")),
        ("podman", "nvidiactl", "r/i:100 --image r/i:150", "--device nvidia.com/gpu=all"),
        ("apptainer", "kfd", "100.sif --image 150.sif", "exec --cleanenv --bind"),
        ("apptainer", "nvidiactl", "100.sif --image 150.sif", "--nv"),
    ] {
        let fixture = RunFixture::new().with("HIPSIGHT_ENGINE", name).with("NCCL_ALGO", "Ring");
        engine(&fixture, name);
        for file in [&format!("machine/dev/{device}"), "100.sif", "150.sif"] {
            fixture.write(file, file);
        }
        fixture
            .run(&format!("run {TIME} --rounds 1 --image {images} -- sh -c 'echo t=$T'"))
            .success();
        let log = fixture.read("engine.log");
        let folder = fixture.path("x").parent().unwrap().display().to_string();
        assert!(log.contains(flags) && log.contains(&format!("{folder}:{folder}")), "{log}");
        let new = &fixture.bundles()[1];
        assert_eq!(new.named("t")["rounds"][0][0], 150.0);
        assert!(new.fact("image.digest").unwrap().contains("sha256:"));
        assert_eq!([new.fact("env.NCCL_ALGO"), new.fact("run.wrap")], [Some("Ring"), None]);
    }
}

#[test]
fn a_build_that_installs_into_its_container_fails() {
    let fixture = RunFixture::new().with("HIPSIGHT_ENGINE", "docker");
    engine(&fixture, "docker");
    python(&fixture);
    let run = fixture.run("run --image r/i:1 --env . --build 'touch packages/a.pth' -- true");
    run.code(2).stderr(contains("into the container, which is not kept"));
}

/// It answers 503 to its first request, as a server does while it loads a model.
const SERVER: &str = r#"
import http.server, os

class Handler(http.server.BaseHTTPRequestHandler):
    is_ready = False

    def do_GET(self) -> None:
        self.send_response(200 if Handler.is_ready else 503)
        self.end_headers()
        self.wfile.write(f"t={os.environ['T']}".encode())
        Handler.is_ready = True

weights = b"x" * (100 << 20)
print(os.getpid(), file=open("servers", "a"), flush=True)
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"#;

#[test]
fn each_round_starts_its_server_waits_for_it_and_stops_it() {
    let fixture = RunFixture::new();
    fixture.write("server.py", SERVER);
    let serve = "--serve 'python3 server.py' --ready 'http://127.0.0.1:$PORT/health'";
    let client = "curl -sf --noproxy '*' 'http://127.0.0.1:$PORT/'";
    fixture.run(&format!("run {TIME} --rounds 2 --vary T=7,9 {serve} -- {client}")).success();
    let new = &fixture.bundles()[1];
    assert_eq!(new.named("t")["rounds"], json!([[9.0], [9.0]]));
    assert!(new.named("peak_memory")["rounds"][0][0].as_f64().unwrap() > 100.0);
    assert!(new.fact("library.libc").is_some() && new.json["doubts"].is_null());
    let servers = fixture.read("servers");
    assert!(
        servers.lines().count() == 4 && servers.lines().all(|pid| is_gone(pid.parse().unwrap()))
    );
}

#[test]
fn a_server_that_is_not_ready_fails_the_round_and_another_one_is_not_measured() {
    let fixture = RunFixture::new();
    fixture.run("run --no-site --serve 'echo no model; exit 3' -- true").code(1);
    fixture.bundle().assert_only("failed", "(exit status: 3). Last output: no model", |_| true);
    let run = fixture.run("run --no-site --timeout 0.2s --serve 'sleep 600' -- true");
    run.code(1).stderr(contains("was not ready within the --timeout"));

    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let ready = format!("--ready tcp://{}", other.local_addr().unwrap());
    let run = fixture.run(&format!("run --no-site --serve true {ready} -- true"));
    run.code(2).stderr(contains("another server would be measured"));
}

#[test]
fn a_side_whose_answer_differs_is_broken() {
    let run = |answers: &str, flags: &str| {
        let line =
            format!("run --no-site --rounds 2 --vary A={answers} --same 'loss (.+)' {flags}");
        RunFixture::new().run(&format!("{line} -- sh -c 'echo loss $A'"))
    };
    run("0.50,0.5", "").success();
    run("0.5,0.501", "--tolerance 1%").success();
    run("0.5,0.501", "--tolerance 1e-4").code(1).stdout(contains("broken"));
    run("0.5,nan", "--tolerance 1%").code(1).stderr(contains("the answer is `nan`, and not `0.5`"));
    run("12345678901234567891,12345678901234567892", "").code(1);
    run("0.5,", "").code(1).stderr(contains("matches nothing"));
    run(",", "").code(2).stderr(contains("--same found no answer"));
}
