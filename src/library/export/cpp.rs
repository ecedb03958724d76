//! C++ source. What is wholly static is written as a type, as kernels write it.

use super::{inexpressible, list};
use crate::algebra::{AnyLayout, Int, Kind, Layout, Offset, Point, PointerFlag, Stride};
use crate::atoms::{
    CopyAtom, CopyOp, Engine, MmaAtom, Operand, Pointer, Space, Storage, TemplateArg, Tensor,
    TiledCopy,
};
use crate::hardware::{ElementType, ValueType};
use crate::library::{Result, Value};

/// The Python DSL has atoms and tilings that C++ lacks. Each is made again here as C++ makes it.
pub(super) fn require_own_atoms(value: &Value) -> Result<()> {
    let lacking = |what: String| inexpressible(what, "C++").note("only the Python DSL has it");
    if let Value::Tuple(items) = value {
        return items.iter().try_for_each(require_own_atoms);
    }
    if let Ok(op) = value.to::<CopyAtom>().map(|atom| atom.op).or_else(|_| value.to()) {
        let own = CopyOp::named(&op.name.name, &op.name.args).and_then(|it| it.ok());
        if own.is_none_or(|own| own.instruction != op.instruction) {
            return Err(lacking("this copy operation".into()));
        }
    }
    if let Ok(atom) = value.to::<CopyAtom>() {
        atom.require_whole_elements()
            .map_err(|why| lacking("this atom".into()).note(why.to_string()))?;
    }
    if let Ok(copy) = value.to::<TiledCopy>() {
        TiledCopy::new(copy.atom, copy.thread_values, copy.tiler)
            .map_err(|why| lacking("this tiled copy".into()).note(why.to_string()))?;
    }
    if let Ok(MmaAtom { name, .. }) = value.to()
        && !matches!(MmaAtom::named(&name.name, &name.args), Some(Ok(_)))
    {
        return Err(lacking(name.to_string()));
    }
    Ok(())
}

pub(super) fn expression(value: &Value) -> Result<String> {
    let of = |part: Value| expression(&part);
    if let Some(name) = type_name(value, "Shape").filter(|_| *value != Value::Underscore) {
        return Ok(format!("{name}{{}}"));
    }
    Ok(match value {
        Value::Underscore => "_".into(),
        Value::Null => "nullptr".into(),
        Value::Enumerator(enumerator) => qualified(enumerator)?,
        Value::Int(int) => int.to_string(),
        Value::Basis(stride) => format!("ScaledBasis<int,{}>{{{}}}", path(*stride), stride.scale),
        Value::Tuple(items) => tuple(items, "Shape")?,
        Value::Offset(Offset::Mixed(bits)) => {
            let (mask, known) = (bits.runtime_mask, bits.static_bits());
            format!("MixedBits<{known}, {mask}>{{{}}}", bits.value & mask)
        }
        Value::Layout(layout) => runtime_layout(layout)?,
        Value::Engine(engine) => iterator(engine)?,
        Value::Tensor(tensor) => make_tensor(tensor)?,
        Value::ThrCopy(slice) => {
            format!("{}.get_slice({})", of(slice.copy.clone().into())?, of(slice.thread.into())?)
        }
        Value::TiledMma(mma) => format!(
            "make_tiled_mma({}, {}, {})",
            of(mma.atom.clone().into())?,
            of(mma.atom_layout.clone().into())?,
            of(mma.permutation.clone().into())?
        ),
        Value::ThrMma(slice) => {
            format!("{}.get_slice({})", of(slice.mma.clone().into())?, of(slice.thread.into())?)
        }
        _ => return Err(inexpressible(value.kind(), "C++")),
    })
}

/// An enumerator in its namespace, which a value does not remember.
fn qualified(enumerator: &TemplateArg) -> Result<String> {
    let name = enumerator.to_string();
    match name.split_once("::").map(|(enumeration, _)| enumeration) {
        Some("Major" | "ScaleIn" | "ScaleOut") => {
            Err(inexpressible(format!("{name} alone"), "C++")
                .note("GMMA and UMMA each have one, and they are different types"))
        }
        Some("SparseSel") => Ok(format!("GMMA::{name}")),
        Some("Saturate" | "TmemAllocMode") => Ok(format!("UMMA::{name}")),
        _ => Err(inexpressible(format!("{name} without its arguments"), "C++")),
    }
}

/// A tuple with run-time parts. One of numbers alone is a `name`: `Shape` or `Stride`.
fn tuple(items: &[Value], name: &str) -> Result<String> {
    let tree = Value::Tuple(items.to_vec()).to_tree();
    let numbers = tree.leaves().iter().all(|leaf| matches!(leaf, Value::Int(_) | Value::Basis(_)));
    let maker =
        if numbers { format!("make_{}", name.to_lowercase()) } else { "cute::make_tuple".into() };
    Ok(format!("{maker}({})", list(items, |item| part(item, name))?))
}

