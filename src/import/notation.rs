pub use crate::figures::notation::*;
