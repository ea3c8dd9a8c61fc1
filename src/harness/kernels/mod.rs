//! The kernels' sources, one for both vendors, compiled at run time. Every argument of every kernel
//! is 64 bits wide.

use serde::{Deserialize, Serialize};

/// Each is compiled alone, so that one that fails costs only its own cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum KernelSource {
    Basic,
    Gather,
    VectorAdd,
    MatmulTiled,
    MatmulMatrix,
}

/// What came of compiling a source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Code {
    /// In base 64.
    Ready(String),
    Unavailable(String),
    Failed(String),
}

impl KernelSource {
    pub const ALL: [Self; 5] =
        [Self::Basic, Self::Gather, Self::VectorAdd, Self::MatmulTiled, Self::MatmulMatrix];

    /// The file's name and text.
    pub fn file(self) -> (&'static str, &'static str) {
        macro_rules! file {
            ($name:literal) => {
                ($name, include_str!($name))
            };
        }
        match self {
            Self::Basic => file!("basic.hip"),
            Self::Gather => file!("gather.hip"),
            Self::VectorAdd => file!("vector_add.hip"),
            Self::MatmulTiled => file!("matmul_tiled.hip"),
            Self::MatmulMatrix => file!("matmul_matrix.hip"),
        }
    }

    /// Why a chip cannot run it.
    pub fn obstacle(self, architecture: &str) -> Option<String> {
        let families = ["gfx908", "gfx90a", "gfx94", "gfx95", "gfx11", "gfx120"];
        let has_matrix_cores = match architecture.strip_prefix("sm_") {
            Some(capability) => capability.parse().is_ok_and(|number: u32| number >= 75),
            None => families.iter().any(|family| architecture.starts_with(family)),
        };
        (self == Self::MatmulMatrix && !has_matrix_cores)
            .then(|| format!("{architecture} has no MFMA, WMMA or mma unit that hipsight can use"))
    }
}
