//! `hipsight doctor`.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};

use super::Exit;
use super::output::emit;
use crate::environment::{Card, Slot, System, Vendor, advice, libraries, machine, variables};
use crate::gpu::{Backend, Choice, Properties, install};
use crate::harness::kernels::BASIC;
use crate::harness::{Code, KernelSource};
use crate::render::text::plain;
use crate::runner::{Launcher, Prober, Survey, worker};

const EXAMPLES: &str = "\
Examples:
  hipsight doctor
  hipsight doctor --rocm /opt/rocm-7.2.0 --compile gfx90a,gfx942";

/// Says which runtimes and GPUs it finds, and what would spoil a measurement
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Look at this ROCm install only
    #[arg(long, value_name = "DIR")]
    rocm: Option<PathBuf>,
    /// Load each runtime through this command, as `run --wrap` would
    #[arg(long, value_name = "COMMAND", default_value = "", hide_default_value = true)]
    wrap: String,
    /// Also compile every kernel for these architectures, such as gfx942 or sm_90, which need not be
    /// present. Exits with 1 if one fails
    #[arg(long, value_name = "ARCH", value_delimiter = ',')]
    compile: Vec<String>,
}

/// What is found, under headings, and what is wrong with it.
#[derive(Default)]
struct Diagnosis {
    lines: Vec<String>,
    warnings: Vec<String>,
    /// By PCI address: what a runtime calls each GPU, where one sees it.
    gpus: BTreeMap<String, (Vendor, Option<(usize, Properties)>)>,
}

pub fn execute(args: Args) -> Result<Exit> {
    let wrap = shell_words::split(&args.wrap).with_context(|| format!("--wrap {}", args.wrap))?;
    let launcher = Launcher { wrap, variables: Vec::new() };
    // One source shows whether the compiler works.
    let sources = &[BASIC];
    let prober = Prober::new(&launcher, sources);
    let system = System::current();
    let mut diagnosis = Diagnosis::default();
    let rocm = args.rocm.map(path::absolute).transpose()?;
    let choice = |backend, rocm| Choice { backend, rocm, overlay: None };

    diagnosis.lines.push("Runtimes".into());
    let installs = match &rocm {
        Some(prefix) => vec![install::hip_under(prefix)?],
        None => install::hip_libraries(),
    };
    for (index, library) in installs.iter().enumerate() {
        // The first install is loaded without a path, as `run` loads it. A build that is linked
        // against HIP refuses a path.
        let folder = library.parent().filter(|_| index > 0 || rocm.is_some()).map(Into::into);
        let survey = prober.survey(Some(choice(Backend::Hip, folder)))?;
        diagnosis.runtime(Backend::Hip, &format!(" in {}", library.display()), &survey);
    }
    if installs.is_empty() {
        diagnosis.runtime(Backend::Hip, "", &prober.survey(Some(choice(Backend::Hip, None)))?);
    }
    if rocm.is_none() {
        diagnosis.runtime(Backend::Cuda, "", &prober.survey(Some(choice(Backend::Cuda, None)))?);
        let nvrtc = install::nvrtc_libraries();
        diagnosis.lines.extend(nvrtc.iter().map(|path| format!("  NVRTC in {}", path.display())));
    }
    diagnosis.devices(&system);
    diagnosis.warnings.extend(advice::on_variables(&variables::facts(&[])));

    let mut exit = Exit::Done;
    for architecture in &args.compile {
        let backend = if architecture.starts_with("sm_") { Backend::Cuda } else { Backend::Hip };
        let sources = KernelSource::all();
        let prober = Prober::new(&launcher, &sources);
        let code = prober.compile(choice(backend, rocm.clone()), architecture)?;
        exit = exit.max(diagnosis.kernels(architecture, &code));
    }
    emit(&diagnosis.text(), None)?;
    Ok(exit)
}

