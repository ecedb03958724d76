//! Pointers, and tensors without data.

use super::construct::{extents, from_shape};
use crate::algebra::{self, AnyLayout, Coord, Layout, Point, Tiler};
use crate::atoms::{AtomError, Engine, Pointer, Space, Tensor, TmemError};
use crate::hardware::ValueType;
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const POINTERS: &[Function] = &[
    Function::new(
        "nullptr",
        "A pointer of no type, which stands for any memory.",
        "make_gmem_ptr<float>(nullptr)",
        |_| Ok(Value::Null),
    ),
    Function::new(
        "make_smem_ptr<type?>(pointer, swizzle?)",
        "A pointer to shared memory, or with the other names to global memory or registers. A \
         swizzle acts on its bytes.",
        "make_smem_ptr<half_t>(nullptr) + 8",
        |call| pointer_in(call, Space::Shared),
    )
    .siblings(&[
        ("make_gmem_ptr", |call| pointer_in(call, Space::Global)),
        ("make_rmem_ptr", |call| pointer_in(call, Space::Register)),
    ]),
    Function::new(
        "recast_ptr<type>(pointer)",
        "The same address as another type.",
        "recast_ptr<float>(make_gmem_ptr<half_t>(nullptr))",
        |call| Ok(typed_pointer(call)?.0.into()),
    ),
    Function::new(
        "raw_pointer_cast(pointer)",
        "The address without its space, swizzle or sparsity. In tensor memory it is a number.",
        "raw_pointer_cast(make_tmem_ptr<float>(32) + 65536)",
        |call| {
            let (engine, pointer) = typed_pointer(call)?;
            if let Some(address) = pointer.tmem_address() {
                return Ok(algebra::Int::runtime(address.into()).into());
            }
            let mut raw =
                engine.with_stored(Pointer { space: Space::Generic, swizzle: None, ..pointer });
            if let Engine::Sparse(sparse) = &mut raw {
                sparse.divides = false;
            }
            Ok(raw.into())
        },
    ),
    Function::new(
        "counting_iterator<type?>(start?)",
        "Makes each element of a tensor its own offset, plus `start`.",
        "counting_iterator<int>(0)",
        |call| Ok(Engine::Counting(call.optional(0)?.unwrap_or(0)).into()),
    )
    .aliases(&["counting_iter"]),
    Function::new(
        "make_inttuple_iter(start...)",
        "Makes each element of a tensor a coordinate, counted from `start`.",
        "make_inttuple_iter(0, 8)",
        |call| Ok(Engine::Coordinates(call.packed::<Point>(0)?).into()),
    )
    .aliases(&["ArithTuple"]),
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "make_tensor<type?>(iterator, layout...)",
        "A layout over a pointer, or with a type and no pointer, over registers. A shape, with or \
         without a stride, does for the layout.",
        "make_tensor(counting_iterator<int>(0), (4,8):(8,1))(2,_)",
        |call| {
            if let Some(fragment) = super::tmem::make_fragment(call) {
                return fragment;
            }
            Ok(match call.optional_template(0)? {
                Some(element) => Tensor::owning_any(element, layout_from(call, 0)?)?,
                None => Tensor::new(call.arg(0)?, layout_from(call, 1)?)?,
            }
            .into())
        },
    ),
    Function::new(
        "make_identity_tensor(shape)",
        "The tensor whose elements are their own coordinates.",
        "make_identity_tensor((4,8))(2,_)",
        |call| {
            Ok(Tensor::of_coordinates(algebra::make_identity_layout(&extents(call)?)?.into())?
                .into())
        },
    ),
    Function::new(
        "make_coord_tensor(layout)",
        "The tensor whose elements are the layout's results.",
        "make_coord_tensor((4,8):(1@1,1@0))",
        |call| Ok(Tensor::of_coordinates(call.arg(0)?)?.into()),
    )
    .aliases(&["make_counting_tensor"]),
    Function::new(
        "make_tensor_like<type?>(tensor)",
        "Registers with the same shape and the same order of strides.",
        "make_tensor_like<float>((4,8):(64,2)).layout()",
        |call| registers_like(call, algebra::make_layout_like),
    ),
    Function::new(
        "data(tensor)",
        "The pointer.",
        "make_identity_tensor((4,8))(2,_).data()",
        |call| Ok(call.arg::<Tensor>(0)?.engine.into()),
    ),
    Function::new(
        "tensor<modes...>(tensor)",
        "One mode of a tensor.",
        "tensor<1>(make_identity_tensor((4,8)))",
        |call| {
            let path = call.path()?;
            Ok(call.arg::<Tensor>(0)?.lift(|layout| layout.get(&path))?.into())
        },
    ),
    Function::new(
        "recast<type>(tensor)",
        "The same memory as elements of another type.",
        "recast<uint128_t>(make_tensor<half_t>((8,4):(1,8))).layout()",
        |call| Ok(call.arg::<Tensor>(0)?.recast_to(&call.template(0)?)?.into()),
    ),
    Function::new(
        "as_position_independent_swizzle_tensor(tensor)",
        "Moves a pointer's swizzle of bytes into the layout, as a swizzle of elements.",
        "as_position_independent_swizzle_tensor(make_tensor(make_smem_ptr<half_t>(nullptr), \
         GMMA::Layout_K_SW128_Atom<half_t>{})).layout()",
        |call| Ok(call.arg::<Tensor>(0)?.position_independent()?.into()),
    ),
    Function::new(
        "make_zip_tensor(tensors...)",
        "Tensors of one rank that are sliced and divided together.",
        "make_zip_tensor(make_tensor(counting_iterator<int>(0), 8:1), make_tensor(counting_iterator<int>(0), 8:2))(3)",
        |call| Ok(Tensor::zipped(&call.rest(0)?)?.into()),
    ),
    Function::new(
        "unzip_tensor(tensor)",
        "The tuple of those tensors.",
        "unzip_tensor(make_zip_tensor(make_identity_tensor(4), make_coord_tensor(4:2)))",
        |call| {
            Ok(Value::Tuple(
                call.arg::<Tensor>(0)?.unzipped()?.into_iter().map(Value::from).collect(),
            ))
        },
    ),
    Function::new(
        "local_tile(input, tiler, coord, proj?)",
        "Cuts into tiles and keeps the one at `coord`. An `X` in `proj` drops that mode of the \
         tiler and of `coord`.",
        "local_tile(make_identity_tensor((8,8)), (4,2), (1,3))",
        |call| {
            let (mut tiler, mut coord): (Tiler, Coord) = (call.arg(1)?, call.arg(2)?);
            if let Some(kept) = call.optional::<Coord>(3)? {
                (tiler, coord) = (Tiler(kept.dice(&tiler.0)?), kept.dice(&coord)?);
            }
            Ok(call.arg::<Tensor>(0)?.inner_partition(&tiler, &coord)?.into())
        },
    )
    .aliases(&["inner_partition"]),
    Function::new(
        "outer_partition(tensor, tiler, coord)",
        "Cuts into tiles and keeps the element at `coord` of each.",
        "outer_partition(make_identity_tensor((8,8)), (4,2), (1,1))",
        |call| Ok(call.arg::<Tensor>(0)?.outer_partition(&call.arg(1)?, &call.arg(2)?)?.into()),
    ),
    Function::new(
        "local_partition(target, tiler, index, proj?)",
        "One thread's elements, when a layout of threads is repeated over the tensor.",
        "local_partition(make_identity_tensor((8,8)), (4,2):(2,1), 3)",
        |call| {
            let mut threads: Layout = call.arg(1)?;
            if let Some(kept) = call.optional::<Coord>(3)? {
                threads = threads.dice(&kept)?;
            }
            Ok(call.arg::<Tensor>(0)?.local_partition(&threads, call.arg(2)?)?.into())
        },
    ),
];

