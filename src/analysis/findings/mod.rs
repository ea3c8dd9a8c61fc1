//! Each suite's question, answered in a sentence or two.
//!
//! A rule says nothing where the results that it needs are missing, skipped or failed.

mod batch;
mod coherency;
mod doubts;
mod graph;
mod links;
mod pcie;
mod scaling;

use crate::bundle::{Bundle, Mode, SourceKind};
use crate::units;

/// Two figures within this factor of each other are called alike.
const ALIKE: f64 = 1.1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub suite: String,
    pub text: String,
    /// Something is wrong or doubtful, as opposed to merely so.
    pub is_concern: bool,
}

/// The answers, suite by suite, and then the doubts about any result.
pub fn findings(run: &Bundle) -> Vec<Finding> {
    // A smoke or traced run is too small or too slowed to be timed, and a simulator's clock is
    // not a GPU's. Their checks stand, and so does the scaling of the simulator itself.
    let is_timed = !matches!(run.run.mode, Mode::Smoke | Mode::Trace);
    let is_gpu_timed = is_timed && run.source.kind != SourceKind::Simulated;
    let mut findings = Vec::new();
    if is_gpu_timed {
        findings
            .extend([pcie::findings, graph::findings, batch::findings].iter().flat_map(|f| f(run)));
    }
    findings.extend(coherency::finding(run));
    if is_gpu_timed {
        findings.extend(scaling::on_threads(run, "scaling", "threads", "host threads"));
        findings.extend(scaling::full_chip(run));
        findings.extend(links::findings(run));
    }
    findings.extend(scaling::on_threads(run, "scaling", "sim_threads", "simulator threads"));
    if is_timed {
        findings.extend(scaling::on_threads(run, "host", "threads", "CPU threads"));
    }
    findings.extend(doubts::findings(run));
    findings
}

impl Finding {
    fn new(suite: &str, text: String) -> Self {
        Self { suite: suite.into(), text, is_concern: false }
    }

    fn concern_if(self, is_concern: bool) -> Self {
        Self { is_concern, ..self }
    }
}

/// `1.4 times`, `470 times`.
fn times(ratio: f64) -> String {
    match ratio {
        ..0.995 => format!("{ratio:.2} times"),
        ..9.95 => format!("{ratio:.1} times"),
        ..99.5 => format!("{ratio:.0} times"),
        _ => format!("{} times", units::significant(ratio)),
    }
}

#[cfg(test)]
mod tests;
