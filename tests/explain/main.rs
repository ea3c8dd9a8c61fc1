//! Profiles and their explanations, through the real binary.

mod causes;
mod files;
#[expect(dead_code, reason = "it is shared with the tests of `run`")]
#[path = "../run/fixture.rs"]
mod fixture;
mod large_profiles;
mod live;
mod published;
mod real;
mod traces;
