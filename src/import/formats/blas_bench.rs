//! hipblaslt-bench and rocblas-bench, which print a CSV header and a row for each problem. The
//! columns before the first figure describe the problem.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Found;
use crate::bundle::{Measurement, Status};
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity, without_figure};
use crate::import::line::{Line, groups};
use crate::import::number::Unit;
use crate::import::table::{Row, Table, missing_line_end};
use crate::import::text::Text;

const HIPBLASLT: &str = "hipblaslt-bench";
const ROCBLAS: &str = "rocblas-bench";

inventory::submit!(Tool { suite: HIPBLASLT, name: HIPBLASLT });
inventory::submit!(Tool { suite: ROCBLAS, name: ROCBLAS });

const DATA_TYPES: [&str; 4] = ["a_type", "b_type", "c_type", "d_type"];
const SHAPE: [&str; 5] = ["transa", "transb", "m", "n", "k"];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let header = pattern!(r"\b((hipblaslt|rocblas)-(?:Gflops|GB/s))");
    let mut banner = Banner::default();
    let mut is_winner = false;
    for span in text.runs(header) {
        if let Some([column, library]) = span[0].fields(header) {
            let column = column.to_lowercase();
            if !Table::spans(&span[..1], &[&column]).is_empty() {
                let tool =
                    if library.eq_ignore_ascii_case("rocblas") { ROCBLAS } else { HIPBLASLT };
                let mut draft = banner.draft(tool);
                read_table(span, &column, is_winner, &mut draft)?;
                found(draft)?;
            }
        }
        span.iter().for_each(|line| banner.update(line));
        is_winner = span.last().is_some_and(|line| line.is(pattern!("^Winner:")));
    }
    Ok(())
}

/// What the lines above a table say of the machine.
#[derive(Default)]
struct Banner<'a> {
    version: Option<&'a str>,
    /// The name and architecture of the first device.
    device: Option<[&'a str; 2]>,
}

impl<'a> Banner<'a> {
    fn update(&mut self, line: &'a Line) {
        if let Some([version]) =
            line.whole_fields(pattern!(r"^(?:hipBLASLt|rocBLAS) version: (\S+)"))
        {
            self.version = Some(version);
        }
        let device = line.whole_fields(pattern!(r"^Device ID 0 ?: (.*?) ?(gfx[0-9a-f]+)"));
        self.device = device.or(self.device);
    }

    fn draft(&self, tool: &'static str) -> Draft {
        let mut draft = Draft::new(tool);
        draft.set_platform("rocm");
        self.version.inspect(|version| draft.set_version(version));
        if let Some([name, arch]) = self.device {
            draft.bundle.device.name = Some(if name.is_empty() { arch } else { name }.into());
            draft.bundle.device.arch = Some(arch.into());
        }
        draft
    }
}

fn read_table(span: &[Line], rate_column: &str, is_winner: bool, draft: &mut Draft) -> Result<()> {
    let mut table = Table::read(span, &[rate_column], draft)?;
    let Some(first_figure) = table.column(rate_column) else { return Ok(()) };
    let numbered = pattern!(r"^(?:\[(\d+)\]:?)?(.*)").captures(&table.header[0]);
    let [solution, first] =
        numbered.map(|found| groups(&found).map(String::from)).unwrap_or_default();
    table.header[0] = first;
    if let Some(moved) = table.header[first_figure..].iter().find(|it| SHAPE.contains(&it.as_str()))
    {
        bail!(
            "line {}: the column {moved} stands after {rate_column}, so a problem cannot be told \
             from its figures: keep the columns in the order that {} prints",
            span[0].number,
            draft.tool
        );
    }
    // A second `us` is that of the check on the CPU.
    let own_figures =
        table.header[first_figure..].iter().take_while(|name| !name.starts_with("cpu"));
    let time_column = own_figures.into_iter().find(|name| *name == "us" || name.ends_with("-us"));
    let rate_unit = if rate_column.ends_with("gflops") { Unit::GFLOPS } else { Unit::GB_PER_S };

    for row in
        table.rows.iter().filter(|row| table.cell(row, rate_column).starts_with(char::is_numeric))
    {
        let mut case = case(draft.tool, &table, row, first_figure);
        if is_winner {
            case = case.with_param("solution", "best");
        } else if !["", "0"].contains(&solution.as_str()) {
            case = case.with_param("solution", solution.as_str());
        }
        let is_chosen = is_winner || ["", "0"].contains(&solution.as_str());
        if let Some(kernel) = chosen_kernel(span, &table, row).filter(|_| is_chosen) {
            draft.set_solution(&case, &kernel);
        }
        let is_wrong =
            ["atol", "rtol"].iter().any(|name| table.cell(row, name).starts_with("fail"));
        let reason =
            format!("the check on the CPU gave an error of {}", table.cell(row, "norm_error"));
        if is_wrong {
            let check = Measurement { name: format!("{}_validation", case.name), ..case.clone() };
            draft.add(without_figure(check, Status::Failed, &reason));
        }
        let time = Measurement { name: format!("{}_time", case.name), ..case.clone() };
        let figures = [
            (Some(rate_column), case, rate_unit),
            (time_column.map(String::as_str), time, Unit::US),
        ];
        for (column, case, unit) in figures {
            let Some(column) = column else { continue };
            if is_wrong {
                draft.add(Quantity::new(case, unit).failed(&reason));
            } else if table.may_be_cut(row, &[column])
                && !is_consistent(&table, row, rate_column, column)
            {
                draft.lacks(missing_line_end(row));
            } else {
                draft.add(
                    Quantity::new(case, unit)
                        .reduced_to("mean")
                        .measured(table.number(row, column)?),
                );
            }
        }
    }
    Ok(())
}

