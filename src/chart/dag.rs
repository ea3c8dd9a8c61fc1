//! A drawing of a graph's nodes and edges, from left to right.

use plotters::prelude::*;

use super::canvas::{Area, Drawn};
use super::frame::{self, Pixel};
use super::palette::Palette;
use super::parts::Key;
use super::text::WIDTH;
use crate::analysis::group::group_by;
use crate::topology::{Kind, Node, Topology};

#[derive(Clone, Debug)]
pub struct Dag(pub Topology);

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
    pub(super) const HEIGHT: i32 = 150;

    pub(super) fn legend(&self) -> Vec<Key> {
        let keys = group_by(self.nodes().iter().map(|node| key(node.work.kind())), |key| {
            key.label.clone()
        });
        keys.into_iter().filter_map(|(_, alike)| alike.into_iter().next()).collect()
    }

    fn nodes(&self) -> &[Node] {
        &self.0.0
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let places = self.places();
        for (node, &to) in self.nodes().iter().zip(&places) {
            for &before in &node.after {
                frame::stroke(area, places[before], to, Palette::Muted.solid(1))?;
            }
        }
        for (node, &(x, y)) in self.nodes().iter().zip(&places) {
            let fill = key(node.work.kind()).colour.fill(1.0);
            match node.work.kind() {
                Kind::Kernel => area.draw(&Circle::new((x, y), 8, fill))?,
                Kind::Copy | Kind::Fill => {
                    area.draw(&Rectangle::new([(x - 8, y - 8), (x + 8, y + 8)], fill))?
                }
                Kind::Empty => area
                    .draw(&Polygon::new([(x, y - 9), (x + 9, y), (x, y + 9), (x - 9, y)], fill))?,
            }
        }
        Ok(())
    }

    /// A node's column is the longest path to it; a column's nodes share its height evenly.
    fn places(&self) -> Vec<Pixel> {
        let mut columns: Vec<i32> = Vec::new();
        for node in self.nodes() {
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
