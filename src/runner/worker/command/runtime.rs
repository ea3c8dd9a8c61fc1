//! Gives a command the runtime that `--rocm` and `--hip-lib` chose, and sees whether it took that.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use elf::ElfBytes;
use elf::abi::DT_SONAME;
use elf::endian::AnyEndian;
use tempfile::TempDir;

use crate::environment::libraries::{self, CUDA, HIP, HSA};
use crate::gpu::{Backend, Choice, install};
use crate::runner::protocol::Mapped;
use crate::runner::worker::place::Additions;

/// All that is set here.
pub const VARIABLES: [&str; 5] =
    ["LD_LIBRARY_PATH", "LD_PRELOAD", "ROCM_PATH", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];

#[derive(Default)]
pub struct Chosen {
    /// The file that each of HIP and HSA should be, where the choice has one.
    libraries: Vec<(&'static str, PathBuf)>,
    /// As it was given, and with its links resolved.
    overlay: Option<[PathBuf; 2]>,
    /// Holds links to the overlay, under each name by which a program may ask for that library.
    links: Option<TempDir>,
    is_named: bool,
}

impl Chosen {
    pub fn select(
        choice: Option<&Choice>,
        only_device: Option<usize>,
        additions: &mut Additions,
    ) -> Result<Self> {
        let Some(choice) = choice else { return Ok(Self::default()) };
        let mut chosen =
            Self { is_named: choice.rocm.is_some() || choice.overlay.is_some(), ..Self::default() };
        if let Some(rocm) = &choice.rocm {
            chosen.select_install(rocm, additions)?;
        }
        if let Some(overlay) = &choice.overlay {
            chosen.select_overlay(overlay, additions)?;
        }
        if let Some(device) = only_device {
            select_device(choice.backend, device, additions);
        }
        Ok(chosen)
    }

    fn select_install(&mut self, rocm: &Path, additions: &mut Additions) -> Result<()> {
        let hip = install::hip_under(rocm)?;
        let folder = hip.parent().context("a library is in a folder")?;
        for folder in install::library_folders(folder).iter().rev() {
            additions.prepend("LD_LIBRARY_PATH", folder.as_os_str());
        }
        let is_library_folder =
            |folder: &&Path| folder.ends_with("lib") || folder.ends_with("lib64");
        let prefix = folder.ancestors().find(is_library_folder).and_then(Path::parent);
        additions.set("ROCM_PATH", prefix.unwrap_or(folder));
        for name in [HIP, HSA] {
            let library = install::library_in(folder, &format!("lib{name}"));
            self.libraries.extend(library.and_then(|it| Some((name, fs::canonicalize(it).ok()?))));
        }
        Ok(())
    }

    /// Preloading serves a program that was linked against the library's soname. One that opens
    /// `libamdhip64.so` itself, as through ctypes, would get a second copy from the install.
    fn select_overlay(&mut self, overlay: &Path, additions: &mut Additions) -> Result<()> {
        ensure!(overlay.is_file(), "--hip-lib {} is not a file", overlay.display());
        ensure!(
            !overlay.to_string_lossy().contains([' ', ':']),
            "--hip-lib {} has a space or a colon, which LD_PRELOAD cannot hold: give a link to it",
            overlay.display()
        );
        additions.prepend("LD_PRELOAD", overlay.as_os_str());
        let file = fs::canonicalize(overlay)?;
        let own_name = overlay.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let soname = soname(&file).unwrap_or(own_name);
        if let Some(name) = libraries::runtime_name(&soname) {
            self.libraries.retain(|(other, _)| *other != name);
            self.libraries.push((name, file.clone()));
            let links = tempfile::tempdir().context("cannot make links to --hip-lib")?;
            for link in BTreeSet::from([format!("lib{name}.so"), soname]) {
                symlink(&file, links.path().join(link))?;
            }
            self.links = Some(links);
        }
        self.overlay = Some([overlay.into(), file]);
        Ok(())
    }

