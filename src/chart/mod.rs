//! Numbers to SVG, with plotters.
//!
//! A [`Chart`] is plain data. [`plan`] chooses the charts for one run or for several overlaid, and
//! each kind of [`Plot`] has a module that draws it.

mod bars;
mod canvas;
pub mod dag;
mod frame;
pub mod heat;
mod histogram;
pub mod layers;
mod lines;
mod palette;
mod parts;
pub mod plan;
mod plot;
mod ridges;
mod scale;
mod sparkline;
mod standalone;
mod strips;
mod text;
mod timeline;
mod waterfall;

pub use bars::{BarRow, Bars, SingleValue};
pub use lines::{Line, Lines, Point, StepMark};
pub use palette::{Palette, STYLESHEET};
pub use parts::{Key, Limit, Spread};
pub use plot::{Chart, Drawing, Plot};
pub use ridges::{Ridge, Ridges};
pub use scale::Scale;
pub use sparkline::Sparkline;
pub use strips::{Mark, Strips};
pub use timeline::Timeline;
pub use waterfall::{Waterfall, WaterfallRow};
