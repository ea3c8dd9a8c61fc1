//! Joins runs into one bundle, in which each run of a case is a round.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::command::{Options, PLAIN_WORDS};
use super::draft::{Draft, add_note};
use super::parts::Parts;
use super::{facts, heading, limits};
use crate::bundle::{Bundle, Measurement, Status};

/// The facts that change what a case measures, by the start of their keys.
const SETTINGS: [&str; 13] = [
    "env.",
    "driver.",
    "option.",
    "version.",
    "solution.",
    "babelstream.",
    "collectives.",
    "gromacs.",
    "llama-batched-bench.",
    "llama-bench.",
    "sglang.",
    "transferbench.",
    "vllm.",
];

type Settings = BTreeMap<String, String>;

/// The runs in one file, as a bundle for each side that its headings name, each machine and each
/// choice of settings.
pub fn by_machine(mut drafts: Vec<Draft>) -> Result<Vec<Bundle>> {
    let parts = Parts::of(&drafts);
    limits::MACHINES.check(parts.names.len())?;
    tell_ranks_apart(&mut drafts);
    tell_commands_apart(&mut drafts);
    let mut by_part = parts.of_draft.into_iter().zip(drafts).into_group_map();
    let mut bundles = Vec::new();
    let is_later = |name: &Option<String>| heading::is_later_side(name.as_deref()?);
    let has_order = parts.names.iter().all(|name| is_later(name).is_some());
    let named = parts.names.iter().enumerate();
    for (part, name) in named.sorted_by_key(|(_, name)| is_later(name).filter(|_| has_order)) {
        let mut machines = machines(by_part.remove(&part).unwrap_or_default())?;
        machines.iter_mut().for_each(|bundle| name_after(bundle, name.as_deref()));
        bundles.append(&mut machines);
        limits::MACHINES.check(bundles.len())?;
    }
    Ok(bundles)
}

/// What the log itself says of its runtime wins over its heading.
fn name_after(bundle: &mut Bundle, heading: Option<&str>) {
    bundle.label = heading.map(String::from);
    let stated = &mut bundle.runtime;
    if let Some(named) = heading.and_then(heading::runtime)
        && stated.version.is_none()
        && (stated.platform.is_none() || stated.platform == named.platform)
    {
        stated.platform = named.platform;
        stated.version = named.version;
    }
}

fn machines(drafts: Vec<Draft>) -> Result<Vec<Bundle>> {
    let mut machines: Vec<Merged> = Vec::new();
    let mut failed = Vec::new();
    let mut seen = HashSet::new();
    for draft in drafts {
        if !draft.has_measurement() {
            // A failure before the first good run was retried, so it does not make the file partial.
            failed.push((!machines.is_empty(), draft));
            continue;
        }
        // The same output pasted twice would look like two rounds with no noise.
        if !seen.insert(facts::content_hash(&draft.bundle)) {
            continue;
        }
        let fits = |merged: &&mut Merged| merged.difference(&draft.bundle).is_none();
        match machines.iter_mut().rev().find(fits) {
            Some(merged) => merged.add(draft.bundle)?,
            None => machines.push(Merged::new(draft.bundle)?),
        }
        limits::MACHINES.check(machines.len())?;
    }
    if let Some(Merged { bundle, .. }) = machines.last_mut() {
        for (is_late, draft) in failed {
            bundle.run.partial |= is_late;
            add_note(bundle, format!("A run of {} in the file gave no figures.", draft.tool));
            draft.bundle.notes.into_iter().for_each(|note| add_note(bundle, note));
        }
    }
    Ok(machines.into_iter().map(Merged::into_file_bundle).collect())
}

/// `--merge`: the bundles as the rounds of one, the same in whatever order they are given.
pub fn as_rounds(mut bundles: Vec<Bundle>) -> Result<Bundle> {
    bundles.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
    let mut bundles = bundles.into_iter();
    let mut merged = Merged::new(bundles.next().context("there is nothing to merge")?)?;
    for bundle in bundles {
        if let Some(difference) = merged.difference(&bundle) {
            bail!("the files are not rounds of one run: {difference}");
        }
        merged.add(bundle)?;
    }
    facts::name(&mut merged.bundle);
    Ok(merged.bundle)
}

