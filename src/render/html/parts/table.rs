//! Tables and tags as HTML.

use std::fmt::{self, Display, Formatter};

use askama::Template;
use askama::filters::HtmlSafe;

use crate::chart::Palette;
use crate::table::{Cell, Column, Table, Tag};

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

impl Cell {
    fn class(&self, column: &Column) -> Option<String> {
        let classes = [
            if column.numeric { "n" } else { "" },
            self.tone.class(),
            self.key.map_or("", |_| "key"),
            self.key.map_or("", Palette::class),
        ];
        let classes: Vec<&str> = classes.into_iter().filter(|class| !class.is_empty()).collect();
        (!classes.is_empty()).then(|| classes.join(" "))
    }
}
