//! The versions that a log prints around a tool's figures, such as `PyTorch version: 2.9.1`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::draft::Draft;
use super::line::Line;

/// A line is taken for a version's only if it is as short as one.
const LONGEST_LINE: usize = 200;
const MOST_NAMES: usize = 40;

/// Gives the runs of one stream the versions in its `lines` that their readers did not keep.
pub fn add(lines: &[Line], drafts: &mut [Draft]) {
    if drafts.is_empty() {
        return;
    }
    let mut printed: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, version) in lines.iter().filter_map(version) {
        if printed.len() < MOST_NAMES || printed.contains_key(&name) {
            printed.entry(name).or_default().push(version);
        }
    }
    let runs = drafts.len();
    for (name, versions) in printed {
        let distinct = versions.iter().unique().take(5).collect_vec();
        for (index, draft) in drafts.iter_mut().enumerate() {
            match versions.len() == runs {
                true => keep(&name, versions[index], draft),
                false if distinct.iter().any(|version| is_kept(version, draft)) => {}
                false => keep(&name, &distinct.iter().join(", "), draft),
            }
        }
    }
}

fn version(line: &Line) -> Option<(String, &str)> {
    let shape = pattern!(
        r"^([a-z][\w.+-]*(?: [a-z]+){0,2}?) version(?: is| ?[:=])? ?v?(\d+\.\d[\w.+~:-]*|[0-9a-f]{7,40})(?: \(.*\))?$"
    );
    let [name, version] = (line.flat.len() <= LONGEST_LINE).then(|| line.whole_fields(shape))??;
    Some((name.to_lowercase().replace(' ', "_"), version))
}

fn is_kept(version: &str, draft: &Draft) -> bool {
    let bundle = &draft.bundle;
    let mut kept = bundle.source.tool.iter().chain(bundle.environment.values());
    kept.any(|text| text.ends_with(version)) || bundle.runtime.version.as_deref() == Some(version)
}

fn keep(name: &str, version: &str, draft: &mut Draft) {
    let runtime = &mut draft.bundle.runtime;
    let is_release = name == "rocm" && !version.contains(',');
    if is_release && runtime.version.is_none() && runtime.platform.as_deref() != Some("cuda") {
        runtime.platform = Some(name.into());
        runtime.version = Some(version.split(['.', '-']).take(3).join("."));
    }
    if !is_kept(version, draft) {
        draft.set_fact(&format!("version.{name}"), version);
    }
}
