//! A graph's nodes and edges, from left to right. A long graph wraps into several bands.

use itertools::Itertools;
use plotters::prelude::*;

use super::canvas::{Area, Drawn};
use super::frame::{self, Plane};
use super::palette::Palette;
use super::parts::Key;
use crate::topology::{Kind, Node, Topology};

const COLUMNS_IN_A_BAND: usize = 30;
/// A graph of up to this many columns and rows gets large marks.
const SMALL: usize = 16;

#[derive(Clone, Debug)]
pub struct Dag(pub Topology);

/// Where the nodes go. A node's column is the length of the longest path to it.
struct Layout {
    /// Each node's column, and its position among the nodes of that column.
    places: Vec<(usize, usize)>,
    /// The number of nodes in each column.
    heights: Vec<usize>,
}

fn key(kind: Kind) -> Key {
    let (label, colour) = match kind {
        Kind::Kernel => ("kernel", Palette::Series(0)),
        Kind::Copy => ("copy", Palette::Series(1)),
        Kind::Fill => ("memset", Palette::Series(2)),
        Kind::Empty => ("empty node", Palette::Series(3)),
    };
    Key { label: label.into(), colour, dashed: false }
}

impl Dag {
    pub(super) fn height(&self) -> i32 {
        let layout = Layout::of(self.nodes());
        let band = (12 * layout.tallest() + 10).min(240);
        (band * layout.bands()).clamp(150, 900) as i32
    }

    pub(super) fn legend(&self) -> Vec<Key> {
        let keys = self.nodes().iter().map(|node| key(node.work.kind()));
        keys.unique_by(|key| key.colour.class()).collect()
    }

    fn nodes(&self) -> &[Node] {
        &self.0.0
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let layout = Layout::of(self.nodes());
        let columns = layout.heights.len().min(COLUMNS_IN_A_BAND);
        let grid = frame::grid(area, (columns, layout.bands()));
        for (index, node) in self.nodes().iter().enumerate() {
            for &before in &node.after {
                draw_edge(&grid, layout.point(before), layout.point(index), columns as f64)?;
            }
        }
        let radius = if columns.max(layout.tallest()) <= SMALL { 7 } else { 4 };
        for (index, node) in self.nodes().iter().enumerate() {
            draw_node(&grid, node.work.kind(), layout.point(index), radius)?;
        }
        Ok(())
    }
}

/// An edge into a later band leaves at the right side and comes in again at the left.
fn draw_edge(grid: &Plane, from: (f64, f64), to: (f64, f64), right: f64) -> Drawn {
    let line = |ends: [_; 2]| grid.draw(&PathElement::new(ends, Palette::Muted.solid(1)));
    if from.1.floor() == to.1.floor() {
        return line([from, to]);
    }
    line([from, (right, from.1)])?;
    line([(0.0, to.1), to])
}

/// The shapes are those of the legend's keys.
fn draw_node(grid: &Plane, kind: Kind, at: (f64, f64), radius: i32) -> Drawn {
    let fill = key(kind).colour.fill(1.0);
    let corners = match kind {
        Kind::Kernel => return grid.draw(&Circle::new(at, radius, fill)),
        Kind::Copy => vec![(-1, -1), (1, -1), (1, 1), (-1, 1)],
        Kind::Fill => vec![(0, -1), (1, 1), (-1, 1)],
        Kind::Empty => vec![(0, -1), (1, 0), (0, 1), (-1, 0)],
    };
    let corners = corners.into_iter().map(|(x, y)| (x * radius, y * radius)).collect_vec();
    grid.draw(&(EmptyElement::at(at) + Polygon::new(corners, fill)))
}

impl Layout {
    fn of(nodes: &[Node]) -> Self {
        let mut layout = Self { places: Vec::new(), heights: Vec::new() };
        for node in nodes {
            let after = node.after.iter().map(|&before| layout.places[before].0 + 1);
            let column = after.max().unwrap_or(0);
            layout.heights.resize(layout.heights.len().max(column + 1), 0);
            layout.places.push((column, layout.heights[column]));
            layout.heights[column] += 1;
        }
        layout
    }

    fn bands(&self) -> usize {
        self.heights.len().div_ceil(COLUMNS_IN_A_BAND)
    }

    fn tallest(&self) -> usize {
        self.heights.iter().copied().max().unwrap_or(0)
    }

    /// In columns from the left and bands from the top. A column's nodes share its height evenly.
    fn point(&self, node: usize) -> (f64, f64) {
        let (column, position) = self.places[node];
        let within = (position as f64 + 0.5) / self.heights[column] as f64;
        ((column % COLUMNS_IN_A_BAND) as f64 + 0.5, (column / COLUMNS_IN_A_BAND) as f64 + within)
    }
}
