//! `run` and `doctor`, through the real binary: on a test double of HIP, and on real runtimes and a
//! real Slurm where `.ci/run` has set them up.

mod api;
mod benchmarks;
mod bisect;
mod choosing;
mod confirming;
mod faults;
mod figures;
mod fixture;
mod job;
mod processes;
mod programs;
mod runtimes;
mod sides;
mod slurm;
mod spin;
mod variants;
