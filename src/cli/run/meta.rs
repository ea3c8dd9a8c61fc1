//! `--meta`, which `run`, `bisect` and `import` share.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::runner::assignment;

#[derive(clap::Args)]
pub struct Meta {
    /// A fact to store as `meta.KEY`, such as commit=4f2a9c1. It may be repeated
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = entry)]
    entries: Vec<(String, String)>,
}

impl Meta {
    /// Entries for a bundle's environment. Of two with one key, the later one counts.
    pub fn facts(&self) -> BTreeMap<String, String> {
        self.entries.iter().map(|(key, value)| (format!("meta.{key}"), value.clone())).collect()
    }

    pub fn flags(&self) -> impl Iterator<Item = String> {
        self.entries.iter().map(|(key, value)| format!("--meta={key}={value}"))
    }
}

fn entry(text: &str) -> Result<(String, String)> {
    let (key, value) = assignment(text, "KEY=VALUE")?;
    let key = key.trim();
    ensure!(!key.is_empty(), "write it as KEY=VALUE");
    ensure!(!key.contains(','), "a key with a comma could not be used in a query");
    Ok((key.into(), value.trim().into()))
}
