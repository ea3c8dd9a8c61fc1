//! A plotters backend that writes SVG elements for a stylesheet to colour.
//!
//! The stock SVG backend repeats fixed colours and fonts on every element. That cannot follow a
//! dark theme, and is several times as large, which matters on a page of a hundred charts.

use std::convert::Infallible;
use std::fmt::{self, Write};

use askama::filters::{Html, HtmlSafe, escape};
use plotters::coord::Shift;
use plotters::drawing::{DrawingArea, DrawingAreaErrorKind, IntoDrawingArea};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
};

use super::palette::Palette;
use super::text::text_width;

pub type Area<'a> = DrawingArea<Canvas<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<Infallible>>;
type Painted = Result<(), DrawingErrorKind<Infallible>>;

/// SVG elements. Only a [`Canvas`] writes them, and it escapes all text.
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
    let canvas = Canvas { markup: &mut markup, size: (width as u32, height as u32), open: None };
    let outcome = paint(&canvas.into_drawing_area()).expect("writing to a string cannot fail");
    (Markup(markup), outcome)
}

pub struct Canvas<'a> {
    markup: &'a mut String,
    size: (u32, u32),
    /// The style of the `<path>` that is still open. Shapes of one style share an element.
    open: Option<Paint>,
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
        match stroke {
            Some(width) if opacity < 1.0 => {
                self.push(format_args!("<path class=\"{colour} w{width} dash\""))
            }
            Some(width) => self.push(format_args!("<path class=\"{colour} w{width}\"")),
            None if opacity < 1.0 => {
                self.push(format_args!("<path class=\"{colour}\" opacity=\"{opacity:.2}\""))
            }
            None => self.push(format_args!("<path class=\"{colour}\"")),
        }
        self.markup.push_str(" d=\"");
    }

    fn end(&mut self) {
        if self.open.take().is_some() {
            self.markup.push_str("\"/>");
        }
    }

    /// Relative steps are shorter than coordinates.
    fn trace(&mut self, points: impl IntoIterator<Item = BackendCoord>, paint: Paint) {
        let mut points = points.into_iter();
        let Some(mut last) = points.next() else { return };
        self.begin(paint);
        self.push(format_args!("M{} {}", last.0, last.1));
        for (index, point) in points.enumerate() {
            let lead = if index == 0 { 'l' } else { ' ' };
            self.push(format_args!("{lead}{} {}", point.0 - last.0, point.1 - last.1));
            last = point;
        }
    }
}

impl Drop for Canvas<'_> {
    fn drop(&mut self) {
        self.end();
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
        self.end();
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
        self.push(format_args!("<text class=\"{colour}{anchor}{bold}\" "));
        match style.transform() {
            FontTransform::None => self.push(format_args!("x=\"{x}\" y=\"{}\">", y + baseline)),
            _ => self.push(format_args!(
                "transform=\"rotate(-90)\" x=\"{}\" y=\"{}\">",
                -y,
                x + baseline
            )),
        }
        let Ok(escaped) = escape(text.replace(char::is_control, " "), Html);
        self.push(format_args!("{}</text>", escaped.0));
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
