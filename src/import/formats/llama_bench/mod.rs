//! llama.cpp's llama-bench, as its Markdown table, JSON, JSON lines and CSV. All give the same ids.

mod records;
mod table;

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Instances, Quantity, TOKENS_PER_S};
use crate::import::text::Text;
pub use records::is_ours;
pub use table::{is_banner, read_machine};

const TOOL: &str = "llama-bench";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// Each setting's name in JSON and CSV, its name in the table, and its defaults in any version.
/// The number of threads has none here, because its default depends on the machine.
const SETTINGS: [(&str, &str, &[&str]); 28] = [
    ("n_batch", "n_batch", &["2048"]),
    ("n_ubatch", "n_ubatch", &["512"]),
    ("n_threads", "threads", &[]),
    ("cpu_mask", "cpu_mask", &["0x0"]),
    ("cpu_strict", "cpu_strict", &["0"]),
    ("poll", "poll", &["50"]),
    ("type_k", "type_k", &["f16"]),
    ("type_v", "type_v", &["f16"]),
    ("n_gpu_layers", "ngl", &["99", "999", "-1"]),
    ("n_cpu_moe", "n_cpu_moe", &["0"]),
    ("split_mode", "sm", &["layer"]),
    ("main_gpu", "main_gpu", &["0"]),
    ("no_kv_offload", "nkvo", &["0"]),
    ("flash_attn", "fa", &["0", "-1"]),
    ("devices", "dev", &["auto"]),
    ("tensor_split", "ts", &["0.00", "0"]),
    ("tensor_buft_overrides", "ot", &["none"]),
    ("use_mmap", "mmap", &["1"]),
    ("use_direct_io", "dio", &["0"]),
    ("load_mode", "lm", &["auto", "mmap"]),
    ("lazy_mode", "lazy_mode", &["auto"]),
    ("embeddings", "embd", &["0"]),
    ("no_op_offload", "nopo", &["0"]),
    ("no_host", "noh", &["0"]),
    ("repack", "repack", &["1"]),
    ("fit_target", "fitt", &["0"]),
    ("fit_min_ctx", "fitc", &["0"]),
    ("n_depth", "depth", &["0"]),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let drafts = table::read(text).into_iter().chain(records::from_json(text));
    drafts.chain(records::from_csv(text)?).try_for_each(found)
}

/// One row of any of the formats.
struct Test {
    /// Such as `pp512`, `tg128` or `pp512+tg128`.
    name: String,
    model: String,
    backend: String,
    /// By their names in the table.
    settings: BTreeMap<String, String>,
    /// The mean over the repetitions, which is all that the table and the CSV give.
    tokens_per_second: f64,
}

impl Test {
    /// `--load-mode` has replaced `--mmap` and `--direct-io`. The older spelling keeps ids the same.
    fn respell_load_mode(&mut self) {
        let older: &[&str] = match self.settings.get("lm").map(String::as_str) {
            Some("none") => &["mmap=0"],
            Some("dio") => &["mmap=0", "dio=1"],
            _ => return,
        };
        self.settings.remove("lm");
        let older = older.iter().filter_map(|setting| setting.split_once('='));
        self.settings.extend(older.map(|(name, value)| (name.into(), value.into())));
    }
}

/// A build is known by its number, and a fork or a branch by its commit.
fn set_build(draft: &mut Draft, number: &str, commit: &str) {
    draft.set_version(&format!("b{number}"));
    if !commit.is_empty() {
        draft.set_fact("version.llama.cpp", commit);
    }
}

/// The table shows a setting only if it was changed, and JSON shows all. So a setting is a param
/// where it is not at its default, or where it tells two rows apart, and otherwise a fact.
fn add_tests(tests: &mut [Test], draft: &mut Draft) {
    tests.iter_mut().for_each(Test::respell_load_mode);
    let tests = &*tests;
    let is_usual = |name: &str, value: &str| {
        let known = SETTINGS.iter().find(|(_, short, _)| *short == name);
        known.is_some_and(|(.., defaults)| defaults.is_empty() || defaults.contains(&value))
    };
    let mut usual_values: HashMap<&str, HashSet<&str>> = HashMap::new();
    for (name, value) in tests.iter().flat_map(|test| &test.settings) {
        usual_values
            .entry(name)
            .or_default()
            .extend(is_usual(name, value).then_some(value.as_str()));
    }
    let mut instances = Instances::default();
    for test in tests {
        let mut case = Measurement::new(TOOL, &test.name).with_param("model", test.model.as_str());
        for (name, value) in &test.settings {
            if is_usual(name, value) && usual_values[name.as_str()].len() == 1 {
                draft.set_setting(name, value);
            } else {
                case = case.with_param(name, value.as_str());
            }
        }
        if !test.backend.is_empty() {
            draft.set_setting("backend", &test.backend);
        }
        if let Some(platform) = pattern!("rocm|cuda").find(&test.backend) {
            draft.set_platform(platform.as_str());
        }
        let rate = Quantity::new(instances.number(case), TOKENS_PER_S).reduced_to("mean");
        draft.add(rate.measured(test.tokens_per_second));
    }
}
