//! How large a bundle may be. A default one is under 1 MB, has some 400 results and nests 5 deep.
//!
//! Bytes alone do not bound memory, because `[]` is 2 bytes of text and 24 of memory.

use anyhow::{Result, ensure};

use crate::units::grouped;

pub const MAX_BYTES: usize = 64 << 20;
pub const MAX_RESULTS: usize = 100_000;
const MAX_DEPTH: usize = 64;
/// Of samples and all other values.
const MAX_VALUES: usize = 8_000_000;
/// Of strings, arrays and objects.
const MAX_PARTS: usize = 3_000_000;
/// Of objects, of which a result has one or two.
const MAX_OBJECTS: usize = 4 * MAX_RESULTS;

/// Checks the shape in one pass over the text, before any memory is spent on it.
pub fn check_shape(json: &str) -> Result<()> {
    let mut depth = 0usize;
    let mut values = 0;
    let mut parts = 0;
    let mut objects = 0;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b',' => values += 1,
            b'"' => {
                parts += 1;
                skip_string(&mut bytes);
            }
            b'[' | b'{' => {
                depth += 1;
                parts += 1;
                objects += usize::from(byte == b'{');
                check(depth, MAX_DEPTH, "levels of nesting")?;
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    check(objects, MAX_OBJECTS, "results and other objects")?;
    check(values, MAX_VALUES, "values")?;
    check(parts, MAX_PARTS, "strings, arrays and objects")
}

pub fn check(count: usize, limit: usize, things: &str) -> Result<()> {
    ensure!(count <= limit, "it is over the limit of {} {things}", grouped(limit as i64));
    Ok(())
}

fn skip_string(bytes: &mut impl Iterator<Item = u8>) {
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => return,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
}
