//! The kernels, copies and calls of a trace, in as little memory as they fit.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::names;
use crate::bundle::profile::{Kind, Resources, Total};
use crate::bundle::{Device, Runtime, check_limit};

/// With the operators. They take 240 MB, and are some 3 GB of a PyTorch trace.
const MOST_EVENTS: usize = 10_000_000;
/// These keep a bundle with several profiles within its own limit.
const MOST_NAMES: usize = 20_000;
const MOST_NAME_BYTES: usize = 8 << 20;

/// Times are nanoseconds on the trace's own clock.
#[derive(Clone, Copy)]
pub struct Event {
    pub start: i64,
    pub end: i64,
    /// Its place in [`Events::totals`].
    pub total: u32,
    /// A call's thread, or the id of the operator that launched a kernel.
    pub owner: u32,
}

#[derive(Default)]
pub struct Events {
    pub tool: &'static str,
    pub device: Device,
    pub runtime: Runtime,
    pub list: Vec<Event>,
    /// As yet without their calls and times.
    pub totals: Vec<Total>,
    /// The id of each operator, and its place in `operator_names`.
    pub operators: Vec<(u32, u32)>,
    pub operator_names: IndexSet<String>,
    /// The start and the end of each step that the trace marks.
    pub steps: Vec<[i64; 2]>,
    /// For each kind, the places in `totals` by the name as the trace spells it and as it is stored.
    places: HashMap<Kind, HashMap<String, u32>>,
    name_bytes: usize,
    files: u32,
}

impl Events {
    /// The threads of each file are its own.
    pub fn begin_file(&mut self) {
        self.files += 1;
    }

    /// `operator` is 0 where the trace names none.
    pub fn kernel(
        &mut self,
        name: &str,
        times: [i64; 2],
        resources: Resources,
        operator: u32,
    ) -> Result<()> {
        let total = self.add(Kind::Kernel, name, times, operator)?;
        total.resources = total.resources.max(resources);
        Ok(())
    }

    pub fn copy(&mut self, name: &str, times: [i64; 2]) -> Result<()> {
        self.add(Kind::Copy, name, times, 0).map(drop)
    }

    pub fn call(&mut self, name: &str, times: [i64; 2], thread: impl Hash) -> Result<()> {
        let thread = self.places.hasher().hash_one((self.files, thread));
        self.add(Kind::Call, name, times, thread as u32).map(drop)
    }

    pub fn operator(&mut self, id: u32, name: &str) -> Result<()> {
        let place = match self.operator_names.get_index_of(name) {
            Some(place) => place,
            None => {
                self.count_name(name)?;
                self.operator_names.insert_full(name.into()).0
            }
        };
        self.operators.push((id, place as u32));
        self.check_size()
    }

    pub fn step(&mut self, times: [i64; 2]) -> Result<()> {
        self.steps.push(times);
        self.check_size()
    }

    fn add(&mut self, kind: Kind, name: &str, times: [i64; 2], owner: u32) -> Result<&mut Total> {
        let [start, end] = times;
        ensure!(
            0 <= start && start <= end,
            "a time is negative, or {name:.80} ends before it starts"
        );
        let total = self.place(kind, name)?;
        self.list.push(Event { start, end, total, owner });
        self.check_size()?;
        Ok(&mut self.totals[total as usize])
    }

    fn place(&mut self, kind: Kind, spelled: &str) -> Result<u32> {
        if let Some(&place) = self.places.entry(kind).or_default().get(spelled) {
            return Ok(place);
        }
        let name = names::stored(kind, spelled);
        self.count_name(if name.len() > spelled.len() { &name } else { spelled })?;
        let places = self.places.entry(kind).or_default();
        let place = *places.entry(name.clone()).or_insert_with(|| {
            self.totals.push(Total { kind, name, ..Total::default() });
            self.totals.len() as u32 - 1
        });
        places.insert(spelled.into(), place);
        Ok(place)
    }

    fn count_name(&mut self, name: &str) -> Result<()> {
        self.name_bytes += name.len();
        check_limit(self.totals.len() + self.operator_names.len() + 1, MOST_NAMES, "names")?;
        check_limit(self.name_bytes, MOST_NAME_BYTES, "bytes of names")
    }

    fn check_size(&self) -> Result<()> {
        let count = self.list.len() + self.operators.len() + self.steps.len();
        check_limit(count, MOST_EVENTS, "kernels, copies, calls and operators")
    }
}
