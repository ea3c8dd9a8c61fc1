//! Descriptions of a matrix for the tensor copies of NVIDIA's Hopper and later.

use std::marker::PhantomData;

use anyhow::{Result, ensure};

use super::table::Address;
use super::{Buffer, Memory, Span};

/// `CUtensorMap`, which only the driver and the GPU can read.
#[repr(C, align(128))]
#[derive(Clone, Copy, Default)]
pub struct Descriptor([u64; 16]);

impl Descriptor {
    pub(super) fn beginning_with(word: u64) -> Self {
        let mut descriptor = Self::default();
        descriptor.0[0] = word;
        descriptor
    }
}

/// The numbers are those of `CUtensorMapDataType`.
#[derive(Clone, Copy)]
pub enum Element {
    F16 = 6,
    F32 = 7,
}

/// A row-major matrix, and the tile of it that one tensor copy moves. Sizes are `[columns, rows]`.
pub(super) struct Tiling {
    pub address: Address,
    pub element: Element,
    pub size: [u64; 2],
    pub row_bytes: u64,
    pub tile: [u32; 2],
}

/// It borrows the matrix.
#[derive(Clone, Copy)]
pub struct TensorMap<'a> {
    pub(super) descriptor: Descriptor,
    memory: PhantomData<Span<'a>>,
}

impl<'a> TensorMap<'a> {
    /// A row-major matrix whose tiles lie in shared memory with the 128-byte swizzle. `size` and
    /// `tile` are `[columns, rows]`.
    pub fn tiled(
        matrix: &'a Buffer,
        element: Element,
        size: [usize; 2],
        tile: [u32; 2],
    ) -> Result<Self> {
        let [columns, rows] = size;
        let row_bytes = columns.saturating_mul(match element {
            Element::F16 => 2,
            Element::F32 => 4,
        });
        ensure!(
            matrix.memory() == Memory::Device && row_bytes.saturating_mul(rows) <= matrix.bytes(),
            "a matrix of {rows} by {columns} does not lie within its device buffer"
        );
        let tiling = Tiling {
            address: matrix.all().address,
            element,
            size: size.map(|length| length as u64),
            row_bytes: row_bytes as u64,
            tile,
        };
        matrix.gpu().table()?;
        let descriptor = matrix.gpu().runtime.vendor.encode_tensor_map(&tiling)?;
        Ok(Self { descriptor, memory: PhantomData })
    }
}
