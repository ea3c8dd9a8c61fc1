//! What the plots share: axes with a grid, text and markers.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Area, Canvas, Drawn};
use super::palette::{Palette, SERIES_COLOURS};
use super::scale::Scale;

pub type Frame<'a, 'b> = ChartContext<'a, Canvas<'b>, Cartesian2d<Scale, Scale>>;
pub type Plane<'a> = DrawingArea<Canvas<'a>, Cartesian2d<Scale, Scale>>;
pub type Pixel = (i32, i32);

/// The height of the tick labels and the title under a plot.
pub const X_AXIS_HEIGHT: i32 = 38;

const SQUARE: [Pixel; 4] = [(-3, -3), (3, -3), (3, 3), (-3, 3)];
/// The outline of the marker of a failure.
#[rustfmt::skip]
const CROSS: [Pixel; 12] = [
    (-5, -3), (-3, -5), (0, -2), (3, -5), (5, -3), (2, 0),
    (5, 3), (3, 5), (0, 2), (-3, 5), (-5, 3), (-2, 0),
];

/// A plot with two axes and horizontal grid lines.
pub fn axes<'a, 'b>(area: &'a Area<'b>, x: &Scale, y: &Scale) -> Drawn<Frame<'a, 'b>> {
    let mut frame = ChartBuilder::on(area)
        .margin_top(14)
        .margin_right(16)
        .x_label_area_size(X_AXIS_HEIGHT)
        .y_label_area_size(y.widest_label() + 26)
        .build_cartesian_2d(x.clone(), y.clone())?;
    mesh(&mut frame, x, y)?;
    // The grid replaces the y axis's line, and plotters drops the tick labels along with that line.
    for (value, label) in y.ticks() {
        let (left, height) = frame.backend_coord(&(x.range().start, *value));
        write(area, label, font(Palette::Muted), HPos::Right, (left - 6, height))?;
    }
    Ok(frame)
}

/// Coordinates from the top left corner, for a grid of this many columns and rows.
pub fn grid<'a>(area: &Area<'a>, (columns, rows): (usize, usize)) -> Plane<'a> {
    plane(area, Scale::bare(0.0..columns.max(1) as f64), Scale::bare(0.0..rows.max(1) as f64))
}

/// Coordinates without axes, with `y` running down from the top.
pub fn plane<'a>(area: &Area<'a>, x: Scale, y: Scale) -> Plane<'a> {
    area.apply_coord_spec(Cartesian2d::new(x, y, area.get_pixel_range()))
}

/// A plot of rows over one horizontal axis. Its vertical coordinate is pixels from the top.
pub fn rows<'a, 'b>(area: &'a Area<'b>, x: &Scale, right_margin: i32) -> Drawn<Frame<'a, 'b>> {
    let y = Scale::bare(f64::from(area.dim_in_pixel().1 as i32 - X_AXIS_HEIGHT - 1)..0.0);
    let mut frame = ChartBuilder::on(area)
        .margin_left(8)
        .margin_right(right_margin)
        .x_label_area_size(X_AXIS_HEIGHT)
        .build_cartesian_2d(x.clone(), y.clone())?;
    mesh(&mut frame, x, &y)?;
    Ok(frame)
}

fn mesh(frame: &mut Frame, x: &Scale, y: &Scale) -> Drawn {
    frame
        .configure_mesh()
        .disable_x_mesh()
        .disable_y_axis()
        .set_all_tick_mark_size(3)
        .bold_line_style(Palette::Grid.solid(1))
        .axis_style(Palette::Muted.solid(1))
        .label_style(font(Palette::Muted))
        .axis_desc_style(font(Palette::Muted))
        .x_desc(&x.title)
        .y_desc(&y.title)
        .draw()
}

/// The stylesheet sets the family and the size.
pub fn font(colour: Palette) -> TextStyle<'static> {
    FontDesc::new(FontFamily::SansSerif, 12.0, FontStyle::Normal).color(&colour.rgb())
}

pub fn bold(colour: Palette) -> TextStyle<'static> {
    FontDesc::new(FontFamily::SansSerif, 12.0, FontStyle::Bold).color(&colour.rgb())
}

/// Writes `text`, centred vertically on `at`.
pub fn write(area: &Area, text: &str, style: TextStyle, align: HPos, at: Pixel) -> Drawn {
    area.draw_text(text, &style.pos(Pos::new(align, VPos::Center)), at)
}

/// The same in a plot's own coordinates.
pub fn label(plane: &Plane, text: &str, style: TextStyle, align: HPos, at: (f64, f64)) -> Drawn {
    plane.draw(&Text::new(text, at, style.pos(Pos::new(align, VPos::Center))))
}

pub fn stroke(area: &Area, from: Pixel, to: Pixel, style: ShapeStyle) -> Drawn {
    area.draw(&PathElement::new([from, to], style))
}

/// Each series has a shape as well as a colour. The legend's are in `static/chart.css`.
pub fn marker(area: &Area, colour: Palette, (x, y): Pixel) -> Drawn {
    let corners: &[Pixel] = match colour {
        Palette::Series(index) => match index % SERIES_COLOURS {
            1 => &SQUARE,
            2 => &[(0, -4), (4, 3), (-4, 3)],
            3 => &[(0, -4), (4, 0), (0, 4), (-4, 0)],
            4 => &[(-4, -3), (4, -3), (0, 4)],
            5 => &[(-3, -4), (4, 0), (-3, 4)],
            _ => &[],
        },
        Palette::Muted => &SQUARE,
        Palette::Bad => &CROSS,
        _ => &[],
    };
    if corners.is_empty() {
        return area.draw(&Circle::new((x, y), 3, colour.fill(1.0)));
    }
    let corners: Vec<Pixel> = corners.iter().map(|(dx, dy)| (x + dx, y + dy)).collect();
    area.draw(&Polygon::new(corners, colour.fill(1.0)))
}
