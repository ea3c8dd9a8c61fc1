//! One round.

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::channel::Channel;
use super::probe::vendor;
use crate::bundle::Mode;
use crate::environment::{Card, Facts, System, affinity, libraries};
use crate::gpu::{CallError, Choice, Runtime, Unavailable};
use crate::harness::undisturbed::{OwnCore, Watch};
use crate::harness::{Bench, Case, Target};
use crate::runner::protocol::{Event, Outcome, Round};
use crate::{catalog, suites};

/// Asking the driver about throttling and other processes is too slow to do after every case.
const BETWEEN_CHECKS: Duration = Duration::from_millis(250);

pub fn measure(channel: &Channel, choice: Option<&Choice>, round: Round) -> Result<()> {
    let Round {
        plan,
        cases: chosen,
        device,
        properties,
        code,
        facts,
        only_measures,
        reads_link,
        best_loop,
    } = round;
    let system = System::current();
    let address = properties.pci_address.as_deref().filter(|_| !libraries::is_simulated());
    let card =
        choice.zip(address).map(|(choice, at)| Card::new(&system, vendor(choice.backend), at));
    // Before the runtime starts its threads and allocates its buffers.
    channel.send(Event::Facts(affinity::apply(&system, card.as_ref())));
    let card = card.filter(|_| !only_measures);
    // Runtimes write their graph dumps into the working folder.
    let dumps = (plan.mode == Mode::Trace).then(tempfile::tempdir).transpose()?;

    let reads_link = reads_link && !properties.integrated;
    let target = match choice {
        Some(choice) => {
            let gpus = Runtime::load(choice)?.devices()?;
            ensure!(device < gpus.len(), "GPU {device} has vanished");
            Some(Target { gpus, index: device, properties, code })
        }
        None => None,
    };
    dumps.iter().try_for_each(env::set_current_dir)?;
    // These times mean nothing, or are a simulator's.
    let is_timed = matches!(plan.mode, Mode::Full | Mode::Quick) && !libraries::is_simulated();
    let watch = OwnCore::new().filter(|_| is_timed).map(|core| Watch::new(core, best_loop));
    let bench = Bench::new(target, plan.mode).with_watch(watch);
    let cases = suites::cases(&plan);

    // The cases that have run since the driver was last asked.
    let mut unchecked = Vec::new();
    let mut last_check = Instant::now();
    for (position, &index) in chosen.iter().enumerate() {
        let case = cases.get(index).context("the worker is another version of hipsight")?;
        channel.send(Event::Began(index));
        affinity::confine_threads();
        let outcome = outcome(&bench, case);
        // Some errors spoil the process for good. The runner starts another for the rest.
        let is_spoiled = matches!(outcome, Outcome::Failed(_))
            && bench.gpu().is_ok_and(|gpu| gpu.synchronize().is_err());
        channel.send(Event::Ended(index, outcome));
        if is_spoiled {
            return Ok(());
        }

        unchecked.extend((!catalog::is_control(&case.result.suite)).then_some(index));
        let next = chosen.get(position + 1).and_then(|&next| cases.get(next));
        let ends_suite = next.is_none_or(|next| next.result.suite != case.result.suite);
        if !unchecked.is_empty() && (ends_suite || last_check.elapsed() > BETWEEN_CHECKS) {
            for (kind, detail) in card.iter().flat_map(|card| card.disturbances(1)) {
                channel.send(Event::Disturbed(unchecked.clone(), kind, detail));
            }
            unchecked.clear();
            last_check = Instant::now();
        }
    }

    for dump in dumps.iter().flat_map(fs::read_dir).flatten().flatten() {
        let text = String::from_utf8_lossy(&fs::read(dump.path())?).into_owned();
        channel.send(Event::Attachment(dump.file_name().to_string_lossy().into_owned(), text));
    }
    if let Some(card) = card.filter(|_| plan.mode != Mode::Trace) {
        describe(channel, &bench, &card, reads_link);
    }
    if !only_measures {
        channel.send(Event::Facts(libraries::facts(choice, &facts)));
    }
    // The process is about to end, which frees gigabytes faster than the runtime would.
    std::mem::forget(bench);
    Ok(())
}

fn outcome(bench: &Bench, case: &Case) -> Outcome {
    match bench.measure(case) {
        Ok(samples) => Outcome::Measured(samples),
        Err(error) => {
            let is_unsupported = CallError::code_of(&error) == Some(CallError::NOT_SUPPORTED);
            let ending = if is_unsupported || error.is::<Unavailable>() {
                Outcome::Skipped
            } else {
                Outcome::Failed
            };
            ending(format!("{error:#}"))
        }
    }
}

/// The link under load, and the readings of a GPU that has just worked.
fn describe(channel: &Channel, bench: &Bench, card: &Card, reads_link: bool) {
    let link = reads_link.then(|| bench.under_load(|| card.link()).ok()).flatten().flatten();
    let mut facts: Facts = card.facts();
    if let Some(link) = link {
        facts.extend(link.facts());
        channel.send(Event::LinkCeiling(link.slowest(true).ceiling()));
    }
    channel.send(Event::Facts(facts));
}
