//! The CSV traces of `rocprofv3`: of kernels, of HIP's calls and of copies. hipsight's own library
//! for CUPTI writes the same columns.

use std::io::BufRead;

use anyhow::{Context, Result};
use csv::{ReaderBuilder, StringRecord};

use super::{CUT_OFF, Stream};
use crate::bundle::profile::Resources;
use crate::profile::events::Events;

const KINDS: [&str; 2] = ["kind", "domain"];
const NAMES: [&str; 3] = ["kernel_name", "function", "direction"];
const TIMES: [&str; 2] = ["start_timestamp", "end_timestamp"];

/// A title and empty rows may stand above the header, in no more lines than this.
const MOST_LINES_ABOVE: usize = 10;

/// How many lines of `text` come before the header of such a trace, and its separator.
pub fn header(text: &str) -> Option<(usize, u8)> {
    let mut lines = text.lines().take(MOST_LINES_ABOVE + 1).enumerate();
    lines.find_map(|(above, line)| Some((above, separator(line)?)))
}

fn separator(line: &str) -> Option<u8> {
    let line = line.to_ascii_lowercase();
    b",;\t".iter().copied().find(|&separator| {
        let has =
            |name: &&str| line.split(char::from(separator)).any(|it| it.trim_matches('"') == *name);
        TIMES.iter().all(has) && KINDS.iter().any(has) && NAMES.iter().any(has)
    })
}

pub fn read(mut stream: Stream, events: &mut Events) -> Result<()> {
    events.tool = "rocprofv3";
    events.runtime.platform = Some("rocm".into());
    let head = String::from_utf8_lossy(stream.fill_buf()?);
    let (above, separator) = header(&head).unwrap_or((0, b','));
    for _ in 0..above {
        stream.skip_until(b'\n')?;
    }
    let mut reader = ReaderBuilder::new().delimiter(separator).from_reader(stream);
    let columns = Columns::new(reader.headers().context(CUT_OFF)?);
    let mut row = StringRecord::new();
    while reader.read_record(&mut row).context(CUT_OFF)? {
        let line = row.position().map_or(0, |position| position.line()) + above as u64;
        columns.add(&row, events).with_context(|| format!("{CUT_OFF}, in line {line}"))?;
    }
    Ok(())
}

type Column = Option<usize>;

struct Columns {
    kind: Column,
    name: Column,
    times: [Column; 2],
    thread: Column,
    registers: [Column; 2],
    scratch: Column,
    grid: [Column; 3],
    workgroup: [Column; 3],
}

impl Columns {
    fn new(header: &StringRecord) -> Self {
        let find = |names: &[&str]| {
            header.iter().position(|column| names.iter().any(|it| it.eq_ignore_ascii_case(column)))
        };
        let axes = |name: &str| ["x", "y", "z"].map(|axis| find(&[&format!("{name}_size_{axis}")]));
        Self {
            kind: find(&KINDS),
            name: find(&NAMES),
            times: TIMES.map(|name| find(&[name])),
            thread: find(&["thread_id"]),
            registers: ["vgpr_count", "accum_vgpr_count"].map(|name| find(&[name])),
            scratch: find(&["scratch_size", "private_segment_size"]),
            grid: axes("grid"),
            workgroup: axes("workgroup"),
        }
    }

    fn add(&self, row: &StringRecord, events: &mut Events) -> Result<()> {
        let cell = |column: Column| column.and_then(|column| row.get(column)).unwrap_or_default();
        let number = |column: Column| cell(column).parse::<u64>().ok();
        let time = |column: Column| {
            let text = cell(column);
            text.parse::<i64>()
                .with_context(|| format!("{text:.40?} is no time in whole nanoseconds"))
        };
        let times = || Ok::<_, anyhow::Error>([time(self.times[0])?, time(self.times[1])?]);
        let name = cell(self.name);
        match cell(self.kind) {
            "KERNEL_DISPATCH" => {
                let sizes = |[x, y, z]: [Column; 3]| Some([number(x)?, number(y)?, number(z)?]);
                let [vector, accumulating] = self.registers.map(number);
                let resources = Resources {
                    registers: vector.map(|it| it.saturating_add(accumulating.unwrap_or(0))),
                    scratch_bytes: number(self.scratch),
                    blocks: super::blocks(sizes(self.grid), sizes(self.workgroup)),
                };
                events.kernel(name, times()?, resources, 0)
            }
            "MEMORY_COPY" => events.copy(name, times()?),
            kind if kind.contains("RUNTIME_API") => events.call(name, times()?, cell(self.thread)),
            _ => Ok(()),
        }
    }
}
