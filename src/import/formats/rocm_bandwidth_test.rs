//! rocm-bandwidth-test: the matrices of `-a` and `-A`, and the size sweeps of `-s`, `-d` and `-b`.
//!
//! Devices keep the tool's own numbers, in which the CPUs come first, because an excerpt has no
//! list of them and must still get the same ids.

use anyhow::Result;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::matrix::Matrix;
use crate::import::number::{Unit, binary_size, figures};
use crate::import::text::Text;
use crate::units::{self, KIB, MIB};

const TOOL: &str = "rocm-bandwidth-test";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// Where a sweep ends, unless `-m` or `-l` chose its sizes.
const LAST_SIZE: u64 = 512 * MIB as u64;

pub fn read(text: &Text, found: Found) -> Result<()> {
    let banner = pattern!(r"RocmBandwidthTest Version:");
    let is_ours = |line: &Line| {
        line.is(banner) || matrix_title(line).is_some() || is_sweep(line) || is_matrix_header(line)
    };
    text.runs(banner).filter(|run| run.iter().any(is_ours)).map(read_run).try_for_each(found)
}

/// Some versions spell it "Bdirectional". TransferBench has the same title, with brackets after it.
fn matrix_title(line: &Line) -> Option<[&str; 2]> {
    line.fields(pattern!(
        r"^\W*(Uni|Bi?)directional (?:copy )?(peak|average) bandwidth GB/s[^\[]*$"
    ))
}

fn is_matrix_header(line: &Line) -> bool {
    line.is(pattern!(r"^D/D(?: \d+)+$"))
}

/// A row of bandwidths. The matrices of access and distance hold whole numbers.
fn is_matrix_row(line: &Line) -> bool {
    line.is(pattern!(r"^\d{1,3}(?: N/A)*(?: \d+[.,]|$)"))
}

fn is_sweep(line: &Line) -> bool {
    line.is(pattern!(
        r"^Data Size Avg Time ?\(us\) Avg BW ?\(GB/s\) Min Time ?\(us\) Peak BW ?\(GB/s\)"
    ))
}

fn read_run(lines: &[Line]) -> Draft {
    let mut draft = Draft::new(TOOL);
    draft.set_platform("rocm");
    if let Some([version]) = lines[0].whole_fields(pattern!(r"RocmBandwidthTest Version: (\S+)")) {
        draft.set_version(version);
    }
    read_devices(lines, &mut draft);
    let command = lines.iter().find_map(|line| line.fields(pattern!(r"^Launch Command is: (.*)")));
    let command = command.map(|[command]| command);

    let is_heading = |line: &Line| {
        matrix_title(line).is_some()
            || line.is(pattern!(r"Benchmark Result|^Inter-Device|^Data Path"))
    };
    // A sweep's first banner may be missing, and then its source starts it.
    let mut awaits_source = false;
    let sections = lines.chunk_by(|line, next| {
        awaits_source |= line.is(pattern!("Benchmark Result"));
        let is_untitled = next.is(pattern!(r"Src \w+ Id:")) && !std::mem::take(&mut awaits_source);
        !is_heading(next) && !is_untitled
    });
    for section in sections {
        match matrix_title(&section[0]) {
            Some(title) => read_matrix(title, &section[1..], &mut draft),
            None => read_sweeps(section, command, &mut draft),
        }
        note_untitled_matrices(section, &mut draft);
    }
    let has = |name: &str| draft.bundle.results.iter().any(|result| result.name == name);
    if command.is_some_and(|command| command.contains("-a + ")) && !has("bidirectional") {
        draft.lacks("The bidirectional matrix is missing.".into());
    }
    if lines.iter().any(|line| line.is(pattern!(r"^Device Index:"))) && !draft.has_measurement() {
        draft.note("It is a listing of devices, as -e and -t print.".into());
    }
    draft
}

fn read_devices(lines: &[Line], draft: &mut Draft) {
    let mut gpus = Vec::new();
    for line in lines {
        let device = pattern!(r"^Device: (\d+), (.*?)((?:, GPU-\w+)?(?:, [\w:]+:\w+\.\w+)?)$");
        let Some([index, name, address]) = line.whole_fields(device) else { continue };
        // A card that libdrm does not know has no name.
        if name.is_empty() {
            continue;
        }
        draft.set_fact(&format!("device.{index}"), name);
        // Early versions give no address, which leaves the name to tell a CPU by.
        let cpu = pattern!(r"Intel|EPYC|Ryzen|Threadripper|Opteron|CPU|Processor|Eng Sample|POWER");
        if !address.is_empty() || (index != "0" && !cpu.is_match(name) && !is_socket(name, draft)) {
            gpus.push(name);
        }
    }
    draft.set_gpus(&gpus);
}

/// Device 0 is always a CPU, and so is any other of its name.
fn is_socket(name: &str, draft: &Draft) -> bool {
    draft.bundle.environment.get("device.0").is_some_and(|first| first == name)
}

fn direction(prefix: &str) -> &'static str {
    if prefix.eq_ignore_ascii_case("uni") { "unidirectional" } else { "bidirectional" }
}

