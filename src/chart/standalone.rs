//! A chart as a picture of its own, for places that cannot show a page.

use askama::Template;
use askama::filters::Safe;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, Drawn, Markup};
use super::frame;
use super::palette::{Palette, STYLESHEET};
use super::plot::{Chart, Drawing};
use super::text::{shorten, text_width};

const MARGIN: i32 = 16;
const LINE_HEIGHT: i32 = 18;

#[derive(Template)]
#[template(path = "standalone.svg", escape = "html")]
struct StandaloneSvg {
    stylesheet: Safe<String>,
    heading: Markup,
    heading_height: i32,
    drawing: Drawing,
}

impl Chart {
    /// A complete SVG document in the light theme, with the title and the legend drawn in. It uses
    /// no CSS variable, so that a plain rasteriser can draw it with any sans-serif font.
    pub fn standalone_svg(&self) -> String {
        let drawing = self.draw();
        let (heading, heading_height) =
            canvas::draw((drawing.width, 1000), |area| self.draw_heading(area, drawing.width));
        StandaloneSvg { stylesheet: Safe(light_stylesheet()), heading, heading_height, drawing }
            .to_string()
    }

    /// Returns the height that it took.
    fn draw_heading(&self, area: &Area, width: i32) -> Drawn<i32> {
        frame::write(
            area,
            &shorten(&self.title, width),
            frame::bold(Palette::Text),
            HPos::Left,
            (0, 6),
        )?;
        let mut y = 6 + LINE_HEIGHT;
        frame::write(
            area,
            &shorten(&self.note, width),
            frame::font(Palette::Muted),
            HPos::Left,
            (0, y),
        )?;
        let mut x = width;
        for key in self.legend() {
            let label = shorten(&key.label, width - 20);
            let needed = text_width(&label) + 30;
            if x + needed > width {
                (x, y) = (0, y + LINE_HEIGHT);
            }
            if key.dashed {
                frame::stroke(area, (x, y), (x + 14, y), key.colour.dashed(2))?;
            } else {
                frame::marker(area, key.colour, (x + 7, y))?;
            }
            frame::write(area, &label, frame::font(Palette::Text), HPos::Left, (x + 18, y))?;
            x += needed;
        }
        Ok(y + LINE_HEIGHT / 2)
    }
}

/// The rules for charts, with each variable replaced by its first value, which is the light one.
fn light_stylesheet() -> String {
    let variables = STYLESHEET
        .lines()
        .filter_map(|line| line.trim().strip_prefix("--")?.strip_suffix(';')?.split_once(": "));
    let rules: String = STYLESHEET.lines().filter(|line| line.starts_with(".plot")).collect();
    variables.fold(rules, |rules, (name, value)| rules.replace(&format!("var(--{name})"), value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stylesheet_is_left_with_plain_colours() {
        let stylesheet = light_stylesheet();
        assert!(
            stylesheet.contains(".s0 { color: #") && !stylesheet.contains("var("),
            "{stylesheet}"
        );
    }
}
