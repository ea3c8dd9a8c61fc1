//! What scripts and stored files rely on from release 2 (commit 1c1f5ea).
//!
//! It works as `tests/release_1` does, and repeats those tests against what release 2 gave. `stored/`
//! holds files that release 2 wrote or read.

mod added;
#[path = "../release_1/commands.rs"]
mod commands;
#[path = "../release_1/fixture.rs"]
mod fixture;
#[path = "../release_1/formats.rs"]
mod formats;
#[path = "../release_1/runs.rs"]
mod runs;
#[path = "../release_1/site.rs"]
mod site;
mod stored;

const FOLDER: &str = "release_2";
const COMMANDS: &str = "run diff check bisect report site list show import doctor completions";
