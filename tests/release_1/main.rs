//! What scripts and stored files rely on from release 1 (commit 53f7882).
//!
//! Each test observes the binary as a set of lines, and requires every line of a file in
//! `recorded/` to be among them. A later version may add lines, and may not lose one.
//!
//! The files were recorded from release 1 itself: with `RECORD_RELEASE=BINARY`, these tests run
//! that binary and write what they observe. `stored/` holds files that release 1 wrote or read.

mod commands;
mod fixture;
mod formats;
mod runs;
mod site;
mod stored;

const FOLDER: &str = "release_1";
const COMMANDS: &str = "run diff report site list show import doctor completions";
