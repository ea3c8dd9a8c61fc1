//! Seeded properties of every reader: nothing panics or hangs, and a cut gives no wrong number.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use walkdir::WalkDir;

use super::{Contents, contents};
use crate::bundle::{self, Bundle, Measurement};

fn read(bytes: &[u8]) -> anyhow::Result<Vec<Bundle>> {
    Ok(match contents(&bundle::decode(bytes), &[])? {
        Contents::Bundle(document) => vec![document.bundle],
        Contents::Embedded(documents) => documents.into_iter().map(|own| own.bundle).collect(),
        Contents::Foreign(bundles) => bundles,
    })
}

fn samples_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = WalkDir::new(folder).sort_by_file_name().into_iter();
    let files = paths.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let samples = files.map(|path| (path.clone(), fs::read(path).unwrap()));
    let readable: Vec<_> = samples.filter(|(_, bytes)| read(bytes).is_ok()).collect();
    assert!(readable.len() >= 10);
    readable
}

fn fixtures() -> Vec<(PathBuf, Vec<u8>)> {
    samples_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/import/fixtures"))
}

fn same_or_unknown<T: PartialEq + Debug>(cut: &Option<T>, whole: &Option<T>, place: &str) {
    assert!(cut.is_none() || cut == whole, "{place}: {cut:?} for {whole:?}");
}

/// The id and unit, without what only the rest of a file can show: that it goes on with another
/// device, or which collective its figures fit.
fn identity(result: &Measurement) -> (String, Option<String>) {
    let mut result = result.clone();
    if result.suite == "babelstream" {
        result.params.remove("device");
    }
    (result.id().replace("/all_reduce", "/collective"), result.unit)
}

/// Whatever the start of a file gives, the whole file gives too, under the same id.
fn assert_part_of(start: &[u8], whole: &Bundle, place: &str) {
    let originals = whole.results.iter().into_group_map_by(|result| identity(result));
    for cut in read(start).unwrap_or_default() {
        same_or_unknown(&cut.device.name, &whole.device.name, place);
        same_or_unknown(&cut.runtime.version, &whole.runtime.version, place);
        same_or_unknown(&cut.started, &whole.started, place);
        for result in &cut.results {
            let mut same = originals.get(&identity(result)).into_iter().flatten();
            let is_start = |original: &&Measurement| {
                original.status == result.status
                    && original.rounds.concat().starts_with(&result.rounds.concat())
            };
            assert!(same.any(is_start), "{place} invents {result:?}");
        }
    }
}

fn check_cuts(path: &Path, bytes: &[u8], step: usize) {
    let whole = read(bytes).unwrap().remove(0);
    // A cut does its harm in or just after a number. Other places get a sample.
    let is_telling =
        |end: &usize| step > 1 || end.is_multiple_of(7) || bytes[end - 1].is_ascii_digit();
    for end in (0..bytes.len()).step_by(step).filter(is_telling) {
        assert_part_of(&bytes[..end], &whole, &format!("{} cut at {end}", path.display()));
    }
}

#[test]
fn no_cut_of_a_fixture_gives_a_wrong_number() {
    fixtures().iter().for_each(|(path, bytes)| check_cuts(path, bytes, 1));
}

#[test]
#[ignore = "needs the published samples, at $HIPSIGHT_SHARED or ../shared"]
fn no_cut_of_a_published_sample_gives_a_wrong_number() {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let shared = env::var_os("HIPSIGHT_SHARED").map_or(beside, PathBuf::from);
    let samples =
        ["outputs", "more-outputs", "pasted"].map(|folder| samples_in(&shared.join(folder)));
    // Cutting the larger ones takes minutes, and they have the layout of smaller ones.
    for (path, bytes) in samples.concat().into_iter().filter(|(_, bytes)| bytes.len() < 500_000) {
        check_cuts(&path, &bytes, bytes.len().div_ceil(20));
    }
}

/// Text that means something to some reader.
const FRAGMENTS: [&str; 24] = [
    "\n",
    "\r",
    "\t",
    " ",
    ",",
    ";",
    "\"",
    "{",
    "}",
    "[",
    "]",
    "|",
    "\0",
    "é",
    "٣",
    "\x1b[",
    "N/A",
    "NaN",
    "-1",
    "0",
    "1e999",
    "99999999999999999999999",
    "0: ",
    "> ",
];

/// A file is refused, or gives bundles that hipsight can read back.
fn assert_sound(bytes: &[u8]) {
    for imported in read(bytes).unwrap_or_default() {
        assert_eq!(bundle::parse(&bundle::to_json(&imported).unwrap()).unwrap(), imported);
    }
}

fn any_fixture() -> impl Strategy<Value = PathBuf> {
    select(fixtures().into_iter().map(|(path, _)| path).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn random_bytes_do_no_harm(bytes in prop::collection::vec(any::<u8>(), 0..400)) {
        assert_sound(&bytes);
    }

    #[test]
    fn a_damaged_file_does_no_harm(
        path in any_fixture(),
        edits in prop::collection::vec((any::<Index>(), 0..12usize, select(&FRAGMENTS[..])), 1..8),
    ) {
        let mut bytes = fs::read(path).unwrap();
        for (place, length, fragment) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), fragment.bytes());
        }
        assert_sound(&bytes);
    }

    #[test]
    fn lines_of_two_files_in_any_order_do_no_harm(
        paths in [any_fixture(), any_fixture()],
        picks in prop::collection::vec(any::<Index>(), 0..40),
    ) {
        let both = paths.map(|path| fs::read(path).unwrap()).concat();
        let lines: Vec<_> = both.split_inclusive(|byte| *byte == b'\n').collect();
        assert_sound(&picks.iter().map(|pick| *pick.get(&lines)).collect::<Vec<_>>().concat());
    }

    #[test]
    fn a_cut_log_with_a_prompt_after_it_gives_no_wrong_number(
        path in any_fixture(),
        end in any::<Index>(),
        ending in select(&["Killed\n", "me@node7:~$ \n", "\x1b[0m"][..]),
    ) {
        let bytes = fs::read(path).unwrap();
        let whole = read(&bytes).unwrap().remove(0);
        let cut = [&bytes[..end.index(bytes.len())], ending.as_bytes()].concat();
        let known: Vec<_> = whole.results.iter().flat_map(|result| result.rounds.concat()).collect();
        for result in read(&cut).unwrap_or_default().iter().flat_map(|cut| &cut.results) {
            let is_known = result.rounds.concat().iter().all(|sample| known.contains(sample));
            prop_assert!(is_known, "{result:?}");
        }
    }
}

/// A reader that went back over its input would take minutes on these.
#[test]
fn long_runs_of_one_thing_end() {
    for fragment in FRAGMENTS.iter().chain(&["{\"a\":", "\"\\", "0 1.00\n", "D/D 0\n", "Test 1:\n"])
    {
        assert!(read(fragment.repeat(20_000).as_bytes()).is_err());
    }
}
