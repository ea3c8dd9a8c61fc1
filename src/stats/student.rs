//! Student's t distribution.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The value that Student's t exceeds with probability `tail`.
pub fn t_quantile(tail: f64, freedom: usize) -> f64 {
    -student(freedom).inverse_cdf(tail)
}

/// The chance that Student's t exceeds `t`.
pub fn t_tail(t: f64, freedom: usize) -> f64 {
    student(freedom).sf(t)
}

fn student(freedom: usize) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.max(1) as f64).expect("the scale and freedom are positive")
}
