//! The two kinds of error that callers tell apart.

use thiserror::Error;

/// This machine or runtime cannot do the work. A case that meets it is skipped, not failed.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

/// A call to the runtime returned an error code.
#[derive(Debug, Error)]
#[error("{function} returned {name} ({code})")]
pub struct CallError {
    pub function: &'static str,
    pub code: i32,
    /// The runtime's name for the code.
    pub name: String,
}

/// The codes that matter to us have the same numbers in HIP and CUDA.
impl CallError {
    pub const OUT_OF_MEMORY: i32 = 2;
    pub const STUB_LIBRARY: i32 = 34;
    pub const INSUFFICIENT_DRIVER: i32 = 35;
    pub const NOT_READY: i32 = 600;
    pub const PEER_ACCESS_ALREADY_ENABLED: i32 = 704;
    pub const NOT_SUPPORTED: i32 = 801;
    pub const DRIVER_MISMATCH: i32 = 803;

    pub fn code_of(error: &anyhow::Error) -> Option<i32> {
        error.downcast_ref::<Self>().map(|call| call.code)
    }
}