/// Ranks that run the same case do so on different GPUs, so their figures must not be pooled.
fn tell_ranks_apart(drafts: &mut [Draft]) {
    let mut owners = HashMap::new();
    let is_shared = drafts.iter().any(|draft| {
        let mut ids = draft.bundle.results.iter().map(Measurement::id);
        ids.any(|id| *owners.entry(id).or_insert(&draft.rank) != &draft.rank)
    });
    for draft in drafts.iter_mut().filter(|_| is_shared) {
        let Some(rank) = &draft.rank else { continue };
        for result in &mut draft.bundle.results {
            result.params.insert("rank".into(), rank.as_str().into());
        }
    }
}

/// Runs of one case under different options are not its rounds, so those options become params.
fn tell_commands_apart(drafts: &mut [Draft]) {
    let mut machines = HashMap::new();
    let mut runs_of_case: HashMap<_, Vec<(usize, usize)>> = HashMap::new();
    for (run, Draft { bundle, .. }) in drafts.iter().enumerate() {
        // Runs on other machines or with other settings get bundles of their own in any case.
        let machine =
            (&bundle.host, &bundle.device.name, &bundle.runtime.version, settings(bundle));
        let next = machines.len();
        let machine = *machines.entry(machine).or_insert(next);
        for (place, result) in bundle.results.iter().enumerate() {
            runs_of_case.entry((machine, result.id())).or_default().push((run, place));
        }
    }
    let options: Vec<Options> =
        drafts.iter_mut().map(|draft| draft.options.take().unwrap_or_default()).collect();
    for runs in runs_of_case.into_values() {
        let commands: Vec<&Options> = runs.iter().map(|(run, _)| &options[*run]).unique().collect();
        let differing = differing_names(&commands);
        for (run, place) in runs {
            let params = &mut drafts[run].bundle.results[place].params;
            for (name, value) in options[run].iter().filter(|(name, _)| differing.contains(name)) {
                params.entry(name.clone()).or_insert_with(|| value.as_str().into());
            }
        }
    }
    // A size that is in no id is kept as a setting, so that `--merge` does not pool two sizes.
    for (draft, options) in drafts.iter_mut().zip(&options) {
        let is_in_ids =
            draft.bundle.results.iter().any(|result| result.params.contains_key("bytes"));
        options
            .get("bytes")
            .filter(|_| !is_in_ids)
            .inspect(|bytes| draft.set_fact("option.bytes", bytes));
    }
}

/// The options that some of `commands` lack or give another value. A run whose command the file
/// does not show is taken to be of the same program.
fn differing_names<'a>(commands: &[&'a Options]) -> HashSet<&'a String> {
    let values = commands.iter().copied().flatten().into_group_map();
    let differs = |(name, values): &(&String, Vec<&String>)| {
        !values.iter().all_equal() || (values.len() < commands.len() && *name != PLAIN_WORDS)
    };
    values.into_iter().filter(differs).map(|(name, _)| name).collect()
}

/// Why two runs are not of one machine. A fact that either run lacks is not compared.
fn machine_difference(a: &Bundle, b: &Bundle) -> Option<String> {
    let facts = [
        ("devices", &a.device.name, &b.device.name),
        ("platforms", &a.runtime.platform, &b.runtime.platform),
        ("runtime versions", &a.runtime.version, &b.runtime.version),
        ("hosts", &a.host, &b.host),
        ("headings", &a.label, &b.label),
    ];
    facts.into_iter().find_map(|(what, a, b)| {
        let (a, b) = a.as_ref().zip(b.as_ref())?;
        (a != b).then(|| format!("their {what} differ ({a:?} and {b:?})"))
    })
}

fn settings(run: &Bundle) -> Rc<Settings> {
    let is_setting = |key: &str| SETTINGS.iter().any(|start| key.starts_with(start));
    let facts = run.environment.iter().filter(|(key, _)| is_setting(key));
    let facts = facts.map(|(key, value)| (key.clone(), value.clone()));
    let version = run.source.tool.clone().filter(|tool| tool.contains(char::is_numeric));
    Rc::new(facts.chain(version.map(|tool| ("their tools' versions".into(), tool))).collect())
}

