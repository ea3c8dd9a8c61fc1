//! Reading one bundle.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Bundle, SCHEMA};

pub fn read(path: &Path) -> Result<Bundle> {
    let parsed = fs::read(path).map_err(Into::into).and_then(|bytes| parse(&decode(&bytes)));
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

/// Bytes as text: UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn parse(text: &str) -> Result<Bundle> {
    let bundle: Bundle = serde_json::from_str(text)?;
    ensure!(bundle.schema <= SCHEMA, "it has schema {}: upgrade hipsight", bundle.schema);
    Ok(bundle)
}
