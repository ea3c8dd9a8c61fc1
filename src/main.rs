//! hipsight measures a GPU runtime and says what changed. See `docs/architecture.md`.

mod analysis;
mod bundle;
mod catalog;
mod chart;
mod cli;
mod config;
mod environment;
#[macro_use]
mod figures;
mod gpu;
mod harness;
mod import;
mod profile;
mod render;
mod runner;
mod search;
mod stats;
mod store;
mod suites;
mod table;
mod topology;
mod units;
mod wording;

/// It takes an eighth off the time of a large site. The runtimes, and the pageable buffers that are
/// measured, still use the C library's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
