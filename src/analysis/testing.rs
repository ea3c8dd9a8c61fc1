//! Short ways to write results in unit tests.

use crate::bundle::{Better, Bundle, Measurement, SCHEMA, Status};

/// A passing check from `suite/name key=value ...`.
pub fn check(words: &str) -> Measurement {
    let mut words = words.split(' ');
    let (suite, name) = words.next().unwrap().split_once('/').unwrap();
    let params = words.map(|word| word.split_once('=').unwrap());
    params.fold(Measurement::new(suite, name), |result, (key, value)| result.with_param(key, value))
}

/// Seven equal rounds, in µs.
pub fn time(words: &str, value: f64) -> Measurement {
    Measurement { rounds: vec![vec![value]; 7], ..check(words).with_unit("us", Better::Lower) }
}

/// Seven equal rounds, in GB/s.
pub fn rate(words: &str, value: f64) -> Measurement {
    time(words, value).with_unit("GB/s", Better::Higher)
}

pub fn stopped(words: &str, status: Status, reason: &str) -> Measurement {
    Measurement { status, reason: Some(reason.into()), ..check(words) }
}

pub fn run(results: impl IntoIterator<Item = Measurement>) -> Bundle {
    Bundle { schema: SCHEMA, results: results.into_iter().collect(), ..Bundle::default() }
}
