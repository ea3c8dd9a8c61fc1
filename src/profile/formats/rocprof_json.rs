//! The JSON of `rocprofv3`. Its tables of names come before the records that refer to them.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Stream;
use super::json::{self, each};
use crate::bundle::profile::Resources;
use crate::profile::events::Events;

/// Of an agent.
const GPU: u32 = 2;

pub fn read(stream: Stream, events: &mut Events) -> Result<()> {
    events.tool = "rocprofv3";
    events.runtime.platform = Some("rocm".into());
    json::read(stream, Node(&mut Process { events, kinds: Vec::new(), kernels: HashMap::new() }))
}

struct Process<'a> {
    events: &'a mut Events,
    /// By a record's `kind`.
    kinds: Vec<RecordKind>,
    kernels: HashMap<u64, Symbol>,
}

/// The document, its list of processes, one of those, or its `buffer_records`. No two of them have a
/// member of the same name.
struct Node<'a, 'b>(&'a mut Process<'b>);

#[derive(Deserialize)]
struct Strings {
    #[serde(default)]
    buffer_records: Vec<RecordKind>,
}

#[derive(Deserialize)]
struct RecordKind {
    operations: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    r#type: u32,
    name: Option<String>,
    product_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Symbol {
    kernel_id: u64,
    kernel_name: String,
    formatted_kernel_name: Option<String>,
    arch_vgpr_count: Option<u64>,
    accum_vgpr_count: u64,
}

#[derive(Deserialize)]
struct Record {
    #[serde(default)]
    kind: usize,
    #[serde(default)]
    operation: usize,
    #[serde(default)]
    thread_id: u64,
    start_timestamp: i64,
    end_timestamp: i64,
    #[serde(default)]
    dispatch_info: Dispatch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dispatch {
    kernel_id: u64,
    private_segment_size: Option<u64>,
    workgroup_size: Option<Size>,
    /// In work-items.
    grid_size: Option<Size>,
}

#[derive(Deserialize)]
struct Size {
    x: u64,
    y: u64,
    z: u64,
}

impl Record {
    fn times(&self) -> [i64; 2] {
        [self.start_timestamp, self.end_timestamp]
    }

    fn operation<'a>(&self, kinds: &'a [RecordKind]) -> Result<&'a str> {
        let name = kinds.get(self.kind).and_then(|kind| kind.operations.get(self.operation));
        Ok(name.context("a record has an operation that the trace does not name")?)
    }
}

impl Process<'_> {
    fn add_agent(&mut self, agent: Agent) -> Result<()> {
        let device = &mut self.events.device;
        if agent.r#type == GPU && device.arch.is_none() {
            device.name = agent.product_name.filter(|name| !name.is_empty());
            device.arch = agent.name;
        }
        Ok(())
    }

    fn add_kernel(&mut self, record: Record) -> Result<()> {
        let dispatch = &record.dispatch_info;
        let symbol = self.kernels.get(&dispatch.kernel_id);
        let symbol = symbol.context("a record has a kernel that the trace does not name")?;
        let sizes = |size: &Option<Size>| size.as_ref().map(|size| [size.x, size.y, size.z]);
        let resources = Resources {
            registers: symbol.arch_vgpr_count.map(|it| it.saturating_add(symbol.accum_vgpr_count)),
            scratch_bytes: dispatch.private_segment_size,
            blocks: super::blocks(sizes(&dispatch.grid_size), sizes(&dispatch.workgroup_size)),
        };
        let name = symbol.formatted_kernel_name.as_ref().unwrap_or(&symbol.kernel_name);
        self.events.kernel(name, record.times(), resources, 0)
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of rocprofv3's trace")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut processes: A) -> Result<(), A::Error> {
        while processes.next_element_seed(Node(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let process = self.0;
        while let Some(key) = members.next_key::<String>()? {
            match key.as_str() {
                "rocprofiler-sdk-tool" | "buffer_records" => {
                    members.next_value_seed(Node(process))?
                }
                "agents" => members.next_value_seed(each(|agent| process.add_agent(agent)))?,
                "strings" => process.kinds = members.next_value::<Strings>()?.buffer_records,
                "kernel_symbols" => members.next_value_seed(each(|symbol: Symbol| {
                    process.kernels.insert(symbol.kernel_id, symbol);
                    Ok(())
                }))?,
                "kernel_dispatch" => members.next_value_seed(each(|it| process.add_kernel(it)))?,
                "hip_api" => members.next_value_seed(each(|it: Record| {
                    process.events.call(it.operation(&process.kinds)?, it.times(), it.thread_id)
                }))?,
                "memory_copy" => members.next_value_seed(each(|it: Record| {
                    process.events.copy(it.operation(&process.kinds)?, it.times())
                }))?,
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
