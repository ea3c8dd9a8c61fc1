//! From what a variant has measured to its bundle.

use std::collections::BTreeMap;

use chrono::{DateTime, SubsecRound, Utc};

use super::collector::RoundCollector;
use super::executor::Executor;
use super::probe::Survey;
use super::request::Request;
use super::variant::Variant;
use crate::bundle::keys::{COMMAND, SERVER};
use crate::bundle::{
    self, Bundle, Device, Experiment, Measurement, MetricPattern, READING_PREFIX, RunInfo, Runtime,
    SCHEMA, Source, SourceKind, command,
};
use crate::environment::{Facts, libraries};

/// A run, ready to be stored.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Finished {
    pub bundle: Bundle,
    /// The name and text of each file of a trace.
    pub attachments: BTreeMap<String, String>,
}

/// One variant, with what runs its rounds and what they have given.
pub struct Participant<'a> {
    pub variant: &'a Variant,
    pub executor: Box<dyn Executor + 'a>,
    pub collector: RoundCollector<'a>,
}

/// What the bundles of all variants share.
pub struct Header {
    device: usize,
    started: DateTime<Utc>,
    pub notes: Vec<String>,
    pub is_partial: bool,
}

impl Header {
    pub fn new(device: usize) -> Self {
        Self { device, started: Utc::now(), notes: Vec::new(), is_partial: false }
    }
}

/// The run of each variant that has measured anything.
pub fn finish(request: &Request, header: &Header, sides: Vec<Participant>) -> Vec<Finished> {
    let bundles = bundles(request, header, &sides);
    let finish = |(bundle, side): (Bundle, Participant)| Finished {
        bundle,
        attachments: side.collector.attachments,
    };
    let all = bundles.into_iter().zip(sides).map(finish);
    all.filter(|finished| !finished.bundle.results.is_empty()).collect()
}

pub fn bundles(request: &Request, header: &Header, sides: &[Participant]) -> Vec<Bundle> {
    let named = request.settings.machine.as_ref().or(request.host.as_ref());
    let host = |side: &Participant| named.cloned().or_else(|| side.executor.survey().host.clone());
    let first_host = sides.first().and_then(host);
    let distinct = format!("{first_host:?} {} {:?}", std::process::id(), header.started);
    let started = Some(header.started.trunc_subsecs(3));
    let experiment =
        (sides.len() > 1).then(|| bundle::new_id(started, "experiment", distinct.as_bytes()));
    let run = RunInfo {
        command: request.command(header.device),
        mode: request.plan.mode,
        filtered: request.selection.is_narrowed(),
        partial: header.is_partial,
        seconds: Some((Utc::now() - header.started).num_milliseconds() as f64 / 1e3),
        invocation: request.invocation.clone(),
        program: request.program_words().to_vec(),
        files: request.program.as_ref().map(|program| program.files.clone()).unwrap_or_default(),
        settings: request.settings_on(header.device),
        ..RunInfo::default()
    };

    let bundle = |(index, side): (usize, &Participant)| {
        let survey = side.executor.survey();
        let device = device(survey, header.device);
        let subject = device.name.as_deref().unwrap_or("host");
        let kind = if survey.is_simulated() { SourceKind::Simulated } else { SourceKind::Measured };
        let variant = side.variant.name.clone();
        let mut environment = environment(side);
        environment.extend(asked(request));
        Bundle {
            schema: SCHEMA,
            id: bundle::new_id(started, subject, format!("{distinct} {index}").as_bytes()),
            started,
            label: request.label.clone(),
            host: host(side),
            source: Source {
                kind,
                tool: Some(format!("hipsight {}", env!("CARGO_PKG_VERSION"))),
                ..Source::default()
            },
            runtime: Runtime {
                build: environment.remove(libraries::BUILD_KEY),
                ..side.executor.runtime()
            },
            run: RunInfo {
                failure: side.executor.failure(),
                answer: side.executor.answer(),
                ..run.clone()
            },
            side: Some(side.variant.side()),
            doubts: side.executor.doubts(),
            experiment: experiment.clone().map(|id| Experiment {
                id,
                index,
                variant,
                ..Experiment::default()
            }),
            notes: [side.executor.notes(), header.notes.clone()].concat(),
            environment,
            profiles: side.executor.profiles(),
            results: results(side),
            device,
            ..Bundle::default()
        }
    };
    sides.iter().enumerate().map(bundle).collect()
}

fn device(survey: &Survey, index: usize) -> Device {
    let gpu = survey.properties(index);
    Device {
        name: gpu.name,
        arch: gpu.architecture,
        compute_units: gpu.compute_units,
        partition: survey.partition.clone(),
        pci_address: gpu.pci_address,
        index: survey.choice.as_ref().map(|_| index as u32),
    }
}

fn environment(side: &Participant) -> Facts {
    let mut facts = side.executor.survey().facts.clone();
    facts.extend(side.variant.facts());
    let wrap = &side.variant.launcher.wrap;
    if !wrap.is_empty() {
        facts.insert("run.wrap".into(), command::line(wrap));
    }
    facts
}

/// The facts that come from the flags, and that a comparison should list where they differ.
fn asked(request: &Request) -> Facts {
    let settings = &request.settings;
    let mut facts = request.meta.clone();
    facts.extend(settings.metrics.iter().map(MetricPattern::fact));
    if settings.name.is_some() {
        facts.insert(COMMAND.into(), command::line(request.program_words()));
        facts.extend(settings.serve.clone().map(|script| (SERVER.into(), script)));
    }
    facts
}

fn results(side: &Participant) -> Vec<Measurement> {
    let with_ceiling = |result: &Measurement| Measurement {
        ceiling: side.executor.ceiling(&result.id()).or(result.ceiling),
        ..result.clone()
    };
    side.collector.results().map(with_ceiling).collect()
}

/// Pairs of variants in which nothing differs: the same library contents, variables and wrapper.
pub fn identical_variants<'a>(sides: &'a [Participant]) -> Vec<(&'a str, &'a str)> {
    let settings = |side: &Participant| {
        let mut facts = environment(side);
        facts.retain(|key, _| !key.starts_with(READING_PREFIX) && !key.ends_with(".path"));
        facts.extend(
            side.variant.place.env.iter().map(|env| ("env".into(), env.display().to_string())),
        );
        facts
    };
    let all: Vec<Facts> = sides.iter().map(settings).collect();
    let pair = |later: usize| {
        let first = all[..later].iter().position(|other| *other == all[later])?;
        Some((&*sides[first].variant.name, &*sides[later].variant.name))
    };
    (0..sides.len()).filter_map(pair).collect()
}