    /// Apart from the other variables, because this folder lasts only for the round.
    pub fn add_links(&self, additions: &mut Additions) {
        if let Some(links) = &self.links {
            additions.prepend("LD_LIBRARY_PATH", links.path().as_os_str());
        }
    }

    /// Which of the runtime's libraries a mapped file is.
    pub fn name_of(&self, file: &Path) -> Option<&'static str> {
        let chosen = self.libraries.iter().find(|(_, own)| own == file).map(|(name, _)| *name);
        let is_overlay = self.overlay.as_ref().is_some_and(|[_, overlay]| overlay == file);
        (chosen.or_else(|| libraries::runtime_name(&file.file_name()?.to_string_lossy())))
            .or(is_overlay.then_some(libraries::OVERLAY))
    }

    /// The overlay, which the loader has mapped if it did not say otherwise.
    pub fn preloaded(&self) -> Option<&Path> {
        self.overlay.as_ref().map(|[_, file]| file.as_path())
    }

    /// A file of HIP or HSA is unchosen if the choice has another of that library.
    pub fn is_unchosen(&self, file: &Path) -> bool {
        let name = self.name_of(file).filter(|name| [HIP, HSA].contains(name));
        self.libraries.iter().any(|(own, chosen)| Some(*own) == name && chosen != file)
    }

    /// The runtime among the `files` that a command mapped.
    pub fn mapped(&self, files: &BTreeSet<PathBuf>) -> Option<Mapped> {
        let named = |name| files.iter().filter(move |file| self.name_of(file) == Some(name));
        let hip = named(HIP).max_by_key(|file| self.is_unchosen(file));
        let hip = hip.map(|library| (Backend::Hip, library));
        let (backend, library) = hip.or_else(|| Some((Backend::Cuda, named(CUDA).next()?)))?;
        let is_other_vendor = backend == Backend::Cuda && self.is_named;
        let unchosen = named(HIP).chain(named(HSA)).find(|file| self.is_unchosen(file));
        Some(Mapped {
            backend,
            release: (backend == Backend::Hip).then(|| install::rocm_release(library)).flatten(),
            unchosen: unchosen.or(is_other_vendor.then_some(library)).cloned(),
            has_chosen: self.libraries.iter().any(|(_, chosen)| files.contains(chosen)),
            library: library.clone(),
        })
    }

    /// The line in which the system's loader says that it went on without the overlay, or that it
    /// ended the command for want of a library. `head` and `tail` are of its standard error.
    pub fn loader_error(&self, head: &str, tail: &str, status: Option<i32>) -> Option<String> {
        let ignored =
            self.overlay.as_ref().map(|[path, _]| format!("'{}' from LD_PRELOAD", path.display()));
        let line = head.lines().chain(tail.lines()).find(|line| {
            status == Some(127) && line.contains("error while loading shared libraries")
                || ignored.as_ref().is_some_and(|ignored| line.contains(ignored))
        });
        line.filter(|_| self.is_named).map(String::from)
    }
}

/// A local build may have any file name.
fn soname(library: &Path) -> Option<String> {
    let bytes = fs::read(library).ok()?;
    let common = ElfBytes::<AnyEndian>::minimal_parse(&bytes).ok()?.find_common_data().ok()?;
    let entry = common.dynamic?.iter().find(|entry| entry.d_tag == DT_SONAME)?;
    Some(common.dynsyms_strs?.get(entry.d_val() as usize).ok()?.into())
}

/// A runtime numbers the GPUs that are visible already, as inside a Slurm job. HIP reads CUDA's
/// variable where its own is not set.
fn select_device(backend: Backend, device: usize, additions: &mut Additions) {
    let variables: &[&str] = match backend {
        Backend::Hip => &["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
        Backend::Cuda => &["CUDA_VISIBLE_DEVICES"],
    };
    let visible = variables.iter().find_map(|name| env::var(name).ok()).unwrap_or_default();
    let entry = visible.split(',').nth(device).filter(|entry| !entry.is_empty());
    additions.set(variables[0], entry.map_or(device.to_string(), String::from));
}
