//! On generated histories with steps, partial recoveries, creep and blips, `check`, the Overview,
//! History, Versions, the feed and `report` agree on place, size and recovery.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use regex::Regex;
use serde_json::Value;

use crate::changes::{on_version, report};
use crate::reader::{built, changes, checked, night, words};
use crate::results_fixture::time;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Step,
    Fixed,
    PartlyRecovered,
    Creep,
    Blip,
}

/// Every night has a version of its own, so each page can name the place.
#[derive(Clone, Copy, Debug)]
struct History {
    shape: Shape,
    at: usize,
    /// How many nights it lasts or grows, and how many follow.
    length: usize,
    rest: usize,
    size: f64,
}

impl History {
    fn end(self) -> usize {
        self.at + if self.shape == Shape::Blip { 1 } else { self.length }
    }

    /// The share of `size` by which a night is slower.
    fn share(self, night: usize) -> f64 {
        match self.shape {
            _ if night < self.at => 0.0,
            Shape::Creep => ((night + 1 - self.at) as f64 / self.length as f64).min(1.0),
            Shape::Fixed | Shape::Blip if night >= self.end() => 0.0,
            Shape::PartlyRecovered if night >= self.end() => 0.4,
            _ => 1.0,
        }
    }

    fn runs(self, seed: u64) -> Vec<Value> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let run = |at| {
            let value =
                10.0 * (1.0 + self.size).powf(self.share(at)) * random.random_range(0.997..1.003);
            on_version(night(at, [time("s/a", value), time("s/steady", 1.0)]), at)
        };
        (0..self.end() + self.rest).map(run).collect()
    }
}

fn history() -> impl Strategy<Value = History> {
    let shapes = [Shape::Step, Shape::Fixed, Shape::PartlyRecovered, Shape::Creep, Shape::Blip];
    (prop::sample::select(shapes.to_vec()), 2..9usize, 8..12usize, 3..7usize, 0.25..1.5).prop_map(
        |(shape, at, length, rest, size)| History {
            shape,
            at,
            length,
            rest,
            size: if shape == Shape::Creep { size / 10.0 + 0.1 } else { size },
        },
    )
}

/// The first group of the first match of `pattern`.
fn found(text: &str, pattern: &str) -> Option<String> {
    Some(Regex::new(pattern).unwrap().captures(text)?[1].into())
}

/// What a page says of the size of the slowdown, of what is left of it, and of whether it is fixed.
fn told(text: &str) -> (Option<String>, Option<String>, bool) {
    let size = found(text, r"S a (?:is|was|became|gradually became) ([\d.]+)% slower");
    (
        size,
        found(text, r"is still ([\d.]+)% slower"),
        text.contains("is fixed") || text.contains("since recovered"),
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30,
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        max_shrink_iters: 10,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_page_tells_the_planted_change(history in history(), seed: u64) {
        let History { shape, at, size, .. } = history;
        let runs = history.runs(seed);
        let fixture = built(runs.clone());
        let check = checked(&fixture, "");
        let [overview, story, versions] = ["index", "history/", "versions.html"].map(|page| words(&fixture, page));
        let feed = fixture.read("site/feed.xml");
        let report = report(&fixture, &runs);

        let wanted = told(&story);
        let percent = |text: &Option<String>| text.as_ref().map(|it| it.parse::<f64>().unwrap() / 100.0);
        prop_assert!((percent(&wanted.0).unwrap() - size).abs() < 0.02, "{story}");
        let is_over = matches!(shape, Shape::Fixed | Shape::Blip);
        prop_assert_eq!((wanted.1.is_some(), wanted.2), (shape == Shape::PartlyRecovered, is_over));
        for page in [&overview, &versions, &feed, &report] {
            prop_assert_eq!(&told(page), &wanted, "{}", page);
        }

        let problems = check["problems"].as_array().unwrap();
        prop_assert_eq!(problems.len(), usize::from(!is_over));
        let first = match problems.first() {
            Some(problem) => {
                prop_assert_eq!(&told(problem["summary"].as_str().unwrap()), &wanted);
                let left = (1.0 + size).powf(history.share(usize::MAX - 1)) - 1.0;
                prop_assert!((problem["change"].as_f64().unwrap() - left).abs() < 0.02);
                problem["run"].as_str().unwrap()[1..].parse().unwrap()
            }
            None => at,
        };
        // Creep dates from the night on which it has come to matter.
        prop_assert!(first == at || (shape == Shape::Creep && (at..at + 3).contains(&first)));
        let day = format!("2026-01-{:02}", first + 1);
        prop_assert!(overview.contains(&day) && story.contains(&format!("{day} 02:00 1 regressed")), "{story}");
        let entry = format!(":n{first:03}</id>");
        prop_assert!(feed.contains(&entry));
        if shape != Shape::Blip {
            prop_assert_eq!(&changes(&fixture)[0]["run"], &format!("n{first:03}"));
        }
        let (on_versions, in_report) = match shape {
            Shape::Creep => (r"slower between ROCm 7\.\d+ and 7\.(\d+)", r"gradually from ROCm 7\.\d+ to ROCm 7\.(\d+)"),
            _ => (r"slower at ROCm 7\.(\d+)", r"first shows at ROCm 7\.(\d+)"),
        };
        let version: usize = found(&versions, on_versions).unwrap().parse().unwrap();
        prop_assert_eq!(found(&report, in_report), Some(version.to_string()));
        let is_placed = if shape == Shape::Creep { version.abs_diff(history.end()) <= 2 } else { version == at };
        prop_assert!(is_placed);
        if wanted.2 || wanted.1.is_some() {
            let end = history.end();
            let ends = [format!("in ROCm 7.{end}"), format!("at ROCm 7.{end}"), format!("on 2026-01-{:02}", end + 1)];
            for (page, end) in [&versions, &report, &story].into_iter().zip(ends) {
                prop_assert!(page.contains(&format!("fixed {end}")) || page.contains(&format!("recovered {end}")), "{page}");
            }
        }
    }
}
