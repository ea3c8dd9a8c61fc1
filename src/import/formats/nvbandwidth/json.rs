//! What `nvbandwidth --json` prints.

use serde_json::Value;

use super::{Description, WAIVED, new_draft, whole_test};
use crate::import::draft::Draft;
use crate::import::json::{Object, list, number};
use crate::import::line::{excerpt, groups};

pub fn read(object: &Object) -> Draft {
    let root = &object.value["nvbandwidth"];
    let mut draft = new_draft();
    root["version"].as_str().inspect(|version| draft.set_version(version));
    root["Driver Version"].as_str().inspect(|version| draft.set_fact("driver.version", version));
    number(&root["CUDA Runtime Version"]).inspect(|number| draft.set_cuda_version(*number as u32));
    read_devices(list(&root["GPU Device list"]), &mut draft);
    for test in list(&root["testcases"]) {
        read_test(test, &mut draft);
    }
    if let Some(error) = root["error"].as_str() {
        draft.lacks(format!("nvbandwidth stopped with an error: {}", excerpt(error)));
    }
    if object.is_cut {
        let last = list(&root["testcases"]).last().and_then(|test| test["name"].as_str());
        draft.lacks(format!("The JSON is cut off after {}.", excerpt(last.unwrap_or("its start"))));
    }
    draft
}

fn read_devices(devices: &[Value], draft: &mut Draft) {
    let shape = pattern!(r"^\d+: (.+?)(?: \([0-9a-f:]+\))?(?:: \((.*)\))?$");
    let found = devices.iter().filter_map(|device| shape.captures(device.as_str()?));
    let (names, hosts): (Vec<_>, Vec<_>) = found.map(|found| groups::<2>(&found).into()).unzip();
    draft.set_gpus(&names);
    draft.bundle.host = hosts.first().filter(|host| !host.is_empty()).map(ToString::to_string);
}

fn read_test(test: &Value, draft: &mut Draft) {
    let Some(name) = test["name"].as_str().filter(|name| !name.is_empty()) else {
        return draft.lacks("A test without a name was left out.".into());
    };
    let status = test["status"].as_str().unwrap_or("unknown").trim();
    if status.eq_ignore_ascii_case("waived") {
        draft.add(whole_test(name).skipped(test["waiver_reason"].as_str().unwrap_or(WAIVED)));
    } else if !status.eq_ignore_ascii_case("passed") {
        let reason = format!("its status is {status}");
        draft.add(whole_test(name).failed(test["error"].as_str().unwrap_or(&reason)));
    } else if read_matrix(name, test, draft).is_none() {
        draft.lacks(format!("The matrix of {} was not understood.", excerpt(name)));
    }
}

fn read_matrix(name: &str, test: &Value, draft: &mut Draft) -> Option<()> {
    let mut description = Description::parse(name, test["bandwidth_description"].as_str()?)?;
    let rows = list(&test["bandwidth_matrix"]);
    let width = list(rows.first()?).len();
    // The three matrices of a two-way test come one under another, described as the last.
    let parts: &[_] = match description.part {
        Some("total") if rows.len() == 3 * width => &[Some("first"), Some("second"), Some("total")],
        part => &[part],
    };
    let is_cell = |cell: &Value| number(cell).is_some() || cell == "N/A";
    rows.iter()
        .all(|row| list(row).len() == width && list(row).iter().all(is_cell))
        .then_some(())?;
    for (part, matrix) in parts.iter().zip(rows.chunks(rows.len() / parts.len())) {
        description.part = *part;
        for (row, cells) in matrix.iter().enumerate() {
            for (column, cell) in list(cells).iter().enumerate() {
                let Some(value) = number(cell) else { continue };
                description.add_cell(name, [&row.to_string(), &column.to_string()], value, draft);
            }
        }
    }
    Some(())
}
