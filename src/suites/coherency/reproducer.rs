//! Fills in `reproducer.hip`.

use super::kernels::INTS;
use super::measure::EXPECTED;
use crate::bundle::Measurement;
use crate::suites::reproducer::Reproducer;

pub fn reproducer(_: &Measurement) -> Option<Reproducer> {
    let reproducer = Reproducer::new(include_str!("reproducer.hip"));
    Some(reproducer.with_kernels(INTS).with("expected_value", EXPECTED))
}
