//! A chart as a picture, which trackers show inline.

use anyhow::{Context, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::chart::Chart;
use crate::render::text::plain;

/// Pixels for each of the chart's units: sharp on any screen, and still a small file.
const SCALE: f32 = 2.5;

/// One font for all text, so that a bare container draws the same picture as a desktop.
struct BuiltInFont;

impl FontResolver for BuiltInFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

pub fn png(chart: &Chart) -> Result<Vec<u8>> {
    let resolvers = Resolvers { font: &BuiltInFont, ..Resolvers::default() };
    let tree = Tree::from_str(&plain(&chart.standalone_svg()), &Options::default(), &resolvers)?;
    let size = tree.size().to_int_size().scale_by(SCALE);
    let mut pixels = size
        .and_then(|size| Pixmap::new(size.width(), size.height()))
        .context("the chart is too large to draw")?;
    resvg::render(&tree, Transform::from_scale(SCALE, SCALE), &mut pixels.as_mut());
    Ok(pixels.encode_png()?)
}
