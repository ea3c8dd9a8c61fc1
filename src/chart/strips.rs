//! Many changes at once: a strip for each group, with a mark for each of its values.

use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame;
use super::palette::Palette;
use super::parts::{Key, Tip};
use super::scale::Scale;
use super::text::{WIDTH, shorten};
use crate::units;

const LABEL_WIDTH: i32 = 70;
const PITCH: i32 = 22;
/// The marks of a strip take turns at this many heights, so that fewer cover each other.
const LANES: usize = 7;
/// The ratios that the axis may reach, each with the one at which it has a further tick.
const REACHES: [(f64, f64); 6] =
    [(1.1, 1.05), (1.25, 1.1), (1.5, 1.25), (2.0, 1.5), (4.0, 2.0), (10.0, 3.0)];

#[derive(Clone, Debug)]
pub struct Strips {
    /// Changes within this fraction lie in a shaded band.
    pub margin: f64,
    pub strips: Vec<(String, Vec<Mark>)>,
    pub legend: Vec<Key>,
}

#[derive(Clone, Debug)]
pub struct Mark {
    /// Above 1 is worse.
    pub ratio: f64,
    /// A muted mark is small, and has no tip.
    pub colour: Palette,
    pub tip: String,
}

impl Strips {
    pub(super) fn height(&self) -> i32 {
        PITCH * self.strips.len() as i32 + frame::X_AXIS_HEIGHT + 2
    }

    /// The axis is alike on both sides, and what lies beyond it is drawn at its end.
    fn scale(&self) -> Scale {
        let marks = self.strips.iter().flat_map(|(_, marks)| marks);
        let furthest = marks.map(|mark| mark.ratio.max(1.0 / mark.ratio)).fold(1.0, f64::max);
        let fitting = REACHES.into_iter().find(|&(reach, _)| furthest <= reach);
        let (reach, inner) = fitting.unwrap_or(REACHES[REACHES.len() - 1]);
        let label = |ratio: f64| match ratio {
            2.0.. => format!("{ratio}×"),
            _ => units::percent(ratio - 1.0),
        };
        let sides =
            [reach, inner].into_iter().flat_map(|it| [(it, label(it)), (1.0 / it, label(it))]);
        let ticks = sides.chain([(1.0, "0".into())]).collect();
        let end = reach.powf(1.06);
        Scale::logarithmic("← better · worse →", 1.0 / end..end, ticks)
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn<Vec<Tip>> {
        let plot = area.margin(0, 0, LABEL_WIDTH, 0);
        let frame = frame::rows(&plot, &self.scale(), 14)?;
        let across = |ratio: f64| frame.backend_coord(&(ratio, 0.0)).0;
        let band = [1.0 / (1.0 + self.margin), 1.0 + self.margin].map(across);
        let bottom = PITCH * self.strips.len() as i32;
        area.draw(&Rectangle::new(
            [(band[0], 0), (band[1] + 1, bottom)],
            Palette::Muted.fill(0.14),
        ))?;
        let mut placed = Vec::new();
        for (index, (name, marks)) in (0..).zip(&self.strips) {
            let middle = PITCH * index + PITCH / 2;
            let name = shorten(name, LABEL_WIDTH);
            frame::write(area, &name, frame::font(Palette::Text), HPos::Left, (0, middle))?;
            frame::stroke(
                area,
                (0, PITCH * index),
                (WIDTH - 14, PITCH * index),
                Palette::Grid.solid(1),
            )?;
            let lane =
                |number: usize| 2 * ((number * 3 + LANES / 2) % LANES) as i32 + 1 - LANES as i32;
            let marks = marks.iter().enumerate();
            placed.extend(
                marks.map(|(number, mark)| ((across(mark.ratio), middle + lane(number)), mark)),
            );
        }
        let distinct = placed.into_iter().unique_by(|(at, mark)| (*at, mark.colour.class()));
        let (muted, mut others): (Vec<_>, Vec<_>) =
            distinct.partition(|(_, it)| it.colour == Palette::Muted);
        for ((x, y), _) in muted {
            area.draw(&Rectangle::new([(x - 1, y - 1), (x + 1, y + 1)], Palette::Muted.fill(1.0)))?;
        }
        // Where marks cover each other, a regression is on top.
        others.sort_by_key(|(_, mark)| mark.colour == Palette::Bad);
        others.iter().try_for_each(|&(at, mark)| frame::marker(area, mark.colour, at))?;
        Ok(others.into_iter().map(|(at, mark)| Tip { at, text: mark.tip.clone() }).collect())
    }
}
