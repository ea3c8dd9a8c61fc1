//! The keys of the facts that describe a user's command, and the prefixes of such keys.

pub const PROGRAM_PATH: &str = "program.path";
pub const PROGRAM_HASH: &str = "program.sha256";
/// Of the first argument that is a script.
pub const SCRIPT_HASH: &str = "program.script_sha256";
/// The command's line and its server's, where `--name` stands for them.
pub const COMMAND: &str = "program.command";
pub const SERVER: &str = "program.server";

/// Before a package's name, for its version.
pub const PACKAGE: &str = "package.";
/// Before a conda package's name, for its build string.
pub const CONDA_BUILD: &str = "conda_build.";
/// Before the name of a mapped library or program, for its file's name and hash. Those of the GPU's
/// runtime are under `lib.`.
pub const LIBRARY: &str = "library.";
/// Before the name of a `--metric`, for its pattern.
pub const METRIC: &str = "metric.";

pub const GIT_COMMIT: &str = "git.commit";
pub const GIT_SUBJECT: &str = "git.subject";
pub const GIT_MODIFIED: &str = "git.modified";
pub const IMAGE_NAME: &str = "image.name";
pub const IMAGE_DIGEST: &str = "image.digest";
