//! HIP and CUDA behind one interface, loaded at run time. The only `unsafe` code of the crate.
//!
//! Three layers: tables of raw functions (`table`, and `hip` and `cuda` for what differs), calls
//! that return `Result` (`runtime`), and types that own what they allocate (the rest).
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

pub use buffer::{Buffer, Memory, Span};
pub use compiler::Compiler;
pub use device::{Gpu, Properties};
pub use error::{CallError, Unavailable};
pub use graph::{Executable, Graph};
pub use module::{Kernel, Launch, Module};
pub use runtime::{Backend, Choice, Runtime};
pub use stream::{Batch, Event, Stream};
