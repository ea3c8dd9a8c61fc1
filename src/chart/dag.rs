//! A drawing of a graph's nodes and edges, from left to right.

use plotters::prelude::*;

use super::frame::{self, Area, Drawn, Pixel};
use super::{Ink, Key, WIDTH};

/// Nodes in an order in which each follows those that it waits for.
#[derive(Clone, Debug)]
pub struct Dag(pub Vec<Node>);

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub after: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Kernel,
    Copy,
    Empty,
}

impl NodeKind {
    fn key(self) -> Key {
        let (label, ink) = match self {
            Self::Kernel => ("kernel", Ink::Series(0)),
            Self::Copy => ("copy", Ink::Series(1)),
            Self::Empty => ("empty node", Ink::Series(3)),
        };
        Key { label: label.into(), ink, dashed: false }
    }
}

impl Dag {
    pub(super) const HEIGHT: i32 = 150;

    pub(super) fn legend(&self) -> Vec<Key> {
        let kinds = [NodeKind::Kernel, NodeKind::Copy, NodeKind::Empty].into_iter();
        kinds
            .filter(|&kind| self.0.iter().any(|node| node.kind == kind))
            .map(NodeKind::key)
            .collect()
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let places = self.places();
        for (node, &to) in self.0.iter().zip(&places) {
            for &before in &node.after {
                frame::stroke(area, places[before], to, Ink::Muted.solid(1))?;
            }
        }
        for (node, &(x, y)) in self.0.iter().zip(&places) {
            let fill = node.kind.key().ink.fill(1.0);
            match node.kind {
                NodeKind::Kernel => area.draw(&Circle::new((x, y), 8, fill))?,
                NodeKind::Copy => {
                    area.draw(&Rectangle::new([(x - 8, y - 8), (x + 8, y + 8)], fill))?
                }
                NodeKind::Empty => area
                    .draw(&Polygon::new([(x, y - 9), (x + 9, y), (x, y + 9), (x - 9, y)], fill))?,
            }
        }
        Ok(())
    }

    /// A node's column is the longest path to it; a column's nodes share its height evenly.
    fn places(&self) -> Vec<Pixel> {
        let mut columns: Vec<i32> = Vec::new();
        for node in &self.0 {
            columns.push(node.after.iter().map(|&before| columns[before] + 1).max().unwrap_or(0));
        }
        let count = columns.iter().max().map_or(1, |last| last + 1);
        let place = |(index, &column): (usize, &i32)| {
            let among =
                |nodes: &[i32]| nodes.iter().filter(|&&other| other == column).count() as i32;
            let (row, rows) = (among(&columns[..index]), among(&columns));
            (WIDTH * (2 * column + 1) / (2 * count), Self::HEIGHT * (2 * row + 1) / (2 * rows))
        };
        columns.iter().enumerate().map(place).collect()
    }
}
