//! BabelStream (once GPU-STREAM), as text and as CSV. Each kernel's bandwidth is the peak over its
//! repetitions. `Init` and `Read` time the set-up, once, and are not results.

mod header;

use anyhow::Result;

use super::Found;
use crate::bundle::{Measurement, Status};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity, without_figure};
use crate::import::line::{Line, excerpt, groups};
use crate::import::number::{Unit, figure};
use crate::import::table::{Table, missing_line_end};
use crate::import::text::Text;
use header::{Header, Work, device, is_banner, version};

const SUITE: &str = "babelstream";
const TOOL: &str = "BabelStream";

inventory::submit!(Tool { suite: SUITE, name: TOOL });

const CSV_COLUMNS: [&str; 3] = ["function", "n_elements", "sizeof"];

pub fn read(text: &Text, found: Found) -> Result<()> {
    // Ranks that share a terminal all print their banners first, so a banner starts a run only
    // after one has ended.
    let mut has_results = false;
    let mut has_failed = false;
    let runs = text.lines.chunk_by(|line, next| {
        has_results |= is_results_header(line);
        has_failed |= line.is_fault();
        // CSV output has no banner.
        let starts = if is_banner(next) {
            has_results || has_failed
        } else {
            has_results && device(next).is_some()
        };
        if starts {
            has_results = false;
            has_failed = false;
        }
        !starts
    });
    let is_ours = |run: &&[Line]| run.iter().any(is_results_header) || version(run).is_some();
    runs.filter(is_ours).try_for_each(|run| found(read_run(run)?))
}

fn is_kernel(word: &str) -> bool {
    pattern!("^(?:Copy|Mul|Add|Triad|Dot|Nstream)$").is_match(word)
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
    let mut draft = Draft::new(TOOL);
    let mut run = Run { header: Header::read(lines, &mut draft)?, draft };
    run.read_text(lines);
    for span in Table::spans(lines, &CSV_COLUMNS) {
        run.read_csv(span)?;
    }
    let failure = pattern!("Validation failed|FAILED validation");
    if let Some(line) = lines.iter().find(|line| line.is(failure)) {
        let check = Measurement::new(SUITE, "validation");
        run.draft.add(without_figure(check, Status::Failed, &excerpt(&line.flat)));
    }
    // `--only Copy` asks for no other kernel.
    if !lines.iter().any(|line| line.is(pattern!(r"^(?:Running )+Copy \d+ times"))) {
        run.note_missing_kernels();
    }
    Ok(run.draft)
}

struct Run {
    header: Header,
    draft: Draft,
}

impl Run {
    fn add(&mut self, kernel: &str, unit: Unit, aggregate: &str, rate: f64) {
        let mut case = Measurement::new(SUITE, &kernel.to_ascii_lowercase());
        let Work { bytes, precision } = &self.header.work;
        case.params.extend(bytes.map(|bytes| ("bytes".into(), bytes.into())));
        case.params.extend(precision.as_deref().map(|word| ("precision".into(), word.into())));
        let result = Quantity::new(case, unit).reduced_to(aggregate).measured(rate);
        if self.header.is_interleaved {
            let sentence = "Several processes ran at once; their figures are samples of one round.";
            self.draft.note(sentence.into());
            self.draft.add_sample(result);
        } else {
            self.draft.add(result);
        }
    }

    fn read_text(&mut self, lines: &[Line]) {
        // From 10 TB/s on, the rate fills its column and touches the time.
        let row = pattern!(
            r"^([a-z]\w*) (?:(\d+(?:[.,]\d+)?(?:e\+\d+)?) |(\d{8,}\.\d{3}))\d+[.,e][\d.e-]*(?: [\d.,e-]+){0,2}$"
        );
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
                && (is_kernel(kernel) || line.words().len() == 5)
            {
                self.add(kernel, unit, "peak", rate);
            } else if unit.is_some()
                && is_kernel(line.words()[0])
                && line.is(pattern!(r"^\w+ (?:\d|inf|nan)"))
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
        let Some((column, is_peak, unit)) = rate_column else {
            self.draft.lacks(format!(
                "The table at line {} has no known bandwidth column.",
                span[0].number
            ));
            return Ok(());
        };
        for row in &table.rows {
            let kernel = table.cell(row, "function");
            if !is_kernel(kernel) {
                if table.number(row, "sizeof").is_ok() {
                    self.draft.leave_out(row.line);
                }
                continue;
            } else if table.may_be_cut(row, &[column, "n_elements"]) {
                self.draft.lacks(missing_line_end(row));
                continue;
            }
            self.header.work =
                csv_work(table.number(row, "n_elements")?, table.number(row, "sizeof")?);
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
        let count = if self.header.major_version.is_some_and(|major| major < 3) { 4 } else { 5 };
        let kernels = ["copy", "mul", "add", "triad", "dot"].into_iter().take(count);
        let missing: Vec<_> = kernels.filter(|kernel| !has(kernel)).collect();
        if has("copy") && !missing.is_empty() {
            self.draft.lacks(format!("BabelStream has no figure for {}.", missing.join(", ")));
        }
    }
}

fn csv_work(elements: f64, bytes_each: f64) -> Work {
    let precision = match bytes_each {
        2.0 => Some("half"),
        4.0 => Some("float"),
        8.0 => Some("double"),
        _ => None,
    };
    Work { bytes: Some((elements * bytes_each) as u64), precision: precision.map(String::from) }
}