/// An expression whose tuples of numbers are called `name`.
fn part(value: &Value, name: &str) -> Result<String> {
    match (value, type_name(value, name)) {
        (Value::Tuple(_), Some(type_name)) => Ok(format!("{type_name}{{}}")),
        (Value::Tuple(items), None) => tuple(items, name),
        _ => expression(value),
    }
}

/// The type of a value that has no run-time part. Tuples of numbers are called `tuple_name`.
fn type_name(value: &Value, tuple_name: &str) -> Option<String> {
    let of = |part: Value| type_name(&part, "Shape");
    Some(match value {
        Value::Int(int) => static_integer(*int)?,
        Value::Basis(stride) if stride.is_fraction() => {
            let ratio = format!("R<{},{}>", stride.scale.value(), stride.denominator());
            match path(*stride).as_str() {
                "" => ratio,
                path => format!("ScaledBasis<{ratio},{path}>"),
            }
        }
        Value::Basis(stride) => {
            format!("ScaledBasis<{},{}>", static_integer(stride.scale)?, path(*stride))
        }
        Value::Underscore => "Underscore".into(),
        Value::Tuple(items) => {
            let is_tiler =
                items.iter().any(|item| matches!(item, Value::Layout(_) | Value::Underscore));
            let items: Option<Vec<_>> =
                items.iter().map(|item| type_name(item, tuple_name)).collect();
            format!("{}<{}>", if is_tiler { "Tile" } else { tuple_name }, items?.join(","))
        }
        Value::Layout(layout) => layout_type(layout)?,
        Value::Offset(Offset::Flag(PointerFlag { element_bits, sparsity })) => match sparsity {
            None => format!("smem_ptr_flag_bits<{element_bits}>"),
            Some(sparsity) => format!("smem_sparse_ptr_flag_bits<{sparsity},{element_bits}>"),
        },
        Value::LayoutLeft | Value::LayoutRight => value.to_string(),
        Value::Type(element) => element_type(element),
        Value::SparseType(sparse) => value_type(sparse),
        Value::CopyOp(op) => op.to_string(),
        Value::CopyAtom(atom) => copy_atom(atom),
        Value::TiledCopy(copy) => format!(
            "TiledCopy<{}, {}, {}>",
            copy_atom(&copy.atom),
            of(copy.thread_values.clone().into())?,
            of(copy.tiler.clone().into())?
        ),
        Value::MmaAtom(atom) => mma_atom(atom),
        Value::TiledMma(mma) => format!(
            "TiledMMA<{}, {}, {}>",
            mma_atom(&mma.atom),
            of(mma.atom_layout.clone().into())?,
            type_name(&mma.permutation.clone().into(), "Tile")?
        ),
        _ => return None,
    })
}

fn static_integer(int: Int) -> Option<String> {
    // CuTe has names for these, among others.
    let named = |value: i64| {
        (0..=10).contains(&value) || (value.count_ones() == 1 && (16..=4096).contains(&value))
    };
    int.is_static()
        .then(|| if named(int.value()) { int.to_string() } else { format!("Int<{}>", int.value()) })
}

