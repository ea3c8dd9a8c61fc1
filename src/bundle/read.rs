//! Reading one bundle, and saying plainly what is wrong with a file that is none.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use charset_normalizer_rs::entity::NormalizerSettings;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::limits::{self, MAX_BYTES, MAX_RESULTS};
use super::{Bundle, Measurement, SCHEMA, TRACE_SUFFIX, secrets};
use crate::units;

/// A bundle with the text that it came from, which also holds the fields that we do not know.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub bundle: Bundle,
    pub json: String,
}

impl Document {
    pub fn parse(json: String) -> Result<Self> {
        Ok(Self { bundle: parse(&json)?, json })
    }

    pub fn new(bundle: Bundle) -> Result<Self> {
        Ok(Self { json: super::to_json(&bundle)?, bundle })
    }
}

pub fn read(path: &Path) -> Result<Bundle> {
    let parsed = read_text(path).and_then(|text| parse(&text));
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

/// Whether a file is a bundle of any schema, valid or not.
pub fn is_bundle(path: &Path) -> bool {
    read_text(path).is_ok_and(|text| serde_json::from_str::<Head>(&text).is_ok())
}

/// A file as text, if it is within the limit on size. The error does not name the file.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

/// The same without decoding, for a caller that may need only the file's hash.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    check_size(size)?;
    read_up_to_limit(file, size)
}

/// A stream as text, if it is within the limit on size.
pub fn read_limited(source: impl Read) -> Result<String> {
    Ok(decode(&read_up_to_limit(source, 0)?).into_owned())
}

fn read_up_to_limit(source: impl Read, expected_size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_size);
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len())?;
    Ok(bytes)
}

fn check_size(size: usize) -> Result<()> {
    ensure!(size <= MAX_BYTES, "it is over the limit of {}", units::size(MAX_BYTES as f64));
    Ok(())
}

/// Bytes as text: what a byte-order mark says, or UTF-8, or Windows-1252 as Excel saves it.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let settings = NormalizerSettings {
        include_encodings: ["utf-8", "utf-16le", "utf-16be", "windows-1252"]
            .map(String::from)
            .into(),
        // With no sample to guess a language from, the first encoding that fits is taken.
        steps: 1,
        chunk_size: 0,
        preemptive_behaviour: false,
        ..NormalizerSettings::default()
    };
    let matches =
        charset_normalizer_rs::from_bytes(bytes, Some(settings)).expect("the settings are valid");
    matches.get_best().and_then(|best| best.decoded_payload()).unwrap_or_default().to_owned().into()
}

/// A secret that the text holds in a wrapper is masked, so that no output can show it.
pub fn parse(text: &str) -> Result<Bundle> {
    ensure!(!text.trim().is_empty(), "it is empty");
    limits::check_shape(text)?;
    let masked = secrets::mask_bundle(text);
    let mut bundle: Bundle = serde_json::from_str(&masked).map_err(|error| explain(text, error))?;
    check_schema(bundle.schema.into())?;
    super::migrate::migrate(&mut bundle);
    limits::check(bundle.results.len(), MAX_RESULTS, "results")?;
    ensure!(!bundle.id.trim().is_empty(), "its id is empty");
    let mut ids = HashSet::with_capacity(bundle.results.len());
    let duplicate = bundle.results.iter().map(Measurement::id).find_map(|id| ids.replace(id));
    duplicate
        .map_or(Ok(bundle), |id| Err(anyhow!("it has a duplicate result, {}", id.escape_debug())))
}

/// What the bundles of every schema have.
#[derive(Deserialize)]
struct Head {
    schema: f64,
}

/// A later schema may have any shape, so its number is looked for before the shape is blamed.
fn explain(text: &str, error: serde_json::Error) -> anyhow::Error {
    match serde_json::from_str::<Head>(text).map(|head| check_schema(head.schema)) {
        Ok(Err(refusal)) => refusal,
        Ok(Ok(())) => anyhow!("it is not a valid bundle: {error}"),
        Err(head) if head.is_eof() => anyhow!("it is cut off at line {}", head.line()),
        Err(head) if head.is_syntax() => anyhow!("it is not valid JSON: {head}"),
        Err(_) if is_other_json(text) => OtherJson.into(),
        Err(head) => anyhow!("it is not a hipsight bundle: {head}"),
    }
}

/// The error for valid JSON that never was a bundle, such as the output of `diff`.
#[derive(Debug, thiserror::Error)]
#[error("it is not a hipsight bundle: it has neither a schema nor results")]
pub struct OtherJson;

fn is_other_json(text: &str) -> bool {
    match serde_json::from_str::<HashMap<String, IgnoredAny>>(text) {
        Ok(members) => !members.contains_key("schema") && !members.contains_key("results"),
        Err(_) => serde_json::from_str::<Vec<IgnoredAny>>(text).is_ok(),
    }
}

fn check_schema(schema: f64) -> Result<()> {
    ensure!(
        schema <= SCHEMA.into(),
        "it has schema {schema}, and this version reads up to {SCHEMA}: upgrade hipsight"
    );
    ensure!(schema >= 1.0, "there is no schema {schema}");
    Ok(())
}

/// The file that one of a bundle's `attachments` names. It must lie in a `.trace` folder beside the
/// bundle, links resolved, so that a stranger's bundle cannot put your files into a report.
pub fn attachment_path(bundle_path: &Path, name: &str) -> Result<PathBuf> {
    let outside = || format!("it is outside the bundle's {TRACE_SUFFIX} folder");
    let Some(Component::Normal(first)) = Path::new(name).components().next() else {
        return Err(anyhow!(outside()));
    };
    let folder = bundle_path.canonicalize()?.with_file_name("");
    let path = folder.join(name).canonicalize()?;
    let is_trace = first.to_string_lossy().ends_with(TRACE_SUFFIX);
    ensure!(is_trace && path.starts_with(folder.join(first)), outside());
    ensure!(path.is_file(), "it is not a file");
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_size_is_decoded_whole() {
        for count in [0, 1, 600_000] {
            let text = "1 µs\n".repeat(count);
            assert_eq!(decode(text.as_bytes()), text);
            assert_eq!(decode(&b"1 \xb5s\n".repeat(count)), text);
            let marked = format!("\u{feff}{text}");
            assert_eq!(decode(marked.as_bytes()), text);
            assert_eq!(
                decode(&Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes))),
                text
            );
        }
        assert_eq!(decode(&Vec::from_iter(0..=255)).chars().count(), 256);
    }
}
