//! The `Test N:` blocks: each transfer, each executor, and the total as the CPU timed it.

use anyhow::Result;
use regex::Captures;

use super::{case, device, rate, unpadded};
use crate::bundle::Measurement;
use crate::import::draft::Draft;
use crate::import::number::figure;
use crate::import::table::Table;
use crate::import::text::{Line, groups};

const CSV_COLUMNS: [&str; 6] = ["transfer", "numbytes", "src", "exe", "dst", "bw(gb/s)"];

pub fn read(lines: &[Line], draft: &mut Draft) -> Result<()> {
    let title = pattern!(r"^Test (\d+):(?: \[(\d+) bytes\])?$");
    let is_row =
        pattern!(r"^(?:Transfer \d+|Link \d+|Executor:|Aggregate (?:Bandwidth )?\(CPU).* GB/s");
    for block in lines.chunk_by(|_, next| !next.is(title)) {
        let [test, bytes] = block[0].fields(title).unwrap_or_default();
        let rows: Vec<_> = block.iter().filter(|line| line.is(is_row)).collect();
        for line in &rows {
            match read_row(line, test, bytes) {
                Some(result) => draft.add(result),
                None if line.is(pattern!("^Aggregate bandwidth .*: ")) => {}
                None => draft.leave_out(line),
            }
        }
        let has_total = rows.iter().any(|line| line.is(pattern!("^Aggregate")));
        if !test.is_empty() && !has_total && (!rows.is_empty() || !draft.bundle.results.is_empty())
        {
            draft.lacks(format!("Test {test} ends before its total."));
        }
    }
    Table::spans(lines, &CSV_COLUMNS).into_iter().try_for_each(|span| read_csv(span, draft))
}

fn read_row(line: &Line, test: &str, test_bytes: &str) -> Option<Measurement> {
    let row = pattern!(r"^(.*?) (\S+) GB/s \S+ ms(?: (\d+) bytes)?(?: stddev \S+)? ?(.*)$");
    let [head, value, bytes, tail] = line.fields(row)?;
    if bytes.is_empty() && (line.is_last && !tail.starts_with("Overhead")) {
        return None;
    }
    let sized = [("test", test), ("bytes", if bytes.is_empty() { test_bytes } else { bytes })];
    let case = if let Some(found) = pattern!(r"^(?:Transfer|Link) (\d+):? ?(.*)").captures(head) {
        // Early versions put the path first. At the end of a file, G0G1 may have become G0.
        let [index, early_path] = groups(&found);
        let path =
            if early_path.is_empty() { (!line.is_last).then_some(tail)? } else { early_path };
        transfer(index, path, &sized)?
    } else if let Some(found) = pattern!(r"^Executor: (?:Rank (\d+) )?(\w+) (\d+)").captures(head) {
        let [rank, kind, index] = groups(&found);
        let executor = format!("{}{}", kind.to_ascii_lowercase(), unpadded(index));
        case("executor", &[sized[0], sized[1], ("node", rank), ("executor", &executor)])
    } else {
        pattern!(r"\(CPU(?: timed)?\)$").is_match(head).then(|| case("total", &sized))?
    };
    Some(rate(case, figure(value)?))
}

/// Versions write one executor as `[GPU 00:004]`, `G00:(004)`, `GPU00:004`, `G000:004` or `G0:4`.
/// The path gets the last spelling, so that they compare.
fn transfer(index: &str, path: &str, sized: &[(&str, &str)]) -> Option<Measurement> {
    let path = path.replace(" -> ", "->").replace("U ", "U").replace(".*", "");
    let path = path.split(' ').next()?.replace(['[', ']', '(', ')'], "").to_ascii_uppercase();
    let path = path.replace("GPU", "G").replace("CPU", "C").replace("DMA", "D");
    let path = pattern!(r"\d+").replace_all(&path, |digits: &Captures| unpadded(&digits[0]));
    pattern!(r"^\w+->[^>]+->\w+$").is_match(&path).then(|| {
        case("transfer", sized).with_param("transfer", unpadded(index)).with_param("path", &*path)
    })
}

/// The CSV of versions before 1.51, in which `ALL` marks an executor or the total.
fn read_csv(span: &[Line], draft: &mut Draft) -> Result<()> {
    let table = Table::read(span, &CSV_COLUMNS, draft)?;
    for row in &table.rows {
        let cell = |name| table.cell(row, name);
        let Ok(bytes) = table.number(row, "numbytes").map(|bytes| bytes.to_string()) else {
            draft.leave_out(row.line);
            continue;
        };
        let sized = [("test", cell("test")), ("bytes", &bytes)];
        let path = format!("{}->{}:{}->{}", cell("src"), cell("exe"), cell("cus"), cell("dst"));
        let case = match (cell("transfer"), cell("exe")) {
            ("ALL", "ALL") => Some(case("total", &sized)),
            ("ALL", executor) => {
                Some(case("executor", &sized).with_param("executor", device(executor)))
            }
            (index, _) => transfer(index, &path, &sized),
        };
        match case.filter(|_| !table.may_be_cut(row, &["bw(gb/s)"])) {
            Some(case) => draft.add(rate(case, table.number(row, "bw(gb/s)")?)),
            None => draft.leave_out(row.line),
        }
    }
    Ok(())
}
