//! A side of a run, with all that the runner needs to start it.

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::Result;

use super::observer::Observer;
use super::process::Launcher;
use super::protocol::Place;
use super::request::Request;
use super::stack::{self, git::Commit, image::Image};
use crate::bundle::Side;
use crate::environment::Facts;
use crate::gpu::{Backend, Choice};

#[derive(Clone, Default)]
pub struct Variant {
    /// What sets it apart from the others. Empty if it is alone.
    pub name: String,
    pub rocm: Option<PathBuf>,
    pub overlay: Option<PathBuf>,
    pub launcher: Launcher,
    pub(super) place: Place,
    pub(super) image: Option<Image>,
    pub(super) commit: Option<Commit>,
    pub(super) build: Option<String>,
    /// `NAME=VALUE`, if `--try` made it. That variable is the launcher's last.
    pub(super) tried: Option<String>,
    /// What was learnt while it was made ready.
    pub(super) facts: Facts,
    pub(super) ready: Ready,
}

/// A copy of a variant may be changed, so it starts without this.
#[derive(Default)]
pub(super) struct Ready(OnceCell<Box<Variant>>);

impl Clone for Ready {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Variant {
    /// Whether `--rocm` or `--hip-lib` says which runtime it is.
    pub fn names_runtime(&self) -> bool {
        self.rocm.is_some() || self.overlay.is_some()
    }

    pub fn choice(&self, backend: Backend) -> Choice {
        Choice { backend, rocm: self.rocm.clone(), overlay: self.overlay.clone() }
    }

    pub fn side(&self) -> Side {
        let text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        Side {
            name: self.name.clone(),
            rocm: text(&self.rocm),
            hip_lib: text(&self.overlay),
            env: text(&self.place.env),
            image: self.image.as_ref().map(|image| image.name.clone()),
            commit: self.commit.as_ref().map(|commit| commit.hash.clone()),
            build: self.build.clone(),
            wrap: self.launcher.wrap.clone(),
            variables: self.launcher.variables.iter().cloned().collect(),
            tried: self.tried.clone(),
        }
    }

    /// The side that `--try` makes of this one. `setting` is `NAME=VALUE`, and an empty value unsets.
    pub fn trying(&self, setting: &str) -> Self {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        let trial = Self { tried: Some(setting.into()), ..self.clone() };
        trial.with_variable(name, value, value)
    }

    /// Its name shows the value as `shown`.
    pub(super) fn with_variable(mut self, name: &str, value: &str, shown: &str) -> Self {
        let value = Some(value.to_owned()).filter(|value| !value.is_empty());
        let part =
            if value.is_some() { format!("{name}={shown}") } else { format!("{name} unset") };
        self.name = if self.name.is_empty() { part } else { format!("{}, {part}", self.name) };
        self.launcher.variables.push((name.into(), value));
        self
    }

    /// The side of which `--try` made it, or else itself.
    pub(super) fn without_trial(&self) -> Self {
        let mut base = self.clone();
        if base.tried.take().is_some() {
            base.launcher.variables.pop();
        }
        base
    }

    /// Itself with its image pulled, its commit checked out and its build made.
    pub(super) fn ready(&self, request: &Request, observer: &dyn Observer) -> Result<&Self> {
        if let Some(ready) = self.ready.0.get() {
            return Ok(ready);
        }
        let ready = stack::prepare(self, request, observer)?;
        Ok(self.ready.0.get_or_init(|| Box::new(ready)))
    }

    /// What was learnt while it was made ready.
    pub(super) fn facts(&self) -> Facts {
        self.ready.0.get().map(|ready| ready.facts.clone()).unwrap_or_default()
    }
}
