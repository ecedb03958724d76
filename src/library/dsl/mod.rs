//! The Python DSL's own names for CuTe's operations, one family a file.
//!
//! Most entries hand their work to the function that C++ has, so laws are checked and steps are
//! explained alike. What they add is the DSL's: the order of arguments, the keywords, the form of a
//! result and the refusals.

mod algebra;
mod blackwell;
mod blockscaled;
mod call;
mod copies;
mod enums;
mod hopper;
mod layouts;
mod mma_ops;
mod mmas;
mod modes;
mod smem_atoms;
mod storage;
mod swizzles;
mod tensors;
mod thing;
mod tma;
mod tmem;

use call::Call;
pub(crate) use call::{Argument, Caller};
pub(super) use mma_ops::{BYTE_INTEGERS, HALVES, NARROW_FLOATS, is_among};
pub(crate) use mma_ops::{Kind, Tcgen05, warp_fp8, wgmma};
pub(crate) use storage::{field_of, structure};
pub(crate) use thing::Thing;

use super::{Result, Value};
use crate::hardware::ElementType;
use crate::source::{Diagnostic, ErrorKind};

/// A function, a method or an attribute.
pub(crate) struct Entry {
    /// As in Python, with `?` after what has a default. A parameter that starts with `_` has no
    /// bearing on the result, and so may be unknown. An attribute has no parentheses.
    signature: &'static str,
    run: fn(&mut Call) -> Result<Value>,
}

const fn entry(signature: &'static str, run: fn(&mut Call) -> Result<Value>) -> Entry {
    Entry { signature, run }
}

impl Entry {
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub fn is_attribute(&self) -> bool {
        !self.signature.contains('(')
    }
}

/// Functions that share a module.
struct Module {
    /// The usual one comes first.
    paths: &'static [&'static str],
    functions: &'static [&'static [Entry]],
}

const CUTE: &[&str] = &[
    "cutlass.cute",
    "cutlass.cute.core",
    "cutlass.cute.tensor",
    "cutlass.cute.atom",
    "cutlass.cute.tuple",
];
const NVGPU: &[&str] =
    &["cutlass.cute.nvgpu", "cutlass.cute.nvgpu.common", "cutlass.cute.nvgpu.helpers"];
const CPASYNC: &[&str] = &[
    "cutlass.cute.nvgpu.cpasync",
    "cutlass.cute.nvgpu.cpasync.copy",
    "cutlass.cute.nvgpu.cpasync.helpers",
];
const WARP: &[&str] =
    &["cutlass.cute.nvgpu.warp", "cutlass.cute.nvgpu.warp.copy", "cutlass.cute.nvgpu.warp.mma"];
const WARPGROUP: &[&str] = &[
    "cutlass.cute.nvgpu.warpgroup",
    "cutlass.cute.nvgpu.warpgroup.mma",
    "cutlass.cute.nvgpu.warpgroup.helpers",
];
const TCGEN05: &[&str] = &[
    "cutlass.cute.nvgpu.tcgen05",
    "cutlass.cute.nvgpu.tcgen05.copy",
    "cutlass.cute.nvgpu.tcgen05.mma",
    "cutlass.cute.nvgpu.tcgen05.helpers",
];
const UTILS: &[&str] = &[
    "cutlass.utils",
    "cutlass.utils.smem_allocator",
    "cutlass.utils.tmem_allocator",
    "cutlass.memory",
];
const LAYOUT_ENUM: &[&str] = &["cutlass.utils", "cutlass.utils.layout", "cutlass.tensor_utils"];

const MODULES: &[Module] = &[
    Module {
        paths: CUTE,
        functions: &[
            layouts::FUNCTIONS,
            modes::FUNCTIONS,
            algebra::FUNCTIONS,
            tensors::FUNCTIONS,
            copies::FUNCTIONS,
            mmas::FUNCTIONS,
        ],
    },
    Module { paths: &["cutlass.cute.struct"], functions: &[storage::FIELDS] },
    Module { paths: &["cutlass.cute.runtime"], functions: &[tensors::FAKES] },
    Module { paths: NVGPU, functions: &[copies::UNIVERSAL, mma_ops::UNIVERSAL, tma::NVGPU] },
    Module { paths: CPASYNC, functions: &[copies::ASYNC, tma::CPASYNC] },
    Module { paths: WARP, functions: &[copies::MATRICES, mma_ops::WARP] },
    Module { paths: WARPGROUP, functions: &[mma_ops::WARPGROUP, smem_atoms::WARPGROUP] },
    Module { paths: TCGEN05, functions: &[mma_ops::TCGEN05, smem_atoms::TCGEN05, tmem::TCGEN05] },
    Module { paths: UTILS, functions: &[storage::FUNCTIONS, tmem::UTILS] },
    Module {
        paths: &[
            "cutlass.utils.LayoutEnum",
            "cutlass.utils.layout.LayoutEnum",
            "cutlass.tensor_utils.LayoutEnum",
        ],
        functions: &[enums::OF_LAYOUT_ENUM],
    },
    Module {
        paths: &["cutlass.utils.hopper_helpers", "cutlass.utils.sm90"],
        functions: &[hopper::FUNCTIONS],
    },
    Module {
        paths: &["cutlass.utils.blackwell_helpers", "cutlass.utils.sm100", "cutlass.utils"],
        functions: &[blackwell::FUNCTIONS, tma::CHOICES, tmem::CHOICES],
    },
    Module {
        paths: &["cutlass.utils.blockscaled_layout", "cutlass.utils"],
        functions: &[blockscaled::FUNCTIONS],
    },
];

