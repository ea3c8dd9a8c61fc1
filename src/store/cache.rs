//! The records of earlier commands, by the hashes of their bundles' contents.
//!
//! A cache belongs to one binary, and every command gives the same output with or without it. So
//! one that cannot be read or written is no error.
//!
//! The file begins with the length of its [`Table`]. The runs' results follow that, and each run's are
//! read only when they are needed.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::record::Results;
use super::{Catalogue, Definition, Reading, Record, Stored};
use crate::bundle;

/// The hidden folder in which hipsight keeps its own files, among results and in a site.
pub const STATE_FOLDER: &str = ".hipsight";
/// Fewer runs are read in a moment anyway, and are tidier to commit without a cache.
pub const FEWEST_RUNS: usize = 32;
/// A file system's clock may tick this slowly, so a younger file could change and keep its times.
const SETTLED_SECONDS: i64 = 2;

/// What the file system says of a file. No change to its contents leaves all of it as it was.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileState {
    inode: u64,
    size: u64,
    modified: [i64; 2],
    changed: [i64; 2],
}

impl FileState {
    pub fn of(file: &Metadata) -> Option<Self> {
        let now = chrono::Utc::now().timestamp();
        (file.ctime().max(file.mtime()) < now - SETTLED_SECONDS).then(|| Self {
            inode: file.ino(),
            size: file.len(),
            modified: [file.mtime(), file.mtime_nsec()],
            changed: [file.ctime(), file.ctime_nsec()],
        })
    }
}

/// The bundle model leaves absent fields out, which only a format with field names allows. So heads
/// and metrics are JSON inside the binary file.
#[derive(Default, Serialize, Deserialize)]
struct Table {
    metrics: Vec<String>,
    runs: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    hash: u64,
    state: Option<FileState>,
    warning: Option<String>,
    head: String,
    headline: Vec<usize>,
    /// Where its results lie after the table, each with the position of its metric.
    results: Range<u64>,
    checksum: u64,
}

#[derive(Default)]
pub struct Cache {
    /// By the hash of a bundle.
    entries: HashMap<u64, Entry>,
    hashes: HashMap<FileState, u64>,
    results: Arc<ResultsPart>,
}

#[derive(Default)]
struct ResultsPart {
    /// With the end of its table. It stays open, so another command may replace it meanwhile.
    file: Option<(File, u64)>,
    metrics: Vec<Definition>,
    catalogue: Catalogue,
}

impl Cache {
    /// The first usable cache in any of `folders`, or an empty one.
    pub fn read(folders: &[&Path]) -> Self {
        let path = |folder: &&Path| folder.join(STATE_FOLDER).join("records/cache");
        folders.iter().find_map(|it| Self::open(&path(it))).unwrap_or_default()
    }

    fn open(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let mut length = [0; 8];
        file.read_exact(&mut length).ok()?;
        let table = 8..u64::from_le_bytes(length).checked_add(8)?;
        let Table { metrics, runs } = unseal(&read_part(&file, table.clone())?)?;
        let catalogue = Catalogue::default();
        let metric = |json: &String| Some(catalogue.metric(&serde_json::from_str(json).ok()?));
        let metrics = metrics.iter().map(metric).collect::<Option<_>>()?;
        Some(Self {
            hashes: runs.iter().filter_map(|run| Some((run.state?, run.hash))).collect(),
            entries: runs.into_iter().map(|run| (run.hash, run)).collect(),
            results: Arc::new(ResultsPart { file: Some((file, table.end)), metrics, catalogue }),
        })
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.results.catalogue
    }

    /// The hash of a bundle that has not changed since the cache was written.
    pub fn hash_of(&self, state: FileState) -> Option<u64> {
        self.hashes.get(&state).copied()
    }

