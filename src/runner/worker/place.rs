//! Makes a process start in a side's folder and environment.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::runner::protocol::Place;
use crate::runner::stack::output_of;

/// Names the side's own folder, for its build and its command.
pub const PREFIX_VARIABLE: &str = "HIPSIGHT_PREFIX";

/// What is added to the worker's own environment. `None` unsets.
#[derive(Default)]
pub struct Additions(pub Vec<(String, Option<OsString>)>);

impl Additions {
    pub fn of(place: &Place) -> Result<Self> {
        let mut additions = Self::default();
        for (name, folder) in place.search_first.iter().rev() {
            additions.prepend(name, folder.as_os_str());
        }
        if let Some(env) = &place.env {
            let bin = env.join("bin");
            ensure!(bin.is_dir(), "--env {} has no `bin` folder", env.display());
            additions.prepend("PATH", bin.as_os_str());
            // As its activation script would, so that no other environment shows through.
            let marks = [("VIRTUAL_ENV", "pyvenv.cfg"), ("CONDA_PREFIX", "conda-meta")];
            for (name, mark) in marks {
                additions.0.push((name.into(), env.join(mark).exists().then(|| env.into())));
            }
            additions.0.push(("PYTHONHOME".into(), None));
            additions.activate_packages(env, place)?;
        }
        if let Some(prefix) = &place.prefix {
            additions.set(PREFIX_VARIABLE, prefix);
        }
        Ok(additions)
    }

    /// Takes the variables that a conda environment's packages set when it is activated. One that is
    /// set already may be what the sides differ in, so it can only be extended.
    fn activate_packages(&mut self, env: &Path, place: &Place) -> Result<()> {
        const SCRIPT: &str =
            r#"for script in "$0"/*.sh; do [ ! -f "$script" ] || . "$script" >&2; done; env -0"#;
        const OF_THE_SHELL: [&str; 4] = ["_", "SHLVL", "PWD", "OLDPWD"];
        let scripts = env.join("etc/conda/activate.d");
        if !scripts.is_dir() {
            return Ok(());
        }
        let listed = output_of(self.command("bash", place).args(["-c", SCRIPT]).arg(&scripts))
            .with_context(|| format!("cannot run the scripts in {}", scripts.display()))?;
        for (name, value) in listed.split('\0').filter_map(|line| line.split_once('=')) {
            let old = self.get(name).map(|old| old.to_string_lossy().into_owned());
            let extends = |old: String| {
                value.starts_with(&format!("{old}:")) || value.ends_with(&format!(":{old}"))
            };
            if old.is_none_or(extends) && !OF_THE_SHELL.contains(&name) {
                self.set(name, value);
            }
        }
        Ok(())
    }

    /// The value that the process will have.
    pub fn get(&self, name: &str) -> Option<OsString> {
        match self.0.iter().rfind(|(own, _)| own == name) {
            Some((_, value)) => value.clone(),
            None => env::var_os(name),
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.push((name.into(), Some(value.into())));
    }

    /// Puts `entry` in front of a list such as `PATH`.
    pub fn prepend(&mut self, name: &str, entry: &OsStr) {
        let mut value = OsString::from(entry);
        if let Some(rest) = self.get(name).filter(|rest| !rest.is_empty()) {
            value.extend([OsStr::new(":"), &rest]);
        }
        self.set(name, value);
    }

    /// With these variables, in that place, and with no input.
    pub fn command(&self, program: &str, place: &Place) -> Command {
        let mut command = Command::new(program);
        command.stdin(Stdio::null());
        // Any hook makes it start by `fork`. Through `vfork`, Linux would count all of this process's
        // memory, with its binary and its libraries, into the peak of the new one.
        #[allow(unsafe_code)]
        // SAFETY: the hook does nothing.
        unsafe {
            command.pre_exec(|| Ok(()))
        };
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &place.folder {
            command.current_dir(folder).env("PWD", folder);
        }
        command
    }
}
