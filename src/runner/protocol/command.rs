//! A round of a user's command, and a side's build: what a worker is asked, and what it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::bundle::{Answer, Failure, Measurement, MetricPattern};
use crate::environment::Facts;
use crate::figures::Notations;
use crate::gpu::Backend;

/// Where a side's commands run, inside any wrapper.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    /// Absent for the folder in which the worker starts.
    pub folder: Option<PathBuf>,
    /// The environment whose `bin` comes first on the path.
    pub env: Option<PathBuf>,
    /// The side's own folder, into which `--build` may install.
    pub prefix: Option<PathBuf>,
    /// Folders to put in front of a list such as `PYTHONPATH`, each with that variable.
    pub search_first: Vec<(String, PathBuf)>,
}

#[derive(Serialize, Deserialize)]
pub struct Build {
    pub place: Place,
    pub script: String,
    /// Whatever it writes outside its folders is gone when it ends.
    pub is_in_container: bool,
    /// The file that takes its output.
    pub log: PathBuf,
}

/// One start of a user's command.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub place: Place,
    pub words: Vec<String>,
    pub server: Option<Server>,
    pub is_profiled: bool,
    pub timeout: Duration,
    /// The one GPU that it is to see.
    pub only_device: Option<usize>,
    /// The PCI addresses of the GPUs whose memory is watched.
    pub gpus: Vec<String>,
    pub metrics: Vec<MetricPattern>,
    pub same: Option<String>,
    pub notations: Notations,
    /// Asks for the [`Stack`], and holds the files that need not be hashed again.
    pub known_files: Option<BTreeSet<PathBuf>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Server {
    pub script: String,
    /// The address that answers once it is ready.
    pub ready: Option<String>,
}

/// How one start ended.
#[derive(Serialize, Deserialize)]
pub struct Ended {
    /// A failure comes with its cause, as a phrase.
    pub output: Result<Output, (Failure, String)>,
    /// The end of each of its outputs.
    pub tails: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Output {
    pub seconds: f64,
    /// In MiB, as is the GPU's.
    pub peak_memory: f64,
    pub peak_gpu_memory: Option<f64>,
    /// What the patterns or the importers found. A pattern that matched nothing has no rounds.
    pub figures: Vec<Measurement>,
    pub answer: Answer,
    pub notations: Notations,
    /// The names of the processes that outlived it, and were killed.
    pub left_running: Vec<String>,
}

/// The software that one start was seen to use.
#[derive(Default, Serialize, Deserialize)]
pub struct Stack {
    /// Its program, its packages and its runtime's libraries.
    pub facts: Facts,
    /// Every file that its lasting processes ran code from, with a hash unless that is known.
    pub files: BTreeMap<PathBuf, Option<String>>,
    /// The runtime's files, which any of its processes may have mapped.
    pub runtime_files: BTreeSet<PathBuf>,
    pub runtime: Option<Mapped>,
}

/// The runtime that a user's command has loaded.
#[derive(Serialize, Deserialize)]
pub struct Mapped {
    pub backend: Backend,
    pub library: PathBuf,
    pub release: Option<String>,
    /// A library that it loaded although `--rocm` or `--hip-lib` chose another.
    pub unchosen: Option<PathBuf>,
    /// It loaded one that they chose.
    pub has_chosen: bool,
}
