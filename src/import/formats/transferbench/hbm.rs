//! The `hbm` preset: the bandwidth at which each GPU reads its own memory.

use super::case;
use crate::import::draft::{Draft, Quantity};
use crate::import::line::Line;
use crate::import::number::{Unit, figures};

/// The result and aggregate of each column.
const COLUMNS: [(&str, &str); 3] =
    [("hbm", "peak"), ("hbm_mean", "mean"), ("hbm_minimum", "minimum")];

pub fn read(lines: &[Line], draft: &mut Draft) {
    let header = pattern!(r"^Rank GPU MaxBw \(GB/s\) AvgBw \(GB/s\) MinBw \(GB/s\)");
    let Some(start) = lines.iter().position(|line| line.is(header)) else { return };
    let size = pattern!(r"^Testing on at least (\d+) bytes");
    let [bytes] = lines[..start].iter().find_map(|line| line.fields(size)).unwrap_or_default();
    let is_border = |line: &&Line| !line.is(pattern!(r"\w"));
    let table = lines[start + 1..].iter().filter(|line| !is_border(line));
    for line in table.take_while(|line| line.is(pattern!(r"^\d+ \d+(?: |$)"))) {
        let row = line.fields(pattern!(r"^(\d+) (\d+) (\S+) (\S+) (\d+[.,]\d\d)(?: |$)"));
        let row = row.and_then(|[rank, gpu, best, mean, worst]| {
            Some((rank, gpu, figures([best, mean, worst])?))
        });
        let Some((rank, gpu, rates)) = row else {
            draft.leave_out(line);
            continue;
        };
        for ((name, aggregate), rate) in COLUMNS.into_iter().zip(rates) {
            let case = case(name, &[("bytes", bytes), ("node", rank), ("gpu", gpu)]);
            draft.add(Quantity::new(case, Unit::GB_PER_S).reduced_to(aggregate).measured(rate));
        }
    }
}
