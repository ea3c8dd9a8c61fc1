//! The flags that choose a run's sides.

use anyhow::Result;

use crate::runner::{SideChoices, Vary, assignment};

#[derive(clap::Args)]
pub struct SideFlags {
    /// The ROCm install to use, or a Python environment with its wheels. Repeat it to compare several
    #[arg(long, value_name = "DIR")]
    rocm: Vec<String>,
    /// A locally built library to lay over the install. Repeat it to compare; '' is none
    #[arg(long, value_name = "FILE")]
    hip_lib: Vec<String>,
    /// A virtual or conda environment, or any folder with a `bin`. Repeat it to compare
    #[arg(long, value_name = "DIR")]
    env: Vec<String>,
    /// A container image, for Docker, Podman or Apptainer. Repeat it to compare
    #[arg(long, value_name = "NAME")]
    image: Vec<String>,
    /// A commit of this folder's repository, in a checkout of its own. Repeat it to compare, or give
    /// `bisect` GOOD..BAD
    #[arg(long, value_name = "REV")]
    git: Vec<String>,
    /// A script that builds or fetches a side when it is first needed, untimed. What it installs into
    /// $HIPSIGHT_PREFIX is that side's environment or ROCm
    #[arg(long, value_name = "SHELL")]
    build: Option<String>,
    /// A command to start each worker through, such as 'numactl -N 1'. Repeat it to compare
    #[arg(long, value_name = "COMMAND")]
    wrap: Vec<String>,
    /// Compare values of an environment variable. An empty value unsets it; \, is a comma
    #[arg(long, value_name = "NAME=A,B")]
    vary: Vec<Vary>,
    /// One more side: the last one with this variable set, to see whether that helps. It may be repeated
    #[arg(long = "try", value_name = "NAME=VALUE", value_parser = setting)]
    pub tried: Vec<String>,
}

impl SideFlags {
    pub fn choices(&self) -> SideChoices {
        SideChoices {
            rocm: self.rocm.clone(),
            hip_lib: self.hip_lib.clone(),
            env: self.env.clone(),
            image: self.image.clone(),
            git: self.git.clone(),
            build: self.build.clone(),
            wrap: self.wrap.clone(),
            vary: self.vary.clone(),
        }
    }
}

fn setting(text: &str) -> Result<String> {
    assignment(text, "NAME=VALUE").map(|_| text.into())
}
