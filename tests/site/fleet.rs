//! GPUs against each other: the pages of the fleet and of devices.

use serde_json::{Value, json};

use crate::reader::{
    assert_says, assert_sound, built, checked, files, night, of_gpu, problems, problems_of, rate,
    upload, words,
};
use crate::results_fixture::{And, ResultsFixture, check, time};

/// A node of eight GPUs, with the results and the facts that `gpu` gives for each.
fn node(gpu: impl Fn(usize) -> (Vec<Value>, Value)) -> ResultsFixture {
    built((0..8).map(|index| {
        let (results, facts) = gpu(index);
        of_gpu(index, night(0, results)).and(json!({"environment": facts}))
    }))
}

fn matmul(value: f64) -> Value {
    let about = json!({"unit": "TFLOP/s", "better": "higher", "params": {"n": 4096}});
    time("scaling/matmul_matrix_full", value).and(about)
}

fn of_model(name: &str, index: usize, results: Vec<Value>) -> Value {
    night(index, results).and(json!({"host": format!("h{index}"), "device": {"name": name}}))
}

#[test]
fn among_a_thousand_gpus_the_outlier_is_named_with_its_cause() {
    let gpu = |index: usize| {
        let (value, width) =
            if index == 99 { (26.0, "x8") } else { (52.0 + (index % 3) as f64, "x16") };
        let facts = json!({"link.width": width, "link.hops": width, "gpu.uuid": index.to_string()});
        of_gpu(index, night(0, [upload(value)])).and(json!({"environment": facts}))
    };
    let fixture = built((0..1000).map(gpu));
    let answer = "is 26.0 GB/s on node12, GPU 3, against the fleet's 53.0 GB/s; its link is x8, where x16 is normal.";
    let row = "node12 outlier 98 100 102 49! 100 102 98 100";
    assert_says(&words(&fixture, "fleet"), &["1 of 1,000 GPUs has a problem", answer, row]);
    assert!(files(&fixture.path("site")).values().all(|text| text.len() < 2_000_000));
}

#[test]
fn a_check_that_most_gpus_fail_is_a_problem() {
    let fixture = node(|index| {
        (vec![upload(53.0), check("s/a", if index < 5 { "failed" } else { "ok" })], json!({}))
    });
    assert_says(
        &words(&fixture, "fleet"),
        &["5 of 8 GPUs have a problem", "S a fails on 5 GPUs of node0"],
    );
}

#[test]
fn skipped_cases_are_no_all_clear() {
    let skipping = |count| {
        node(|index| {
            (
                vec![upload(53.0), check("s/a", if index < count { "skipped" } else { "ok" })],
                json!({}),
            )
        })
    };
    assert_says(
        &words(&skipping(5), "fleet"),
        &["S a runs on other GPUs, but is skipped on 5 GPUs"],
    );
    assert_says(
        &words(&skipping(8), "fleet"),
        &["1 case is skipped on all of them, and so not judged"],
    );
}

#[test]
fn a_node_whose_last_run_is_weeks_old_is_no_all_clear() {
    let gpu = |index| of_gpu(index, night(if index < 8 { 0 } else { 21 }, [upload(53.0)]));
    let page = words(&built((0..16).map(gpu)), "fleet");
    assert_says(&page, &["8 of 16 GPUs have a problem", "no run on 8 GPUs of node0 for 21 days"]);
}

#[test]
fn a_link_below_the_model_s_is_a_problem_even_on_every_card() {
    let linked =
        |speed| node(|_| (vec![upload(26.0)], json!({"link.speed": speed, "link.width": "x16"})));
    let fixture = linked("16 GT/s");
    assert_eq!(problems(&fixture, ""), ["outlier - node0 gpu0-n000"]);
    assert_says(
        &words(&fixture, "fleet"),
        &["trained at Gen4 x16 on 8 GPUs of node0, and this model can do Gen5 x16"],
    );
    assert_says(&words(&linked("32 GT/s"), "fleet"), &["None of the 8 GPUs has an open problem"]);

    let unknown_model = |index| {
        let facts = json!({"link.speed": "16 GT/s", "link.max_speed": "64 GT/s"});
        of_model("New", index, vec![upload(26.0)]).and(json!({"environment": facts}))
    };
    assert_says(&words(&built((0..2).map(unknown_model)), "fleet"), &["this model can do Gen6"]);
}

