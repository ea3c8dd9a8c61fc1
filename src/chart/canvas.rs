//! A plotters backend that writes SVG elements for a stylesheet to colour.
//!
//! The stock SVG backend repeats fixed colours and fonts on every element. Those cannot follow a
//! dark theme, and make a chart several times as large.

use std::convert::Infallible;
use std::fmt::{self, Write};

use askama::filters::{Html, HtmlSafe, Safe, escape};
use indexmap::IndexMap;
use plotters::coord::Shift;
use plotters::drawing::{DrawingArea, DrawingAreaErrorKind, IntoDrawingArea};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
};
use serde::Serialize;

use super::palette::Palette;
use super::text::text_width;

pub type Area<'a> = DrawingArea<Canvas<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<Infallible>>;
type Painted = Result<(), DrawingErrorKind<Infallible>>;

/// SVG elements. Only a [`Canvas`] writes them, and it escapes all text.
#[derive(Serialize)]
pub struct Markup(String);

impl fmt::Display for Markup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl HtmlSafe for Markup {}

/// What `paint` draws on an area of this size, and what it returns.
pub fn draw<T>((width, height): (i32, i32), paint: impl FnOnce(&Area) -> Drawn<T>) -> (Markup, T) {
    let mut markup = String::new();
    let canvas = Canvas {
        markup: &mut markup,
        size: (width as u32, height as u32),
        open: None,
        texts: IndexMap::new(),
    };
    let outcome = paint(&canvas.into_drawing_area()).expect("writing to a string cannot fail");
    (Markup(markup), outcome)
}

pub struct Canvas<'a> {
    markup: &'a mut String,
    size: (u32, u32),
    /// The style of the `<path>` that is still open. Consecutive shapes of one style share it.
    open: Option<Paint>,
    /// The `<text>` elements by their classes. They are written last, in a group for each.
    texts: IndexMap<[&'static str; 3], String>,
}

#[derive(Clone, Copy, PartialEq)]
struct Paint {
    colour: &'static str,
    opacity: f64,
    /// Absent on a filled shape.
    stroke: Option<u32>,
}

impl Paint {
    fn of(style: &impl BackendStyle, filled: bool) -> Self {
        let BackendColor { alpha, rgb } = style.color();
        Self {
            colour: Palette::class_of(rgb),
            opacity: alpha,
            stroke: (!filled).then(|| style.stroke_width()),
        }
    }
}

impl Canvas<'_> {
    fn push(&mut self, text: fmt::Arguments) {
        // Writing to a `String` cannot fail.
        let _ = self.markup.write_fmt(text);
    }

    fn begin(&mut self, paint: Paint) {
        if self.open == Some(paint) {
            return;
        }
        self.end();
        self.open = Some(paint);
        let Paint { colour, opacity, stroke } = paint;
        self.markup.extend(["<path class=\"", colour]);
        match stroke {
            Some(width) if opacity < 1.0 => self.push(format_args!(" w{width} dash")),
            Some(width) => self.push(format_args!(" w{width}")),
            None if opacity < 1.0 => {
                self.push(format_args!("\" opacity=\".{:02}", (opacity * 100.0) as u8))
            }
            None => {}
        }
        self.markup.push_str("\" d=\"");
    }

    fn end(&mut self) {
        if self.open.take().is_some() {
            self.markup.push_str("\"/>");
        }
    }

    /// Writes relative steps, which are shorter than coordinates.
    fn trace(&mut self, points: impl IntoIterator<Item = BackendCoord>, paint: Paint) {
        let mut points = points.into_iter();
        let Some(mut last) = points.next() else { return };
        self.begin(paint);
        self.push(format_args!("M{} {}", last.0, last.1));
        for point in points {
            match (point.0 - last.0, point.1 - last.1) {
                (0, 0) => {}
                (dx, 0) => self.push(format_args!("h{dx}")),
                (0, dy) => self.push(format_args!("v{dy}")),
                (dx, dy @ ..0) => self.push(format_args!("l{dx}{dy}")),
                (dx, dy) => self.push(format_args!("l{dx} {dy}")),
            }
            last = point;
        }
    }
}

impl Drop for Canvas<'_> {
    fn drop(&mut self) {
        self.end();
        for ([colour, anchor, weight], texts) in &self.texts {
            self.markup.extend(["<g class=\"", colour, anchor, weight, "\">", texts, "</g>"]);
        }
    }
}

impl DrawingBackend for Canvas<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Painted {
        Ok(())
    }

    fn present(&mut self) -> Painted {
        self.end();
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Painted {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Painted {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Painted {
        if style.color().alpha > 0.0 {
            self.trace(path, Paint::of(style, false));
        }
        Ok(())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Painted {
        self.trace(corners, Paint::of(style, true));
        Ok(())
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        far: BackendCoord,
        style: &S,
        filled: bool,
    ) -> Painted {
        self.begin(Paint::of(style, filled));
        self.push(format_args!("M{x} {y}H{}V{}H{x}z", far.0, far.1));
        Ok(())
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        filled: bool,
    ) -> Painted {
        self.begin(Paint::of(style, filled));
        // An arc cannot end where it starts, so this one ends 0.01 away.
        self.push(format_args!("M{x} {}a{radius} {radius} 0 1 0 .01 0z", y - radius as i32));
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Painted {
        if text.is_empty() {
            return Ok(());
        }
        let anchor = match style.anchor().h_pos {
            HPos::Left => "",
            HPos::Center => " mid",
            HPos::Right => " end",
        };
        let baseline = match style.anchor().v_pos {
            VPos::Top => 11,
            VPos::Center => 4,
            VPos::Bottom => -4,
        };
        let bold = if matches!(style.style(), FontStyle::Bold) { " bold" } else { "" };
        let colour = Palette::class_of(style.color().rgb);
        let (rotation, x, y) = match style.transform() {
            FontTransform::None => ("", x, y + baseline),
            _ => ("transform=\"rotate(-90)\" ", -y, x + baseline),
        };
        let Ok(Safe(escaped)) = escape(text.replace(char::is_control, " "), Html);
        let texts = self.texts.entry([colour, anchor, bold]).or_default();
        let _ = write!(texts, "<text {rotation}x=\"{x}\" y=\"{y}\">{escaped}</text>");
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(
        &self,
        text: &str,
        _: &S,
    ) -> Result<(u32, u32), DrawingErrorKind<Infallible>> {
        Ok((text_width(text) as u32, 12))
    }
}
