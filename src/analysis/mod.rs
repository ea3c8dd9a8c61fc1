//! Pure functions over bundles: every decision, as typed values. `wording` says them in English.

pub mod answers;
pub mod changes;
pub mod compare;
pub mod cores;
pub mod derived;
pub mod explain;
pub mod gate;
pub mod group;
pub mod history;

pub mod matrix;

pub mod order;
pub mod outline;
pub mod precision;
pub mod problems;
pub mod reproduce;
pub mod stopping;
pub mod trials;

#[cfg(test)]
pub mod testing;
