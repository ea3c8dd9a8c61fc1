//! How pages name runs.

use crate::bundle::Bundle;
use crate::chart::plan::Overlay;
use crate::table::{Tag, Tone};
use crate::wording::label::{self, date};

/// A run that a comparison is about, as the head of a page names it.
pub struct Side {
    pub role: String,
    pub name: String,
    pub link: Option<String>,
    pub tags: Vec<Tag>,
}

impl Side {
    pub fn new(role: &str, run: &Bundle) -> Self {
        let name = format!("{} · {}", label::subject(run), byline(run));
        Self { role: role.into(), name, link: None, tags: caveat_tags(run) }
    }
}

/// What is known of a run besides its device.
pub fn byline(run: &Bundle) -> String {
    let variant = label::variant(run);
    let date = date(run) + if run.started.is_some() { " UTC" } else { "" };
    let facts =
        [label::runtime(&run.runtime), run.host.clone(), run.label.clone(), variant, Some(date)];
    facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · ")
}

pub fn caveat_tags(run: &Bundle) -> Vec<Tag> {
    label::caveats(run).into_iter().map(|caveat| Tone::Warn.tag(caveat)).collect()
}

/// The runs as [`crate::chart::plan`] takes them.
pub fn overlays<'a>(runs: &[&'a Bundle]) -> Vec<Overlay<'a>> {
    let overlay = |(label, run): (String, &&'a Bundle)| Overlay { label, results: &run.results };
    label::run_names(runs).into_iter().zip(runs).map(overlay).collect()
}
