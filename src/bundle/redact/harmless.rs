//! The words that are known to name nobody.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::bundle::REDACTED;
use crate::catalog;

/// Plain words, in lower case: those of `harmless.txt`, and those of the built-in results.
static WORDS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let results = catalog::suites().flat_map(|suite| suite.metrics);
    let texts = results.flat_map(|result| [result.suite, result.name, result.title]);
    texts.chain([include_str!("harmless.txt")]).flat_map(parts).map(str::to_lowercase).collect()
});

/// A number with its unit, a timestamp, a short hash, a chip, a data type or a numbered device.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(?ix-u) ^(?: v?\d+ (?:[a-z]{1,3})? | \d+ (?:[xet]\d+)+ z? | 0x[0-9a-f]+
        | [0-9a-f]{6,16} | gfx[0-9a-f]{3,4} | mi\d{2,3}[ax]? | (?:[ahbv]|g[hb])[1-3]00 | x(?:1|2|4|8|16|86)
        | (?:u?int|float|fp|bf|tf|[fiu])(?:4|8|16|32|64) | (?:gpu|cpu|rank|numa|card|nps|gen|hbm|q)\d
        | p(?:50|90|95|99) | (?:pp|tg)\d+ | (?:rocm|cu|cuda|python|py)\d{1,3} | [a-z] )$";
    Regex::new(source).expect("the pattern is valid")
});

/// The runtimes' functions, errors and variables.
static API_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(?x-u) ^(?: (?:hip|hiprtc|cu|cuda|nvrtc|nvml|nccl)[A-Z][A-Za-z0-9]*(?:_v\d)? | hsa_[a-z_]+
        | (?:env\.)? (?:HSA|HIP|ROC|ROCR|DEBUG_HIP|DEBUG_CLR|CUDA|NCCL|OMP)_[A-Z_]+ )$";
    Regex::new(source).expect("the pattern is valid")
});

const PUBLIC_HOSTS: &str = "github.com gitlab.com huggingface.co hf.co pypi.org pytorch.org \
    download.pytorch.org docker.io ghcr.io nvcr.io quay.io repo.radeon.com rocm.docs.amd.com";

const FILE_ENDINGS: &str = "py sh c cc cpp h hpp hip cu rs so json jsonl yaml yml toml cfg conf ini \
    txt log out csv dot gguf safetensors pt pth onnx bin sif gz xz tar zip html";

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty())
}

pub fn is_english(part: &str) -> bool {
    WORDS.contains(&part.to_lowercase())
}

fn is_part(part: &str) -> bool {
    let is_library = part.strip_prefix("lib").is_some_and(is_english);
    is_english(part) || PART.is_match(part) || is_library
}

/// `word` may have dots, hyphens and underscores in it.
pub fn is_word(word: &str) -> bool {
    API_NAME.is_match(word)
        || PUBLIC_HOSTS.split_whitespace().any(|host| host == word)
        || parts(word).all(is_part) && !is_numbered(word)
}

/// `gpu-07` and `mi300x-3` are hosts, although each of their parts is harmless.
fn is_numbered(word: &str) -> bool {
    let ends_in_number = word.rsplit_once('-').is_some_and(|(_, end)| end.parse::<u16>().is_ok());
    ends_in_number
        && word.starts_with(char::is_alphabetic)
        && !word.contains(REDACTED)
        && !["utf-8", "x86-64"].contains(&word.to_lowercase().as_str())
}

pub fn is_file_name(word: &str) -> bool {
    let is_ending = |part: &str| FILE_ENDINGS.split_whitespace().any(|ending| ending == part);
    word.rsplit('.').next().is_some_and(is_ending) && word.contains('.') || word.contains(".so.")
}

/// Whether it mixes letters and digits, as the name of a host, an account or an unknown secret does.
/// A name in a program's source has underscores, which no host has.
pub fn looks_like_a_name(word: &str) -> bool {
    let is_mixed = |part: &str| !is_part(part) && part.contains(|c: char| c.is_ascii_digit());
    !is_word(word) && !word.contains('_') && (is_numbered(word) || parts(word).any(is_mixed))
}
