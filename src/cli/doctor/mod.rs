//! `hipsight doctor`.

mod gpus;
mod host;

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

use super::Exit;
use super::output::emit;
use crate::environment::{System, advice, libraries, variables};
use crate::gpu::{Backend, Choice, install};
use crate::harness::kernels::BASIC;
use crate::harness::{Code, KernelSource};
use crate::render::text::plain;
use crate::runner::{Launcher, Prober, Survey};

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
}

pub fn execute(args: Args) -> Result<Exit> {
    let wrap = shlex::split(&args.wrap).with_context(|| format!("--wrap {}", args.wrap))?;
    let launcher = Launcher { wrap, variables: Vec::new() };
    // One source shows whether the compiler works.
    let sources = &[BASIC];
    let prober = Prober::new(&launcher, sources);
    let system = System::current();
    let mut diagnosis = Diagnosis::default();
    let rocm = args.rocm.map(path::absolute).transpose()?;

    let surveys = diagnosis.runtimes(&prober, rocm.as_deref())?;
    diagnosis.gpus(&system, &surveys, &prober);
    diagnosis.host();
    diagnosis.warnings.extend(advice::on_variables(&variables::facts(&[])));

    let mut exit = Exit::Done;
    for architecture in &args.compile {
        let backend = if architecture.starts_with("sm_") { Backend::Cuda } else { Backend::Hip };
        let sources = KernelSource::all();
        let prober = Prober::new(&launcher, &sources);
        let code = prober.compile(choice(backend, rocm.as_deref()), architecture)?;
        exit = exit.max(diagnosis.kernels(architecture, &code));
    }
    emit(&diagnosis.text(), None)?;
    Ok(exit)
}

fn choice(backend: Backend, rocm: Option<&Path>) -> Choice {
    Choice { backend, rocm: rocm.map(Into::into), overlay: None }
}

impl Diagnosis {
    fn heading(&mut self, title: &str) {
        self.lines.extend((!self.lines.is_empty()).then(String::new));
        self.lines.push(title.into());
    }

    /// Loads and lists the install at `rocm`, or else every runtime that can be found.
    fn runtimes(&mut self, prober: &Prober, rocm: Option<&Path>) -> Result<Vec<Survey>> {
        self.heading("Runtimes");
        let mut surveys = Vec::new();
        let mut load = |backend, folder, place: &str| {
            let survey = prober.survey(Some(choice(backend, folder)))?;
            self.runtime(backend, place, &survey);
            surveys.push(survey);
            anyhow::Ok(())
        };
        let installs = match rocm {
            Some(prefix) => vec![install::hip_under(prefix)?],
            None => install::hip_libraries(),
        };
        for (index, library) in installs.iter().enumerate() {
            // The first install is loaded without a path, as `run` loads it. A build that is linked
            // against HIP refuses a path.
            let folder = library.parent().filter(|_| index > 0 || rocm.is_some());
            load(Backend::Hip, folder, &format!(" in {}", library.display()))?;
        }
        if installs.is_empty() {
            load(Backend::Hip, None, "")?;
        }
        if rocm.is_none() {
            load(Backend::Cuda, None, "")?;
            let nvrtc = install::nvrtc_libraries();
            self.lines.extend(nvrtc.iter().map(|path| format!("  NVRTC in {}", path.display())));
        }
        Ok(surveys)
    }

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
    }

    fn kernels(&mut self, architecture: &str, code: &BTreeMap<KernelSource, Code>) -> Exit {
        self.heading(&format!("Kernels for {architecture}"));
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
        self.heading(if self.warnings.is_empty() { "No warnings." } else { "Warnings" });
        self.lines.extend(self.warnings.iter().map(|warning| format!("  - {warning}")));
        self.lines.iter().map(|line| plain(line) + "\n").collect()
    }
}
