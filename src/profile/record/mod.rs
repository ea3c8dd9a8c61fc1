//! Runs a command under a profiler, with the command unchanged.
//!
//! Both profilers work through variables that child processes inherit, and write a file for each
//! process into one folder.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::events::Events;
use super::{formats, timeline};
use crate::bundle::profile::Profile;
use crate::gpu::Backend;

/// `cupti.c`, as `build.rs` compiled it.
const CUPTI_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libhipsight_cupti.so"));
const CUPTI_FILE: &str = "libhipsight_cupti.so";
/// The library leaves this file where it cannot record, with the reason in it.
const FAILURE_FILE: &str = "failure";

const ROCPROF: &str = "rocprofv3";
const ROCPROF_FLAGS: [&str; 5] =
    ["--hip-runtime-trace", "--kernel-trace", "--memory-copy-trace", "--output-format", "json"];

pub struct Recorder {
    folder: TempDir,
    /// `None` is CUPTI.
    rocprof: Option<PathBuf>,
}

impl Recorder {
    /// `rocm` is the install that the command is given, and `path` its `PATH`. Without a `backend`,
    /// rocprofv3 is used if there is one.
    pub fn new(backend: Option<Backend>, rocm: Option<&Path>, path: &OsStr) -> Result<Self> {
        let folder = TempDir::with_prefix("hipsight-profile-")?;
        let rocprof = find_rocprof(rocm, path).filter(|_| backend != Some(Backend::Cuda));
        if rocprof.is_none() && backend == Some(Backend::Hip) {
            bail!(
                "there is no {ROCPROF} in the ROCm install or on the PATH: it comes with ROCm 6.2 \
                 and later, in the package rocprofiler-sdk"
            );
        }
        if rocprof.is_none() {
            fs::write(folder.path().join(CUPTI_FILE), CUPTI_LIBRARY)?;
        }
        Ok(Self { folder, rocprof })
    }

    /// The words that start a command under the profiler.
    pub fn words(&self, command: &[String]) -> Vec<String> {
        let Some(rocprof) = &self.rocprof else { return command.to_vec() };
        let [rocprof, folder] = [rocprof, self.folder.path()].map(|it| it.display().to_string());
        let mut words = vec![rocprof];
        words.extend(ROCPROF_FLAGS.map(String::from));
        // The default name of a file has the process's id in it.
        words.extend(["--output-directory".into(), folder, "--".into()]);
        [&words, command].concat()
    }

    /// The variables to set on it.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let folder = self.folder.path();
        match self.rocprof {
            Some(_) => Vec::new(),
            None => vec![
                ("CUDA_INJECTION64_PATH", folder.join(CUPTI_FILE).into()),
                ("HIPSIGHT_PROFILE_FOLDER", folder.into()),
            ],
        }
    }

    /// The profile of all its processes together, once they have ended.
    pub fn finish(self) -> Result<Profile> {
        let tool = if self.rocprof.is_some() { ROCPROF } else { "CUPTI" };
        let files = WalkDir::new(self.folder.path()).sort_by_file_name().into_iter().flatten();
        let is_trace =
            |path: &PathBuf| path.extension().is_some_and(|it| it == "json" || it == "csv");
        let mut events = Events::default();
        for path in files.map(|file| file.into_path()).filter(is_trace) {
            let outcome = formats::read(File::open(&path)?, Some(&path), &mut events);
            outcome.with_context(|| format!("cannot read what {tool} recorded"))?;
        }
        if events.list.is_empty() {
            match fs::read_to_string(self.folder.path().join(FAILURE_FILE)) {
                Ok(reason) => bail!("{}", reason.trim_end()),
                Err(_) => bail!("{tool} saw the command do no work on a GPU"),
            }
        }
        events.tool = tool;
        timeline::reduce(events)
    }
}

/// The one that belongs to the runtime comes first.
fn find_rocprof(rocm: Option<&Path>, path: &OsStr) -> Option<PathBuf> {
    let usual = env::var_os("ROCM_PATH").map_or("/opt/rocm".into(), PathBuf::from);
    let own = rocm.map(|rocm| rocm.join("bin"));
    let folders = own.into_iter().chain(env::split_paths(path)).chain([usual.join("bin")]);
    folders.map(|folder| folder.join(ROCPROF)).find(|file| file.is_file())
}
