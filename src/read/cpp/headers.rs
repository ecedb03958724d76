//! Which headers are the user's, and which belong to a library and are never read.

use std::path::{Path, PathBuf};

use crate::read::settings::Host;
use crate::source::Span;

/// CUTLASS and CUDA, which are built in, and libraries that configure no kernel. Each is a header that
/// tells the library's folder from a user's of the same name.
const LANDMARKS: &[&str] = &[
    "cute/tensor.hpp",
    "cutlass/cutlass.h",
    "cutlass/util/host_tensor.h",
    "cutlass/library/library.h",
    "cuda/std/type_traits",
    "cub/cub.cuh",
    "thrust/version.h",
    "crt/host_defines.h",
    "nv/target",
    "cooperative_groups/reduce.h",
    "ATen/ATen.h",
    "c10/macros/Macros.h",
    "torch/library.h",
    "torch/torch.h",
    "pybind11/pybind11.h",
    "sys/types.h",
];

const SYSTEM_HEADERS: &[&str] = &[
    "assert",
    "ctype",
    "errno",
    "float",
    "inttypes",
    "limits",
    "math",
    "stdarg",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "time",
    "unistd",
    "Python",
    "cooperative_groups",
    "mma",
    "vector_types",
    "driver_types",
    "device_launch_parameters",
];

/// The header that a line includes, and whether it is in quotes.
pub(super) fn header_name(line: &Span) -> Option<(&str, bool)> {
    let (_, rest) = line.text().split_once(['"', '<'])?;
    rest.strip_suffix('"')
        .map(|name| (name, true))
        .or(rest.strip_suffix('>').map(|name| (name, false)))
}

/// Those of the library whose folder a header's name starts with.
fn landmarks(name: &str) -> impl Iterator<Item = &'static str> {
    let folder = name.find('/').map(|slash| &name[..=slash]);
    LANDMARKS.iter().copied().filter(move |it| folder.is_some_and(|folder| it.starts_with(folder)))
}

/// Where a header is found, unless that is in a library.
pub(super) fn users_header(host: &dyn Host, name: &str, beside: Option<&Path>) -> Option<PathBuf> {
    let path = host.find_header(name, beside).filter(|_| !is_cudas(name))?;
    let root = path.ancestors().nth(Path::new(name).components().count());
    let is_there = |landmark| host.find_header(landmark, root) == root.map(|it| it.join(landmark));
    (!landmarks(name).any(is_there)).then_some(path)
}

fn is_cudas(name: &str) -> bool {
    let parts =
        ["runtime", "runtime_api", "fp16", "bf16", "fp8", "fp6", "fp4", "pipeline", "profiler_api"];
    let stem = name.strip_suffix(".h").unwrap_or_default();
    stem == "cuda" || stem.strip_prefix("cuda_").is_some_and(|part| parts.contains(&part))
}

fn is_system_header(name: &str) -> bool {
    let stem = name.strip_suffix(".h").unwrap_or_default();
    SYSTEM_HEADERS.contains(&stem)
        || ["cublas", "curand", "cudnn"].iter().any(|it| stem.starts_with(it))
}

/// Whether a header that is not read is taken for a library's.
pub(super) fn is_library(name: &str) -> bool {
    let is_standard = !name.is_empty() && (!name.contains('.') || is_system_header(name));
    is_standard || is_cudas(name) || landmarks(name).next().is_some()
}
