//! The records of earlier commands, by the hashes of their bundles' contents.
//!
//! A cache belongs to one binary, and every command gives the same output with or without it. So
//! one that cannot be read or written is no error.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::Result;
use indexmap::IndexSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::{Catalogue, Definition, Reading, Record};

/// The hidden folder in which hipsight keeps its own files, among results and in a site.
pub const STATE_FOLDER: &str = ".hipsight";
/// Fewer runs are read in a moment anyway, and are tidier to commit without a cache.
pub const FEWEST_RUNS: usize = 32;

#[derive(Default)]
pub struct Cache {
    /// By the hash of a bundle: its record, and the warning about its samples.
    pub records: HashMap<u64, (Record, Option<String>)>,
    pub catalogue: Catalogue,
}

/// The bundle model leaves absent fields out, which only a format with field names allows. So heads
/// and metrics are JSON inside the binary file.
#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    metrics: Vec<String>,
    runs: Vec<Entry<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    hash: u64,
    warning: Option<String>,
    head: String,
    headline: Vec<usize>,
    /// Each with the position of its metric in [`Contents::metrics`].
    results: Vec<(usize, Cow<'a, Reading>)>,
}

impl Cache {
    /// The first usable cache in any of `folders`, or an empty one.
    pub fn read(folders: &[&Path]) -> Self {
        let read = |folder: &&Path| {
            let bytes = fs::read(folder.join(STATE_FOLDER).join("records/cache")).ok()?;
            Self::from_contents(unseal(&bytes)?)
        };
        folders.iter().find_map(read).unwrap_or_default()
    }

    fn from_contents(contents: Contents) -> Option<Self> {
        let catalogue = Catalogue::default();
        let metric = |json: &String| Some(catalogue.metric(&serde_json::from_str(json).ok()?));
        let metrics: Vec<Definition> =
            contents.metrics.iter().map(metric).collect::<Option<_>>()?;
        let record = |Entry { hash, warning, head, headline, results }| {
            let result = |(position, reading): (usize, Cow<Reading>)| {
                Some((metrics.get(position)?.clone(), reading.into_owned()))
            };
            let results = results.into_iter().map(result).collect::<Option<_>>()?;
            let record = Record::from_parts(serde_json::from_str(&head).ok()?, results, headline);
            Some((hash, (record, warning)))
        };
        let records = contents.runs.into_iter().map(record).collect::<Option<_>>()?;
        Some(Self { records, catalogue })
    }
}

/// Writes the cache into the first of `folders` that takes it.
pub fn write<'a>(
    folders: &[&Path],
    runs: impl Iterator<Item = (u64, &'a Record, &'a Option<String>)>,
) {
    let Ok(bytes) = encode(runs) else { return };
    let write = |folder: &Path| -> Result<()> {
        let folder = folder.join(STATE_FOLDER).join("records");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(&bytes)?;
        file.as_file().set_permissions(fs::metadata(folder.join(".gitignore"))?.permissions())?;
        file.persist(folder.join("cache"))?;
        Ok(())
    };
    folders.iter().find(|folder| write(folder).is_ok());
}

fn encode<'a>(
    runs: impl Iterator<Item = (u64, &'a Record, &'a Option<String>)>,
) -> Result<Vec<u8>> {
    let mut metrics: IndexSet<&Definition> = IndexSet::new();
    let mut entries = Vec::new();
    for (hash, record, warning) in runs {
        let results = record.results.iter();
        entries.push(Entry {
            hash,
            warning: warning.clone(),
            head: serde_json::to_string(&record.head)?,
            headline: record.headline.clone(),
            results: results
                .map(|(metric, reading)| (metrics.insert_full(metric).0, Cow::Borrowed(reading)))
                .collect(),
        });
    }
    let metrics = metrics.iter().map(|metric| serde_json::to_string(&metric.about));
    seal(&Contents { metrics: metrics.collect::<Result<_, _>>()?, runs: entries })
}

/// `value` as bytes, between the identity of this binary and a checksum.
pub fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = postcard::to_stdvec(&(binary(), value))?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

/// What [`seal`] was given, unless the bytes are damaged or another binary wrote them.
pub fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (bytes, checksum) = bytes.split_last_chunk()?;
    let (writer, value) = postcard::take_from_bytes::<Option<(u64, SystemTime)>>(bytes).ok()?;
    let is_usable = writer? == binary()? && xxh3_64(bytes).to_le_bytes() == *checksum;
    is_usable.then(|| postcard::from_bytes(value).ok())?
}

/// Tells this build of hipsight from any other, which may read or draw differently.
fn binary() -> Option<(u64, SystemTime)> {
    let file = fs::metadata(env::current_exe().ok()?).ok()?;
    Some((file.len(), file.modified().ok()?))
}
