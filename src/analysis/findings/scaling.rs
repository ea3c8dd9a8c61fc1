//! Where does scaling stop, and how near to the chip's limits do the kernels come?

use super::{ALIKE, Finding, times};
use crate::analysis::derived::Derived;
use crate::analysis::figure::{Figure, most};
use crate::analysis::label;
use crate::bundle::Bundle;
use crate::units::percent;

const KERNELS: [(&str, &str); 3] = [
    ("vector_add", "vector add"),
    ("matmul_tiled", "tiled matmul"),
    ("matmul_matrix", "matrix-core matmul"),
];

/// `threads` is what a sentence calls those that `param` counts.
pub fn on_threads(run: &Bundle, suite: &str, param: &str, threads: &str) -> Option<Finding> {
    let derived = Derived::of(run);
    let clause = |(name, mut title): (&str, &str)| {
        if suite == "host" && name == "matmul_matrix" {
            title = "small matmul";
        }
        let figures = Figure::named(run, suite, name).into_iter();
        let mut curve: Vec<_> =
            figures.filter_map(|f| Some((f.number(param)?, derived.speed_up(&f)?))).collect();
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(format!("{title} {}", shape(&curve)?))
    };
    let clauses: Vec<String> = KERNELS.into_iter().filter_map(clause).collect();
    let text = format!("With more {threads}, {}.", label::list(&clauses));
    (!clauses.is_empty()).then(|| Finding::new(suite, text))
}

/// Scaling stops at the fewest threads whose speed-up is like the best.
fn shape(curve: &[(f64, f64)]) -> Option<String> {
    let (most_threads, _) = curve.last().filter(|_| curve.len() > 1)?;
    let best = curve.iter().map(|point| point.1).reduce(f64::max)?;
    let (threads, speed_up) = curve.iter().find(|point| point.1 * ALIKE > best)?;
    Some(if best < ALIKE {
        "gains nothing".into()
    } else if threads == most_threads {
        format!("still gains at {threads} ({} as fast)", times(*speed_up))
    } else {
        format!("stops gaining at {threads} ({} as fast)", times(*speed_up))
    })
}

pub fn full_chip(run: &Bundle) -> Option<Finding> {
    let clause = |(name, title): (&str, &str)| {
        let figure =
            most(Figure::named(run, "scaling", &format!("{name}_full")), |f| f.number("n"))?;
        let share =
            figure.share_of_ceiling().map(|share| format!(" ({} of its ceiling)", percent(share)));
        Some(format!("{title} reaches {}{}", figure.quantity(), share.unwrap_or_default()))
    };
    let clauses: Vec<String> = KERNELS.into_iter().filter_map(clause).collect();
    let text = format!("On the whole chip, {}.", label::list(&clauses));
    (!clauses.is_empty()).then(|| Finding::new("scaling", text))
}
