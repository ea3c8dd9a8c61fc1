//! rccl-tests and nccl-tests. They print the same table, so they share a suite and can be compared.

use anyhow::Result;
use itertools::Itertools;

use super::Found;
use crate::bundle::{Measurement, Status};
use crate::catalog::Tool;
use crate::import::command::PLAIN_WORDS;
use crate::import::draft::{Draft, Quantity, without_figure};
use crate::import::line::Line;
use crate::import::number::{Unit, figure, figures};
use crate::import::text::Text;
use crate::units::MIB;

const SUITE: &str = "rccl-tests";

inventory::submit!(Tool { suite: SUITE, name: SUITE });

/// Below this size the bandwidth has few digits, or none, so the time is stored in its place.
const SMALLEST_FOR_BANDWIDTH: u64 = MIB as u64;

pub fn read(text: &Text, found: Found) -> Result<()> {
    let mut has_table = false;
    let runs = text.lines.chunk_by(|line, next| {
        has_table |= is_header(line);
        let starts = has_table && (is_banner(next) || is_header(next));
        has_table &= !starts;
        !starts
    });
    let runs = runs.filter(|run| run.iter().any(|line| is_header(line) || is_banner(line)));
    for (index, run) in runs.enumerate() {
        found(read_run(run, index, text))?;
    }
    Ok(())
}

fn is_banner(line: &Line) -> bool {
    line.is(pattern!(r"^nThread \d+ nGpus |^[rn]ccl-tests version |^Collective test starting: "))
}

fn is_header(line: &Line) -> bool {
    line.is(pattern!(r"^size count type .*time algbw busbw "))
}

fn read_run(lines: &[Line], index: usize, text: &Text) -> Draft {
    let is_rccl = lines
        .iter()
        .any(|line| line.is(pattern!(r"^rccl-tests[: ]|^RCCL version|^Rank .*\] AMD ")));
    let mut draft = Draft::new(if is_rccl { "rccl-tests" } else { "nccl-tests" });
    let mut case = read_machine(lines, &mut draft);
    let Some(header) = lines.iter().position(is_header) else { return draft };
    let end = lines.iter().rposition(|line| line.is(pattern!("^Out of bounds values")));
    let end = end.filter(|end| *end > header);
    let is_in_place_only =
        lines[..header].last().is_some_and(|line| line.is(pattern!("^in-place$")));
    let mut rows = read_rows(&lines[header..end.unwrap_or(lines.len())], &mut draft);
    rows.iter_mut().for_each(|row| row.is_in_place |= is_in_place_only);

    case.name = collective(lines, text, &rows).unwrap_or_else(|| {
        draft.note("The table does not name its collective. To name it, put the command above it, as in `$ all_gather_perf`.".into());
        // Two such tables may be of two collectives, and must not become rounds of one.
        let options = draft.options.insert(text.options.clone());
        options.insert("table".into(), (index + 1).to_string());
        "collective".into()
    });
    rows.iter().filter(|row| row.bytes > 0).for_each(|row| draft.add_sample(row.result(&case)));

    let errors = end.and_then(|end| lines[end].fields(pattern!(r": ([1-9]\d*) FAILED")));
    if let Some([count]) = errors {
        let check = Measurement { name: format!("{}_validation", case.name), ..case };
        draft.add(without_figure(
            check,
            Status::Failed,
            &format!("{count} results are out of bounds"),
        ));
    }
    if end.is_none() && lines.iter().any(is_banner) {
        draft.lacks(format!("The table at line {} ends before its summary.", lines[header].number));
    }
    draft
}

/// Gives `draft` the facts of the machines, and returns a case with their number as its params.
fn read_machine(lines: &[Line], draft: &mut Draft) -> Measurement {
    let field = |pattern| lines.iter().find_map(|line| line.whole_fields::<1>(pattern));
    field(pattern!(r"^[rn]ccl-tests:? version (\S+)"))
        .inspect(|[version]| draft.set_version(version));
    let library = field(pattern!(r"^[RN]CCL version[ :]+([\d.]+)"));
    library.inspect(|[version]| draft.set_fact("collectives.version", version));
    for (key, pattern) in [
        ("collectives.library", pattern!(r"^[rn]ccl-tests version .*ccl-library=(\d+)")),
        ("collectives.headers", pattern!(r"^[rn]ccl-tests version .*ccl-headers=(\d+)")),
    ] {
        field(pattern).inspect(|[version]| draft.set_fact(key, version));
    }
    if let Some([version]) = field(pattern!(r"^ROCm version ?: (\d+\.\d+\.\d+)")) {
        draft.set_platform("rocm");
        draft.bundle.runtime.version = Some(version.into());
    }
    let device = pattern!(r"^Rank \d+ (?:Group \d+ )?Pid \d+ on (\S+) device \d+ \[\S*\] ?(.*)$");
    let ranks: Vec<[&str; 2]> = lines.iter().filter_map(|line| line.whole_fields(device)).collect();
    let names: Vec<&str> =
        ranks.iter().map(|[_, name]| *name).filter(|name| !name.is_empty()).collect();
    draft.set_gpus(&names);
    let hosts: Vec<&str> = ranks.iter().map(|[host, _]| *host).unique().collect();

    let mut case = Measurement::new(SUITE, "");
    case.params.extend((!ranks.is_empty()).then(|| ("ranks".into(), ranks.len().into())));
    match hosts[..] {
        [] | ["localhost"] => {}
        [host] => draft.bundle.host = Some(host.into()),
        _ => case = case.with_param("nodes", hosts.len()),
    }
    case
}

