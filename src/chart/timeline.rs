//! A history, with the runs at which the version changed or the case failed.

use plotters::coord::ranged1d::Ranged;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn};
use super::frame::{self, Frame};
use super::lines::Lines;
use super::palette::Palette;
use super::parts::{Key, Tip};
use super::text::{WIDTH, shorten, text_width};

const WIDEST_VERSION: i32 = 110;

#[derive(Clone, Debug)]
pub struct Timeline {
    pub lines: Lines,
    /// Where each new version or method starts, and its name. From left to right.
    pub versions: Vec<(f64, String)>,
    /// Each failed run, and the text to show on hover.
    pub failures: Vec<(f64, String)>,
}

impl Timeline {
    pub(super) fn legend(&self) -> Vec<Key> {
        let key = |label: &str, colour, dashed| Key { label: label.into(), colour, dashed };
        let mut keys = self.lines.legend();
        keys.extend(self.versions.first().map(|_| key("new version", Palette::Muted, true)));
        keys.extend(self.failures.first().map(|_| key("failed", Palette::Bad, false)));
        keys
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn<Vec<Tip>> {
        let mut frame = frame::axes(area, &self.lines.x, &self.lines.y)?;
        self.draw_versions(area, &frame)?;
        let mut tips = self.lines.draw_in(area, &mut frame)?;
        for (x, text) in &self.failures {
            let (x, axis) = frame.backend_coord(&(*x, self.lines.y.range().start));
            frame::marker(area, Palette::Bad, (x, axis))?;
            tips.push(Tip { at: (x, axis), text: text.clone() });
        }
        Ok(tips)
    }

    /// A name that would run into the one before is left out.
    fn draw_versions(&self, area: &Area, frame: &Frame) -> Drawn {
        let heights = self.lines.y.range();
        let mut free_from = 0;
        for (x, name) in &self.versions {
            let top = frame.backend_coord(&(*x, heights.end));
            let bottom = frame.backend_coord(&(*x, heights.start));
            frame::stroke(area, top, bottom, Palette::Muted.dashed(1))?;
            let name = shorten(name, WIDEST_VERSION);
            let left = (bottom.0 + 4).min(WIDTH - text_width(&name));
            if left >= free_from {
                let at = (left, bottom.1 - 12);
                frame::write(area, &name, frame::font(Palette::Muted), HPos::Left, at)?;
                free_from = left + text_width(&name) + 4;
            }
        }
        Ok(())
    }
}
