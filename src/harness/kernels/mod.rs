//! How kernels are described, compiled and loaded. A suite's own kernels are in its folder.

mod basic;
mod modules;
mod source;

pub use basic::BASIC;
pub use modules::Modules;
pub(crate) use source::kernel_source;
pub use source::{Architecture, Code, KernelSource, KernelSpec};

/// Earlier names.
#[allow(non_upper_case_globals, dead_code, clippy::declare_interior_mutable_const)]
impl KernelSource {
    pub const Basic: Self = BASIC;
    pub const ALL: std::sync::LazyLock<Vec<Self>> = std::sync::LazyLock::new(Self::all);

    pub fn file(self) -> (&'static str, &'static str) {
        (self.0.file, self.0.text)
    }
}
