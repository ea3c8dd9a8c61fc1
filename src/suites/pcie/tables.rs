//! The uploads of each size, side by side.

use crate::analysis::group::group_by;
use crate::bundle::Bundle;
use crate::bundle::figure::{Figure, first_named};
use crate::table::{Cell, Table};
use crate::units::size;

pub fn tables(_: &Bundle, figures: &[Figure]) -> Vec<Table> {
    vec![uploads(figures)]
}

fn uploads(figures: &[Figure]) -> Table {
    let mut sizes = group_by(figures, |figure| figure.number("bytes").map(|bytes| bytes as u64));
    sizes.sort_by_key(|&(bytes, _)| bytes);
    let row = |(bytes, figures): (Option<u64>, Vec<&Figure>)| {
        first_named(&figures, "h2d_sync")?;
        let cells = ["h2d_sync", "h2d_async", "h2d_single", "h2d_pageable"]
            .map(|name| Cell::figure(first_named(&figures, name)));
        Some([Cell::new(size(bytes? as f64))].into_iter().chain(cells).collect())
    };
    Table::default()
        .caption("Host to device: more GB/s and fewer µs are better")
        .numbers(["Size", "Pinned, sync", "Pinned, async", "One copy", "Pageable"])
        .rows(sizes.into_iter().filter_map(row))
}
