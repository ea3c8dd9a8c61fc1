//! Why the run that `latest`, a label or a query found may not be the one that the user means.

use std::fs::File;
use std::io::Read;

use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use regex::bytes::Regex;

use super::stored::Stored;
use crate::bundle::Bundle;
use crate::store::Unreadable;
use crate::wording::label;

/// The clocks of two machines may disagree by this much.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(15);
/// A bundle states its start within this many bytes.
const HEAD_BYTES: u64 = 4096;

pub fn about(stored: &Stored, name: &str, chosen: &Bundle) -> Option<String> {
    if let Some(started) = chosen.started.filter(|&started| started > Utc::now() + CLOCK_SKEW) {
        let id = chosen.id.escape_debug();
        return Some(format!(
            "`{name}` is {id}, which is dated in the future ({started}) and hides later runs"
        ));
    }
    let may_be_newer =
        |file: &&Unreadable| started(file).is_none_or(|time| Some(time) >= chosen.started);
    if let Some(file) = stored.unreadable.iter().find(may_be_newer) {
        return Some(format!(
            "{} cannot be read, and may be newer than `{name}`",
            file.path.display()
        ));
    }
    let newest =
        stored.newest_measured().filter(|newest| name == "latest" && newest.id != chosen.id)?;
    Some(match &newest.experiment {
        Some(experiment) => {
            let id = experiment.id.escape_debug();
            format!(
                "the newest run is an experiment, which `latest` passes over: `hipsight diff {id}` judges it"
            )
        }
        None => format!(
            "the newest run is {}, so `latest` passed over {}",
            label::caveats(newest).join(", "),
            newest.id.escape_debug()
        ),
    })
}

/// When the run in a file that cannot be read started, at the latest: as its text says, else as its
/// name says, else when the file was last written.
fn started(file: &Unreadable) -> Option<DateTime<Utc>> {
    let in_text = || {
        let mut head = Vec::new();
        File::open(&file.path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
        let stated = Regex::new(r#""started"\s*:\s*"([^"]+)""#).ok()?.captures(&head)?.get(1)?;
        str::from_utf8(stated.as_bytes()).ok()?.parse().ok()
    };
    let in_name = || {
        let (time, _) =
            NaiveDateTime::parse_and_remainder(file.path.file_name()?.to_str()?, "%Y%m%dT%H%M%SZ")
                .ok()?;
        // An id drops the fraction of a second.
        Some(time.and_utc() + TimeDelta::seconds(1))
    };
    in_text().or_else(in_name).or(file.modified)
}
