//! The `Test N:` blocks: each transfer, each executor, and the total as the CPU timed it.

use anyhow::Result;
use regex::Captures;

use super::{case, device, rate, unpadded};
use crate::bundle::Measurement;
use crate::import::draft::Draft;
use crate::import::line::{Line, excerpt, groups};
use crate::import::number::figure;
use crate::import::table::Table;

const CSV_COLUMNS: [&str; 6] = ["transfer", "numbytes", "src", "exe", "dst", "bw(gb/s)"];

pub fn read(lines: &[Line], draft: &mut Draft) -> Result<()> {
    let title = pattern!(r"^Test (\d+):(?: \[(\d+) bytes\])?$");
    let is_row = pattern!(r"^(?:Transfer \d+|Link \d+|Executor:).* GB/s");
    let is_total =
        |line: &Line| line.is(pattern!(r"^Aggregate (?:Bandwidth )?\(CPU(?: timed)?\) .* GB/s"));
    let mut count = 0;
    for block in lines.chunk_by(|line, next| !next.is(title) && !is_total(line)) {
        let [titled, bytes] = block[0].fields(title).unwrap_or_default();
        let rows: Vec<_> = block.iter().filter(|line| line.is(is_row) || is_total(line)).collect();
        count += usize::from(!rows.is_empty());
        // `OUTPUT_TO_CSV` prints no titles, and its tests must not pass for rounds of one.
        let is_csv = rows.first().is_some_and(|line| pattern!(r"GB/s\s*,").is_match(&line.text));
        let is_counted = titled.is_empty() && (is_csv || count > 1);
        let test = if is_counted { count.to_string() } else { titled.into() };
        for line in &rows {
            match read_row(line, &test, bytes) {
                Some(result) => draft.add(result),
                None => draft.leave_out(line),
            }
        }
        let is_begun = !rows.is_empty() || (!titled.is_empty() && count > 0);
        if rows.last().is_some_and(|line| is_total(line)) {
            if count == 1 {
                note_first_test(draft);
            }
        } else if is_begun && !test.is_empty() {
            draft.lacks(format!("Test {test} ends before its total."));
        }
    }
    Table::spans(lines, &CSV_COLUMNS).into_iter().try_for_each(|span| read_csv(span, draft))
}

/// Every configuration has a test 1 with a total. Its paths show whether two did the same work.
fn note_first_test(draft: &mut Draft) {
    let paths = draft.bundle.results.iter().filter_map(|result| result.params.get("path"));
    let paths: Vec<_> = paths.map(|path| path.as_str()).collect();
    if !paths.is_empty() {
        let paths = excerpt(&paths.join(" "));
        draft.set_fact("transferbench.first_test", &paths);
    }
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
            if early_path.is_empty() { (!line.is_open).then_some(tail)? } else { early_path };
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
        let whole = |name| table.number(row, name).ok().map(|number| number.to_string());
        let Some((test, bytes)) = whole("test").zip(whole("numbytes")) else {
            draft.leave_out(row.line);
            continue;
        };
        let sized = [("test", test.as_str()), ("bytes", &bytes)];
        let path = format!("{}->{}:{}->{}", cell("src"), cell("exe"), cell("cus"), cell("dst"));
        let case = match (cell("transfer"), cell("exe")) {
            ("ALL", "ALL") => Some(case("total", &sized)),
            ("ALL", executor) => {
                Some(case("executor", &sized).with_param("executor", device(executor)))
            }
            _ => whole("transfer").and_then(|index| transfer(&index, &path, &sized)),
        };
        match case.filter(|_| !table.may_be_cut(row, &["bw(gb/s)"])) {
            Some(case) => draft.add(rate(case, table.number(row, "bw(gb/s)")?)),
            None => draft.leave_out(row.line),
        }
    }
    Ok(())
}
