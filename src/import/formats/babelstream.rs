//! BabelStream (once GPU-STREAM), as text and as CSV. Each kernel's bandwidth is the peak over its
//! repetitions. `Init` and `Read` time the set-up, once, and are not results.

use anyhow::{Result, ensure};

use crate::bundle::{Measurement, Status};
use crate::import::draft::{Draft, Quantity, excerpt, without_figure};
use crate::import::number::{Unit, figure};
use crate::import::table::{Table, unended};
use crate::import::text::{Line, Text, groups};

const SUITE: &str = "babelstream";
const CSV_COLUMNS: [&str; 3] = ["function", "n_elements", "sizeof"];

pub fn read(text: &Text) -> Result<Vec<Draft>> {
    // Ranks that share a terminal all print their banners first, so a run starts only at a banner
    // that follows results.
    let mut has_results = false;
    let runs = text.lines.chunk_by(|line, next| {
        has_results |= is_results_header(line);
        let starts = has_results && (is_banner(next) || device(next).is_some());
        has_results &= !starts;
        !starts
    });
    let is_ours = |line: &Line| is_banner(line) || is_results_header(line);
    runs.filter(|run| run.iter().any(is_ours)).map(read_run).collect()
}

fn is_banner(line: &Line) -> bool {
    line.is(pattern!(r"^(?:BabelStream|GPU-STREAM)(?: Fortran)?$"))
}

fn device(line: &Line) -> Option<[&str; 2]> {
    line.whole_fields(pattern!(r"^Using (\S+) device:? (.+?)(?: \(compute_units=\d+\))?$"))
}

/// The unit of size in the header of the text table.
fn text_header(line: &Line) -> Option<[&str; 1]> {
    line.fields(pattern!(r"^Function (\w+)/s(?:ec)? ?Min"))
}

fn is_results_header(line: &Line) -> bool {
    text_header(line).is_some()
        || line.is(pattern!(r"^Running triad \d+ times"))
        || !Table::spans(std::slice::from_ref(line), &CSV_COLUMNS).is_empty()
}

fn read_run(lines: &[Line]) -> Result<Draft> {
    let mut run = Run::new(lines)?;
    run.read_text(lines);
    for span in Table::spans(lines, &CSV_COLUMNS) {
        run.read_csv(span)?;
    }
    if let Some(line) =
        lines.iter().find(|line| line.is(pattern!("Validation failed|FAILED validation")))
    {
        let check = Measurement::new(SUITE, "validation");
        run.draft.add(without_figure(check, Status::Failed, &excerpt(&line.flat)));
    }
    run.note_missing_kernels();
    Ok(run.draft)
}

struct Run {
    draft: Draft,
    version: Option<f64>,
    precision: Option<String>,
    /// The size of one array.
    bytes: Option<u64>,
    /// Several processes wrote at once, so their tables are not independent rounds.
    is_interleaved: bool,
}

/// The one value that the lines give for `what`, however many ranks print it.
fn agreed<'a, const N: usize>(
    what: &str,
    lines: &'a [Line],
    fields: impl Fn(&'a Line) -> Option<[&'a str; N]>,
) -> Result<Option<[&'a str; N]>> {
    let mut values = lines.iter().filter_map(|line| Some((line.number, fields(line)?)));
    let Some((number, first)) = values.next() else { return Ok(None) };
    for (other, value) in values {
        ensure!(
            value == first,
            "lines {number} and {other} name different {what}, and the tables after them could \
             belong to either; save each run to a file of its own"
        );
    }
    Ok(Some(first))
}

impl Run {
    fn new(lines: &[Line]) -> Result<Self> {
        // A run that died before its table leaves a header that is no part of this one.
        let tables = lines.iter().filter(|line| is_results_header(line)).count();
        let last_banner = lines.iter().rposition(is_banner).unwrap_or(0);
        let header = if tables > 1 { lines } else { &lines[last_banner..] };
        let field = |what, pattern| agreed(what, header, |line| line.whole_fields(pattern));

        let mut draft = Draft::new("BabelStream");
        let version = header.iter().skip_while(|line| !is_banner(line)).nth(1);
        let version = version.and_then(|line| line.whole_fields(pattern!(r"^Version: (\S+)")));
        version.inspect(|[version]| draft.set_version(version));
        let version = version.and_then(|[version]| figure(version.split('.').next()?));
        if let Some([model]) = field("implementations", pattern!("^Implementation: (.+)"))? {
            draft.set_fact("babelstream.implementation", model);
        }
        if let Some([api, name]) = agreed("devices", header, device)? {
            let driver = field("drivers", pattern!("^(?:CUDA )?Driver: (.+)"))?;
            set_device(&mut draft, api, name, driver.map(|[driver]| driver));
        }
        let precision = field("precisions", pattern!(r"^Precision: (\w+)"))?;
        let size = pattern!(r"^Array size(?: \(per rank\))?: ([\d.,]+) ?([KMGT]i?B)");
        let size = agreed("array sizes", header, |line| line.fields(size))?;
        let starts = header.iter().filter(|line| is_banner(line)).count();
        let devices = header.iter().filter_map(device).count();
        Ok(Self {
            draft,
            version,
            precision: precision.map(|[word]| word.to_ascii_lowercase()),
            bytes: size.and_then(|[count, unit]| array_bytes(count, unit, version)),
            is_interleaved: starts.max(devices) > 1,
        })
    }

