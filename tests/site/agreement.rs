//! On generated histories with planted problems, `check`, the overview and the feed each show
//! exactly those problems.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use regex::Regex;
use serde_json::{Value, json};

use crate::reader::{checked, night, on_host};
use crate::results_fixture::{And, ResultsFixture, check, time};

const HOSTS: [&str; 2] = ["ash", "elm"];

/// What happens to one result on some of the hosts.
#[derive(Clone, Debug)]
struct Plant {
    kind: &'static str,
    hosts: Vec<&'static str>,
    /// Where it begins and ends, as shares of the history.
    start: f64,
    end: Option<f64>,
    is_accepted: bool,
}

impl Plant {
    /// The first night is always sound, and so is the last if the problem ends.
    fn holds(&self, host: &str, night: usize, nights: usize) -> bool {
        let start = 1 + (self.start * (nights - 1) as f64) as usize;
        let end = self.end.map_or(nights, |end| start + (end * (nights - start) as f64) as usize);
        self.hosts.contains(&host) && (start..end).contains(&night)
    }

    /// A result that is over its budget has no direction, so that it does not regress as well.
    fn result(&self, id: &str, holds: bool, noise: f64) -> Value {
        match (self.kind, holds) {
            ("broken", true) => check(id, "failed"),
            ("vanished", true) => check(id, "skipped"),
            ("regressed", true) => time(id, 14.0 * noise),
            ("over_budget", _) => {
                time(id, if holds { 30.0 } else { 10.0 }).and(json!({"better": null}))
            }
            _ => time(id, 10.0 * noise),
        }
    }
}

fn plant() -> impl Strategy<Value = Plant> {
    let kinds =
        prop::sample::select(&["regressed", "regressed", "broken", "vanished", "over_budget"][..]);
    let hosts = prop::sample::subsequence(&HOSTS[..], 1..=2);
    let end = prop::option::weighted(0.3, 0.0..1.0);
    (kinds, hosts, 0.0..1.0, end, prop::bool::weighted(0.15)).prop_map(
        |(kind, hosts, start, end, is_accepted)| Plant { kind, hosts, start, end, is_accepted },
    )
}

fn history(plants: &[Plant], nights: usize, seed: u64) -> ResultsFixture {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut runs = Vec::new();
    for (host, index) in itertools::iproduct!(HOSTS, 0..nights) {
        let results = plants.iter().enumerate().map(|(case, plant)| {
            let noise = random.random_range(0.995..1.005);
            plant.result(&format!("s/case{case}"), plant.holds(host, index, nights), noise)
        });
        runs.push(on_host(host, night(index, results.chain([time("s/steady", 1.0)]))));
    }
    let fixture = ResultsFixture::with(runs);
    let accepted = plants.iter().enumerate().filter(|(_, plant)| plant.is_accepted);
    let accepted = accepted.map(|(case, _)| {
        format!(
            "[[accept]]\nmetric = 's/case{case}'\nrun = 'ash-n{:03}'\nreason = 'r'\n",
            nights - 1
        )
    });
    fixture.write(
        "hipsight.toml",
        String::from("[budgets]\n's/*' = 20\n") + &accepted.collect::<String>(),
    );
    fixture
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..ProptestConfig::default()
    })]

    #[test]
    fn check_the_overview_and_the_feed_show_the_planted_problems(
        plants in prop::collection::vec(plant(), 0..6),
        nights in 2..30usize,
        seed: u64,
    ) {
        let fixture = history(&plants, nights, seed);
        let open = plants.iter().enumerate().filter(|(_, it)| it.end.is_none() && !it.is_accepted);
        let planted = BTreeSet::from_iter(open.map(|(case, it)| (it.kind.to_string(), format!("s/case{case}"))));

        let report = checked(&fixture, "");
        let text = |value: &Value| value.as_str().unwrap().to_string();
        let listed = report["problems"].as_array().unwrap().iter();
        let listed = BTreeSet::from_iter(listed.map(|it| (text(&it["kind"]), text(&it["metric"]))));
        prop_assert_eq!(&listed, &planted);

        fixture.run("site --keep-pages 0").success();
        prop_assert_eq!(serde_json::from_str::<Value>(&fixture.read("site/problems.json")).unwrap(), report);

        let feed = fixture.read("site/feed.xml");
        let feed = roxmltree::Document::parse(&feed).unwrap();
        let categories = feed.descendants().filter(|node| node.has_tag_name("category"));
        let categories = categories.map(|it| ["term", "label"].map(|name| it.attribute(name).unwrap().to_string()).into());
        prop_assert_eq!(&BTreeSet::from_iter(categories), &planted);

        let overview = fixture.read("site/index.html");
        let section = overview.split(r#"id="problems""#).nth(1).unwrap_or_default();
        let section = section.split("</section>").next().unwrap();
        let ids = Regex::new(r"s/case\d").unwrap();
        let shown = BTreeSet::from_iter(ids.find_iter(section).map(|id| id.as_str()));
        prop_assert_eq!(shown, BTreeSet::from_iter(planted.iter().map(|(_, id)| id.as_str())));
        prop_assert_eq!(overview.contains("No problem is open"), planted.is_empty());
    }
}
