//! The addresses of the site's files. People share them, so none may ever change.

use xxhash_rust::xxh3::xxh3_64;

use crate::bundle::{self, Bundle, SourceKind};
use crate::store::series::{DeviceIdentity, SeriesKey};

pub const OVERVIEW: &str = "index.html";
pub const HISTORY: &str = "history.html";
pub const DEVICES: &str = "devices.html";
pub const VERSIONS: &str = "versions.html";
pub const FLEET: &str = "fleet.html";
pub const COMPARE: &str = "compare.html";
pub const FEED: &str = "feed.xml";
pub const CHANGES: &str = "changes.json";
pub const PROBLEMS: &str = "problems.json";
/// The folder of each run's own files.
pub const RUNS: &str = "runs";

/// Marks a page as ours.
pub const GENERATOR: &str = r#"<meta name="generator" content="hipsight">"#;

/// A file name for an id. An id that is a safe name already is kept, so that links can be guessed.
pub fn slug(id: &str) -> String {
    let is_safe = id.len() <= 100
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_safe && !id.is_empty() { id.into() } else { hashed_slug(id, id) }
}

/// The first words of `text`, and a hash of `key`. Its dot keeps it apart from every kept id.
pub fn hashed_slug(text: &str, key: &str) -> String {
    format!("{}.{:012x}", bundle::slug(text), xxh3_64(key.as_bytes()) >> 16)
}

/// The stem of a series' files. `name` gives its readable part.
pub fn series_slug(name: &str, series: &SeriesKey) -> String {
    let SeriesKey { host, device, pci_address, program } = series;
    let device = device_key(device);
    let key = format!(
        "Some(Series {{ host: {host:?}, device: {device}, pci_address: {pci_address:?} }})"
    );
    hashed_slug(name, &(key + &program_key(program)))
}

/// The file name of a page of a history, counted from zero.
pub fn history_file(series_slug: &str, page: usize) -> String {
    if page == 0 { format!("{series_slug}.html") } else { format!("{series_slug}-{page}.html") }
}

pub fn history(series_slug: &str, page: usize) -> String {
    format!("history/{}", history_file(series_slug, page))
}

/// The page of the versions that the device of `run` has run. `name` gives its readable part.
pub fn versions(name: &str, run: &Bundle) -> String {
    let source = match run.source.kind {
        SourceKind::Measured => "Measured",
        SourceKind::Simulated => "Simulated",
        SourceKind::Imported => "Imported",
    };
    let device = device_key(&DeviceIdentity::of(&run.device));
    let key = format!("({source}, {device}, {:?})", run.runtime.platform);
    format!("versions/{}.html", hashed_slug(name, &(key + &program_key(&run.run.identity()))))
}

// The keys are hashed into addresses. Their words and punctuation are fixed, whatever the types
// come to be called.

fn device_key(device: &DeviceIdentity) -> String {
    let DeviceIdentity { name, arch, compute_units, partition } = device;
    format!(
        "DeviceIdentity {{ name: {name:?}, arch: {arch:?}, compute_units: {compute_units:?}, \
         partition: {partition:?} }}"
    )
}

/// Empty for the suites.
fn program_key(program: &[String]) -> String {
    program.iter().map(|word| format!(" {word:?}")).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::bundle::Device;

    fn h100() -> Bundle {
        let device = Device {
            name: Some("NVIDIA H100 80GB HBM3".into()),
            arch: Some("sm_90".into()),
            compute_units: Some(132),
            pci_address: Some("0000:00:06.0".into()),
            ..Device::default()
        };
        Bundle { host: Some("vm".into()), device, ..Bundle::default() }
    }

    fn history_of(run: &Bundle) -> String {
        history(&series_slug("vm, NVIDIA H100 80GB HBM3", &SeriesKey::of(run).unwrap()), 0)
    }

    #[test]
    fn a_history_has_the_address_that_release_1_gave_it() {
        assert_eq!(history_of(&h100()), "history/vm-h100-80gb.e3766aaba407.html");
    }

    #[test]
    fn a_page_of_versions_has_the_address_that_release_1_gave_it() {
        let mut run = Bundle::default();
        run.source.kind = SourceKind::Simulated;
        run.runtime.platform = Some("rocm".into());
        run.device = Device {
            name: Some("AMD gfx942".into()),
            arch: Some("gfx942".into()),
            compute_units: Some(320),
            ..Device::default()
        };
        assert_eq!(versions("AMD gfx942", &run), "versions/gfx942.ff19f177212c.html");
    }

    #[test]
    fn each_program_has_addresses_of_its_own() {
        let runs = [&[][..], &["a", "b"], &["a b"]].map(|words| {
            let mut run = h100();
            run.run.program = words.iter().map(|&word| word.into()).collect();
            run
        });
        assert!(runs.iter().map(history_of).all_unique());
        assert!(runs.iter().map(|run| versions("", run)).all_unique());
    }

    #[test]
    fn no_id_names_a_file_in_another_folder_or_another_run() {
        assert_eq!(slug("20261225T101500Z-mi300x-3f9a1c"), "20261225T101500Z-mi300x-3f9a1c");
        let slugs = ["../x", "/x", "x.", "x?", &"x".repeat(300)].map(slug);
        assert!(
            slugs
                .iter()
                .all(|slug| slug.starts_with('x') && !slug.contains('/') && slug.len() < 60)
        );
        assert!(slugs.iter().all_unique());
    }
}
