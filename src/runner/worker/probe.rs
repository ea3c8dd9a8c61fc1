//! Finding out what there is, and compiling kernels for it. Each step is reported as soon as it is
//! done, so that the runner knows which one a crash belongs to.

use anyhow::{Result, anyhow, bail};

use super::channel::Channel;
use crate::environment::{
    Card, Facts, Slot, System, Vendor, advice, libraries, machine, variables,
};
use crate::gpu::{Backend, CallError, Choice, Compiler, Gpu, Runtime};
use crate::harness::KernelSource;
use crate::runner::protocol::{Event, Loaded};

pub fn probe(
    channel: &Channel,
    choice: Option<&Choice>,
    also: &[String],
    device: usize,
    sources: &[KernelSource],
    asks_architecture: bool,
) -> Result<()> {
    let system = System::current();
    let variables = variables::facts(also);
    let has_gpu = choice.is_some_and(|choice| Slot::any(&system, vendor(choice.backend)));
    channel.send(Event::Host {
        name: machine::host_name(),
        boot_id: machine::boot_id(&system),
        has_gpu,
    });
    channel.send(Event::Facts(machine::facts(&system)));
    channel.send(Event::Facts(variables.clone()));
    let Some(choice) = choice else { return Ok(()) };

    let runtime = Runtime::load(choice)?;
    let (version, hip_version) = runtime.versions()?;
    let missing = runtime.missing().into_iter().map(Into::into).collect();
    let is_simulated = libraries::is_simulated();
    channel.send(Event::Loaded(Loaded { version, missing, is_simulated }));
    channel.send(Event::Facts(
        hip_version.map(|v| ("runtime.hip_version".into(), v)).into_iter().collect(),
    ));

    let gpus = devices(runtime, choice.backend, &system, &variables)?;
    let all: Vec<_> = gpus.iter().map(|gpu| gpu.properties()).collect();
    channel.send(Event::Devices(all.clone()));
    let Some(properties) = all.get(device) else {
        bail!("there is no GPU {device}: the runtime sees {}, numbered from 0", all.len());
    };

    // A simulated GPU's address may be that of some real device.
    let address = properties.pci_address.as_deref().filter(|_| !is_simulated);
    let card = address.map(|address| Card::new(&system, vendor(choice.backend), address));
    let asked = asks_architecture.then(|| gpus[device].architecture().ok()).flatten();
    let architecture = asked.or_else(|| card.as_ref()?.architecture());
    channel.send(Event::Architecture(architecture.clone()));

    let mut facts = card.as_ref().map(Card::facts).unwrap_or_default();
    facts.insert("gpu.count".into(), all.len().to_string());
    facts.extend(
        properties.memory_bytes.map(|bytes| ("gpu.memory".into(), format!("{} MiB", bytes >> 20))),
    );
    facts.extend(
        properties.clock_khz.map(|khz| ("gpu.top_clock".into(), format!("{} MHz", khz / 1000))),
    );
    facts.extend(libraries::facts(Some(choice), &Facts::new()));
    channel.send(Event::Facts(facts.clone()));
    if let Some(card) = card {
        let has_whole_memory_bus = card.has_whole_memory_bus();
        channel.send(Event::Card { partition: card.partition(), has_whole_memory_bus });
        if let Some(link) = card.link().filter(|_| !properties.integrated) {
            channel.send(Event::LinkCeiling(link.slowest(false).ceiling()));
        }
    }

    compile(channel, choice, architecture.as_deref(), sources);
    channel.send(Event::Facts(libraries::facts(Some(choice), &facts)));
    Ok(())
}

/// At least one, or the cause and the cure.
fn devices(
    runtime: &'static Runtime,
    backend: Backend,
    system: &System,
    variables: &Facts,
) -> Result<Vec<Gpu>> {
    let (version, _) = runtime.versions()?;
    let name = if backend == Backend::Hip { "HIP" } else { "CUDA" };
    if backend == Backend::Cuda && version.parse().is_ok_and(|number: f64| number < 12.0) {
        bail!("NVIDIA's driver is too old, at CUDA {version}: install one for CUDA 12 or later");
    }
    let error = match runtime.devices() {
        Ok(gpus) if !gpus.is_empty() => return Ok(gpus),
        Ok(_) => anyhow!("it counts 0"),
        Err(error) => error,
    };
    match CallError::code_of(&error) {
        Some(CallError::INSUFFICIENT_DRIVER | CallError::DRIVER_MISMATCH) => bail!(
            "the driver is too old for {name} {version}, or does not match it ({error}): update \
             the driver and reboot, or use an older runtime"
        ),
        Some(CallError::STUB_LIBRARY) => bail!(
            "{name}'s stub library was loaded ({error}): take the `stubs` folder off LD_LIBRARY_PATH"
        ),
        _ => {
            let why = advice::on_no_device(system, vendor(backend), variables);
            bail!("{name} {version} finds no device ({error}): {why}")
        }
    }
}

pub fn compile(
    channel: &Channel,
    choice: &Choice,
    architecture: Option<&str>,
    sources: &[KernelSource],
) {
    if sources.is_empty() {
        return;
    }
    let compiler = Compiler::load(choice);
    KernelSource::compile_each(sources, &compiler, architecture, |source, code| {
        channel.send(Event::Compiled(source, code))
    });
}

pub fn vendor(backend: Backend) -> Vendor {
    match backend {
        Backend::Hip => Vendor::Amd,
        Backend::Cuda => Vendor::Nvidia,
    }
}