    fn add(&mut self, kernel: &str, unit: Unit, aggregate: &str, rate: f64) {
        let mut case = Measurement::new(SUITE, &kernel.to_ascii_lowercase());
        case.params.extend(self.bytes.map(|bytes| ("bytes".into(), bytes.into())));
        case.params.extend(self.precision.as_deref().map(|word| ("precision".into(), word.into())));
        let result = Quantity::new(case, unit).reduced_to(aggregate).measured(rate);
        if self.is_interleaved {
            let sentence = "Several processes ran at once; their figures are samples of one round.";
            self.draft.note(sentence.into());
            self.draft.add_sample(result);
        } else {
            self.draft.add(result);
        }
    }

    fn read_text(&mut self, lines: &[Line]) {
        // From 10 TB/s on, the rate fills its column and touches the time.
        let row =
            pattern!(r"^([a-z]\w*) (?:(\d+[.,]\d+) |(\d{8,}\.\d{3}))\d+[.,]\d*(?: [\d.,]+){0,2}$");
        let triad_only = pattern!(r"^Bandwidth \((\w+)/s\): (\d+[.,]\d{3})$");
        let mut unit = None;
        let mut is_triad_only = false;
        for line in lines {
            is_triad_only |= line.is(pattern!("^Running triad"));
            if let Some([size]) = text_header(line) {
                unit = Unit::per_second(size);
            } else if let Some([size, rate]) = line.fields(triad_only).filter(|_| is_triad_only)
                && let Some((unit, rate)) = Unit::per_second(size).zip(figure(rate))
            {
                self.add("triad_only", unit, "mean", rate);
            } else if let Some((unit, [kernel, apart, touching])) = unit.zip(line.fields(row))
                && let Some(rate) = figure(apart).or(figure(touching))
                && (line.is_last || line.words().len() >= 4)
            {
                self.add(kernel, unit, "peak", rate);
            } else if unit.is_some() && line.is(pattern!(r"^(?:Copy|Mul|Add|Triad|Dot|Nstream) \d"))
            {
                self.draft.leave_out(line);
            }
        }
    }

    fn read_csv(&mut self, span: &[Line]) -> Result<()> {
        let table = Table::read(span, &CSV_COLUMNS, &mut self.draft)?;
        let rate_column = table.header.iter().find_map(|column| {
            let [max, size] = groups(&pattern!(r"^(max_)?(\w+)_per_sec$").captures(column)?);
            Some((column, !max.is_empty(), Unit::per_second(size)?))
        });
        let Some((column, is_peak, unit)) = rate_column else { return Ok(()) };
        for row in &table.rows {
            let kernel = table.cell(row, "function");
            if !pattern!("^(?:Copy|Mul|Add|Triad|Dot|Nstream|Read|Write)$").is_match(kernel) {
                continue;
            } else if table.may_be_cut(row, &[column, "n_elements"]) {
                self.draft.lacks(unended(row));
                continue;
            }
            let size = table.number(row, "sizeof")?;
            self.bytes = Some((table.number(row, "n_elements")? * size) as u64);
            let precisions = [(2.0, "half"), (4.0, "float"), (8.0, "double")];
            self.precision =
                precisions.iter().find(|(n, _)| *n == size).map(|(_, p)| p.to_string());
            let (kernel, aggregate) =
                if is_peak { (kernel, "peak") } else { ("triad_only", "mean") };
            self.add(kernel, unit, aggregate, table.number(row, column)?);
        }
        Ok(())
    }

    fn note_missing_kernels(&mut self) {
        let results = &self.draft.bundle.results;
        let has = |kernel: &str| results.iter().any(|result| result.name == kernel);
        // Dot came with version 3.
        let count = if self.version.is_some_and(|version| version < 3.0) { 4 } else { 5 };
        let kernels = ["copy", "mul", "add", "triad", "dot"].into_iter().take(count);
        let missing: Vec<_> = kernels.filter(|kernel| !has(kernel)).collect();
        if has("copy") && !missing.is_empty() {
            self.draft.lacks(format!("BabelStream has no figure for {}.", missing.join(", ")));
        }
    }
}

fn set_device(draft: &mut Draft, api: &str, name: &str, driver: Option<&str>) {
    draft.bundle.device.name = Some(name.into());
    draft.bundle.device.arch =
        pattern!("^gfx[0-9a-f]+").find(name).map(|arch| arch.as_str().into());
    let Some(driver) = driver else { return };
    // Early HIP builds say CUDA, and driver 4: only a number of the right shape is a version.
    match (api.to_ascii_lowercase().as_str(), driver.parse::<u32>()) {
        ("cuda", Ok(number @ 5000..100_000)) => draft.set_cuda_version(number),
        ("hip", Ok(number @ 40_000_000..)) => {
            let (major, minor) = (number / 10_000_000, number / 100_000 % 100);
            draft.bundle.runtime.platform = Some("rocm".into());
            draft.bundle.runtime.version = Some(format!("{major}.{minor}.{}", number % 100_000));
        }
        _ => draft.set_fact("driver.version", driver),
    }
}

/// The text rounds a size to one decimal. A power of two that rounds to it is the size meant.
fn array_bytes(count: &str, unit: &str, version: Option<f64>) -> Option<u64> {
    // Before version 2, MB meant MiB.
    let unit = if version.is_some_and(|version| version < 2.0) { "MiB" } else { unit };
    let bytes_each = Unit::per_second(unit)?.convert(1e9);
    let printed = figure(count)? * bytes_each;
    let power = printed.log2().round().exp2();
    let is_power = (power - printed).abs() <= 0.05 * bytes_each;
    Some(if is_power { power } else { printed.round() } as u64)
}
