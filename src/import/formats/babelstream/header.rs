//! What BabelStream prints before its results: the device, the version and the size of the work.

use anyhow::{Result, ensure};

use crate::import::draft::Draft;
use crate::import::line::Line;
use crate::import::number::{Unit, figure};

pub struct Header {
    pub major_version: Option<u32>,
    pub work: Work,
    /// Several processes wrote at once, so their tables are not independent rounds.
    pub is_interleaved: bool,
}

/// The params of a kernel's result.
pub struct Work {
    /// The size of one array.
    pub bytes: Option<u64>,
    pub precision: Option<String>,
}

pub fn is_banner(line: &Line) -> bool {
    line.is(pattern!(r"^(?:BabelStream|GPU-STREAM)(?: Fortran)?$"))
}

pub fn version(lines: &[Line]) -> Option<&str> {
    let mut under_banners = lines.windows(2).filter(|pair| is_banner(&pair[0]));
    let version = pattern!(r"^Version: (\S+)");
    under_banners.find_map(|pair| pair[1].whole_fields(version)).map(|[version]| version)
}

/// The programming model and the device's name.
pub fn device(line: &Line) -> Option<[&str; 2]> {
    line.whole_fields(pattern!(r"^Using (\S+) device:? (.+?)(?: \(compute_units=\d+\))?$"))
}

impl Header {
    /// Also gives `draft` the facts of the machine.
    pub fn read(lines: &[Line], draft: &mut Draft) -> Result<Self> {
        let field = |what, pattern| agreed(what, lines, |line| line.whole_fields(pattern));
        let version = version(lines).inspect(|version| draft.set_version(version));
        let major_version = version.and_then(|version| version.split('.').next()?.parse().ok());
        let implementation = pattern!("^Implementation: (.+)");
        if let Some([model]) = field("implementations", implementation)? {
            draft.set_fact("babelstream.implementation", model);
        }
        if let Some([model, name]) = agreed("devices", lines, device)? {
            let driver = field("drivers", pattern!("^(?:CUDA )?Driver: (.+)"))?;
            set_device(draft, model, name, driver.map(|[driver]| driver));
        }
        let precision = field("precisions", pattern!(r"^Precision: (\w+)"))?;
        let size = pattern!(r"^Array size(?: \(per rank\))?: ([\d.,]+) ?([KMGT]i?B)");
        let size = agreed("array sizes", lines, |line| line.fields(size))?;
        let work = Work {
            bytes: size.and_then(|[count, unit]| array_bytes(count, unit, major_version)),
            precision: precision.map(|[word]| word.to_ascii_lowercase()),
        };
        let starts = lines.iter().filter(|line| line.is(implementation)).count();
        let is_interleaved = starts > 1 || lines.iter().filter_map(device).count() > 1;
        Ok(Self { major_version, work, is_interleaved })
    }
}

/// The one value that the lines give for `what`, however many ranks print it.
fn agreed<'a, const N: usize>(
    what: &str,
    lines: &'a [Line],
    fields: impl Fn(&'a Line) -> Option<[&'a str; N]>,
) -> Result<Option<[&'a str; N]>> {
    let mut values = lines.iter().filter_map(|line| Some((line.number, fields(line)?)));
    let Some((number, first)) = values.next() else { return Ok(None) };
    for (other, value) in values {
        ensure!(
            value == first,
            "lines {number} and {other} name different {what}, and the tables after them could \
             belong to either; save each run to a file of its own"
        );
    }
    Ok(Some(first))
}

fn set_device(draft: &mut Draft, model: &str, name: &str, driver: Option<&str>) {
    draft.bundle.device.name = Some(name.into());
    draft.bundle.device.arch =
        pattern!("^gfx[0-9a-f]+").find(name).map(|arch| arch.as_str().into());
    let Some(driver) = driver else { return };
    // Early HIP builds say CUDA, and driver 4: only a number of the right shape is a version.
    match (model.to_ascii_lowercase().as_str(), driver.parse::<u32>()) {
        ("cuda", Ok(number @ 5000..100_000)) => draft.set_cuda_version(number),
        ("hip", Ok(number @ 40_000_000..)) => {
            let major = number / 10_000_000;
            let minor = number / 100_000 % 100;
            draft.bundle.runtime.platform = Some("rocm".into());
            draft.bundle.runtime.version = Some(format!("{major}.{minor}.{}", number % 100_000));
        }
        _ => draft.set_fact("driver.version", driver),
    }
}

/// The text rounds a size to one decimal. A power of two that rounds to it is the size meant.
fn array_bytes(count: &str, unit: &str, major_version: Option<u32>) -> Option<u64> {
    // Before version 2, MB meant MiB.
    let unit = if major_version.is_some_and(|major| major < 2) { "MiB" } else { unit };
    let bytes_each = Unit::per_second(unit)?.convert(1e9);
    let printed = figure(count)? * bytes_each;
    let power = printed.log2().round().exp2();
    let is_power = (power - printed).abs() <= 0.05 * bytes_each;
    Some(if is_power { power } else { printed.round() } as u64)
}