    /// The record of the bundle at `path`, and the warning about its samples.
    pub fn record(&self, hash: u64, path: &Path) -> Option<(Record, Option<String>)> {
        let entry = self.entries.get(&hash)?;
        let (part, path) = (Arc::clone(&self.results), PathBuf::from(path));
        let (place, checksum) = (entry.results.clone(), entry.checksum);
        let results = Results::later(move || {
            let from_bundle =
                || Some(Record::results_of(&bundle::read(&path).ok()?, &part.catalogue));
            part.results(place, checksum).or_else(from_bundle).unwrap_or_default()
        });
        let head = serde_json::from_str(&entry.head).ok()?;
        Some((Record::from_parts(head, results, entry.headline.clone()), entry.warning.clone()))
    }

    /// Writes a cache of `runs` into the first of `folders` that takes it, if that would save work.
    pub fn update(&self, folders: &[&Path], runs: &[Stored]) {
        let has_new_run = runs.iter().any(|run| !self.entries.contains_key(&run.hash));
        let states = runs.iter().filter_map(|run| run.state);
        let were_hashed = states.filter(|state| !self.hashes.contains_key(state)).count();
        if runs.len() < FEWEST_RUNS || !has_new_run && were_hashed < FEWEST_RUNS {
            return;
        }
        let write = |folder: &Path| -> Result<()> {
            let folder = folder.join(STATE_FOLDER).join("records");
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(".gitignore"), "*\n")?;
            let file = NamedTempFile::new_in(&folder)?;
            self.encode(runs, BufWriter::with_capacity(1 << 20, file.as_file()))?;
            file.as_file()
                .set_permissions(fs::metadata(folder.join(".gitignore"))?.permissions())?;
            file.persist(folder.join("cache"))?;
            Ok(())
        };
        folders.iter().find(|folder| write(folder).is_ok());
    }

    /// The metrics keep their positions, so the results that it has already are copied as they are.
    fn encode(&self, runs: &[Stored], mut file: impl Write) -> Result<()> {
        let mut metrics: IndexSet<&Definition> = self.results.metrics.iter().collect();
        let mut table = Table::default();
        let mut parts = Vec::new();
        for Stored { record, hash, state, warning, .. } in runs {
            let old = self.entries.get(hash);
            let part = match old.and_then(|it| self.results.bytes(it.results.clone(), it.checksum))
            {
                Some(part) => part,
                None => {
                    let results = record.results.iter();
                    let results = results.map(|(it, reading)| (metrics.insert_full(it).0, reading));
                    postcard::to_stdvec(&results.collect_vec())?
                }
            };
            let start = table.runs.last().map_or(0, |run| run.results.end);
            table.runs.push(Entry {
                hash: *hash,
                state: *state,
                warning: warning.clone(),
                head: old.map_or_else(
                    || serde_json::to_string(&record.head),
                    |it| Ok(it.head.clone()),
                )?,
                headline: record.headline.clone(),
                results: start..start + part.len() as u64,
                checksum: xxh3_64(&part),
            });
            parts.push(part);
        }
        table.metrics = metrics.iter().map(|it| serde_json::to_string(&it.about)).try_collect()?;
        let table = seal(&table)?;
        file.write_all(&(table.len() as u64).to_le_bytes())?;
        [table].iter().chain(&parts).try_for_each(|part| file.write_all(part))?;
        Ok(file.flush()?)
    }
}

impl ResultsPart {
    fn bytes(&self, place: Range<u64>, checksum: u64) -> Option<Vec<u8>> {
        let (file, start) = self.file.as_ref()?;
        read_part(file, start + place.start..start + place.end).filter(|it| xxh3_64(it) == checksum)
    }

    fn results(&self, place: Range<u64>, checksum: u64) -> Option<Vec<(Definition, Reading)>> {
        let results: Vec<(usize, Reading)> =
            postcard::from_bytes(&self.bytes(place, checksum)?).ok()?;
        results.into_iter().map(|(at, it)| Some((self.metrics.get(at)?.clone(), it))).collect()
    }
}

fn read_part(file: &File, place: Range<u64>) -> Option<Vec<u8>> {
    let is_inside = place.end <= file.metadata().ok()?.len();
    let mut bytes = is_inside.then(|| vec![0; (place.end - place.start) as usize])?;
    file.read_exact_at(&mut bytes, place.start).ok().map(|()| bytes)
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
