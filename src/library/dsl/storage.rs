//! Shared memory as a kernel claims it: the allocator, and the fields of a `@cute.struct`.
//!
//! Like the DSL, this knows how each pointer is aligned and not where it is.

use std::fmt;

use super::tensors::{aligned, make_tensor, with_swizzle};
use super::{Call, Entry, Thing, entry, int, refusal, require};
use crate::algebra::Int;
use crate::atoms::{Engine, Place, Pointer, Space};
use crate::hardware::{Arch, ElementType};
use crate::library::convert::from_value;
use crate::library::{MAX_NESTING, Result, Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    Allocator,
    TmemAllocator,
    /// What a field is declared as, or a whole struct.
    Type(Field),
    /// One of those in memory that is aligned to so many bytes.
    Placed(Field, i64),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    content: Content,
    bytes: i64,
    alignment: i64,
    /// How many structs it has inside one another.
    nesting: usize,
}

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Scalar(ElementType),
    Range(ElementType),
    /// Each field's name and byte offset.
    Struct(std::sync::Arc<[(String, i64, Field)]>),
}

/// No GPU has nearly as much shared memory, and sums of these cannot overflow.
const MOST_BYTES: i64 = 1 << 32;

impl Field {
    fn of_elements(
        content: fn(ElementType) -> Content,
        element: ElementType,
        count: i64,
    ) -> Result<Field> {
        require((0..MOST_BYTES).contains(&count), || format!("cannot store {count} elements"))?;
        let (bytes, alignment) = ((count * element.bits() + 7) / 8, (element.bits() / 8).max(1));
        Ok(Field { content: content(element), bytes, alignment, nesting: 0 })
    }
}

from_value!(Field, "an element type, a MemRange or a struct", |value| match value {
    Value::Type(element) => Field::of_elements(Content::Scalar, element.clone(), 1).ok(),
    _ => match Thing::of(value)? {
        Thing::Storage(Storage::Type(field)) => Some(field.clone()),
        _ => None,
    },
});

from_value!(Storage, "storage", |value| match Thing::of(value)? {
    Thing::Storage(storage) => Some(storage.clone()),
    _ => None,
});

impl From<Storage> for Value {
    fn from(storage: Storage) -> Value {
        Thing::Storage(storage).into()
    }
}

impl Storage {
    pub fn is_shared(&self) -> bool {
        matches!(self, Storage::Allocator | Storage::Placed(..))
    }

    pub fn bytes(&self) -> Option<i64> {
        if let Storage::Type(field) = self { Some(field.bytes) } else { None }
    }

    pub fn offset_of(&self, name: &str) -> Option<i64> {
        let Storage::Placed(Field { content: Content::Struct(fields), .. }, _) = self else {
            return None;
        };
        fields.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Storage::Allocator | Storage::TmemAllocator => "an allocator",
            Storage::Type(_) => "a type of storage",
            Storage::Placed(..) => "storage",
        }
    }

    pub(super) fn members(&self) -> &'static [Entry] {
        match self {
            Storage::Allocator => OF_ALLOCATOR,
            Storage::TmemAllocator => super::tmem::OF_ALLOCATOR,
            Storage::Type(_) => OF_TYPE,
            Storage::Placed(..) => OF_PLACED,
        }
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Storage::Allocator => f.write_str("SmemAllocator()"),
            Storage::TmemAllocator => f.write_str("TmemAllocator()"),
            Storage::Type(Field { bytes, alignment, .. })
            | Storage::Placed(Field { bytes, .. }, alignment) => {
                write!(f, "{bytes} bytes aligned to {alignment}")
            }
        }
    }
}

/// A `@cute.struct` with these fields, laid out as C would.
pub(crate) fn structure(declared: Vec<(String, Value)>) -> Result<Value> {
    let (mut fields, mut end, mut alignment) = (Vec::new(), 0, 1);
    let round_up = |bytes: i64, step: i64| (bytes + step - 1) / step * step;
    for (name, field) in declared {
        let field: Field = field.to()?;
        let offset = round_up(end, field.alignment);
        (end, alignment) = (offset + field.bytes, alignment.max(field.alignment));
        require(end < MOST_BYTES, || format!("the field `{name}` ends after {end} bytes"))?;
        fields.push((name, offset, field));
    }
    let nesting = 1 + fields.iter().map(|(.., field)| field.nesting).max().unwrap_or(0);
    require(nesting <= MAX_NESTING, || format!("structs nest more than {MAX_NESTING} deep"))?;
    let (content, bytes) = (Content::Struct(fields.into()), round_up(end, alignment));
    Ok(Storage::Type(Field { content, bytes, alignment, nesting }).into())
}

