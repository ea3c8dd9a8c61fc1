//! The PCIe link that a GPU trained at, and the one that it should have.

use crate::bundle::Bundle;
use crate::store::Record;

/// The speed in GT/s of cards whose bundles may not record it, by a word of their name. Each has 16
/// lanes. GPUs that share a package with their processor, such as the MI300A, are rightly absent.
const KNOWN_SPEEDS: [(&str, f64); 10] = [
    ("MI100", 16.0),
    ("MI210", 16.0),
    ("MI300X", 32.0),
    ("MI308X", 32.0),
    ("MI325X", 32.0),
    ("MI350X", 32.0),
    ("MI355X", 32.0),
    ("A100", 16.0),
    ("H100", 32.0),
    ("H200", 32.0),
];

/// Either part may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// In GT/s.
    pub speed: Option<f64>,
    pub lanes: Option<f64>,
}

impl Link {
    /// The link of `run` under load.
    pub fn of(run: &Bundle) -> Self {
        Self { speed: number(run, "link.speed"), lanes: number(run, "link.width") }
    }

    /// The best that any of `runs`, which are of one model, has or could have.
    pub(super) fn expected(runs: &[&Record]) -> Option<Self> {
        let links = runs
            .iter()
            .flat_map(|run| [Self::of(&run.head), Self::capability(&run.head, runs.len() > 1)]);
        let best = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::max);
        links.reduce(|a, b| Self { speed: best(a.speed, b.speed), lanes: best(a.lanes, b.lanes) })
    }

    pub fn is_slower_than(self, other: Self) -> bool {
        let is_less = |a: Option<f64>, b| a.zip(b).is_some_and(|(a, b)| a < b);
        is_less(self.speed, other.speed) || is_less(self.lanes, other.lanes)
    }

    /// A lone GPU is held only to what its own bundle says that it can do.
    fn capability(run: &Bundle, may_go_by_name: bool) -> Self {
        let name = run.device.name.as_deref().unwrap_or_default();
        let mut words = name.split(|character: char| !character.is_ascii_alphanumeric());
        let known = words.find_map(|word| KNOWN_SPEEDS.iter().find(|(model, _)| *model == word));
        let known = known.filter(|_| may_go_by_name);
        Self {
            speed: number(run, "link.max_speed").or(known.map(|&(_, speed)| speed)),
            lanes: number(run, "link.max_width").or(known.map(|_| 16.0)),
        }
    }
}

/// The number in a fact such as `32 GT/s`, `x16` or `700 W`.
pub(super) fn leading_number(fact: &str) -> Option<f64> {
    fact.trim_start_matches('x').split(' ').next()?.parse().ok()
}

fn number(run: &Bundle, key: &str) -> Option<f64> {
    leading_number(run.environment.get(key)?)
}
