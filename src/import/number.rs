pub use crate::figures::number::*;
