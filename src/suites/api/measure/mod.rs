//! The cases, one file for each kind. Every case verifies the effect of the calls that it times.

mod allocation;
mod calls;
mod graphs;
mod managed;
mod overlap;
mod start_up;
mod transfers;
mod waiting;

use crate::harness::{Case, Plan};

pub fn cases(plan: &Plan) -> Vec<Case> {
    let kinds = [
        start_up::cases,
        calls::cases,
        graphs::cases,
        waiting::cases,
        overlap::cases,
        transfers::cases,
        allocation::cases,
        managed::cases,
    ];
    kinds.into_iter().flat_map(|cases| cases(plan)).collect()
}
