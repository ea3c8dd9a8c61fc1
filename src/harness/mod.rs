//! What any case is given: buffers, kernels, warm-up, sampling and verification.

pub mod bench;
pub mod buffer_pool;
pub mod case;
pub mod contents;
mod first_touch;
pub mod kernels;
pub mod problem;
pub mod sampling;
pub mod threads;
pub mod undisturbed;

pub use bench::{Bench, Target};
pub use case::{Case, Limits, Plan};
pub use kernels::{Code, KernelSource};
pub use sampling::Samples;