/// The functions of the module with this path.
pub(crate) fn functions(module: &str) -> impl Iterator<Item = &'static Entry> {
    let modules = MODULES.iter().filter(move |it| it.paths.contains(&module));
    modules.flat_map(|it| it.functions).copied().flatten()
}

/// The forms of the function with this whole path.
pub(crate) fn function(path: &str) -> Vec<&'static Entry> {
    let (module, name) = path.rsplit_once('.').unwrap_or_default();
    // `utils` has Hopper's helpers under a prefix, and so has their own module.
    let (module, name) = match (module, name.strip_prefix("sm90_")) {
        ("cutlass.utils" | "cutlass.utils.hopper_helpers" | "cutlass.utils.sm90", Some(name)) => {
            ("cutlass.utils.sm90", name)
        }
        ("cutlass.utils.blackwell_helpers", _) if name == "get_num_tmem_alloc_cols" => {
            (UTILS[0], name)
        }
        _ => (module, name),
    };
    functions(module).filter(|entry| entry.name() == name).collect()
}

/// The method or the attribute of a value.
pub(crate) fn member(value: &Value, name: &str) -> Option<&'static Entry> {
    let tables: &[&[Entry]] = match value {
        Value::Layout(_) => &[layouts::MEMBERS],
        Value::Tensor(_) => &[tensors::MEMBERS],
        Value::Engine(_) => &[tensors::OF_POINTER],
        Value::Type(_) => &[tensors::OF_TYPE],
        Value::CopyAtom(_) | Value::TiledCopy(_) | Value::ThrCopy(_) => &[copies::MEMBERS],
        Value::MmaAtom(_) | Value::TiledMma(_) | Value::ThrMma(_) => &[mmas::MEMBERS],
        Value::Dsl(thing) => match &**thing {
            Thing::Member(_) => &[enums::MEMBERS],
            Thing::Storage(storage) => &[storage.members()],
            _ => &[],
        },
        _ => &[],
    };
    tables.iter().copied().flatten().find(|entry| entry.name() == name)
}

/// For the reference: each module, or each kind of value, and its names.
pub(crate) fn listing() -> Vec<(String, Vec<&'static str>)> {
    let names = |tables: &[&[Entry]]| {
        let mut names: Vec<_> = tables.iter().copied().flatten().map(Entry::name).collect();
        names.dedup();
        names.retain(|name| !name.starts_with("__"));
        names
    };
    let kinds: [(_, &[&[Entry]]); 7] = [
        ("A layout", &[layouts::MEMBERS]),
        ("A tensor", &[tensors::MEMBERS]),
        ("A pointer", &[tensors::OF_POINTER]),
        ("A copy", &[copies::MEMBERS]),
        ("An MMA", &[mmas::MEMBERS]),
        ("An enumerator", &[enums::MEMBERS]),
        (
            "An allocator, a struct or a field",
            &[storage::OF_ALLOCATOR, tmem::OF_ALLOCATOR, storage::OF_TYPE, storage::OF_PLACED],
        ),
    ];
    let modules = MODULES.iter().map(|it| (format!("`{}`", it.paths[0]), names(it.functions)));
    modules.chain(kinds.map(|(kind, tables)| (kind.to_owned(), names(tables)))).collect()
}

/// The type, the enumerator or the number with this whole path.
pub(crate) fn constant(path: &str) -> Option<Value> {
    let (module, name) = path.rsplit_once('.')?;
    match module {
        "cutlass" | "cutlass.cute" | "cutlass.cute.typing"
            if name.starts_with(char::is_uppercase) =>
        {
            ElementType::named(name).map(Value::Type)
        }
        "cutlass.cute.arch" if name == "WARP_SIZE" => Some(int(32)),
        _ => enums::Member::named(module, name).map(Value::from),
    }
}

fn int(value: i64) -> Value {
    crate::algebra::Int::fixed(value).into()
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(message).of_kind(ErrorKind::Refused)
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(refusal(message())) }
}