/// Versions before 2025 do not print their name. Of those, only `all_reduce` can be told by its
/// figures: no other collective has a bus bandwidth above its algorithm bandwidth.
fn collective(lines: &[Line], text: &Text, rows: &[Row]) -> Option<String> {
    let program = pattern!(r"(\w+?)_perf\b");
    let stated = lines.iter().filter(|line| line.is(pattern!("^Collective test starting: ")));
    let stated = stated.map(|line| &line.flat).chain(text.options.get(PLAIN_WORDS));
    let named = stated.chain(text.options.values()).find_map(|words| program.captures(words));
    let is_all_reduce = || rows.iter().any(|row| row.bus_rate > 1.2 * row.algorithm_rate + 0.02);
    named
        .map(|found| found[1].to_lowercase())
        .or_else(|| is_all_reduce().then(|| "all_reduce".into()))
}

/// One half of a printed row: the figures either out of place or in place.
struct Row<'a> {
    bytes: u64,
    data_type: &'a str,
    operation: Option<&'a str>,
    root: Option<&'a str>,
    is_in_place: bool,
    time: f64,
    algorithm_rate: f64,
    bus_rate: f64,
    wrong_elements: f64,
}

fn read_rows<'a>(table: &'a [Line], draft: &mut Draft) -> Vec<Row<'a>> {
    let header = table[0].flat.to_lowercase();
    let columns: Vec<&str> = header.split(' ').collect();
    let mut rows = Vec::new();
    for line in table.iter().filter(|line| line.is(pattern!(r"^\d+ \d+(?: [a-z]|$)"))) {
        match Row::parse(line, &columns) {
            Some(halves) => rows.extend(halves),
            None => draft.leave_out(line),
        }
    }
    rows
}

impl<'a> Row<'a> {
    fn parse(line: &'a Line, columns: &[&str]) -> Option<Vec<Self>> {
        let mut cells = line.words();
        let place = |name: &str| columns.iter().position(|column| *column == name);
        // Early versions leave the operation of a collective without one blank.
        if let Some(place) = place("redop").filter(|place| *place <= cells.len())
            && !cells.get(place)?.starts_with(char::is_alphabetic)
        {
            cells.insert(place, "none");
        }
        let cell = |name: &str| cells.get(place(name)?).copied();
        let starts =
            columns.iter().positions(|column| ["time", "cputime"].contains(column)).collect_vec();
        let half = |&start: &usize| {
            let &[time, algorithm_rate, bus_rate, errors] = cells.get(start..start + 4)? else {
                return None;
            };
            let [time, algorithm_rate, bus_rate] = figures([time, algorithm_rate, bus_rate])?;
            // The column `error` of early versions is the largest deviation, which may be harmless.
            let is_count = columns.get(start + 3) == Some(&"#wrong");
            Some(Self {
                bytes: cells[0].parse().ok()?,
                data_type: cell("type")?,
                operation: cell("redop").filter(|operation| *operation != "none"),
                root: cell("root").filter(|root| *root != "-1"),
                is_in_place: Some(&start) != starts.first(),
                time,
                algorithm_rate,
                bus_rate,
                wrong_elements: figure(errors).filter(|_| is_count).unwrap_or(0.0),
            })
        };
        starts.iter().map(half).collect()
    }

    fn result(&self, case: &Measurement) -> Measurement {
        let mut case =
            case.clone().with_param("bytes", self.bytes).with_param("type", self.data_type);
        case = case.with_param("place", if self.is_in_place { "in" } else { "out" });
        case.params.extend(self.operation.map(|operation| ("op".into(), operation.into())));
        case.params.extend(self.root.map(|root| ("root".into(), root.into())));
        // One rank alone has no bus bandwidth.
        let (unit, value) = if self.bytes < SMALLEST_FOR_BANDWIDTH || self.bus_rate == 0.0 {
            case.name.push_str("_latency");
            (Unit::US, self.time)
        } else {
            (Unit::GB_PER_S, self.bus_rate)
        };
        let quantity = Quantity::new(case, unit).reduced_to("mean");
        if self.wrong_elements > 0.0 {
            quantity.failed(&format!("{} elements are wrong", self.wrong_elements))
        } else {
            quantity.measured(value)
        }
    }
}
