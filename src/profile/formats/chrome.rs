//! PyTorch's traces, which are in the format of Chrome's trace viewer.

use std::fmt;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::Stream;
use super::json::{self, each};
use crate::bundle::profile::Resources;
use crate::profile::events::Events;

pub fn read(stream: Stream, events: &mut Events) -> Result<()> {
    events.tool = "PyTorch profiler";
    json::read(stream, Document(events))
}

struct Document<'a>(&'a mut Events);

/// Versions differ in whether they write a number as a string, so those members are of any type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    ph: String,
    cat: String,
    name: String,
    pid: Value,
    tid: Value,
    ts: Value,
    dur: Value,
    args: Option<Arguments>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    #[serde(rename = "External id")]
    operator: Value,
    #[serde(rename = "registers per thread")]
    registers: Value,
    grid: Value,
}

#[derive(Deserialize)]
struct DeviceProperties {
    name: Option<String>,
}

impl<'de> Visitor<'de> for Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a trace")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        each(|event| add(event, self.0)).visit_seq(items)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let events = self.0;
        while let Some(key) = members.next_key::<String>()? {
            match key.as_str() {
                "traceEvents" => members.next_value_seed(each(|event| add(event, events)))?,
                "deviceProperties" => {
                    members.next_value_seed(each(|device: DeviceProperties| {
                        events.device.name = events.device.name.take().or(device.name);
                        Ok(())
                    }))?
                }
                "cuda_driver_version" => {
                    let version = number(&members.next_value()?).map(|version| version as u32);
                    events.runtime.platform = Some("cuda".into());
                    events.runtime.version =
                        version.map(|it| format!("{}.{}", it / 1000, it % 1000 / 10));
                }
                "hip_runtime_version" => {
                    let version = number(&members.next_value()?).map(|version| version as u32);
                    events.runtime.platform = Some("rocm".into());
                    events.runtime.version = version.map(|it| {
                        format!("{}.{}.{}", it / 10_000_000, it / 100_000 % 100, it % 100_000)
                    });
                }
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

fn add(event: Event, events: &mut Events) -> Result<()> {
    let Event { ph, cat, name, pid, tid, ts, dur, args } = event;
    if ph != "X" {
        return Ok(());
    }
    let times = || -> Result<[i64; 2]> {
        let nanoseconds = |value| Some((number(value)? * 1e3).round() as i64);
        let (start, length) =
            nanoseconds(&ts).zip(nanoseconds(&dur)).context("an event has no time")?;
        Ok([start, start.saturating_add(length)])
    };
    let args = args.unwrap_or_default();
    let operator = args.operator.as_u64().map(|id| id as u32);
    // The names with a capital are those before PyTorch 1.13.
    match cat.as_str() {
        "kernel" | "Kernel" => {
            let sizes = args.grid.as_array().map(|sizes| sizes.iter().filter_map(Value::as_u64));
            let resources = Resources {
                registers: args.registers.as_u64(),
                scratch_bytes: None,
                blocks: sizes.map(|sizes| sizes.fold(1, u64::saturating_mul)),
            };
            events.kernel(&name, times()?, resources, operator.unwrap_or(0))
        }
        "gpu_memcpy" | "gpu_memset" | "Memcpy" | "Memset" => events.copy(&name, times()?),
        "cuda_runtime" | "cuda_driver" | "Runtime" => events.call(&name, times()?, (pid, tid)),
        "user_annotation" | "cpu_op" | "Operator" if name.starts_with("ProfilerStep#") => {
            events.step(times()?)
        }
        "cpu_op" | "Operator" => {
            operator.filter(|&id| id != 0).map_or(Ok(()), |id| events.operator(id, &name))
        }
        _ => Ok(()),
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}