/// `storage.name`, if `storage` is a struct in memory that has such a field.
pub(crate) fn field_of(storage: &Value, name: &str) -> Option<Value> {
    let Storage::Placed(Field { content: Content::Struct(fields), .. }, alignment) =
        storage.to().ok()?
    else {
        return None;
    };
    let (_, offset, field) = fields.iter().find(|(own, ..)| own == name)?;
    Some(
        Storage::Placed(field.clone(), Int::fixed(alignment).gcd(Int::fixed(*offset)).value())
            .into(),
    )
}

/// These take their arguments in square brackets.
pub(super) const FIELDS: &[Entry] = &[
    entry("MemRange(dtype, size)", |call| {
        Ok(Storage::Type(Field::of_elements(Content::Range, call.arg(0)?, call.arg(1)?)?).into())
    }),
    entry("Align(field, alignment)", |call| {
        Ok(Storage::Type(Field { alignment: call.count(1)?, ..call.arg(0)? }).into())
    }),
];

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("SmemAllocator()", |_| Ok(Storage::Allocator.into())),
    entry("get_smem_capacity_in_bytes(compute_capability?)", capacity),
];

pub(super) const OF_ALLOCATOR: &[Entry] = &[
    entry("allocate(size_or_type, byte_alignment?)", |call| {
        let alignment = call.optional(1)?.unwrap_or(1);
        match call.arg(0)? {
            Value::Int(_) => Ok(allocation(super::mma_ops::named("i8")?, alignment)?.into()),
            Value::Type(element) => Ok(allocation(element, alignment)?.into()),
            other => {
                let field: Field = other.to()?;
                let alignment = field.alignment.max(alignment);
                Ok(Storage::Placed(field, alignment).into())
            }
        }
    }),
    entry("allocate_array(element_type, _num_elems?, *, byte_alignment?)", |call| {
        Ok(allocation(call.arg(0)?, call.optional(2)?.unwrap_or(1))?.into())
    }),
    entry("allocate_tensor(element_type, layout, byte_alignment?, swizzle?)", |call| {
        let start = allocation(call.arg(0)?, call.optional(2)?.unwrap_or(1))?;
        let pointer = with_swizzle(Value::from(start).to()?, call.optional(3)?);
        make_tensor(call, Engine::Pointer(pointer), &call.arg(1)?)
    }),
];

pub(super) const OF_TYPE: &[Entry] = &[
    entry("size_in_bytes()", |call| Ok(int(call.receiver::<Field>()?.bytes))),
    entry("__sizeof__()", |call| Ok(int(call.receiver::<Field>()?.bytes))),
    entry("__alignof__()", |call| Ok(int(call.receiver::<Field>()?.alignment))),
    entry("__call__(base)", |call| {
        let base: Pointer = call.arg(0)?;
        let (Space::Shared, Place::Aligned(bytes)) = (base.space, base.place) else {
            return Err(Value::from(Engine::Pointer(base)).mismatch("memory from an SmemAllocator"));
        };
        let alignment = Int::fixed(bytes).gcd(Int::fixed(base.offset_bits / 8)).value();
        Ok(Storage::Placed(call.receiver()?, alignment).into())
    }),
];

pub(super) const OF_PLACED: &[Entry] = &[
    entry("ptr", |call| Ok(Engine::Pointer(start(call)?).into())),
    entry("data_ptr()", |call| Ok(Engine::Pointer(start(call)?).into())),
    entry("get_tensor(layout, swizzle?, dtype?)", |call| {
        let pointer = start(call)?;
        let element = call.optional(2)?.unwrap_or(pointer.element.clone());
        let pointer = with_swizzle(Pointer { element, ..pointer }, call.optional(1)?);
        make_tensor(call, Engine::Pointer(pointer), &call.arg(0)?)
    }),
];

fn allocation(element: ElementType, alignment: i64) -> Result<Engine> {
    let least = element.bits() / 8;
    aligned(Space::Shared, element, Some(alignment.max(least))).map(Engine::Pointer)
}

fn start(call: &Call) -> Result<Pointer> {
    match call.receiver()? {
        Storage::Placed(Field { content: Content::Scalar(it) | Content::Range(it), .. }, bytes) => {
            aligned(Space::Shared, it, Some(bytes))
        }
        _ => Err(refusal(format!("a whole struct has no `{}`; one of its fields has", call.name))),
    }
}

/// With no argument, that of `--arch`.
fn capacity(call: &mut Call) -> Result<Value> {
    let arch = match call.optional::<Value>(0)? {
        None => call.arch,
        Some(name) => {
            let number = match Thing::of(&name) {
                Some(Thing::Text(text)) => text.strip_prefix("sm_").and_then(|it| it.parse().ok()),
                _ => None,
            };
            Arch::sm(number.ok_or_else(|| name.mismatch("a name such as \"sm_90\""))?)
        }
    };
    let bytes = arch.shared_bytes().filter(|_| arch.sm >= 80);
    bytes
        .map(int)
        .ok_or_else(|| refusal(format!("the shared memory of sm_{} is not known", arch.sm)))
}