fn read_matrix([prefix, statistic]: [&str; 2], lines: &[Line], draft: &mut Draft) {
    let (name, aggregate) = match statistic.eq_ignore_ascii_case("peak") {
        true => (direction(prefix).to_string(), "peak"),
        false => (format!("{}_mean", direction(prefix)), "mean"),
    };
    let mut tables = lines.chunk_by(|_, next| !is_matrix_header(next));
    let Some(table) = tables.find(|table| is_matrix_header(&table[0])) else {
        return draft.lacks(format!("The {name} matrix is missing."));
    };
    let columns = table[0].words()[1..].iter().map(ToString::to_string).collect();
    let mut matrix = Matrix::new(columns, 3..=6);
    for line in table.iter().filter(|line| is_matrix_row(line)) {
        if matrix.is_square() {
            break;
        }
        let words = line.words();
        for (to, rate) in matrix.row(words[0], &words[1..], line, draft) {
            let case = Measurement::new(TOOL, &name).with_param("from", words[0]);
            let quantity = Quantity::new(case.with_param("to", to), Unit::GB_PER_S);
            draft.add(quantity.reduced_to(aggregate).measured(rate));
        }
    }
    let missing = matrix.missing_rows().join(", ");
    if !missing.is_empty() {
        draft.lacks(format!("The {name} matrix has no row for device {missing}."));
    }
}

fn note_untitled_matrices(section: &[Line], draft: &mut Draft) {
    let tables = section.chunk_by(|_, next| !is_matrix_header(next));
    let titled = usize::from(matrix_title(&section[0]).is_some());
    for table in tables.filter(|table| is_matrix_header(&table[0])).skip(titled) {
        if table.iter().take(3).any(|line| is_matrix_row(line) && line.flat.contains('.')) {
            let number = table[0].number;
            draft.lacks(format!(
                "The matrix at line {number} has no title to say which way it copied."
            ));
        }
    }
}

fn read_sweeps(section: &[Line], command: Option<&str>, draft: &mut Draft) {
    let end = |pattern| {
        let [index, kind] = section.iter().find_map(|line| line.fields(pattern))?;
        Some(format!("{}{index}", kind.to_ascii_lowercase()))
    };
    let from = end(pattern!(r"Src \w+ Id: (\d+) Src \w+ Type: ([CG]pu)"));
    let to = end(pattern!(r"Dst \w+ Id: (\d+) Dst \w+ Type: ([CG]pu)"));
    let path = from.zip(to).map(|(from, to)| format!("{from}-{to}"));
    let stated = section[0].fields(pattern!(r"(Uni|Bi)directional Benchmark Result"));

    let Some(header) = section.iter().position(is_sweep) else {
        if section[0].is(pattern!("Benchmark Result")) {
            draft.lacks(format!("The sweep that starts at line {} is missing.", section[0].number));
        }
        return;
    };
    let mut largest = 0;
    for line in section[header..].iter().filter(|line| line.is(pattern!(r"^\d+ (?:Bytes|[KMG]B)")))
    {
        match SweepRow::parse(line) {
            Some(row) => {
                largest = largest.max(row.bytes);
                row.add(stated.map(|[prefix]| direction(prefix)), path.as_deref(), draft);
            }
            None => draft.leave_out(line),
        }
    }
    if command.is_some_and(|command| !pattern!(r" -[ml]").is_match(command)) && largest < LAST_SIZE
    {
        let largest = units::size(largest as f64);
        let last = units::size(LAST_SIZE as f64);
        draft.lacks(format!("A sweep ends at {largest}, before {last}."));
    }
}

struct SweepRow {
    bytes: u64,
    /// The mean time and rate, then the best time and rate.
    figures: [f64; 4],
}

impl SweepRow {
    fn parse(line: &Line) -> Option<Self> {
        let &[count, unit, mean_time, mean_rate, best_time, best_rate] = line.words().as_slice()
        else {
            return None;
        };
        let decimals = |word: &str| word.split_once(['.', ',']).map(|(_, digits)| digits.len());
        let is_whole = decimals(best_rate) >= decimals(mean_rate);
        let figures = figures([mean_time, mean_rate, best_time, best_rate]).filter(|_| is_whole)?;
        Some(Self { bytes: binary_size(count, unit)?, figures })
    }

    fn add(&self, direction: Option<&str>, path: Option<&str>, draft: &mut Draft) {
        let [mean_time, mean_rate, best_time, best_rate] = self.figures;
        // Early versions do not say which way they copied, but count both ways in the rate.
        let copies = best_rate * best_time * 1e3 / self.bytes as f64;
        let direction =
            direction.unwrap_or(if copies > 1.5 { "bidirectional" } else { "unidirectional" });
        // Below 1 KiB a rate is printed as 0.000 or little more, and the time is the finding.
        let (unit, results) = if self.bytes < KIB as u64 {
            (Unit::US, [("latency", "minimum", best_time), ("latency_mean", "mean", mean_time)])
        } else {
            (Unit::GB_PER_S, [("sweep", "peak", best_rate), ("sweep_mean", "mean", mean_rate)])
        };
        for (name, aggregate, value) in results {
            let mut case = Measurement::new(TOOL, &format!("{direction}_{name}"));
            case.params.extend(path.map(|path| ("path".into(), path.into())));
            let quantity = Quantity::new(case.with_param("bytes", self.bytes), unit);
            draft.add(quantity.reduced_to(aggregate).measured(value));
        }
    }
}
