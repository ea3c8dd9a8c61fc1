//! What a build leaves for the next: each bundle's record, and what each file was made from.
//!
//! Bundles are known by their contents, never by their times or paths. The cache belongs to one
//! binary, and a site is the same with or without it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::load::Stored;
use super::output::Output;
use crate::analysis::history::{Catalogue, Metric, Reading, Record};

const FILE: &str = ".hipsight/cache";
const GIT_IGNORE: &str = ".hipsight/.gitignore";

/// A smaller site is built in a moment anyway, and is tidier to commit without a cache.
const FEWEST_RUNS: usize = 32;

/// For each file, the hash of its inputs and its size.
pub type Stamps = BTreeMap<String, (u64, u64)>;
/// By the hash of a bundle: its record, and the doubt that it raised.
pub type Records = HashMap<u64, (Record, Option<String>)>;

#[derive(Default)]
pub struct Cache {
    pub records: Records,
    pub stamps: Stamps,
    pub catalogue: Catalogue,
}

/// The bundle model leaves absent fields out, which only a format with names allows. So heads and
/// metrics are JSON inside the binary file.
#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    binary: Option<(u64, SystemTime)>,
    stamps: Stamps,
    metrics: Vec<String>,
    runs: Vec<Entry<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    hash: u64,
    doubt: Option<String>,
    head: String,
    headline: Vec<usize>,
    results: Vec<(usize, Cow<'a, Reading>)>,
}

/// Reads the cache and removes it, since it is wrong from the first write until the build is done.
pub fn take(output: &Output) -> Result<Cache> {
    let cache = fs::read(output.folder().join(FILE)).ok().and_then(|bytes| decode(&bytes));
    output.remove(FILE)?;
    Ok(cache.unwrap_or_default())
}

pub fn put(output: &Output, stored: &[Stored], stamps: Stamps) -> Result<()> {
    if stored.len() < FEWEST_RUNS {
        return output.remove(GIT_IGNORE);
    }
    let mut contents = Contents { binary: binary(), stamps, metrics: Vec::new(), runs: Vec::new() };
    let mut positions: HashMap<&Metric, usize> = HashMap::new();
    for Stored { record, hash, doubt, .. } in stored {
        let mut results = Vec::with_capacity(record.results.len());
        for (metric, reading) in &record.results {
            let position = *positions.entry(metric).or_insert(contents.metrics.len());
            if position == contents.metrics.len() {
                contents.metrics.push(serde_json::to_string(&metric.about)?);
            }
            results.push((position, Cow::Borrowed(reading)));
        }
        let (head, headline) = (serde_json::to_string(&record.head)?, record.headline.clone());
        contents.runs.push(Entry { hash: *hash, doubt: doubt.clone(), head, headline, results });
    }
    let mut bytes = postcard::to_stdvec(&contents)?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    output.write(GIT_IGNORE, b"/cache\n")?;
    output.write(FILE, &bytes)
}

fn decode(bytes: &[u8]) -> Option<Cache> {
    let (bytes, _) =
        bytes.split_last_chunk().filter(|(bytes, sum)| xxh3_64(bytes).to_le_bytes() == **sum)?;
    let (writer, _) = postcard::take_from_bytes::<Option<(u64, SystemTime)>>(bytes).ok()?;
    if writer? != binary()? {
        return None;
    }
    let contents: Contents = postcard::from_bytes(bytes).ok()?;
    let catalogue = Catalogue::default();
    let metric = |json: &String| Some(catalogue.metric(&serde_json::from_str(json).ok()?));
    let metrics: Vec<Metric> = contents.metrics.iter().map(metric).collect::<Option<_>>()?;
    let record = |Entry { hash, doubt, head, headline, results }| {
        let result = |(position, reading): (usize, Cow<Reading>)| {
            Some((metrics.get(position)?.clone(), reading.into_owned()))
        };
        let results = results.into_iter().map(result).collect::<Option<_>>()?;
        Some((hash, (Record { head: serde_json::from_str(&head).ok()?, results, headline }, doubt)))
    };
    let records = contents.runs.into_iter().map(record).collect::<Option<_>>()?;
    Some(Cache { records, stamps: contents.stamps, catalogue })
}

/// Tells this build of hipsight from any other, which may draw its pages differently.
fn binary() -> Option<(u64, SystemTime)> {
    let file = fs::metadata(env::current_exe().ok()?).ok()?;
    Some((file.len(), file.modified().ok()?))
}
