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

/// For a reproducer: the folder in which the command ran, and the prefix of its build.
pub const FOLDER: &str = "reading.folder";
pub const BUILD_PREFIX: &str = "reading.build_prefix";
/// Also for a reproducer: where to clone from, and the working folder's place in the repository.
pub const GIT_SOURCE: &str = "reading.git.source";
pub const GIT_FOLDER: &str = "reading.git.folder";

pub const GIT_COMMIT: &str = "git.commit";
pub const GIT_SUBJECT: &str = "git.subject";
pub const GIT_MODIFIED: &str = "git.modified";
pub const IMAGE_NAME: &str = "image.name";
pub const IMAGE_DIGEST: &str = "image.digest";

/// How the variables of the usual frameworks begin. They are recorded only for a user's own command.
const OF_FRAMEWORKS: &str = "\
    PYTORCH_ TORCH_ TORCHINDUCTOR_ TORCHDYNAMO_ TRITON_ XLA_ JAX_ TF_XLA_ TF_ENABLE_ TF_NUM_ TF_GPU_ \
    VLLM_ SGLANG_ GGML_ LLAMA_ARG_ NCCL_ RCCL_ UCX_ MIOPEN_ ROCBLAS_ HIPBLASLT_ CUBLAS CUDNN_ \
    NVIDIA_TF32_ OMP_ GOMP_ KMP_ MKL_ OPENBLAS_ MALLOC_ PYTHONPATH LD_PRELOAD LD_LIBRARY_PATH";

pub fn is_of_framework(name: &str) -> bool {
    OF_FRAMEWORKS.split(' ').any(|prefix| name.starts_with(prefix))
}

/// Whether an argument is taken for the script that an interpreter runs.
pub fn is_script(word: &str) -> bool {
    [".py", ".sh", ".bash", ".jl", ".pl", ".R", ".js"].iter().any(|ending| word.ends_with(ending))
}
