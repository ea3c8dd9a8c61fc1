//! HIP and CUDA behind one interface, loaded at run time.
//!
//! Three layers: tables of raw functions (`table`, and `hip` and `cuda` for what differs), calls
//! that return `Result` (`runtime`), and types that own what they allocate (the rest).
//!
//! No safe function can cause undefined behaviour:
//! - Work that is ready to be queued (a launch, a batch or a graph) borrows its buffers.
//! - A buffer waits for the GPUs before it lends its bytes and before it is freed.
//! - No type can prove what a kernel does, so loading code and binding arguments are `unsafe`. Outside
//!   this folder, only the modules named `kernels` do either.
#![allow(unsafe_code)]

#[macro_use]
mod table;

mod allocator;
mod buffer;
mod compiler;
mod cuda;
mod device;
mod error;
mod graph;
mod hip;
pub mod host_cache;
pub mod host_core;
pub mod install;
mod library;
#[cfg(feature = "linked-hip")]
mod linked;
mod load;
mod mapping;
mod module;
mod process;
mod runtime;
mod stream;
mod tensor_map;

pub use allocator::{Allocator, Memory};
pub use buffer::{Buffer, Span};
pub use compiler::Compiler;
pub use device::{Gpu, Properties};
pub use error::{CallError, Unavailable};
pub use graph::{Executable, Graph};
pub use mapping::UnnamedFile;
pub use module::{Argument, Kernel, Launch, Module};
pub use process::{exit_now, page_size, processor_time};
pub use runtime::{Backend, Choice, Runtime};
pub use stream::{Batch, Event, Stream};
pub use tensor_map::{Element, TensorMap};
