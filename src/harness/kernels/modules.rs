//! Loads each compiled source once for each GPU, when a case first asks for one of its kernels.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::source::{Code, KernelSource};
use crate::gpu::{Gpu, Kernel, Module, Unavailable};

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
            // SAFETY: the image is all that the compiler made of an embedded source.
            Entry::Vacant(entry) => {
                entry.insert(unsafe { Module::load(gpu, self.image(source)?) }?)
            }
        };
        module.kernel(name, source.0.shared_bytes)
    }

    fn image(&self, source: KernelSource) -> Result<&'static [u8]> {
        match self.code.get(&source).context("its kernels were not compiled")? {
            Code::Ready(code) => Ok(BASE64_STANDARD.decode(code)?.leak()),
            Code::Unavailable(reason) => bail!(Unavailable(reason.clone())),
            Code::Failed(reason) => bail!("{reason}"),
        }
    }
}
