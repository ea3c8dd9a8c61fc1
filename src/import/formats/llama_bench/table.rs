//! llama-bench's Markdown table, with the devices that it prints on standard error.

use super::{TOOL, Test, add_tests, set_build};
use crate::import::draft::Draft;
use crate::import::line::Line;
use crate::import::number::figure;
use crate::import::text::Text;

/// The names of the settings that the header shows.
fn header(line: &Line) -> Option<[&str; 1]> {
    line.fields(pattern!(r"^model size params backend (.*?) ?test t/s$"))
}

pub fn read(text: &Text) -> Vec<Draft> {
    let mut has_rows = false;
    let runs = text.lines.chunk_by(|line, next| {
        has_rows |= is_row(line);
        let starts =
            has_rows && (header(next).is_some() || next.is(pattern!(r"^ggml_\w+: (?:found|GGML)")));
        has_rows &= !starts;
        !starts
    });
    runs.filter_map(read_run).collect()
}

fn is_row(line: &Line) -> bool {
    line.is(pattern!(r" [\d.,]+ [GM]iB [\d.,]+ [BM]\b"))
}

fn read_run(lines: &[Line]) -> Option<Draft> {
    let start = lines.iter().rposition(|line| header(line).is_some())?;
    let [columns] = header(&lines[start])?;
    let columns = columns.to_lowercase();
    let columns: Vec<&str> = columns.split_whitespace().collect();
    let mut draft = Draft::new(TOOL);
    read_machine(lines, &mut draft);
    let mut tests = Vec::new();
    for line in lines[start..].iter().filter(|line| is_row(line)) {
        match read_row(line, &columns) {
            Some(test) => tests.push(test),
            None => draft.leave_out(line),
        }
    }
    add_tests(&mut tests, &mut draft);
    Some(draft)
}

/// Whether it is among the first lines that llama.cpp's other programs print.
pub fn is_banner(line: &Line) -> bool {
    line.is(pattern!(r"^ggml_\w+: (?:found|GGML)|^build ?: b?\d"))
}

/// The build and the devices, as any of llama.cpp's programs prints them.
pub fn read_machine(lines: &[Line], draft: &mut Draft) {
    let build = |line: &Line| {
        let commit_first = line.fields(pattern!(r"^build: (\w{7,}) \((\d+)\)"));
        let number_first =
            || line.whole_fields(pattern!(r"^build ?: b?(\d{1,6})(?: \(|-)(\w{7,})"));
        let [number, commit] =
            commit_first.map(|[commit, number]| [number, commit]).or_else(number_first)?;
        Some([number, commit].map(String::from))
    };
    lines.iter().find_map(build).inspect(|[number, commit]| set_build(draft, number, commit));
    let device = pattern!(
        r"^Device \d+: (.+?), (?:(gfx[0-9a-f]+)\b|compute capability)|^ggml_vulkan: \d+ = (.+?) \("
    );
    let devices: Vec<[&str; 3]> =
        lines.iter().filter_map(|line| line.whole_fields(device)).collect();
    let names =
        devices.iter().map(|[name, _, vulkan]| if name.is_empty() { *vulkan } else { *name });
    draft.set_gpus(&names.collect::<Vec<_>>());
    let arch = devices.first().map(|[_, arch, _]| *arch).filter(|arch| !arch.is_empty());
    draft.bundle.device.arch = arch.map(String::from);
}

fn read_row(line: &Line, columns: &[&str]) -> Option<Test> {
    // The deviation after the mean shows that the mean is whole. Its sign is often garbled.
    let row = pattern!(
        r"^(.+) \S+ [GM]iB \S+ [BM] (\S+) (.*?) ?((?:pp ?\d+\+)?(?:pp|tg) ?\d+)(?: @ d(\d+))? ([\d.,]+) \S+ \d"
    );
    let [model, backend, values, name, depth, mean] = line.fields(row)?;
    // Only the patterns of `-ot` can fall into several words.
    let mut values: Vec<String> = values.split_whitespace().map(String::from).collect();
    if let Some(place) = columns.iter().position(|column| *column == "ot") {
        let end = place + values.len().checked_sub(columns.len())?;
        let patterns = values.drain(place..=end).collect::<Vec<_>>().join("|");
        values.insert(place, patterns);
    }
    let depth = (!depth.is_empty()).then(|| ("depth".into(), depth.into()));
    (values.len() == columns.len()).then_some(Test {
        name: name.replace(' ', "").to_lowercase(),
        model: model.into(),
        backend: backend.into(),
        settings: columns.iter().map(ToString::to_string).zip(values).chain(depth).collect(),
        tokens_per_second: figure(mean)?,
    })
}