impl Diagnosis {
    fn runtime(&mut self, backend: Backend, place: &str, survey: &Survey) {
        let name = if backend == Backend::Hip { "ROCm" } else { "CUDA" };
        let version = survey.loaded.as_ref().map(|loaded| format!(" {}", loaded.version));
        let hip = survey.facts.get("runtime.hip_version").map(|hip| format!(" (HIP {hip})"));
        let simulated = if survey.is_simulated() { ", simulated" } else { "" };
        let build = survey.facts.get(libraries::BUILD_KEY).map(|build| format!(", build {build}"));
        let [version, hip, build] = [version, hip, build].map(Option::unwrap_or_default);
        self.lines.push(format!("  {name}{version}{hip}{place}{build}{simulated}"));

        let missing = survey.loaded.as_ref().map(|loaded| loaded.missing.join(", "));
        let missing = missing.filter(|names| !names.is_empty());
        self.lines.extend(missing.map(|names| format!("    lacks {names}")));
        match &survey.failure {
            Some(failure) if survey.has_gpu => self.warnings.push(failure.clone()),
            Some(failure) => self.lines.push(format!("    {failure}")),
            None => self.lines.push(format!("    GPUs that it sees: {}", survey.devices.len())),
        }
        if let Some(Code::Unavailable(why) | Code::Failed(why)) = survey.code.get(&BASIC) {
            self.warnings.push(format!("{name}{version} can run no case with a kernel: {why}"));
        }
        for (index, gpu) in survey.devices.iter().enumerate() {
            let seen = (worker::vendor(backend), Some((index, gpu.clone())));
            self.gpus.entry(gpu.pci_address.clone().unwrap_or_default()).or_insert(seen);
        }
    }

    fn devices(&mut self, system: &System) {
        for slot in Slot::all(system) {
            self.gpus.entry(slot.address).or_insert((slot.vendor, None));
        }
        self.lines.extend([String::new(), "GPUs".into()]);
        if machine::is_wsl(system) {
            self.lines.push("  WSL2 hides their links, sensors and other processes".into());
        } else if self.gpus.is_empty() {
            self.lines.push("  none".into());
        }
        for (address, (vendor, seen)) in &self.gpus {
            let card = Card::new(system, *vendor, address);
            let title = match seen {
                Some((index, gpu)) => {
                    format!("GPU {index}, {}", gpu.name.as_deref().unwrap_or("unnamed"))
                }
                None => "a GPU that no runtime sees".into(),
            };
            let node = card.numa_node().map(|node| format!("NUMA node {node}"));
            let details = [Some(title), card.architecture(), card.partition(), node];
            let details: Vec<String> = details.into_iter().flatten().collect();
            self.lines.push(format!("  {address}: {}", details.join(", ")));

            let has_link = !seen.as_ref().is_some_and(|(_, gpu)| gpu.integrated);
            let link = card.link().filter(|_| has_link);
            self.lines.extend(link.iter().flat_map(|link| &link.0).map(|hop| {
                format!("    link at {}: {} now, {} at most", hop.address, hop.now, hop.max)
            }));
            let on_link = link.and_then(|link| advice::on_link(&link, None));
            let warnings = on_link.into_iter().chain(advice::on_card(system, &card));
            self.warnings.extend(warnings.map(|warning| format!("{address}: {warning}")));
        }
        let access =
            Slot::any(system, Vendor::Amd).then(|| advice::on_amd_access(system)).flatten();
        let is_new = |cause: &String| !self.warnings.iter().any(|warning| warning.contains(cause));
        self.warnings.extend(access.filter(is_new));
    }

    fn kernels(&mut self, architecture: &str, code: &BTreeMap<KernelSource, Code>) -> Exit {
        self.lines.extend([String::new(), format!("Kernels for {architecture}")]);
        let mut exit = Exit::Done;
        for (source, code) in code {
            let outcome = match code {
                Code::Ready(_) => "compiles".into(),
                Code::Unavailable(why) if source.obstacle(architecture).is_some() => {
                    format!("skipped: {why}")
                }
                Code::Unavailable(why) | Code::Failed(why) => {
                    exit = Exit::Failed;
                    format!("failed: {why}")
                }
            };
            self.lines.push(format!("  {}: {outcome}", source.name()));
        }
        exit
    }

    fn text(mut self) -> String {
        self.warnings.dedup();
        let heading = if self.warnings.is_empty() { "No warnings." } else { "Warnings" };
        self.lines.extend([String::new(), heading.into()]);
        self.lines.extend(self.warnings.iter().map(|warning| format!("  - {warning}")));
        self.lines.iter().map(|line| plain(line) + "\n").collect()
    }
}
