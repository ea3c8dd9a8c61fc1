//! `--image`: starts workers in a container, with the GPUs and the working folder.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde_json::Value;

use super::output_of;
use crate::bundle::command::repeated;
use crate::environment::{System, libraries, variables};
use crate::runner::process::{Launcher, own_command};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Docker,
    Podman,
    Apptainer,
}

/// In the order in which they are looked for.
const ENGINES: [(&str, Kind); 4] = [
    ("docker", Kind::Docker),
    ("podman", Kind::Podman),
    ("apptainer", Kind::Apptainer),
    ("singularity", Kind::Apptainer),
];

#[derive(Clone)]
pub struct Image {
    pub name: String,
    engine: PathBuf,
    kind: Kind,
}

impl Image {
    /// Fails if there is no such image. One that is only in a registry is pulled when it is needed,
    /// where the engine can tell that it is there.
    pub fn named(name: &str) -> Result<Self> {
        let (engine, kind) = engine(name.ends_with(".sif") || name.contains("://"))?;
        let image = Self { name: name.into(), engine, kind };
        let is_known = kind != Kind::Apptainer
            && ["image", "manifest"].iter().any(|what| image.ask(&[what, "inspect", name]).is_ok());
        if !is_known {
            image.fetch(drop)?;
        }
        Ok(image)
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        output_of(Command::new(&self.engine).args(arguments))
    }

    /// Makes sure that the image is on this machine, and gives its digest.
    pub fn fetch(&self, remark: impl Fn(String)) -> Result<String> {
        let name = &*self.name;
        let missing =
            || format!("--image {name}: there is no such image here, and it cannot be pulled");
        if self.kind == Kind::Apptainer {
            let file = self.file()?;
            if !file.exists() && file != Path::new(name) {
                remark(format!("Pulling {name}."));
                let address =
                    if name.contains("://") { name.into() } else { format!("docker://{name}") };
                self.ask(&["pull", &file.to_string_lossy(), &address]).with_context(missing)?;
            }
            return Ok(format!("sha256:{}", libraries::sha256(&file).with_context(missing)?));
        }
        let inspect = || self.ask(&["image", "inspect", name]);
        let description = inspect().or_else(|_| {
            remark(format!("Pulling {name}."));
            self.ask(&["pull", name]).with_context(missing)?;
            inspect()
        })?;
        // A local build has an id, but no digest under which a registry knows it.
        let first = serde_json::from_str::<Value>(&description).unwrap_or_default()[0].take();
        let digest = first["RepoDigests"][0].as_str().or(first["Id"].as_str());
        Ok(digest.unwrap_or(&description).into())
    }

    /// Where Apptainer's image is, or will be.
    fn file(&self) -> Result<PathBuf> {
        if self.name.ends_with(".sif") && !self.name.contains("://") {
            return Ok(PathBuf::from(&self.name));
        }
        let folder = super::cache()?.join("images");
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder.join(format!("{:016x}.sif", xxhash_rust::xxh3::xxh3_64(self.name.as_bytes()))))
    }

    /// `launcher` inside the container, which also sees the side's own `folder`.
    pub fn around(&self, launcher: &Launcher, folder: Option<&Path>) -> Result<Launcher> {
        let working = env::current_dir()?.display().to_string();
        let binary = own_command()?.pop().unwrap_or_default().display().to_string();
        let shared = [working.clone()].into_iter().chain(folder.map(|it| it.display().to_string()));
        let mounts =
            shared.map(|path| format!("{path}:{path}")).chain([format!("{binary}:{binary}:ro")]);
        let own_flags = env::var("HIPSIGHT_ENGINE_FLAGS").unwrap_or_default();
        let own_flags = shlex::split(&own_flags)
            .context("HIPSIGHT_ENGINE_FLAGS has a quote that is not closed")?;
        let (mount, start_in, image) = match self.kind {
            Kind::Apptainer => ("--bind", "--pwd", self.file()?.display().to_string()),
            _ => ("-v", "-w", self.name.clone()),
        };
        let wrap = [
            vec![self.engine.display().to_string()],
            engine_flags(self.kind, &System::current()),
            repeated(mount, mounts),
            repeated(start_in, [working]),
            own_flags,
            vec![image],
            launcher.wrap.clone(),
        ];
        let is_inherited =
            |(name, _): &(String, _)| launcher.variables.iter().all(|(own, _)| own != name);
        let inherited =
            variables::for_container().into_iter().map(|(name, value)| (name, Some(value)));
        let variables = inherited.filter(is_inherited).chain(launcher.variables.clone()).collect();
        Ok(Launcher { wrap: wrap.concat(), variables })
    }
}