fn path(stride: Stride) -> String {
    stride.basis.path().iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

fn element_type(element: &ElementType) -> String {
    match element.name() {
        name if name.starts_with("float_ue") => format!("cutlass::{name}"),
        name => name.into(),
    }
}

fn value_type(of: &ValueType) -> String {
    match (of.sparsity, element_type(&of.stored)) {
        (1, dense) => dense,
        (sparsity, stored) => format!("sparse_elem<{sparsity}, {stored}>"),
    }
}

fn layout_type(layout: &AnyLayout) -> Option<String> {
    Some(match &layout.0 {
        Kind::Plain(plain) => format!(
            "Layout<{}, {}>",
            type_name(&plain.shape().into(), "Shape")?,
            type_name(&plain.stride().into(), "Stride")?
        ),
        Kind::Swizzle(swizzle) => {
            format!("Swizzle<{},{},{}>", swizzle.bits(), swizzle.base(), swizzle.shift())
        }
        Kind::Composed(composed) => format!(
            "ComposedLayout<{}, {}, {}>",
            layout_type(&composed.outer)?,
            type_name(&composed.offset.into(), "Shape")?,
            layout_type(&composed.inner)?
        ),
        Kind::Zip(_) => return None,
    })
}

fn runtime_layout(layout: &AnyLayout) -> Result<String> {
    let of = |part: &AnyLayout| expression(&part.clone().into());
    Ok(match &layout.0 {
        Kind::Plain(plain) => make_layout(plain)?,
        Kind::Swizzle(_) => of(layout)?,
        Kind::Composed(composed) => format!(
            "make_composed_layout({}, {}, {})",
            of(&composed.outer)?,
            expression(&composed.offset.into())?,
            of(&composed.inner)?
        ),
        Kind::Zip(layouts) => format!("ZipLayout({})", list(layouts, of)?),
    })
}

fn make_layout(layout: &Layout) -> Result<String> {
    let shape = part(&layout.shape().into(), "Shape")?;
    Ok(format!("make_layout({shape}, {})", part(&layout.stride().into(), "Stride")?))
}

fn copy_atom(atom: &CopyAtom) -> String {
    format!("Copy_Atom<{}, {}>", atom.op, value_type(&atom.value_type))
}

fn mma_atom(atom: &MmaAtom) -> String {
    let name = &atom.name;
    let by_traits = atom.traits_take_arguments;
    let spell = |(arg, text): (&TemplateArg, String)| match arg {
        TemplateArg::Type(element) => element_type(element),
        TemplateArg::Int(_) if by_traits => format!("C<{text}>"),
        _ if by_traits => {
            format!("integral_constant<{}, {text}>", text.rsplit_once("::").unwrap_or_default().0)
        }
        _ => text,
    };
    let mut args: Vec<_> = name.args.iter().zip(name.spelled_arguments()).map(spell).collect();
    if by_traits {
        // The two signs have no defaults here.
        args.resize(9, "integral_constant<UMMA::ScaleIn, UMMA::ScaleIn::One>".into());
        return format!("MMA_Atom<MMA_Traits<{}, {}>>", name.name, args.join(", "));
    }
    // A wgmma is a template even with no arguments, except a dense one of integers.
    let is_wgmma = matches!(atom.operand(Operand::B).storage, Storage::GmmaDescriptor(_));
    let is_template =
        !args.is_empty() || (is_wgmma && (atom.is_sparse() || !atom.result.is_built_in_integer()));
    let args = if is_template { format!("<{}>", args.join(", ")) } else { String::new() };
    format!("MMA_Atom<{}{}{args}>", name.namespace, name.name)
}

fn iterator(engine: &Engine) -> Result<String> {
    match engine {
        Engine::Counting(start) => Ok(format!("counting_iterator<int>({start})")),
        Engine::Coordinates(start) => {
            let start: Point = start.coordinates()?.map(|&index| index.into());
            Ok(format!("make_inttuple_iter({})", expression(&start.into())?))
        }
        Engine::Pointer(pointer) => null_pointer(pointer, 1),
        Engine::Sparse(sparse) if sparse.divides => null_pointer(&sparse.stored, sparse.sparsity),
        Engine::Sparse(_) | Engine::Descriptor(..) | Engine::Zip(_) => {
            Err(inexpressible(engine, "C++"))
        }
    }
}

/// A known address is kept as an offset, as far as the banks and a swizzle depend on it.
fn null_pointer(pointer: &Pointer, sparsity: i64) -> Result<String> {
    let element = value_type(&ValueType { stored: pointer.element.clone(), sparsity });
    let bits = pointer.element.bits();
    let whole_elements = pointer.offset_bits.div_euclid(bits);
    if pointer.space != Space::Tmem && pointer.origin_bits() % bits != 0 {
        return Err(inexpressible(format!("the misaligned pointer {pointer}"), "C++"));
    }
    let mut source = match pointer.space {
        Space::Generic => format!("recast_ptr<{element}>(nullptr)"),
        Space::Global => format!("make_gmem_ptr<{element}>(nullptr)"),
        Space::Shared => format!("make_smem_ptr<{element}>(nullptr)"),
        Space::Tmem => {
            let address = pointer.tmem_address().unwrap_or_default();
            return Ok(format!("make_tmem_ptr<{element}>({address:#x})"));
        }
        Space::Register => format!("make_rmem_ptr(recast_ptr<{element}>(nullptr))"),
    };
    if let Some(swizzle) = pointer.swizzle {
        source =
            format!("make_smem_ptr({source}, {})", expression(&AnyLayout::from(swizzle).into())?);
    }
    Ok(match (whole_elements + pointer.origin_bits() / bits).saturating_mul(sparsity) {
        0 => source,
        offset => format!("{source} + {offset}"),
    })
}

fn make_tensor(tensor: &Tensor) -> Result<String> {
    if let Ok(parts) = tensor.unzipped() {
        return Ok(format!("make_zip_tensor({})", list(&parts, make_tensor)?));
    }
    let layout = expression(&tensor.layout.clone().into())?;
    Ok(format!("make_tensor({}, {layout})", iterator(&tensor.engine)?))
}
