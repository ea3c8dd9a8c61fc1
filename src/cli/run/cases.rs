//! The flags that decide which cases there are.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::bundle::{Mode, Settings};
use crate::harness::Plan;
use crate::runner::Selection;
use crate::suites;
use crate::suites::graph::user;
use crate::units::typed::size;

#[derive(clap::Args)]
pub struct Cases {
    /// Only this suite. Repeat it, or separate several by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(suites::names()))]
    suite: Vec<String>,
    /// Only the cases whose whole id matches; only * and ? are special. It may be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,
    /// One more size for the pcie suite, such as 2459136 or 10MiB. It may be repeated
    #[arg(long, value_name = "BYTES", value_parser = size)]
    size: Vec<usize>,
    /// Measure the shape in this dump of hipGraphDebugDotPrint or cudaGraphDebugDotPrint, in place of
    /// the built-in graphs. It may be repeated
    #[arg(long, value_name = "FILE.dot")]
    graph: Vec<PathBuf>,
    /// Those graphs in parts, for a Slurm node that may not see the files
    #[arg(long, hide = true, requires = "graph", allow_hyphen_values = true)]
    graph_part: Vec<String>,
    /// Every suite, with fewer and smaller cases
    #[arg(long, conflicts_with_all = ["smoke", "trace"])]
    quick: bool,
    /// The smallest sizes that still check every result
    #[arg(long, conflicts_with = "trace")]
    smoke: bool,
    /// Launch each graph once after one warm-up, and keep the runtime's log and graph dumps
    #[arg(long)]
    trace: bool,
    /// Run under the `rocjitsu` on the path, and give `scaling` 1 to 8 of its threads
    #[arg(long, value_name = "CONFIG.json")]
    pub simulator: Option<PathBuf>,
}

impl Cases {
    pub fn mode(&self) -> Mode {
        match self {
            Self { quick: true, .. } => Mode::Quick,
            Self { smoke: true, .. } => Mode::Smoke,
            Self { trace: true, .. } => Mode::Trace,
            _ => Mode::Full,
        }
    }

    /// Whether a flag asks for cases of the suites.
    pub fn names_cases(&self) -> bool {
        let lists = [self.suite.len(), self.filter.len(), self.size.len(), self.graph.len()];
        lists != [0; 4] || self.trace || self.simulator.is_some()
    }

    pub fn is_smoke(&self) -> bool {
        self.smoke
    }

    pub fn plan(&self) -> Result<Plan> {
        let graphs = match self.graph_part.is_empty() {
            true => user::read_all(&self.graph)?,
            false => user::from_arguments(&self.graph_part)?,
        };
        let simulator = self.simulator.is_some();
        Ok(Plan { mode: self.mode(), sizes: self.size.clone(), gpus: 2, simulator, graphs })
    }

    pub fn selection(&self) -> Selection {
        if !self.graph.is_empty() {
            return Selection::new(&[&self.suite[..], &["graph".into()]].concat(), &self.filter);
        }
        let implied = match self {
            Self { trace: true, .. } => "graph",
            Self { simulator: Some(_), smoke: false, .. } if self.filter.is_empty() => "scaling",
            _ => return Selection::new(&self.suite, &self.filter),
        };
        let implied = [implied.to_owned()];
        Selection::new(if self.suite.is_empty() { &implied } else { &self.suite }, &self.filter)
    }

    pub fn settings(&self) -> Settings {
        let text = |path: &PathBuf| path.display().to_string();
        Settings {
            suites: self.suite.clone(),
            filters: self.filter.clone(),
            sizes: self.size.clone(),
            graphs: self.graph.iter().map(text).collect(),
            simulator: self.simulator.as_ref().map(text),
            ..Settings::default()
        }
    }
}