#[test]
fn a_cause_is_named_only_if_it_fits_the_symptom() {
    let cause_of = |slow: [f64; 2], key: &str, usual: &str, odd: &str| {
        let fixture = node(|index| match index {
            3 => (vec![upload(slow[0]), matmul(slow[1])], json!({key: odd})),
            _ => (vec![upload(53.0), matmul(400.0)], json!({key: usual})),
        });
        let page = words(&fixture, "fleet");
        let sentence = page.split("against the fleet's").nth(1).unwrap().split(". ").next();
        sentence.unwrap().split_once("; ").map(|(_, cause)| cause.to_string())
    };
    let [slow_copy, slow_kernel] = [[26.0, 400.0], [53.0, 250.0]];
    assert_eq!(
        cause_of(slow_kernel, "gpu.power_cap", "750 W", "400 W").unwrap(),
        "its power cap is 400 W, where 750 W is normal"
    );
    assert_eq!(
        cause_of(slow_copy, "os.iommu", "pt", "on").unwrap(),
        "its IOMMU mode is on, where pt is normal"
    );
    assert_eq!(cause_of(slow_kernel, "link.width", "x16", "x8"), None);
    assert_eq!(cause_of(slow_kernel, "gpu.power_cap", "750 W", "800 W"), None);
    assert_eq!(cause_of(slow_kernel, "cpu.governor", "performance", "powersave"), None);
    assert_eq!(cause_of(slow_copy, "gpu.power_cap", "750 W", "400 W"), None);
    assert_eq!(cause_of(slow_copy, "gpu.vbios", "1", "2"), None);
}

#[test]
fn devices_are_ranked_without_the_simulated_and_the_imported() {
    let device = |index, name, kind, value| {
        of_model(name, index, vec![upload(value)]).and(json!({"source": {"kind": kind}}))
    };
    let fixture = built([
        device(0, "Slow", "measured", 31.5),
        device(1, "Fast", "measured", 50.4),
        device(2, "Pretend", "simulated", 60.0),
        device(3, "Hearsay", "imported", 61.0),
    ]);
    let page = words(&fixture, "devices");
    let phrases = ["Fast leads", "50.4 GB/s against 31.5", "80% of its limit", "Hearsay imported"];
    assert_says(&page, &phrases);
    assert!(!page.contains("Pretend"));
}

#[test]
fn a_faulty_card_does_not_stand_for_its_model_and_its_failure_shows() {
    let runs = [
        of_model("Slow", 0, vec![upload(40.0)]),
        of_model("Fast", 1, vec![upload(53.0), check("s/a", "ok")]),
        of_model("Fast", 2, vec![upload(53.0), check("s/a", "ok")]),
        of_model("Fast", 3, vec![upload(26.0), check("s/a", "failed")]),
    ];
    let phrases =
        ["1 case fails on Fast. Fast leads", "53.0 GB/s against 40.0", "failed on 1 of 3 GPUs"];
    assert_says(&words(&built(runs), "devices"), &phrases);
}

#[test]
fn a_failure_in_a_quick_run_shows_among_the_devices() {
    let quick = night(1, [check("s/a", "failed")]).and(json!({"run": {"mode": "quick"}}));
    let fixture = built([night(0, [upload(53.0), check("s/a", "ok")]), quick]);
    assert_says(&words(&fixture, "devices"), &["1 case fails on AMD Instinct MI300X"]);
}

#[test]
fn no_leader_is_named_in_a_tie_or_for_figures_that_the_best_device_lacks() {
    let first = of_model("A", 0, vec![upload(53.0), matmul(300.0)]);
    let tie = built([first.clone(), of_model("B", 1, vec![upload(40.0), matmul(400.0)])]);
    assert_says(&words(&tie, "devices"), &["A and B each lead in 1 of 2"]);

    let others =
        [of_model("B", 1, vec![upload(40.0), matmul(200.0)]), of_model("C", 2, vec![upload(60.0)])];
    assert_says(
        &words(&built([first].into_iter().chain(others)), "devices"),
        &["C leads in 1 of 1"],
    );
}

#[test]
fn slow_gpus_are_outliers_even_where_they_are_half_of_the_fleet_or_more() {
    for slow in [4, 5, 6] {
        let fixture =
            node(|index| (vec![upload(if index < slow { 27.0 } else { 55.0 })], json!({})));
        let count = format!("{slow} of 8 GPUs have a problem");
        assert_says(&words(&fixture, "fleet"), &[&count, "against the fleet's 55.0 GB/s"]);
    }
}

