//! One name for a kernel, a copy or a call, whichever profiler recorded it.

use std::sync::LazyLock;

use regex::Regex;

use crate::bundle::profile::Kind;

/// The name under which a profile keeps it.
pub fn stored(kind: Kind, name: &str) -> String {
    match kind {
        Kind::Kernel => kernel(name),
        Kind::Copy => copy(name).unwrap_or(name).into(),
        Kind::Call | Kind::Other => call(name).into(),
    }
}

/// What a row of a table of sums is, where only its name tells.
pub fn kind_of(name: &str) -> Kind {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(__)?(hip|cuda|cu)[A-Z]\w*$").expect("it is valid"));
    static COPY: LazyLock<Regex> = LazyLock::new(|| {
        let source = r"^(\[CUDA mem|Mem(cpy|set) |MEMORY_COPY_|Copy(Host|Device)To)";
        Regex::new(source).expect("it is valid")
    });
    match name {
        _ if CALL.is_match(name) => Kind::Call,
        _ if COPY.is_match(name) => Kind::Copy,
        // HIP's own calls of HSA lie inside its functions.
        _ if name.starts_with("hsa_") => Kind::Other,
        _ => Kind::Kernel,
    }
}

fn kernel(name: &str) -> String {
    // AMD's tools may keep the suffix of a kernel's descriptor.
    let name = name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.into())
}

fn copy(name: &str) -> Option<&'static str> {
    const DIRECTIONS: [(&str, &[&str]); 6] = [
        ("memset", &["memset"]),
        ("host to device", &["htod", "h2d", "hosttodevice"]),
        ("device to host", &["dtoh", "d2h", "devicetohost"]),
        ("device to device", &["dtod", "d2d", "devicetodevice"]),
        ("host to host", &["htoh", "h2h", "hosttohost"]),
        ("peer to peer", &["ptop", "p2p", "peertopeer"]),
    ];
    let letters = name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let is_named = |spellings: &[&str]| spellings.iter().any(|it| letters.contains(it));
    DIRECTIONS.iter().find(|(_, spellings)| is_named(spellings)).map(|(direction, _)| *direction)
}

/// Without the suffixes of a version, such as `_v7000`, and of the per-thread default stream.
fn call(mut name: &str) -> &str {
    while let Some((start, suffix)) = name.rsplit_once('_')
        && (["ptsz", "ptds", "spt"].contains(&suffix)
            || suffix.strip_prefix('v').is_some_and(|version| version.parse::<u32>().is_ok()))
    {
        name = start;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profiler_s_spelling_gives_one_name() {
        assert_eq!(stored(Kind::Kernel, "_Z5saxpyiPf.kd"), "saxpy(int, float*)");
        assert_eq!(
            stored(Kind::Call, "cudaStreamGetCaptureInfo_v2_ptsz_v11030"),
            "cudaStreamGetCaptureInfo"
        );
        for name in [
            "Memcpy HtoD (Pageable -> Device)",
            "MEMORY_COPY_HOST_TO_DEVICE",
            "[CUDA memcpy Host-to-Device]",
        ] {
            assert_eq!(
                (kind_of(name), stored(Kind::Copy, name).as_str()),
                (Kind::Copy, "host to device")
            );
        }
        assert_eq!(["hipFree", "cutlass_gemm"].map(kind_of), [Kind::Call, Kind::Kernel]);
    }
}
