//! The addresses that people have shared, and the ids by which feed readers know an entry.

use regex::Regex;

use crate::fixture::{ReleaseFixture, assert_kept, files_in};

/// Scripts, styles and the cache are only ever used by the site itself.
fn is_public(file: &str) -> bool {
    !file.starts_with("assets/") && !file.starts_with('.') && !file.ends_with(".js")
}

#[test]
fn the_site_keeps_its_files_anchors_and_feed_ids() {
    let fixture = ReleaseFixture::new();
    fixture.output("site");
    let anchor = Regex::new(r#"<(?:section|article|h\d)\b[^>]* id="([^"]+)""#).unwrap();
    let feed_id = Regex::new("<id>([^<]+)</id>").unwrap();
    let mut observed = Vec::new();
    for file in files_in(&fixture.path("site")).into_iter().filter(|file| is_public(file)) {
        let text = std::fs::read(fixture.path("site").join(&file)).unwrap();
        let text = String::from_utf8_lossy(&text);
        observed.extend(anchor.captures_iter(&text).map(|found| format!("{file}#{}", &found[1])));
        observed.extend(feed_id.captures_iter(&text).map(|found| format!("{file} {}", &found[1])));
        observed.push(file);
    }
    assert_kept("site.txt", observed);
}

#[test]
fn a_run_is_published_whole_beside_its_page() {
    let fixture = ReleaseFixture::new();
    fixture.output("site");
    let json = |file| serde_json::from_str::<serde_json::Value>(&fixture.read(file)).unwrap();
    assert_eq!(json("site/runs/night-01.json"), json("results/0.json"));
}
