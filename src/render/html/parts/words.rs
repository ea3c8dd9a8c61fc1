//! How pages name runs.

use super::{Tag, Tone};
use crate::analysis::label;
use crate::bundle::{Bundle, SourceKind};
use crate::chart::plan::Overlay;

/// A run of the `host` suite alone has no device; an imported one may just not name it.
pub fn device_name(run: &Bundle) -> String {
    match (&run.device.name, &run.device.partition) {
        (Some(name), Some(partition)) => format!("{name} ({partition})"),
        (Some(name), None) => name.clone(),
        (None, _) if run.source.kind == SourceKind::Measured && run.runtime.platform.is_none() => {
            "No GPU".into()
        }
        (None, _) => "Unknown device".into(),
    }
}

pub fn date(run: &Bundle) -> String {
    run.started
        .map_or_else(|| "date unknown".into(), |time| time.format("%Y-%m-%d %H:%M").to_string())
}

/// The date without the time.
pub fn day(run: &Bundle) -> String {
    run.started.map_or_else(|| "an unknown date".into(), |time| time.format("%Y-%m-%d").to_string())
}

/// `node12, GPU 3`.
pub fn place(run: &Bundle) -> String {
    let gpu =
        run.device.index.map(|index| format!("GPU {index}")).or(run.device.pci_address.clone());
    let host = run.host.clone().unwrap_or("unknown host".into());
    [host].into_iter().chain(gpu).collect::<Vec<_>>().join(", ")
}

/// What is known of a run besides its device.
pub fn byline(run: &Bundle) -> String {
    let variant = run.experiment.as_ref().map(|experiment| experiment.variant.clone());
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
