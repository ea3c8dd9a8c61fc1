//! From what a variant has measured to its bundle.

use std::collections::BTreeMap;

use chrono::{DateTime, SubsecRound, Utc};

use super::Request;
use super::tally::Tally;
use crate::bundle::{
    self, Bundle, Device, Experiment, READING_PREFIX, RunInfo, Runtime, SCHEMA, Source, SourceKind,
};
use crate::environment::Facts;

/// A run, ready to be stored.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Finished {
    pub bundle: Bundle,
    /// The name and text of each file of a trace.
    pub attachments: BTreeMap<String, String>,
}

/// A bundle for each variant that has measured anything.
pub fn assemble(
    request: &Request,
    tallies: Vec<Tally>,
    started: DateTime<Utc>,
    is_partial: bool,
) -> Vec<Finished> {
    let host = request.host.clone().or_else(|| tallies.first()?.survey.host.clone());
    let distinct = format!("{host:?} {} {started:?}", std::process::id());
    let seconds = (Utc::now() - started).num_milliseconds() as f64 / 1e3;
    let started = started.trunc_subsecs(3);
    let experiment = (tallies.len() > 1)
        .then(|| bundle::new_id(Some(started), "experiment", distinct.as_bytes()));

    let finish = |(index, tally): (usize, Tally)| {
        let (survey, device) = (&tally.survey, device(&tally));
        let subject = device.name.as_deref().unwrap_or("host");
        let kind = if survey.is_simulated() { SourceKind::Simulated } else { SourceKind::Measured };
        let bundle = Bundle {
            schema: SCHEMA,
            id: bundle::new_id(Some(started), subject, format!("{distinct} {index}").as_bytes()),
            started: Some(started),
            label: request.label.clone(),
            host: request.host.clone().or_else(|| survey.host.clone()),
            source: Source {
                kind,
                tool: Some(format!("hipsight {}", env!("CARGO_PKG_VERSION"))),
                ..Source::default()
            },
            runtime: Runtime {
                platform: survey.choice.as_ref().map(|choice| choice.backend.platform().into()),
                version: survey.loaded.as_ref().map(|loaded| loaded.version.clone()),
                local_build: tally.variant.overlay.is_some(),
                ..Runtime::default()
            },
            run: RunInfo {
                mode: request.plan.mode,
                filtered: request.selection.is_narrowed(),
                partial: is_partial,
                command: request.command(tally.device),
                seconds: Some(seconds),
                ..RunInfo::default()
            },
            experiment: (experiment.clone()).map(|id| Experiment {
                id,
                index,
                variant: tally.variant.name.clone(),
            }),
            environment: environment(&tally),
            results: tally.finished(),
            device,
            ..Bundle::default()
        };
        Finished { bundle, attachments: tally.attachments }
    };
    let all = tallies.into_iter().enumerate().map(finish);
    all.filter(|finished| !finished.bundle.results.is_empty()).collect()
}

fn device(tally: &Tally) -> Device {
    let gpu = tally.survey.properties(tally.device);
    Device {
        name: gpu.name,
        arch: gpu.architecture,
        compute_units: gpu.compute_units,
        partition: tally.survey.partition.clone(),
        pci_address: gpu.pci_address,
        index: tally.survey.choice.as_ref().map(|_| tally.device as u32),
    }
}

fn environment(tally: &Tally) -> Facts {
    let (mut facts, wrap) = (tally.survey.facts.clone(), &tally.variant.launcher.wrap);
    facts.extend((!wrap.is_empty()).then(|| ("run.wrap".into(), shell_words::join(wrap))));
    facts
}

/// Pairs of variants in which nothing differs: the same library contents, variables and wrapper.
pub fn twins<'a>(tallies: &'a [Tally]) -> Vec<(&'a str, &'a str)> {
    let essence = |tally: &Tally| {
        let mut facts = environment(tally);
        facts.retain(|key, _| !key.starts_with(READING_PREFIX) && !key.ends_with(".path"));
        facts
    };
    let essences: Vec<Facts> = tallies.iter().map(essence).collect();
    let twin = |later: usize| {
        let first = essences[..later].iter().position(|other| *other == essences[later])?;
        Some((&*tallies[first].variant.name, &*tallies[later].variant.name))
    };
    (0..tallies.len()).filter_map(twin).collect()
}
