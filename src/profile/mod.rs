//! Takes profiles of a user's command, and reads the traces of profilers. See `docs/explaining.md`.
//!
//! Each module of `formats` streams a file into [`events::Events`], which holds 24 bytes for each
//! kernel, copy and call. `timeline` reduces those to the totals that a bundle keeps.

mod events;
mod formats;
pub mod names;
mod record;
mod timeline;

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use self::events::Events;
pub use self::formats::{HEAD_BYTES, is_trace};
pub use self::record::Recorder;
use crate::bundle::profile::{Kind, Profile, is_wait};
use crate::bundle::{Better, Bundle, Measurement, SCHEMA, Source, SourceKind};
use crate::catalog::Tool;

const SUITE: &str = "profile";

inventory::submit!(Tool { suite: SUITE, name: "Profiled" });

/// A file for which [`is_trace`] holds, as a bundle without an id. `path` spares a database a copy.
pub fn read(input: impl Read, path: Option<&Path>) -> Result<Bundle> {
    let mut events = Events::default();
    formats::read(input, path, &mut events)?;
    let mut bundle = Bundle {
        schema: SCHEMA,
        device: events.device.clone(),
        runtime: events.runtime.clone(),
        ..Bundle::default()
    };
    let profile = timeline::reduce(events)?;
    let tool = Some(profile.tool.clone());
    bundle.source = Source { kind: SourceKind::Imported, tool, ..Source::default() };
    bundle.results = results(&profile);
    bundle.profiles = vec![profile];
    Ok(bundle)
}

/// The time of each kind without the waits, and the time from start to end: for each step where steps are marked.
pub fn results(profile: &Profile) -> Vec<Measurement> {
    let counted = || profile.totals.iter().filter(|it| it.kind != Kind::Call || !is_wait(&it.name));
    let of_kind = |kind| counted().filter(|it| it.kind == kind).map(|it| it.total_us).sum();
    let times: [(&str, f64); 4] = [
        ("elapsed_time", profile.timeline.map_or(0.0, |it| it.steady_us + it.start_up_us)),
        ("kernel_time", of_kind(Kind::Kernel)),
        ("copy_time", of_kind(Kind::Copy)),
        ("call_time", of_kind(Kind::Call)),
    ];
    let result = |(name, time): (&str, f64)| {
        let name = if profile.steps.is_some() { &format!("{name}_per_step") } else { name };
        let time = (time / profile.steps.unwrap_or(1) as f64 * 1e3).round() / 1e3;
        let result = Measurement::new(SUITE, name).with_unit("us", Better::Lower);
        Measurement { rounds: vec![vec![time]], ..result }
    };
    times.into_iter().filter(|(_, time)| *time > 0.0).map(result).collect()
}
