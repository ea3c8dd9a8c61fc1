//! The databases of Nsight Systems and of `rocprofv3`.

use std::io::{self, BufRead};
use std::path::Path;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, OpenFlags, Row};
use tempfile::NamedTempFile;

use super::CUT_OFF;
use crate::bundle::profile::Resources;
use crate::profile::events::Events;

/// Of Nsight Systems, by `copyKind`.
const DIRECTIONS: [&str; 14] = [
    "unknown", "HtoD", "DtoH", "HtoD", "DtoH", "DtoD", "DtoD", "DtoD", "DtoD", "HtoH", "PtoP",
    "HtoD", "DtoH", "DtoD",
];

pub fn read(stream: &mut dyn BufRead, path: Option<&Path>, events: &mut Events) -> Result<()> {
    let mut copy;
    let path = match path.filter(|path| path.is_file()) {
        Some(path) => path,
        None => {
            copy = NamedTempFile::new()?;
            io::copy(stream, &mut copy).context(CUT_OFF)?;
            copy.path()
        }
    };
    let database = Database(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?);
    if database.has("StringIds")? {
        read_nsys(&database, events)
    } else if database.has("rocpd_metadata")? || database.has("kernels")? {
        read_rocpd(&database, events)
    } else {
        bail!("it is a database, but neither Nsight Systems nor rocprofv3 wrote it")
    }
}

fn read_nsys(database: &Database, events: &mut Events) -> Result<()> {
    events.tool = "Nsight Systems";
    events.runtime.platform = Some("cuda".into());
    let name = |column| format!("(SELECT value FROM StringIds WHERE id = {column}) AS name");
    let columns = format!("*, {}", name("demangledName"));
    database.each(&columns, "CUPTI_ACTIVITY_KIND_KERNEL", |row| {
        let resources = Resources {
            registers: count(row, "registersPerThread"),
            scratch_bytes: count(row, "localMemoryPerThread"),
            blocks: super::blocks(sizes(row, ["gridX", "gridY", "gridZ"]), Some([1; 3])),
        };
        events.kernel(text(row, "name")?, times(row)?, resources, 0)
    })?;
    // Unless it was started with `--cuda-graph-trace=node`, it records a graph as a whole.
    database.each("start, end", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", |row| {
        events.kernel("a CUDA graph", times(row)?, Resources::default(), 0)
    })?;
    let columns = format!("start, end, globalTid, {}", name("nameId"));
    database.each(&columns, "CUPTI_ACTIVITY_KIND_RUNTIME", |row| {
        events.call(text(row, "name")?, times(row)?, count(row, "globalTid"))
    })?;
    database.each("start, end, copyKind", "CUPTI_ACTIVITY_KIND_MEMCPY", |row| {
        let direction = count(row, "copyKind").and_then(|kind| DIRECTIONS.get(kind as usize));
        events.copy(direction.unwrap_or(&DIRECTIONS[0]), times(row)?)
    })?;
    database.each("start, end", "CUPTI_ACTIVITY_KIND_MEMSET", |row| {
        events.copy("memset", times(row)?)
    })?;
    database.each("*", "TARGET_INFO_GPU", |row| {
        events.device.name = events.device.name.take().or(text(row, "name").ok().map(String::from));
        Ok(())
    })
}

fn read_rocpd(database: &Database, events: &mut Events) -> Result<()> {
    events.tool = "rocprofv3";
    events.runtime.platform = Some("rocm".into());
    database.each("*", "kernels", |row| {
        let vector = count(row, "vgpr_count").or(count(row, "arch_vgpr_count"));
        let resources = Resources {
            registers: vector.map(|it| it + count(row, "accum_vgpr_count").unwrap_or(0)),
            scratch_bytes: count(row, "scratch_size"),
            blocks: super::blocks(
                sizes(row, ["grid_x", "grid_y", "grid_z"]),
                sizes(row, ["workgroup_x", "workgroup_y", "workgroup_z"]),
            ),
        };
        events.kernel(text(row, "name")?, times(row)?, resources, 0)
    })?;
    // The other regions are markers, and the calls of HSA inside those of HIP.
    database.each("name, start, end, tid", "regions", |row| match text(row, "name")? {
        name if name.starts_with("hip") => events.call(name, times(row)?, count(row, "tid")),
        _ => Ok(()),
    })?;
    database.each("name, start, end", "memory_copies", |row| {
        events.copy(text(row, "name")?, times(row)?)
    })
}

struct Database(Connection);

impl Database {
    fn has(&self, table: &str) -> Result<bool> {
        let query = self.0.prepare("SELECT 1 FROM sqlite_master WHERE name = ?");
        query.and_then(|mut query| query.exists([table])).context(CUT_OFF)
    }

    /// A table of what was not recorded is left out, and has no rows.
    fn each(
        &self,
        columns: &str,
        table: &str,
        mut add: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        if !self.has(table)? {
            return Ok(());
        }
        let mut query = self.0.prepare(&format!("SELECT {columns} FROM {table}"))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next().context(CUT_OFF)? {
            add(row).with_context(|| format!("in the table {table}"))?;
        }
        Ok(())
    }
}

fn text<'a>(row: &'a Row, column: &str) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

fn count(row: &Row, column: &str) -> Option<u64> {
    row.get::<_, i64>(column).ok()?.try_into().ok()
}

fn sizes(row: &Row, [x, y, z]: [&str; 3]) -> Option<[u64; 3]> {
    Some([count(row, x)?, count(row, y)?, count(row, z)?])
}

/// What was under way when Nsight Systems began to record starts before zero.
fn times(row: &Row) -> Result<[i64; 2]> {
    Ok([row.get::<_, i64>("start")?.max(0), row.get::<_, i64>("end")?.max(0)])
}
