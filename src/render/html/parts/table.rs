//! Tables and tags as HTML.

use std::fmt::{self, Display, Formatter};

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use crate::table::{Cell, Column, Table, Tag};
use crate::units;

/// A table of up to this many rows is shown unfolded.
const SHORT: usize = 12;

#[derive(Template)]
#[template(path = "partials/table.html")]
struct TableHtml<'a> {
    table: &'a Table,
}

#[derive(Template)]
#[template(
    source = r#"<span class="tag {{ tag.tone.class() }}">{{ tag.text }}</span>"#,
    ext = "html"
)]
struct TagHtml<'a> {
    tag: &'a Tag,
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        TableHtml { table: self }.fmt(f)
    }
}

impl Display for Tag {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        TagHtml { tag: self }.fmt(f)
    }
}

impl HtmlSafe for Table {}
impl HtmlSafe for Tag {}

impl TableHtml<'_> {
    fn omitted(&self) -> String {
        units::grouped(self.table.omitted as i64)
    }
}

impl Table {
    fn class(&self) -> Option<&'static str> {
        match (self.is_collapsible, self.is_stacked) {
            (true, true) => Some("long stacked"),
            (true, false) => Some("long"),
            (false, true) => Some("stacked"),
            (false, false) => None,
        }
    }
}

impl Cell {
    /// The stylesheet takes the first column for text and the others for figures, so that most
    /// cells need no class. `position` counts from 1.
    fn class(&self, column: &Column, position: &usize) -> Option<String> {
        let alignment = match (column.numeric, *position == 1) {
            (true, true) => "n",
            (false, false) if !self.is_empty() => "t",
            _ => "",
        };
        let key = self.key.map_or(["", ""], |colour| ["key", colour.class()]);
        let classes = [alignment, self.tone.class(), key[0], key[1]];
        let mut classes = classes.into_iter().filter(|class| !class.is_empty()).peekable();
        classes.peek().is_some().then(|| classes.join(" "))
    }
}