#[test]
fn a_lone_gpu_is_held_to_the_link_that_its_bundle_says_it_can_do() {
    let facts = json!({"environment": {"link.speed": "16 GT/s", "link.max_speed": "32 GT/s"}});
    let fixture = ResultsFixture::with([night(0, [upload(26.0)]).and(facts)]);
    assert_eq!(problems(&fixture, ""), ["outlier - node7 n000"]);
}

#[test]
fn a_model_whose_two_gpus_disagree_does_not_lead() {
    let runs = [("A", 55.0), ("A", 5.0), ("B", 30.0)].into_iter().enumerate();
    let fixture = built(runs.map(|(at, (name, value))| of_model(name, at, vec![upload(value)])));
    assert_says(&words(&fixture, "devices"), &["No device clearly leads"]);
}

#[test]
fn a_narrow_link_is_one_problem_in_a_fleet_and_in_a_history() {
    let results = |factor: f64| {
        let copies = ["h2d_async", "h2d_sync", "d2h_async", "bidirectional", "h2d_pageable"];
        let copies = copies
            .map(|name| rate(&format!("pcie/{name}"), json!({"bytes": 1 << 28}), 52.0 * factor));
        Vec::from_iter(copies.into_iter().chain([matmul(400.0)]))
    };
    let run = |at, is_narrow| {
        let (factor, width) = if is_narrow { (0.5, "x8") } else { (1.0, "x16") };
        night(at, results(factor)).and(json!({"environment": {"link.width": width}}))
    };
    let gpus = |nights: usize| {
        (0..nights).flat_map(move |at| {
            (0..8).map(move |gpu| of_gpu(gpu, run(at, gpu == 3 && at + 1 == nights)))
        })
    };
    let lone = (0..6).map(|at| run(at, at > 3));
    for runs in [Vec::from_iter(gpus(1)), gpus(4).collect(), lone.collect()] {
        let report = checked(&ResultsFixture::with(runs), "");
        let [problem] = &report["problems"].as_array().unwrap()[..] else { panic!("{report:#}") };
        assert_eq!(problem["along"].as_array().unwrap().len(), 4);
    }
}

#[test]
fn two_gpus_that_are_slow_for_different_reasons_are_two_problems() {
    let fixture = node(|index| {
        let facts = json!({"link.width": if index == 1 { "x8" } else { "x16" }, "os.iommu": if index == 5 { "on" } else { "pt" }});
        (
            vec![upload(match index {
                1 => 26.0,
                5 => 35.0,
                _ => 53.0,
            })],
            facts,
        )
    });
    let report = checked(&fixture, "");
    let summaries =
        report["problems"].as_array().unwrap().iter().map(|it| it["summary"].as_str().unwrap());
    let [link, iommu] = Vec::from_iter(summaries)[..] else { panic!("{report:#}") };
    assert_says(link, &["GPU 1", "its link is x8, where x16 is normal."]);
    assert_says(iommu, &["GPU 5", "its IOMMU mode is on, where pt is normal."]);
}

#[test]
fn a_result_with_two_speeds_fails_no_node_but_a_third_speed_does() {
    let gpu = |odd: f64| {
        move |index: usize| {
            let round = |round: usize| {
                [if index == 9 {
                    odd
                } else if (index + round) % 7 < 3 {
                    30.0
                } else {
                    53.0
                }]
            };
            of_gpu(
                index,
                night(0, [upload(1.0).and(json!({"rounds": Vec::from_iter((0..7).map(round))}))]),
            )
        }
    };
    assert_sound((0..64).map(gpu(30.0)));
    assert_eq!(problems_of((0..64).map(gpu(12.0))).len(), 1);
}

#[test]
fn the_slot_of_a_missing_gpu_is_marked_and_no_sound_gpu_is() {
    for is_renumbered in [false, true] {
        let gpu = |index: usize| {
            let mut run = of_gpu(index, night(0, [upload(53.0)]))
                .and(json!({"environment": {"gpu.serial": format!("SN{index}")}}));
            if is_renumbered && (3..8).contains(&index) {
                run["device"]["index"] = json!(index - 1);
            }
            run
        };
        let fixture = ResultsFixture::with((0..16).filter(|&index| index != 2).map(gpu));
        fixture.run("check --expect-gpus 8 --format html -o site/acceptance.html").code(1);
        let page = words(&fixture, "acceptance");
        assert_says(
            &page,
            &["it lacks GPU 2 (02:00.0)", "node0 missing 100 100 none! 100 100 100 100 100"],
        );
        assert!(!page.contains("SN0"), "{page}");
    }
}
