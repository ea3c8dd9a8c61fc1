//! How kernels are described, compiled and loaded. A suite's own kernels are in its folder.

mod basic;
mod modules;
mod source;

pub use basic::BASIC;
pub use modules::Modules;
pub(crate) use source::kernel_source;
pub use source::{Architecture, Code, KernelSource, KernelSpec};