fn pointer_in(call: &Call, space: Space) -> Result<Value> {
    let (engine, pointer) = typed_pointer(call)?;
    if pointer.space == Space::Tmem {
        return Err(AtomError::from(TmemError::NotAddressable).into());
    }
    let pointer = Pointer { space, ..pointer };
    let pointer = call.optional(1)?.into_iter().fold(pointer, Pointer::swizzled);
    Ok(engine.with_stored(pointer).into())
}

/// The first argument, as a pointer to the template argument's type if there is one; and its
/// address.
fn typed_pointer(call: &Call) -> Result<(Engine, Pointer)> {
    let given: Value = call.arg(0)?;
    let no_pointer = || given.mismatch("a pointer or nullptr");
    let engine = match (&given, call.optional_template::<ValueType>(0)?) {
        (Value::Engine(engine), None) => engine.clone(),
        (Value::Engine(Engine::Sparse(old)), Some(new)) if old.divides && new.sparsity > 1 => {
            let operation = "a recast to a sparse type";
            return Err(AtomError::NeedsDense { operation, found: old.value_type() }.into());
        }
        (Value::Engine(engine), Some(new)) => {
            Engine::over(new, engine.stored().ok_or_else(no_pointer)?)?
        }
        (Value::Null, Some(new)) => {
            Engine::over(new.clone(), &Pointer::new(Space::Generic, new.stored))?
        }
        (Value::Null, None) => {
            return Err(Diagnostic::new("nullptr has no element type")
                .help(format!("name one, as in {}<half_t>(nullptr)", call.name)));
        }
        _ => return Err(no_pointer()),
    };
    let address = engine.stored().cloned().ok_or_else(no_pointer)?;
    Ok((engine, address))
}

/// The arguments from `first` on, which are a layout or what `make_layout` makes one of.
fn layout_from(call: &Call, first: usize) -> Result<AnyLayout> {
    match (call.arg(first)?, call.arguments.len() - first) {
        (Value::Layout(layout), 1) => Ok(layout),
        (_, ..=2) => {
            let arguments = call.arguments[first..].to_vec();
            from_shape(&Call {
                arguments,
                templates: Vec::new(),
                warnings: Default::default(),
                ..*call
            })?
            .to()
        }
        _ => Err(Diagnostic::new("make_tensor takes a layout, or a shape and one stride")),
    }
}

/// Registers for a tensor, a layout or a shape, laid out as `packed` says.
pub(super) fn registers_like(
    call: &Call,
    packed: fn(&Layout) -> algebra::Result<Layout>,
) -> Result<Value> {
    let element = match call.optional_template(0)? {
        Some(element) => element,
        None => match call.arg::<Tensor>(0)? {
            Tensor { engine: Engine::Sparse(pointer), .. } => pointer.value_type(),
            dense => dense.require_element("making registers with no <type>")?.into(),
        },
    };
    let layout = match call.arg::<AnyLayout>(0) {
        Ok(model) => packed(model.domain()?)?.into(),
        Err(_) => layout_from(call, 0)?,
    };
    Ok(Tensor::owning_any(element, layout)?.into())
}

/// `tensor(coord)`: a slice, or an element.
pub(super) fn index(tensor: &Tensor, coord: &Coord) -> Result<Value> {
    if coord.is_slice() {
        return Ok(tensor.slice(coord)?.into());
    }
    match tensor.slice(coord).map(|element| element.engine) {
        Ok(Engine::Descriptor(_, Some(descriptor))) => Ok(Value::Report(descriptor.to_string())),
        _ => Ok(tensor.at(coord)?.expanded().into()),
    }
}
