//! The types of a tensor's elements.

use std::borrow::Cow;
use std::fmt;

use crate::algebra::{Int, PointerFlag};

/// CuTe's name, the width in bits, and the other spellings: short names, CUDA's and the Python
/// DSL's.
const TYPES: &[(&str, i64, &[&str])] = &[
    ("half_t", 16, &["f16", "fp16", "half", "__half", "float16", "Float16"]),
    ("bfloat16_t", 16, &["bf16", "bfloat16", "__nv_bfloat16", "nv_bfloat16", "BFloat16"]),
    ("float", 32, &["f32", "fp32", "float32", "Float32"]),
    ("tfloat32_t", 32, &["tf32", "TFloat32"]),
    ("double", 64, &["f64", "fp64", "float64", "Float64"]),
    (
        "float_e4m3_t",
        8,
        &[
            "e4m3",
            "f8",
            "fp8",
            "__nv_fp8_e4m3",
            "Float8E4M3FN",
            "f8E4M3FN",
            "float8_e4m3fn",
            "fp8e4nv",
        ],
    ),
    ("float_e5m2_t", 8, &["e5m2", "__nv_fp8_e5m2", "Float8E5M2", "f8E5M2", "float8_e5m2", "fp8e5"]),
    ("float_ue8m0_t", 8, &["ue8m0", "__nv_fp8_e8m0", "Float8E8M0FNU", "f8E8M0FNU"]),
    ("float_ue4m3_t", 8, &["ue4m3"]),
    ("float_e3m2_t", 6, &["e3m2", "Float6E3M2FN", "f6E3M2FN"]),
    ("float_e2m3_t", 6, &["e2m3", "Float6E2M3FN", "f6E2M3FN"]),
    ("float_e2m1_t", 4, &["e2m1", "f4", "fp4", "Float4E2M1FN", "f4E2M1FN"]),
    ("float_e3m2_unpacksmem_t", 6, &[]),
    ("float_e2m3_unpacksmem_t", 6, &[]),
    ("float_e2m1_unpacksmem_t", 4, &[]),
    ("bool", 8, &["Boolean"]),
    ("uint1b_t", 1, &["uint1_t", "b1", "u1", "i1"]),
    ("int2b_t", 2, &["int2_t", "i2", "s2"]),
    ("uint2b_t", 2, &["uint2_t", "u2"]),
    ("int4b_t", 4, &["int4_t", "i4", "s4", "Int4"]),
    ("uint4b_t", 4, &["uint4_t", "u4"]),
    ("uint6b_t", 6, &["uint6_t", "u6"]),
    ("int8_t", 8, &["i8", "s8", "int8", "char", "Int8"]),
    ("uint8_t", 8, &["u8", "b8", "uint8", "Uint8"]),
    ("int16_t", 16, &["i16", "s16", "int16", "short", "Int16"]),
    ("uint16_t", 16, &["u16", "b16", "uint16", "Uint16"]),
    ("int32_t", 32, &["i32", "s32", "int32", "int", "Int32"]),
    ("uint32_t", 32, &["u32", "b32", "uint32", "unsigned", "Uint32"]),
    ("int64_t", 64, &["i64", "s64", "int64", "long", "Int64"]),
    ("uint64_t", 64, &["u64", "b64", "uint64", "size_t", "Uint64"]),
    ("uint128_t", 128, &["u128", "b128", "Uint128"]),
    ("uint256_t", 256, &["u256", "b256"]),
    ("half2", 32, &["__half2"]),
    ("__nv_bfloat162", 32, &["nv_bfloat162"]),
    ("__nv_fp8x2_e4m3", 16, &[]),
    ("__nv_fp8x2_e5m2", 16, &[]),
    ("__nv_fp8x4_e4m3", 32, &[]),
    ("__nv_fp8x4_e5m2", 32, &[]),
    ("__nv_fp4x2_e2m1", 8, &[]),
    ("__nv_fp4x4_e2m1", 16, &[]),
    ("char2", 16, &[]),
    ("uchar2", 16, &[]),
    ("char4", 32, &[]),
    ("uchar4", 32, &[]),
    ("short2", 32, &[]),
    ("ushort2", 32, &[]),
    ("short4", 64, &[]),
    ("ushort4", 64, &[]),
    ("long2", 128, &[]),
    ("ulong2", 128, &[]),
    ("longlong2", 128, &[]),
    ("ulonglong2", 128, &[]),
    ("double2", 128, &["cuDoubleComplex"]),
    ("float2", 64, &["cuComplex", "cuFloatComplex"]),
    ("float4", 128, &[]),
    ("int2", 64, &[]),
    ("uint2", 64, &[]),
    ("int4", 128, &[]),
    ("uint4", 128, &[]),
];

