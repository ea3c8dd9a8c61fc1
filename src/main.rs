//! hipsight measures a GPU runtime and says what changed. See `docs/architecture.md`.

mod analysis;
mod bundle;
mod catalog;
mod chart;
mod cli;
mod config;
mod environment;
mod gpu;
mod harness;
mod import;
mod records;
mod render;
mod runner;
mod suites;
mod table;
mod topology;
mod units;

fn main() -> std::process::ExitCode {
    cli::main()
}