struct Merged {
    bundle: Bundle,
    /// Where each id stands in the results, and the settings of the run that first gave it.
    places: HashMap<String, (usize, Rc<Settings>)>,
    /// The most rounds that any case has got by joining runs.
    joined_rounds: usize,
}

impl Merged {
    fn new(mut bundle: Bundle) -> Result<Self> {
        let results = std::mem::take(&mut bundle.results);
        let settings = settings(&bundle);
        let mut merged = Self { bundle, places: HashMap::new(), joined_rounds: 0 };
        results.into_iter().try_for_each(|result| merged.add_result(result, &settings))?;
        Ok(merged)
    }

    /// Why `run` cannot join. Settings count only where it would add a round to a case.
    fn difference(&self, run: &Bundle) -> Option<String> {
        machine_difference(&self.bundle, run).or_else(|| {
            let (_, earlier) =
                run.results.iter().find_map(|result| self.places.get(&result.id()))?;
            settings(run).iter().find_map(|(key, value)| {
                let first = earlier.get(key).filter(|first| *first != value)?;
                Some(format!("they differ in {key} ({first:?} and {value:?})"))
            })
        })
    }

    fn add(&mut self, run: Bundle) -> Result<()> {
        let settings = settings(&run);
        let bundle = &mut self.bundle;
        bundle.started = bundle.started.into_iter().chain(run.started).min();
        bundle.host = bundle.host.take().or(run.host);
        bundle.run.partial |= run.run.partial;
        bundle.label = bundle.label.take().or(run.label);
        run.profiles.into_iter().for_each(|profile| profile.add_to(&mut bundle.profiles));
        if bundle.device.name.is_none() && run.device.name.is_some() {
            bundle.device = run.device;
        }
        bundle.runtime.platform = bundle.runtime.platform.take().or(run.runtime.platform);
        bundle.runtime.version = bundle.runtime.version.take().or(run.runtime.version);
        if let (Some(tools), Some(tool)) = (&mut bundle.source.tool, run.source.tool)
            && !tools.contains(&tool)
            && tools.len() < 200
        {
            *tools = format!("{tools}, {tool}");
        }
        for (key, value) in run.environment {
            let first = bundle.environment.entry(key.clone()).or_insert_with(|| value.clone());
            if *first != value {
                let sentence = format!("The runs differ in {key}: {first} and {value}.");
                add_note(bundle, sentence);
            }
        }
        run.notes.into_iter().for_each(|note| add_note(bundle, note));
        run.results.into_iter().try_for_each(|result| self.add_result(result, &settings))
    }

    fn add_result(&mut self, result: Measurement, settings: &Rc<Settings>) -> Result<()> {
        let earlier = match self.places.entry(result.id()) {
            Entry::Occupied(place) => &mut self.bundle.results[place.get().0],
            Entry::Vacant(place) => {
                place.insert((self.bundle.results.len(), Rc::clone(settings)));
                self.bundle.results.push(result);
                return Ok(());
            }
        };
        let is_same_kind = earlier.unit == result.unit && earlier.better == result.better;
        ensure!(is_same_kind, "{:?} is given in two units or directions", result.id());
        if earlier.rounds.is_empty() {
            earlier.aggregate = result.aggregate;
        } else if !result.rounds.is_empty() && earlier.aggregate != result.aggregate {
            bail!(
                "{:?} is reduced differently in two runs, so they are not its rounds",
                result.id()
            );
        }
        if !earlier.rounds.is_empty() && !result.rounds.is_empty() {
            self.joined_rounds = self.joined_rounds.max(earlier.rounds.len() + result.rounds.len());
        }
        earlier.rounds.extend(result.rounds);
        if result.status == Status::Failed || earlier.status == Status::Skipped {
            earlier.status = result.status;
            earlier.reason = result.reason;
        }
        Ok(())
    }

    fn into_file_bundle(mut self) -> Bundle {
        if let rounds @ 2.. = self.joined_rounds {
            let sentence = format!("The file holds {rounds} runs of a case, read as its rounds.");
            add_note(&mut self.bundle, sentence);
        }
        self.bundle
    }
}
