//! HIP and CUDA behind one interface, loaded at run time.
//!
//! Three layers: tables of raw functions (`table`, and `hip` and `cuda` for what differs), calls
//! that return `Result` (`runtime`), and types that own what they allocate (the rest).
//!
//! No safe function can cause undefined behaviour:
//! - Work that is ready to be queued (a launch, a batch or a graph) borrows its buffers.
//! - A buffer waits for the GPUs before it lends its bytes and before it is freed.
//! - No type can prove what a kernel does, so loading code and binding arguments are `unsafe`. Only
//!   the `kernels` module beside each kernel's source does either.
#![allow(unsafe_code)]

#[macro_use]
mod table;

mod buffer;
mod compiler;
mod cuda;
mod device;
mod error;
mod graph;
mod hip;
pub mod install;
mod library;
#[cfg(feature = "linked-hip")]
mod linked;
mod module;
mod runtime;
mod stream;
mod tensor_map;

pub use buffer::{Buffer, Memory, Span};
pub use compiler::Compiler;
pub use device::{Gpu, Properties};
pub use error::{CallError, Unavailable};
pub use graph::{Executable, Graph};
pub use module::{Argument, Kernel, Launch, Module};
pub use runtime::{Backend, Choice, Runtime};
pub use stream::{Batch, Event, Stream};
#[allow(unused_imports)]
pub use tensor_map::{Element, TensorMap};

/// Ends the process with status 1, without the runtime's exit handlers, which may wait for a GPU that
/// hangs. Unlike `SIGKILL`, it also works for process 1 of a container.
#[allow(dead_code)]
pub fn exit_now() -> ! {
    // SAFETY: it takes a plain integer, and does not return.
    unsafe { libc::_exit(1) }
}
