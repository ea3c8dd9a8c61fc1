//! `--explain` and `--no-explain`, which `run` and `bisect` share.

use crate::search::explain::When;

#[derive(clap::Args)]
pub struct ExplainFlags {
    /// Profile COMMAND afterwards whatever the verdict, to say where its time goes [default: only a
    /// confirmed slowdown]
    #[arg(long, requires = "words")]
    explain: bool,
    /// Never profile COMMAND
    #[arg(long, conflicts_with = "explain")]
    no_explain: bool,
}

impl ExplainFlags {
    /// A run that takes exactly the rounds it names does not confirm, and takes no profiles unasked.
    pub fn when(&self, confirms: bool) -> When {
        match self {
            Self { explain: true, .. } => When::Always,
            Self { no_explain: false, .. } if confirms => When::IfSlower,
            _ => When::Never,
        }
    }

    pub fn flags(&self) -> Vec<String> {
        let flags = [("--explain", self.explain), ("--no-explain", self.no_explain)];
        flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.into()).collect()
    }
}
