//! The table that describes a kernel source. One text serves both vendors, and is compiled at run
//! time. Each source is compiled alone, so that one that fails costs only its own cases.

use std::cmp::Ordering;
use std::fmt;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::gpu::{Compiler, Unavailable};

/// Declares and registers a source that lies beside the calling file. The fields in the braces are
/// those of [`KernelSpec`] that differ from its defaults.
macro_rules! kernel_source {
    ($visibility:vis $name:ident = $file:literal $({ $($field:ident: $value:expr),* $(,)? })?) => {
        $visibility const $name: $crate::harness::KernelSource =
            $crate::harness::KernelSource(&$crate::harness::kernels::KernelSpec {
                file: $file,
                text: include_str!($file),
                $($($field: $value,)*)?
                ..$crate::harness::kernels::KernelSpec::DEFAULT
            });
        inventory::submit!($name);
    };
}
pub(crate) use kernel_source;

pub struct KernelSpec {
    /// The file's name, which no other source may share.
    pub file: &'static str,
    pub text: &'static str,
    /// The chips that can run it. An empty list means all.
    pub architectures: &'static [Architecture],
    /// What the other chips lack, to follow "gfx1030 has no".
    pub needs: &'static str,
    /// For the compiler, besides the architecture and the language standard.
    pub options: &'static [&'static str],
    /// The dynamic shared memory of each block of its kernels.
    pub shared_bytes: u32,
}

impl KernelSpec {
    pub const DEFAULT: Self =
        Self { file: "", text: "", architectures: &[], needs: "", options: &[], shared_bytes: 0 };
}

#[derive(Clone, Copy)]
pub enum Architecture {
    /// The chips whose name begins like this, such as `gfx94`.
    AmdFamily(&'static str),
    /// This compute capability and all later ones.
    NvidiaFrom(u32),
    /// This compute capability alone, with the instructions that later ones lack: 90 is `sm_90a`.
    NvidiaOnly(u32),
}

impl Architecture {
    /// What to compile for, if `chip` is one of these.
    fn target(self, chip: &str) -> Option<String> {
        let capability = (chip.strip_prefix("sm_"))
            .and_then(|number| number.trim_end_matches('a').parse::<u32>().ok());
        match self {
            Self::AmdFamily(prefix) => chip.starts_with(prefix).then(|| chip.into()),
            Self::NvidiaFrom(first) => (capability? >= first).then(|| chip.into()),
            Self::NvidiaOnly(only) => (capability? == only).then(|| format!("sm_{only}a")),
        }
    }
}

/// A registered source. It is compared, and sent between processes, by its file's name.
#[derive(Clone, Copy)]
pub struct KernelSource(pub &'static KernelSpec);

inventory::collect!(KernelSource);

/// What came of compiling a source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Code {
    /// In base 64.
    Ready(String),
    Unavailable(String),
    Failed(String),
}

impl KernelSource {
    /// In the order of their names.
    pub fn all() -> Vec<Self> {
        inventory::iter::<Self>.into_iter().copied().sorted().collect()
    }

    pub fn name(self) -> &'static str {
        self.0.file
    }

    /// Why a chip cannot run it.
    pub fn obstacle(self, chip: &str) -> Option<String> {
        self.target(chip).err().map(|error| error.to_string())
    }

    fn target(self, chip: &str) -> Result<String> {
        let KernelSpec { architectures, needs, .. } = self.0;
        match architectures.iter().find_map(|architecture| architecture.target(chip)) {
            Some(target) => Ok(target),
            None if architectures.is_empty() => Ok(chip.into()),
            None => bail!(Unavailable(format!("{chip} has no {needs}"))),
        }
    }

    /// Compiles each of `sources`, and reports them in that order.
    pub fn compile_each(
        sources: &[Self],
        compiler: &Result<Compiler>,
        chip: Option<&str>,
        mut report: impl FnMut(Self, Code),
    ) {
        let is_concurrent = compiler.as_ref().is_ok_and(|compiler| compiler.is_concurrent);
        for group in sources.chunks(if is_concurrent { usize::MAX } else { 1 }) {
            let code: Vec<Code> =
                group.par_iter().map(|source| source.compile(compiler, chip)).collect();
            group.iter().zip(code).for_each(|(&source, code)| report(source, code));
        }
    }

    /// The code for one chip, which is unavailable if the chip cannot run it.
    pub fn image(self, compiler: &Compiler, chip: &str) -> Result<Vec<u8>> {
        let KernelSpec { file, text, options, .. } = self.0;
        compiler.compile(file, text, &self.target(chip)?, options)
    }

    /// Without a compiler or a known chip, the code is unavailable.
    fn compile(self, compiler: &Result<Compiler>, chip: Option<&str>) -> Code {
        let compiled = match (compiler, chip) {
            (Err(error), _) => return Code::Unavailable(format!("{error:#}")),
            (_, None) => return Code::Unavailable("the GPU's architecture is unknown".into()),
            (Ok(compiler), Some(chip)) => self.image(compiler, chip),
        };
        match compiled {
            Ok(code) => Code::Ready(BASE64_STANDARD.encode(code)),
            Err(error) if error.is::<Unavailable>() => Code::Unavailable(error.to_string()),
            Err(error) => Code::Failed(format!("{} does not compile: {error:#}", self.name())),
        }
    }
}

impl fmt::Debug for KernelSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl PartialEq for KernelSource {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for KernelSource {}

impl PartialOrd for KernelSource {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for KernelSource {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl Serialize for KernelSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for KernelSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Self::all().into_iter().find(|source| source.name() == name);
        found.ok_or_else(|| de::Error::custom(format!("this hipsight has no kernel source {name}")))
    }
}

#[cfg(test)]
mod tests {
    use super::Architecture::{AmdFamily, NvidiaFrom, NvidiaOnly};
    use super::*;

    #[test]
    fn no_two_sources_share_a_name() {
        assert!(KernelSource::all().iter().map(|source| source.name()).all_unique());
    }

    #[test]
    fn a_source_is_compiled_only_for_its_architectures() {
        const HOPPER: KernelSource = KernelSource(&KernelSpec {
            architectures: &[NvidiaOnly(90)],
            needs: "wgmma unit",
            ..KernelSpec::DEFAULT
        });
        assert_eq!(HOPPER.target("sm_90").unwrap(), "sm_90a");
        assert_eq!(HOPPER.target("sm_90a").unwrap(), "sm_90a");
        assert_eq!(HOPPER.obstacle("sm_100").unwrap(), "sm_100 has no wgmma unit");
        assert_eq!(HOPPER.obstacle("gfx90a").unwrap(), "gfx90a has no wgmma unit");
        assert_eq!(NvidiaFrom(75).target("sm_100").unwrap(), "sm_100");
        assert_eq!(NvidiaFrom(75).target("sm_70"), None);
        assert_eq!(AmdFamily("gfx94").target("gfx942").unwrap(), "gfx942");
    }
}
