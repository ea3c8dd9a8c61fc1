//! Why the run that `latest`, a label or a query found may not be the one that the user means.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use regex::bytes::Regex;

use super::Index;
use super::folder::Unreadable;
use crate::bundle::Bundle;

/// The clocks of two machines may disagree by this much.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(15);
/// A bundle states its start within this many bytes.
const HEAD_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Ambiguity {
    /// The run with this id is dated in the future, and so hides later ones.
    InTheFuture(String, DateTime<Utc>),
    /// This file cannot be read, and may hold a newer run.
    Unreadable(PathBuf),
    /// This run is newer, but is no full run of a series.
    PassedOver(Box<Bundle>),
}

impl Index {
    /// `chosen` is the run that `name` found.
    pub fn ambiguity(&self, name: &str, chosen: &Bundle) -> Option<Ambiguity> {
        if let Some(started) = chosen.started.filter(|&started| started > Utc::now() + CLOCK_SKEW) {
            return Some(Ambiguity::InTheFuture(chosen.id.clone(), started));
        }
        let may_be_newer =
            |file: &&Unreadable| started(file).is_none_or(|time| Some(time) >= chosen.started);
        if let Some(file) = self.unreadable.iter().find(may_be_newer) {
            return Some(Ambiguity::Unreadable(file.path.clone()));
        }
        let newest =
            self.newest_measured().filter(|newest| name == "latest" && newest.id != chosen.id)?;
        Some(Ambiguity::PassedOver(Box::new(newest.clone())))
    }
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
