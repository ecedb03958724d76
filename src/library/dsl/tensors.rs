//! Pointers, tensors and their tiles.

use super::call::as_cpp;
use super::enums::{AddressSpace, Member};
use super::layouts::{leading_dim, positive_shape};
use super::swizzles::{in_elements, require_inside, unflagged};
use super::{Call, Entry, entry, int, is_among, refusal, require};
use crate::algebra::{self, AnyLayout, Coord, Int, Layout, Mode, Order, Swizzle, Tiler, Tree};
use crate::atoms::{Engine, Place, Pointer, Space, Tensor};
use crate::hardware::ElementType;
use crate::library::convert::from_value;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("make_ptr(dtype, _value, mem_space?, *, assumed_align?, swizzle_?)", |call| {
        let space = call.optional(2)?.map_or(Space::Generic, |AddressSpace(space)| space);
        let pointer = aligned(space, call.arg(0)?, call.optional(3)?)?;
        Ok(Engine::Pointer(with_swizzle(pointer, call.optional(4)?)).into())
    }),
    entry("recast_ptr(ptr, swizzle_?, dtype?)", |call| {
        let pointer: Pointer = call.arg(0)?;
        let element = call.optional(2)?.unwrap_or(pointer.element.clone());
        Ok(Engine::Pointer(with_swizzle(Pointer { element, ..pointer }, call.optional(1)?)).into())
    }),
    entry("make_tensor(iterator, layout)", |call| {
        let engine = match call.arg(0)? {
            Value::Int(start) => Engine::Counting(start.value()),
            start @ Value::Tuple(_) => Engine::Coordinates(start.to()?),
            other => other.to()?,
        };
        make_tensor(call, engine, &call.arg(1)?)
    }),
    entry("make_identity_tensor(shape)", |call| {
        positive_shape(&call.arg(0)?)?;
        as_cpp(call)
    }),
    entry("make_rmem_tensor(layout_or_shape, dtype)", make_registers),
    entry("make_fragment(layout_or_shape, dtype)", make_registers),
    entry("make_rmem_tensor_like(src, dtype?)", registers_like),
    entry("make_fragment_like(src, dtype?)", |call| match call.arg(0)? {
        Value::Layout(layout) => {
            let fragment = fragment_like(layout.domain()?)?;
            match call.optional(1)? {
                Some(element) => registers(element, fragment),
                None => Ok(fragment.into()),
            }
        }
        _ => registers_like(call),
    }),
    entry("recast_tensor(src, dtype, _swizzle_?)", |call| {
        let tensor: Tensor = call.arg(0)?;
        let pointer: Pointer = Value::from(tensor.engine.clone()).to()?;
        if let Some(swizzle) = pointer.swizzle {
            let message = format!("the DSL's recast_tensor drops the pointer's swizzle, {swizzle}");
            call.warn(
                Diagnostic::new(message).help("give it to recast_ptr, and make the tensor anew"),
            );
        }
        Ok(tensor.with_pointer(with_swizzle(pointer, None)).recast(&call.arg(1)?)?.into())
    }),
    entry("domain_offset(coord, tensor)", |call| {
        let (tensor, coord): (Tensor, Coord) = (tensor_at(call, 1)?, call.arg(0)?);
        // The pointer moves, also under a swizzle that is in the layout.
        let offset = tensor.layout.apply(&coord)?;
        let mut moved = tensor.domain_offset(&coord)?;
        (moved.engine, moved.layout) = (tensor.engine.advanced(&offset)?, tensor.layout);
        Ok(moved.into())
    }),
    entry("local_tile(input, tiler, coord, proj?)", local_tile),
    entry("local_partition(target, tiler, index, proj?)", |call| {
        tensor_at(call, 0)?;
        as_cpp(call)
    }),
];

/// Tensors that stand for a kernel's arguments.
pub(super) const FAKES: &[Entry] = &[
    entry("make_fake_tensor(dtype, shape, stride, *, memspace?, assumed_align?)", |call| {
        fake(call, Layout::new(&positive_shape(&call.arg(1)?)?, &call.arg(2)?)?)
    }),
    entry(
        "make_fake_compact_tensor(dtype, shape, *, stride_order?, memspace?, assumed_align?, _use_32bit_stride?)",
        |call| {
            let shape = positive_shape(&call.arg(1)?)?;
            let order = call.optional(2)?.unwrap_or(Order::ColumnMajor);
            fake(call, compact_with_all_strides(&shape, &order)?)
        },
    ),
];

