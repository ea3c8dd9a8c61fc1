//! Loads each compiled source once for each GPU, when a case first asks for one of its kernels.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::source::{Code, KernelSource};
use crate::gpu::{Gpu, Kernel, Module, Unavailable};
use crate::harness::sampling::timed;

#[derive(Default)]
pub struct Modules {
    code: BTreeMap<KernelSource, Code>,
    loaded: RefCell<BTreeMap<(usize, KernelSource), Module>>,
}

impl Modules {
    /// `code` comes from [`KernelSource::compile`], in an earlier worker of the same run.
    pub fn new(code: BTreeMap<KernelSource, Code>) -> Self {
        Self { code, loaded: RefCell::default() }
    }

    pub fn kernel(&self, gpu: Gpu, source: KernelSource, name: &str) -> Result<Kernel> {
        let mut loaded = self.loaded.borrow_mut();
        let module = match loaded.entry((gpu.index(), source)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.load(gpu, source)?.0),
        };
        module.kernel(name, source.0.shared_bytes)
    }

    /// A new copy of a module, and the microseconds that the runtime took to load it.
    pub fn load(&self, gpu: Gpu, source: KernelSource) -> Result<(Module, f64)> {
        let image = self.image(source)?;
        // SAFETY: the image is all that the compiler made of an embedded source.
        timed(|| unsafe { Module::load(gpu, image) })
    }

    fn image(&self, source: KernelSource) -> Result<&'static [u8]> {
        match self.code.get(&source).context("its kernels were not compiled")? {
            Code::Ready(code) => Ok(BASE64_STANDARD.decode(code)?.leak()),
            Code::Unavailable(reason) => bail!(Unavailable(reason.clone())),
            Code::Failed(reason) => bail!("{reason}"),
        }
    }
}
