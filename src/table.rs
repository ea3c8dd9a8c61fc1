//! Tables and tags as plain data. `render` lays them out.

use crate::bundle::Measurement;
use crate::bundle::figure::Figure;
use crate::chart::Palette;
use crate::chart::plan::names;
use crate::units;
use crate::wording::label;

/// The site's script shows this many rows of a collapsible table at first. See `static/site.css`.
const COLLAPSED: usize = 15;
/// A longer text is cut, so that no bundle can make a page huge.
const LONGEST_TEXT: usize = 600;

#[derive(Default)]
pub struct Table {
    pub caption: String,
    pub summary: Option<String>,
    pub is_closed: bool,
    pub is_collapsible: bool,
    pub is_stacked: bool,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    /// Rows that were left out, to keep the page small.
    pub omitted: usize,
}

pub struct Column {
    pub title: String,
    pub numeric: bool,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// A second line in smaller type.
    pub note: String,
    pub link: Option<String>,
    pub tags: Vec<Tag>,
    pub tone: Tone,
    pub key: Option<Palette>,
}

#[derive(Clone)]
pub struct Tag {
    pub text: String,
    pub tone: Tone,
}

/// A colour, which only ever repeats what a word or a sign says.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Warn,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
        }
    }

    pub fn tag(self, text: impl Into<String>) -> Tag {
        Tag { text: text.into(), tone: self }
    }
}

impl Table {
    /// Adds columns of text.
    pub fn text(self, titles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with_columns(titles, false)
    }

    /// Adds columns of figures, which are aligned to the right.
    pub fn numbers(self, titles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with_columns(titles, true)
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    pub fn rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { rows: rows.into_iter().collect(), ..self }.without_empty_columns()
    }

    /// The first `most` of `rows`. The others are counted, and never built.
    pub fn first_rows(self, most: usize, rows: impl ExactSizeIterator<Item = Vec<Cell>>) -> Self {
        Self { omitted: rows.len().saturating_sub(most), ..self.rows(rows.take(most)) }
    }

    /// Keeps the first `most` rows, and says how many more there are.
    pub fn at_most(mut self, most: usize) -> Self {
        self.omitted += self.rows.len().saturating_sub(most);
        self.rows.truncate(most);
        self
    }

    pub fn len(&self) -> usize {
        self.rows.len() + self.omitted
    }

    /// The same behind a `<summary>`, which is closed unless the table is short.
    pub fn folded(self, summary: impl Into<String>) -> Self {
        Self { summary: Some(summary.into()), ..self }
    }

    /// Closes a folded table however short it is.
    pub fn closed(self) -> Self {
        Self { is_closed: true, ..self }
    }

    /// Lets the site's script hide all but the first rows behind a button.
    pub fn collapsible(self) -> Self {
        Self { is_collapsible: self.rows.len() > COLLAPSED, ..self }
    }

    /// On a phone, puts each row's first cell on a line of its own, so that up to four more fit.
    pub fn stacked(self) -> Self {
        Self { is_stacked: self.columns.len() > 1, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn with_columns(
        mut self,
        titles: impl IntoIterator<Item = impl Into<String>>,
        numeric: bool,
    ) -> Self {
        self.columns
            .extend(titles.into_iter().map(|title| Column { title: title.into(), numeric }));
        self
    }

    fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }
}

impl Cell {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: clipped(text.into()), ..Self::default() }
    }

    /// A result's name, over its id and the way in which it is better.
    pub fn result(result: &Measurement) -> Self {
        Self::new(label::result(result)).note(names::id_and_direction(result))
    }

    /// A figure with its unit, or an empty cell.
    pub fn quantity(value: Option<f64>, unit: &str) -> Self {
        value.map(|value| Self::new(units::quantity(value, unit))).unwrap_or_default()
    }

    pub fn figure(figure: Option<Figure>) -> Self {
        figure.map(|figure| Self::new(figure.quantity())).unwrap_or_default()
    }

    /// `1.40×`, or an empty cell.
    pub fn ratio(ratio: Option<f64>) -> Self {
        ratio.map(|ratio| Self::new(format!("{}×", units::significant(ratio)))).unwrap_or_default()
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { note: clipped(note.into()), ..self }
    }

    pub fn link(self, link: Option<String>) -> Self {
        Self { link, ..self }
    }

    pub fn tags(self, tags: impl IntoIterator<Item = Tag>) -> Self {
        Self { tags: tags.into_iter().collect(), ..self }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// Puts a series' marker before the text.
    pub fn key(self, key: Option<Palette>) -> Self {
        Self { key, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.note.is_empty() && self.tags.is_empty()
    }
}

fn clipped(mut text: String) -> String {
    if text.len() > LONGEST_TEXT {
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        text.push('…');
    }
    text
}
