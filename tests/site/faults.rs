//! Bundles and folders that are broken or hostile.

use std::os::unix::fs::symlink;

use predicates::str::contains;
use serde_json::json;

use crate::reader::{assert_says, built, files, night, nights, words};
use crate::results_fixture::{And, ResultsFixture, time};

#[test]
fn an_unreadable_bundle_is_named_and_the_rest_is_rendered() {
    let runs = nights(2, |_| 10.0);
    let fixture = ResultsFixture::with(runs.clone());
    let bad = [
        ("cut.json", runs[0].to_string()[..80].to_string(), "cut off"),
        ("empty.json", String::new(), "empty"),
        ("newer.json", runs[0].clone().and(json!({"schema": 2})).to_string(), "upgrade"),
        ("twin.json", runs[0].to_string(), "duplicate"),
    ];
    for (name, text, _) in &bad {
        fixture.write(&format!("results/{name}"), text);
    }
    let build = fixture.run("site").success().stdout(contains("2 runs"));
    let warnings = String::from_utf8_lossy(&build.get_output().stderr);
    let page = words(&fixture, "index");
    for (name, _, cause) in bad {
        assert!(
            warnings.lines().any(|line| line.contains(name) && line.contains(cause)),
            "{warnings}"
        );
        assert_says(&page, &[name]);
    }
}

#[test]
fn absurd_values_are_named_and_break_no_page() {
    let values = [0.0, -1.0, 1e305, 1e-320, 5.0, 1e305, 1e305, 1e305, 0.0];
    let run = |(index, value): (usize, f64)| {
        let rounds =
            json!({"rounds": [[value], [value], [value]], "ceiling": value, "target": value});
        let device =
            json!({"host": format!("h{}", index % 3), "runtime": {"version": index.to_string()}});
        night(index, [time("s/a", 1.0).and(rounds)]).and(device)
    };
    let fixture = ResultsFixture::with(values.into_iter().cycle().take(30).enumerate().map(run));
    fixture.run("site").success().stderr(contains("n001.json: s/a holds zero, negative or huge"));
    for (name, text) in
        files(&fixture.path("site")).iter().filter(|(name, _)| name.ends_with(".html"))
    {
        assert!(!text.contains("NaN"), "{name}");
    }
}

#[test]
fn no_id_or_name_writes_outside_the_folder_or_adds_markup() {
    let fixture = ResultsFixture::with([]);
    let names = ["../x", "../../x", "/tmp/x", "a\nb", ".", "<script>", &"é".repeat(400)];
    for (index, name) in names.iter().cycle().take(3 * names.len()).enumerate() {
        let result =
            time("s/a", 1.0).and(json!({"suite": name, "unit": name, "params": {*name: name}}));
        let experiment =
            (index < 3).then(|| json!({"id": "../x", "index": index, "variant": name}));
        let head = json!({
            "id": format!("{name}{}", "/".repeat(index / names.len())), "host": name, "label": name,
            "device": {"name": name}, "runtime": {"version": format!("{name}{index}")},
            "experiment": experiment,
        });
        fixture
            .write(&format!("results/{index}.json"), night(index, [result]).and(head).to_string());
    }
    fixture.run("site --out deep/site").success().stdout(contains("21 runs"));
    let written = files(&fixture.path(""));
    for (name, text) in written.iter().filter(|(name, _)| !name.starts_with("results/")) {
        assert!(name.starts_with("deep/site/"), "{name}");
        assert!(!name.ends_with(".html") || !text.contains("<script>"), "{name}");
    }
    assert_eq!(written.keys().filter(|name| name.ends_with(".csv")).count(), 21);
    roxmltree::Document::parse(&written["deep/site/feed.xml"]).unwrap();
}

#[test]
fn an_edited_list_of_files_removes_nothing_outside_the_site() {
    let fixture = built(nights(1, |_| 10.0));
    fixture.write("mine", "mine");
    let list = fixture.read("site/.hipsight/files");
    fixture.write(
        "site/.hipsight/files",
        format!("{list}../mine\n{}\n", fixture.path("mine").display()),
    );
    fixture.run("site").success();
    assert_eq!(fixture.read("mine"), "mine");
}

#[test]
fn a_link_loop_does_no_harm() {
    let fixture = ResultsFixture::with(nights(2, |_| 10.0));
    symlink(".", fixture.path("results/again")).unwrap();
    symlink("self.json", fixture.path("results/self.json")).unwrap();
    fixture.run("site").success().stdout(contains("2 runs"));
}

#[test]
fn only_a_web_address_becomes_a_link() {
    let urls =
        ["https://example.com/a", "javascript:alert(1)", "data:text/html,x", "//example.com/b"];
    let imported = |(index, url)| {
        night(index, [time("s/a", 1.0)]).and(json!({"source": {"kind": "imported", "url": url}}))
    };
    let fixture = built(urls.into_iter().enumerate().map(imported));
    let site: String = files(&fixture.path("site")).into_values().collect();
    assert_eq!(
        urls.map(|url| site.contains(&format!("href=\"{url}\""))),
        [true, false, false, false]
    );
    assert_says(&words(&fixture, "runs/n001"), &["imported", "javascript:alert(1)"]);
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let fixture = ResultsFixture::with(nights(1, |_| 10.0));
    fixture.write("file", "");
    fixture.refuses("site --out file/site", "cannot write into file/site");
}
