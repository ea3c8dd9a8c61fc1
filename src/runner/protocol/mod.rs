//! What the runner and a worker say to each other: one job in, and a line for each event out.

mod command;
mod round;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::command::{Build, Ended, Mapped, Output, Place, Server, Stack, Start};
pub use self::round::{Outcome, Round};
use super::process::Group;
use crate::bundle::FlagKind;
use crate::bundle::profile::Profile;
use crate::environment::Facts;
use crate::gpu::{Choice, Properties};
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
    Start(Box<Start>),
    Build(Build),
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
    /// The worker has started a process group, which must not outlive it.
    Group(Group),
    Stack(Box<Stack>),
    /// What the profiler recorded of a command that succeeded.
    Profiled(Profile),
    CommandEnded(Box<Ended>),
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
