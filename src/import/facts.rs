//! What the user says about a file's run, and the id that follows from a bundle's contents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use crate::bundle::{self, Bundle, Runtime};

/// Facts for the files that do not state them.
#[derive(Default, PartialEq)]
pub struct Facts {
    pub device_name: Option<String>,
    pub partition: Option<String>,
    pub runtime: Runtime,
    pub label: Option<String>,
    pub date: Option<DateTime<Utc>>,
    pub source: Option<String>,
    /// Entries for the environment, from `--meta`.
    pub meta: BTreeMap<String, String>,
}

impl Facts {
    /// Fills in what `bundle` leaves unknown. Returns a warning for each fact that it contradicts.
    pub fn fill(&self, bundle: &mut Bundle) -> Vec<String> {
        let Bundle { device, runtime, started, .. } = bundle;
        // OpenCL calls a card by its architecture, and libdrm has one name for all that it lacks.
        let is_vague = |name: &String| pattern!("^gfx|^AMD Radeon Graphics$").is_match(name);
        if self.device_name.is_some() && device.name.as_ref().is_some_and(is_vague) {
            device.name = None;
        }
        let platform = fill("--runtime", &mut runtime.platform, &self.runtime.platform);
        let warnings = [
            fill("--device-name", &mut device.name, &self.device_name),
            platform.or_else(|| fill("--runtime", &mut runtime.version, &self.runtime.version)),
            fill("--date", started, &self.date),
        ];
        device.partition.clone_from(&self.partition);
        if let Some(heading) = self.label.clone().and_then(|label| bundle.label.replace(label)) {
            bundle.environment.insert("meta.heading".into(), heading);
        }
        bundle.source.url.clone_from(&self.source);
        bundle.environment.extend(self.meta.clone());
        name(bundle);
        warnings.into_iter().flatten().collect()
    }
}

fn fill<T>(flag: &str, stated: &mut Option<T>, given: &Option<T>) -> Option<String>
where
    T: Clone + PartialEq + std::fmt::Debug,
{
    let given = given.as_ref()?;
    let stated = stated.get_or_insert_with(|| given.clone());
    (stated != given).then(|| format!("{flag} is not used, because the file says {stated:?}."))
}

/// The value of `--runtime`: a platform, a version, or both.
pub fn parse_runtime(text: &str) -> Result<Runtime> {
    const FORM: &str = "write it as rocm-6.3.1, cuda-12.4, or the version alone";
    let found = pattern!(r"^(rocm|hip|cuda)?[-=:/ ]*v?(\d[\w.+~ -]*)?$").captures(text.trim());
    let [platform, version] = super::line::groups(&found.context(FORM)?);
    let known = |part: &str| (!part.is_empty()).then(|| part.to_string());
    let platform = known(&platform.to_ascii_lowercase().replace("hip", "rocm"));
    ensure!(platform.is_some() || !version.is_empty(), FORM);
    Ok(Runtime { platform, version: known(version), ..Runtime::default() })
}

/// Labels the runs of a file that are named by no heading: `new.log`, `rocm7/bench.log` or `log#2`.
/// A pipe has no name to give.
pub fn label_by_file(bundles: &mut [Bundle], file: &Path) {
    if !file.is_file() || file.starts_with("/dev") {
        return;
    }
    let folders = if file.is_absolute() { 0 } else { 1 };
    let parts = file.iter().filter(|part| *part != "." && *part != "..").collect::<Vec<_>>();
    let short: PathBuf = parts[parts.len().saturating_sub(folders + 1)..].iter().collect();
    let is_alone = bundles.len() == 1;
    for (bundle, number) in bundles.iter_mut().zip(1..).filter(|(it, _)| it.label.is_none()) {
        let place = if is_alone { String::new() } else { format!("#{number}") };
        bundle.label = Some(format!("{}{place}", short.display()));
        name(bundle);
    }
}

/// Gives `bundle` an id made from its contents, so that a second import is seen to be the first.
pub fn name(bundle: &mut Bundle) {
    bundle.id.clear();
    let hash = content_hash(bundle);
    let subject = bundle.device.name.as_ref().or(bundle.source.tool.as_ref());
    let id = bundle::new_id(bundle.started, subject.map_or("", String::as_str), &hash);
    // Most files have no date to keep their ids apart, so the hash is longer than a run's.
    bundle.id = format!("{id}{:02x}{:02x}", hash[0], hash[1]);
}

pub fn content_hash(bundle: &Bundle) -> [u8; 32] {
    Sha256::digest(serde_json::to_vec(bundle).expect("a bundle's keys are strings")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runtime_is_a_platform_a_version_or_both() {
        for text in ["rocm-6.3.1", "ROCm 6.3.1", "rocm=6.3.1", "rocm6.3.1"] {
            let Runtime { platform, version, .. } = parse_runtime(text).unwrap();
            assert_eq!((platform.as_deref(), version.as_deref()), (Some("rocm"), Some("6.3.1")));
        }
        assert_eq!(parse_runtime("6.3").unwrap().platform, None);
        assert_eq!(parse_runtime("cuda").unwrap().version, None);
        assert!(parse_runtime("").is_err() && parse_runtime("vulkan 1.3").is_err());
    }
}