/// A dense type, of which only the name and the width matter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ElementType {
    name: Cow<'static, str>,
    bits: i64,
}

impl ElementType {
    /// The type with this name, in any spelling and with any namespace.
    pub fn named(name: &str) -> Option<ElementType> {
        let name = name.rsplit([':', '.']).next()?;
        let (name, bits, _) =
            TYPES.iter().find(|(own, _, others)| *own == name || others.contains(&name))?;
        Some(ElementType { name: Cow::Borrowed(name), bits: *bits })
    }

    /// For a name such as `int4`, which is one of CUDA's vectors and also what people call a narrow
    /// integer: that integer, and the vector.
    pub fn readings(name: &str) -> Option<[ElementType; 2]> {
        Some([ElementType::named(&format!("{name}b_t"))?, ElementType::named(name)?])
    }

    /// CuTe's `uint_bit_t<bits>`.
    pub fn unsigned(bits: i64) -> Option<ElementType> {
        ElementType::named(&format!("u{bits}"))
    }

    /// `complex<self>`.
    pub fn complex(&self) -> Option<ElementType> {
        (self.bits <= 64)
            .then(|| ElementType { name: format!("complex<{self}>").into(), bits: 2 * self.bits })
    }

    pub fn is_complex(&self) -> bool {
        self.name.starts_with("complex<")
    }

    /// A type that users cannot name.
    pub fn opaque(name: &'static str, bits: i64) -> ElementType {
        ElementType { name: Cow::Borrowed(name), bits }
    }

    /// Every name that [`Self::named`] knows.
    pub fn spellings() -> impl Iterator<Item = &'static str> {
        TYPES.iter().flat_map(|(name, _, others)| std::iter::once(name).chain(*others)).copied()
    }

    /// The name in CuTe.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name in the Python DSL, where it has one.
    pub fn python_name(&self) -> Option<&'static str> {
        let (.., others) = TYPES.iter().find(|(name, ..)| *name == self.name)?;
        others.iter().copied().find(|other| other.starts_with(char::is_uppercase))
    }

    /// Whether C++ itself counts it as an integer.
    pub fn is_built_in_integer(&self) -> bool {
        let integer = format!("int{}_t", self.bits);
        self.name == "bool" || (self.bits <= 64 && self.name.trim_start_matches('u') == integer)
    }

    pub fn bits(&self) -> i64 {
        self.bits
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// What a tensor or an atom holds: a dense element, or CuTe's `sparse_elem`, of which one is stored
/// for several logical ones. Layouts count the logical ones.
///
/// It is no [`ElementType`] and has no whole width, so that code for dense elements must ask.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueType {
    pub stored: ElementType,
    /// Logical elements for each stored one; 1 if it is dense.
    pub sparsity: i64,
}

impl ValueType {
    /// An unsigned type for the pointer that a layout's flag waits for.
    pub fn of_flag(flag: PointerFlag) -> Option<ValueType> {
        let stored = ElementType::unsigned(flag.element_bits)?;
        Some(ValueType { stored, sparsity: flag.sparsity.unwrap_or(1) })
    }

    /// The metadata of a sparse MMA of this K: a byte for so many of A's logical elements.
    pub fn of_metadata(k: i64) -> ValueType {
        let sparsity = match k {
            ..32 => 4,
            128.. => 16,
            _ => 8,
        };
        ValueType { stored: ElementType::opaque("uint8_t", 8), sparsity }
    }

    pub fn as_dense(&self) -> Option<&ElementType> {
        (self.sparsity == 1).then_some(&self.stored)
    }

    /// The bits of a logical element, as a numerator and a denominator with no common factor.
    pub fn width(&self) -> (i64, i64) {
        let bits = self.stored.bits;
        let common = Int::fixed(bits).gcd(Int::fixed(self.sparsity)).value();
        (bits / common, self.sparsity / common)
    }

    /// The widths of both in a unit that makes them whole, as a recast needs them.
    pub fn widths_with(&self, other: &ValueType) -> (i64, i64) {
        (self.stored.bits * other.sparsity, other.stored.bits * self.sparsity)
    }

    /// As CuTe prints `sizeof_bits`: `16`, or for a sparse element `_8` or `_1/_2`.
    pub fn printed_width(&self) -> String {
        match self.width() {
            (bits, _) if self.sparsity == 1 => bits.to_string(),
            (bits, 1) => format!("_{bits}"),
            (bits, per) => format!("_{bits}/_{per}"),
        }
    }
}

impl From<ElementType> for ValueType {
    fn from(stored: ElementType) -> ValueType {
        ValueType { stored, sparsity: 1 }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.as_dense() {
            Some(element) => element.fmt(f),
            None => write!(f, "sparse_elem<{}, {}>", self.sparsity, self.stored),
        }
    }
}
