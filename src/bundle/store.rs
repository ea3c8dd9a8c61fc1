//! Naming and writing bundles.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::secrets::{mask_bundle, mask_new_bundle};
use super::{Bundle, Document};

/// `20261225T101500Z-mi300x-3f9a1c`. The last part is a hash of `distinct`, so that runs from
/// many machines can be copied into one folder.
pub fn new_id(started: Option<DateTime<Utc>>, subject: &str, distinct: &[u8]) -> String {
    let time = started.map(|time| time.format("%Y%m%dT%H%M%SZ-").to_string()).unwrap_or_default();
    format!("{time}{}-{}", slug(subject), short_hash(distinct))
}

/// A short name for a device or a tool, in lower-case letters, digits and hyphens.
pub fn slug(text: &str) -> String {
    let text = text.to_ascii_lowercase();
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !["", "amd", "instinct", "nvidia"].contains(word));
    let slug: String = words.take(3).collect::<Vec<_>>().join("-").chars().take(32).collect();
    if slug.is_empty() { "run".into() } else { slug }
}

/// The bundle as it is stored: without secrets, and with a line for each result, so that it reads
/// and greps well.
pub fn to_json(bundle: &Bundle) -> Result<String> {
    let head = serde_json::to_string_pretty(&Bundle { results: Vec::new(), ..bundle.clone() })?;
    let head = head.strip_suffix("]\n}").context("`results` is a bundle's last field")?;
    let lines = bundle.results.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    let json = format!("{head}\n    {}\n  ]\n}}\n", lines.join(",\n    "));
    Ok(mask_new_bundle(&json).into_owned())
}

/// Writes `ID.json` into `results`, whole or not at all, and never over another file.
pub fn store(results: &Path, bundle: &Bundle) -> Result<PathBuf> {
    write_new(results, &bundle.id, &to_json(bundle)?)
}

/// The same for a bundle that came as text, which is kept as it is but for its secrets.
pub fn store_document(results: &Path, document: &Document) -> Result<PathBuf> {
    write_new(results, &document.bundle.id, &mask_bundle(&document.json))
}

/// The id itself if it is safe as a file's name. Otherwise its unsafe characters are replaced,
/// and a hash keeps the name unique.
fn file_stem(id: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = id.chars().take(120).map(safe).collect();
    if stem == id { stem } else { format!("{stem}-{}", short_hash(id.as_bytes())) }
}

fn short_hash(bytes: &[u8]) -> String {
    let hash = Sha256::digest(bytes);
    format!("{:02x}{:02x}{:02x}", hash[0], hash[1], hash[2])
}

fn write_new(results: &Path, id: &str, json: &str) -> Result<PathBuf> {
    let path = results.join(format!("{}.json", file_stem(id)));
    let write = || -> Result<()> {
        let file = staged(results, json.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&path).map_err(|failure| failure.error)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// A temporary file in `folder` that holds `bytes`, ready to be renamed.
/// The umask decides who may read it.
pub fn staged(folder: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file)
}
