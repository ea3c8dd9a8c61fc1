//! A kernel's name as a person can read it.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST: usize = 56;

/// Templates that wrap the real work, which one of their arguments names.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"^(Kernel\d*|(device_)?kernel|\w*elementwise\w*_kernel\w*|reduce_kernel|multi_tensor_apply_kernel)$";
    Regex::new(source).expect("it is valid")
});
/// The words of an argument that say nothing of that work.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"^(.{0,5}|double|unsigned|signed|BFloat16|lambda|operator|gpu_kernel\w*|\w*(Unary|Binary)\w*Functor|ReduceOp|func_wrapper_t|TensorList\w*|TensorIterator\w*)$";
    Regex::new(source).expect("it is valid")
});
/// A name that is not followed by `::`, and so is no namespace.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b([A-Za-z_]\w*)(::)?").expect("it is valid"));

/// Without its return type, namespaces, template arguments and parameters.
pub fn short(name: &str) -> String {
    // PyTorch's tables cut names short.
    if let Some(start) = name.strip_suffix("...") {
        let short = short(start.trim_end_matches('.'));
        return if start.ends_with(&short) { short + "…" } else { short };
    }
    let name = name.replace("(anonymous namespace)::", "");
    let (function, arguments) = split(&name);
    let own = function.rsplit("::").next().unwrap_or(function);
    let words = WORD.captures_iter(arguments).filter(|word| word.get(2).is_none());
    let work = words.filter_map(|word| word.get(1)).find(|word| !FILLER.is_match(word.as_str()));
    let short = match work.map(|word| word.as_str()).filter(|_| WRAPPER.is_match(own)) {
        Some(work) if own.starts_with("Kernel") || own == "device_kernel" => work.into(),
        _ if own == "kernel" => function
            .split("::")
            .skip(function.matches("::").count().max(1) - 1)
            .collect::<Vec<_>>()
            .join("::"),
        Some(work) => format!("{own}<{work}>"),
        None if own.is_empty() => name.clone(),
        None => own.into(),
    };
    match short.char_indices().nth(LONGEST) {
        Some((end, _)) => format!(
            "{}…",
            &short[..short[..end].rfind('_').filter(|&at| at > end / 2).unwrap_or(end)]
        ),
        None => short,
    }
}

/// The function's qualified name, and the text of its template arguments. Text that is no C++
/// declaration is all name.
fn split(name: &str) -> (&str, &str) {
    let mut depth = 0usize;
    let mut start = 0;
    let mut template = None;
    let mut end = name.len();
    for (at, character) in name.char_indices() {
        match character {
            '<' => {
                template = template.filter(|_| depth > 0).or(Some(at));
                depth += 1;
            }
            '>' => depth = depth.saturating_sub(1),
            ' ' if depth == 0 => (start, template) = (at + 1, None),
            '(' if depth == 0 => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    match template {
        Some(at) => (&name[start..at], &name[at..end]),
        None if end < name.len() && start < end => (&name[start..end], ""),
        None => (name, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_tells_a_kernel_apart_stays() {
        let names = [
            ("saxpy(int, float*)", "saxpy"),
            ("host to device", "host to device"),
            (
                "void cutlass::Kernel2<cutlass_80_simt_sgemm_128x64>(cutlass_80_simt_sgemm_128x64::Params)",
                "cutlass_80_simt_sgemm_128x64",
            ),
            (
                "void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, float, at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> >(int)",
                "vectorized_elementwise_kernel<MulFunctor>",
            ),
            (
                "void at::native::(anonymous namespace)::layer_norm<float, false>(int, float)",
                "layer_norm",
            ),
            (
                "std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float>(Params<int>)",
                "gemvx::kernel",
            ),
            (
                "sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize128x128x32_warpgroupsize1x1x1",
                "sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n…",
            ),
            ("<(", "<("),
        ];
        for (name, expected) in names {
            assert_eq!(short(name), expected);
        }
    }
}