fn engine(needs_apptainer: bool) -> Result<(PathBuf, Kind)> {
    if let Some(chosen) = env::var("HIPSIGHT_ENGINE").ok().filter(|name| !name.is_empty()) {
        let Some(&(_, kind)) = ENGINES.iter().find(|(name, _)| chosen.ends_with(name)) else {
            bail!(
                "HIPSIGHT_ENGINE is {chosen}, and not {}",
                ENGINES.iter().map(|it| it.0).join(", ")
            );
        };
        return Ok((chosen.into(), kind));
    }
    let mut able = ENGINES.iter().filter(|(_, kind)| !needs_apptainer || *kind == Kind::Apptainer);
    let Some(&(name, kind)) = able.find(|(name, _)| which::which(name).is_ok()) else {
        let wanted = if needs_apptainer { "Apptainer" } else { "Docker, Podman or Apptainer" };
        bail!("--image needs {wanted} on the path");
    };
    // Fedora and its relatives install a `docker` that starts Podman.
    let version =
        (kind == Kind::Docker).then(|| output_of(Command::new(name).arg("--version")).ok());
    let is_podman = version.flatten().is_some_and(|version| version.starts_with("podman"));
    Ok((name.into(), if is_podman { Kind::Podman } else { kind }))
}

/// The words from the engine's subcommand on, for the GPUs that this machine has.
fn engine_flags(kind: Kind, system: &System) -> Vec<String> {
    let has_amd = system.path("dev/kfd").exists();
    let has_nvidia = system.path("dev/nvidiactl").exists();
    let mut flags = match kind {
        // Its `--rocm` would lay the host's ROCm over the image's. It shares all of /dev without that.
        Kind::Apptainer => vec!["exec", "--cleanenv"],
        // The job arrives on standard input. Frameworks need more shared memory than the default, and
        // the default filter of system calls refuses `mbind`.
        _ => vec![
            "run",
            "--rm",
            "-i",
            "--entrypoint=",
            "--ipc=host",
            "--security-opt",
            "seccomp=unconfined",
        ],
    };
    flags.extend_from_slice(match kind {
        // SELinux would keep the container from the devices and from the working folder.
        Kind::Podman => &["--security-opt", "label=disable"],
        _ => &[],
    });
    flags.extend_from_slice(match kind {
        _ if !has_nvidia => &[],
        Kind::Docker => &["--gpus", "all"],
        Kind::Podman => &["--device", "nvidia.com/gpu=all"],
        Kind::Apptainer => &["--nv"],
    });
    let mut flags = flags.into_iter().map(String::from).collect_vec();
    if has_amd && kind != Kind::Apptainer {
        flags.extend(repeated("--device", ["/dev/kfd", "/dev/dri"]));
        flags.extend(match kind {
            Kind::Podman => repeated("--group-add", ["keep-groups"]),
            _ => repeated("--group-add", device_groups(system)),
        });
    }
    flags
}

/// By number, for an image whose user is not root: its own `render` group need not be the host's.
fn device_groups(system: &System) -> Vec<u32> {
    let nodes = fs::read_dir(system.path("dev/dri")).into_iter().flatten().flatten();
    let files =
        nodes.map(|node| node.path()).filter(|path| !path.is_dir()).chain([system.path("dev/kfd")]);
    files.filter_map(|file| Some(fs::metadata(file).ok()?.gid())).sorted().dedup().collect()
}