pub(super) const MEMBERS: &[Entry] = &[
    entry("shape", as_cpp),
    entry("stride", as_cpp),
    entry("layout", as_cpp),
    entry("iterator", |call| Ok(call.receiver::<Tensor>()?.engine.into())),
    entry("element_type", |call| {
        Ok(Value::Type(call.receiver::<Tensor>()?.require_element("element_type")?))
    }),
    entry("memspace", |call| {
        let pointer: Pointer = Value::from(call.receiver::<Tensor>()?.engine).to()?;
        Ok(Member::Space(pointer.space).into())
    }),
    entry("leading_dim", |call| {
        Ok(leading_dim(call.receiver::<Tensor>()?.layout.require_plain("leading_dim")?))
    }),
    entry("__getitem__(crd)", |call| {
        let (tensor, coord): (Tensor, Coord) = (call.receiver()?, call.arg(0)?);
        if coord.is_slice() {
            require_inside(&tensor.layout, &coord)?;
            return call.cpp("apply", [tensor.into(), call.arg(0)?]);
        }
        if !matches!(tensor.engine, Engine::Counting(_) | Engine::Coordinates(_)) {
            let error =
                Diagnostic::new("an element of this tensor is data, known only at run time");
            return Err(error.help("tensor.layout(coord) is its offset"));
        }
        Ok(tensor.at(&coord)?.coordinates()?.map(|int| Int::fixed(int.value())).into())
    }),
];

pub(super) const OF_POINTER: &[Entry] = &[
    entry("dtype", |call| Ok(Value::Type(call.receiver::<Pointer>()?.element))),
    entry("memspace", |call| Ok(Member::Space(call.receiver::<Pointer>()?.space).into())),
    entry("align(min_align)", |call| {
        let (pointer, bytes): (Pointer, _) = (call.receiver()?, call.count(0)?);
        let is_aligned = matches!(pointer.place, Place::Aligned(own) if own % bytes == 0)
            && pointer.offset_bits % (8 * bytes) == 0;
        let fresh = aligned(pointer.space, pointer.element.clone(), Some(bytes))?;
        Ok(Engine::Pointer(if is_aligned { pointer } else { with_swizzle(fresh, pointer.swizzle) })
            .into())
    }),
];

pub(super) const OF_TYPE: &[Entry] = &[
    entry("width", |call| Ok(int(width(&call.receiver()?)))),
    entry("__call__(x)", |call| {
        let (element, value): (ElementType, i64) = (call.receiver()?, call.arg(0)?);
        if is_among(&element, &["i32", "i64"]) && i32::try_from(value).is_ok() {
            return Ok(Int::runtime(value).into());
        }
        Err(Diagnostic::new(format!("cute-viz does not follow values of the type {element}")))
    }),
];

from_value!(Pointer, "a pointer", |value| value.to::<Engine>().ok()?.as_pointer().cloned());

/// A Boolean counts as one bit, though memory holds it in a byte.
pub(super) fn width(element: &ElementType) -> i64 {
    if is_among(element, &["bool"]) { 1 } else { element.bits() }
}

/// With no alignment given, a pointer has that of its elements.
pub(super) fn aligned(space: Space, element: ElementType, bytes: Option<i64>) -> Result<Pointer> {
    if space == Space::Tmem {
        return Ok(Pointer::in_tmem(element, 0));
    }
    let bytes = bytes.unwrap_or((element.bits() / 8).max(1));
    require(bytes > 0 && bytes.count_ones() == 1, || {
        format!("an alignment is a power of two, and {bytes} is not")
    })?;
    Ok(Pointer { place: Place::Aligned(bytes), ..Pointer::new(space, element) })
}

/// The DSL replaces a pointer's swizzle, also with none.
pub(super) fn with_swizzle(pointer: Pointer, swizzle: Option<Swizzle>) -> Pointer {
    swizzle.into_iter().fold(Pointer { swizzle: None, ..pointer }, Pointer::swizzled)
}

fn layout_or_shape(value: &Value) -> Result<AnyLayout> {
    match value {
        Value::Layout(layout) => Ok(layout.clone()),
        _ => Ok(algebra::make_layout(&positive_shape(value)?)?.into()),
    }
}

pub(super) fn make_tensor(call: &mut Call, engine: Engine, layout: &Value) -> Result<Value> {
    let layout = in_elements(call, &layout_or_shape(layout)?, "given whole to a tensor");
    let layout = match layout.as_swizzled() {
        Some((swizzle, offset, inner)) => {
            let on_pointer = engine.as_pointer().and_then(|pointer| pointer.swizzle);
            require(swizzle.bits() == 0 || on_pointer.is_none(), || {
                "a tensor cannot have a swizzle both on its pointer and in its layout".into()
            })?;
            AnyLayout::simplified(swizzle, offset, inner.clone())
        }
        None => layout,
    };
    Ok(Tensor::new(engine, layout)?.into())
}

