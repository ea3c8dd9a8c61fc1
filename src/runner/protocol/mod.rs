//! What the runner and a worker say to each other: one job in, and a line for each event out.

mod round;

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::round::{Outcome, Round};
use super::program::Output;
use crate::bundle::{Failure, FlagKind};
use crate::environment::Facts;
use crate::gpu::{Backend, Choice, Properties};
use crate::harness::{Code, KernelSource};

/// Starts each of our lines, since a wrapper may print its own on the same output.
const MARK: &str = "@hipsight ";

/// It begins with a line break, in case a wrapper has left a line unfinished.
pub fn line(message: &impl Serialize) -> String {
    format!("\n{MARK}{}\n", serde_json::to_string(message).expect("messages are plain data"))
}

/// A wrapper such as `srun --label` may put text before the mark.
pub fn parse<T: DeserializeOwned>(line: &str) -> Option<T> {
    serde_json::from_str(line.split_once(MARK)?.1).ok()
}

/// Names and values of environment variables. `None` unsets.
pub type Variables = Vec<(String, Option<String>)>;

/// The line that a worker reads. It carries the variant's variables, because a wrapper such as a
/// container engine does not hand the environment on.
#[derive(Serialize, Deserialize)]
pub struct Input<J> {
    pub variables: Variables,
    pub job: J,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// `None` for work that needs no GPU.
    pub runtime: Option<Choice>,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Describes the machine and compiles for one device, without putting any load on it.
    Probe {
        device: usize,
        sources: Vec<KernelSource>,
        asks_architecture: bool,
    },
    /// Compiles for an architecture that need not be present.
    Compile {
        architecture: String,
        sources: Vec<KernelSource>,
    },
    Measure(Box<Round>),
    Start(Start),
}

/// One start of a user's command.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub words: Vec<String>,
    pub timeout: Duration,
    /// The one GPU that it is to see.
    pub only_device: Option<usize>,
    pub looks_for_libraries: bool,
}

/// The runtime that a user's command has loaded.
#[derive(Serialize, Deserialize)]
pub struct Mapped {
    pub backend: Backend,
    pub library: PathBuf,
    pub release: Option<String>,
    /// `--rocm` or `--hip-lib` named this library, or they named none.
    pub is_as_chosen: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The worker starts again with the right variables, and needs its input once more.
    Restarting,
    Host {
        name: Option<String>,
        boot_id: Option<String>,
        has_gpu: bool,
    },
    Loaded(Loaded),
    Devices(Vec<Properties>),
    Architecture(Option<String>),
    Card {
        partition: Option<String>,
        has_whole_memory_bus: bool,
    },
    /// In GB/s.
    LinkCeiling(f64),
    Facts(Facts),
    Compiled(KernelSource, Code),
    Began(usize),
    Ended(usize, Outcome),
    /// It concerns these cases of the round.
    Disturbed(Vec<usize>, FlagKind, String),
    /// A file's name and text.
    Attachment(String, String),
    Mapped(Mapped),
    /// With what it printed, or why it failed.
    CommandEnded(Result<Output, (Failure, String)>),
    /// The job cannot be done; with the cause and the cure.
    Refused(String),
    Finished,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Loaded {
    pub version: String,
    pub missing: Vec<String>,
    pub is_simulated: bool,
}
