//! What a chip could do at best, from its clocks and its architecture.

use crate::gpu::Properties;

/// GB/s to and from the GPU's own memory.
pub fn memory_bandwidth(gpu: &Properties) -> Option<f64> {
    // Transfers for each tick of the clock that the runtime reports.
    let transfers = match gpu.architecture.as_deref()? {
        architecture if gpu.integrated || is_apu(architecture) => return None,
        "gfx900" | "gfx906" | "gfx908" | "gfx90a" => 2.0,
        "gfx940" | "gfx941" | "gfx942" | "gfx950" => 4.0,
        // Only HBM has so wide a bus.
        rdna if is_rdna(rdna) && gpu.memory_bus_bits? >= 1024 => 2.0,
        rdna if is_rdna(rdna) => 16.0,
        nvidia if nvidia.starts_with("sm_") => 2.0,
        _ => return None,
    };
    let bytes = f64::from(gpu.memory_bus_bits?) / 8.0;
    Some(f64::from(gpu.memory_clock_khz?) * transfers * bytes / 1e6)
}

/// TFLOP/s in fp32 without matrix cores.
pub fn vector_rate(gpu: &Properties) -> Option<f64> {
    rate(gpu, operations(gpu.architecture.as_deref()?)?.0)
}

/// Dense TFLOP/s on the matrix cores, with fp16 inputs.
pub fn matrix_rate(gpu: &Properties) -> Option<f64> {
    rate(gpu, operations(gpu.architecture.as_deref()?)?.1?)
}

fn rate(gpu: &Properties, operations: u32) -> Option<f64> {
    Some(f64::from(gpu.compute_units?) * f64::from(operations) * f64::from(gpu.clock_khz?) / 1e9)
}

/// Whether every chip of this architecture shares the host's memory.
pub fn is_apu(architecture: &str) -> bool {
    const APUS: [&str; 10] = [
        "gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1037",
        "gfx1103", "gfx115",
    ];
    APUS.iter().any(|family| architecture.starts_with(family))
}

fn is_rdna(architecture: &str) -> bool {
    ["gfx10", "gfx11", "gfx120"].iter().any(|family| architecture.starts_with(family))
}

/// Vector and matrix operations a clock, for each compute unit. RDNA is left out: a Radeon reports
/// its game clock and boosts above it, so its top clock is unknown.
fn operations(architecture: &str) -> Option<(u32, Option<u32>)> {
    Some(match architecture {
        "gfx900" | "gfx906" => (128, None),
        "gfx908" | "sm_70" | "sm_75" => (128, Some(1024)),
        "gfx90a" | "sm_86" | "sm_89" | "sm_120" => (256, Some(1024)),
        "gfx940" | "gfx941" | "gfx942" => (256, Some(2048)),
        "gfx950" | "sm_90" => (256, Some(4096)),
        "sm_80" => (128, Some(2048)),
        "sm_100" | "sm_103" => (256, Some(8192)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(architecture: &str, units: u32, mhz: u32, memory: (u32, u32)) -> [f64; 3] {
        let gpu = Properties {
            architecture: Some(architecture.into()),
            compute_units: Some(units),
            clock_khz: Some(mhz * 1000),
            memory_clock_khz: Some(memory.0 * 1000),
            memory_bus_bits: Some(memory.1),
            ..Properties::default()
        };
        [memory_bandwidth, vector_rate, matrix_rate].map(|f| f(&gpu).unwrap_or(0.0).round())
    }

    #[test]
    fn limits_are_those_of_the_data_sheets() {
        assert_eq!(limits("gfx942", 304, 2100, (1300, 8192)), [5325.0, 163.0, 1307.0], "MI300X");
        assert_eq!(limits("gfx90a", 104, 1700, (1600, 4096)), [1638.0, 45.0, 181.0], "MI210");
        assert_eq!(limits("gfx1100", 48, 2500, (1250, 384)), [960.0, 0.0, 0.0], "RX 7900 XTX");
        assert_eq!(limits("gfx1011", 18, 1600, (1000, 2048)), [512.0, 0.0, 0.0], "Pro V520");
        assert_eq!(limits("sm_80", 108, 1410, (1215, 5120)), [1555.0, 19.0, 312.0], "A100");
        assert_eq!(limits("gfx950", 256, 2400, (2000, 8192)), [8192.0, 157.0, 2517.0], "MI355X");
        assert_eq!(limits("gfx1103", 6, 2700, (2800, 128)), [0.0; 3], "Radeon 780M, an APU");
        assert_eq!(limits("gfx9999", 1, 1000, (1000, 64)), [0.0; 3], "nothing is guessed");
    }
}
