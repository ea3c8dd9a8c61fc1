//! The words on charts.

use crate::bundle::{Better, Measurement};
use crate::wording::label;
use crate::{catalog, units};

pub fn title(result: &Measurement) -> String {
    label::title(&result.suite, &result.name)
}

/// What a suite of ours is about.
pub fn subject(suite: &str) -> &'static str {
    catalog::suite(suite).map_or("", |suite| suite.subject)
}

pub fn unit(result: &Measurement) -> String {
    units::symbol(result.unit.as_deref().unwrap_or_default()).into()
}

pub fn direction(result: &Measurement) -> &'static str {
    better_way(result.better)
}

pub fn better_way(better: Option<Better>) -> &'static str {
    match better {
        Some(Better::Lower) => "lower is better",
        Some(Better::Higher) => "higher is better",
        None => "",
    }
}

pub fn id_and_direction(result: &Measurement) -> String {
    match direction(result) {
        "" => result.id(),
        direction => format!("{} · {direction}", result.id()),
    }
}

pub fn params(result: &Measurement) -> String {
    params_without(result, &[])
}

/// `4 KiB × 4096, d2d`.
pub fn params_without(result: &Measurement, hidden: &[&str]) -> String {
    let mut text = String::new();
    for (key, value) in result.params.iter().filter(|(key, _)| !hidden.contains(&key.as_str())) {
        text += &match text.as_str() {
            "" => label::param(key, value),
            _ if key == "copies" && result.params.contains_key("bytes") => format!(" × {value}"),
            _ => format!(", {}", label::param(key, value)),
        };
    }
    text
}

pub fn is_size(key: &str) -> bool {
    key == "bytes"
}

/// The title of the axis along a param.
pub fn axis(key: &str) -> &str {
    match key {
        "bytes" => "size",
        "sim_threads" => "simulator threads",
        other => other,
    }
}
