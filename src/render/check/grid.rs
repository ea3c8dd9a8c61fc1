//! A fleet as a grid, with a row for each host and a tile for each of its GPUs.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::card;
use crate::analysis::group::group_by;
use crate::analysis::history::Series;
use crate::analysis::history::fleet::{Fleet, Member};
use crate::analysis::order::natural;
use crate::analysis::problems::{Assessment, Evidence, Kind};
use crate::render::html::parts::{Tag, Tone};
use crate::wording::problems as words;

/// A wider grid could not be read. A host with more GPUs goes on in a further row.
const MOST_COLUMNS: usize = 16;

#[derive(Template)]
#[template(path = "check/grid.html")]
pub struct Grid {
    columns: usize,
    /// Whether a column is a GPU's index, and not merely its place in its host.
    is_indexed: bool,
    rows: Vec<Row>,
    omitted: usize,
}

impl HtmlSafe for Grid {}

struct Row {
    host: String,
    tiles: Vec<Option<Tile>>,
    tags: Vec<Tag>,
}

struct Tile {
    /// Its score as a percentage of the fleet's.
    score: String,
    tone: Tone,
    title: String,
    link: Option<String>,
}

impl Grid {
    /// Shows at most `most_rows`, those with problems first. `link` gives a series' address.
    pub fn new(
        fleet: &Fleet,
        assessment: &Assessment,
        most_rows: usize,
        link: impl Fn(&Series) -> Option<String>,
    ) -> Self {
        let members = fleet.members.iter().filter(|member| assessment.covers(member.series));
        let mut hosts = group_by(members, |member| member.series.key.host.as_deref());
        let index = |member: &Member| member.series.latest.head.device.index.map(|it| it as usize);
        let is_indexed = hosts.iter().all(|(_, members)| {
            let mut indexes = members.iter().map(|member| index(member));
            indexes.clone().all_unique() && indexes.all(|it| it.is_some_and(|it| it < MOST_COLUMNS))
        });
        let mut rows = Vec::new();
        for (host, members) in &mut hosts {
            members.sort_by_key(|member| &member.series.key.pci_address);
            let lacking =
                assessment.open.iter().flat_map(|problem| &problem.occurrences).find_map(|it| {
                    match &it.evidence {
                        Evidence::TooFewGpus { empty_slots, .. }
                            if it.series.key.host.as_deref() == *host =>
                        {
                            Some(empty_slots)
                        }
                        _ => None,
                    }
                });
            let empty = lacking
                .into_iter()
                .flatten()
                .map(|&(number, _)| number)
                .filter(|&it| it < MOST_COLUMNS)
                .collect_vec();
            // A runtime numbers only the GPUs that it finds, so their numbers may have moved up.
            let has_moved_up =
                members.iter().any(|member| index(member).is_some_and(|it| empty.contains(&it)));
            for members in members.chunks(MOST_COLUMNS) {
                let mut tiles = Vec::new();
                for (place, member) in members.iter().enumerate() {
                    let free = (0..).filter(|it| !empty.contains(it)).nth(place).unwrap_or(place);
                    let column =
                        index(member).filter(|_| is_indexed && !has_moved_up).unwrap_or(free);
                    tiles.resize_with(tiles.len().max(column + 1), || None);
                    tiles[column] = Some(Tile::new(member, assessment, &link));
                }
                for &column in &empty {
                    tiles.resize_with(tiles.len().max(column + 1), || None);
                    let title = format!("GPU {column} is missing");
                    tiles[column].get_or_insert(Tile {
                        score: "none".into(),
                        tone: Tone::Bad,
                        title,
                        link: None,
                    });
                }
                let kinds = members.iter().flat_map(|member| assessment.kinds_in(member.series));
                let kinds = kinds.chain(lacking.map(|_| &Kind::Missing));
                let tag = |kind: Kind| card::tone(kind).tag(words::kind(kind));
                let tags = kinds.copied().sorted().dedup().map(tag).collect();
                rows.push(Row { host: host.unwrap_or("unknown host").into(), tiles, tags });
            }
        }
        rows.sort_by(|a, b| {
            a.tags.is_empty().cmp(&b.tags.is_empty()).then(natural(&a.host, &b.host))
        });
        let omitted = rows.len().saturating_sub(most_rows);
        rows.truncate(most_rows);
        let columns = rows.iter().map(|row| row.tiles.len()).max().unwrap_or(0);
        rows.iter_mut().for_each(|row| row.tiles.resize_with(columns, || None));
        Self { columns, is_indexed, rows, omitted }
    }
}

impl Tile {
    fn new(
        member: &Member,
        assessment: &Assessment,
        link: impl Fn(&Series) -> Option<String>,
    ) -> Self {
        let kinds = assessment.kinds_in(member.series);
        let state = words::tally(kinds.iter().copied()).join(", ");
        let state = if state.is_empty() { "no open problem" } else { &state };
        // A good speed beside the mark of a problem would look like its cause.
        let score = member.score.filter(|_| kinds.is_empty() || !member.shortfalls.is_empty());
        let unknown = if kinds.is_empty() { "?" } else { "" };
        Self {
            score: score.map_or(unknown.into(), |it| format!("{:.0}", (it * 100.0).min(999.0))),
            tone: kinds.iter().min().map_or(Tone::Plain, |&kind| card::tone(kind)),
            title: format!("{}: {state}", member.series.place()),
            link: link(member.series),
        }
    }
}
