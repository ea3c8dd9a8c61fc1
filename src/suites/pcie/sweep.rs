//! The figures of one metric over the sizes at which it was measured.

use super::metrics::SUITE;
use crate::bundle::Bundle;
use crate::bundle::figure::Figure;
use crate::catalog::Metric;

#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub bytes: f64,
    pub figure: Figure<'a>,
}

/// From the smallest size to the largest.
pub struct Sweep<'a>(pub Vec<Point<'a>>);

impl<'a> Sweep<'a> {
    pub fn of(run: &'a Bundle, metric: Metric) -> Self {
        let point = |figure: Figure<'a>| Some(Point { bytes: figure.number("bytes")?, figure });
        let figures = Figure::named(run, SUITE, metric.name);
        let mut points: Vec<Point> = figures.into_iter().filter_map(point).collect();
        points.sort_by(|a, b| a.bytes.total_cmp(&b.bytes));
        Self(points)
    }

    pub fn at(&self, bytes: f64) -> Option<Point<'a>> {
        let index = self.0.binary_search_by(|point| point.bytes.total_cmp(&bytes)).ok()?;
        Some(self.0[index])
    }

    pub fn peak(&self) -> Option<Point<'a>> {
        self.0.iter().copied().max_by(|a, b| a.figure.value.total_cmp(&b.figure.value))
    }

    /// The first point that reaches this share of the peak.
    pub fn first_reaching(&self, share: f64) -> Option<Point<'a>> {
        let least = share * self.peak()?.figure.value;
        self.0.iter().copied().find(|point| point.figure.value >= least)
    }

    /// The points of both sweeps at the largest size that they share.
    pub fn largest_shared(&self, other: &Self) -> Option<(Point<'a>, Point<'a>)> {
        self.0.iter().rev().find_map(|&point| Some((point, other.at(point.bytes)?)))
    }
}