/// `11 (Cijk_MT128x128x32)`, from the lines under `row` or from its own column.
fn chosen_kernel(span: &[Line], table: &Table, row: &Row) -> Option<String> {
    let below = &span[span.partition_point(|line| line.number <= row.line.number)..];
    let details = below.iter().take_while(|line| line.flat.starts_with("--")).take(3);
    let field = |pattern| details.clone().find_map(|line| line.whole_fields::<1>(pattern));
    let in_column = Some(table.cell(row, "solution_index")).filter(|it| !["", "0"].contains(it));
    let index = field(pattern!(r"^--Solution index: (\d+)")).map(|[index]| index).or(in_column)?;
    Some(match field(pattern!(r"^--Solution name: (\S+)")) {
        Some([name]) => format!("{index} ({name})"),
        None => index.into(),
    })
}

/// A pasted row often lacks its line end. Its time is whole if it fits the rate of a matrix product.
fn is_consistent(table: &Table, row: &Row, rate_column: &str, time_column: &str) -> bool {
    let number = |name: &str| table.number(row, name).ok();
    let size: Option<f64> = ["m", "n", "k"].into_iter().map(number).product();
    let done = number(rate_column).zip(number(time_column)).map(|(rate, time)| rate * time * 1e3);
    let batches = number("batch_count").unwrap_or(1.0);
    size.zip(done).is_some_and(|(size, done)| (2.0 * size * batches / done - 1.0).abs() < 1e-5)
}

/// Versions add columns, so a column at its default is no param, and ids stay the same.
fn case(tool: &str, table: &Table, row: &Row, first_figure: usize) -> Measurement {
    let cell = |name: &str| table.cell(row, name);
    let is_gemm = SHAPE.iter().all(|name| !cell(name).is_empty());
    let name = match cell("function") {
        "" if is_gemm => "gemm",
        "" => "call",
        function => function.trim_start_matches("rocblas_"),
    };
    let mut case = Measurement::new(tool, name);
    let sizes = ["m", "n", "k"].map(|name| table.number(row, name).unwrap_or(0.0));
    for (column, value) in table.header.iter().zip(&row.cells).take(first_figure) {
        let number = table.number(row, column).ok();
        let is_default = match column.as_str() {
            "function" | "solution_index" | "flush" | "use_gpu_timer" | "aux_type" => true,
            "bias_type" => cell("bias_vector") == "0",
            "alpha" | "batch_count" | "incx" | "incy" => number == Some(1.0),
            name if DATA_TYPES.contains(&name) => true,
            // These are readings of the clocks and of the kernel's fit to the chip.
            name if pattern!("freq|clk|efficiency|_gran$|^tiles_per_cu$|^num_cu$|^mem_")
                .is_match(name) =>
            {
                true
            }
            // The count of iterations does not change the work.
            name if name.contains("iters") => true,
            name if name.starts_with("ld") => number.is_some_and(|number| sizes.contains(&number)),
            name if name.starts_with("stride") => matches!(cell("batch_count"), "" | "1"),
            _ => ["", "0", "none"].contains(&value.as_str()),
        };
        if !is_default {
            case = case.with_param(
                column,
                number.map_or_else(|| value.clone(), |number| number.to_string()),
            );
        }
    }
    let types: Vec<&str> =
        DATA_TYPES.map(cell).into_iter().filter(|name| !name.is_empty()).collect();
    match types.iter().all_equal_value() {
        Ok(only) => case.with_param("type", *only),
        Err(_) if types.is_empty() => case,
        Err(_) => case.with_param("type", types.join("-")),
    }
}