pub(super) fn tensor_at(call: &Call, position: usize) -> Result<Tensor> {
    match call.arg(position)? {
        Value::Tensor(tensor) => Ok(*tensor),
        other => Err(other.mismatch("a tensor")),
    }
}

pub(super) fn registers(element: ElementType, layout: Layout) -> Result<Value> {
    let pointer = aligned(Space::Register, element, Some(32))?;
    Ok(Tensor::new(Engine::Pointer(pointer), layout.into())?.into())
}

fn make_registers(call: &mut Call) -> Result<Value> {
    let layout = layout_or_shape(&call.arg(0)?)?;
    registers(call.arg(1)?, layout.require_plain("a tensor of registers")?.clone())
}

fn is_of_coordinates(layout: &Layout) -> bool {
    layout.flat_modes().iter().any(|mode| mode.stride.as_int().is_none())
}

/// All strides keep their order, and coordinates are taken as column-major.
fn registers_like(call: &mut Call) -> Result<Value> {
    let model: Value = call.arg(0)?;
    let own = if let Value::Tensor(tensor) = &model { tensor.element() } else { None };
    let element = call
        .optional(1)?
        .or(own)
        .ok_or_else(|| refusal(format!("{} needs a `dtype`, since {model} has none", call.name)))?;
    let layout = unflagged(&model.to()?).domain()?.clone();
    let packed = if is_of_coordinates(&layout) {
        algebra::make_layout(&layout.shape())?
    } else {
        algebra::make_layout_like(&layout)?
    };
    registers(element, packed)
}

/// C++'s, which nests the second of two modes once more.
pub(super) fn fragment_like(layout: &Layout) -> Result<Layout> {
    if is_of_coordinates(layout) {
        return Ok(algebra::make_layout(&layout.shape())?);
    }
    let fragment = algebra::make_fragment_like(layout)?;
    Ok(Layout(fragment.0.flatten().unflatten(&layout.0)?))
}

fn local_tile(call: &mut Call) -> Result<Value> {
    let tensor = tensor_at(call, 0)?;
    let mut coord: Coord = call.arg(2)?;
    let mut tiler: Tiler = call.arg(1)?;
    if let Some(kept) = call.optional::<Coord>(3)? {
        // A coordinate may go on past the projection, over modes that are not tiled.
        let beyond = coord.modes().iter().skip(kept.rank()).cloned();
        let within = kept.dice(&coord.take(0, kept.rank())?)?;
        tiler = Tiler(kept.dice(&tiler.0)?);
        coord = within.modes().iter().cloned().chain(beyond).collect();
    }
    let rank = tensor.layout.rank()?;
    require(coord.as_leaf().is_none() && coord.rank() == rank, || {
        format!(
            "the DSL's local_tile wants a coordinate for each of the tensor's {rank} modes, not {coord}"
        )
    })?;
    let tiles: Tensor = call.cpp("zipped_divide", [tensor.into(), tiler.into()])?.to()?;
    let inside = vec![Coord::ALL; tiles.layout.domain()?.get(&[0])?.rank()];
    Ok(tiles.slice(&Coord::pair(Tree::Tuple(inside), coord))?.into())
}

fn fake(call: &Call, layout: Layout) -> Result<Value> {
    let space = call.optional(3)?.map_or(Space::Global, |AddressSpace(space)| space);
    let pointer = aligned(space, call.arg(0)?, call.optional(4)?)?;
    Ok(Tensor::new(Engine::Pointer(pointer), layout.into())?.into())
}

/// As an array has them: a mode of size 1 has a stride like any other.
fn compact_with_all_strides(shape: &algebra::Shape, order: &Order) -> Result<Layout> {
    let extents = shape.leaves();
    let mut fastest_first: Vec<usize> = (0..extents.len()).collect();
    if let Order::Ranked(ranks) = order {
        require(ranks.congruent(shape), || format!("{ranks} is no order for the shape {shape}"))?;
        fastest_first.sort_by_key(|&position| ranks.leaves()[position].value());
    }
    let (mut modes, mut stride) = (vec![Mode::fixed(1, 0); extents.len()], Int::ONE);
    for position in fastest_first {
        modes[position] = Mode::new(*extents[position], stride);
        stride = (stride * *extents[position])?;
    }
    Ok(Layout(Tree::flat(modes).unflatten(shape)?))
}
